// The pane of source text.

import { UNPRINTABLE, button, dataAt, element, onPick, part, printable, setClasses, unquoted } from './dom.js';
import { index, spanOfStep } from './library.js';
import { goToCallee } from './moves.js';
import { current, follow, hover, select } from './navigation.js';
import { MEANT, WRITTEN } from './program.js';
import { Rows, showStep } from './rows.js';
import { meaningAt, spanOfMention, targetIn } from './selection.js';
import { SYNTAX_CLASSES } from './syntax.js';
import { TOKENS } from './text.js';
/** @import { Program } from './program.js' */
/** @import { Span } from './types.js' */

/** Characters of a line that are shown at once. */
const LINE_WINDOW = 1000;
/** A longer expression is marked on its first line only. */
const MARKED_LINES = 6;
const GUTTER_COLUMNS = 12;

/** The marks of a character, as bits, and the style of each. */
const [CHOSEN, SAME, EQUAL, ALIKE, ON_PATH, REPORTED, HOVERED] = [1, 2, 4, 8, 16, 32, 64];
const MARK_CLASSES = ['chosen', 'same', 'equal', 'alike', 'on-path', 'reported', 'hovered'];

const folderOf = (/** @type {string} */ path) => path.slice(0, path.lastIndexOf('/') + 1);

/** @type {(severity: string, other: string) => boolean} */
const isGraver = (severity, other) => severity !== other && (severity === 'error' || other === 'note');

export class SourcePane {
  #viewport = part('source', HTMLElement);
  #picker = part('file', HTMLSelectElement);
  /** @type {Program | undefined} */
  #program;
  #file = 0;
  #marks = new Uint8Array();
  /** @type {Span[]} */
  #hovered = [];
  /** @type {Set<number>} */
  #tintedLines = new Set();
  /** @type {Map<number, number>} The gravest finding on each line. */
  #findings = new Map();
  /** @type {Map<number, number>} The step of the selected finding on each line. */
  #steps = new Map();
  #chosenLine = 0;
  /** The offset that the window on a long line is around. */
  #focus = 0;
  #rows = new Rows(this.#viewport, {
    make: (row) => this.#makeLine(row + 1),
    paint: (made, row) => this.#paintLine(made, row + 1),
    scrolled: (row) => this.#lead(row + 1),
  });

  constructor() {
    this.#fillPicker();
    onPick(this.#picker, this.#viewport, () => select({ file: this.#picker.value }));
    this.#viewport.addEventListener('click', (event) => this.#click(event));
    this.#viewport.addEventListener('pointerover', (event) => {
      const offset = dataAt(event, 'offset');
      hover(offset < 0 ? -1 : (meaningAt(current.selected.program, this.#file, offset)?.value ?? -1));
    });
    this.#viewport.addEventListener('pointerleave', () => hover(-1));
  }

  /** The files are listed under their folders, so that the picker needs room only for a name. */
  #fillPicker() {
    /** @type {Map<string, HTMLElement>} */
    const groups = new Map([['', this.#picker]]);
    for (const { path } of index.files) {
      const folder = folderOf(path);
      const group =
        groups.get(folder) ??
        this.#picker.appendChild(Object.assign(element('optgroup'), { label: printable(folder) }));
      groups.set(folder, group);
      group.appendChild(element('option', '', path.slice(folder.length))).value = path;
    }
  }

  get #source() {
    return current.selected.program.source(this.#file);
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const [offset, line] = [dataAt(event, 'offset'), dataAt(event, 'line')];
    // Dragging selects text, to copy it.
    if (line < 0 || getSelection()?.isCollapsed === false) return;
    if (event.target instanceof HTMLButtonElement) return;
    const at = offset < 0 ? String(line) : this.#source.position(offset);
    select({ ...targetIn(current.selected.program, this.#file), at });
    if (event.ctrlKey || event.metaKey) goToCallee();
  }

  /** @param {number} line */
  #lead(line) {
    if (!current.isLinked || this.#rows.isVisible(this.#chosenLine - 1)) return;
    const rest = { file: this.#file, start: this.#source.start(line), end: Infinity };
    current.selected.program.startingIn(rest, 1).forEach((value) => follow(value, this));
  }

  /** @param {number} line */
  #makeLine(line) {
    const source = this.#source;
    const [first, last] = [source.start(line), source.end(line)];
    const isFar = this.#focus <= last && this.#focus - first > LINE_WINDOW / 2 && last - first > LINE_WINDOW;
    const start = isFar ? this.#focus - LINE_WINDOW / 4 : first;
    const end = Math.min(last, start + LINE_WINDOW);
    const code = element('span', 'code', start > first && element('i', 'cut', '…'));
    for (const { 0: text, index: at } of source.text.slice(start, end).matchAll(TOKENS)) {
      const token = code.appendChild(document.createElement('span'));
      token.textContent = printable(text);
      token.dataset.offset = String(start + at);
      if (UNPRINTABLE.test(text)) token.title = 'An unprintable character';
    }
    if (end < last) code.append(element('i', 'cut', `… ${last - end} more characters`));
    const made = element('div', '', element('span', 'gutter', this.#flag(line), String(line)), code);
    made.dataset.line = String(line);
    return made;
  }

  /** @param {number} line */
  #flag(line) {
    const number = this.#findings.get(line);
    if (number === undefined) return null;
    const { severity, head, flow } = index.findings[number];
    const target = { finding: String(number + 1), step: String(Math.max(1, flow.length)) };
    const flag = button(`flag ${severity}`, () => select(target, { view: 'findings' }));
    flag.title = printable(unquoted(head.note));
    flag.tabIndex = -1;
    return flag;
  }

  /**
   * @param {HTMLElement} made
   * @param {number} line
   */
  #paintLine(made, line) {
    const tint = current.selected.slice ? ' sliced' : ' within';
    setClasses(made, `row${this.#tintedLines.has(line) ? tint : ''}${line === this.#chosenLine ? ' current' : ''}`);
    showStep(made, this.#steps.get(line));
    const syntax = this.#source.classes;
    for (const token of made.querySelectorAll('[data-offset]')) {
      const offset = Number(token.getAttribute('data-offset'));
      const marks = this.#marks[offset];
      const classes = marks ? MARK_CLASSES.filter((_, bit) => marks & (1 << bit)).join(' ') : '';
      setClasses(token, classes ? `${SYNTAX_CLASSES[syntax[offset]]} ${classes}` : SYNTAX_CLASSES[syntax[offset]]);
    }
  }

  /**
   * The text of a value, and the names that stand for it.
   * @param {number} value
   */
  #spansOf(value) {
    const { program } = current.selected;
    const names = program.mentionsOf(value).map(spanOfMention);
    return program.is(value, MEANT) ? [program.span(value), ...names] : names;
  }

  /**
   * @param {Span[]} spans
   * @param {number} mark
   */
  #toggle(spans, mark, isOn = true) {
    const source = this.#source;
    for (const { start, end } of spans.filter(({ file }) => file === this.#file)) {
      const line = source.lineOf(start);
      const last = source.lineOf(end) - line < MARKED_LINES ? end : source.end(line);
      for (let at = start; at < last; at++) this.#marks[at] = isOn ? this.#marks[at] | mark : this.#marks[at] & ~mark;
    }
  }

  /** Works out what the selection marks in the file that is shown. */
  #markSelection() {
    const { program, kind, span, value, equal, equalHere, alike, lines, path, block, step } = current.selected;
    const source = this.#source;
    const linesOf = (/** @type {Span[]} */ spans) =>
      spans.filter(({ file }) => file === this.#file).map(({ start }) => source.lineOf(start));
    this.#marks = new Uint8Array(source.text.length);
    this.#hovered = [];
    this.#findings.clear();
    index.findings.forEach(({ head, severity }, number) => {
      if (head.file !== program.files[this.#file] || !head.region) return;
      const flagged = index.findings[this.#findings.get(head.region[0]) ?? -1];
      if (!flagged || isGraver(severity, flagged.severity)) this.#findings.set(head.region[0], number);
      this.#toggle([spanOfStep(program, head)], REPORTED);
    });
    const equals = [...equal, ...equalHere].flatMap((other) => this.#spansOf(other));
    this.#toggle(equals, EQUAL);
    this.#toggle(
      alike.flatMap((other) => this.#spansOf(other)),
      ALIKE,
    );
    this.#toggle(
      path.map((it) => it.span),
      ON_PATH,
    );
    if (kind === 'value') this.#toggle(this.#spansOf(value), SAME);
    if (span) this.#toggle([span], CHOSEN);
    this.#chosenLine = span?.file === this.#file ? source.lineOf(span.start) : 0;

    this.#steps.clear();
    for (const at of path.length > 1 ? [...path.keys(), step] : []) {
      linesOf([path[at].span]).forEach((line) => this.#steps.set(line, at + 1));
    }
    const inBlock = kind === 'block' ? program.valuesOf(block).filter((it) => program.is(it, WRITTEN)) : [];
    const sliced = lines.filter(({ file }) => file === this.#file).map(({ line }) => line);
    this.#tintedLines = new Set([...sliced, ...linesOf(inBlock.map((it) => program.span(it)))]);
    return { sliced, equal: linesOf(equals), reported: [...this.#findings.keys()], chosen: [this.#chosenLine] };
  }

  /**
   * Shows a file with the marks of the selection.
   * @param {number} file
   */
  #show(file) {
    const { program } = current.selected;
    const isNew = program !== this.#program || file !== this.#file;
    this.#program = program;
    this.#file = file;
    const marked = Object.entries(this.#markSelection());
    const source = this.#source;
    if (isNew) {
      const longest = source.starts.reduce((most, start, row) => Math.max(most, source.end(row + 1) - start), 0);
      this.#picker.value = source.path;
      this.#picker.title = printable(source.path);
      part('folder', HTMLElement).textContent = printable(folderOf(source.path));
      this.#focus = 0;
      this.#rows.reset(source.lineCount, Math.min(longest, LINE_WINDOW) + GUTTER_COLUMNS);
    } else this.#rows.paint();
    const toRows = (/** @type {number[]} */ lines) => lines.filter((line) => line > 0).map((line) => line - 1);
    this.#rows.mark(Object.fromEntries(marked.map(([kind, lines]) => [kind, toRows(lines)])));
  }

  /**
   * The row of an offset. If the window on a long line hides the offset, the window moves.
   * @param {number} offset
   */
  #rowFor(offset) {
    const source = this.#source;
    const line = source.lineOf(offset);
    const isLong = source.end(line) - source.start(line) > LINE_WINDOW;
    if (isLong && !this.#viewport.querySelector(`[data-offset="${offset}"]`)) {
      this.#focus = offset;
      this.#rows.remake();
    }
    return line - 1;
  }

  /** @param {boolean} moved */
  render(moved) {
    const { file, span, kind } = current.selected;
    this.#show(moved ? file : this.#file);
    if (!moved || !span) return;
    // Where the panes stand one under another, this one may have been scrolled away.
    if (kind === 'finding') this.#viewport.scrollIntoView({ block: 'nearest' });
    const isAtOrAfter = (/** @type {Element} */ token) =>
      Number(token.getAttribute('data-offset')) + token.textContent.length > span.start &&
      token.textContent.trim() !== '';
    this.#rows.reveal(this.#rowFor(span.start), (made) =>
      [...made.querySelectorAll('[data-offset]')].find(isAtOrAfter),
    );
  }

  hover() {
    this.#toggle(this.#hovered, HOVERED, false);
    this.#hovered = current.hovered < 0 ? [] : this.#spansOf(current.hovered);
    this.#toggle(this.#hovered, HOVERED);
    this.#rows.paint();
  }

  /** @param {number} value */
  follow(value) {
    const { file, start } = current.selected.program.span(value);
    if (file !== this.#file) this.#show(file);
    this.#rows.scrollTo(this.#rowFor(start));
  }
}
