// A place in the page, and the fragment of a URL that links to it.

import { hasOnlyFindings } from './library.js';

/**
 * What is selected. At most one of `at`, `value`, `block` and `function` is given.
 * Beside one of those, `finding` and `step` say where a walk stands.
 * @typedef {object} Target
 * @property {string} [file] A path.
 * @property {string} [program] The path of its first file, if that is not the usual program of `file`.
 * @property {string} [at] `line` or `line:column`.
 * @property {string} [value] Such as `v12`.
 * @property {string} [user] The instruction that takes the value, if it is selected as an operand.
 * @property {string} [block] Such as `b3`.
 * @property {string} [function] Such as `f1`.
 * @property {string} [finding] Counts from 1.
 * @property {string} [step] Counts from 1.
 */

/**
 * How it is shown. The first word of each is the default.
 * @typedef {object} Manner
 * @property {string} view `flow`, `dominators`, `calls`, `findings` or `routes`.
 * @property {string} slice `backward`, `forward` or `off`.
 * @property {string} follow `all` or `data`.
 * @property {string} extent `known` or `whole`.
 * @property {string} calls `auto`, `near` or `all`.
 */

/** @typedef {{ target: Target, manner: Manner }} Place */

const TARGET_KEYS = /** @type {const} */ ([
  'file',
  'program',
  'at',
  'value',
  'user',
  'block',
  'function',
  'finding',
  'step',
]);

export const ALL_VIEWS = ['flow', 'dominators', 'calls', 'findings', 'routes'];
/** Those that the page has. */
export const VIEWS = hasOnlyFindings ? ['findings', 'routes'] : ALL_VIEWS;

/** @type {[keyof Manner, string[]][]} */
const MANNERS = [
  ['view', VIEWS],
  ['slice', ['backward', 'forward', 'off']],
  ['follow', ['all', 'data']],
  ['extent', ['known', 'whole']],
  ['calls', ['auto', 'near', 'all']],
];

/**
 * @param {string} fragment With or without its `#`.
 * @returns {Place}
 */
export function parsePlace(fragment) {
  const given = new URLSearchParams(fragment.replace(/^#/, ''));
  /** @type {Place} */
  const place = { target: {}, manner: { view: '', slice: '', follow: '', extent: '', calls: '' } };
  for (const key of TARGET_KEYS) place.target[key] = given.get(key) ?? undefined;
  for (const [key, words] of MANNERS) place.manner[key] = words.find((word) => word === given.get(key)) ?? words[0];
  return place;
}

/** @param {Place} place */
export function formatPlace({ target, manner }) {
  const given = new URLSearchParams();
  for (const key of TARGET_KEYS) {
    if (target[key] !== undefined) given.set(key, target[key]);
  }
  for (const [key, words] of MANNERS) {
    if (manner[key] !== words[0]) given.set(key, manner[key]);
  }
  return `#${given.toString().replaceAll('%2F', '/').replaceAll('%3A', ':')}`;
}
