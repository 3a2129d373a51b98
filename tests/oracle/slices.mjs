// Holds `in_slice` against pairs of runs. If only the inputs of one line differ between two runs, and a probe then sees
// other values, that line is in the probe's slice.

import { Random } from "./random.mjs";

/** @typedef {import("./analyse.mjs").Claim} Claim @typedef {ReturnType<typeof import("./execute.mjs").compile>} Run */

/** The other values that each line's inputs are given. */
const VARIANTS = 2;

/** The program with inputs in place of most of its literals. @param {string[]} lines @param {Random} random */
export const withInputs = (lines, random) =>
  lines.map((text) => text.replace(/(?<=[=:,] |\(|\[(?=.+,)|return |yield |throw )(\d|"[ab]"|true|false)(?=[;,)\]]| \})/g, (it) => (random.chance(70) ? "input()" : it)));

/** What each probe sees, if the run finishes. Objects cannot be compared between runs. @param {Run} run @param {number} varied @param {number} variant */
function observe(run, varied, variant) {
  /** @type {Map<number, string[]>} */
  const seen = new Map();
  /** @param {number} line @param {unknown} value */
  const probe = (line, value) => void seen.set(line, [...(seen.get(line) ?? []), Object(value) === value ? "an object" : `${typeof value} ${String(value)}`]);
  const ending = run((line) => new Random(line === varied ? variant : 0, line), { probe, index() {}, branch() {}, enter() {} });
  return ending === "finished" ? seen : undefined;
}

/** @param {string[]} lines @param {Run} run @param {Claim[]} claims @param {import("./judge.mjs").Check} check */
export function checkSlices(lines, run, claims, check) {
  if (lines.some((text) => /Math\.random|Date/.test(text))) return;
  const sources = claims.filter(({ kind }) => kind === "input").map(({ line }) => line);
  const listed = new Set(claims.filter(({ kind }) => kind === "slice").map(({ line, other }) => `${line} ${other}`));
  const usual = observe(run, 0, 0);
  if (!usual) return;
  for (const source of sources) {
    for (let variant = 1; variant <= VARIANTS; variant++) {
      for (const [line, values] of observe(run, source, variant) ?? []) {
        const before = usual.get(line) ?? [];
        // A slice does not say what may end a function with an error that nothing catches.
        if (before.length !== values.length || String(before) === String(values)) continue;
        const message = () => `line ${source} turned ${before} into ${values}, and is not in the slice`;
        check("slice", line, source, listed.has(`${line} ${source}`), message);
      }
    }
  }
}
