// From a place to all that the panes show of it: the value, its equals, and its slice.

import { hasOnlyFindings, index, openProgram, spanOfStep, stepsOf } from './library.js';
import { HAS_RESULT, INLINE, MEANT, WRITTEN } from './program.js';
/** @import { Program } from './program.js' */
/** @import { Place, Target } from './place.js' */
/** @import { Finding, Mention, Span } from './types.js' */

/**
 * @param {Mention} mention
 * @returns {Span}
 */
export function spanOfMention([file, start, length]) {
  return { file, start, end: start + length };
}

/**
 * Of instructions that share their text, the one that gives its value, or else one that claims to give none.
 * @param {Program} program
 * @param {number[]} values
 */
function principal(program, values) {
  const last = (/** @type {number} */ flag) => values.findLast((value) => program.is(value, flag));
  const statement = values.find((value) => !program.is(value, HAS_RESULT));
  return last(MEANT) ?? statement ?? last(HAS_RESULT) ?? -1;
}

/**
 * What a place in the source stands for: the value of a variable's name, or else the innermost expression.
 * `ssalog slice` knows neither names nor choices, so `isCommand` says whether it would start from the same.
 * @param {Program} program
 * @param {number} file
 * @param {number} offset
 */
export function meaningAt(program, file, offset) {
  const mention = program.mentionAt(file, offset) ?? program.choiceAt(file, offset);
  if (mention) {
    const [, , , value, user] = mention;
    return { value, user, span: spanOfMention(mention), criteria: [value], isCommand: false };
  }
  const criteria = program.criteriaAt(file, offset);
  const value = principal(program, criteria);
  return value < 0 ? undefined : { value, user: -1, span: program.span(value), criteria, isCommand: true };
}

/**
 * The part of a target that names a file and its program.
 * @param {Program} program
 * @param {number} file
 * @returns {Target}
 */
export function targetIn(program, file) {
  const { path, program: usual } = index.files[program.files[file]];
  return { file: path, program: usual === program.id ? undefined : program.source(0).path };
}

/**
 * A function that the index lists. A page without code has only its line.
 * @param {number} program
 * @param {number} file An index in the page.
 * @param {number} line
 * @param {number} id
 * @returns {Target}
 */
export function targetOfFunction(program, file, line, id) {
  const { path, program: usual } = index.files[file];
  if (hasOnlyFindings) return { file: path, at: String(line) };
  const start = usual === program ? undefined : index.files[index.programs[program][0]].path;
  return { file: path, program: start, function: `f${id}` };
}

/**
 * Whether a target names something within a file.
 * @param {Target} target
 */
export function namesCode({ at, value, block, function: id }) {
  return (at ?? value ?? block ?? id) !== undefined;
}

/**
 * The lines that have a written instruction of a slice, in order.
 * @param {Program} program
 * @param {Uint8Array} slice
 */
export function linesOfSlice(program, slice) {
  /** @type {Map<number, { file: number, line: number, value: number }>} */
  const lines = new Map();
  for (let value = slice.indexOf(1); value >= 0; value = slice.indexOf(1, value + 1)) {
    if (!program.is(value, WRITTEN)) continue;
    const [file, line] = [program.values.file[value], program.lineOf(value)];
    const key = line * program.files.length + file;
    if (!lines.has(key)) lines.set(key, { file, line, value });
  }
  return [...lines.values()].sort((a, b) => a.file - b.file || a.line - b.line);
}

/** Everything is an id in `program`, and -1 stands for none. */
export class Selected {
  /** @type {'nothing' | 'value' | 'line' | 'block' | 'function' | 'finding'} */
  kind = 'nothing';
  value = -1;
  /** The instruction that takes the value, if a use of it is selected. */
  user = -1;
  /** The instruction that the listing scrolls to. */
  instruction = -1;
  block = -1;
  /** @type {Span | undefined} What the source scrolls to. */
  span;
  /** @type {number[]} Where the slice starts. */
  criteria = [];
  /** The criterion as `ssalog slice` takes it, if it can. */
  criterion = '';
  /** @type {Uint8Array | undefined} */
  slice;
  /** @type {{ file: number, line: number, value: number }[]} The lines that `ssalog slice` prints. */
  lines = [];
  /** @type {number[]} */
  equal = [];
  /** @type {number[]} Equal at `user` only. */
  equalHere = [];
  /** @type {number[]} */
  alike = [];
  /** The finding that is being walked. It stays open while other things are selected. */
  finding = -1;
  step = -1;
  /** @type {{ span: Span, value: number }[]} The steps of the finding. One in no file of the program has file -1. */
  path = [];
  /** The place names something that the page does not have. */
  isLost = false;

  /** @param {Place} place */
  constructor(place) {
    const { target } = place;
    this.place = place;
    this.finding = this.#number(target.finding, '', index.findings.length + 1, 1) - 1;
    const walked = index.findings[this.finding];
    const finding = namesCode(target) ? undefined : walked;
    const named = (/** @type {string | undefined} */ path) => index.files.findIndex((file) => file.path === path);
    const file = finding?.head.file ?? (target.file === undefined ? index.programs[0][0] : named(target.file));
    const start = named(target.program);
    const asked = index.programs.findIndex((files) => files[0] === start && files.includes(file));
    this.program = openProgram(finding?.program ?? (asked >= 0 ? asked : (index.files[file]?.program ?? 0)));
    this.file = Math.max(0, this.program.files.indexOf(file));
    this.function = this.program.topLevel(this.file);
    this.finding = Math.max(-1, this.finding);

    if (walked) this.#findPath(walked, target.step);
    if (file < 0) this.isLost = true;
    else if (finding) this.#selectStep();
    else if (target.at !== undefined) this.#selectPosition(target.at);
    else if (target.value !== undefined) this.#selectValue(target.value, target.user);
    else if (target.block !== undefined) this.#selectBlock(target.block);
    else if (target.function !== undefined) this.#selectFunction(target.function);

    if (this.value >= 0) this.instruction = this.user >= 0 ? this.user : this.program.host(this.value);
    if (this.instruction >= 0) this.block = this.program.blockOf[this.instruction];
    if (this.block >= 0) this.function = this.program.blocks[this.block].function;
    this.file = this.span?.file ?? this.file;
    if (this.kind === 'value') this.#findEquals();
    if (this.criteria.length > 0 && place.manner.slice !== 'off') this.#findSlice();
  }

  /**
   * The number in a word such as `v12`, or -1.
   * @param {string | undefined} word
   * @param {string} prefix
   * @param {number} limit
   */
  #number(word, prefix, limit, least = 0) {
    const number = Number(word?.match(`^${prefix}(\\d+)$`)?.[1]);
    if (number >= least && number < limit) return number;
    this.isLost ||= word !== undefined;
    return -1;
  }

  /** @param {string} at */
  #selectPosition(at) {
    const { program, file } = this;
    const source = program.source(file);
    const [lineWord, columnWord] = at.split(':');
    const line = this.#number(lineWord, '', source.lineCount + 1, 1);
    const column = this.#number(columnWord, '', Infinity, 1);
    if (line < 0) return;
    const offset = source.offset(line, column);
    const meaning = column < 0 ? undefined : meaningAt(program, file, offset);
    if (meaning) {
      this.kind = 'value';
      ({ value: this.value, user: this.user, span: this.span, criteria: this.criteria } = meaning);
      this.criterion = meaning.isCommand ? `${line}:${column}` : '';
      return;
    }
    this.kind = 'line';
    this.span = { file, start: offset, end: offset };
    this.criteria = program.criteriaOn(file, line);
    this.criterion = String(line);
    // A line without code, such as a comment, goes with the code that follows it.
    const [near] =
      this.criteria.length > 0 ? this.criteria : program.startingIn({ file, start: offset, end: Infinity }, 1);
    if (near !== undefined) this.instruction = program.host(near);
  }

  /**
   * @param {string} valueWord
   * @param {string | undefined} userWord
   */
  #selectValue(valueWord, userWord) {
    const { program } = this;
    const value = this.#number(valueWord, 'v', program.valueCount);
    if (value < 0) return;
    const user = this.#number(userWord, 'v', program.valueCount);
    this.kind = 'value';
    this.value = value;
    this.user = program.users(value).includes(user) ? user : -1;
    this.criteria = [value];
    const mention = program.mentionsOf(value).find((it) => it[4] === this.user && this.user >= 0);
    const shown = this.user < 0 || program.is(value, INLINE) ? value : this.user;
    const span = mention ? spanOfMention(mention) : program.span(shown);
    // What is not the value's own text is only scrolled to.
    this.span = mention || (shown === value && program.is(value, WRITTEN)) ? span : { ...span, end: span.start };
  }

  /** @param {string} word */
  #selectBlock(word) {
    this.block = this.#number(word, 'b', this.program.blocks.length);
    if (this.block < 0) return;
    this.kind = 'block';
    const values = this.program.valuesOf(this.block);
    const span = this.program.span(values.find((value) => this.program.is(value, WRITTEN)) ?? values[0]);
    this.span = { ...span, end: span.start };
  }

  /** @param {string} word */
  #selectFunction(word) {
    const id = this.#number(word, 'f', this.program.functions.length);
    if (id < 0) return;
    this.kind = 'function';
    this.function = id;
    const span = this.program.functionSpan(id);
    this.span = { ...span, end: span.start };
  }

  /**
   * @param {Finding} finding
   * @param {string | undefined} stepWord
   */
  #findPath(finding, stepWord) {
    const { program } = this;
    this.path = stepsOf(finding).map((step) => {
      const span = spanOfStep(program, step);
      if (span.file < 0) return { span, value: -1 };
      const starting = program.startingIn({ ...span, end: span.start + 1 });
      const exact = principal(
        program,
        starting.filter((value) => program.span(value).end === span.end),
      );
      const isPlaced = span.end > span.start;
      return {
        span,
        value: exact >= 0 || !isPlaced ? exact : (meaningAt(program, span.file, span.start)?.value ?? -1),
      };
    });
    const step = this.#number(stepWord, '', this.path.length + 1, 1);
    this.step = step < 0 ? 0 : step - 1;
  }

  #selectStep() {
    const { span, value } = this.path[this.step];
    this.kind = 'finding';
    this.span = span.file < 0 ? { file: this.file, start: 0, end: 0 } : span;
    this.value = value;
  }

  #findEquals() {
    ({ equal: this.equal, alike: this.alike } = this.program.sameNumber(this.value));
    this.equalHere = this.program.refinement(this.user, this.value)?.equal ?? [];
  }

  #findSlice() {
    const { program, place } = this;
    const { slice, follow, extent } = place.manner;
    this.slice = program.slice(this.criteria, slice === 'forward', follow === 'all', extent === 'known');
    this.lines = linesOfSlice(program, this.slice);
  }
}
