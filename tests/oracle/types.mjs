// Whether a value of a run has a type, as `type_of` writes it.

/** Splits at a separator that is outside all parentheses. @param {string} type @param {string} separator */
function split(type, separator) {
  const parts = [];
  let [depth, start] = [0, 0];
  for (let at = 0; at < type.length; at++) {
    depth += Number(type[at] === "(") - Number(type[at] === ")");
    if (depth === 0 && type.startsWith(separator, at)) {
      parts.push(type.slice(start, at));
      start = at + separator.length;
    }
  }
  return [...parts, type.slice(start)];
}

/** @param {unknown} value */
const isObject = (value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {Record<string, (value: unknown) => boolean>} */
const WORDS = {
  any: () => true,
  undefined: (value) => value === undefined,
  null: (value) => value === null,
  nil: (value) => value === null,
  bool: (value) => typeof value === "boolean",
  int: Number.isInteger,
  func: (value) => typeof value === "function",
  object: isObject,
};

/**
 * Runs none of the program's code. Of a function type, only that the value is a function is checked.
 * @param {any} value @param {string} type @returns {boolean}
 */
export function hasType(value, type) {
  if (split(type, " -> ").length > 1) return typeof value === "function";
  const members = split(type, " | ");
  if (members.length > 1) return members.some((member) => hasType(value, member));
  if (type.startsWith("(")) return hasType(value, type.slice(1, -1));
  if (type.startsWith("[]")) return Array.isArray(value) && [].every.call(value, (it) => hasType(it, type.slice(2)));
  if (Object.hasOwn(WORDS, type)) return WORDS[type](value);
  if (/^[A-Z]/.test(type)) {
    // The last word of the tag, so that a "Map Iterator" is an `Iterator`.
    return isObject(value) && Object.prototype.toString.call(value).endsWith(` ${type}]`);
  }
  return typeof value === type;
}
