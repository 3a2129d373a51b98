// Features in which code from outside has a part, and those that patch built-ins. host.mjs has that code.

/** @typedef {import("./generate.mjs").Writer} Writer @typedef {import("./generate.mjs").Statement} Statement */

/**
 * Declares a variable and an object, and a function that changes both and runs without a call.
 * @param {Writer} w @param {string} result
 */
function witness(w, result = "1") {
  const ran = w.scope.fresh("ran");
  w.line(`let ${ran} = 0;`);
  const log = w.declare("host", "{ n: 0 }");
  const last = () => [`${ran} = "yes";`, `${log}.n = "yes";`, `return ${result};`].forEach((text) => w.line(text));
  const f = w.declareWith("host", (start) => w.function(`${start}function ()`, { mark: "implicit", count: 0, bare: true, footer: "};", last }));
  return { f, ran, log };
}

/** Resets what a witness changes, and looks again after the text. @param {Writer} w @param {ReturnType<witness>} it @param {string} text @param {string[]} also */
function watch(w, { ran, log }, text, ...also) {
  w.line(`${ran} = 0;`);
  w.line(`${log}.n = 0;`);
  w.surveyed(() => w.line(text), ran, `${log}.n`, ...also);
}

/** The ways to put `f` under a name of a built-in object. @param {Writer} w @param {string} owner @param {string} name @param {string} f */
function patch(w, owner, name, f) {
  const [helper, alias] = [w.scope.fresh("put"), w.scope.fresh("alias")];
  const key = name.startsWith("Symbol.") ? name : `"${name}"`;
  const routes = [
    [`${owner}[${key}] = ${f};`],
    [`Object.defineProperty(${owner}, ${key}, { value: ${f} });`],
    [`Object.defineProperties(${owner}, { [${key}]: { value: ${f} } });`],
    [`Object.assign(${owner}, { ${key === name ? `[${key}]` : name}: ${f} });`],
    [`Reflect.set(${owner}, ${key}, ${f});`],
    [`spyOn(${owner}, ${key}, ${f});`],
    [`const ${helper} = (target, key, value) => { target[key] = value; };`, `${helper}(${owner}, ${key}, ${f});`],
    [`let ${alias} = {};`, `${alias} = ${owner};`, `${alias}[${key}] = ${f};`],
    [`for (const ${alias} of [${owner}]) ${alias}[${key}] = ${f};`],
    [`const ${alias} = { target: ${owner} };`, `${alias}.target[${key}] = ${f};`],
  ];
  w.random.pick(routes).forEach((text) => w.line(text));
}

/** An owner, a member, and expressions that run the member: by name, or inside another built-in. */
const PATCHABLE = [
  ["Math", "random", "Math.random()", "(0, Math.random)()"],
  ["globalThis.Math", "max", "Math.max(1, 2)"],
  ["Date", "now", "Date.now()"],
  ["globalThis", "parseInt", 'parseInt("1")'],
  ["String.prototype", "trim", '"a".trim()'],
  ['"".constructor.prototype', "trim", '"a".trim()'],
  ["Array.prototype", "indexOf", "[1].indexOf(1)"],
  ["Object.getPrototypeOf([])", "indexOf", "[1].indexOf(1)"],
  ["[].__proto__", "join", '[1] + ""', "String([1])", "`${[1]}`"],
  ["Number.prototype", "toFixed", "(1).toFixed()"],
  ["Object.prototype", "extra", "({}).extra", "[].extra", '({})[flip() ? "extra" : "other"]'],
  ["Map.prototype", "has", "new Map().has(1)"],
  ["Set.prototype", "add", "[...new Set([1])][0]"],
  ["Map.prototype", "set", "new Map([[1, 2]]).get(1)"],
  ["RegExp.prototype", "exec", '/a/.test("a")', '"a".search(/a/)'],
  ["Date.prototype", "toISOString", "new Date(0).toJSON() && 1"],
];

/** @type {Record<string, Statement[]>} */
export const FOREIGN = {
  setters: [
    (w) => {
      const it = witness(w);
      w.line(`effect(${it.f});`);
      const C = w.scope.fresh("C");
      const start = w.random.pick(["reactive({ a: 1, b: 1 })", "new Observed()", "Object.create(observe({}))", "{ a: 1, b: 1 }", `new ${C}()`]);
      if (start.includes(C)) w.line(`class ${C} extends Observed {}`);
      const o = w.declare("host", start);
      if (start.startsWith("{")) w.line(`observe(${o});`);
      watch(w, it, w.random.pick([`${o}.a = 2;`, `${o}.a++;`, `${o}["a"] ||= 2;`, `delete ${o}.a;`, `[${o}.a] = [2];`]), `${o}.a`, `${o}.b`);
    },
    (w) => {
      const url = w.declare("host", 'new URL("http://a.invalid/b")');
      const member = w.random.pick(["pathname", "search", "port", "hostname"]);
      w.surveyed(() => w.line(`${url}.${member} = ${w.random.pick(['"8"', "8"])};`), `${url}.href`, `${url}.${member}`);
    },
  ],
  computed: [
    (w) => {
      const it = witness(w);
      const [c, read] = [w.declare("host", `computed(${it.f})`), w.scope.fresh("read")];
      w.line(`const ${read} = (from) => from.a;`);
      watch(w, it, `probe(${w.random.pick([`${c}.a`, `${c} + 1`, `({ ...${c} }).a`, `Math.abs(${c})`, `${read}(${c})`])});`);
    },
  ],
  patches: [
    (w) => {
      const [owner, name, ...uses] = w.random.pick(PATCHABLE);
      const it = witness(w, name === "exec" ? "null" : w.random.pick(["null", "true", "{}"].slice(0, name === "join" ? 2 : 3)));
      const use = w.random.pick(uses);
      w.line(`probe(${use});`);
      patch(w, owner, name, it.f);
      watch(w, it, `probe(${use});`);
    },
    (w) => {
      const it = witness(w, '"s"[Symbol.iterator]()');
      patch(w, "Array.prototype", "Symbol.iterator", it.f);
      watch(w, it, `probe(${w.random.pick(["[...[1]][0]", "(([first]) => first)([1])"])});`);
    },
    (w) => {
      w.line('jest.mock("path");');
      w.line(`probe(require("path").${w.random.pick(["sep", 'basename("a")'])});`);
    },
  ],
  neighbours: [
    (w) => {
      const read = w.declare("host", "() => exports.a");
      w.line(`exports.a = ${w.e.literal()};`);
      w.surveyed(() => w.line("assignExport();"), "exports.a", `${read}()`);
    },
    (w) => {
      if (w.lines.some((text) => /exports|require/.test(text))) return w.statement();
      const read = w.declare("host", "() => u");
      w.line("u = 1;");
      w.surveyed(() => w.line(`otherScript("u = []");`), "u", `${read}()`);
    },
  ],
  reflection: [
    (w) => {
      const f = w.scope.fresh("f");
      const parts = ["", ".length", ".slice", "[0]", "[5]"].map((part) => `arguments${part}`);
      const first = () => [...parts, "[...arguments]"].forEach((text) => w.line(`probe(${text});`));
      w.function(`function ${f}()`, { count: 0, bare: true, first });
      w.line(`${f}(${w.e.atom()});`);
    },
    (w) => {
      const C = w.scope.fresh("C");
      w.line(`class ${C} extends ${w.random.pick(["Function", "Array", "Map", "Object"])} {}`);
      w.line(`probe(new ${C}());`);
    },
    (w) => {
      const o = w.declare("host", "{}");
      const key = w.random.pick(['["__", "proto__"].join("")', '"__pro" + "to__"', '["__proto__"][0]']);
      w.line(`${o}[${key}] = { a: true };`);
      w.line(`probe(${o}.a);`);
    },
    (w) => {
      const o = w.declare("host", `{ "@@iterator": 1 }`);
      w.surveyed(() => w.line(`${o}["@@iterator"] = 2;`), `${o}[Symbol.iterator]`, `${o}["@@iterator"]`);
    },
  ],
};
