// The questions that the panes ask about one program.

import { Dependences, listOf } from './slicing.js';
import { partition } from './text.js';
/** @import { SourceText } from './text.js' */
/** @import { CallEdge, Mention, ProgramData, Property, Span } from './types.js' */

/** The flags of an instruction. */
export const HAS_RESULT = 1;
/** It stands for source text, as a phi or a jump does not. */
export const WRITTEN = 2;
/** It has a line in the listing. */
export const LISTED = 4;
/** Its uses show it in place. */
export const INLINE = 8;
/** Its result is the value of its text, and not a step on the way such as the test of a `case`. */
export const MEANT = 16;

/**
 * The integers from `start` up to `end`.
 * @param {number} start
 * @param {number} end
 */
export function range(start, end) {
  return Array.from({ length: end - start }, (_, index) => start + index);
}

export class Program {
  /** @type {Dependences[]} Backward, then forward; and the same for the known flow. */
  #dependences = [];
  /** @type {Map<number, number[]>} Those of the values of `#functionsWithUsers`. */
  #users = new Map();
  /** @type {Set<number>} */
  #functionsWithUsers = new Set();
  /** @type {Map<number, number[]>} The written instructions of each file, by where they start. */
  #written = new Map();
  /** @type {Map<number, Mention[]>} */
  #mentions = new Map();
  /** @type {Map<number, number[]>} */
  #children = new Map();

  /**
   * @param {number} id
   * @param {ProgramData} data
   * @param {number[]} files Their indexes in the page.
   * @param {(file: number) => SourceText} open Takes such an index.
   */
  constructor(id, data, files, open) {
    this.id = id;
    this.data = data;
    this.files = files;
    this.source = (/** @type {number} */ file) => open(files[file]);
    this.values = data.values;
    this.blocks = data.blocks;
    this.functions = data.functions;
    this.valueCount = data.values.flags.length;
    /** The block of each instruction. */
    this.blockOf = new Int32Array(this.valueCount);
    this.blocks.forEach(({ first, dominator }, block) => {
      this.blockOf.fill(block, first, this.blocks[block + 1]?.first);
      if (dominator !== null) listOf(this.#children, dominator).push(block);
    });
    /** The value number of each instruction, or -1. */
    this.numbers = new Int32Array(this.valueCount);
    for (let value = 0, leaders = 0; value < this.valueCount; value++) {
      const leader = this.values.leader[value];
      this.numbers[value] =
        leader < 0 ? -1 : leader > 0 ? this.numbers[value - leader] : this.values.numbers[leaders++];
      if (this.is(value, WRITTEN)) listOf(this.#written, this.values.file[value]).push(value);
    }
    for (const written of this.#written.values()) written.sort((a, b) => this.values.start[a] - this.values.start[b]);
    for (const mention of [...data.mentions, ...data.choices]) listOf(this.#mentions, mention[3]).push(mention);
  }

  /**
   * @param {number} value
   * @param {number} flag
   */
  is(value, flag) {
    return (this.values.flags[value] & flag) !== 0;
  }

  /**
   * Empty if nothing is known.
   * @param {number} value
   * @param {Property} property
   */
  get(value, property) {
    return this.values[property][value] ?? '';
  }

  /**
   * As an operand is written.
   * @param {number} value
   */
  name(value) {
    return this.is(value, INLINE) ? this.get(value, 'operation') : `v${value}`;
  }

  /**
   * As a line of the listing is written.
   * @param {number} value
   */
  instruction(value) {
    const isNamed = this.is(value, HAS_RESULT) && this.is(value, LISTED);
    return (isNamed ? `v${value} = ` : '') + this.get(value, 'operation');
  }

  /** @param {number} value */
  operands(value) {
    return this.values.operands[value].map((distance) => value - distance);
  }

  /** @param {number} value */
  users(value) {
    const owner = this.functionOf(value);
    // An instruction takes only values of its own function.
    if (!this.#functionsWithUsers.has(owner)) {
      this.#functionsWithUsers.add(owner);
      for (const user of this.blocksOf(owner).flatMap((block) => this.valuesOf(block))) {
        for (const used of new Set(this.operands(user))) listOf(this.#users, used).push(user);
      }
    }
    return this.#users.get(value) ?? [];
  }

  /**
   * The instruction on whose line the listing shows a value.
   * @param {number} value
   */
  host(value) {
    return this.is(value, LISTED) ? value : (this.users(value)[0] ?? value);
  }

  /**
   * @param {number} value
   * @returns {Span}
   */
  span(value) {
    const start = this.values.start[value];
    return { file: this.values.file[value], start, end: start + this.values.length[value] };
  }

  /** @param {number} value */
  lineOf(value) {
    return this.source(this.values.file[value]).lineOf(this.values.start[value]);
  }

  /** @param {number} value */
  functionOf(value) {
    return this.blocks[this.blockOf[value]].function;
  }

  /** @param {number} block */
  valuesOf(block) {
    return range(this.blocks[block].first, this.blocks[block + 1]?.first ?? this.valueCount);
  }

  /** @param {number} id */
  blocksOf(id) {
    const { entry, flow } = this.functions[id];
    return range(entry, entry + flow.boxes.length);
  }

  /**
   * @param {number} id
   * @returns {Span}
   */
  functionSpan(id) {
    const [file, start, end] = this.functions[id].span;
    return { file, start, end };
  }

  /**
   * The function that is a file's top-level code. That of an included file is part of the first.
   * @param {number} file
   */
  topLevel(file) {
    const own = this.functions.findLastIndex(({ topLevel, span }) => topLevel && span[0] === file);
    return own < 0 && this.functions.length > 0 ? 0 : own;
  }

  /**
   * The functions that are written in a file, its top-level code first, and what only loads modules last.
   * @param {number} file
   */
  functionsOf(file) {
    const own = range(0, this.functions.length).filter((id) => this.functions[id].span[0] === file);
    return own[0] === 0 && this.topLevel(file) !== 0 ? [...own.slice(1), 0] : own;
  }

  /**
   * The blocks that come before a block, or after it.
   * @param {number} block
   * @param {boolean} after
   */
  neighbours(block, after) {
    const { entry, flow } = this.functions[this.blocks[block].function];
    const [near, far] = /** @type {[0 | 1, 0 | 1]} */ (after ? [0, 1] : [1, 0]);
    return flow.edges.filter((edge) => edge[near] + entry === block).map((edge) => edge[far] + entry);
  }

  /**
   * The block, its immediate dominator, and so on.
   * @param {number} block
   */
  dominators(block) {
    const found = [block];
    for (let at = this.blocks[block].dominator; at !== null; at = this.blocks[at].dominator) found.push(at);
    return found;
  }

  /**
   * The blocks of which this is the immediate dominator.
   * @param {number} block
   */
  children(block) {
    return this.#children.get(block) ?? [];
  }

  /**
   * The block and all that it dominates.
   * @param {number} block
   */
  dominated(block) {
    const found = [block];
    for (const member of found) this.children(member).forEach((child) => found.push(child));
    return found;
  }

  /**
   * The calls that may run a function, or those that it makes.
   * @param {number} id
   * @param {boolean} outgoing
   */
  calls(id, outgoing) {
    const calls = this.data.calls.filter(({ call, callee }) => (outgoing ? this.functionOf(call) : callee) === id);
    return calls.map((edge) => ({ ...edge, other: outgoing ? edge.callee : this.functionOf(edge.call) }));
  }

  /**
   * The edges from a value that is a call, or from the calls whose callee it is.
   * @param {number} value
   * @param {number} user The one use of it that is meant, or -1.
   * @returns {CallEdge[]}
   */
  callsAt(value, user) {
    const users = (user >= 0 ? [user] : this.users(value)).filter((it) => this.operands(it)[0] === value);
    const asCallee = this.data.calls.filter(({ call }) => users.includes(call) && this.isCall(call));
    return asCallee.length > 0 ? asCallee : this.data.calls.filter(({ call }) => call === value);
  }

  /** @param {number} value */
  isCall(value) {
    return /^(call|construct|go)\b/.test(this.get(value, 'operation'));
  }

  /**
   * The function of which an instruction makes a closure, or -1.
   * @param {number} value
   */
  closureAt(value) {
    return Number(this.get(value, 'operation').match(/^closure .*\bf(\d+)/)?.[1] ?? -1);
  }

  /**
   * The names and choices in the source that stand for a value.
   * @param {number} value
   */
  mentionsOf(value) {
    return this.#mentions.get(value) ?? [];
  }

  /**
   * @param {number} file
   * @param {number} offset
   */
  mentionAt(file, offset) {
    const all = this.data.mentions;
    const mention = all[partition(all.length, (at) => (all[at][0] - file || all[at][1] - offset) <= 0) - 1];
    return mention?.[0] === file && offset < mention[1] + mention[2] ? mention : undefined;
  }

  /**
   * The innermost choice around a place, unless an instruction's text there is shorter.
   * @param {number} file
   * @param {number} offset
   */
  choiceAt(file, offset) {
    const around = this.data.choices.filter((it) => it[0] === file && it[1] <= offset && offset < it[1] + it[2]);
    const [choice] = around.sort((a, b) => a[2] - b[2]);
    return choice && this.#innermost(file, offset).every((it) => this.values.length[it] >= choice[2])
      ? choice
      : undefined;
  }

  /**
   * The written instructions that start in a part of a file, in the order of the text.
   * @param {Span} span
   * @param {number} limit
   */
  startingIn({ file, start, end }, limit = Infinity) {
    const written = this.#written.get(file) ?? [];
    const before = (/** @type {number} */ offset) =>
      partition(written.length, (at) => this.values.start[written[at]] < offset);
    return written.slice(before(start), Math.min(before(end), before(start) + limit));
  }

  /**
   * The written instructions with the shortest text around a place.
   * @param {number} file
   * @param {number} offset
   */
  #innermost(file, offset) {
    const { start, length } = this.values;
    const around = this.startingIn({ file, start: 0, end: offset + 1 }).filter((it) => offset < start[it] + length[it]);
    around.sort((a, b) => length[a] - length[b] || a - b);
    return around.filter((it) => start[it] === start[around[0]] && length[it] === length[around[0]]);
  }

  /**
   * What `ssalog slice FILE:LINE:COLUMN` starts from.
   * @param {number} file
   * @param {number} offset
   */
  criteriaAt(file, offset) {
    const innermost = this.#innermost(file, offset);
    if (innermost.length === 0) return innermost;
    // A function's literal covers its body, and stands only for its first line.
    const [span, source] = [this.span(innermost[0]), this.source(file)];
    const isBody = this.functions.some(({ span: it }) => it[0] === file && it[1] === span.start && it[2] === span.end);
    return isBody && source.lineOf(span.start) < source.lineOf(offset) ? [] : innermost;
  }

  /**
   * What `ssalog slice FILE:LINE` starts from.
   * @param {number} file
   * @param {number} line
   */
  criteriaOn(file, line) {
    const source = this.source(file);
    const starting = this.startingIn({ file, start: source.start(line), end: source.end(line) });
    if (starting.length > 0) return starting;
    return this.criteriaAt(file, source.end(line) - source.line(line).trimStart().length);
  }

  /**
   * @param {number[]} criteria
   * @param {boolean} isForward
   * @param {boolean} withControl
   * @param {boolean} isKnown
   */
  slice(criteria, isForward, withControl, isKnown) {
    const graph = (this.#dependences[Number(isForward) + 2 * Number(isKnown)] ??= new Dependences(
      isKnown ? this.data.knownDependences : this.data.dependences,
      this.valueCount,
      isForward,
    ));
    return graph.slice(criteria, withControl, isKnown).subarray(0, this.valueCount);
  }

  /**
   * The other instructions with a value's number. They are certainly `equal` to it if it is a constant, or if one
   * of the two dominates the other. The rest compute the same on other paths, and are only `alike`.
   * @param {number} value
   */
  sameNumber(value) {
    const number = this.numbers[value];
    /** @type {{ equal: number[], alike: number[] }} */
    const found = { equal: [], alike: [] };
    if (number < 0) return found;
    const block = this.blockOf[value];
    const inLine = new Set([...this.dominators(block), ...this.dominated(block)]);
    const isConstant = this.get(value, 'constant') !== '';
    this.numbers.forEach((its, other) => {
      if (its !== number || other === value) return;
      (isConstant || inLine.has(this.blockOf[other]) ? found.equal : found.alike).push(other);
    });
    return found;
  }

  /**
   * What the conditions on the way to `user` add to what is known of its operand.
   * @param {number} user
   * @param {number} value
   */
  refinement(user, value) {
    return this.data.refinements.find((it) => it.user === user && it.value === value);
  }
}
