// What is around the panes: the tabs, the theme, the dialogs, and the dividers that can be dragged.

import { count, part, printable } from './dom.js';
import { hasOnlyFindings, index } from './library.js';
import { adjust, current } from './navigation.js';
import { VIEWS } from './place.js';

const THEME_KEY = 'ssalog-theme';
/** The least size of a pane, and how far a key moves a divider, in pixels. */
const [LEAST_PANE, DIVIDER_STEP] = [80, 40];

/**
 * A browser may refuse storage to a page from a file. The theme is then not remembered.
 * @param {(storage: Storage) => void} use
 */
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

export function toggleTheme() {
  const { dataset } = document.documentElement;
  const isDark = dataset.theme ? dataset.theme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  const theme = (dataset.theme = isDark ? 'light' : 'dark');
  withStorage((storage) => storage.setItem(THEME_KEY, theme));
}

export function toggleLink() {
  current.isLinked = !current.isLinked;
  part('link', HTMLButtonElement).setAttribute('aria-pressed', String(current.isLinked));
}

export function openHelp() {
  part('help', HTMLDialogElement).showModal();
}

/**
 * Lets a divider share the room between the elements on either side of it.
 * @param {HTMLElement} divider
 */
function makeMovable(divider) {
  const isUpright = divider.getAttribute('aria-orientation') === 'vertical';
  const size = (/** @type {HTMLElement} */ pane) => (isUpright ? pane.offsetWidth : pane.offsetHeight);
  const move = (/** @type {number} */ by) => {
    const shown = [...(divider.parentElement?.children ?? [])]
      .filter((it) => it instanceof HTMLElement)
      .filter((it) => size(it) > 0);
    const [before, after] = [shown[shown.indexOf(divider) - 1], shown[shown.indexOf(divider) + 1]];
    const total = size(before) + size(after);
    const share = Math.max(LEAST_PANE, Math.min(total - LEAST_PANE, size(before) + by)) / total;
    const weight = Number(getComputedStyle(before).flexGrow) + Number(getComputedStyle(after).flexGrow);
    before.style.flexGrow = String(weight * share);
    after.style.flexGrow = String(weight * (1 - share));
  };
  divider.addEventListener('pointerdown', (event) => divider.setPointerCapture(event.pointerId));
  divider.addEventListener('pointermove', (event) => {
    const { left, top } = divider.getBoundingClientRect();
    if (divider.hasPointerCapture(event.pointerId)) move(isUpright ? event.clientX - left : event.clientY - top);
  });
  divider.addEventListener('keydown', (event) => {
    const direction = (isUpright ? ['ArrowLeft', '', 'ArrowRight'] : ['ArrowUp', '', 'ArrowDown']).indexOf(event.key);
    if (direction < 0) return;
    event.preventDefault();
    move((direction - 1) * DIVIDER_STEP);
  });
}

export class Frame {
  constructor() {
    withStorage((storage) => {
      const theme = storage.getItem(THEME_KEY);
      if (theme) document.documentElement.dataset.theme = theme;
    });
    if (hasOnlyFindings) this.#sayWhatIsLeftOut();
    for (const view of VIEWS) part(`view-${view}`, HTMLButtonElement).addEventListener('click', () => adjust({ view }));
    part('theme', HTMLButtonElement).addEventListener('click', toggleTheme);
    part('link', HTMLButtonElement).addEventListener('click', toggleLink);
    part('open-help', HTMLButtonElement).addEventListener('click', openHelp);
    for (const dialog of document.querySelectorAll('dialog')) {
      dialog.addEventListener('click', (event) => event.target === dialog && dialog.close());
    }
    document.querySelectorAll('div').forEach((it) => it.classList.contains('divider') && makeMovable(it));
  }

  #sayWhatIsLeftOut() {
    document.body.classList.add('only-findings');
    const files = index.filesLeftOut ? `${count(index.filesLeftOut, 'other file')} and any routes there, ` : '';
    part('left-out', HTMLElement).textContent =
      `This page has only the findings and the files on their paths. Left out: ${files}the SSA, the slices and the graphs. ` +
      'Run ssalog explore without --findings for those.';
  }

  render() {
    const { program, file, place } = current.selected;
    document.title = `${printable(program.source(file).name) || 'No findings'} · ssalog`;
    document.body.dataset.view = place.manner.view;
    for (const view of VIEWS) {
      part(`view-${view}`, HTMLButtonElement).setAttribute('aria-pressed', String(view === place.manner.view));
    }
  }
}
