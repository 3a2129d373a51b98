// The strip under the panes: what is known of the selection, in three sections.

import { button, count, element, part, shorten } from './dom.js';
import { index, stepsOf } from './library.js';
import { adjust, current, pointOut, select } from './navigation.js';
import { HAS_RESULT, LISTED, MEANT, WRITTEN } from './program.js';
import { partition } from './text.js';
/** @import { Child } from './dom.js' */

/** How many are shown of a list's lines, of a row of links, and of a set of variables. */
const [LIST_LENGTH, CHIP_COUNT, NAME_COUNT] = [80, 24, 10];

/**
 * @param {string} id
 * @param {Child[]} heading
 * @param {Child[]} content
 */
function section(id, heading, ...content) {
  const made = element('section', '', element('h2', '', ...heading), element('div', 'content', ...content));
  made.id = id;
  return made;
}

/** @param {[string, Child][]} pairs Those without content are left out. */
function facts(pairs) {
  return element(
    'dl',
    '',
    ...pairs.flatMap(([name, content]) => (content ? [element('dt', '', name), element('dd', '', content)] : [])),
  );
}

/**
 * @template Item
 * @param {Item[]} items
 * @param {(item: Item) => Child} make
 * @param {'list' | 'chips'} style
 */
function some(items, make, style) {
  const limit = style === 'list' ? LIST_LENGTH : CHIP_COUNT;
  const rest =
    items.length > limit && element('span', 'more', `and ${(items.length - limit).toLocaleString('en')} more`);
  return items.length > 0 && element('div', style, ...items.slice(0, limit).map(make), rest);
}

const hint = (/** @type {string} */ text) => element('p', 'hint', text);
const code = (/** @type {string | null} */ text) => !!text && element('code', '', text);

/**
 * A list of variables. A long one is cut short until the reader asks for the rest.
 * @param {string | null} text
 * @param {string} none What to say if there are none.
 */
function variables(text, none) {
  const names = text?.split(', ') ?? [];
  if (names.length <= NAME_COUNT) return code(text) || none;
  const shown = element('span', '', code(names.slice(0, NAME_COUNT).join(', ')));
  shown.append(
    button('more', () => shown.replaceChildren(element('code', '', text)), `and ${names.length - NAME_COUNT} more`),
  );
  return shown;
}

/** @param {number} value */
function valueChip(value) {
  const { program } = current.selected;
  const name = program.is(value, HAS_RESULT) ? program.name(value) : program.get(value, 'operation').split(' ')[0];
  return button('chip', () => select({ value: `v${value}` }), shorten(name, 24));
}

/** @param {number} id */
function blockChip(id) {
  return button('chip', () => select({ block: `b${id}` }), current.selected.program.blocks[id].caption[0]);
}

/** @param {number} id */
function functionChip(id) {
  return button('chip', () => select({ function: `f${id}` }), current.selected.program.functions[id].label);
}

/**
 * A line of a list, which starts with where an instruction is.
 * @param {number} value
 * @param {() => void} action
 * @param {string} text
 * @param {string} remark
 */
function entry(value, action, text, remark = '') {
  const { program, file } = current.selected;
  const [own, line] = [program.values.file[value], program.lineOf(value)];
  const where = element('span', 'where', own === file ? String(line) : `${program.source(own).name}:${line}`);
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
function valueEntry(value, remark = '') {
  const { program } = current.selected;
  return entry(
    value,
    () => select({ value: `v${value}` }),
    program.instruction(value),
    remark || program.get(value, 'names'),
  );
}

function valueSection() {
  const { program, value, user, span } = current.selected;
  const { file, start, end } = program.span(value);
  const isMarked = span?.file === file && span.start === start && span.end === end && start < end;
  const isStep = isMarked && program.is(value, HAS_RESULT) && !program.is(value, MEANT);
  const position = button(
    'chip',
    () => select({ value: `v${value}` }),
    `${program.source(file).name}:${program.source(file).position(start)}`,
  );
  const number = program.values.number[value];
  const known = facts([
    ['Source', isStep && 'one step of the marked code, whose own value may differ'],
    ['Variable', code(program.get(value, 'names'))],
    ['Type', code(program.get(value, 'type'))],
    ['Constant', code(program.get(value, 'constant'))],
    ['Range', code(program.get(value, 'range'))],
    ['Range here', code(program.refinement(user, value)?.range ?? '')],
    ['Notes', program.get(value, 'notes')],
    [
      'Defined',
      element('div', 'chips', position, blockChip(program.blockOf[value]), functionChip(program.functionOf(value))),
    ],
    ['Operands', some([...new Set(program.operands(value))], valueChip, 'chips')],
    ['Used by', some(program.users(value), valueChip, 'chips')],
    ['Value number', number >= 0 && code(`n${number}`)],
  ]);
  return section(
    'about',
    [number < 0 ? 'Instruction' : 'Value', code(shorten(program.instruction(value), 200))],
    known,
  );
}

function equalSection() {
  const { equal, equalHere, alike, program, value } = current.selected;
  const distance = (/** @type {number} */ other) => Number(program.functionOf(other) !== program.functionOf(value));
  /** @type {[number, string][]} */
  const all = [];
  equalHere.forEach((other) => all.push([other, 'here, by a condition']));
  equal.toSorted((a, b) => distance(a) - distance(b)).forEach((other) => all.push([other, '']));
  alike.forEach((other) => all.push([other, 'the same number, on another path']));
  const list = some(all, ([other, remark]) => valueEntry(other, remark), 'list');
  const total = element('span', 'tally', String(equal.length + equalHere.length));
  return section(
    'equals',
    [element('i', 'swatch equal'), 'Equal values', total],
    list || hint('No other value is known to be equal to it.'),
  );
}

/** The command that prints the same slice, if there is one. */
function sliceCommand() {
  const { program, file, criterion, place } = current.selected;
  // The command looks for importers in the file's package, which may not be what the page was made from.
  const isSameProgram = file === 0 && (program.source(0).language === 'yak' || program.files.length === 1);
  if (!criterion || !isSameProgram) return '';
  const word = `${program.source(file).path}:${criterion}`;
  const quoted = /^[\w./][\w./:-]*$/.test(word) ? word : `'${word.replace(/^-/, './-').replaceAll("'", "'\\''")}'`;
  const { slice, follow, extent } = place.manner;
  const flags = [slice === 'forward' && '--forward', follow === 'data' && '--data-only', extent === 'whole' && '--all'];
  return ['ssalog slice', quoted, ...flags.filter(Boolean)].join(' ');
}

function sliceSection() {
  const { program, file, span, lines, slice, criteria, place } = current.selected;
  /** @type {(name: string, text: string, isOn: boolean, action: () => void) => HTMLElement} */
  const toggle = (name, text, isOn, action) => {
    const made = button('', action, text);
    made.id = `slice-${name}`;
    made.setAttribute('aria-pressed', String(isOn));
    return made;
  };
  const directions = ['Backward', 'Forward', 'Off'].map((text) => {
    const word = text.toLowerCase();
    return toggle(word, text, place.manner.slice === word, () => adjust({ slice: word }));
  });
  const isData = place.manner.follow === 'data';
  const dataOnly = toggle('data', 'Data only', isData, () => adjust({ follow: isData ? 'all' : 'data' }));
  const isWhole = place.manner.extent === 'whole';
  const whole = toggle('whole', 'Whole', isWhole, () => adjust({ extent: isWhole ? 'known' : 'whole' }));
  const heading = [
    element('i', 'swatch sliced'),
    'Slice',
    !!slice && element('span', 'tally', count(lines.length, 'line')),
    element('span', 'segments', ...directions),
    element('span', 'segments', dataOnly, whole),
  ];
  if (criteria.length === 0) return section('slice', heading, hint('No code that can run computes a value here.'));
  if (!slice)
    return section(
      'slice',
      heading,
      hint('Backward shows what may influence the selection, and forward what it may influence.'),
    );
  // The list is of the lines around the selection's own.
  const own = program.source(file).lineOf(span?.start ?? 0);
  const at = Math.min(
    lines.length - 1,
    partition(lines.length, (it) => (lines[it].file - file || lines[it].line - own) < 0),
  );
  const first = Math.max(0, Math.min(at - LIST_LENGTH / 2, lines.length - LIST_LENGTH));
  const make = (/** @type {typeof lines[0]} */ it) => {
    const made = entry(it.value, () => pointOut(it.value), program.source(it.file).excerpt(it.line));
    made.classList.toggle('nearest', it === lines[at]);
    made.classList.toggle('current', it.file === file && it.line === own);
    return made;
  };
  const list = some(lines.slice(first), make, 'list');
  if (list && first > 0) list.prepend(element('span', 'more', count(first, 'earlier line')));
  const command = sliceCommand();
  return section('slice', heading, list, command && element('code', 'command', command));
}

function functionSection() {
  const { program, function: id } = current.selected;
  const { signature, freeValues, sideEffects, traits, parent, flow } = program.functions[id];
  const none = traits.includes('may run unknown code') ? 'none known' : 'none';
  const known = facts([
    ['Free values', variables(freeValues, none)],
    ['Side effects', variables(sideEffects, `${none} on outer variables`)],
    ['Traits', traits.join(', ')],
    ['Inside', parent !== null && functionChip(parent)],
    ['Size', count(flow.boxes.length, 'block')],
  ]);
  return section('about-function', ['Function', code(signature)], known);
}

/** @param {boolean} outgoing */
function callSection(outgoing) {
  const { program, function: id } = current.selected;
  const calls = program.calls(id, outgoing);
  const make = (/** @type {typeof calls[0]} */ { call, other, isCallback }) =>
    entry(call, () => select({ value: `v${call}` }), program.functions[other].label, isCallback ? 'as a callback' : '');
  const none = outgoing
    ? 'It has no known call of a function of this program.'
    : 'No known call in this program runs it.';
  const heading = [outgoing ? 'Calls' : 'Called by', element('span', 'tally', String(calls.length))];
  return section(outgoing ? 'callees' : 'callers', heading, some(calls, make, 'list') || hint(none));
}

function blockSections() {
  const { program, block } = current.selected;
  const [dominators, dominated] = [program.dominators(block).slice(1), program.dominated(block).slice(1)];
  const flow = facts([
    ['Runs', code(program.blocks[block].header.match(/, ((?:again )?when .*)$/)?.[1] ?? '')],
    ['After', some(program.neighbours(block, false), blockChip, 'chips')],
    ['Before', some(program.neighbours(block, true), blockChip, 'chips')],
  ]);
  const dominance = facts([
    ['Dominated by', some(dominators, blockChip, 'chips') || 'no other block'],
    [
      'Dominates',
      some(
        dominated.sort((a, b) => a - b),
        blockChip,
        'chips',
      ) || 'no other block',
    ],
  ]);
  return [
    section('about', ['Block', code(program.blocks[block].caption[0])], flow),
    section('dominance', ['Dominance'], dominance),
    functionSection(),
  ];
}

function lineSection() {
  const { program, file, span, criteria } = current.selected;
  const line = program.source(file).lineOf(span?.start ?? 0);
  const listed = criteria
    .filter((value) => program.is(value, LISTED) && program.is(value, WRITTEN))
    .sort((a, b) => a - b);
  const list = some(listed, (value) => valueEntry(value), 'list');
  return section(
    'about',
    [`Line ${line}`, code(program.source(file).excerpt(line))],
    list || hint('No instruction starts on this line.'),
  );
}

function findingSection() {
  const { finding, step, path } = current.selected;
  const { rule, severity, description, head } = index.findings[finding];
  const known = facts([
    ['Message', head.note],
    ['Rule', description],
    [`Step ${step + 1} of ${path.length}`, path.length > 1 && stepsOf(index.findings[finding])[step].note],
  ]);
  return section('about-finding', ['Finding', element('span', `badge ${severity}`, severity), code(rule)], known);
}

function welcomeSection() {
  const text = current.selected.isLost
    ? 'The link names a place that this page does not have. It may be from a page of other sources.'
    : 'Click a value in the source or the SSA to see its type, the values equal to it, and its slice. Click a line number to slice the whole line.';
  return section('about', ['Nothing selected'], hint(text), hint('Press / to search, and ? for all the keys.'));
}

function sections() {
  const { kind, value, function: owner } = current.selected;
  const aboutFunction = owner < 0 ? [] : [functionSection()];
  switch (kind) {
    case 'value':
      return [valueSection(), equalSection(), sliceSection()];
    case 'line':
      return [lineSection(), ...aboutFunction, sliceSection()];
    case 'block':
      return blockSections();
    case 'function':
      return [...aboutFunction, callSection(false), callSection(true)];
    case 'finding':
      return value < 0 ? [findingSection()] : [valueSection(), ...aboutFunction, findingSection()];
    case 'nothing':
      return [welcomeSection(), ...aboutFunction, ...(owner < 0 ? [] : [callSection(true)])];
  }
}

export class Inspector {
  #strip = part('inspector', HTMLElement);

  render() {
    const focused = this.#strip.contains(document.activeElement) ? document.activeElement : null;
    this.#strip.replaceChildren(...sections());
    const [nearest, scroller] = ['.nearest', '#slice .content'].map((it) => this.#strip.querySelector(it));
    if (nearest instanceof HTMLElement) scroller?.scrollTo(0, nearest.offsetTop - scroller.clientHeight / 2);
    // The keyboard keeps its place, though the element that had it is gone.
    if (focused) (document.getElementById(focused.id) ?? this.#strip).focus();
  }
}
