// The pane of SSA: the functions of one file, as `ssalog ir` lists them.

import { dataAt, element, part, setClasses, shorten } from './dom.js';
import { current, follow, hover, select } from './navigation.js';
import { HAS_RESULT, INLINE, LISTED, WRITTEN } from './program.js';
import { Rows, showStep } from './rows.js';
/** @import { Program } from './program.js' */

/** Characters of an instruction, and of the remarks on it, that are shown. */
const CODE_WIDTH = 300;
const REMARK_WIDTH = 160;
/** As in code.css: the column of the remarks, and what the gutter and the indentation take. */
const REMARK_COLUMN = 38;
const LEAD_COLUMNS = 14;

/** A string, a word, or one other character. */
const CODE_TOKENS = /"(?:\\.|[^"\\])*"?|[\p{L}\p{N}_$]+(?:-\p{L}+)*|[^]/uy;

/** @typedef {{ kind: 'function' | 'fact' | 'block' | 'value' | 'gap', id: number, text: string }} ListingRow */

/**
 * An element that selects something when it is clicked.
 * @param {'value' | 'block' | 'function'} kind
 * @param {number} id
 * @param {string} text
 */
function reference(kind, id, text, style = `${kind}-name`) {
  const made = element('span', style, text);
  made.dataset[kind] = String(id);
  made.dataset.style = style;
  return made;
}

/**
 * A line of the listing, with its operands, blocks and functions made into references.
 * @param {Program} program
 * @param {string} text
 * @param {number[]} operands
 * @param {number} owner The function that it is in.
 */
function linked(program, text, operands, owner) {
  const literals = operands.filter((it) => program.is(it, INLINE));
  const pieces = [];
  for (let at = 0; at < text.length;) {
    CODE_TOKENS.lastIndex = at;
    const token = CODE_TOKENS.exec(text)?.[0] ?? text[at];
    const isHere = (/** @type {string} */ name) =>
      name.length >= token.length && text.startsWith(name, at) && !/[\p{L}\p{N}_$]/u.test(text[at + name.length] ?? '');
    const literal = text[at - 1] === '.' ? -1 : literals.findIndex((it) => isHere(program.name(it)));
    const [, letter, digits] = (text[at - 1] !== '.' && token.match(/^([vbf])(\d+)$/)) || [];
    const id = Number(digits);
    /** @type {Node | string} */
    let piece = token;
    let length = token.length;
    if (literal >= 0) {
      const [value] = literals.splice(literal, 1);
      const name = program.name(value);
      length = name.length;
      piece = reference(
        'value',
        value,
        name,
        /^["']/.test(name) ? 'string' : program.get(value, 'constant') ? 'number' : 'global',
      );
    } else if (letter === 'v' && operands.includes(id)) piece = reference('value', id, token);
    else if (letter === 'b' && program.blocks[id]?.function === owner) piece = reference('block', id, token);
    else if (letter === 'f' && text.startsWith('closure ') && at > 'closure '.length && program.functions[id])
      piece = reference('function', id, token);
    else if (at === 0 && /^[a-z-]{2,}$/.test(token)) piece = element('span', 'keyword', token);
    pieces.push(piece);
    at += length;
  }
  return pieces;
}

/**
 * @param {Program} program
 * @param {number} value
 */
function remarksOn(program, value) {
  const typed = [program.get(value, 'names'), program.get(value, 'type')].filter(Boolean).join(': ');
  const constant =
    program.is(value, INLINE) || program.get(value, 'constant') === program.get(value, 'type')
      ? ''
      : program.get(value, 'constant');
  const remarks = [
    constant ? `${typed} = ${shorten(constant, 40)}` : typed,
    program.get(value, 'range'),
    program.get(value, 'notes'),
  ];
  return shorten(remarks.filter(Boolean).join(' · '), REMARK_WIDTH);
}

export class ListingPane {
  #viewport = part('listing', HTMLElement);
  /** @type {Program | undefined} */
  #program;
  #file = -1;
  /** @type {ListingRow[]} */
  #lines = [];
  /** @type {Map<string, number>} The row of each function, block and instruction, by its name. */
  #rowsByName = new Map();
  /** @type {Map<number, string>} The class of each value that the selection marks. */
  #marks = new Map();
  /** @type {Map<number, number>} The step of the selected finding at each instruction. */
  #steps = new Map();
  #chosenRow = -1;
  #rows = new Rows(this.#viewport, {
    make: (row) => this.#makeRow(this.#lines[row]),
    paint: (made, row) => this.#paintRow(made, row),
    scrolled: (row) => this.#lead(row),
  });

  constructor() {
    this.#viewport.addEventListener('click', (event) => this.#click(event));
    this.#viewport.addEventListener('pointerover', (event) => hover(dataAt(event, 'value')));
    this.#viewport.addEventListener('pointerleave', () => hover(-1));
  }

  /** @param {MouseEvent} event */
  #click(event) {
    const holder =
      event.target instanceof Element && event.target.closest('[data-value], [data-block], [data-function]');
    if (!(holder instanceof HTMLElement) || getSelection()?.isCollapsed === false) return;
    const { value, block } = holder.dataset;
    const user = holder.closest('.row')?.getAttribute('data-value');
    if (value) select({ value: `v${value}`, user: user && user !== value ? `v${user}` : undefined });
    else select(block ? { block: `b${block}` } : { function: `f${holder.dataset.function}` });
  }

  /** @param {number} row */
  #lead(row) {
    if (!current.isLinked || this.#rows.isVisible(this.#chosenRow)) return;
    const { program } = current.selected;
    const next = this.#lines.slice(row, row + 50).find(({ kind, id }) => kind === 'value' && program.is(id, WRITTEN));
    if (next) follow(next.id, this);
  }

  /** @param {ListingRow} row */
  #makeRow({ kind, id, text }) {
    const { program } = current.selected;
    const gutter = element('span', 'gutter', kind === 'value' && program.is(id, WRITTEN) && String(program.lineOf(id)));
    const made = element('div', '', gutter);
    if (kind === 'value') {
      const operation = shorten(program.get(id, 'operation'), CODE_WIDTH);
      const result = program.is(id, HAS_RESULT) ? [reference('value', id, `v${id}`), ' = '] : [];
      const pieces = linked(program, operation, program.operands(id), program.functionOf(id));
      made.append(element('span', 'code', ...result, ...pieces), element('span', 'remark', remarksOn(program, id)));
    } else if (kind === 'block') {
      const values = Array.from(text.matchAll(/\bv(\d+)\b/g), (it) => Number(it[1])).filter(
        (it) => it < program.valueCount,
      );
      made.append(element('span', 'code', ...linked(program, text, values, program.blocks[id].function)));
    } else if (kind === 'function') {
      const { signature, traits } = program.functions[id];
      const title = element(
        'span',
        'code',
        element('span', 'keyword', 'function'),
        ' ',
        reference('function', id, `f${id}`),
        ` ${signature}`,
      );
      made.append(title, element('span', 'remark', traits.join(' · ')));
    } else made.append(element('span', 'code', text));
    if (kind !== 'gap') made.dataset[kind === 'fact' ? 'function' : kind] = String(id);
    return made;
  }

  /**
   * @param {HTMLElement} made
   * @param {number} row
   */
  #paintRow(made, row) {
    const { program, slice, kind: selectedKind, block, value: chosen } = current.selected;
    const { kind, id } = this.#lines[row];
    const isValue = kind === 'value';
    const classes = [
      `row of-${kind}`,
      isValue && slice?.[id] && 'sliced',
      isValue && selectedKind === 'block' && program.blockOf[id] === block && 'within',
      row === this.#chosenRow && 'current',
    ];
    setClasses(made, classes.filter(Boolean).join(' '));
    showStep(made, isValue ? this.#steps.get(id) : undefined);
    for (const token of made.querySelectorAll('[data-value]')) {
      const value = Number(token.getAttribute('data-value'));
      const mark = value === chosen && row === this.#chosenRow ? 'chosen' : this.#marks.get(value);
      setClasses(
        token,
        [token.getAttribute('data-style'), mark, value === current.hovered && 'hovered'].filter(Boolean).join(' '),
      );
    }
  }

  /**
   * Lists the file of a function, unless that is listed already.
   * @param {number} owner
   */
  #list(owner) {
    const { program } = current.selected;
    const file = program.functions[owner]?.span[0] ?? 0;
    if (program === this.#program && file === this.#file) return false;
    [this.#program, this.#file, this.#lines] = [program, file, []];
    this.#rowsByName.clear();
    let longest = 0;
    /** @type {(kind: ListingRow['kind'], id: number, text: string, width?: number) => void} */
    const add = (kind, id, text, width = text.length) => {
      if (kind !== 'fact' && kind !== 'gap') this.#rowsByName.set(kind[0] + id, this.#lines.length);
      this.#lines.push({ kind, id, text });
      longest = Math.max(longest, width);
    };
    for (const id of program.functionsOf(file)) {
      const { signature, freeValues, sideEffects } = program.functions[id];
      add('function', id, '', signature.length + REMARK_COLUMN);
      if (freeValues) add('fact', id, shorten(`free values: ${freeValues}`, CODE_WIDTH));
      if (sideEffects) add('fact', id, shorten(`side effects: ${sideEffects}`, CODE_WIDTH));
      for (const block of program.blocksOf(id)) {
        add('block', block, shorten(program.blocks[block].header, CODE_WIDTH));
        for (const value of program.valuesOf(block).filter((it) => program.is(it, LISTED))) {
          add('value', value, '', Math.min(CODE_WIDTH, program.get(value, 'operation').length) + REMARK_COLUMN);
        }
      }
      add('gap', -1, '');
    }
    if (this.#lines.length === 0) add('gap', -1, 'This file was not analysed. The findings say why.');
    this.#chosenRow = -1;
    this.#rows.reset(this.#lines.length, longest + LEAD_COLUMNS);
    return true;
  }

  #markSelection() {
    const { program, kind, value, instruction, block, equal, equalHere, alike, slice, path, step } = current.selected;
    const name =
      kind === 'function' ? `f${current.selected.function}` : kind === 'block' ? `b${block}` : `v${instruction}`;
    this.#chosenRow = this.#rowsByName.get(name) ?? -1;
    this.#marks = new Map();
    alike.forEach((other) => this.#marks.set(other, 'alike'));
    [...equal, ...equalHere].forEach((other) => this.#marks.set(other, 'equal'));
    this.#marks.set(value, 'same');
    this.#steps.clear();
    for (const at of path.length > 1 ? [...path.keys(), step] : []) {
      if (path[at].value >= 0) this.#steps.set(program.host(path[at].value), at + 1);
    }
    this.#rows.paint();
    this.#rows.mark({
      sliced: this.#lines.flatMap(({ kind, id }, row) => (kind === 'value' && slice?.[id] ? row : [])),
      equal: equal.flatMap((other) => this.#rowsByName.get(`v${program.host(other)}`) ?? []),
      chosen: this.#chosenRow < 0 ? [] : [this.#chosenRow],
    });
  }

  /** @param {boolean} moved */
  render(moved) {
    if (moved) this.#list(current.selected.function);
    this.#markSelection();
    if (moved && this.#chosenRow >= 0) this.#rows.reveal(this.#chosenRow, (made) => made.querySelector('.chosen'));
  }

  hover() {
    this.#rows.paint();
  }

  /** @param {number} value */
  follow(value) {
    const { program } = current.selected;
    if (this.#list(program.functionOf(value))) this.#markSelection();
    const row = this.#rowsByName.get(`v${program.host(value)}`);
    if (row !== undefined) this.#rows.scrollTo(row);
  }
}
