// Features in which code runs, or an object changes, where the source shows no call or assignment of it.

/** @typedef {import("./generate.mjs").Writer} Writer @typedef {import("./generate.mjs").Statement} Statement */

/** Writes a member that the language calls by itself. @param {Writer} w @param {string} header @param {string} [result] */
function implicit(w, header, result, count = 0) {
  const last = result === undefined ? undefined : () => w.line(`return ${result};`);
  w.function(header, { mark: "implicit", footer: "},", count, plain: true, last });
}

/** Probes an expression that may fail, and looks for its effects. @param {Writer} w @param {string[]} uses */
function use(w, uses, ...also) {
  const text = `probe(${w.random.pick(uses)});`;
  w.surveyed(() => (w.random.chance(25) ? w.attempt(text) : w.line(text)), ...also);
}

/** Ways to read, write and convert an object. @param {Writer} w @param {string} o */
const touches = (w, o) => [
  ...[`${o}.a`, `${o}?.a`, `${o}[${w.e.key()}]`, `${o}.a = 4`, `${o}.a++`, `${o}.a ??= 1`, `({ ...${o} }).a`, `"a" in ${o}`],
  ...[`delete ${o}.a`, `Object.values(${o})`, `Object.entries(${o})[0]`, `Object.assign({}, ${o}).a`, `JSON.stringify([${o}])`],
  ...[`Object.assign(${o}, { a: 1 }).b`, `Reflect.get(${o}, "a")`, `Reflect.set(${o}, "a", 6)`, `Object.create(${o}).a`],
  ...[`Object.create(${o}).a = 1`, `[${o}][0].a`, `Object(${o}).a`, `${o}.valueOf().a`, `Object.keys(${o}).length`],
];

/** @type {Record<string, Statement[]>} */
export const HIDDEN = {
  getters: [
    (w) => {
      const o = w.objectWith(() => (implicit(w, "get a()"), implicit(w, "set a(%)", undefined, 1)));
      for (const _ of [0, 1]) use(w, touches(w, o), `${o}.b`);
    },
    (w) => {
      const o = w.declare("object", "{ b: 1 }");
      const start = w.random.pick([`${o}.__defineGetter__("a", `, `Reflect.defineProperty(${o}, "a", { set: isNaN, get: `]);
      w.function(`${start}function ()`, { mark: "implicit", count: 0, self: true, footer: start.includes("{") ? "} });" : "});" });
      use(w, [`${o}.a`, `${o}.a === ${o}.a`], `${o}.b`);
    },
  ],
  proxies: [
    (w) => {
      const target = w.e.object();
      const trap = w.random.pick(["get", "set", "has", "deleteProperty", "none"]);
      const proxy = w.declareWith("object", (start) => w.block(`${start}new Proxy(${target}, {`, () => implicit(w, `${trap}()`, "1"), "});"));
      use(w, touches(w, proxy), `${target}.a`);
    },
  ],
  converters: [
    (w) => {
      const o = w.objectWith(() => {
        implicit(w, "valueOf()", w.random.pick(["0", "1", "input()", '"a"']));
        implicit(w, "toString()", w.random.pick(['"a"', '"0"', '"b"']));
      });
      const [other, array] = [w.e.object(), w.e.array()];
      const uses = [
        ...[`${other}[${o}]`, `${other}[${o}] = 8`, `${o} in ${other}`, `delete ${other}[${o}]`, `({ [${o}]: 1 }).a`, `${array}[${o}]`],
        ...[`[${o}] + ""`, `[[${o}]].join()`, `[${o}, ${o}].sort()`, `\`\${[${o}]}\``, `"abc".slice(${o})`, `"abc"[${o}]`, `"a".concat(${o})`],
        ...[`${array}.length = ${o}`, `new Uint8Array(1)[0] = ${o}`, `${array}.slice(${o})`, `${array}.at(${o})`, `${array}.indexOf(1, ${o})`, `${array}.join(${o})`],
        ...[`Math.max(...[${o}])`, `new Date(${o}).getTime()`, `new Error(${o}).message`, `/a/.test(${o})`, `(1).toFixed(${o})`],
        ...[`-${o}`, `${o} < ${o}`, `${o} == "a"`, `${o} != null`, `${o} - ${o}`, `${other}.hasOwnProperty(${o})`, `+Object.create(${o})`],
        ...[`Object.fromEntries([[${o}, 1]]).a`, `String([${o}])`, `Number([${o}])`, `[2, 1].sort(Object.bind(null, ${o}))`],
        ...[`[2, 1].sort(() => ${o})`, `[${o}, ${o}].toSorted()`, `"a".replace("a", () => ${o})`],
      ];
      for (const _ of [0, 1]) use(w, uses, `${other}.a`);
    },
    (w) => {
      const [made, header] = w.random.pick([
        ["[1]", "join()"],
        ["[1]", "toLocaleString()"],
        ["new Date(0)", "toISOString()"],
      ]);
      const o = w.objectWith(() => implicit(w, header, '"a"'));
      const built = `Object.assign(${made}, ${o})`;
      use(w, [`${built} + ""`, `String([${built}])`, `[${built}].toLocaleString()`, `JSON.stringify(${built})`]);
    },
    (w) => {
      const o = w.objectWith(() => implicit(w, "get [Symbol.toStringTag]()", '"a"'));
      use(w, [`${o} + ""`, `String(${o})`, `Object.prototype.toString.call(${o})`]);
    },
  ],
  protocols: [
    (w) => {
      const left = w.scope.fresh("left");
      w.line(`let ${left} = 2;`);
      const o = w.objectWith(() => {
        implicit(w, "[Symbol.iterator]()", "this");
        implicit(w, "next()", `{ done: ${left}-- <= 0, value: ${w.e.atom()} }`);
        implicit(w, "return()", "{}");
      });
      const x = w.scope.fresh("x");
      if (w.random.chance(50)) return use(w, [`[...${o}]`, `Array.from(${o})`, `Math.max(...${o})`, `new Set(${o}).size`], left);
      w.surveyed(() => w.loop(`for (const ${x} of ${o}) {`, () => (w.probe(x), w.probe(left), w.jump())), left);
    },
    (w) => {
      const o = w.objectWith(() => implicit(w, "[Symbol.hasInstance]()"));
      use(w, [`${w.e.atom()} instanceof ${o}`]);
    },
    (w) => {
      const o = w.objectWith(() => implicit(w, "[Symbol.replace]()", w.random.pick(['"replaced"', "5"])));
      use(w, [`"a".replace(${o}, "b")`]);
    },
    (w) => {
      const [settle, f] = [w.scope.fresh("settle"), w.scope.fresh("f")];
      const o = w.objectWith(() => implicit(w, `then(${settle})`, `${settle}(${w.e.atom()})`));
      const first = () => w.surveyed(() => w.probe(`await ${o}`));
      w.function(`async function ${f}()`, { count: 0, first: () => (first(), w.scope.probed.pop()) });
      w.surveyed(() => w.line(`${f}();`));
    },
    (w) => {
      const [g, f, x] = ["g", "f", "x"].map((prefix) => w.scope.fresh(prefix));
      w.function(`async function* ${g}()`, { count: 0, mark: "generate", pause: "yield", first: () => w.line(`yield ${w.e.atom()};`) });
      const first = () => w.surveyed(() => w.loop(`for await (const ${x} of ${w.random.pick([`${g}()`, w.e.array()])}) {`, () => w.probe(x)));
      w.function(`async function ${f}()`, { count: 0, pause: "await", first });
      w.surveyed(() => w.line(`${f}();`));
      w.meddle();
    },
  ],
  borrowed: [
    (w) => {
      const [o, array, x] = [w.e.object(), w.e.array(), w.e.atom()];
      const uses = [
        ...[`[].push.call(${o}, ${x})`, `Array.prototype.push.apply(${array}, [${x}])`, `[].reverse.call(${array})`, `${array}.copyWithin(0, 1)`],
        ...[`${array}.fill.bind(${array})(${x})`, `Reflect.set(${o}, "a", ${x})`, `Reflect.deleteProperty(${o}, "a")`, `Object.assign(${array}, ["s"])`],
        ...[`Object.defineProperty(${o}, "a", { value: ${x} }).a`, `[${o}].at(0).a = ${x}`, `[${o}].concat([])[0].a = ${x}`, `[[${o}]].flat()[0].a = ${x}`],
        ...[`Object.values({ k: ${o} })[0].a = ${x}`, `Object.entries({ k: ${o} })[0][1].a = ${x}`, `[...new Set([${o}])][0].a = ${x}`],
        ...[`new Map([[1, ${o}]]).get(1).a = ${x}`, `[${o}].values().next().value.a = ${x}`, `Array.of(${o})[0].a = ${x}`, `Object(${o}).a = ${x}`],
        ...[`${o}.valueOf().a = ${x}`, `new WeakRef(${o}).deref().a = ${x}`, `new Error("", { cause: ${o} }).cause.a = ${x}`, `[${o}].pop().a = ${x}`],
        ...[`Object.getPrototypeOf(Object.create(${o})).a = ${x}`, `Object.create(${o}).__proto__.a = ${x}`, `[${o}].find(Boolean).a = ${x}`],
        ...[`Object.getOwnPropertyDescriptor({ k: ${o} }, "k").value.a = ${x}`, `Object.fromEntries([["k", ${o}]]).k.a = ${x}`],
        ...[`[${o}].reduce(Object).a = ${x}`, `[${o}].map(Object)[0].a = ${x}`, `[{ a: ${x} }].reduce(Object.assign, ${o}).b`],
      ];
      use(w, uses, `${o}.a`, w.random.pick([`${o}.length`, `${o}[0]`, array, `${array}[0]`, `${array}.length`]));
    },
    (w) => {
      const [start, read, change] = w.random.pick([
        ["/a/g", ".lastIndex", '.test("aa")'],
        ["/a/g", '.test("a")', ".source"],
        ["/a/g", ".lastIndex", ".lastIndex = 1.5"],
        ["new Date(0)", ".getTime()", ".setTime(5)"],
        ["new Date(0)", ' + ""', ".setFullYear(1999)"],
        ["new Set()", ".size", ".add(1)"],
        ["new Set()", ".has(1)", ".add(1)"],
        ["new Map([[1, 2]])", ".get(1)", ".clear()"],
        ["new Uint8Array(2)", "[0]", "[0] = 300"],
        ["new Uint8Array(2)", ".length", "[5] = 1"],
        ['new Error("a")', ".message", ".message = 1"],
        ['new String("ab")', ".length", ".b = 1"],
        ["new Array(2)", "[0]", ".fill(1)"],
        ["[1, 2]", "[1]", ".length--"],
        ["[1, 2]", "[0]", "[-0] = 5"],
        ["[1, 2]", ".length", '["2"] = 5'],
        ["[1, 2]", ".length", "[1.5] = 5"],
        ["[1, 2]", ".pop()", ".pop = String"],
        ["{ 1: 1 }", "[1]", '["1"] = "s"'],
        ["{ null: 1 }", ".null", '[null] = "s"'],
        ["{ true: 1 }", ".true", '[1 < 2] = "s"'],
        ["{ a: 1 }", ".a", '[["a"]] = "s"'],
        ["{}", ".toString", ".toString = 1"],
        ['"ab".split("")', "[2]", ".push(1)"],
        ['"ab".match(/a(x)?/)', "[1]", ".index"],
      ]);
      const name = w.declare("host", start);
      w.watched(() => (w.line(`${name}${change};`), w.statement()), name + read);
    },
  ],
  receivers: [
    (w) => {
      const f = w.scope.fresh("f");
      const first = () => (w.probe(w.random.pick(["this", "typeof this", "new.target", "this?.a"])), w.scope.probed.pop());
      w.function(`function ${f}(%)`, { first });
      const uses = [`${f}()`, `new ${f}()`, `new ${f}().a`, `${f}.call(1)`, `${f}.call(null)`, `[1].map(${f}, ${w.e.object()})`, `[${f}][0]()`];
      use(w, [...uses, `new (${f}.bind(null, 1))()`, `Reflect.construct(${f}, [1])`, `new ${f}().constructor()`, `${f}.call.call(${f}, 1)`]);
    },
    (w) => {
      const [F, result] = [w.scope.fresh("F"), w.e.object()];
      w.function(`function ${F}()`, { count: 0, self: true, last: () => w.line(`return flip() ? ${result} : 1;`) });
      const made = w.declare("object", `new ${F}()`);
      w.surveyed(() => w.line(`${made}.a = "made";`), `${result}.a`);
    },
    (w) => {
      const f = w.closure();
      w.scope.add(w.declare("function", f), "object", false);
      use(w, [`${f}.a = 1`, `${f}.length`, `${f}.name`, `${f}.call = 1`], `${f}.a`, `typeof ${f}.call`);
    },
    (w) => {
      if (w.strict || w.lines.some((text) => /^\s*class /.test(text))) return w.statement();
      const x = w.declare("value", w.e.atom());
      const inner = w.declare("host", `flip() ? { ${x}: 5 } : { b: 1 }`);
      w.surveyed(() => w.block(`with (${inner}) {`, () => (w.probe(x), w.statements())), `${inner}.${x}`);
    },
  ],
};
