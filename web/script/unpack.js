// Reads data as src/report/page/packing.rs writes it.

/** The kinds of column. */
const [OF_NUMBERS, OF_FLAGS, OF_TEXTS, OF_OPTIONS, OF_LISTS, OF_TUPLES] = [0, 1, 2, 3, 4, 5];
const RUN = 128;

/** @param {string} base64 */
export async function inflate(base64) {
  const binary = atob(base64);
  const deflated = new Uint8Array(binary.length);
  for (let at = 0; at < binary.length; at++) deflated[at] = binary.charCodeAt(at);
  const stream = new DecompressionStream('deflate');
  const writer = stream.writable.getWriter();
  const [inflated] = await Promise.all([
    new Response(stream.readable).arrayBuffer(),
    writer.write(deflated),
    writer.close(),
  ]);
  return new Uint8Array(inflated);
}

class PackedColumn {
  #at = 1;
  #bytes;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  #number() {
    let whole = 0;
    for (let weight = 1; ; weight *= 0x80) {
      const byte = this.#bytes[this.#at++];
      whole += (byte & 0x7f) * weight;
      if (!(byte & 0x80)) return whole % 2 ? -(whole + 1) / 2 : whole / 2;
    }
  }

  #slice() {
    const length = this.#number();
    return this.#bytes.subarray(this.#at, (this.#at += length));
  }

  #numbers() {
    const numbers = new Int32Array(this.#number());
    for (let at = 0, hasDifferences = 0, previous = 0; at < numbers.length; at++) {
      if (at % RUN === 0) hasDifferences = this.#bytes[this.#at++];
      numbers[at] = previous = this.#number() + (hasDifferences ? previous : 0);
    }
    return numbers;
  }

  /**
   * Each pattern is split at its ids: text, letter, text, and so on.
   * @param {Int32Array} places
   */
  #texts(places) {
    /** @type {string[]} */
    const written = JSON.parse(new TextDecoder().decode(this.#slice()));
    const patterns = written.map((pattern) => pattern.split(/([vbf])0/));
    const ids = this.#numbers();
    /** @type {Record<string, number>} */
    const latest = { v: 0, b: 0, f: 0 };
    let [seen, next] = [0, 0];
    return Array.from(places, (place) => {
      const pieces = patterns[place === 0 ? seen++ : place - 1];
      let text = pieces[0];
      for (let at = 1; at < pieces.length; at += 2)
        text += pieces[at] + (latest[pieces[at]] += ids[next++]) + pieces[at + 1];
      return text;
    });
  }

  /** @returns {[name: string, column: PackedColumn][]} */
  #children() {
    return Array.from({ length: this.#number() }, () => [
      new TextDecoder().decode(this.#slice()),
      new PackedColumn(this.#slice()),
    ]);
  }

  /**
   * All of its values.
   * @returns {unknown[]}
   */
  values() {
    const [kind, numbers] = [this.#bytes[0], this.#numbers()];
    if (kind === OF_NUMBERS) return Array.from(numbers);
    if (kind === OF_FLAGS) return Array.from(numbers, Boolean);
    if (kind === OF_TEXTS) return this.#texts(numbers);
    const children = this.#children();
    const columns = children.map(([, column]) => column.values());
    const [first = []] = columns;
    let next = 0;
    if (kind === OF_OPTIONS) return Array.from(numbers, (isPresent) => (isPresent ? first[next++] : null));
    if (kind === OF_LISTS) return Array.from(numbers, (length) => first.slice(next, (next += length)));
    if (kind === OF_TUPLES) return first.map((_, row) => columns.map((column) => column[row]));
    return first.map((_, row) => {
      /** @type {Record<string, unknown>} */
      const record = {};
      children.forEach(([name], at) => (record[name] = columns[at][row]));
      return record;
    });
  }

  /** Its one record. A field is read when it is first asked for. */
  record() {
    this.#numbers();
    const record = {};
    for (const [name, column] of this.#children()) {
      /** @type {unknown[] | undefined} */
      let values;
      Object.defineProperty(record, name, { enumerable: true, get: () => (values ??= column.values())[0] });
    }
    return record;
  }
}

/** @param {Uint8Array} inflated */
export function unpack(inflated) {
  return new PackedColumn(inflated).record();
}
