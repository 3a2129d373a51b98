// The search box: files, functions, findings and text across the page, and a line or an id in the present program.

import { element, part, shorten } from './dom.js';
import { index, openFile } from './library.js';
import { current, select } from './navigation.js';

/** The results that are listed of each kind but text, and of all kinds. */
const [RESULTS_OF_A_KIND, RESULTS] = [20, 100];

/** @typedef {{ kind: string, text: string, where: string, choose: () => void }} Result */

/**
 * A line such as `12` or `12:5`, or an id such as `v12`.
 * @param {string} query
 * @returns {Result[]}
 */
function exactResults(query) {
  const { program, file } = current.selected;
  const source = program.source(file);
  const [, letter, digits, column] = query.match(/^([vbf:]?)(\d+)(:\d+)?$/) ?? [];
  const id = Number(digits);
  const pathOf = (/** @type {number} */ owner) => program.source(program.functions[owner].span[0]).path;
  if (letter === 'v' && id < program.valueCount) {
    const where = program.source(program.span(id).file).path;
    return [{ kind: 'value', text: program.instruction(id), where, choose: () => select({ value: `v${id}` }) }];
  } else if (letter === 'b' && id < program.blocks.length) {
    const where = pathOf(program.blocks[id].function);
    return [{ kind: 'block', text: program.blocks[id].header, where, choose: () => select({ block: `b${id}` }) }];
  } else if (letter === 'f' && id < program.functions.length) {
    const where = pathOf(id);
    return [
      { kind: 'function', text: program.functions[id].signature, where, choose: () => select({ function: `f${id}` }) },
    ];
  } else if ((letter === '' || letter === ':') && id >= 1 && id <= source.lineCount) {
    return [
      {
        kind: 'line',
        text: source.excerpt(id),
        where: `${source.path}:${id}`,
        choose: () => select({ at: id + (column ?? '') }),
      },
    ];
  }
  return [];
}

/**
 * The first match on each line, in the present file and then in the others.
 * @param {RegExp} pattern
 * @param {number} limit
 */
function textResults(pattern, limit) {
  const present = current.selected.program.files[current.selected.file];
  const everywhere = new RegExp(pattern, 'gi');
  /** @type {Result[]} */
  const results = [];
  for (const file of new Set([present, ...index.files.keys()])) {
    const { path, text } = index.files[file];
    for (let match; results.length < limit && (match = everywhere.exec(text));) {
      const [source, offset] = [openFile(file), match.index];
      const line = source.lineOf(offset);
      const start = Math.max(source.start(line), offset - 40);
      const shown = text.slice(start, Math.min(source.end(line), start + 200)).trim();
      results.push({
        kind: 'text',
        text: shown,
        where: `${path}:${line}`,
        choose: () => select({ file: path, at: source.position(offset) }),
      });
      everywhere.lastIndex = source.start(line + 1);
    }
  }
  return results;
}

/**
 * @param {string} query
 * @param {RegExp} pattern
 * @returns {Result[]}
 */
function findResults(query, pattern) {
  const first = /** @type {<Item>(items: Item[]) => Item[]} */ (items) =>
    items.slice(0, query ? RESULTS_OF_A_KIND : RESULTS / 2);
  const functions = index.functions.filter(([name]) => pattern.test(name));
  if (query) functions.sort((a, b) => a[0].length - b[0].length);
  const findings = [...index.findings.entries()].filter(
    ([, { rule, head }]) => query && pattern.test(`${rule} ${head.note}`),
  );
  const results = [
    ...exactResults(query),
    ...first(functions).map(([text, file, line, id]) => {
      const { path } = index.files[file];
      return {
        kind: 'function',
        text,
        where: `${path}:${line}`,
        choose: () => select({ file: path, function: `f${id}` }),
      };
    }),
    ...first(index.files.filter(({ path }) => pattern.test(path))).map(({ path }) => {
      return { kind: 'file', text: path, where: '', choose: () => select({ file: path }) };
    }),
    ...first(findings).map(([at, { rule, head }]) => {
      const where = index.files[head.file].path + (head.region ? `:${head.region[0]}` : '');
      return {
        kind: 'finding',
        text: `${rule}: ${head.note}`,
        where,
        choose: () => select({ finding: String(at + 1) }, { view: 'findings' }),
      };
    }),
  ];
  return query ? [...results, ...textResults(pattern, RESULTS - results.length)] : results;
}

export class Search {
  #dialog = part('search', HTMLDialogElement);
  #input = part('query', HTMLInputElement);
  #list = part('results', HTMLElement);
  /** @type {Result[]} */
  #results = [];
  #active = 0;

  constructor() {
    part('open-search', HTMLButtonElement).addEventListener('click', () => this.open());
    this.#input.addEventListener('input', () => this.#update());
    this.#input.addEventListener('keydown', (event) => {
      const direction = Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp');
      if (event.isComposing || (direction === 0 && event.key !== 'Enter')) return;
      event.preventDefault();
      if (direction === 0) this.#choose(this.#active);
      else this.#activate((this.#active + direction + this.#results.length) % this.#results.length);
    });
  }

  open() {
    this.#dialog.showModal();
    this.#input.select();
    this.#update();
  }

  #update() {
    const query = this.#input.value.trim();
    const pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    this.#results = findResults(query, pattern);
    const items = this.#results.map(({ kind, text, where }, at) => {
      const shown = shorten(text, 200);
      const start = shown.search(pattern);
      const match = start >= 0 && !!query && element('mark', '', shown.slice(start, start + query.length));
      const code = match
        ? element('code', '', shown.slice(0, start), match, shown.slice(start + query.length))
        : element('code', '', shown);
      const item = element(
        'li',
        '',
        element('span', 'kind', kind),
        code,
        element('span', 'where', element('bdi', '', where)),
      );
      item.id = `result-${at}`;
      item.role = 'option';
      item.addEventListener('click', () => this.#choose(at));
      return item;
    });
    this.#list.replaceChildren(...(items.length > 0 ? items : [element('li', 'empty', 'Nothing matches.')]));
    this.#activate(0);
  }

  /** @param {number} active */
  #activate(active) {
    this.#active = active;
    [...this.#list.children].forEach((item, at) => item.setAttribute('aria-selected', String(at === active)));
    this.#input.setAttribute('aria-activedescendant', `result-${active}`);
    this.#list.children[active]?.scrollIntoView({ block: 'nearest' });
  }

  /** @param {number} at */
  #choose(at) {
    if (!this.#results[at]) return;
    this.#dialog.close();
    part('source', HTMLElement).focus();
    this.#results[at].choose();
  }
}
