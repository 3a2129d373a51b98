// The list of routes.

import { button, element, part, scrollWithin } from './dom.js';
import { hasOnlyFindings, index, openFile } from './library.js';
import { current, select } from './navigation.js';
import { targetOfFunction } from './selection.js';
/** @import { Route } from './types.js' */

/** @param {Route} route */
export function selectRoute(route) {
  select(targetOfFunction(route.program, route.file, route.line, route.function), { view: 'routes' });
}

/** Those that the selected function handles. */
export function selectedRoutes() {
  const { program, function: id, kind, file, span } = current.selected;
  if (kind === 'nothing') return [];
  if (id >= 0) return index.routes.filter((route) => route.program === program.id && route.function === id);
  // Without the code, a handler is known by its line.
  const line = program.source(file).lineOf(span?.start ?? 0);
  return index.routes.filter((route) => route.file === program.files[file] && route.line === line);
}

/** Without the code, the handlers on one line are selected together. @type {(a: Route, b: Route) => boolean} */
const isSameHandler = (a, b) => (hasOnlyFindings ? a.line === b.line : a.function === b.function);

/**
 * Selects the route after the present one, or before it.
 * @param {1 | -1} direction
 */
export function moveRoute(direction) {
  const present = selectedRoutes();
  // A handler with several routes is passed once, at the first of them.
  const isFirst = (/** @type {Route} */ route) =>
    route === index.routes.find((it) => it.file === route.file && isSameHandler(it, route));
  const at = index.routes.findIndex((route) => present.includes(route));
  const next =
    direction > 0 ? index.routes.slice(at + 1).find(isFirst) : index.routes.slice(0, Math.max(at, 0)).findLast(isFirst);
  if (next) select(targetOfFunction(next.program, next.file, next.line, next.function), { isStep: true });
}

export class RoutesPane {
  #list = part('routes', HTMLElement);

  constructor() {
    part('route-count', HTMLElement).textContent = String(index.routes.length);
    part('view-routes', HTMLButtonElement).hidden = index.routes.length === 0;
  }

  /** @param {Route} route */
  #makeRow(route) {
    const { method, path, handler, file, line } = route;
    const where = element('span', 'where', `${openFile(file).name}:${line}`);
    // A handler without a name of its own has a route as its label.
    const name = !handler.includes(' ') && element('span', 'handler', handler);
    return button('route', () => selectRoute(route), element('b', '', method), element('code', '', path), name, where);
  }

  render() {
    if (current.selected.place.manner.view !== 'routes') return;
    if (this.#list.childElementCount === 0) {
      index.routes.forEach((route) => this.#list.append(this.#makeRow(route)));
      if (index.routes.length === 0) this.#list.append(element('p', 'empty', 'No route was found.'));
    }
    const selected = selectedRoutes();
    const rows = index.routes.map((_, at) => this.#list.children[at]);
    const marked = rows.filter((row, at) => row.classList.toggle('current', selected.includes(index.routes[at])));
    if (!marked.some((row) => row === document.activeElement)) scrollWithin(this.#list, marked[0]);
  }
}
