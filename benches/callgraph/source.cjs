// A traced file's syntax, and the ways from a tool's positions to the tracer's spans.

const fs = require("node:fs");
const { parse, walk, spanOf, isFunction } = require("./sites.cjs");

class Source {
  /**
   * @param {string} file
   * @param {string} packages Where the parser is installed.
   */
  constructor(file, packages) {
    this.text = fs.readFileSync(file, "utf8");
    this.lineStarts = [0, ...[...this.text.matchAll(/\r\n|[\n\r\u2028\u2029]/g)].map((match) => match.index + match[0].length)];
    /**
     * The innermost node with each span. Each has its `parent`.
     * @type {Map<string, import("./types").Node>}
     */
    this.nodes = new Map();
    /**
     * The span of a function, by each span that a tool may give it: its own, its method's, or a constructor's class's.
     * @type {Map<string, string>}
     */
    this.functions = new Map();
    walk(parse(this.text, packages), (node, parent) => {
      Object.defineProperty(node, "parent", { value: parent, configurable: true });
      this.nodes.set(spanOf(node), node);
      if (!isFunction(node)) return;
      const owners = [node];
      if (parent.type === "MethodDefinition" || parent.method || /[gs]et/.test(parent.kind)) owners.push(parent);
      if (parent.kind === "constructor") owners.push(parent.parent.parent);
      for (const owner of owners) this.functions.set(spanOf(owner), spanOf(node));
    });
    /** The offset in UTF-16 units of each byte that starts a character. */
    this.unitAtByte = new Uint32Array(Buffer.byteLength(this.text) + 1);
    let [byte, unit] = [0, 0];
    for (const character of this.text) {
      unit += character.length;
      this.unitAtByte[(byte += Buffer.byteLength(character))] = unit;
    }
  }

  /**
   * @param {string} start
   * @param {string} end
   */
  ofBytes(start, end) {
    return [start, end].map((byte) => this.unitAtByte[Number(byte)]).join("-");
  }

  /** @param {number[]} location Lines and columns, from 1. */
  ofLines([line, column, endLine, endColumn]) {
    return `${this.lineStarts[line - 1] + column - 1}-${this.lineStarts[endLine - 1] + endColumn - 1}`;
  }

  /**
   * "line:column text", for a span or one position.
   * @param {string | number | null} span
   */
  show(span) {
    const [start, end = start + 30] = String(span).split("-").map(Number);
    const line = this.lineStarts.findLastIndex((at) => at <= start);
    return `${line + 1}:${start - this.lineStarts[line] + 1} ${this.text.slice(start, end).replace(/\s+/g, " ").slice(0, 70)}`;
  }
}

module.exports = { Source };
