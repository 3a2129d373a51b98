// Moving the selection with the keys. A direction is 1 for down or right, and -1 for up or left.

import { BASES } from './calls.js';
import { current, pointOut, select } from './navigation.js';
import { LISTED } from './program.js';
import { meaningAt } from './selection.js';
import { TOKENS } from './text.js';
/** @import { Target } from './place.js' */
/** @import { CallEdge } from './types.js' */

/** @typedef {1 | -1} Direction */

/** @param {Target} target */
const stepTo = (target) => select(target, { isStep: true });

/**
 * To the next line that has code, or to the next of all if the page has no code for it.
 * @param {Direction} direction
 */
export function moveLine(direction) {
  const { program, file, span } = current.selected;
  const source = program.source(file);
  for (
    let line = span ? source.lineOf(span.start) + direction : 1;
    line >= 1 && line <= source.lineCount;
    line += direction
  ) {
    const starting = program.startingIn({ file, start: source.start(line), end: source.end(line) }, 1);
    if (starting.length > 0 || program.valueCount === 0) return stepTo({ at: String(line) });
  }
}

/**
 * To the next token of the source that stands for something else.
 * @param {Direction} direction
 */
export function moveToken(direction) {
  const { program, file, span, kind, place } = current.selected;
  const source = program.source(file);
  const [line, column] = place.target.at?.split(':').map(Number) ?? [];
  const from = kind !== 'value' ? (span?.start ?? 0) - 0.5 : column ? source.offset(line, column) : (span?.start ?? 0);
  for (let at = source.lineOf(Math.max(0, Math.ceil(from))); at >= 1 && at <= source.lineCount; at += direction) {
    const tokens = [...source.line(at).matchAll(TOKENS)].filter(([text]) => text.trim() !== '');
    const offsets = tokens
      .map((token) => source.start(at) + token.index)
      .filter((offset) => (offset - from) * direction > 0);
    for (const offset of direction > 0 ? offsets : offsets.reverse()) {
      const next = meaningAt(program, file, offset)?.span;
      if (next && (next.start !== span?.start || next.end !== span?.end))
        return stepTo({ at: source.position(offset) });
    }
  }
}

/**
 * To the next line of the listing.
 * @param {Direction} direction
 */
export function moveInstruction(direction) {
  const { program, instruction, block, function: owner } = current.selected;
  if (owner < 0) return;
  const first =
    instruction >= 0
      ? instruction + direction
      : program.blocks[block >= 0 ? block : program.functions[owner].entry].first;
  for (let value = first; value >= 0 && value < program.valueCount; value += direction) {
    if (program.is(value, LISTED)) return stepTo({ value: `v${value}` });
  }
}

/**
 * Along the operands of an instruction.
 * @param {Direction} direction
 */
export function moveOperand(direction) {
  const { program, instruction, value } = current.selected;
  if (instruction < 0) return;
  const all = [...new Set([instruction, ...program.operands(instruction)])];
  const next = all[all.indexOf(value) + direction];
  if (next !== undefined) stepTo({ value: `v${next}`, user: next === instruction ? undefined : `v${instruction}` });
}

/**
 * Along an edge of the graph that is shown, or else to the next box in the order of the listing.
 * @param {Direction} direction
 * @param {boolean} alongEdge
 */
export function moveBox(direction, alongEdge) {
  const { program, block, function: owner, place } = current.selected;
  if (owner < 0) return;
  if (place.manner.view === 'calls') {
    const next = alongEdge
      ? program.calls(owner, direction > 0).find(({ other }) => other !== owner)?.other
      : owner + direction;
    if (next !== undefined && program.functions[next]) stepTo({ function: `f${next}` });
  } else if (block < 0) stepTo({ block: `b${program.functions[owner].entry}` });
  else {
    const inTree = direction > 0 ? program.children(block) : program.dominators(block).slice(1);
    const along = place.manner.view === 'flow' ? program.neighbours(block, direction > 0) : inTree;
    const next = alongEdge ? along[0] : block + direction;
    if (program.blocks[next]?.function === owner) stepTo({ block: `b${next}` });
  }
}

/**
 * To the next value that is equal to the selected one.
 * @param {Direction} direction
 */
export function moveEqual(direction) {
  const { equal, equalHere, value } = current.selected;
  const ordered = [...equal, ...equalHere].sort((a, b) => (a - b) * direction);
  const next = ordered.find((other) => (other - value) * direction > 0) ?? ordered[0];
  if (next !== undefined) stepTo({ value: `v${next}` });
}

/** Where the walk through a slice is. */
const sliceWalk = { lines: current.selected.lines, at: -1 };

/**
 * Scrolls to the next line of the slice, and keeps the selection.
 * @param {Direction} direction
 */
export function moveSliceLine(direction) {
  const { lines, program, file, span } = current.selected;
  if (lines.length === 0) return;
  if (sliceWalk.lines !== lines || sliceWalk.at < 0) {
    const line = program.source(file).lineOf(span?.start ?? 0);
    sliceWalk.lines = lines;
    sliceWalk.at = lines.findIndex((it) => it.file === file && it.line === line);
  }
  sliceWalk.at = (Math.max(sliceWalk.at, direction > 0 ? -1 : 0) + direction + lines.length) % lines.length;
  pointOut(lines[sliceWalk.at].value);
}

/** From a use of a value to the instruction that defines it. */
export function goToDefinition() {
  const { value } = current.selected;
  if (value >= 0) select({ value: `v${value}` });
}

/** From a call, or from its callee, to the function that it runs. Of several, it is the one with the surest basis. */
export function goToCallee() {
  const { program, value, user, kind, criteria } = current.selected;
  const onLine = () => program.data.calls.filter(({ call }) => criteria.includes(call));
  const edges = value >= 0 ? program.callsAt(value, user) : kind === 'line' ? onLine() : [];
  const rank = (/** @type {CallEdge} */ edge) => Object.keys(BASES).indexOf(edge.basis) + (edge.isCallback ? 10 : 0);
  const id = edges.toSorted((a, b) => rank(a) - rank(b))[0]?.callee ?? (value >= 0 ? program.closureAt(value) : -1);
  if (id >= 0) select({ function: `f${id}` });
}
