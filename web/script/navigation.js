// The one selection that all panes show, its history, and the lesser ways in which they follow one another.

import { formatPlace, parsePlace } from './place.js';
import { Selected, namesCode, targetIn } from './selection.js';
/** @import { Manner, Place, Target } from './place.js' */

/**
 * @typedef {object} Pane
 * @property {(moved: boolean) => void} render Shows the selection. If only the slice changed, it has not `moved`.
 * @property {() => void} [hover] Shows what the pointer is over.
 * @property {(value: number) => void} [follow] Scrolls to an instruction, and leaves the selection as it is.
 */

export const current = {
  selected: new Selected(parsePlace(location.hash)),
  /** The value under the pointer, or one that is pointed out; -1 for none. */
  hovered: -1,
  /** Whether scrolling one pane scrolls the others. */
  isLinked: true,
};

/** @type {Pane[]} */
const panes = [];

/** @param {Pane[]} all */
export function start(all) {
  panes.push(...all);
  addEventListener('popstate', () => {
    // The entry that the reader has returned to is a place of its own, which the next step must not replace.
    isWalking = false;
    display(parsePlace(location.hash), true);
  });
  panes.forEach((pane) => pane.render(true));
}

/**
 * @param {Place} place
 * @param {boolean} moved
 */
function display(place, moved) {
  current.selected = new Selected(place);
  current.hovered = -1;
  panes.forEach((pane) => pane.render(moved));
}

/** Whether the latest entry of the history is a step of a walk with the keys. */
let isWalking = false;

/**
 * @param {Place} place
 * @param {boolean} isStep A run of steps takes one entry of the history.
 */
function record(place, isStep) {
  const fragment = formatPlace(place);
  try {
    if (fragment === location.hash || (isStep && isWalking)) history.replaceState(null, '', fragment);
    else history.pushState(null, '', fragment);
  } catch {
    // A browser may refuse entries that come too fast, or in a sandboxed frame. The page works without them.
  }
  isWalking = isStep;
}

/**
 * @param {Target} target If it has no file, it is in the present program. Code is selected within the open walk.
 * @param {{ isStep?: boolean, view?: string }} options
 */
export function select(target, { isStep = false, view } = {}) {
  const { program, file, place, finding } = current.selected;
  const isPlaced = target.file !== undefined || target.finding !== undefined;
  const walk = finding >= 0 && namesCode(target) ? { finding: place.target.finding, step: place.target.step } : {};
  const next = {
    target: { ...(isPlaced ? {} : targetIn(program, file)), ...walk, ...target },
    manner: { ...place.manner, view: view ?? place.manner.view },
  };
  record(next, isStep);
  display(next, true);
}

/** Goes back to the step of the open walk, or else selects nothing. */
export function retreat() {
  const { kind, finding, step } = current.selected;
  if (finding >= 0 && kind !== 'finding') select({ finding: String(finding + 1), step: String(step + 1) });
  else if (kind !== 'nothing') select({});
}

/** @param {Partial<Manner>} changes */
export function adjust(changes) {
  const { target, manner } = current.selected.place;
  const next = { target, manner: { ...manner, ...changes } };
  record(next, false);
  // Another view gives the panes other sizes, so they look for the selection again.
  display(next, next.manner.view !== manner.view);
}

/** @param {number} value */
export function hover(value) {
  if (value === current.hovered) return;
  current.hovered = value;
  panes.forEach((pane) => pane.hover?.());
}

/**
 * Scrolls to an instruction all panes but the one that leads.
 * @param {number} value
 * @param {Pane} [leader]
 */
export function follow(value, leader) {
  panes.filter((pane) => pane !== leader).forEach((pane) => pane.follow?.(value));
}

/**
 * Scrolls to an instruction and points it out, without selecting it.
 * @param {number} value
 */
export function pointOut(value) {
  follow(value);
  hover(value);
}
