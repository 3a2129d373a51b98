// The statements of each feature that the generator can turn on. `Expressions` goes by the same names.

/** @typedef {import("./generate.mjs").Writer} Writer @typedef {import("./generate.mjs").Statement} Statement */

/** @param {Writer} w */
function accessors(w, prefix = "", footer = "}") {
  if (w.random.chance(85)) w.function(`${prefix}get a()`, { footer, mark: "implicit", count: 0 });
  w.function(`${prefix}set a(%)`, { footer, mark: "implicit", count: 1, plain: true });
}

/** @param {Writer} w */
function classDeclaration(w) {
  const { random, scope, e } = w;
  const parent = random.chance(50) && scope.find("class");
  const name = scope.fresh("C");
  scope.nested(() => {
    // An enclosing `this` means something else in here.
    const outer = scope.variables;
    scope.variables = outer.filter((v) => v.name !== "this");
    w.block(`class ${name}${parent ? ` extends ${parent}` : ""} {`, () => {
      if (random.chance(50)) w.line(`${e.field()} = ${e.value(1)};`);
      if (random.chance(30)) w.line(`static b = ${e.value(1)};`);
      w.line(`#p = ${e.atom()};`);
      const first = () => {
        if (parent) w.line(`super(${e.arguments(0)});`);
        scope.add("this", "object", false);
        w.line(`this.${e.field()} = ${e.value(1)};`);
      };
      if (random.chance(70)) w.function("constructor(%)", { mark: "construct", first, last() {} });
      const method = () => {
        scope.add("this.#p", "value");
        if (parent) w.probe(random.pick([`super.m?.(${e.arguments(0)})`, "super.a"]));
      };
      if (random.chance(80)) w.function("m(%)", { self: true, first: method });
      if (random.chance(20)) accessors(w, random.pick(["", "", "static "]));
    });
    scope.variables = outer;
  });
  scope.add(name, "class", false);
  if (random.chance(30)) scope.add(name, "object", false);
  const instance = w.declare("object", `new ${name}(${e.arguments(1)})`);
  w.watched(() => w.probe(`${instance}.m?.(${e.arguments(0)})`));
}

/** @param {Writer} w */
function tryStatement(w) {
  const { random, e } = w;
  const body = () => {
    w.statements();
    random.one(
      () => w.block(`if (${e.condition()}) {`, () => w.line(`throw ${random.chance(70) ? e.atom() : e.object()};`)),
      () => w.line(`${random.pick(["anything().a", "anything()()", `(${e.atom()}).a.b`, `1n + ${e.atom()}`, `[...${e.atom()}]`])};`),
      () => w.line(`${e.atom()} ${random.pick(["in", "instanceof"])} ${e.atom()};`),
      () => w.jump(),
    );
    w.statement();
  };
  w.block("try {", body, "");
  const caught = w.scope.fresh("e");
  const [catches, finishes] = random.pick([[true, false], [true, false], [true, true], [true, true], [false, true]]);
  const handler = () => {
    w.scope.add(caught, "value");
    w.probeSomething();
    w.statement();
  };
  if (catches) w.block(`} catch (${caught}) {`, handler, finishes ? "" : "}");
  if (finishes) w.block("} finally {", () => (w.statements(), random.chance(25) && w.jump()));
}

/** @type {Record<string, Statement[]>} */
export const FEATURES = {
  factories: [
    (w) => {
      const make = w.scope.fresh("make");
      const first = () => w.declare("value", w.e.atom());
      w.function(`function ${make}(%)`, { first, last: () => w.line(`return ${w.closure()};`) });
      const made = [0, 1].map(() => w.declare("function", `${make}(${w.e.arguments(0)})`));
      w.watched(() => w.probe(`${made[1]}()`), `${made[0]}()`);
    },
    (w) => {
      const make = w.scope.fresh("make");
      const last = () => w.line(`return { a: ${w.e.atom()}, b: ${w.e.atom()}, m: ${w.closure()} };`);
      w.function(`function ${make}(%)`, { first: () => w.declare("value", w.e.atom()), last });
      const made = [0, 1].map(() => w.declare("object", `${make}(${w.e.arguments(0)})`));
      w.watched(() => w.line(`${made[1]}.a = ${made[0]}.m();`), `${w.random.pick(made)}.a`);
    },
  ],
  recursion: [
    (w) => {
      const [f, n, back] = ["r", "n", "back"].map((prefix) => w.scope.fresh(prefix));
      const first = () => {
        w.scope.add(n, "value", false);
        w.scope.add(back, "function", false);
        const local = w.declare("value", w.e.atom());
        const inner = w.closure();
        w.watched(() => w.block(`if (${n} > 0) {`, () => w.probe(`${f}(${n} - 1, ${inner})`)), local);
        w.watched(() => w.line(`${back}();`), local);
      };
      const start = w.closure();
      w.function(`function ${f}(${n}, ${back})`, { count: 0, first });
      w.probe(`${f}(2, ${start})`);
    },
  ],
  iterations: [
    (w) => {
      const [saved, f] = [w.scope.fresh("saved"), w.scope.fresh("f")];
      w.line(`const ${saved} = [];`);
      w.countedLoop(() => w.line(`${saved}.push(${w.closure()});`));
      w.loop(`for (const ${f} of ${saved}) {`, () => (w.scope.add(f, "function", false), w.probe(`${f}()`)));
    },
    (w) => {
      const x = w.scope.fresh("x");
      const source = w.random.pick([`of ${w.e.array()}`, `in ${w.e.object()}`, `in ${w.e.array()}`, 'of "ab"']);
      w.loop(`for (let ${x} ${source}) {`, () => (w.scope.add(x, "value"), w.probe(x)));
    },
    (w) => w.watched(() => w.loop("while (flip()) {")),
    (w) => w.watched(() => w.loop("do {", undefined, "} while (flip());")),
  ],
  hoisting: [
    (w) => {
      const f = w.scope.fresh("f");
      w.watched(() => w.probe(`${f}(${w.e.arguments(0)})`));
      w.function(`function ${f}(%)`);
      w.scope.add(f, "function");
    },
    (w) => {
      const x = w.scope.fresh("h");
      w.scope.add(x, "value");
      w.watched(undefined, x);
      w.block(`if (${w.e.condition()}) {`, () => w.line(`var ${x}${w.random.chance(80) ? ` = ${w.e.value(1)}` : ""};`));
      w.probe(x);
    },
    (w) => {
      const x = w.scope.fresh("z");
      w.attempt(w.random.pick([`probe(${x});`, `probe(typeof ${x});`]));
      w.line(`let ${x}${w.random.chance(50) ? ` = ${w.e.atom()}` : ""};`);
      w.scope.add(x, "value");
    },
    (w) => {
      const f = w.scope.fresh("f");
      w.block(`if (${w.e.condition()}) {`, () => w.function(`function ${f}(%)`));
      w.probe(`typeof ${f}`);
      w.attempt(`probe(${f}());`);
    },
    (w) => {
      const x = w.declare("value", w.e.atom());
      w.watched(() => w.block("{", () => (w.line(`let ${x} = ${w.e.literal()};`), w.statements())), x);
    },
  ],
  links: [
    (w) => w.watched(() => w.line(`${w.e.object()}.next = ${w.e.object()};`)),
    (w) => w.declare("object", `{ a: ${w.e.atom()}, next: ${w.e.object()} }`),
    (w) => w.declare("object", `[${w.e.object()}, ${w.e.object()}][${w.random.pick(["0", "1", "input() & 1"])}]`),
    (w) => {
      const [f, p, q] = ["link", "p", "q"].map((prefix) => w.scope.fresh(prefix));
      const first = () => [p, q].forEach((name) => w.scope.add(name, "object"));
      w.function(`function ${f}(${p}, ${q})`, { count: 0, first, last: () => w.line(`return ${w.e.object()};`) });
      w.watched(() => w.declare("object", `${f}(${w.e.object()}, ${w.e.object()})`));
    },
  ],
  prototypes: [
    (w) => {
      const parent = w.e.object();
      const child = w.declare("object", w.random.pick([`Object.create(${parent})`, `{ __proto__: ${parent} }`]));
      w.watched(() => w.line(`${parent}.a = ${w.e.atom()};`), `${child}.a`);
    },
    (w) => {
      const F = w.scope.fresh("F");
      w.function(`function ${F}(%)`, { self: true, last() {} });
      w.function(`${F}.prototype.m = function (%)`, { self: true, footer: "};" });
      const made = w.declare("object", `new ${F}(${w.e.arguments(0)})`);
      w.watched(() => w.line(`${F}.prototype.a = ${made}.m();`), `${made}.a`);
    },
    (w) => {
      const fresh = w.declare("object", `{ b: ${w.e.atom()} }`);
      const parent = `{ a: ${w.e.atom()} }`;
      const change = w.random.pick([`Object.setPrototypeOf(${fresh}, ${parent});`, `${fresh}.__proto__ = ${parent};`]);
      w.watched(() => w.line(change), `${fresh}.a`);
    },
  ],
  keys: [
    (w) => w.watched(() => w.line(`delete ${w.e.object()}${w.random.pick([".a", `[${w.e.key()}]`])};`)),
    (w) => w.declare("object", `{ a: ${w.e.atom()}, [${w.e.key()}]: ${w.e.atom()}, ${w.e.field()}: ${w.e.atom()} }`),
    (w) => w.watched(() => w.line(`${w.e.array()}${w.random.pick([".length = 1", ".length = 0", "[3] = 1", '["length"] = 3'])};`)),
  ],
  methods: [
    (w) => w.objectWith(() => w.function("m(%)", { self: true, footer: "}," })),
    (w) => w.line(`${w.e.object()}.m = ${w.closure()};`),
  ],
  classes: [classDeclaration],
  reflection: [
    (w) => {
      const f = w.scope.fresh("f");
      w.function(`function ${f}(%)`, { self: true });
      w.watched(() => w.probe(`${f}.call(${w.random.chance(85) ? w.e.object() : "1"}, ${w.e.arguments(0)})`));
      w.declare("function", `${f}.bind(${w.e.object()}, ${w.e.arguments(0)})`);
    },
  ],
  arguments: [
    (w) => {
      const [f, p] = [w.scope.fresh("f"), w.scope.fresh("p")];
      const first = () => {
        w.scope.add(p, "value");
        w.watched(() => w.line(`arguments[0] = ${w.e.atom()};`), p);
        w.watched(() => w.line(`${p} = ${w.e.atom()};`), w.random.pick(["arguments[0]", "arguments.length"]));
        w.scope.probed.pop();
      };
      w.function(`function ${f}(${p})`, { count: 0, first });
      w.scope.add(f, "function", false);
      w.probe(`${f}(${w.e.arguments(0)})`);
    },
  ],
  accessors: [
    (w) => w.objectWith(() => accessors(w, "", "},")),
    (w) => {
      const target = w.declare("object", `{ a: ${w.e.atom()} }`);
      const define = () => {
        w.block(`Object.defineProperty(${target}, "a", {`, () => {
          w.function("get()", { mark: "implicit", count: 0, footer: "}," });
          w.function("set(%)", { mark: "implicit", count: 1, footer: "}," });
        }, "});");
      };
      w.watched(define, `${target}.a`);
    },
  ],
  conversions: [
    (w) => {
      const name = w.random.pick(["valueOf", "valueOf", "toString", "[Symbol.toPrimitive]", "toJSON"]);
      const made = w.objectWith(() => w.function(`${name}()`, { mark: "implicit", self: true, count: 0, footer: "}," }));
      w.scope.add(made, "value", false);
      w.watched(undefined, w.random.pick([`${made} + 1`, `${made} * 2`, `\`\${${made}}\``, `${made} == 1`]));
    },
  ],
  patterns: [
    (w) => w.closure(),
    (w) => {
      const [x, y, rest] = ["x", "y", "rest"].map((prefix) => w.scope.fresh(prefix));
      const ofObject = w.random.chance(50);
      w.line(
        ofObject
          ? `let { a: ${x} = ${w.e.value(1)}, [${w.e.key()}]: ${y}, ...${rest} } = ${w.e.object()};`
          : `let [${x}, ${y} = ${w.e.atom()}, ...${rest}] = ${w.e.array()};`,
      );
      w.scope.add(rest, ofObject ? "object" : "array");
      for (const name of [x, y]) w.scope.add(name, "value"), w.probe(name);
    },
    (w) => ((x, y) => w.watched(() => w.line(`[${x}, ${y}] = [${y}, ${x}];`), x))(w.e.place(), w.e.place()),
    (w) => w.watched(() => w.line(`({ a: ${w.e.place()}, b: ${w.e.place()} = ${w.e.atom()} } = ${w.e.object()});`)),
  ],
  spread: [
    (w) => w.declare("object", `{ a: ${w.e.atom()}, ...${w.e.object()}${w.random.pick(["", ", b: 5"])} }`),
    (w) => w.declare("array", w.random.pick([`[...${w.e.array()}, ${w.e.atom()}]`, `[${w.e.atom()}, , ...${w.e.array()}]`])),
  ],
  switches: [
    (w) => {
      const cases = [0, 1, 2].map(() => `case ${w.random.chance(70) ? w.e.literal() : w.e.value(1)}: {`);
      if (w.random.chance(70)) cases[w.random.below(3)] = "default: {";
      const arm = () => (w.statement(), w.random.chance(50) && w.line("break;"));
      w.watched(() => w.block(`switch (${w.e.value(1)}) {`, () => cases.forEach((header) => w.block(header, arm))));
    },
    (w) => {
      const label = w.scope.fresh("out");
      const context = { ...w.context, jumps: [...w.context.jumps, `break ${label}`] };
      w.watched(() => w.within(context, () => w.block(`${label}: {`, () => (w.statement(), w.jump(), w.statement()))));
    },
  ],
  exceptions: [
    (w) => w.watched(() => tryStatement(w)),
    (w) => {
      const f = w.scope.fresh("fails");
      const last = () => (w.block(`if (${w.e.condition()}) {`, () => w.line(`throw ${w.e.atom()};`)), w.statement());
      w.function(`function ${f}(%)`, { last });
      w.watched(() => w.attempt(`${w.e.place()} = ${f}(${w.e.arguments(0)});`));
    },
  ],
  generators: [
    (w) => {
      const g = w.scope.fresh("g");
      const pause = w.random.pick(["yield", "yield", `yield* ${w.e.array()} ??`]);
      const first = () => (w.random.chance(40) ? tryStatement(w) : w.watched(() => w.line(`yield ${w.e.atom()};`)));
      w.function(`function* ${g}(%)`, { mark: "generate", plain: true, pause, first });
      const steps = w.declare("iterator", `${g}(${w.e.arguments(0)})`);
      w.watched(() => w.probe(`${steps}.next().value`));
      w.statement();
      w.watched(() =>
        w.random.one(
          () => w.loop(`for (const ${w.scope.fresh("x")} of ${steps}) {`),
          () => w.declare("array", `[...${steps}]`),
          () => w.probe(`${steps}.${w.random.pick(["next", "return"])}(${w.e.atom()}).value`),
          () => w.attempt(`${steps}.throw(${w.e.atom()});`),
        ),
      );
    },
  ],
  promises: [
    (w) => {
      const f = w.declareWith("function", (start) => w.function(`${start}async (%) =>`, { pause: "await", footer: "};" }));
      w.watched(() => w.probe(`${f}(${w.e.arguments(0)})`));
      w.watched(() => w.function(`${f}().then((%) =>`, { footer: "});" }));
    },
    (w) => w.watched(() => w.function(`Promise.resolve(${w.e.atom()}).then((%) =>`, { footer: "});" })),
    (w) => w.watched(() => w.function("new Promise(() =>", { count: 0, footer: "});" })),
  ],
  callbacks: [
    (w) => {
      const method = w.random.pick(["forEach", "some", "every", "find", "findIndex", "sort"]);
      w.watched(() => w.function(`${w.e.array()}.${method}((%) =>`, { footer: "});" }));
    },
    (w) => {
      const header = `${w.e.array()}.${w.random.pick(["map", "filter", "flatMap"])}((%) =>`;
      w.probe(w.declareWith("array", (start) => w.function(start + header, { footer: "});" })));
    },
    (w) => w.probe(`${w.e.array()}.reduce(${w.scope.find("function") ?? w.closure()}, ${w.e.atom()})`),
    (w) => w.probe(`"aba".replace(${w.random.pick(['"a"', "/a/g"])}, ${w.scope.find("function") ?? w.closure()})`),
  ],
  library: [
    (w) => {
      const x = w.e.atom();
      const change = w.random.pick([`push(${x})`, `unshift(${x})`, `fill(${x})`, `splice(0, 1, ${x})`, "reverse()", "sort()", "pop()"]);
      const array = w.e.array();
      w.watched(() => w.line(`${w.e.array()}.${change};`), w.random.pick([array, `${array}[0]`, `${array}.length`]));
    },
    (w) => {
      const [array, object] = [w.e.array(), w.e.object()];
      const copies = [`${array}.slice()`, `${array}.concat(${w.e.atom()})`, `Array.from(${array})`, `Object.values(${object})`];
      w.probe(w.declare("array", w.random.pick([...copies, `${array}.reverse()`, `${array}.fill(${w.e.atom()})`])));
    },
    (w) => w.watched(() => w.declare("object", `Object.assign(${w.e.object()}, ${w.e.object()})`)),
    (w) => {
      const frozen = w.declare("object", `{ a: ${w.e.atom()} }`);
      w.line(`Object.${w.random.pick(["freeze", "seal", "preventExtensions"])}(${frozen});`);
      const field = `${frozen}.${w.e.field()}`;
      w.watched(() => w.attempt(`${field} = ${w.e.literal()};`), field);
    },
    (w) => {
      const map = w.scope.find("map") ?? w.declare("map", "new Map()");
      w.watched(() => w.line(`${map}.set("a", ${w.e.object()});`), `${map}.get("a")`);
      w.declare("object", `${map}.get("a")`);
    },
  ],
  unknown: [
    (w) => w.watched(() => w.line(`hold(${w.random.pick([w.e.object(), w.e.array(), w.scope.find("function") ?? "0"])});`)),
    (w) => {
      const [object, array] = [w.e.object(), w.e.array()];
      w.line(`hold(${w.random.one(() => object, () => array, () => w.closure())});`);
      w.statement();
      w.surveyed(() => w.line("disturb();"), `${object}.a`, `${array}[0]`);
    },
  ],
  globals: [
    (w) => {
      const name = w.scope.fresh("shared");
      w.line(`${w.strict || w.random.chance(50) ? "globalThis." : ""}${name} = ${w.e.atom()};`);
      w.scope.add(name, "value");
      w.scope.add(`globalThis.${name}`, "value");
    },
    (w) => {
      const x = w.scope.find("value", true);
      w.watched(() => w.line(`eval(${JSON.stringify(`${x} = ${w.e.literal()}`)});`), x);
    },
  ],
};
