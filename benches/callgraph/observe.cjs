// Collects what there is to compare for one program: a trace of its run, and what the tools claim about it.

const { execFileSync, spawnSync } = require("node:child_process");
const fs = require("node:fs");
const path = require("node:path");
const { jellyGraph } = require("./judge-calls.cjs");
const { Source } = require("./source.cjs");

/** @import { Graph, Observation, Trace } from "./types" */
/** @typedef {{ work: string, plain: string, linked: string }} Folders */

/** @param {string} name */
const here = (name) => path.join(__dirname, name);

/**
 * Installs the packages twice over: in `plain` as npm does, and in `linked` as a workspace, since ssalog leaves
 * installed packages unread.
 * @param {string} folder
 * @returns {Folders}
 */
function install(folder) {
  fs.mkdirSync(folder, { recursive: true });
  const work = fs.realpathSync(folder);
  const [plain, linked] = [path.join(work, "plain"), path.join(work, "linked")];
  const stamp = path.join(work, "installed.json");
  if (!fs.existsSync(stamp) || !fs.readFileSync(stamp).equals(fs.readFileSync(here("package-lock.json")))) {
    for (const name of ["package.json", "package-lock.json"]) fs.cpSync(here(name), path.join(plain, name));
    execFileSync("npm", ["ci", "--ignore-scripts", "--no-audit", "--no-fund"], { cwd: plain, stdio: ["ignore", 2, 2] });
    fs.rmSync(linked, { recursive: true, force: true });
    fs.mkdirSync(path.join(linked, "node_modules"), { recursive: true });
    for (const name of fs.readdirSync(path.join(plain, "node_modules")).filter((each) => !each.startsWith("."))) {
      fs.cpSync(path.join(plain, "node_modules", name), path.join(linked, "packages", name), { recursive: true });
      fs.symlinkSync(path.join("../packages", name), path.join(linked, "node_modules", name));
    }
    fs.cpSync(here("package-lock.json"), stamp);
  }
  for (const each of [plain, linked]) fs.cpSync(here("drivers"), path.join(each, "drivers"), { recursive: true });
  return { work, plain, linked };
}

/**
 * Runs a command, and gives its output and its CPU seconds.
 * @param {string[]} command
 * @param {string} cwd
 * @param {Record<string, string>} env
 */
function run(command, cwd, env = {}) {
  const { status, stdout, stderr, output, error } = spawnSync("sh", ["-c", '"$@"; status=$?; times >&3; exit $status', "sh", ...command], {
    cwd,
    env: { ...process.env, ...env },
    encoding: "utf8",
    maxBuffer: 2 ** 29,
    stdio: ["ignore", "pipe", "pipe", "pipe"],
  });
  if (error) throw error;
  if (status !== 0) throw new Error(`${command.slice(0, 4).join(" ")} failed:\n${stderr.slice(0, 2000)}`);
  const times = [...String(output[3]).matchAll(/(\d+)m([\d.]+)s/g)];
  return { stdout, seconds: times.reduce((sum, [, minutes, rest]) => sum + 60 * Number(minutes) + Number(rest), 0) };
}

/**
 * @param {string} driver
 * @param {Folders} folders
 * @returns {Trace}
 */
function record(driver, { work, plain, linked }) {
  const out = path.join(work, `trace.${process.pid}.json`);
  const expected = run([process.execPath, driver], linked).stdout;
  const traced = run([process.execPath, "--require", here("tracer.cjs"), driver], linked, { TRACE_OUT: out, TRACE_PACKAGES: plain });
  if (traced.stdout !== expected) throw new Error(`tracing changed the output of ${driver}`);
  const text = fs.readFileSync(out, "utf8");
  fs.rmSync(out);
  return JSON.parse(text.replaceAll(`"${linked}/`, '"'));
}

/** @type {Record<string, string>} */
const ESCAPES = { t: "\t", n: "\n", r: "\r" };
/** @param {string} cell */
const unescape = (cell) => cell.replace(/\\(.)/g, (_, letter) => ESCAPES[letter] ?? letter);

/**
 * Runs a driver under the tracer, and asks ssalog about the files that it loaded.
 * @param {string} driver A path below `folders.linked`.
 * @param {Folders} folders
 * @param {{ binary: string, must: boolean }} settings
 * @returns {Observation}
 */
function observe(driver, folders, { binary, must }) {
  const trace = record(driver, folders);
  /** @param {string} rules */
  const query = (rules) => {
    const flags = ["--jobs", "1", "--format", "tsv", "--rules", here(rules)];
    const { stdout, seconds } = run([path.resolve(binary), "query", ...flags, "claim(a, b, c, d, e, f, g)", ...trace.files], folders.linked);
    return { claims: stdout.split("\n").slice(1, -1).map((row) => row.split("\t").map(unescape)), seconds };
  };
  const { claims, seconds } = query("calls.dl");
  const sources = new Map(trace.files.map((file) => [file, new Source(path.join(folders.linked, file), folders.plain)]));
  return { trace, sources, calls: claims, seconds, must: must ? query("must.dl").claims : [] };
}

/**
 * Jelly's call graph of a driver.
 * @param {string} driver
 * @param {Folders} folders
 * @param {Observation["sources"]} sources
 * @param {string[]} jelly The command that starts Jelly.
 * @returns {{ graph: Graph, seconds: number }}
 */
function askJelly(driver, { work, plain }, sources, jelly) {
  const out = path.join(work, "jelly.json");
  const { seconds } = run([...jelly, "--basedir", ".", "--callgraph-json", out, "--no-tty", driver], plain);
  const json = JSON.parse(fs.readFileSync(out, "utf8"));
  json.files = json.files.map((/** @type {string} */ file) => file.replace(/^node_modules/, "packages"));
  return { graph: jellyGraph(json, sources), seconds };
}

module.exports = { install, observe, askJelly };
