// The list of findings. The one that is selected opens, and its path can be walked.

import { button, count, element, part, prose, scrollWithin, setClasses, shorten } from './dom.js';
import { index, openFile, stepsOf } from './library.js';
import { current, retreat, select } from './navigation.js';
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
function whereIs({ file, region, within }) {
  const { path } = index.files[file];
  const made = element(
    'span',
    'where',
    shorten(path.slice(path.lastIndexOf('/') + 1), 18) + (region ? `:${region[0]}` : ''),
  );
  made.title = within ? `${path}, in ${within}` : path;
  return made;
}

export class FindingsPane {
  #list = part('findings', HTMLElement);
  #page = -1;
  /** The finding that was open last. */
  #opened = -1;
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
      // A click on the open finding keeps its step.
      const choose = () => {
        const { finding, step } = current.selected;
        select({ finding: String(first + at + 1), step: finding === first + at ? String(step + 1) : undefined });
      };
      const card = element(
        'article',
        'finding',
        button('head', choose, title, element('span', 'message', prose(head.note))),
      );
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
      const title = element('span', 'title', prose(step.note), whereIs(step));
      return element('li', at === present ? 'current' : '', button('', choose, title, code));
    });
    const description = element('p', 'description', prose(index.findings[finding].description));
    return element('div', 'walk', description, path.length > 1 && element('ol', 'steps', ...steps));
  }

  render() {
    const { finding, place } = current.selected;
    if (place.manner.view !== 'findings') return;
    const page = finding < 0 ? Math.max(0, this.#page) : Math.floor(finding / PAGE_SIZE);
    const hadFocus = this.#list.contains(document.activeElement);
    const top = this.#list.scrollTop;
    if (page !== this.#page) this.#showPage(page);
    if (this.#walk?.parentElement) setClasses(this.#walk.parentElement, 'finding');
    this.#walk?.remove();
    const card = this.#list.querySelector(`[data-finding="${finding}"]`);
    if (card) {
      setClasses(card, 'finding open');
      this.#walk = card.appendChild(this.#makeWalk());
      if (finding !== this.#opened) scrollWithin(this.#list, card);
      else this.#list.scrollTop = top;
      scrollWithin(this.#list, card.querySelector('.current'));
    }
    this.#opened = finding;
    if (hadFocus && !this.#list.contains(document.activeElement)) this.#list.focus({ preventScroll: true });
  }
}

/** The controls of a walk. They are outside every list, so they stay under the pointer however long the path is. */
export class WalkBar {
  #bar = part('walk', HTMLElement);
  #back = part('step-back', HTMLButtonElement);
  #next = part('step-next', HTMLButtonElement);

  constructor() {
    this.#back.addEventListener('click', () => moveStep(-1));
    this.#next.addEventListener('click', () => moveStep(1));
    part('step', HTMLButtonElement).addEventListener('click', () => current.selected.kind !== 'finding' && retreat());
    part('end-walk', HTMLButtonElement).addEventListener('click', () => {
      const { kind, place } = current.selected;
      select(kind === 'finding' ? {} : { ...place.target, finding: undefined, step: undefined });
    });
  }

  render() {
    const { finding, step, path } = current.selected;
    this.#bar.hidden = finding < 0;
    if (finding < 0) return;
    // A disabled button would drop the keyboard's focus.
    this.#back.setAttribute('aria-disabled', String(step === 0));
    this.#next.setAttribute('aria-disabled', String(step === path.length - 1));
    const { note, within } = stepsOf(index.findings[finding])[step];
    const where = !!within && element('span', 'where', ` · in ${within}`);
    part('step', HTMLButtonElement).replaceChildren(
      element('b', '', `Step ${step + 1} of ${path.length} `),
      prose(note),
      where || '',
    );
  }
}
