// A scrolling list of rows of one height. Only those near the window exist, so its length costs nothing.

import { element } from './dom.js';

/** As in code.css. */
const ROW_HEIGHT = 20;
/** Rows are made and dropped in groups of this many. */
const GROUP = 25;
/** The groups that are kept above and below the window. */
const SPARE_GROUPS = 1;
/** How far down the window the row is that the reader is taken to look at. */
const EYE = 0.3;
/** The places for a mark on the ruler. */
const RULER_SLOTS = 200;

/**
 * @typedef {object} RowSource
 * @property {(row: number) => HTMLElement} make
 * @property {(made: HTMLElement, row: number) => void} paint Sets the classes that change with the selection.
 * @property {(row: number) => void} scrolled The reader has scrolled, and now looks at this row.
 */

/**
 * Shows in a row's gutter which step of a finding's path it is, if any.
 * @param {HTMLElement} made
 * @param {number | undefined} step
 */
export function showStep(made, step) {
  if (step) made.firstElementChild?.setAttribute('data-step', String(step));
  else made.firstElementChild?.removeAttribute('data-step');
}

export class Rows {
  #count = 0;
  /** @type {Map<number, HTMLElement>} */
  #groups = new Map();
  #content = element('div', 'rows');
  #ruler = element('div', 'ruler');
  /** The last scroll position that is not news. */
  #knownTop = 0;

  /**
   * @param {HTMLElement} viewport
   * @param {RowSource} source
   */
  constructor(viewport, source) {
    this.viewport = viewport;
    this.source = source;
    viewport.append(this.#content);
    viewport.after(this.#ruler);
    viewport.addEventListener('scroll', () => {
      const top = viewport.scrollTop;
      this.#fill();
      if (top === this.#knownTop) return;
      this.#knownTop = top;
      // Near either end the eye moves to the edge, so that every row can be looked at.
      const [height, room] = [viewport.clientHeight, viewport.scrollHeight - viewport.clientHeight - top];
      const eye = Math.min(top, Math.max(height * EYE, height - room));
      source.scrolled(Math.min(this.#count - 1, Math.floor((top + eye) / ROW_HEIGHT)));
    });
    new ResizeObserver(() => this.#fill()).observe(viewport);
  }

  /**
   * Starts again with other rows.
   * @param {number} count
   * @param {number} columns The width of the longest, in characters.
   */
  reset(count, columns) {
    this.#count = count;
    this.#content.style.height = `${count * ROW_HEIGHT}px`;
    this.#content.style.width = `${columns}ch`;
    this.viewport.scrollTo(0, 0);
    this.#knownTop = 0;
    this.remake();
  }

  /** Makes the rows anew, where they are. */
  remake() {
    this.#groups.clear();
    this.#content.replaceChildren();
    this.#fill();
  }

  #fill() {
    const { scrollTop, clientHeight } = this.viewport;
    const groupAt = (/** @type {number} */ y) => Math.floor(y / ROW_HEIGHT / GROUP);
    const first = Math.max(0, groupAt(scrollTop) - SPARE_GROUPS);
    const last = Math.min(Math.ceil(this.#count / GROUP) - 1, groupAt(scrollTop + clientHeight) + SPARE_GROUPS);
    for (const [group, made] of this.#groups) {
      if (group >= first && group <= last) continue;
      made.remove();
      this.#groups.delete(group);
    }
    for (let group = last; group >= first; group--) {
      if (this.#groups.has(group)) continue;
      const made = element('div', 'group');
      made.style.top = `${group * GROUP * ROW_HEIGHT}px`;
      for (let row = group * GROUP; row < Math.min(this.#count, (group + 1) * GROUP); row++) {
        this.source.paint(made.appendChild(this.source.make(row)), row);
      }
      this.#content.insertBefore(made, this.#groups.get(group + 1) ?? null);
      this.#groups.set(group, made);
    }
  }

  paint() {
    for (const [group, made] of this.#groups) {
      [...made.children].forEach((child, at) =>
        this.source.paint(/** @type {HTMLElement} */ (child), group * GROUP + at),
      );
    }
  }

  /** @param {number} row */
  isVisible(row) {
    const top = row * ROW_HEIGHT - this.viewport.scrollTop;
    return top >= 0 && top + ROW_HEIGHT <= this.viewport.clientHeight;
  }

  /** @param {number} row */
  scrollTo(row) {
    this.viewport.scrollTop = row * ROW_HEIGHT - this.viewport.clientHeight * EYE;
    this.#knownTop = this.viewport.scrollTop;
    this.#fill();
  }

  /**
   * Scrolls only as needed to show a row, and a part of it.
   * @param {number} row
   * @param {(made: Element) => Element | null | undefined} findPart
   */
  reveal(row, findPart) {
    if (!this.isVisible(row)) this.scrollTo(row);
    const made = this.#groups.get(Math.floor(row / GROUP))?.children[row % GROUP];
    const mark = made && findPart(made);
    const left = mark ? mark.getBoundingClientRect().left - this.#content.getBoundingClientRect().left : 0;
    const { scrollLeft, clientWidth } = this.viewport;
    const margin = made?.firstElementChild?.clientWidth ?? 0;
    if (left < scrollLeft + margin || left > scrollLeft + clientWidth - ROW_HEIGHT) {
      this.viewport.scrollLeft = left < clientWidth * 0.8 ? 0 : left - clientWidth / 2;
    }
  }

  /**
   * Shows beside the scroll bar where some rows are.
   * @param {Record<string, Iterable<number>>} kinds The rows, by the class of their marks.
   */
  mark(kinds) {
    const marks = Object.entries(kinds).flatMap(([kind, rows]) => {
      const slots = new Set(Array.from(rows, (row) => Math.floor((row / this.#count) * RULER_SLOTS)));
      return Array.from(slots, (slot) => {
        const mark = element('i', kind);
        mark.style.top = `${(100 * slot) / RULER_SLOTS}%`;
        return mark;
      });
    });
    this.#ruler.replaceChildren(...(this.#count * ROW_HEIGHT > this.viewport.clientHeight ? marks : []));
  }
}
