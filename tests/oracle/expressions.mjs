// JavaScript expressions for the generator. Each fits on one line and contains no function literal.
//
// A variable's kind says what it usually holds, so that most programs run to their end. Nothing relies on it.

const PLAIN = ["0", "1", "2", "3", "7", "(-1)", '"a"', '"b"', "true", "false"];
const AWKWARD = [
  ...["(-0)", "0", "NaN", "Infinity", "0.1", "0.5", "1e21", "1e-7", "2147483648", "4294967295", "9007199254740992", "32"],
  ...['""', '"0"', '"1"', '" 2 "', '"10"', '"0x1f"', '"1e3"', '"é😀"', '"\\uffff"', "null", "undefined"],
];
const COMPARISONS = ["===", "!==", "==", "!=", "<", "<=", ">", ">="];
const OPERATORS = ["+", "+", "+", "-", "-", "*", "/", "%", "&", "|", "^", "<<", ">>", ">>>", "&&", "||", "??"];

export class Expressions {
  /** @param {import("./random.mjs").Scope} scope @param {(feature: string) => boolean} uses */
  constructor(scope, uses) {
    this.scope = scope;
    this.random = scope.random;
    this.uses = uses;
  }

  literal() {
    if (this.uses("bigint") && this.random.chance(8)) return this.random.pick(["0n", "1n", "(-2n)"]);
    return this.random.pick(this.uses("coercions") && this.random.chance(50) ? AWKWARD : PLAIN);
  }

  field() {
    return this.random.pick(["a", "a", "b"]);
  }

  key() {
    return this.random.pick(['"a"', '"b"', '(flip() ? "a" : "b")', this.atom()]);
  }

  /** @returns {string} */
  atom() {
    if (this.random.chance(8)) return this.random.pick(["input()", "input()", "anything()"]);
    return (this.random.chance(70) && this.scope.find("value")) || this.literal();
  }

  /** An object that already exists, if there is one. @returns {string} */
  object() {
    const name = this.scope.find("object");
    if (!name) return `({ a: ${this.literal()}, b: ${this.literal()} })`;
    if (this.random.chance(10)) return `(flip() ? ${name} : ${this.scope.find("object")})`;
    return this.uses("links") && this.random.chance(20) ? `(${name}.next ?? ${name})` : name;
  }

  array() {
    return this.scope.find("array") ?? `[${this.atom()}, ${this.atom()}]`;
  }

  /** Something that can be assigned. */
  place() {
    const { random, scope } = this;
    const variable = scope.find("value", true);
    if (variable && random.chance(55)) return variable;
    if (scope.find("array") && random.chance(30)) return `${this.array()}[${random.pick(["0", "0", "1", '"0"', "input() & 1"])}]`;
    return this.uses("keys") && random.chance(30) ? `${this.object()}[${this.key()}]` : `${this.object()}.${this.field()}`;
  }

  /** @param {number} depth @returns {string} */
  arguments(depth) {
    const one = () => {
      if (this.uses("spread") && this.random.chance(20)) return `...${this.array()}`;
      return this.random.chance(15) ? this.object() : this.value(depth);
    };
    return Array.from({ length: this.random.below(3) }, one).join(", ");
  }

  /** @param {number} depth @returns {string} */
  call(depth) {
    const { random, scope } = this;
    const args = this.arguments(depth);
    if (this.uses("methods") && random.chance(40)) return `${this.object()}.m?.(${args})`;
    const f = scope.find("function");
    if (!f) return this.atom();
    if (this.uses("reflection") && random.chance(40)) {
      const self = this.object();
      return random.pick([
        `${f}.call(${self}, ${args})`,
        `${f}.apply(${self}, [${args}])`,
        `${f}.apply(${self}, ${this.array()})`,
        `${f}.bind(${self}, ${this.atom()})(${args})`,
        `Reflect.apply(${f}, ${self}, [${args}])`,
        `${f}\`x\${${this.atom()}}\``,
      ]);
    }
    return random.chance(10) ? `(flip() ? ${f} : ${scope.find("function")})(${args})` : `${f}(${args})`;
  }

  /** A test, with no parentheses around it. */
  condition() {
    const comparison = () => `${this.value(1)} ${this.random.pick(COMPARISONS)} ${this.atom()}`;
    return this.random.one(
      comparison,
      comparison,
      () => `${this.place()} ${this.random.pick(COMPARISONS)} ${this.literal()}`,
      () => "flip()",
      () => this.place(),
      () => `!${this.value(1)}`,
      () => `typeof ${this.atom()} === "${this.random.pick(["number", "string", "undefined", "object"])}"`,
      () => `${comparison()} ${this.random.pick(["&&", "||"])} ${comparison()}`,
    );
  }

  /** @param {number} depth @returns {string} */
  value(depth) {
    if (depth <= 0) return this.random.chance(25) ? this.place() : this.atom();
    const { random, scope } = this;
    const sub = () => this.value(depth - 1 - random.below(2));
    const binary = () => `(${sub()} ${random.pick(OPERATORS)} ${sub()})`;
    const choices = [sub, sub, binary, binary, () => this.place(), () => this.call(depth - 1), () => this.call(depth - 1)];
    /** @param {string} feature @param {(() => string)[]} more */
    const allow = (feature, ...more) => this.uses(feature) && choices.push(() => random.one(...more));
    choices.push(() =>
      random.one(
        () => `(${sub()} ${random.pick(COMPARISONS)} ${sub()})`,
        () => `(${sub()} ? ${sub()} : ${sub()})`,
        () => `${this.array()}.length`,
      ),
    );
    allow(
      "coercions",
      () => `(${random.pick(["-", "+", "~", "!", "typeof ", "void "])}${sub()})`,
      () => `\`\${${sub()}}${random.pick(["", "-"])}\${${sub()}}\``,
      () => `(${sub()} ${random.pick(["+ 0", "- 0", "* 1", "* 0", "/ 1", "| 0", '+ ""', "** 2", "** 0"])})`,
      () => `(${sub()} + "")${random.pick([".length", "[0]", "[1]"])}`,
      () => ((x) => `(${x} ${random.pick(["-", "===", "!==", "==", "<=", "^", "/"])} ${x})`)(this.place()),
    );
    allow(
      "conversions",
      () => `(${this.object()} ${random.pick(["+", "-", "<", "==", "|"])} ${sub()})`,
      () => random.pick([`(+${this.object()})`, `\`\${${this.object()}}\``, `(${this.array()} + "")`]),
      () => `${random.pick(["String", "Number", "Math.abs", "parseInt", "isNaN"])}(${this.object()})`,
    );
    allow(
      "updates",
      () => `(${this.place()}${random.pick(["++", "--"])})`,
      () => `(${random.pick(["++", "--"])}${this.place()})`,
      () => `(${this.place()} ${random.pick(["=", "+=", "||=", "&&=", "??="])} ${sub()})`,
      () => `(${sub()}, ${sub()})`,
    );
    allow(
      "links",
      () => `${this.object()}.next?.${this.field()}`,
      () => `${this.object()}.next?.next?.[${sub()}]`,
      () => `(${this.object()} === ${this.object()})`,
    );
    allow("keys", () => `(${this.key()} in ${this.object()})`, () => `Object.keys(${this.object()}).length`);
    allow(
      "library",
      () => `${random.pick(["Math.max", "Math.min", "Object.is"])}(${sub()}, ${sub()})`,
      () => `${random.pick(["Math.floor", "Math.abs", "String", "Number", "Boolean", "Array.isArray"])}(${sub()})`,
      () => `${this.array()}.${random.pick(["pop()", "shift()", "at(-1)", "join()", `indexOf(${sub()})`, `includes(${sub()})`])}`,
      () => `JSON.stringify(${this.object()})`,
    );
    if (scope.find("class")) choices.push(() => `(${this.object()} instanceof ${scope.find("class")})`);
    if (scope.find("iterator")) choices.push(() => `${scope.find("iterator")}.next(${sub()}).value`);
    if (scope.find("map")) choices.push(() => `${scope.find("map")}.${random.pick([`get(${this.key()})`, "size"])}`);
    return random.one(...choices);
  }
}
