// Holds the claims of must.dl against the values of a trace.

const { spanOf, isFunction, isCall } = require("./sites.cjs");

/** @import { Claim, Counts, Node, Sample, Sources, Trace } from "./types" */

/**
 * The expression whose recorded values a claim is about, or nothing if the instruction is the front end's own.
 * @param {Node} node
 * @param {string} role
 * @param {number} index
 * @returns {Node | undefined}
 */
function subject(node, role, index) {
  /** @type {(type: RegExp, result: Node) => Node | undefined} */
  const only = (type, result) => (type.test(node.type) ? result : undefined);
  switch (role) {
    case "call": return isCall(node) ? node : undefined;
    case "get": return only(/MemberExpression/, node);
    case "object": return only(/MemberExpression/, node.object);
    case "load": return only(/Identifier/, node);
    case "not": case "typeof": case "negate": return only(/UnaryExpression/, node);
    case "template": return only(/TemplateLiteral/, node);
    case "binary": return only(/BinaryExpression/, node);
    case "left": case "right": return only(/BinaryExpression/, node[role]);
    case "argument": return only(/CallExpression|NewExpression/, node.arguments?.[index]);
    case "parameter": return isFunction(node) && node.params.every((/** @type {Node} */ { type }) => type === "Identifier") ? node.params[index] : undefined;
    case "returned": return only(/ReturnStatement/, node.argument);
    case "test": return node;
  }
}

/**
 * Splits a type at a separator that is outside all parentheses.
 * @param {string} type
 * @param {string} separator
 */
function split(type, separator) {
  const parts = [""];
  let depth = 0;
  for (const piece of type.split(separator)) {
    parts[parts.length - 1] += piece;
    depth += piece.split("(").length - piece.split(")").length;
    if (depth === 0) parts.push("");
    else parts[parts.length - 1] += separator;
  }
  return parts.slice(0, -1);
}

/**
 * Only the outermost part of a type is checked, and a host type may be any object or function.
 * @param {string} kind
 * @param {string} type
 * @returns {boolean}
 */
function hasType(kind, type) {
  if (split(type, " -> ").length > 1) return kind === "func";
  if (split(type, " | ").length > 1) return split(type, " | ").some((member) => hasType(kind, member));
  if (type.startsWith("(")) return hasType(kind, type.slice(1, -1));
  if (type.startsWith("[]")) return ["array", "proxy"].includes(kind);
  if (/^[A-Z]|\./.test(type)) return ["object", "array", "arguments", "proxy", "func"].includes(kind);
  return type === "any" || type === kind || `${type} ${kind}`.match(/^(number int|bool boolean|object proxy|object arguments)$/) !== null;
}

/** @param {Sample} sample */
const isNil = ([kind]) => kind === "null" || kind === "undefined";
/** @param {Sample} sample */
const isTrue = (sample) => !isNil(sample) && (sample[0] === "string" ? sample[2] !== 0 : !["false", "0", "-0", "NaN"].includes(String(sample[1])));

/**
 * The branch of `a ?? b` or `a?.b` is "true" if `a` is nullish.
 * @param {Node} node
 * @param {Sample} sample
 */
function outcome(node, sample) {
  const { parent } = node;
  const isNullTest = (parent.operator === "??" && parent.left === node) || (parent.optional && (parent.object ?? parent.callee) === node);
  return String(isNullTest ? isNil(sample) : isTrue(sample));
}

/** @type {Record<string, (sample: Sample, text: string, node: Node) => boolean>} */
const HOLDS = {
  constant: (sample, text) => (sample[0] === "string" && sample[1] === null) || sample[1] === text || (sample[0] === "bigint" && `${sample[1]}n` === text),
  never_nil: (sample) => !isNil(sample),
  type_of: ([kind], text) => hasType(kind, text),
  known_length: (sample, text) => sample[2] === Number(text),
  decided: (sample, text, node) => outcome(node, sample) === text,
  no_value: () => false,
  unreachable: () => false,
  dead_code: () => false,
};

/**
 * Counts, for each kind, the claims that the run could contradict, and lists those that it did.
 * @param {Claim[]} claims
 * @param {Trace} trace
 * @param {Sources} sources
 */
function judgeMust(claims, trace, sources) {
  const values = new Map(trace.values.map(([file, span, samples]) => [`${file} ${span}`, samples]));
  const sites = new Map();
  /** @param {Claim} claim */
  const place = (claim) => claim.slice(1, 6).join(" ");
  for (const claim of claims) if (claim[0] === "site") sites.set(place(claim), (sites.get(place(claim)) ?? 0) + 1);

  /** @type {Counts} */
  const checked = {};
  const violations = [];
  for (const claim of claims) {
    const [kind, file, start, end, role, index, text] = claim;
    const source = sources.get(file);
    if (kind === "site" || !source || sites.get(place(claim)) > 1) continue;
    const span = source.ofBytes(start, end);
    let node = source.nodes.get(source.functions.get(span) ?? span);
    // An operand may have run though its user did not.
    if (kind === "unreachable" && /left|right|argument|object|returned/.test(role)) continue;
    if (kind !== "dead_code") node &&= subject(node, role, Number(index));
    if (!node) continue;
    const samples = values.get(`${file} ${kind === "dead_code" ? `${node.start}-statement` : spanOf(node)}`) ?? [];
    if (samples.length === 0 && !/unreachable|dead_code/.test(kind)) continue;
    checked[kind] = (checked[kind] ?? 0) + 1;
    const wrong = samples.find((sample) => !HOLDS[kind](sample, text, node));
    if (wrong) violations.push(`${kind} ${text} (${role}), but saw ${JSON.stringify(wrong)} at ${file}:${source.show(spanOf(node))}`);
  }
  return { checked, violations };
}

module.exports = { judgeMust };
