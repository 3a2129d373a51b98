// The search box: files, functions, routes, findings and text across the page, and a line or an id in the present program.

import { count, element, part, shorten, unquoted } from './dom.js';
import { index, openFile } from './library.js';
import { current, select } from './navigation.js';
import { selectRoute } from './routes.js';
import { targetOfFunction } from './selection.js';

/** The results of each kind that are listed at first, and how many more the reader gets by asking. */
const [RESULTS_OF_A_KIND, MORE_RESULTS] = [20, 200];

/** @typedef {{ kind: string, text: string, where: string, choose: () => void }} Result Without a kind, it lists more. */
/** @typedef {{ noun: string, total: number, first: (limit: number) => Result[] }} Matches */

/**
 * @template Item
 * @param {string} kind
 * @param {Item[]} items
 * @param {(item: Item) => Omit<Result, 'kind'>} describe Only those that are listed are described.
 * @returns {Matches}
 */
function matches(kind, items, describe, noun = kind) {
  const first = (/** @type {number} */ limit) => items.slice(0, limit).map((item) => ({ kind, ...describe(item) }));
  return { noun, total: items.length, first };
}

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
 * A place such as `file.js:648` or `src/file.js:648:7`. The path may have fewer folders than the page's, or more.
 * @param {string} query
 */
function placeMatches(query) {
  const [, path, line, column = ''] = query.replaceAll('\\', '/').match(/^(?:\.\/)?(.+?):(\d+)(:\d+)?:?$/) ?? [];
  const endsWith = (/** @type {string} */ long, /** @type {string} */ short) =>
    `/${long}`.toLowerCase().endsWith(`/${short}`.toLowerCase());
  const isNamed = (/** @type {string} */ its) =>
    endsWith(its, path) || endsWith(path, its) || endsWith(its.replace(/\.\w+$/, ''), path);
  const named = path ? [...index.files.keys()].filter((file) => isNamed(index.files[file].path)) : [];
  const sources = named.map(openFile).filter((source) => Number(line) >= 1 && Number(line) <= source.lineCount);
  return matches(
    'line',
    sources,
    (source) => ({
      text: source.excerpt(Number(line)),
      where: `${source.path}:${line}`,
      choose: () => select({ file: source.path, at: line + column }),
    }),
    'place',
  );
}

/**
 * Functions by their labels. `owner.name` also finds those of the file `owner`, and `Class#name` is `Class.name`.
 * @param {string} query
 */
function functionMatches(query) {
  const wanted = query
    .toLowerCase()
    .replace(/\.prototype\.|(?<=\w)(?:#|::)/, '.')
    .replace(/\(\)$/, '');
  const [, owner, member] = wanted.match(/^([^.]+)\.([^.]+)$/) ?? [];
  const isInOwner = (/** @type {string} */ name, /** @type {number} */ file) =>
    name.split('.').at(-1) === member && `/${index.files[file].path}`.toLowerCase().includes(`/${owner}.`);
  const found = index.functions.filter(([label, file]) => {
    const name = label.toLowerCase();
    return name.includes(wanted) || (!!owner && isInOwner(name, file));
  });
  const isExact = (/** @type {string} */ label) => Number(`.${label.toLowerCase()}`.endsWith(`.${wanted}`));
  if (query) found.sort(([a], [b]) => isExact(b) - isExact(a) || a.length - b.length);
  return matches('function', found, ([text, file, line, id]) => ({
    text,
    where: `${index.files[file].path}:${line}`,
    choose: () => select(targetOfFunction(index.files[file].program, file, line, id)),
  }));
}

/**
 * The first match on each line, in the present file and then in the others.
 * @param {RegExp} pattern
 */
function textMatches(pattern) {
  const present = current.selected.program.files[current.selected.file];
  const toLineEnd = new RegExp(`${pattern.source}[^\\n]*`, 'gi');
  /** @type {[file: number, offset: number][]} */
  const found = [];
  for (const file of new Set([present, ...index.files.keys()])) {
    for (const match of index.files[file].text.matchAll(toLineEnd)) found.push([file, match.index]);
  }
  return matches(
    'text',
    found,
    ([file, offset]) => {
      const source = openFile(file);
      const line = source.lineOf(offset);
      const start = Math.max(source.start(line), offset - 40);
      return {
        text: source.text.slice(start, Math.min(source.end(line), start + 200)).trim(),
        where: `${source.path}:${line}`,
        choose: () => select({ file: source.path, at: source.position(offset) }),
      };
    },
    'line',
  );
}

/**
 * @param {string} query
 * @param {RegExp} pattern
 * @returns {Matches[]}
 */
function findMatches(query, pattern) {
  const routes = index.routes.filter(({ method, path }) => pattern.test(`${method} ${path}`));
  const files = index.files.filter(({ path }) => path && pattern.test(path));
  const findings = index.findings.map(({ rule, head }, at) => ({ at, head, text: `${rule}: ${unquoted(head.note)}` }));
  return [
    matches('exact', exactResults(query), (result) => result, 'place'),
    placeMatches(query),
    functionMatches(query),
    matches('route', routes, (route) => ({
      text: `${route.method} ${route.path}`,
      where: `${index.files[route.file].path}:${route.line}`,
      choose: () => selectRoute(route),
    })),
    matches('file', files, ({ path }) => ({ text: path, where: '', choose: () => select({ file: path }) })),
    matches(
      'finding',
      findings.filter(({ text }) => query && pattern.test(text)),
      ({ at, head, text }) => ({
        text,
        where: index.files[head.file].path + (head.region ? `:${head.region[0]}` : ''),
        choose: () => select({ finding: String(at + 1) }, { view: 'findings' }),
      }),
    ),
    ...(query ? [textMatches(pattern)] : []),
  ].filter(({ total }) => total > 0);
}

export class Search {
  #dialog = part('search', HTMLDialogElement);
  #input = part('query', HTMLInputElement);
  #list = part('results', HTMLElement);
  /** @type {Result[]} */
  #results = [];
  #active = 0;
  #pattern = /^/;
  /** @type {(Matches & { limit: number })[]} */
  #matches = [];

  constructor() {
    part('open-search', HTMLButtonElement).addEventListener('click', () => this.open());
    this.#input.addEventListener('input', () => this.#update());
    this.#input.addEventListener('keydown', (event) => {
      const direction = Number(event.key === 'ArrowDown') - Number(event.key === 'ArrowUp');
      if (event.isComposing || (direction === 0 && event.key !== 'Enter')) return;
      event.preventDefault();
      if (direction === 0) this.#choose(this.#active);
      else if (this.#results.length > 0)
        this.#activate((this.#active + direction + this.#results.length) % this.#results.length);
    });
  }

  open() {
    this.#dialog.showModal();
    this.#input.select();
    this.#update();
  }

  #update() {
    const query = this.#input.value.trim();
    this.#pattern = new RegExp(query.replace(/[\\^$.*+?()[\]{}|]/g, '\\$&'), 'i');
    this.#matches = findMatches(query, this.#pattern).map((it) => ({ ...it, limit: RESULTS_OF_A_KIND }));
    part('totals', HTMLElement).textContent = this.#matches.map(({ total, noun }) => count(total, noun)).join(', ');
    this.#show(0);
  }

  /**
   * Those of one kind that are listed, and a row that lists more if there are any.
   * @param {Matches & { limit: number }} some
   * @returns {Result[]}
   */
  #listed(some) {
    const { total, limit, noun, first } = some;
    const choose = () => (some.limit += MORE_RESULTS);
    const text = `Show more: ${limit} of ${count(total, noun)} are listed`;
    return total > limit ? [...first(limit), { kind: '', text, where: '', choose }] : first(limit);
  }

  /** @param {number} active */
  #show(active) {
    const [query, pattern] = [this.#input.value.trim(), this.#pattern];
    this.#results = this.#matches.flatMap((it) => this.#listed(it));
    const items = this.#results.map(({ kind, text, where }, at) => {
      const shown = shorten(text, 200);
      const start = shown.search(pattern);
      const match = start >= 0 && !!query && !!kind && element('mark', '', shown.slice(start, start + query.length));
      const code = match
        ? element('code', '', shown.slice(0, start), match, shown.slice(start + query.length))
        : element('code', '', shown);
      const item = element(
        'li',
        kind ? '' : 'more',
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
    this.#activate(active);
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
    if (!this.#results[at].kind) {
      this.#results[at].choose();
      this.#show(at);
      this.#input.focus();
      return;
    }
    this.#dialog.close();
    part('source', HTMLElement).focus();
    this.#results[at].choose();
  }
}
