// A seeded source of choices (a 32-bit counter through MurmurHash3's finaliser), and the scopes that both generators keep.

/** @param {number} n */
function mix(n) {
  n = Math.imul(n ^ (n >>> 16), 0x85ebca6b);
  n = Math.imul(n ^ (n >>> 13), 0xc2b2ae35);
  return (n ^ (n >>> 16)) >>> 0;
}

export class Random {
  /** The choices of one program depend only on its seed and index. @param {number} seed @param {number} index */
  constructor(seed, index) {
    this.state = mix(mix(seed) + index);
  }

  /** An integer from 0 to `bound` less 1. @param {number} bound */
  below(bound) {
    this.state = (this.state + 0x9e3779b9) >>> 0;
    return mix(this.state) % bound;
  }

  /** @param {number} percent */
  chance(percent) {
    return this.below(100) < percent;
  }

  /** @template T @param {T[]} items @returns {T} */
  pick(items) {
    return items[this.below(items.length)];
  }

  /** Runs one of the choices. @template T @param {(() => T)[]} choices @returns {T} */
  one(...choices) {
    return this.pick(choices)();
  }
}

/** @typedef {{ name: string, kind: string, mutable: boolean }} Variable */

/** The variables that are initialised at the place being written, and the expressions already probed there. */
export class Scope {
  /** @param {Random} random */
  constructor(random) {
    this.random = random;
    /** @type {Variable[]} */
    this.variables = [];
    /** @type {any[]} */
    this.probed = [];
    this.names = 0;
  }

  /** @param {string} prefix */
  fresh(prefix) {
    return `${prefix}${this.names++}`;
  }

  /** @param {string} name @param {string} kind */
  add(name, kind, mutable = true) {
    this.variables.push({ name, kind, mutable });
  }

  /** A variable of this kind, more often a recent one. @param {string} kind @returns {string | undefined} */
  find(kind, mutable = false) {
    const found = this.variables.filter((v) => v.kind === kind && (v.mutable || !mutable));
    if (found.length === 0) return undefined;
    return this.random.pick(this.random.chance(50) ? found.slice(-2) : found).name;
  }

  /** Forgets what `write` declares. @param {() => void} write */
  nested(write) {
    const [variables, probed] = [this.variables.length, this.probed.length];
    write();
    this.variables.length = variables;
    this.probed.length = probed;
  }
}
