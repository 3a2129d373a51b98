// Making elements. Text only ever becomes a text node, never markup.

/** @typedef {Node | string | false | null} Child */

/** What a reader could not see, or what would reorder the text around it. */
// oxlint-disable-next-line no-control-regex
export const UNPRINTABLE = /[\0-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/;

/**
 * The text with escapes in place of unprintable characters.
 * @param {string} text
 */
export function printable(text) {
  if (!UNPRINTABLE.test(text)) return text;
  const escape = (/** @type {string} */ c) => `\\u${c.charCodeAt(0).toString(16).padStart(4, '0')}`;
  return text.replace(new RegExp(UNPRINTABLE, 'g'), escape);
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} classes
 * @param {Child[]} children
 */
export function element(tag, classes = '', ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  for (const child of children) {
    if (child) made.append(typeof child === 'string' ? printable(child) : child);
  }
  return made;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
export function shape(tag, attributes, ...children) {
  const made = document.createElementNS('http://www.w3.org/2000/svg', tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, String(value));
  made.append(...children);
  return made;
}

/**
 * @param {string} classes
 * @param {() => void} action
 * @param {Child[]} children
 */
export function button(classes, action, ...children) {
  const made = element('button', classes, ...children);
  made.addEventListener('click', action);
  return made;
}

/**
 * An element of body.html.
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function part(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no #${id}`);
  return found;
}

/**
 * The number in a data attribute of the event's target or of an element around it, or -1.
 * @param {Event} event
 * @param {string} name
 */
export function dataAt(event, name) {
  const holder = event.target instanceof Element ? event.target.closest(`[data-${name}]`) : null;
  return Number(holder?.getAttribute(`data-${name}`) ?? -1);
}

/**
 * Writes only on a change, which spares the browser a new layout.
 * @param {Element} target
 * @param {string} classes
 */
export function setClasses(target, classes) {
  if (target.getAttribute('class') !== classes) target.setAttribute('class', classes);
}

/**
 * @param {number} number
 * @param {string} noun
 */
export function count(number, noun) {
  return `${number.toLocaleString('en')} ${noun}${number === 1 ? '' : 's'}`;
}

/**
 * @param {string} text
 * @param {number} limit
 */
export function shorten(text, limit) {
  return text.length > limit ? `${text.slice(0, limit).replace(/[\ud800-\udbff]$/, '')}…` : text;
}

/** Text between backticks, which may itself hold some, as a template literal does. */
const QUOTED_CODE = /(?<![^\s(])`(.+?)`(?=(?:'s)?[.,;:?)]*(?:\s|$))/;

/**
 * A message, with what it quotes in backticks set as code.
 * @param {string} text
 */
export function prose(text) {
  return element(
    'span',
    'prose',
    ...text.split(QUOTED_CODE).map((piece, at) => (at % 2 ? element('code', '', piece) : piece)),
  );
}

/**
 * A message for a place that has no styles.
 * @param {string} text
 */
export function unquoted(text) {
  return text.split(QUOTED_CODE).join('');
}

/**
 * Scrolls a list as far as needed to show a part of it. Unlike `scrollIntoView`, this leaves the window where it is.
 * @param {Element} list
 * @param {Element | null | undefined} inner
 */
export function scrollWithin(list, inner) {
  if (!inner) return;
  const [frame, { top, bottom }] = [list.getBoundingClientRect(), inner.getBoundingClientRect()];
  list.scrollTop += Math.min(top - frame.top, Math.max(0, bottom - frame.bottom));
}

/**
 * Runs an action on a choice in a picker, and hands the keyboard on to a pane.
 * A reader who steps through the choices with the arrows keeps it.
 * @param {HTMLSelectElement} picker
 * @param {HTMLElement} pane
 * @param {() => void} action
 */
export function onPick(picker, pane, action) {
  let isStepping = false;
  picker.addEventListener('keydown', (event) => (isStepping = event.key.startsWith('Arrow') && !event.altKey));
  for (const type of ['keyup', 'pointerdown']) picker.addEventListener(type, () => (isStepping = false));
  picker.addEventListener('change', () => {
    action();
    if (!isStepping) pane.focus({ preventScroll: true });
  });
}
