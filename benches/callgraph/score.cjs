#!/usr/bin/env node
// Runs real libraries, and holds ssalog's facts against what happened. See README.md.

const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { parseArgs } = require("node:util");
const { judgeCalls } = require("./judge-calls.cjs");
const { judge } = require("./judge.cjs");
const { askJelly, install, observe } = require("./observe.cjs");
const { selfTest } = require("./self-test.cjs");

/** @import { Counts } from "./types" */
/** @typedef {Record<string, Counts>} Tallies The counts of each tool, and `must_facts_checked`. */

const USAGE = "usage: score.cjs --binary SSALOG [--work DIR] [--no-must] [--jelly MAIN.JS [--jelly-node NODE] [--jelly-flags=FLAGS]] [DRIVER...]";
const DRIVER_FILES = new Map(fs.readdirSync(path.join(__dirname, "drivers")).map((file) => [path.parse(file).name, file]));
const DRIVERS = [...DRIVER_FILES.keys()];

/** @param {number} number */
const round = (number) => Math.round(number * 100) / 100;

/**
 * @param {Tallies} sums
 * @param {Tallies} tallies
 */
function add(sums, tallies) {
  for (const [name, counts] of Object.entries(tallies)) {
    const sum = (sums[name] ??= {});
    for (const [key, value] of Object.entries(counts)) sum[key] = round((sum[key] ?? 0) + value);
  }
}

/**
 * The figures that are worth watching, from one tool's counts.
 * @param {Counts} counts
 */
function figures(counts) {
  /** @param {string} what */
  const both = (what) => (counts[`direct_${what}`] ?? 0) + (counts[`callback_${what}`] ?? 0);
  return {
    edges: both("edges"),
    silent_misses: both("silent"),
    recall_percent: round((100 * both("listed")) / both("edges")),
    sites: counts.sites,
    closed_percent: round((100 * counts.sites_closed) / counts.sites),
    complete_percent: round((100 * counts.sites_complete) / counts.sites),
    mean_callees: round(counts.callees / counts.sites_with_callees),
    cpu_seconds: round(counts.cpu_seconds),
  };
}

/** @param {Tallies} tallies */
const summary = ({ ssalog, jelly, must_facts_checked }) => ({
  ssalog: figures(ssalog),
  jelly: jelly && figures(jelly),
  must_facts_checked: Object.values(must_facts_checked).reduce((sum, count) => sum + count, 0),
});

/**
 * @param {string} name
 * @param {import("./observe.cjs").Folders} folders
 * @param {{ binary: string, must: boolean, jelly?: string[] }} settings
 */
function measure(name, folders, settings) {
  const driver = `drivers/${DRIVER_FILES.get(name)}`;
  const observation = observe(driver, folders, settings);
  const { counts, missing, checked, violations } = judge(observation);
  if (settings.must && Object.keys(checked).length === 0) violations.push(`no fact about ${name} could be checked`);
  /** @type {Tallies} */
  const tallies = { ssalog: { ...counts, cpu_seconds: observation.seconds }, must_facts_checked: checked };
  /** @type {Record<string, typeof missing>} */
  const unlisted = { ssalog: missing };
  if (settings.jelly) {
    const { graph, seconds } = askJelly(driver, folders, observation.sources, settings.jelly);
    const verdict = judgeCalls(graph, observation.trace, observation.sources);
    tallies.jelly = { ...verdict.counts, cpu_seconds: seconds };
    unlisted.jelly = verdict.missing;
  }
  fs.writeFileSync(path.join(folders.work, `${name}.missing.json`), JSON.stringify(unlisted, null, 1));
  return { tallies, violations };
}

/** Prints the report, and gives the exit code. */
function main() {
  const { values: options, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      binary: { type: "string" },
      work: { type: "string", default: path.join(os.tmpdir(), "ssalog-callgraph") },
      jelly: { type: "string" },
      "jelly-node": { type: "string", default: process.execPath },
      "jelly-flags": { type: "string", default: "" },
      "no-must": { type: "boolean" },
    },
  });
  const { binary } = options;
  if (!binary) throw new Error(USAGE);
  const unknown = positionals.find((name) => !DRIVERS.includes(name));
  if (unknown) throw new Error(`there is no driver \`${unknown}\`; there are ${DRIVERS.join(", ")}`);
  const jelly = options.jelly ? [options["jelly-node"], path.resolve(options.jelly), ...options["jelly-flags"].split(" ").filter(Boolean)] : undefined;

  const folders = install(options.work);
  const violations = selfTest(folders, binary);
  /** @type {Tallies} */
  const counts = {};
  const programs = (positionals.length ? positionals : DRIVERS).map((name) => {
    const result = measure(name, folders, { binary, must: !options["no-must"], jelly });
    add(counts, result.tallies);
    violations.push(...result.violations);
    return [name, { ...summary(result.tallies), violations: result.violations.length }];
  });
  const total = { ...summary(counts), violations: violations.length };
  console.log(JSON.stringify({ total, programs: Object.fromEntries(programs), counts, violations }, null, 2));
  for (const violation of violations.slice(0, 20)) console.error(violation);
  console.error(`${total.ssalog.edges} edges, ${total.must_facts_checked} facts checked, ${violations.length} violations`);
  return violations.length ? 1 : 0;
}

try {
  process.exitCode = main();
} catch (error) {
  console.error(`error: ${error instanceof Error ? error.message : error}`);
  process.exitCode = 2;
}
