// Node prints: function
class Callable extends Function {
  constructor() { super("return 1"); }
}
console.log(typeof new Callable());
