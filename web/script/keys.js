// The keyboard. One table binds the keys and fills the help.

import { element, part } from './dom.js';
import { moveFinding, moveStep } from './findings.js';
import { openHelp, toggleLink, toggleTheme } from './frame.js';
import { ZOOM_STEP } from './graphs.js';
import { hasOnlyFindings } from './library.js';
import { goToCallee, goToDefinition, moveBox, moveEqual, moveInstruction } from './moves.js';
import { moveLine, moveOperand, moveSliceLine, moveToken } from './moves.js';
import { adjust, current, retreat } from './navigation.js';
import { ALL_VIEWS, VIEWS } from './place.js';
import { moveRoute } from './routes.js';
/** @import { Search } from './search.js' */
/** @import { GraphPane } from './graphs.js' */
/** @import { Direction } from './moves.js' */

/** @typedef {[keys: string[], meaning: string, action?: (which: number) => void]} Binding */

/** @type {Record<string, string>} */
const KEY_NAMES = { ArrowDown: '↓', ArrowUp: '↑', ArrowRight: '→', ArrowLeft: '←', Escape: 'Esc' };
/** @type {Record<string, string>} */
const KEY_ALIASES = { j: 'ArrowDown', k: 'ArrowUp', l: 'ArrowRight', h: 'ArrowLeft', '=': '+' };

/** The first key of each binding that needs the analysed code. */
const CODE_KEYS = ['g', 'c', 'e', 'b', 'd', 'a', 's', '+', 'w'];
/** @param {Binding} binding */
const applies = ([[first]]) => !hasOnlyFindings || !CODE_KEYS.includes(first);

/**
 * Moves in the pane that has the keyboard.
 * @param {Direction} direction
 * @param {boolean} isVertical
 */
function moveInPane(direction, isVertical) {
  const { view } = current.selected.place.manner;
  const pane = document.activeElement?.closest('.pane')?.id;
  if (pane === 'listing-pane') (isVertical ? moveInstruction : moveOperand)(direction);
  else if (pane !== 'side-pane') (isVertical ? moveLine : moveToken)(direction);
  else if (view === 'findings') (isVertical ? moveFinding : moveStep)(direction);
  else if (view === 'routes') moveRoute(direction);
  else moveBox(direction, isVertical !== (view === 'calls'));
}

/**
 * @param {Search} search
 * @param {GraphPane} graphs
 * @returns {Record<string, Binding[]>}
 */
function bindings(search, { canvas }) {
  const both = (/** @type {(direction: Direction) => void} */ move) => (/** @type {number} */ which) =>
    move(which === 0 ? 1 : -1);
  const manner = () => current.selected.place.manner;
  const sliceTo = (/** @type {string} */ slice) => adjust({ slice: manner().slice === slice ? 'off' : slice });
  return {
    Move: [
      [['Tab'], 'The next pane or control'],
      [
        ['ArrowDown', 'ArrowUp'],
        'Next or previous line, instruction, block, finding or route',
        both((it) => moveInPane(it, true)),
      ],
      [['ArrowRight', 'ArrowLeft'], 'Next or previous value, operand or step', both((it) => moveInPane(it, false))],
      [['j', 'k', 'l', 'h'], 'The same as the arrows'],
      [['g'], 'Go to where the value is defined', goToDefinition],
      [['c'], 'Go to the function that is called, as a click with Ctrl does', goToCallee],
      [['e', 'E'], 'Next or previous equal value', both(moveEqual)],
      [['/'], 'Search', () => search.open()],
      [['Escape'], 'Return to the walk, or clear the selection', retreat],
    ],
    'Slices and findings': [
      [
        ['b', 'f'],
        'Backward or forward slice; again for none',
        (which) => sliceTo(which === 0 ? 'backward' : 'forward'),
      ],
      [['d'], 'Follow data only', () => adjust({ follow: manner().follow === 'data' ? 'all' : 'data' })],
      [
        ['a'],
        'The whole slice, or its known part',
        () => adjust({ extent: manner().extent === 'whole' ? 'known' : 'whole' }),
      ],
      [['s', 'S'], 'Next or previous line of the slice', both(moveSliceLine)],
      [['n', 'p'], 'Next or previous finding', both(moveFinding)],
      [[']', '['], 'Next or previous step of its path', both(moveStep)],
    ],
    View: [
      [
        VIEWS.map((view) => String(ALL_VIEWS.indexOf(view) + 1)),
        hasOnlyFindings ? 'Findings, routes' : 'Control flow, dominators, calls, findings, routes',
        (which) => adjust({ view: VIEWS[which] }),
      ],
      [
        ['+', '-', '0'],
        'Zoom the graph in, out, or to fit',
        (which) => (which === 2 ? canvas.fit() : canvas.zoomBy(ZOOM_STEP ** (1 - 2 * which))),
      ],
      [['w'], 'Scroll the panes together, or apart', toggleLink],
      [['t'], 'Light or dark theme', toggleTheme],
      [['?'], 'This help', openHelp],
    ],
  };
}

/**
 * @param {Search} search
 * @param {GraphPane} graphs
 */
export function bindKeys(search, graphs) {
  const groups = bindings(search, graphs);
  for (const [title, group] of Object.entries(groups)) {
    const rows = group.filter(applies).flatMap(([keys, meaning]) => [
      element('dt', '', ...keys.map((key) => element('kbd', '', KEY_NAMES[key] ?? key))),
      element('dd', '', meaning),
    ]);
    part('keys', HTMLElement).append(element('section', '', element('h3', '', title), element('dl', '', ...rows)));
  }
  addEventListener('keydown', (event) => {
    // AltGr, which some layouts need for a bracket, counts as Ctrl or Alt.
    const isShortcut = (event.ctrlKey || event.metaKey || event.altKey) && !event.getModifierState('AltGraph');
    const isPicking = event.target instanceof HTMLSelectElement && event.key.startsWith('Arrow');
    if (isShortcut || event.defaultPrevented || isPicking) return;
    if (document.querySelector('dialog[open]')) return;
    const key = KEY_ALIASES[event.key] ?? event.key;
    const [keys, , action] =
      Object.values(groups)
        .flat()
        .find(([keys]) => keys.includes(key)) ?? [];
    if (!keys || !action) return;
    event.preventDefault();
    action(keys.indexOf(key));
  });
}
