// The data in the page. A program is read only when it is first opened.

import { Program } from './program.js';
import { SourceText } from './text.js';
import { inflate, unpack } from './unpack.js';
/** @import { Finding, Index, ProgramData, Span, Step } from './types.js' */

// Only inflating must be waited for. It is done once for all, so that no later move has to wait.
const packedParts = [...document.querySelectorAll('script[type="application/octet-stream"]')];
const inflatedParts = await Promise.all(packedParts.map((it) => inflate(it.textContent)));
const partsById = new Map(packedParts.map((it, at) => [it.id, inflatedParts[at]]));

/** @param {string} id */
function readPart(id) {
  const inflated = partsById.get(id);
  return inflated && unpack(inflated);
}

export const index = /** @type {Index} */ (readPart('index'));
/** The page was written with `--findings`. */
export const hasOnlyFindings = index.filesLeftOut !== null;
// A page of no findings has no file, and the panes need one.
if (index.files.length === 0)
  index.programs[0].push(index.files.push({ path: '', language: '', text: '', program: 0 }) - 1);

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
  const read = () => /** @type {ProgramData} */ (readPart(`program-${id}`) ?? readPart('no-program'));
  return (openedPrograms[id] ??= new Program(id, read(), index.programs[id], openFile));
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
