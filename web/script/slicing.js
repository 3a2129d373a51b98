// Slices. This is the walk of rules/core/slicing.rs, over the same graph; the browser tests hold the two together.

/** @import { EdgeGroup } from './types.js' */

/** The kinds of step, as src/report/page/dependences.rs numbers them. */
const [LOCAL, GLOBAL, ENTER, LEAVE, FIRST, LAST] = [0, 1, 2, 3, 4, 5];
const MIRRORED = [LOCAL, GLOBAL, LEAVE, ENTER, LAST, FIRST];
/** The context of a path that may leave its function for any caller. */
const OPEN = -1;
/** After a global step, a known slice leaves a function only if it has at most so many callers. */
const FEW_CALLERS = 4;

/**
 * The list under a key, which is made if there is none.
 * @template Key, Item
 * @param {Map<Key, Item[]>} lists
 * @param {Key} key
 */
export function listOf(lists, key) {
  const list = lists.get(key) ?? [];
  if (list.length === 0) lists.set(key, list);
  return list;
}

/** The dependence graph, as it is followed in one direction. The first vertices are the instructions. */
export class Dependences {
  /**
   * @param {EdgeGroup[]} groups
   * @param {number} values How many instructions there are.
   * @param {boolean} isForward
   */
  constructor(groups, values, isForward) {
    /** @param {(from: number, to: number, step: number, call: number) => void} visit */
    const eachEdge = (visit) => {
      for (const { step, from, distance, call } of groups) {
        const mirrored = (MIRRORED[step >> 1] << 1) | (step & 1);
        from.forEach((start, at) => {
          const [end, by] = [start + distance[at], at < call.length ? call[at] : 0];
          if (isForward) visit(end, start, mirrored, by);
          else visit(start, end, step, by);
        });
      }
    };
    let [vertices, edges] = [values, 0];
    eachEdge((from, to) => {
      vertices = Math.max(vertices, from + 1, to + 1);
      edges++;
    });
    /** The first edge from each vertex, and the next after each edge; -1 at the end. */
    this.first = new Int32Array(vertices).fill(-1);
    this.next = new Int32Array(edges);
    this.targets = new Int32Array(edges);
    /** Twice the kind, plus 1 for control dependence. */
    this.steps = new Uint8Array(edges);
    this.calls = new Int32Array(edges);
    eachEdge((from, to, step, call) => {
      edges--;
      this.next[edges] = this.first[from];
      this.first[from] = edges;
      this.targets[edges] = to;
      this.steps[edges] = step;
      this.calls[edges] = call;
    });
  }

  /**
   * For each vertex, 1 if it is in the slice.
   * @param {number[]} criteria
   * @param {boolean} withControl
   * @param {boolean} [isKnown] The graph is that of the known flow.
   */
  slice(criteria, withControl, isKnown = false) {
    const vertices = this.first.length;
    const shared = isKnown ? vertices : OPEN;
    const hasFewEdges = (/** @type {number} */ vertex) => {
      let edges = 0;
      for (let edge = this.first[vertex]; edge >= 0 && edges <= FEW_CALLERS; edge = this.next[edge]) {
        if (withControl || !(this.steps[edge] & 1)) edges++;
      }
      return edges <= FEW_CALLERS;
    };
    const [members, isOpen] = [new Uint8Array(vertices), new Uint8Array(vertices)];
    const pair = (/** @type {number} */ context, /** @type {number} */ vertex) => context * vertices + vertex;
    /** @type {Set<number>} */
    const reached = new Set();
    /** @type {[number[], number[]]} Vertices in the open context, and pairs in the others. */
    const [open, inner] = [[], []];
    /** @type {Map<number, number[]>} By context and call: the contexts that entered it, and where it leaves to. */
    const entries = new Map();
    /** @type {Map<number, number[]>} */
    const exits = new Map();

    // The open context reaches all that any other does, so it goes first and spares them the work.
    const reach = (/** @type {number} */ vertex, /** @type {number} */ context) => {
      members[vertex] = 1;
      if (isOpen[vertex]) return;
      if (context === OPEN) {
        isOpen[vertex] = 1;
        open.push(vertex);
      } else if (!reached.has(pair(context, vertex))) {
        reached.add(pair(context, vertex));
        inner.push(pair(context, vertex));
      }
    };
    const isCriterion = new Set(criteria);
    const expand = (/** @type {number} */ vertex, /** @type {number} */ context) => {
      for (let edge = this.first[vertex]; edge >= 0; edge = this.next[edge]) {
        if (!withControl && this.steps[edge] & 1) continue;
        const [kind, target, call] = [this.steps[edge] >> 1, this.targets[edge], this.calls[edge]];
        if (kind === LOCAL) reach(target, context);
        else if (kind === LAST) members[target] = 1;
        else if (kind === FIRST) {
          if (isCriterion.has(vertex)) reach(target, OPEN);
        } else if (kind === GLOBAL) reach(target, shared);
        else if (kind === LEAVE && (context === OPEN || context === shared)) {
          if (context === OPEN || hasFewEdges(vertex)) reach(target, context);
        } else if (kind === ENTER) {
          reach(target, target);
          listOf(entries, pair(target, call)).push(context);
          exits.get(pair(target, call))?.forEach((next) => reach(next, context));
        } else {
          listOf(exits, pair(context, call)).push(target);
          entries.get(pair(context, call))?.forEach((outer) => reach(target, outer));
        }
      }
    };

    criteria.forEach((criterion) => reach(criterion, OPEN));
    for (;;) {
      const vertex = open.pop();
      const paired = vertex ?? inner.pop();
      if (paired === undefined) return members;
      if (vertex !== undefined) expand(vertex, OPEN);
      else if (!isOpen[paired % vertices]) expand(paired % vertices, Math.floor(paired / vertices));
    }
  }
}
