// A source file, and positions in it. Lines and columns count from 1, columns in characters, as in the reports.

import { shorten } from './dom.js';
import { classify } from './syntax.js';

/** A word, a run of blanks, or one other character. */
export const TOKENS = /[\p{L}\p{N}_$]+|[ \t]+|[^]/gu;

/**
 * How many of the first `length` things pass a test that only the first ones do.
 * @param {number} length
 * @param {(index: number) => boolean} passes
 */
export function partition(length, passes) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if (passes(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

export class SourceText {
  /** @type {Uint8Array | undefined} */
  #classes;

  /** @param {{ path: string, language: string, text: string }} file */
  constructor({ path, language, text }) {
    this.path = path;
    this.name = path.slice(path.lastIndexOf('/') + 1);
    this.language = language;
    this.text = text;
    this.starts = [0];
    for (let at = text.indexOf('\n'); at >= 0; at = text.indexOf('\n', at + 1)) this.starts.push(at + 1);
    this.lineCount = Math.max(1, this.starts.length - (text.endsWith('\n') ? 1 : 0));
  }

  /** The class of each character, as `classify` gives it. */
  get classes() {
    return (this.#classes ??= classify(this.text, this.language));
  }

  /** @param {number} line */
  start(line) {
    return this.starts[line - 1] ?? this.text.length;
  }

  /**
   * Before the line break.
   * @param {number} line
   */
  end(line) {
    let end = (this.starts[line] ?? this.text.length + 1) - 1;
    while (end > this.start(line) && this.text[end - 1] === '\r') end--;
    return end;
  }

  /** @param {number} line */
  line(line) {
    return this.text.slice(this.start(line), this.end(line));
  }

  /**
   * A line without its indentation, for a list.
   * @param {number} line
   */
  excerpt(line) {
    return shorten(this.line(line).trim(), 160);
  }

  /** @param {number} offset */
  lineOf(offset) {
    return Math.min(
      this.lineCount,
      partition(this.starts.length, (index) => this.starts[index] <= offset),
    );
  }

  /**
   * `line:column`
   * @param {number} offset
   */
  position(offset) {
    const line = this.lineOf(offset);
    const before = this.text.slice(this.start(line), offset);
    return `${line}:${before.length - (before.match(/[\udc00-\udfff]/g)?.length ?? 0) + 1}`;
  }

  /**
   * A column past the line's end means its end.
   * @param {number} line
   * @param {number} column
   */
  offset(line, column) {
    const end = this.end(line);
    let at = this.start(line);
    for (let passed = 1; passed < column && at < end; passed++) {
      at += (this.text.codePointAt(at) ?? 0) > 0xffff ? 2 : 1;
    }
    return at;
  }
}
