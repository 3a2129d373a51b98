// Features in which values pass through maps, sets, their iterators and promises.

/** @typedef {import("./generate.mjs").Writer} Writer @typedef {import("./generate.mjs").Statement} Statement */

/** @param {Writer} w */
export const anything = (w) => w.random.pick([w.e.object(), w.e.object(), w.e.array(), w.e.atom(), w.e.literal(), w.scope.find("function") ?? "0"]);

/** Something to iterate over that has the value, or pairs with it. @param {Writer} w @param {string} x @returns {string} */
function holding(w, x, depth = 2) {
  const list = depth > 0 && w.random.chance(60) ? holding(w, x, depth - 1) : w.random.pick([`[${x}]`, `[, ${x}]`, `[${w.e.literal()}, ${x}]`, '"ab"']);
  const map = w.random.pick([`new Map([[1, ${x}]])`, `new Map().set(${x}, ${w.e.literal()})`, `new Map([{ 1: ${x} }])`, `new Map([[1], [2, ${x}]])`, `new Map(new Map([[1, ${x}]]))`]);
  return w.random.pick([
    list, `new Set(${list})`, `new Set(${list}).add(${anything(w)})`, `new Set(${list}).keys()`, `new Set().add(${x}).values()`, `[...${list}].filter(Boolean)`,
    map, `${map}.values()`, `${map}.keys()`, `${map}.entries()`, `Object.values({ k: ${x} })`, `Object.entries(Object(${x}))`, `Object.values(${x} ?? "s")`,
  ]);
}

/** Looks at a value that has come through, and changes it. @param {Writer} w @param {string} name */
export function handle(w, name) {
  w.probe(name);
  w.attempt(w.random.pick([`${name}.a = ${w.e.literal()};`, `${name}[1].a = ${w.e.literal()};`, `probe(${name}(1));`, `probe(${name}[1]);`, `probe(${name}.a);`]));
}

/** Writes a callback that handles its arguments. @param {Writer} w @param {string} header @param {string} footer */
export function callback(w, header, footer) {
  const first = () => [0, 1, 2].filter(() => w.random.chance(60)).forEach((index) => handle(w, `given${index}`));
  const last = () => w.line(`return ${w.random.chance(25) ? promising(w) : anything(w)};`);
  w.function(`${header}(given0, given1, given2) =>`, { count: 0, bare: w.random.chance(70), footer, first, last });
}

/** @param {Writer} w @returns {string} */
export function promising(w, depth = 2) {
  const part = () => (depth > 0 && w.random.chance(40) ? promising(w, depth - 1) : anything(w));
  const list = () => w.random.pick([`[${part()}, ${part()}]`, `[...[${part()}], ${part()}]`, `new Set([${part()}])`]);
  return w.random.one(
    () => `Promise.${w.random.pick(["resolve", "resolve", "reject"])}(${part()})`,
    () => `Promise.${w.random.pick(["all", "all", "race", "any"])}(${list()})`,
    () => `Promise.resolve(${part()}).${w.random.pick(["then()", "then(null, Boolean)", "then(Boolean)", "catch(Object)", "finally(Boolean)"])}`,
    () => w.scope.find("promise") ?? "Promise.resolve()",
  );
}

/** @type {Record<string, Statement[]>} */
export const COLLECTIONS = {
  collections: [
    (w) => {
      const [x, each] = [anything(w), w.scope.fresh("each")];
      w.surveyed(() => w.loop(`for (const ${each} of ${holding(w, x)}) {`, () => handle(w, each)), `(${x})?.a`);
    },
    (w) => {
      const [x, name] = [anything(w), w.scope.fresh("element")];
      w.line(w.random.one(() => `const [${name}] = ${holding(w, x)};`, () => `const ${name} = [...${holding(w, x)}].pop();`));
      w.surveyed(() => handle(w, name), `(${x})?.a`);
    },
    (w) => {
      const x = anything(w);
      const set = w.scope.find("set") ?? w.declare("set", `new Set(${holding(w, x)})`);
      w.line(w.random.pick([`${set}.add(${x});`, `${set}.add(${x});`, `hold(${set});`, `Set.prototype.add.call(${set}, ${x});`, `${set}.clear();`]));
      w.surveyed(() => callback(w, `${w.random.pick([set, `new Map([[${w.e.atom()}, ${x}]])`])}.forEach(`, "});"), `(${x})?.a`);
    },
  ],
  chains: [
    (w) => w.declareWith("promise", (start) => callback(w, `${start}${promising(w)}.${w.random.pick(["then(", "then(", "then(null, ", "catch(", "finally("])}`, "});")),
    (w) => {
      const [f, name] = [w.scope.fresh("settle"), w.scope.fresh("settled")];
      const first = () => {
        w.line(`const ${name} = await ${promising(w)};`);
        w.surveyed(() => handle(w, name));
      };
      w.function(`async function ${f}()`, { count: 0, pause: "await", first });
      w.declare("promise", `${f}()`);
    },
  ],
};
