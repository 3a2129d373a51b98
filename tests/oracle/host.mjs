// The code around a generated program that ssalog is not given: libraries, other scripts, a test runner and a loader.
// None of these names has a model, except `URL`, `jest.mock` and the modules `path` and `util`.

import path from "node:path";
import { inherits } from "node:util";

/** @param {() => void} spend Throws when the run has gone on for too long. */
export function surroundings(spend) {
  /** @type {unknown[]} */
  const held = [];
  /** @type {Function[]} */
  const effects = [];
  /** @type {Set<string>} */
  const mocked = new Set();
  /** @type {Record<string, unknown>} */
  const exports = {};
  /** @type {(code: string) => unknown} */
  let evaluate = () => {};
  let isReacting = false;

  const react = () => {
    spend();
    if (isReacting) return;
    isReacting = true;
    try {
      effects.slice().forEach((effect) => effect());
    } finally {
      isReacting = false;
    }
  };

  /** Gives `a` a setter that changes `b` too. @param {any} object */
  const observe = (object) => {
    let a = 1;
    const set = (/** @type {number} */ value) => {
      a = value;
      Reflect.defineProperty(object, "b", { value: "follows a", writable: true });
      react();
    };
    Reflect.defineProperty(object, "a", { get: () => a, set });
    return object;
  };

  return {
    hold: (/** @type {unknown} */ value) => void held.push(value),
    disturb() {
      for (const value of held.slice()) {
        if (typeof value === "function") value("held", 9);
        else if (Object(value) === value) Reflect.set(/** @type {object} */ (value), Array.isArray(value) ? 0 : "a", "disturbed");
      }
    },

    holdResult: (/** @type {unknown} */ promise) => void Promise.resolve(promise).then((value) => held.push(value), () => {}),
    keeper: () => ({
      get c() {
        return void held.push(Reflect.get(this, "m"));
      },
      set a(/** @type {unknown} */ value) {
        held.push(value);
        Reflect.defineProperty(this, "b", { value: "kept" });
      },
    }),

    effect: (/** @type {Function} */ run) => void effects.push(run),
    observe,
    Observed: /** @this {object} */ function () {
      observe(this);
    },
    reactive: (/** @type {object} */ target) =>
      new Proxy(target, {
        set: (_, key, value) => (Reflect.set(target, key, value), react(), true),
        deleteProperty: (_, key) => (Reflect.deleteProperty(target, key), react(), true),
      }),
    computed: (/** @type {Function} */ run) => ({
      get a() {
        return (run(), 1);
      },
      valueOf: () => (run(), 1),
    }),
    URL,

    spyOn: (/** @type {any} */ object, /** @type {string} */ name, /** @type {Function} */ fake) => void (object[name] = fake),
    jest: { mock: (/** @type {string} */ name) => void mocked.add(name) },
    require: (/** @type {string} */ name) => {
      const choose = (/** @type {unknown} */ real) => (mocked.has(name) ? 7 : real);
      return { get sep() { return choose(path.sep); }, inherits, basename: (/** @type {string} */ it) => choose(path.basename(it)) };
    },

    exports,
    assignExport: () => void (exports.a = "the host's"),
    $share: (/** @type {typeof evaluate} */ inScope) => void (evaluate = inScope),
    otherScript: (/** @type {string} */ code) => void evaluate(code),
  };
}
