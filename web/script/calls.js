// Who calls whom: the edges of the call graph, their bases, and the callers that other programs have.

import { index, openProgram } from './library.js';
/** @import { Program } from './program.js' */
/** @import { CallEdge } from './types.js' */

/**
 * Why there is an edge, from the surest reason to the least sure.
 * @type {Record<string, string>}
 */
export const BASES = {
  proved: 'Proved: it can be run here, whatever unknown code does',
  flow: 'A hint: it reaches this call, if unknown code changes nothing',
  model: 'A hint from a library model: it is a listener or a component',
  type: 'A hint: a type annotation names its class',
  name: 'A guess: it is one of a few methods with this name',
};

/**
 * The kind of the one arrow that stands for several calls.
 * @param {CallEdge[]} edges
 */
export function arrowKind(edges) {
  const surest = Object.keys(BASES).find((basis) => edges.some((edge) => edge.basis === basis));
  const hint = surest === 'proved' ? '' : ` hinted by-${surest}`;
  return (edges.every((edge) => edge.isCallback) ? 'callback' : 'plain') + hint;
}

/**
 * The calls that may run a function. Its file may also be part of other programs, as an included file is.
 * @param {Program} program
 * @param {number} id
 */
export function callersOf(program, id) {
  const { file, start, end } = program.functionSpan(id);
  const { topLevel } = program.functions[id];
  const callers = program.calls(id, false).map((edge) => ({ program, edge }));
  const placeOf = (/** @type {typeof callers[0]} */ it) => {
    const span = it.program.span(it.edge.call);
    return `${it.program.files[span.file]} ${span.start} ${span.end}`;
  };
  const listed = new Set(callers.map(placeOf));
  for (const other of topLevel ? [] : programsWith(program, file)) {
    const own = other.files.indexOf(program.files[file]);
    const twin = other.functions.findIndex((it) => !it.topLevel && it.span.join() === [own, start, end].join());
    const found = other.calls(twin, false).map((edge) => ({ program: other, edge }));
    callers.push(...found.filter((it) => !listed.has(placeOf(it))));
    found.forEach((it) => listed.add(placeOf(it)));
  }
  return callers;
}

/**
 * The other programs that have a file of this one.
 * @param {Program} program
 * @param {number} file
 */
export function programsWith(program, file) {
  return index.programs.flatMap((files, id) =>
    id !== program.id && files.includes(program.files[file]) ? openProgram(id) : [],
  );
}
