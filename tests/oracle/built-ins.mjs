// Tests the shipped models: calls a built-in that this Node has with arguments of any sort, and then looks at
// everything that the call may have run, changed or returned.

/** These give access to a built-in prototype, which the program might then patch, or install a plain function as an accessor. */
const LEFT_OUT = /^(constructor|getPrototypeOf|__.*)$/;

/** @param {object} holder */
const methodsOf = (holder) =>
  Object.entries(Object.getOwnPropertyDescriptors(holder))
    .filter(([name, { value }]) => typeof value === "function" && !LEFT_OUT.test(name))
    .map(([name]) => name)
    .sort();

/** Each receiver, and its methods. @type {[string, string[]][]} */
const RECEIVERS = [
  ...Array(4).fill(["[1, 2, 3]", methodsOf(Array.prototype)]),
  ...Array(2).fill(['"ab,a"', methodsOf(String.prototype)]),
  ["1.5", methodsOf(Number.prototype)],
  ["/a(x)?/g", methodsOf(RegExp.prototype)],
  ["new Map([[1, 2]])", methodsOf(Map.prototype)],
  ["new Set([1])", methodsOf(Set.prototype)],
  ["new Date(0)", methodsOf(Date.prototype).filter((name) => !name.includes("Locale"))],
  ["({ a: 1 })", methodsOf(Object.prototype)],
];
const HOLDERS = [Object, Object, Object, Array, Number, String, Math, JSON, Reflect].map((holder) => {
  const name = typeof holder === "function" ? holder.name : Reflect.get(holder, Symbol.toStringTag);
  return methodsOf(holder).map((method) => `${name}.${method}`);
});
const GLOBALS = ["parseInt", "parseFloat", "isFinite", "encodeURIComponent", "BigInt", "Symbol", "RegExp", "Array", "Object", "Error", "Date"];
const CONSTRUCTORS = ["Array", "Object", "Map", "Set", "RegExp", "Error", "Date", "Number", "String", "Uint8Array"].map((name) => `new ${name}`);

/** @type {import("./generate.mjs").Statement} */
export function callBuiltIn(w) {
  const { random } = w;
  const ran = w.scope.fresh("ran");
  w.line(`let ${ran} = 0;`);
  const object = w.declare("host", "{ a: 1 }");
  const array = w.declare("host", random.pick(["[3, 1]", `[${object}]`, '["a"]', `[["a", ${object}]]`, "[]"]));
  /** @param {string} result */
  const leave = (result) => () => (w.line(`${ran} = "yes";`), w.line(`return ${result};`));

  const converter = () => {
    const options = { mark: "implicit", count: 0, footer: "},", bare: true, last: leave(random.pick(["1", '"a"'])) };
    return w.declareWith("host", (start) => w.block(`${start}{`, () => w.function(`${random.pick(["toString", "[Symbol.toPrimitive]"])}()`, options), "};"));
  };
  const callback = () => {
    const parameters = ["x", "y", "z"].map((prefix) => w.scope.fresh(prefix));
    const first = () => {
      for (const name of parameters) w.line(`probe(${name});`);
      if (random.chance(40)) w.block(`if (${parameters[0]}?.a === 1) {`, () => w.line(`${parameters[0]}.a = "callback";`));
    };
    const last = leave(random.pick(["1", "0", '"s"', object, array, parameters[0]]));
    return w.declareWith("host", (start) => w.function(`${start}(${parameters.join(", ")}) =>`, { count: 0, footer: "};", bare: true, first, last }));
  };
  const primitive = () => random.pick(["0", "1", "-1", "5", '"a"', '"a"', '""', "undefined", "null", "/a/g"]);
  const argument = () => random.one(primitive, primitive, () => object, () => array, converter, callback);
  const args = Array.from({ length: random.pick([0, 1, 1, 1, 2, 2, 3]) }, argument);

  const places = [ran, `${object}.a`, array, `${array}[0]`, `${array}.length`];
  let callee = random.pick(random.chance(75) ? random.pick(HOLDERS) : [...GLOBALS, ...CONSTRUCTORS]);
  if (random.chance(60)) {
    const [start, methods] = random.pick(RECEIVERS);
    const receiver = start.startsWith("[") && random.chance(50) ? array : w.declare("host", start);
    callee = `${receiver}.${random.pick(methods)}`;
    if (receiver !== array) places.push(receiver, `${receiver}[0]`, `${receiver}.length`);
  }

  const look = () => places.forEach((place) => w.line(`probe(${place});`));
  const result = w.scope.fresh("result");
  look();
  const body = () => {
    w.line(`const ${result} = ${callee}(${args.join(", ")});`);
    for (const part of ["", "?.[0]", "?.length"]) w.line(`probe(${result}${part});`);
    look();
    w.line(`${result}${random.pick([".a", "[0]", "[0].a", "[0][1].a"])} = "through the result";`);
  };
  w.block("try {", body, "");
  w.block("} catch {", () => w.line(`probe(${ran});`));
  look();
}
