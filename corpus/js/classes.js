// Fields, private names, accessors, statics and `super`.
class Queue extends Base {
  #items = [];
  static empty = new this();
  constructor(size) {
    super(size);
    this.drain = () => this.#items.pop();
  }
  get size() {
    return super.count();
  }
  async *[Symbol.asyncIterator]() {
    yield* this.#items;
  }
}
