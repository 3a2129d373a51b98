// The data in the page. A program is read only when it is first opened.

import { part } from './dom.js';
import { Program } from './program.js';
import { SourceText } from './text.js';
/** @import { Finding, Index, Span, Step } from './types.js' */

const readJson = (/** @type {string} */ id) => JSON.parse(part(id, HTMLScriptElement).text);

/** @type {Index} */
export const index = readJson('index');

/** @type {SourceText[]} */
const openedFiles = [];
/** @type {Program[]} */
const openedPrograms = [];

/** @param {number} file */
export function openFile(file) {
  return (openedFiles[file] ??= new SourceText(index.files[file]));
}

/** @param {number} id */
export function openProgram(id) {
  return (openedPrograms[id] ??= new Program(id, readJson(`program-${id}`), index.programs[id], openFile));
}

/**
 * The places that a finding can be walked through.
 * @param {Finding} finding
 */
export function stepsOf({ head, flow, related }) {
  return [...(flow.length > 0 ? flow : [head]), ...related];
}

/**
 * @param {Program} program One that has the step's file.
 * @param {Step} step
 * @returns {Span}
 */
export function spanOfStep(program, { file, region }) {
  const [line, column, endLine, endColumn] = region ?? [1, 1, 1, 1];
  const source = openFile(file);
  return {
    file: program.files.indexOf(file),
    start: source.offset(line, column),
    end: source.offset(endLine, endColumn),
  };
}
