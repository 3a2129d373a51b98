// Runs a generated program under `node:vm`, and tells an observer what happens.
//
// The text that runs is the text that was analysed, with hooks put in on the same lines. Hooks stand where the
// analysed text has comments, so that they do not make its functions impure. A function's first line has one of:
//
//   /*enter*/      an ordinary function
//   /*construct*/  a constructor, which the facts place at its class
//   /*generate*/   a generator, which is called before its body starts
//   /*implicit*/   an accessor or a conversion, which runs without a call

import vm from "node:vm";
import { surroundings } from "./host.mjs";

/** Function entries, loop rounds and probes in one run. What happens after the last is not observed. */
const FUEL = 600;
const TIMEOUT_MS = 2000;
const FILE = "program.js";

/**
 * The latest value of each probe, by line, in one call of a function.
 * @typedef {Map<number, unknown>} Frame
 *
 * @typedef {object} Observer
 * @property {(line: number, value: unknown, frame: Frame) => void} probe
 * @property {(line: number, object: unknown, key: unknown) => void} index A probe of one element.
 * @property {(line: number, taken: boolean) => void} branch
 * @property {(callee: number, caller: number | undefined, implicit: boolean) => void} enter Both are lines.
 */

/** The test of a line that starts an `if`, in either language. @param {string} text */
export const conditionOf = (text) => /^\s*if (?:\((.*)\)|(.*)) \{$/.exec(text)?.slice(1).find(Boolean);

/** Whether the program is a classic script, and not CommonJS. @param {string[]} lines */
export const isScript = (lines) => lines.some((text) => text.includes("otherScript(")) && !lines.some((text) => /exports|require/.test(text));

/** @param {string[]} lines */
function instrument(lines) {
  /** @param {number} index */
  const classLine = (index) => {
    const start = `${" ".repeat(Math.max(lines[index].search(/\S/) - 2, 0))}class `;
    return lines.findLastIndex((text, at) => at < index && text.startsWith(start)) + 1;
  };
  const hooked = lines.map((text, index) => {
    const line = index + 1;
    return text
      .replace(/^(\s*probe\()(\w+)\[([\w +-]+)\]\);$/, (_, start, object, key) => `${start}${object}[$index(${line}, ${object}, ${key})]);`)
      .replace(/^(\s*)probe\(/, (_, indent) => `${indent}$probe($frame, ${line}, `)
      .replace(/^(\s*)if \((.*)\) \{$/, (_, indent, test) => `${indent}if ($branch(${line}, ${test})) {`)
      .replace(/^\s*(\w+: )?(for|while|do) .*\{$/, (header) => `${header} $spend();`)
      .replace("=> /*enter*/", () => `=> $enter(${line}) &&`)
      .replace("/*enter*/", () => `const $frame = $enter(${line});`)
      .replace("/*implicit*/", () => `const $frame = $enter(${line}, true);`)
      .replace("/*construct*/", () => `const $frame = $enter(${classLine(index)});`)
      .replace(/\((.*)\) \{ \/\*generate\*\//, (_, list) => `(${list}${list && ", "}...{ [($enter(${line}), 0)]: $first }) { const $frame = $newFrame();`)
      .replaceAll(/\b(input|flip|anything)\(\)/g, (_, name) => `${name}(${line})`)
      .replaceAll("/*int*/", () => "$int");
  });
  // Another script gets at the top-level variables through `eval`.
  if (isScript(lines)) hooked[Number(lines[0] === '"use strict";')] += " $share((code) => eval(code));";
  return `const $frame = $newFrame(); (function () { ${hooked.join("\n")}\n}).call({});`;
}

/** The line of the program that called the function that called `hook`, through any built-ins. @param {Function} hook */
function callerLine(hook) {
  const { prepareStackTrace } = Error;
  Error.prepareStackTrace = (_, sites) => sites;
  const holder = { stack: /** @type {NodeJS.CallSite[]} */ ([]) };
  Error.captureStackTrace(holder, hook);
  const sites = holder.stack;
  Error.prepareStackTrace = prepareStackTrace;
  return sites.slice(1).find((site) => site.getFileName() === FILE && !site.isAsync())?.getLineNumber() ?? undefined;
}

/**
 * Compiles a program, and throws if it has a syntax error.
 * @param {string[]} lines
 * @returns {(randomAt: (line: number) => import("./random.mjs").Random, observer: Observer) => "finished" | "threw" | "stopped"}
 */
export function compile(lines) {
  const script = new vm.Script(instrument(lines), { filename: FILE });
  return (randomAt, observer) => {
    let fuel = FUEL;
    // The program could catch this, and go where it otherwise cannot. So from then on, every hook throws.
    const spend = (cost = 1) => {
      if ((fuel -= cost) < 0) throw "out of fuel";
    };
    const globals = {
      $spend: spend,
      $int: (/** @type {number} */ n) => (spend(Math.abs(n) < 2 ** 26 ? 0 : Infinity), n),
      // The program may patch its own `Map`.
      $newFrame: () => new Map(),
      $probe(/** @type {Frame} */ frame, /** @type {number} */ line, /** @type {unknown} */ value) {
        spend();
        observer.probe(line, value, frame);
        frame.set(line, value);
      },
      $index(/** @type {number} */ line, /** @type {unknown} */ object, /** @type {unknown} */ key) {
        spend(0);
        observer.index(line, object, key);
        return key;
      },
      $branch(/** @type {number} */ line, /** @type {unknown} */ test) {
        spend(0);
        observer.branch(line, Boolean(test));
        return test;
      },
      $enter(/** @type {number} */ line, implicit = false) {
        spend(3);
        observer.enter(line, callerLine(globals.$enter), implicit);
        return new Map();
      },
      input: (/** @type {number} */ line) => randomAt(line).below(5) - 1,
      flip: (/** @type {number} */ line) => randomAt(line).chance(50),
      anything: (/** @type {number} */ line) => randomAt(line).pick([0, -0, 1, NaN, 1.5, "", "1", "a", true, null, undefined]),
      ...surroundings(spend),
    };
    try {
      script.runInContext(vm.createContext(globals, { microtaskMode: "afterEvaluate" }), { timeout: TIMEOUT_MS, displayErrors: false });
      return fuel < 0 ? "stopped" : "finished";
    } catch (error) {
      const timedOut = Object(error) === error && Object.getOwnPropertyDescriptor(error, "code")?.value === "ERR_SCRIPT_EXECUTION_TIMEOUT";
      return fuel < 0 || timedOut ? "stopped" : "threw";
    }
  };
}
