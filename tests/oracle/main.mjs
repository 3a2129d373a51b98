// Holds ssalog's facts about generated programs against what Node does with them.
// Exits 0 if all hold, 1 on a violation or if a kind of fact was never checked, and 2 if the job could not be done.

import { setImmediate } from "node:timers/promises";
import { parseArgs } from "node:util";
import { analyse } from "./analyse.mjs";
import { generate } from "./generate.mjs";
import { judge } from "./judge.mjs";
import { Random } from "./random.mjs";
import { reduce } from "./reduce.mjs";
import { selfTest } from "./self-test.mjs";
import { withInputs } from "./slices.mjs";
import { generateSubset } from "./subset.mjs";

const USAGE = `usage: node tests/oracle/main.mjs --binary PATH [--programs N] [--seed S] [--first INDEX] [--reduce N]
  --programs  how many programs to check (300); every fifth is printed as Yak too
  --seed      which sequence of programs (1)
  --first     where to start in it (0)
  --reduce    how many of the programs with a violation to shrink and print (3)`;

const BATCH = 250;
const IN_BOTH = ["constant", "type", "equal", "decided", "reachable", "never_nil", "call", "slice"];
const REQUIRED = [...IN_BOTH.flatMap((kind) => [`js ${kind}`, `yak ${kind}`]), "js call_open", "js call_queued", "yak range", "js range", "js in_bounds"];

function options() {
  const text = (/** @type {string} */ value) => ({ type: /** @type {const} */ ("string"), default: value });
  const { values } = parseArgs({ options: { binary: text(""), programs: text("300"), seed: text("1"), first: text("0"), reduce: text("3") } });
  if (!values.binary) throw new Error(`--binary is required\n${USAGE}`);
  const count = (/** @type {keyof typeof values} */ name) => {
    if (!/^\d{1,9}$/.test(values[name])) throw new Error(`--${name} must be a whole number of at most 9 digits\n${USAGE}`);
    return Number(values[name]);
  };
  return { binary: values.binary, programs: count("programs"), seed: count("seed"), first: count("first"), toReduce: count("reduce") };
}

/** @param {string} binary @param {import("./judge.mjs").Sources} program @param {import("./judge.mjs").Violation} found */
function printReduced(binary, program, found) {
  const { sources, violation } = reduce(binary, program, found);
  (violation.language === "yak" && sources.yak ? sources.yak : sources.js).forEach((text, at) => {
    if (text) console.log(`  ${String(at + 1).padStart(3)}  ${text}${at + 1 === violation.line ? `  // ${violation.message}` : ""}`);
  });
}

/** Of five programs, one is also Yak, and one has many inputs. @param {Random} random @param {number} index */
function program(random, index) {
  if (index % 5 === 4) return generateSubset(random);
  return index % 5 === 3 ? { js: withInputs(generate(random).js, random) } : generate(random);
}

async function main() {
  const { binary, programs, seed, first, toReduce } = options();
  const { lies, sound } = selfTest(binary);
  console.log(`self-test: ${lies} planted false facts were caught`);
  /** @type {Record<string, number>} */
  const facts = {};
  /** @type {Record<string, number>} */
  const runs = {};
  /** @type {Record<string, number>} */
  const violated = {};
  let failing = 0;
  for (let start = first; start < first + programs; start += BATCH) {
    const indexes = Array.from({ length: Math.min(BATCH, first + programs - start) }, (_, offset) => start + offset);
    const batch = indexes.map((index) => program(new Random(seed, index), index));
    analyse(binary, batch).forEach((claims, at) => {
      const { checked, violations, endings } = judge(batch[at], claims);
      for (const kind of checked) facts[kind] = (facts[kind] ?? 0) + 1;
      for (const ending of endings) runs[ending] = (runs[ending] ?? 0) + 1;
      for (const { language, kind } of violations) violated[`${language} ${kind}`] = (violated[`${language} ${kind}`] ?? 0) + 1;
      if (violations.length === 0) return;
      const [{ language, kind, line, message }] = violations;
      console.log(`program ${indexes[at]}, ${language} line ${line}, ${kind}: ${message}: ${batch[at].js[line - 1].trim()}`);
      if (failing++ < toReduce) printReduced(binary, batch[at], violations[0]);
    });
    // Node keeps rejected promises until the event loop turns.
    await setImmediate();
  }

  const row = (/** @type {string} */ kind, /** @type {unknown[]} */ ...cells) => kind.padEnd(16) + cells.map((cell) => String(cell).padStart(10)).join("");
  console.log(`\n${row("facts", "checked", "violated")}`);
  for (const kind of Object.keys(facts).sort()) console.log(row(kind, facts[kind], violated[kind] ?? 0));
  console.log(`runs: ${Object.keys(runs).sort().map((ending) => `${runs[ending]} ${ending}`).join(", ")}`);
  console.log(`seed ${seed}: ${programs} programs, ${failing} with a violation`);
  const missing = REQUIRED.filter((kind) => !facts[kind]);
  if (missing.length > 0) console.log(`no fact of these kinds was checked: ${missing.join(", ")}`);
  return !sound || failing > 0 || missing.length > 0 ? 1 : 0;
}

// A generated program may leave a promise rejected.
process.on("unhandledRejection", () => {});
process.exitCode = await main().catch((error) => {
  console.error(`error: ${error.message}`);
  return 2;
});
