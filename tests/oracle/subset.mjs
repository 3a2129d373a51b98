// Generates programs in the subset on which JavaScript and Yak agree, and prints each line in both.
//
// The languages differ on large ints, so the mark `/*int*/` ends a run that makes one. They also differ on when an
// assignment reads its target, so only a plain variable is assigned the result of a call, and arguments have no calls.

import { Scope } from "./random.mjs";

/** One piece of code, as JavaScript and as Yak. @typedef {{ js: string, yak: string }} Code */

/** @param {Code | string} js @param {Code | string} yak @returns {Code} */
const differ = (js, yak) => ({ js: typeof js === "string" ? js : js.js, yak: typeof yak === "string" ? yak : yak.yak });

/** @param {TemplateStringsArray} strings @param {(Code | string)[]} parts @returns {Code} */
function both(strings, ...parts) {
  const pairs = parts.map((part) => differ(part, part));
  return { js: String.raw(strings, ...pairs.map((p) => p.js)), yak: String.raw(strings, ...pairs.map((p) => p.yak)) };
}

/** @param {import("./random.mjs").Random} random @returns {import("./judge.mjs").Sources} */
export function generateSubset(random) {
  const scope = new Scope(random);
  const sources = { js: ['"use strict";'], yak: ["// Line for line, this is the JavaScript file of the same name."] };
  let depth = 0;
  /** @type {(() => Code | string)[]} */
  let jumps = [];

  /** @param {Code | string} code */
  function line(code) {
    const { js, yak } = differ(code, code);
    sources.js.push("  ".repeat(depth) + js + (/(\{|\}|\*\/)$/.test(js) && !js.includes('{"') ? "" : ";"));
    sources.yak.push("  ".repeat(depth) + yak);
  }

  /** @param {Code | string} header @param {() => void} write */
  function block(header, write = statements, footer = "}") {
    line(header);
    depth++;
    scope.nested(write);
    depth--;
    if (footer) line(footer);
  }

  /** @param {string} kind */
  const variable = (kind, mutable = false) => /** @type {string} */ (scope.find(kind, mutable));
  const small = () => String(random.below(6));
  const entry = () =>
    random.pick([`${variable("map")}.${random.pick(["a", "b"])}`, `${variable("map")}["a"]`, `${variable("list")}[${random.below(2)}]`]);

  /** @param {number} size @param {boolean} calls @returns {Code} */
  function int(size, calls) {
    if (size <= 0) return both`${random.pick([small(), variable("int"), variable("int"), entry(), random.chance(40) ? "input()" : small()])}`;
    const sub = () => int(size - 1 - random.below(2), calls);
    const arithmetic = () => both`${differ("/*int*/", "")}(${sub()} ${random.pick(["+", "+", "-", "-", "*"])} ${sub()})`;
    const call = () => (calls && scope.find("function") ? both`${variable("function")}(${int(1, false)})` : sub());
    return random.one(sub, arithmetic, arithmetic, arithmetic, call, call, () =>
      random.one(
        () => both`(${sub()} ${random.pick(["% 3", "% 2", "& 3", "| 1", "^ 5", ">> 1"])})`,
        () => both`${differ("Math.trunc", "")}(${sub()} / 2)`,
        () => both`((${sub()} < ${sub()}) ? ${sub()} : ${sub()})`,
        () => ((s) => differ(`${s}.length`, `len(${s})`))(variable(random.pick(["string", "list"]))),
      ),
    );
  }

  /** @returns {Code} */
  function string() {
    const literal = () => random.pick(['""', '"a"', '"bc"']);
    return both`${random.pick([literal(), variable("string"), `(${variable("string")} + ${literal()})`, `(${literal()} + ${variable("string")})`])}`;
  }

  /** @returns {Code} */
  function condition() {
    const comparison = () => both`${int(1, true)} ${random.pick(["==", "!=", "<", "<=", ">", ">="])} ${int(0, true)}`;
    return random.one(comparison, comparison, comparison, () => both`flip()`, () => both`${string()} == ${string()}`, () =>
      both`${comparison()} ${random.pick(["&&", "||"])} ${comparison()}`,
    );
  }

  const ifHeader = () => ((test) => differ(both`if (${test}) {`, both`if ${test} {`))(condition());
  /** @param {string} name */
  const declaration = (name) => differ(`let ${name} =`, `${name} :=`);

  /** @param {string} kind @param {Code | string} value */
  function declare(kind, value) {
    const name = scope.fresh(kind[0]);
    line(both`${declaration(name)} ${value}`);
    scope.add(name, kind);
  }

  const newMap = () => both`{"a": ${int(0, false)}, "b": ${int(0, false)}}`;
  const newList = () => both`[${int(0, false)}, ${int(0, false)}]`;

  /** Declares a function of an int. @param {string} kind @param {() => Code | string} result */
  function closure(kind = "function", result = () => int(2, true)) {
    const [name, parameter, outer] = [scope.fresh("f"), scope.fresh("p"), jumps];
    jumps = kind === "function" ? [() => both`return ${int(1, true)}`] : [];
    block(both`${declaration(name)} ${differ(`(${parameter}) => { /*enter*/`, `func(${parameter}) {`)}`, () => {
      scope.add(parameter, "int");
      statements();
      line(both`return ${result()}`);
    });
    jumps = outer;
    scope.add(name, kind);
    return name;
  }

  function probe() {
    const fresh = () => random.one(() => int(0, false), () => int(0, false), () => int(2, true), string);
    const value = scope.probed.length > 0 && random.chance(35) ? random.pick(scope.probed) : fresh();
    scope.probed.push(value);
    line(both`probe(${value})`);
    return value;
  }

  const simple = [
    probe,
    () => declare("int", int(2, true)),
    () => line(both`${variable("int", true)} = ${int(2, true)}`),
    () => line(`${variable("int", true)}${random.pick(["++", "--", " += 2", ` = ${small()}`])}`),
    () => line(both`${entry()} = ${int(1, false)}`),
    () => line(both`${variable("string")} = ${string()}`),
    () => (scope.find("function") ? line(`${variable("function")}(${small()})`) : probe()),
    () => {
      const kind = random.pick(["map", "list", scope.find("function") ? "function" : "map"]);
      if (random.chance(50)) declare(kind, variable(kind));
      else line(`${variable(kind)} = ${variable(kind)}`);
    },
  ];
  const compound = [
    () => closure(),
    () => closure(),
    () => {
      const factory = closure("factory", () => closure());
      for (const _ of [0, 1]) declare("function", `${factory}(${small()})`);
    },
    () => (random.chance(50) ? declare("map", newMap()) : declare("list", newList())),
    () => block(ifHeader()),
    () => (block(ifHeader(), statements, ""), block("} else {")),
    () => (jumps.length > 0 ? block(ifHeader(), () => line(random.pick(jumps)())) : probe()),
    () => {
      const [i, outer] = [scope.fresh("i"), jumps];
      const rest = `0; ${i} < ${random.pick(["2", "3", "input()"])}; ${i}++`;
      jumps = [...jumps, () => "break", () => "continue"];
      block(differ(`for (let ${i} = ${rest}) {`, `for ${i} := ${rest} {`), () => (scope.add(i, "int", false), statements()));
      jumps = outer;
    },
  ];

  function statements() {
    for (let n = 1 + random.below(3); n > 0; n--) {
      const watched = random.chance(35) && probe();
      random.pick(depth >= 3 || sources.js.length > 60 || random.chance(35 + 20 * depth) ? simple : compound)();
      if (watched) line(both`probe(${watched})`);
    }
  }

  declare("int", "input()");
  declare("int", small());
  declare("string", '"a"');
  declare("map", `{"a": ${small()}, "b": ${variable("int")}}`);
  declare("list", `[${small()}, ${variable("int")}]`);
  while (sources.js.length < 30) statements();
  for (let n = 0; n < 3; n++) probe();
  return sources;
}
