// Holds the claims about one program against runs of it.

import { inspect } from "node:util";
import { compile, conditionOf } from "./execute.mjs";
import { Random } from "./random.mjs";
import { checkSlices } from "./slices.mjs";
import { hasType } from "./types.mjs";

/** Each program runs this often, with different inputs. */
const RUNS = 3;

/**
 * A program's lines in each language. Line n of the Yak means what line n of the JavaScript does.
 * @typedef {{ js: string[], yak?: string[] }} Sources
 * @typedef {{ language: string, kind: string, line: number, message: string }} Violation
 * @typedef {import("./analyse.mjs").Claim} Claim
 * @typedef {(kind: string, line: number, detail: unknown, holds: boolean, message: () => string) => void} Check
 */

/** @param {unknown} value */
const show = (value) => inspect(value, { depth: 1, breakLength: Infinity, customInspect: false }).split("\n")[0].slice(0, 100);

/** A primitive as `constant` writes it. @param {string} language @param {unknown} value */
function constantText(language, value) {
  if (Object(value) === value) return undefined;
  if (language === "yak" && value === null) return "<nil>";
  return Object.is(value, -0) ? "-0" : String(value);
}

/** @param {string} language @param {string[]} lines @param {Claim[]} claims @param {Check} check @returns {import("./execute.mjs").Observer} */
function observerOf(language, lines, claims, check) {
  /** @type {Map<string, Claim[]>} */
  const index = new Map();
  const at = (/** @type {string} */ kind, /** @type {number} */ line) => index.get(`${kind} ${line}`) ?? [];
  const has = (/** @type {string} */ kind, /** @type {number} */ line) => at(kind, line).length > 0;
  for (const claim of claims) index.set(`${claim.kind} ${claim.line}`, [...at(claim.kind, claim.line), claim]);
  // Yak's ints have one zero.
  const own = (/** @type {any} */ value) => (language === "yak" && value === 0 ? 0 : value);

  return {
    probe(line, raw, frame) {
      const value = own(raw);
      const but = (/** @type {string} */ claim) => () => `${claim}, but the value was ${show(value)}`;
      check("reachable", line, "", has("reachable", line), () => "the line ran, but is unreachable or dead code");
      if (!has("reachable", line)) return;
      if (!has("type", line)) check("type", line, "", false, but("no type"));
      for (const { text } of at("type", line)) {
        if (text !== "any") check("type", line, text, hasType(value, text), but(`type ${text}`));
      }
      for (const { text } of at("constant", line)) check("constant", line, text, constantText(language, value) === text, but(`constant ${text}`));
      if (has("never_nil", line)) check("never_nil", line, "", value !== null && value !== undefined, but("never nil"));
      for (const { other } of at("length", line)) check("length", line, other, value?.length === other, but(`length ${other}`));
      for (const { other } of at("at_least", line)) {
        check("range", line, "", Number.isInteger(value) && !Object.is(value, -0) && value >= other, but(`an int of at least ${other}`));
      }
      for (const { other } of at("at_most", line)) {
        check("range", line, "", Number.isInteger(value) && value <= other, but(`an int of at most ${other}`));
      }
      for (const { other } of at("equal", line)) {
        const earlier = own(frame.get(other));
        const message = () => but(`equal to line ${other}, which ${frame.has(other) ? `was ${show(earlier)}` : "has not run"}`)();
        check("equal", line, other, frame.has(other) && Object.is(earlier, value), message);
      }
    },

    index(line, object, key) {
      if (!has("in_bounds", line)) return;
      const length = Array.isArray(object) || typeof object === "string" ? object.length : 0;
      const isInside = typeof key === "number" && Number.isInteger(key) && key >= 0 && key < length;
      check("in_bounds", line, "", isInside, () => `in bounds, but took ${show(key)} from ${show(object)}`);
    },

    branch(line, taken) {
      for (const outcome of [true, false]) {
        // The line's other branches belong to parts of its test.
        if (at(`always_${outcome}`, line).some(({ text }) => text === conditionOf(lines[line - 1]))) {
          check("decided", line, outcome, taken === outcome, () => `decided ${outcome}, but the test was ${taken}`);
        }
      }
    },

    enter(callee, caller, implicit) {
      const escapes = has("escapes", callee);
      if (caller === undefined) {
        const message = () => "the job queue ran this function, which is no callback and does not escape";
        return check("call_queued", callee, "", escapes || has("callback", callee), message);
      }
      const listed = at("calls", caller).some(({ other }) => other === callee);
      const open = escapes && (implicit || has("unknown_callee", caller));
      const message = () => `entered the function of line ${callee}, which ${escapes ? "escapes, but the callee is known" : "is not listed and does not escape"}`;
      check(listed || !open ? "call" : "call_open", caller, callee, listed || open, message);
    },
  };
}

/**
 * Runs a program. A fact counts once in `checked`, as "LANGUAGE KIND", however often the runs meet it.
 * @param {Sources} sources
 * @param {Record<string, Claim[]>} claims
 * @returns {{ checked: string[], violations: Violation[], endings: string[] }}
 */
export function judge(sources, claims) {
  /** @type {Map<string, string>} */
  const checked = new Map();
  /** @type {Map<string, Violation>} */
  const violations = new Map();
  /** @type {(language: string) => Check} */
  const checkOf = (language) => (kind, line, detail, holds, message) => {
    const key = `${language} ${kind} ${line} ${detail}`;
    checked.set(key, `${language} ${kind}`);
    if (!holds && !violations.has(key)) violations.set(key, { language, kind, line, message: message() });
  };
  const observers = Object.entries(sources).flatMap(([language, lines]) => {
    const check = checkOf(language);
    const status = claims[language].find(({ kind }) => kind === "status")?.text;
    check("accepted", 1, "", status === "ok", () => `the file's status is ${status}`);
    return status === "ok" ? [observerOf(language, lines, claims[language], check)] : [];
  });

  // A fault of the oracle's own must not pass for an exception of the program.
  /** @type {unknown[]} */
  const faults = [];
  const tell = (/** @type {"probe" | "index" | "branch" | "enter"} */ event) => (/** @type {any[]} */ ...details) => {
    try {
      for (const observer of observers) Reflect.apply(observer[event], observer, details);
    } catch (fault) {
      faults.push(fault);
    }
  };
  const run = compile(sources.js);
  const observer = { probe: tell("probe"), index: tell("index"), branch: tell("branch"), enter: tell("enter") };
  const endings = Array.from({ length: RUNS }, (_, inputs) => new Random(inputs, sources.js.length)).map((random) => run(() => random, observer));
  if (faults.length > 0) throw faults[0];
  for (const language of Object.keys(sources)) checkSlices(sources.js, run, claims[language], checkOf(language));
  return { checked: [...checked.values()], violations: [...violations.values()], endings };
}
