// Generates JavaScript programs that are hard on the analyses, one statement a line.
//
// Each program uses a random few of the features (swarm testing), since all at once would let everything escape and
// leave few facts to check. Programs keep to the documented assumptions: the temporal dead zone is read only directly
// inside a `try`, and a getter from outside changes no object from outside.
// The comments that mark functions are described in execute.mjs.

import { callBuiltIn } from "./built-ins.mjs";
import { COLLECTIONS } from "./collections.mjs";
import { MADE } from "./made.mjs";
import { Expressions } from "./expressions.mjs";
import { FEATURES } from "./features.mjs";
import { FOREIGN } from "./foreign.mjs";
import { HIDDEN } from "./hidden.mjs";
import { Scope } from "./random.mjs";
import { REFLECTION } from "./reflection.mjs";
import { VALUES } from "./values.mjs";

const STATEMENTS = { ...FEATURES, ...HIDDEN, ...FOREIGN, ...REFLECTION, ...VALUES, ...COLLECTIONS, ...MADE, builtIns: [callBuiltIn] };
const EXPRESSION_FEATURES = ["coercions", "coercions", "updates", "bigint"];
/** Features with many cases, which are drawn more often. */
const FAVOURED = ["builtIns", "builtIns", "builtIns", "borrowed", "converters", "patches", "patches", "setters", ...Object.keys({ ...REFLECTION, ...VALUES, ...COLLECTIONS, ...MADE })];

/** What may be written at a place. @typedef {{ returns?: boolean, pause?: string, jumps: string[] }} Context */

export class Writer {
  /** @param {import("./random.mjs").Random} random */
  constructor(random) {
    this.random = random;
    this.scope = new Scope(random);
    const features = [...Object.keys(STATEMENTS), ...EXPRESSION_FEATURES, ...FAVOURED];
    this.features = Array.from({ length: random.pick([1, 1, 2, 2, 3, 4, 6]) }, () => random.pick(features));
    this.e = new Expressions(this.scope, (feature) => this.features.includes(feature));
    this.strict = random.chance(50);
    /** @type {string[]} */
    this.lines = this.strict ? ['"use strict";'] : [];
    this.depth = 0;
    /** @type {Context} */
    this.context = { jumps: [] };
  }

  /** @param {string} text */
  line(text) {
    this.lines.push("  ".repeat(this.depth) + text);
  }

  /** @param {string} header @param {() => void} write @param {string} footer Empty if the next header closes the block. */
  block(header, write = () => this.statements(), footer = "}") {
    this.line(header);
    this.depth++;
    this.scope.nested(write);
    this.depth--;
    if (footer) this.line(footer);
  }

  /** @param {Context} context @param {() => void} write */
  within(context, write) {
    const outer = this.context;
    this.context = context;
    write();
    this.context = outer;
  }

  /** @param {string} kind @param {string} value */
  declare(kind, value) {
    const name = this.scope.fresh(kind[0]);
    const keyword = this.random.pick(["let", "let", "var", "const"]);
    this.line(`${keyword} ${name} = ${value};`);
    this.scope.add(name, kind, keyword !== "const");
    return name;
  }

  /** Declares a variable whose value takes several lines. @param {string} kind @param {(start: string) => void} write */
  declareWith(kind, write) {
    const name = this.scope.fresh(kind[0]);
    write(`let ${name} = `);
    this.scope.add(name, kind);
    return name;
  }

  /** Like `watched`, for every variable and field that is near. @param {() => void} write @param {string[]} also */
  surveyed(write, ...also) {
    const near = this.scope.variables.filter((v) => v.kind === "value").slice(-2);
    const places = [...new Set([...near.map((v) => v.name), this.e.place(), ...also])];
    for (const place of places) this.probe(place);
    write();
    for (const place of places) this.line(`probe(${place});`);
  }

  /** Assigns something that is likely to be watched. */
  meddle() {
    this.line(`${this.e.place()} = ${this.random.pick(['"changed"', "41", "input()", "null"])};`);
  }

  /** @param {string} expression */
  probe(expression) {
    this.line(`probe(${expression});`);
    this.scope.probed.push(expression);
  }

  probeSomething() {
    const { random, scope, e } = this;
    if (scope.probed.length > 0 && random.chance(35)) return this.line(`probe(${random.pick(scope.probed)});`);
    if (random.chance(10)) return this.probe(random.pick(scope.variables).name);
    this.probe(random.chance(50) ? e.place() : e.value(2));
  }

  /**
   * Writes a function. `header` has `%` where the parameters go. A `plain` one has no patterns among them, and a `bare` one
   * has only the statements of `first` and `last`.
   * @param {string} header
   * @param {{ footer?: string, mark?: string, self?: boolean, pause?: string, count?: number, plain?: boolean, bare?: boolean,
   *   first?: () => void, last?: () => void }} options
   */
  function(header, { footer = "}", mark = "enter", self, pause, count = this.random.below(3), plain, bare, first, last } = {}) {
    const { random, scope, e } = this;
    scope.nested(() => {
      const parameters = Array.from({ length: count }, (_, index) => {
        const name = scope.fresh("p");
        const fancy = !plain && this.features.includes("patterns") && random.chance(50);
        const [text, kind] = !fancy
          ? [name, "value"]
          : random.pick([
              [`${name} = ${e.value(1)}`, "value"],
              [`{ a: ${name} = ${e.atom()} } = ${e.object()}`, "value"],
              index === count - 1 ? [`...${name}`, "array"] : [name, "value"],
            ]);
        scope.add(name, kind);
        return text;
      });
      if (self) scope.add("this", "object", false);
      const body = () => {
        first?.();
        if (!bare && random.chance(50)) this.meddle();
        if (!bare && random.chance(80)) this.statements();
        if (last) last();
        else if (random.chance(85)) this.line(`return ${e.value(2)};`);
      };
      const opening = `${header.replace("%", parameters.join(", "))} { /*${mark}*/`;
      this.within({ returns: !last, pause, jumps: [] }, () => this.block(opening, body, footer));
    });
  }

  closure() {
    return this.declareWith("function", (start) => this.function(`${start}(%) =>`, { footer: "};" }));
  }

  /** Declares an object with the members that `write` adds. @param {() => void} write */
  objectWith(write) {
    const members = () => (this.line(`b: ${this.e.atom()},`), write());
    return this.declareWith("object", (start) => this.block(`${start}{`, members, "};"));
  }

  /** Writes a line that may fail. @param {string} text */
  attempt(text) {
    this.block("try {", () => this.line(text), "");
    this.block("} catch {", () => this.probeSomething());
  }

  /** @param {string} header @param {() => void} first */
  loop(header, first = () => {}, footer = "}") {
    const label = this.random.chance(30) && this.scope.fresh("loop");
    const jumps = [...this.context.jumps, "break", "continue", ...(label ? [`break ${label}`, `continue ${label}`] : [])];
    const body = () => {
      first();
      this.statements();
    };
    this.within({ ...this.context, jumps }, () => this.block(label ? `${label}: ${header}` : header, body, footer));
  }

  /** @param {(counter: string) => void} first */
  countedLoop(first = () => {}) {
    const i = this.scope.fresh("i");
    const bound = this.random.pick(["2", "3", "input()"]);
    this.loop(`for (${this.random.pick(["let", "let", "var"])} ${i} = 0; ${i} < ${bound}; ${i}++) {`, () => {
      this.scope.add(i, "value", this.random.chance(10));
      first(i);
    });
  }

  jump() {
    const { jumps, returns } = this.context;
    const ways = [...jumps, ...(returns ? [`return ${this.e.value(1)}`] : [])];
    if (ways.length === 0) return this.probeSomething();
    this.block(`if (${this.e.condition()}) {`, () => this.line(`${this.random.pick(ways)};`));
  }

  /** Writes a statement between two probes of one expression. @param {() => void} write */
  watched(write = () => this.statement(), expression = this.random.chance(70) ? this.e.place() : this.e.value(1)) {
    if (this.random.chance(30)) return this.surveyed(write, expression);
    this.probe(expression);
    write();
    this.line(`probe(${expression});`);
  }

  statements(count = 1 + this.random.below(3)) {
    for (let n = 0; n < count; n++) this.statement();
  }

  statement() {
    const { random } = this;
    if (this.context.pause && random.chance(35)) {
      return this.watched(() => this.declare("value", `${this.context.pause} ${this.e.value(1)}`));
    }
    if (this.depth >= 4 || this.lines.length > 90 || random.chance(25 + 17 * this.depth)) return random.pick(SIMPLE)(this);
    random.pick((random.chance(65) && STATEMENTS[random.pick(this.features)]) || COMPOUND)(this);
  }
}

/** @typedef {(w: Writer) => unknown} Statement */

/** @type {Statement[]} */
const SIMPLE = [
  (w) => w.probeSomething(),
  (w) => w.probeSomething(),
  (w) => w.declare("value", w.e.value(2)),
  (w) => w.line(`${w.e.place()} = ${w.e.value(1)};`),
  (w) => w.line(`${w.e.place()} = ${w.e.literal()};`),
  (w) => w.line(`${w.e.place()} ${w.random.pick(["+=", "-=", "*=", "|="])} ${w.e.value(1)};`),
  (w) => w.watched(() => w.line(`${w.e.call(1)};`)),
  (w) => w.watched(() => w.line(`${w.e.place()} = ${w.e.value(1)};`)),
  (w) => {
    const kind = w.random.pick(["object", "array", "function"]);
    const target = w.scope.find(kind, true);
    if (target) w.line(`${target} = ${w.scope.find(kind)};`);
    else w.probeSomething();
  },
];

/** @type {Statement[]} */
const COMPOUND = [
  (w) => w.closure(),
  (w) => w.declare("function", `() => /*enter*/ (${w.e.value(2)})`),
  (w) => w.declare("object", w.random.chance(50) ? w.e.object() : `{ a: ${w.e.atom()}, b: ${w.e.atom()} }`),
  (w) => w.declare("array", w.random.chance(30) ? w.e.array() : `[${w.e.atom()}, ${w.e.atom()}]`),
  (w) => w.block(`if (${w.e.condition()}) {`),
  (w) => {
    w.block(`if (${w.e.condition()}) {`, undefined, "");
    w.block("} else {");
  },
  (w) => {
    const [left, right] = [w.e.place(), w.e.atom()];
    w.probe(right);
    w.block(`if (${left} ${w.random.pick(["===", "==", "!==", ">="])} ${right}) {`, () => w.watched(undefined, left));
  },
  (w) => w.watched(() => w.countedLoop()),
  (w) => w.jump(),
];

/** @param {import("./random.mjs").Random} random @returns {import("./judge.mjs").Sources} */
export function generate(random) {
  const w = new Writer(random);
  for (const name of ["u", "w"]) {
    w.line(`let ${name} = ${random.chance(30) ? "input()" : w.e.literal()};`);
    w.scope.add(name, "value");
  }
  w.declare("object", `{ a: ${w.e.atom()}, b: ${w.e.atom()} }`);
  if (random.chance(50)) w.declare("array", `[${w.e.atom()}, ${w.e.atom()}]`);
  if (w.features[0] in STATEMENTS) random.pick(STATEMENTS[w.features[0]])(w);
  const length = 25 + random.below(35);
  while (w.lines.length < length) w.statement();
  for (let n = 0; n < 3; n++) w.probeSomething();
  return { js: w.lines };
}
