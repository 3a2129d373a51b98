// Statements whose objects stay in sight through a library call, a getter or a promise, beside the ways out of sight.

/** @typedef {import("./generate.mjs").Writer} Writer */

/** Writes a function that is known to be called with 1. @param {Writer} w */
function fussy(w) {
  const [f, p] = [w.scope.fresh("f"), w.scope.fresh("p")];
  w.function(`function ${f}(${p})`, { count: 0, bare: true, first: () => w.line(`probe(${p});`), last() {} });
  w.line(`${f}(1);`);
  return f;
}

/** An object with some of `a`, `b` and `m`, new or old. @param {Writer} w */
function subject(w) {
  return w.random.one(
    () => w.e.object(),
    () => w.declare("object", w.random.pick(["{}", `{ a: ${w.e.atom()} }`, `{ b: ${w.e.atom()}, m: ${fussy(w)} }`])),
    () => w.declare("object", w.random.pick(["keeper()", "{ __proto__: keeper(), b: 1 }", "Object.create(keeper())", "Object.create(null)"])),
    () => w.objectWith(() => w.function(w.random.pick(["get a()", "set a(_)"]), { mark: "implicit", self: w.random.chance(50), count: 0, footer: "}," })),
  );
}

/** Stores to an object, lets the host act, and uses what the object holds. @param {Writer} w @param {string} o */
function exercise(w, o) {
  const stored = w.random.chance(50) ? fussy(w) : w.e.atom();
  w.surveyed(() => w.attempt(`${o}.${w.random.pick(["a", "a", "m"])} = ${stored};`), `${o}.a`, `${o}.b`);
  if (w.random.chance(50)) w.surveyed(() => w.line("disturb();"), `${o}.a`, `${o}.b`);
  w.attempt(`probe(${w.random.pick([`${o}.m("s")`, `${o}.a("s")`, `({ ...${o} }).a`, `${o}.b`])});`);
}

/** @param {Writer} w */
function define(w) {
  const [o, key] = [subject(w), w.random.pick(["a", "b", "m"])];
  const start = `${w.random.pick(["Object", "Object", "Reflect"])}.defineProperty(${o}, "${key}", {`;
  const value = w.random.chance(40) ? fussy(w) : w.e.atom();
  const getter = () => w.function(w.random.pick(["get()", "get: () =>"]), { mark: "implicit", count: 0, footer: "}," });
  const write = () =>
    w.random.one(
      () => w.attempt(`probe(${start} value: ${value}${w.random.pick(["", ", writable: true", ", enumerable: true"])} }));`),
      () => w.attempt(`${start} writable: false });`),
      () => (w.block("try {", () => w.block(`${start} enumerable: true,`, getter, "});"), ""), w.block("} catch {", () => {})),
    );
  w.watched(write, `${o}.${key}`);
  exercise(w, o);
}

/** @param {Writer} w */
function settle(w) {
  const [f, g, x] = ["f", "f", "x"].map((prefix) => w.scope.fresh(prefix));
  const thenable = () => w.objectWith(() => w.line(`then(done) { /*implicit*/ done(${w.e.atom()}); },`));
  const given = w.random.one(() => w.e.atom(), () => subject(w), () => fussy(w), thenable, () => `Promise.resolve(${w.e.atom()})`);
  w.function(`async function ${f}()`, { count: 0, pause: "await", bare: w.random.chance(70), last: () => w.line(`return ${given};`) });
  const promise = w.declare("host", w.random.pick([`${f}()`, `${f}()`, `(async () => /*enter*/ (${f}()))()`, `flip() ? ${f}() : ${given}`]));
  if (w.random.chance(30)) w.line(w.random.pick([`holdResult(${promise});`, `Promise.all([${promise}]).then(([it]) => /*enter*/ (hold(it)));`]));
  const first = () => {
    w.line(`const ${x} = await ${promise};`);
    w.probe(x);
    w.line("await 0; await 0; disturb();");
    for (const use of [`${x}.a`, `${x}.b`, `${x}("s")`, `${x}.m("s")`]) w.attempt(`probe(${use});`);
  };
  w.function(`async function ${g}()`, { count: 0, bare: true, first, last() {} });
  w.line(`${g}();`);
}

/** @type {Record<string, import("./generate.mjs").Statement[]>} */
export const REFLECTION = {
  descriptors: [define],
  derived: [
    (w) => exercise(w, subject(w)),
    (w) => {
      const [parent, members] = [w.random.pick(["keeper()", "{ __proto__: keeper() }"]), `b: 1, m: ${fussy(w)}`];
      const o = w.declare("host", w.random.pick([`{ __proto__: ${parent}, ${members} }`, `Object.setPrototypeOf({ ${members} }, ${parent})`]));
      const use = w.random.one(() => `${o}.a = ${fussy(w)}`, () => `${o}.c`);
      w.surveyed(() => w.line(`${use}; disturb();`), `${o}.b`);
    },
    (w) => {
      const [A, B] = [w.scope.fresh("C"), w.scope.fresh("C")];
      w.block(`class ${A} {`, () => w.line("m() { /*enter*/ return 1; }"));
      w.block(`class ${B} extends ${A} {`, () => w.function("m()", { count: 0, bare: true, first: () => w.line('probe(super.m("s"));') }));
      const other = `{ m: ${fussy(w)} }`;
      w.line(w.random.pick([`Object.setPrototypeOf(${B}.prototype, ${other});`, `${B}.prototype.__proto__ = ${other};`]));
      w.line(`${B}.prototype.m();`);
    },
    (w) => {
      w.attempt(w.random.pick(['Object.defineProperty(Object.prototype, "fixed", { value: "s" });', "Object.freeze(Array.prototype);"]));
      const [o, key] = w.random.pick([[w.declare("host", "{}"), "fixed"], [w.declare("host", "[]"), "at"]]);
      w.block("try {", () => (w.line(`${o}.${key} = 1;`), w.line(`probe(${o}.${key});`)), "");
      w.block("} catch {", () => {});
    },
    (w) => w.probe(`${w.random.pick(["({ ...% })", "Object.assign({}, %)"]).replace("%", w.random.pick(['/a/.exec("a")', '"a".match(/a/)']))}.input`),
    (w) => {
      const [o, other] = [subject(w), subject(w)];
      const made = w.declare("object", "{}");
      const call = w.random.pick([
        `${w.random.pick(["freeze", "seal", "preventExtensions"])}(${o})`,
        `create(${o})`,
        `setPrototypeOf(${o}, ${other})`,
        `assign(${w.random.pick([o, "{}", "1", "[]"])}, ${other}, ${w.random.pick([o, '"st"', "null", "{ a: 3 }"])})`,
      ]);
      w.watched(() => w.attempt(`Object.${call};`), `${o}.a`);
      w.line(`let ${made}_ = ${made}; try { ${made}_ = Object.${call}; } catch {}`);
      exercise(w, w.random.pick([`${made}_`, `${made}_`, o]));
      w.attempt(`probe(${made}_.a);`);
    },
  ],
  settled: [settle],
};
