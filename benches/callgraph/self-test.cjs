// Shows that the harness can fail: each false fact and silent miss that is planted here must come out as a violation.

const fs = require("node:fs");
const path = require("node:path");
const { judge } = require("./judge.cjs");
const { observe } = require("./observe.cjs");

/** @import { Claim } from "./types" */

// No library has CRLFs, so this program has them, after characters of two, three and four bytes.
const PROGRAM = `// é € 𝄞
const os = require("node:os");
function twice(n) { return n + n; }
function count() { const all = arguments; return all.length; }
const box = { none: null, list: [1, 2], get lazy() { return 7; } };
if (twice(2) > 3) console.log(box.none, box.list, box.lazy, count(1), os.EOL, box.list.map((each) => each));
`.replaceAll("\n", "\r\n");
const FILE = "self-test.js";

/**
 * A claim about the first place where the program has `code`.
 * @param {string} kind
 * @param {string} code
 * @param {string} role
 * @returns {Claim}
 */
function claim(kind, code, role, text = "") {
  const start = Buffer.from(PROGRAM).indexOf(code);
  return [kind, FILE, String(start), String(start + Buffer.byteLength(code)), role, "0", text];
}

const FALSE_FACTS = [
  claim("constant", "twice(2)", "call", "5"),
  claim("constant", 'require("node:os")', "call", "undefined"),
  claim("never_nil", "box.none", "get"),
  claim("type_of", "twice(2)", "call", "string | nil"),
  claim("type_of", "all.length", "object", "[]any"),
  claim("known_length", "box.list", "get", "3"),
  claim("no_value", "box.lazy", "get"),
  claim("decided", "twice(2) > 3", "test", "false"),
  claim("unreachable", "n + n", "binary"),
  claim("dead_code", "return n + n;", "statement"),
];

/**
 * Throws if something planted goes unnoticed. Gives the violations of what ssalog really claims about the program.
 * @param {import("./observe.cjs").Folders} folders
 * @param {string} binary
 */
function selfTest(folders, binary) {
  fs.writeFileSync(path.join(folders.linked, FILE), PROGRAM);
  const observation = observe(FILE, folders, { binary, must: true });
  for (const planted of FALSE_FACTS) {
    const { violations } = judge({ ...observation, must: [planted] });
    if (!violations.some((each) => each.startsWith(`${planted[0]} `))) throw new Error(`the harness let a false fact pass: ${planted.join(" ")}`);
  }
  // Calling every call open excuses nothing while no function is said to escape.
  const calls = observation.calls.filter(([kind]) => kind === "calls").map(([, ...place]) => ["unknown_callee", ...place]);
  const { violations } = judge({ ...observation, calls });
  for (const kind of ["direct", "callback", "implicit"]) {
    if (!violations.some((each) => each.startsWith(`unlisted ${kind} call`))) throw new Error(`the harness let a silent miss pass: a ${kind} call`);
  }
  return judge(observation).violations;
}

module.exports = { selfTest };
