class Service {
  exported() {}
  run() {
    this.exported(); // ok
  }
}
module.exports = new Service();
