// Features about what built-ins make: bound functions, those that settle a promise, heirs, and objects that are not plain.

/** @typedef {import("./generate.mjs").Writer} Writer @typedef {import("./generate.mjs").Statement} Statement */

import { anything, callback, handle, promising } from "./collections.mjs";

/** A call of the function with the value, by one of the ways that stay in sight or leave it. @param {Writer} w @param {string} f @param {string} x */
function use(w, f, x) {
  return w.random.pick([
    `${f}(${x})`, `${f}(${x})`, `${f}()`, `${f}(...[${x}])`, `${f}(...[])`, `${f}(${w.e.literal()}, ${x})`, `[${x}].map(${f})[0]`, `({ m: ${f} }).m(${x})`,
    `${f}.call(null, ${x})`, `${f}.bind(null, ${x})()`, `new ${f}(${x})`, `Reflect.apply(${f}, null, [${x}])`, `hold(${f})`,
    `Promise.resolve(${x}).then(${f}).catch(Boolean)`, `Promise.resolve({ then: ${f} }).catch(Boolean)`,
  ]);
}

/** @param {Writer} w */
function bound(w) {
  const [f, g, x] = [w.scope.fresh("f"), w.scope.fresh("bound"), anything(w)];
  const rest = w.random.chance(40);
  const first = () => ["given0", "given1", rest ? "given2[1]" : "given2", "arguments[2]"].filter(() => w.random.chance(70)).forEach((it) => handle(w, it));
  w.function(`function ${f}(given0, given1, ${rest ? "..." : ""}given2)`, { count: 0, self: true, bare: w.random.chance(70), first });
  const fixed = Array.from({ length: w.random.pick([1, 1, 2, 3]) }, () => anything(w)).join(", ");
  w.line(`const ${g} = ${w.random.pick(["", "", `flip() ? ${f} : `])}${f}.bind(${w.e.object()}, ${fixed});`);
  for (let uses = w.random.pick([1, 2]); uses > 0; uses--) w.surveyed(() => w.attempt(`probe(${use(w, g, x)});`), `(${x})?.a`);
}

/** @param {Writer} w */
function executor(w) {
  const [kept, promise] = [w.scope.fresh("kept"), w.scope.fresh("promised")];
  const given = () => (w.random.chance(25) ? promising(w) : anything(w));
  const first = () => {
    if (w.random.chance(60)) w.attempt(`${use(w, w.random.pick(["resolve", "resolve", "resolve", "reject"]), given())};`);
    w.line(`${kept} = resolve;`);
  };
  w.line(`let ${kept};`);
  w.function(`const ${promise} = new Promise((resolve, reject) =>`, { count: 0, bare: true, footer: "});", first, last() {} });
  if (w.random.chance(70)) w.attempt(`${use(w, kept, given())};`);
  if (w.random.chance(30)) w.line("disturb();");
  callback(w, `${promise}.then(`, "}).catch(Boolean);");
}

/** @param {Writer} w */
function heir(w) {
  const [A, B, o] = ["C", "C", "made"].map((prefix) => w.scope.fresh(prefix));
  for (const name of [A, B]) w.function(`function ${name}()`, { count: 0, bare: true, last() {} });
  w.line(`${A}.prototype.a = ${anything(w)};`);
  if (w.random.chance(30)) w.line(`${B}.prototype = { b: ${anything(w)} };`);
  w.line(`const ${o} = new ${B}();`);
  const parent = w.random.pick([A, A, A, "Error", "Array", "Map", `{ prototype: ${w.e.object()} }`, "{ prototype: keeper() }"]);
  w.surveyed(() => w.attempt(`require("util").inherits(${B}, ${parent});`), `${o}.a`, `${B}.super_`);
  for (const member of [`${o}.a`, `${o}.b`, `${o}.name`, `${o}.push`, `${B}.super_`]) if (w.random.chance(60)) handle(w, member);
}

/** Something other than a plain object that the rest of the program uses as an object. @param {Writer} w */
function holder(w) {
  const made = w.random.one(
    () => {
      const f = w.scope.fresh("f");
      w.function(`function ${f}()`, { count: 0, bare: true, last() {} });
      return f;
    },
    () => `class { static b = ${w.e.literal()}; }`,
    () => w.random.pick(["[]", '"a b".split(" ")', "new Map()", "new Set([1]).values()", "Promise.resolve()", 'new Error("m")', "/a/g", "Object(1)", "new Uint8Array(2)"]),
    () => `${w.scope.find("function") ?? "Boolean"}.bind(null${w.random.pick(["", ", 1"])})`,
    () => `(function () { /*enter*/ return arguments; })(${w.e.atom()})`,
  );
  const o = w.declare("object", made);
  w.line(`${o}.a = ${w.e.atom()};`);
  const x = anything(w);
  const change = w.random.pick([`Object.assign(${o}, { a: ${x} })`, `Reflect.set(${o}, "a", ${x})`, `Reflect.deleteProperty(${o}, "a")`, `${o}.c = ${x}`]);
  w.surveyed(() => w.attempt(`${change};`), `${o}.a`, `Object.keys(${o}).length`, `JSON.stringify({ ...${o} })`, `Object.hasOwn(${o}, "c")`, `"c" in ${o}`);
  if (w.random.chance(30)) {
    const each = w.scope.fresh("each");
    w.function(`${o}[Symbol.iterator] = function* ()`, { count: 0, mark: "implicit", bare: true, footer: "};", last: () => w.line(`this.a = 7; yield ${x};`) });
    const walk = () => w.random.one(() => w.loop(`for (const ${each} of ${o}) {`, () => handle(w, each)), () => w.probe(`[...${o}][0]`));
    w.surveyed(walk, `${o}.a`);
  }
}

/** Something other than a plain array that the rest of the program uses as one. @param {Writer} w */
function sequence(w) {
  const [x, y] = [w.e.atom(), w.e.atom()];
  w.declare("array", w.random.pick([
    `new (class extends Array {})(${x}, ${y})`, `Array.of(${x}, ${y})`, `Array.from({ length: 2, 0: ${x} })`, `Uint8Array.of(1, 2)`, `Object.create([${x}, ${y}])`,
    `Object.seal([${x}, ${y}])`, `Object.assign([], { 1: ${x} })`, `Object.setPrototypeOf({ 0: ${x}, length: 2 }, Array.prototype)`, `new Proxy([${x}, ${y}], {})`,
  ]));
  w.statements();
}

/** @type {Record<string, Statement[]>} */
export const MADE = { made: [bound, bound, executor, executor, heir], holders: [holder, holder, sequence] };
