// Shrinks a program while it keeps a violation. Lines are blanked, not removed, so that their numbers stay.

import { analyse } from "./analyse.mjs";
import { compile } from "./execute.mjs";
import { judge } from "./judge.mjs";

/** @typedef {import("./judge.mjs").Sources} Sources @typedef {import("./judge.mjs").Violation} Violation */

/** The sets of lines that might go: each statement, and each block's first and last line. @param {string[]} lines */
function cuts(lines) {
  const indent = (/** @type {number} */ at) => lines[at].search(/\S/);
  return lines.flatMap((text, start) => {
    if (text === "" || /^\s*\}/.test(text)) return [];
    if (!/\{( \/\*\w+\*\/)?$/.test(text)) return [[start]];
    const end = lines.findIndex((other, at) => at > start && indent(at) === indent(start) && !other.endsWith("{"));
    const whole = Array.from({ length: end - start + 1 }, (_, offset) => start + offset);
    return text.endsWith("*/") ? [whole] : [whole, [start, end]];
  });
}

/** @param {Sources} sources @param {number[]} cut @returns {Sources} */
function without(sources, cut) {
  const blank = (/** @type {string[]} */ lines) => lines.map((text, at) => (cut.includes(at) ? "" : text));
  return sources.yak ? { js: blank(sources.js), yak: blank(sources.yak) } : { js: blank(sources.js) };
}

/** @param {Sources} sources */
function compiles(sources) {
  try {
    return Boolean(compile(sources.js));
  } catch {
    return false;
  }
}

/** @param {string} binary @param {Sources} sources @param {Violation} violation */
export function reduce(binary, sources, violation) {
  const same = (/** @type {Violation} */ v) => v.language === violation.language && v.kind === violation.kind && v.line === violation.line;
  /** @param {number[][]} candidates */
  const keeping = (candidates) => {
    const valid = candidates.filter((cut) => !cut.includes(violation.line - 1) && compiles(without(sources, cut)));
    const programs = valid.map((cut) => without(sources, cut));
    const claims = programs.length > 0 ? analyse(binary, programs) : [];
    return valid.filter((_, at) => judge(programs[at], claims[at]).violations.some(same));
  };
  for (;;) {
    // Without its first line, a program of the common subset would no longer fail on an undeclared name.
    const single = keeping(cuts(sources.js).filter((cut) => !sources.yak || cut[0] > 0)).reverse();
    if (single.length === 0) break;
    const together = keeping(single.map((_, count) => single.slice(0, count + 1).flat()));
    sources = without(sources, together.at(-1) ?? single[0]);
  }
  return { sources, violation: judge(sources, analyse(binary, [sources])[0]).violations.find(same) ?? violation };
}
