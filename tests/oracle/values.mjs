// Statements that give value numbering something to prove, beside the cases in which it would be wrong.

const EDGES = ["0", "0", "1", "(-1)", "(-0)", "0.5", "2147483646", "4294967294", "9007199254740990", "9007199254740992", "input()", "anything()"];
const STEPS = ["++", "++", "--", " += 2", " -= 3", " += 0.5", " *= 2", " *= -1", " += 4503599627370496"];
const OF_ONE = ["% + 0", "% - 0", "% * 1", "% * -1", "% * 2", "-%", "% - %", "% + %", "% + 1 - 1", "% - 1 + 1", "% | 0", "% >>> 0", "~~%", "% % 4", "% & 3"];
const OF_BITS = ["(% & 255) & 15", "% & 15", "~(% & #)", "~% | ~#", "(% & #) | %", "% ^ # ^ #", "% << 30", "% >> 1", "(% >>> 1) & -1"];
const TESTS = ["% === %", "% >= 0", "% < 0", "% > 2", "% >= 3", "% <= #", "!(# < %)", "% + 1 > %", "% !== #", "% == #"];

/** @typedef {import("./generate.mjs").Writer} Writer */

/** @param {Writer} w @param {string[]} forms @param {string} name */
function about(w, forms, name) {
  const other = w.e.atom();
  return w.random.pick(forms).replace(/% % /, "% @ ").replace(/[%#@]/g, (hole) => ({ "%": name, "#": other })[hole] ?? "%");
}

/** Probes a variable and some terms over it, and tests it. @param {Writer} w @param {string} name */
function examine(w, name) {
  w.probe(name);
  for (let n = 0; n < 3; n++) w.probe(about(w, w.random.chance(65) ? OF_ONE : OF_BITS, name));
  w.block(`if (${about(w, TESTS, name)}) {`, () => {
    w.probe(name);
    w.block(`if (${about(w, TESTS, name)}) {`, () => w.probeSomething());
  });
}

/** @param {Writer} w */
const sequence = (w) => w.declare("text", w.random.pick([w.e.array(), "[1, 2, 3]", '"aé😀"', `String(${w.e.atom()}).split("")`, "anything() ?? []"]));

/** @type {Record<string, import("./generate.mjs").Statement[]>} */
export const VALUES = {
  counters: [
    (w) => {
      const [i, n] = [w.scope.fresh("i"), w.scope.fresh("n")];
      w.loop(`for (let ${i} = ${w.random.pick(EDGES)}, ${n} = 0; ${n} < 4; ${n}++, ${i}${w.random.pick(STEPS)}) {`, () => examine(w, i));
    },
    (w) => examine(w, w.declare("value", about(w, [...OF_ONE, ...OF_BITS], `(${w.random.chance(50) ? w.random.pick(EDGES) : w.e.value(1)})`))),
  ],
  bounds: [
    (w) => {
      const [xs, i] = [sequence(w), w.scope.fresh("i")];
      const headers = [`0; ${i} < ${xs}.length; ${i}++`, `1; ${i} <= ${xs}.length; ${i}++`, `${xs}.length - 1; ${i} >= 0; ${i}--`, `${xs}.length; ${i} > 0; ${i} -= 2`];
      w.loop(`for (let ${i} = ${w.random.pick(headers)}) {`, () => {
        if (w.random.chance(25)) w.line(w.random.pick([`${xs}.pop?.();`, `${w.e.array()}.length = 1;`, `${i}++;`]));
        else if (w.random.chance(30)) w.statement();
        w.probe(`${xs}[${w.random.pick([i, i, `${i} - 1`, `${i} + 1`])}]`);
        w.probe(`${xs}.length`);
      });
    },
  ],
  narrowing: [
    (w) => {
      const x = w.declare("value", w.random.pick(["anything()", "anything()", w.e.value(1), '(flip() ? input() : "1")', "(flip() ? null : input())"]));
      const word = w.random.pick(["number", "number", "string", "boolean", "undefined", "object"]);
      const test = w.random.pick([`typeof ${x} === "${word}"`, `typeof ${x} != "${word}"`, x, `${x} != null`, `${x} !== undefined`]);
      w.probe(about(w, OF_ONE, x));
      w.block(`if (${test}) {`, () => (w.random.chance(30) ? w.line(`if (flip()) u = ${x}; else u = 0;`) : examine(w, x)), "");
      w.block("} else {", () => examine(w, x));
      examine(w, w.random.pick([x, "u"]));
    },
  ],
  inlining: [
    (w) => {
      const [a, b] = [w.e.atom(), w.e.atom()];
      const body = w.random.pick([...OF_ONE, ...OF_BITS, "% > # ? % : #", "% + # + u"]).replace(/% % /, "% * ");
      const f = w.declare("function", `(p, q) => /*enter*/ (${body.replaceAll("%", "p").replaceAll("#", "q")})`);
      w.watched(undefined, `${f}(${a}, ${b})`);
      w.probe(body.replace(/[%#]/g, (hole) => (hole === "%" ? a : b)));
    },
    (w) => {
      const [target, isMember] = [w.e.place(), w.random.chance(50)];
      const f = w.declareWith("setter", (start) => w.block(`${start}(p, q) => { /*enter*/`, () => w.line(isMember ? "p.a = q;" : `${target} = q;`), "};"));
      const [object, value] = [w.e.object(), w.e.atom()];
      w.probe(value);
      w.watched(() => w.line(`${f}(${object}, ${value});`), isMember ? `${w.e.object()}.a` : target);
    },
    (w) => {
      const [a, b] = [w.e.object(), w.e.object()];
      w.block(`if (${a} !== ${b}) {`, () => w.watched(() => w.line(`${b}.a = ${w.e.atom()};`), `${a}.a`));
    },
  ],
  collections: [
    (w) => {
      const m = w.declare("map", "new Map()");
      const [key, value] = [w.e.key(), w.random.pick([w.e.atom(), w.e.object(), w.scope.find("function") ?? "1"])];
      const routes = [`${m}.set("b", 2).set(${key}, "c")`, `${m}.delete(${key})`, `${m}.set(${w.e.key()}, ${w.e.atom()})`, `Map.prototype.set.call(${m}, ${key}, null)`];
      w.probe(value);
      if (w.random.chance(50)) w.probe(`(${m}.set(${key}, ${value}), ${m}.get(${w.e.key()}))`);
      else w.line(`${m}.set(${key}, ${value});`);
      if (w.random.chance(50)) w.line(`${w.random.pick(routes)};`);
      w.statement();
      const read = w.random.pick([`${m}.get(${key})`, `${m}.get(${key})`, `[...${m}][0]?.[1]`, `Array.from(${m})[0]?.[1]`, `${m}.values().next().value`]);
      const got = w.declare("value", read);
      w.probe(got);
      w.block(`if (typeof ${got} === "function") {`, () => w.line(`${got}();`));
      w.block(`if (typeof ${got} === "object" && ${got}) {`, () => w.watched(() => w.line(`${got}.a = "changed";`), `${w.e.object()}.a`));
    },
  ],
};
