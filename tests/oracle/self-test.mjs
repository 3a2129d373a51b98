// Shows that the oracle can fail: a false fact of each kind, planted among ssalog's own, must be caught.

import assert from "node:assert/strict";
import { analyse } from "./analyse.mjs";
import { judge } from "./judge.mjs";

const PROGRAM = {
  js: ["let n = 1;", "let bump = () => { /*enter*/", "  n++;", "};", "probe(n);", "bump();", "probe(n);", "if (n > 1) {", "  probe(null);", "}", "let xs = { 2: 1 };", "probe(xs[n]);", "let m = input();", "probe(m);"],
  yak: ["n := 1", "bump := func() {", "  n++", "}", "probe(n)", "bump()", "probe(n)", "if n > 1 {", "  probe(nil)", "}", "xs := {2: 1}", "probe(xs[n])", "m := input()", "probe(m)"],
};

/** @typedef {import("./analyse.mjs").Claim} Claim */

/** @param {string} kind @param {number} line @param {Partial<Claim>} rest @returns {(claims: Claim[]) => Claim[]} */
const add = (kind, line, rest = {}) => (claims) => [...claims, { kind, line, other: 0, text: "", ...rest }];
/** @param {string} kind @param {number} line @returns {(claims: Claim[]) => Claim[]} */
const drop = (kind, line) => (claims) => claims.filter((claim) => claim.kind !== kind || claim.line !== line);

/** The violation that each lie must cause. @type {[string, (claims: Claim[]) => Claim[]][]} */
const LIES = [
  ["constant 7", add("constant", 7, { text: "1" })],
  ["type 5", add("type", 5, { text: "string | []any" })],
  ["type 5", drop("type", 5)],
  ["equal 7", add("equal", 7, { other: 5 })],
  ["decided 8", add("always_false", 8, { text: "n > 1" })],
  ["reachable 9", drop("reachable", 9)],
  ["never_nil 9", add("never_nil", 9)],
  ["length 5", add("length", 5, { other: 1 })],
  ["range 7", add("at_most", 7, { other: 1 })],
  ["in_bounds 12", add("in_bounds", 12)],
  ["call 6", drop("calls", 6)],
  ["call 6", (claims) => add("unknown_callee", 6)(drop("calls", 6)(claims))],
  ["slice 14", drop("slice", 14)],
  ["accepted 1", drop("status", 0)],
];

/** Throws unless each lie adds its violation, and no other. `sound` says that there was none without them. @param {string} binary */
export function selfTest(binary) {
  const [claims] = analyse(binary, [PROGRAM]);
  const violated = (/** @type {Record<string, Claim[]>} */ given) =>
    new Set(judge(PROGRAM, given).violations.map((v) => `${v.language} ${v.kind} ${v.line}`));
  const before = violated(claims);
  for (const violation of before) console.log(`the self-test's own program has a violation: ${violation}`);
  for (const language of Object.keys(PROGRAM)) {
    for (const [expected, lie] of LIES) {
      const after = violated({ ...claims, [language]: lie(claims[language]) });
      assert(after.delete(`${language} ${expected}`), `a planted false fact was not caught: ${language} ${expected}`);
      assert.deepEqual([...after].filter((violation) => !before.has(violation)), []);
    }
  }
  return { lies: LIES.length * Object.keys(PROGRAM).length, sound: before.size === 0 };
}
