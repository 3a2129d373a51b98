// The list of findings. The one that is selected opens, and its path can be walked.

import { button, count, element, part, setClasses, shorten } from './dom.js';
import { index, openFile, stepsOf } from './library.js';
import { current, select } from './navigation.js';
/** @import { Step } from './types.js' */

/** Findings that are listed at once. */
const PAGE_SIZE = 200;

/**
 * Selects the finding after the present one, or before it.
 * @param {1 | -1} direction
 */
export function moveFinding(direction) {
  const [{ finding }, { length }] = [current.selected, index.findings];
  const next = finding < 0 && direction < 0 ? length - 1 : (finding + direction + length) % length;
  if (length > 0) select({ finding: String(next + 1) }, { view: 'findings', isStep: true });
}

/**
 * Selects the next step of the present finding, or the one before.
 * @param {1 | -1} direction
 */
export function moveStep(direction) {
  const { finding, step, path } = current.selected;
  if (path[step + direction])
    select({ finding: String(finding + 1), step: String(step + direction + 1) }, { isStep: true });
}

/** @param {Step} step */
function whereIs({ file, region }) {
  const { path } = index.files[file];
  const made = element(
    'span',
    'where',
    shorten(path.slice(path.lastIndexOf('/') + 1), 18) + (region ? `:${region[0]}` : ''),
  );
  made.title = path;
  return made;
}

export class FindingsPane {
  #list = part('findings', HTMLElement);
  #page = -1;
  /** @type {HTMLElement | undefined} */
  #walk;

  constructor() {
    part('finding-count', HTMLElement).textContent = String(index.findings.length);
  }

  /** @param {number} page */
  #showPage(page) {
    const first = page * PAGE_SIZE;
    const cards = index.findings.slice(first, first + PAGE_SIZE).map(({ rule, severity, head }, at) => {
      const title = element(
        'span',
        'title',
        element('span', `badge ${severity}`, severity),
        element('b', '', rule),
        whereIs(head),
      );
      const choose = () => select({ finding: String(first + at + 1) });
      const card = element('article', 'finding', button('head', choose, title, element('span', 'message', head.note)));
      card.dataset.finding = String(first + at);
      return card;
    });
    const turn = (/** @type {number} */ by, /** @type {string} */ text) =>
      button('turn', () => select({ finding: String(first + by * PAGE_SIZE + 1) }), text);
    const later = index.findings.length - first - PAGE_SIZE;
    this.#page = page;
    this.#list.replaceChildren(...cards);
    if (page > 0) this.#list.prepend(turn(-1, count(first, 'earlier finding')));
    if (later > 0) this.#list.append(turn(1, count(later, 'more finding')));
    if (cards.length === 0) this.#list.append(element('p', 'empty', 'The checks found nothing.'));
  }

  #makeWalk() {
    const { finding, step: present, path } = current.selected;
    const steps = stepsOf(index.findings[finding]).map((step, at) => {
      const choose = () => select({ finding: String(finding + 1), step: String(at + 1) });
      const code = step.region && element('code', '', openFile(step.file).excerpt(step.region[0]));
      const title = element('span', 'title', element('span', '', step.note), whereIs(step));
      return element('li', at === present ? 'current' : '', button('', choose, title, code));
    });
    const [back, next] = [button('', () => moveStep(-1), '‹ Back'), button('', () => moveStep(1), 'Next ›')];
    [back.disabled, next.disabled] = [present === 0, present === path.length - 1];
    const controls = element(
      'div',
      'controls',
      back,
      element('span', '', `Step ${present + 1} of ${path.length}`),
      next,
    );
    const description = element('p', 'description', index.findings[finding].description);
    return element(
      'div',
      'walk',
      description,
      ...(path.length > 1 ? [controls, element('ol', 'steps', ...steps)] : []),
    );
  }

  render() {
    const { finding, place } = current.selected;
    if (place.manner.view !== 'findings') return;
    const page = finding < 0 ? Math.max(0, this.#page) : Math.floor(finding / PAGE_SIZE);
    const hadFocus = this.#list.contains(document.activeElement);
    if (page !== this.#page) this.#showPage(page);
    if (this.#walk?.parentElement) setClasses(this.#walk.parentElement, 'finding');
    this.#walk?.remove();
    const card = this.#list.querySelector(`[data-finding="${finding}"]`);
    if (card) {
      setClasses(card, 'finding open');
      this.#walk = card.appendChild(this.#makeWalk());
      card.scrollIntoView({ block: 'nearest' });
      card.querySelector('.current')?.scrollIntoView({ block: 'nearest' });
    }
    if (hadFocus && !this.#list.contains(document.activeElement)) this.#list.focus();
  }
}
