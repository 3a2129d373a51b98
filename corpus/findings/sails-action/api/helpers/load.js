module.exports = {
  async fn(inputs) {
    await fetch(inputs.url); // ok
  },
};
