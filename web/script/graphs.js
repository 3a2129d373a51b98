// The pane of graphs: control flow, the dominator tree, and calls.

import { arrowKind } from './calls.js';
import { BOX_LINE_HEIGHT, BOX_PADDING, Canvas } from './canvas.js';
import { element, onPick, part } from './dom.js';
import { adjust, current, select } from './navigation.js';
import { range } from './program.js';
import { listOf } from './slicing.js';
/** @import { Program } from './program.js' */
/** @import { Drawing } from './canvas.js' */
/** @import { CallEdge, Diagram } from './types.js' */

/** The call graph of a program with up to this many functions is shown whole, unless the reader says otherwise. */
const SHOWN_WHOLE = 30;
export const ZOOM_STEP = 1.25;

/**
 * A function between its callers on the left and its callees on the right.
 * @param {Program} program
 * @param {number} centre
 */
function neighbourhood(program, centre) {
  const [width, gap, margin, spacing] = [242, 90, 24, 14];
  const sides = [program.calls(centre, false), program.calls(centre, true)];
  const [callers, callees] = sides.map((calls) =>
    [...new Set(calls.map(({ other }) => other))].filter((id) => id !== centre),
  );
  const columns = [callers, [centre], callees].filter((ids) => ids.length > 0);
  const heightOf = (/** @type {number} */ id) =>
    program.functions[id].caption.length * BOX_LINE_HEIGHT + 1.5 * BOX_PADDING;
  const heights = columns.map((ids) => ids.reduce((sum, id) => sum + heightOf(id) + spacing, -spacing));
  const tallest = Math.max(...heights);
  /** @type {Diagram['boxes']} */
  const boxes = [];
  columns.forEach((ids, column) => {
    let y = margin + (tallest - heights[column]) / 2;
    for (const id of ids) {
      boxes.push([margin + column * (width + gap), y, width, heightOf(id)]);
      y += heightOf(id) + spacing;
    }
  });
  // The function itself is the first box, so that it is the one to be scrolled to.
  boxes.unshift(...boxes.splice(callers.length, 1));
  const ids = [centre, ...callers, ...callees];
  /** @type {Diagram['edges']} */
  const edges = range(1, ids.length).map((at) => {
    const isCallee = at > callers.length;
    const [from, to] = isCallee ? [0, at] : [at, 0];
    const [x, y, endY] = [boxes[from][0] + width, boxes[from][1] + boxes[from][3] / 2, boxes[to][1] + boxes[to][3] / 2];
    const kind = arrowKind(sides[Number(isCallee)].filter((call) => call.other === ids[at]));
    const path = `M${x} ${y}C${x + gap / 2} ${y} ${x + gap / 2} ${endY} ${x + gap - 8} ${endY}h8`;
    return [from, to, kind, path, x + gap * (isCallee ? 0.7 : 0.25), (isCallee ? endY : y) - 7];
  });
  const recursive = sides[1].filter(({ other }) => other === centre);
  if (recursive.length > 0) {
    const [x, y] = [boxes[0][0] + width / 2 + 8, boxes[0][1]];
    edges.push([0, 0, arrowKind(recursive), `M${x} ${y}c8 -26 -24 -26 -16 0`, x + 20, y - 12]);
  }
  /** @type {Diagram} */
  const diagram = {
    size: [2 * margin + columns.length * (width + gap) - gap, 2 * margin + tallest],
    boxes,
    edges,
    column: false,
  };
  return { diagram, ids };
}

/**
 * All functions, where the layout has put them.
 * @param {Program} program
 * @param {Diagram} layout
 */
function wholeGraph(program, layout) {
  /** @type {Map<string, CallEdge[]>} */
  const calls = new Map();
  for (const edge of program.data.calls) listOf(calls, `${program.functionOf(edge.call)} ${edge.callee}`).push(edge);
  /** @type {Diagram['edges']} */
  const edges = layout.edges.map(([from, to, , ...way]) => [
    from,
    to,
    arrowKind(calls.get(`${from} ${to}`) ?? []),
    ...way,
  ]);
  return { diagram: { ...layout, edges }, ids: range(0, program.functions.length) };
}

export class GraphPane {
  canvas = new Canvas(part('graph', HTMLElement));
  #picker = part('function', HTMLSelectElement);
  #scope = part('whole', HTMLInputElement);
  /** What is drawn, and what the picker lists. */
  #drawn = '';
  #picked = '';
  /** The function that is shown, which scrolling can take away from the selection. */
  #function = -1;
  /** @type {Map<number, string>} The classes that the selection gives to boxes. */
  #marks = new Map();

  constructor() {
    onPick(this.#picker, this.canvas.viewport, () => select({ function: this.#picker.value }));
    this.#scope.addEventListener('change', () => adjust({ calls: this.#scope.checked ? 'all' : 'near' }));
    part('zoom-in', HTMLButtonElement).addEventListener('click', () => this.canvas.zoomBy(ZOOM_STEP));
    part('zoom-out', HTMLButtonElement).addEventListener('click', () => this.canvas.zoomBy(1 / ZOOM_STEP));
    part('zoom-fit', HTMLButtonElement).addEventListener('click', () => this.canvas.fit());
  }

  get #view() {
    return current.selected.place.manner.view;
  }

  /**
   * The box that holds an instruction.
   * @param {number} value
   */
  #boxOf(value) {
    const { program } = current.selected;
    return this.#view === 'calls' ? program.functionOf(value) : program.blockOf[value];
  }

  /** @returns {Drawing} */
  #drawing() {
    const { program } = current.selected;
    const classes = (/** @type {number} */ id) =>
      (this.#marks.get(id) ?? '') + (current.hovered >= 0 && this.#boxOf(current.hovered) === id ? ' hovered' : '');
    if (this.#view !== 'calls') {
      const { flow, dominators } = program.functions[this.#function];
      const isDead = (/** @type {number} */ id) =>
        program.get(program.blocks[id].first, 'notes').endsWith('unreachable');
      return {
        diagram: this.#view === 'flow' ? flow : dominators,
        ids: program.blocksOf(this.#function),
        caption: (id) => program.blocks[id].caption,
        classes: (id) => classes(id) + (isDead(id) ? ' dead' : ''),
        choose: (id) => select({ block: `b${id}` }),
      };
    }
    const whole = this.#scope.checked && program.data.callGraph;
    return {
      ...(whole ? wholeGraph(program, whole) : neighbourhood(program, this.#function)),
      caption: (id) => program.functions[id].caption,
      classes,
      choose: (id) => select({ function: `f${id}` }),
    };
  }

  /** @param {number} shown */
  #show(shown) {
    const { program, place } = current.selected;
    const { callGraph } = program.data;
    this.#function = shown;
    this.#scope.disabled = !callGraph;
    const wantsWhole =
      place.manner.calls === 'auto' ? program.functions.length <= SHOWN_WHOLE : place.manner.calls === 'all';
    this.#scope.checked = wantsWhole && !!callGraph;

    const file = program.functions[shown]?.span[0] ?? 0;
    if (this.#picked !== `${program.id} ${file}`) {
      this.#picked = `${program.id} ${file}`;
      this.#picker.replaceChildren();
      const ids = program.functionsOf(file);
      /** @type {Map<string, number[]>} */
      const namesakes = new Map();
      for (const id of ids) listOf(namesakes, program.functions[id].label).push(id);
      for (const id of ids) {
        const { label, span } = program.functions[id];
        const line = listOf(namesakes, label).length > 1 ? `, line ${program.source(file).lineOf(span[1])}` : '';
        this.#picker.appendChild(element('option', '', label + line)).value = `f${id}`;
      }
    }
    this.#picker.value = `f${shown}`;

    const drawn = `${program.id} ${this.#view} ${this.#view === 'calls' && this.#scope.checked ? 'all' : shown}`;
    const isNew = drawn !== this.#drawn;
    this.#drawn = drawn;
    if (!isNew) this.canvas.paint();
    else this.canvas.show(shown < 0 || ['findings', 'routes'].includes(this.#view) ? undefined : this.#drawing());
    const isColumn = this.canvas.drawing?.diagram.column;
    const lacksWhole = this.#view === 'calls' && shown >= 0 && !callGraph;
    part('graph-note', HTMLElement).textContent = isColumn
      ? 'Drawn as one column: too large for layers (budget layout-work).'
      : lacksWhole
        ? 'The whole call graph is too large to draw (budget layout-work).'
        : '';
    return isNew;
  }

  /** @param {boolean} moved */
  render(moved) {
    const { program, kind, block, slice, path, function: owner } = current.selected;
    const chosen = this.#view !== 'calls' ? block : kind === 'nothing' ? -1 : owner;
    this.#marks = new Map();
    if (this.#view === 'dominators' && block >= 0) {
      program.dominated(block).forEach((id) => this.#marks.set(id, 'dominated'));
      program.dominators(block).forEach((id) => this.#marks.set(id, 'dominating'));
    } else {
      slice?.forEach((isIn, value) => isIn && this.#marks.set(this.#boxOf(value), 'sliced'));
      path.forEach(({ value }) => value >= 0 && this.#marks.set(this.#boxOf(value), 'on-path'));
    }
    this.#marks.set(chosen, 'current');
    const isNew = this.#show(moved ? owner : this.#function);
    if (moved || isNew) this.canvas.reveal(chosen);
  }

  hover() {
    this.canvas.paint();
  }

  /** @param {number} value */
  follow(value) {
    this.#show(current.selected.program.functionOf(value));
    this.canvas.reveal(this.#boxOf(value));
  }
}
