// The pieces of which the inspector's sections are made.

import { button, element, shorten } from './dom.js';
import { current, select } from './navigation.js';
import { HAS_RESULT } from './program.js';
/** @import { Program } from './program.js' */
/** @import { Child } from './dom.js' */

/** How many are shown of a list's lines, of a row of links, and of a set of variables. */
export const LIST_LENGTH = 80;
const [CHIP_COUNT, NAME_COUNT] = [24, 10];
/** How many more a click shows. */
const MORE_AT_ONCE = 500;

/**
 * @param {string} id
 * @param {Child[]} heading
 * @param {Child[]} content
 */
export function section(id, heading, ...content) {
  const made = element('section', '', element('h2', '', ...heading), element('div', 'content', ...content));
  made.id = id;
  return made;
}

/** @param {[string, Child][]} pairs Those without content are left out. */
export function facts(pairs) {
  return element(
    'dl',
    '',
    ...pairs.flatMap(([name, content]) => (content ? [element('dt', '', name), element('dd', '', content)] : [])),
  );
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} make
 * @param {'list' | 'chips'} style
 */
export function some(items, make, style) {
  const limit = style === 'list' ? LIST_LENGTH : CHIP_COUNT;
  const rest = more(items.slice(limit), make, (number) => `and ${number} more`);
  return items.length > 0 && element('div', style, ...items.slice(0, limit).map(make), rest);
}

/**
 * A button that gives way to the items that a list has left out.
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => HTMLElement} make
 * @param {(number: string) => string} wording
 * @param {boolean} isBefore They come before those that are shown.
 * @returns {HTMLElement | false}
 */
export function more(items, make, wording, isBefore = false) {
  const show = () => {
    const cut = isBefore ? Math.max(0, items.length - MORE_AT_ONCE) : MORE_AT_ONCE;
    const [early, late] = [items.slice(0, cut), items.slice(cut)];
    const shown = (isBefore ? late : early).map(make);
    const rest = more(isBefore ? early : late, make, wording, isBefore) || '';
    made.replaceWith(...(isBefore ? [rest, ...shown] : [...shown, rest]));
    shown.at(isBefore ? -1 : 0)?.focus();
  };
  const made = button('more', show, wording(items.length.toLocaleString('en')));
  return items.length > 0 && made;
}

export const hint = (/** @type {string} */ text) => element('p', 'hint', text);
export const code = (/** @type {string | null} */ text) => !!text && element('code', '', text);

/**
 * A list of variables. A long one is cut short until the reader asks for the rest.
 * @param {string | null} text
 * @param {string} none What to say if there are none.
 */
export function variables(text, none) {
  const names = text?.split(', ') ?? [];
  if (names.length <= NAME_COUNT) return code(text) || none;
  const shown = element('span', '', code(names.slice(0, NAME_COUNT).join(', ')));
  shown.append(
    button('more', () => shown.replaceChildren(element('code', '', text)), `and ${names.length - NAME_COUNT} more`),
  );
  return shown;
}

/** @param {number} value */
export function valueChip(value) {
  const { program } = current.selected;
  const name = program.is(value, HAS_RESULT) ? program.name(value) : program.get(value, 'operation').split(' ')[0];
  return button('chip', () => select({ value: `v${value}` }), shorten(name, 24));
}

/** @param {number} id */
export function blockChip(id) {
  return button('chip', () => select({ block: `b${id}` }), current.selected.program.blocks[id].caption[0]);
}

/** @param {number} id */
export function functionChip(id) {
  return button('chip', () => select({ function: `f${id}` }), current.selected.program.functions[id].label);
}

/**
 * A line of a list, which starts with where an instruction is.
 * @param {number} value
 * @param {() => void} action
 * @param {string} text
 * @param {Child} remark
 * @param {Program} program The instruction's.
 */
export function entry(value, action, text, remark = '', program = current.selected.program) {
  const shown = current.selected.program.files[current.selected.file];
  const [own, line] = [program.values.file[value], program.lineOf(value)];
  const where = element(
    'span',
    'where',
    program.files[own] === shown ? String(line) : `${program.source(own).name}:${line}`,
  );
  return button(
    'entry',
    action,
    where,
    element('code', '', shorten(text, 160)),
    remark && element('span', 'remark', remark),
  );
}

/**
 * @param {number} value
 * @param {string} remark
 */
export function valueEntry(value, remark = '') {
  const { program } = current.selected;
  return entry(
    value,
    () => select({ value: `v${value}` }),
    program.instruction(value),
    remark || program.get(value, 'names'),
  );
}
