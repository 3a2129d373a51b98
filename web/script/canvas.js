// A diagram as SVG, which can be dragged and zoomed. Of a large one, only what is near the window exists.

import { dataAt, setClasses, shape } from './dom.js';
/** @import { Diagram } from './types.js' */

/** As in src/report/layout/mod.rs. */
export const BOX_PADDING = 8;
export const BOX_LINE_HEIGHT = 16;
/** A diagram with up to this many boxes is drawn whole. */
const DRAWN_WHOLE = 150;
const [LEAST_ZOOM, MOST_ZOOM] = [0.15, 2];
/** A diagram opens no smaller than this, so that its text can be read. */
const READABLE_ZOOM = 0.75;
/** The pixels that the pointer may move in a click. */
const CLICK_SLACK = 4;
const SCROLL_BAR = 12;
/** The word of an edge's kind that labels it: a branch's, or the basis of a hinted call. */
const EDGE_LABEL = /^(?:true|false|error)$|(?<= by-)\w+$/;

/**
 * @typedef {object} Drawing
 * @property {Diagram} diagram
 * @property {number[]} ids The block or function of each box.
 * @property {(id: number) => string[]} caption
 * @property {(id: number) => string} classes
 * @property {(id: number) => void} choose
 */

export class Canvas {
  /** @type {Drawing | undefined} */
  drawing;
  #zoom = 1;
  #edgeLayer = shape('g', {});
  #boxLayer = shape('g', {});
  #svg = shape('svg', {}, this.#edgeLayer, this.#boxLayer);
  /** @type {Map<number, SVGElement>} */
  #boxes = new Map();
  /** @type {Map<number, SVGElement>} */
  #edges = new Map();

  /** @param {HTMLElement} viewport */
  constructor(viewport) {
    this.viewport = viewport;
    viewport.append(this.#svg);
    viewport.addEventListener('scroll', () => this.#fill());
    new ResizeObserver(() => this.#fill()).observe(viewport);
    viewport.addEventListener('wheel', (event) => this.#wheel(event), { passive: false });
    let [travelled, isPressed] = [0, false];
    viewport.addEventListener('pointerdown', (event) => {
      const isOnScrollBar =
        event.target === viewport && (event.offsetX > viewport.clientWidth || event.offsetY > viewport.clientHeight);
      [travelled, isPressed] = [0, event.pointerType === 'mouse' && !isOnScrollBar];
    });
    viewport.addEventListener('pointermove', (event) => {
      if (!isPressed || event.buttons !== 1) return;
      travelled += Math.abs(event.movementX) + Math.abs(event.movementY);
      if (travelled > CLICK_SLACK) viewport.scrollBy(-event.movementX, -event.movementY);
    });
    viewport.addEventListener('click', (event) => {
      const id = dataAt(event, 'id');
      if (id >= 0 && travelled <= CLICK_SLACK) this.drawing?.choose(id);
    });
  }

  /** @param {WheelEvent} event */
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.zoomBy(Math.exp(-Math.max(-40, Math.min(40, event.deltaY)) / 200), [event.clientX, event.clientY]);
  }

  /**
   * Starts again with another diagram, or with none.
   * @param {Drawing | undefined} drawing
   */
  show(drawing) {
    this.drawing = drawing;
    for (const made of [this.#boxes, this.#edges]) made.clear();
    for (const layer of [this.#boxLayer, this.#edgeLayer]) layer.replaceChildren();
    setClasses(this.#svg, drawing?.diagram.column ? 'column' : '');
    const [whole, across] = this.#fittingZooms();
    this.#setZoom(whole >= READABLE_ZOOM ? whole : Math.max(READABLE_ZOOM, across));
    this.viewport.scrollTo(0, 0);
    if (drawing) this.reveal(drawing.ids[0]);
    this.#fill();
  }

  /** The zoom at which all of the diagram is in sight, and that at which its width is. */
  #fittingZooms() {
    const [width, height] = this.drawing?.diagram.size ?? [1, 1];
    const across = Math.min(1, (this.viewport.offsetWidth - SCROLL_BAR) / width);
    return [Math.min(across, (this.viewport.offsetHeight - SCROLL_BAR) / height), across];
  }

  /** @param {number} zoom */
  #setZoom(zoom) {
    const [width, height] = this.drawing?.diagram.size ?? [0, 0];
    this.#zoom = Math.max(LEAST_ZOOM, Math.min(MOST_ZOOM, zoom));
    this.#svg.setAttribute('viewBox', `0 0 ${width} ${height}`);
    this.#svg.setAttribute('width', String(width * this.#zoom));
    this.#svg.setAttribute('height', String(height * this.#zoom));
  }

  /**
   * @param {number} factor
   * @param {[number, number]} [pivot] The point of the window that stays where it is.
   */
  zoomBy(factor, pivot) {
    const frame = this.viewport.getBoundingClientRect();
    const [x, y] = pivot ?? [frame.left + frame.width / 2, frame.top + frame.height / 2];
    const [before, zoom] = [this.#svg.getBoundingClientRect(), this.#zoom];
    this.#setZoom(zoom * factor);
    const [after, ratio] = [this.#svg.getBoundingClientRect(), this.#zoom / zoom];
    this.viewport.scrollBy(after.left + (x - before.left) * ratio - x, after.top + (y - before.top) * ratio - y);
    this.#fill();
  }

  fit() {
    this.zoomBy(this.#fittingZooms()[0] / this.#zoom);
  }

  /**
   * Scrolls a box to the middle, unless it is in sight.
   * @param {number} id
   */
  reveal(id) {
    const box = this.drawing?.diagram.boxes[this.drawing.ids.indexOf(id)];
    if (!box) return;
    const [x, y, width, height] = box.map((length) => length * this.#zoom);
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.viewport;
    if (x < scrollLeft || x + width > scrollLeft + clientWidth)
      this.viewport.scrollLeft = x + (width - clientWidth) / 2;
    if (y < scrollTop || y + height > scrollTop + clientHeight)
      this.viewport.scrollTop = y + (height - clientHeight) / 2;
    this.#fill();
  }

  #fill() {
    if (!this.drawing) return;
    const { boxes, edges } = this.drawing.diagram;
    const { scrollTop, clientHeight } = this.viewport;
    const spare = boxes.length <= DRAWN_WHOLE ? Infinity : clientHeight;
    const [top, bottom] = [(scrollTop - spare) / this.#zoom, (scrollTop + clientHeight + spare) / this.#zoom];
    /** Whether a box is above what is drawn, in it, or below it. */
    const side = (/** @type {number} */ box) =>
      boxes[box][1] > bottom ? 1 : boxes[box][1] + boxes[box][3] < top ? -1 : 0;
    /** @type {(made: Map<number, SVGElement>, at: number, isWanted: boolean, make: () => SVGElement) => void} */
    const keep = (made, at, isWanted, make) => {
      if (isWanted === made.has(at)) return;
      if (isWanted) made.set(at, make());
      else {
        made.get(at)?.remove();
        made.delete(at);
      }
    };
    const drawing = this.drawing;
    boxes.forEach((_, at) => keep(this.#boxes, at, side(at) === 0, () => this.#makeBox(drawing, at)));
    edges.forEach(([from, to], at) =>
      keep(this.#edges, at, side(from) * side(to) !== 1, () => this.#makeEdge(drawing, at)),
    );
  }

  /**
   * @param {Drawing} drawing
   * @param {number} at
   */
  #makeBox({ diagram, ids, caption, classes }, at) {
    const [x, y, width, height] = diagram.boxes[at];
    const lines = caption(ids[at]).map((line, row) => {
      const position = { x: BOX_PADDING, y: (row + 1) * BOX_LINE_HEIGHT + 2 };
      return shape('text', { ...position, class: row === 0 ? 'title' : '' }, line);
    });
    const attributes = { class: `box ${classes(ids[at])}`, transform: `translate(${x} ${y})`, 'data-id': ids[at] };
    return this.#boxLayer.appendChild(shape('g', attributes, shape('rect', { width, height, rx: 6 }), ...lines));
  }

  /**
   * @param {Drawing} drawing
   * @param {number} at
   */
  #makeEdge({ diagram }, at) {
    const [, , kind, d, x, y] = diagram.edges[at];
    const label = (kind.match(EDGE_LABEL) ?? []).map((word) => shape('text', { x, y: y + 3 }, word));
    return this.#edgeLayer.appendChild(shape('g', { class: `edge ${kind}` }, shape('path', { d }), ...label));
  }

  paint() {
    if (!this.drawing) return;
    const { ids, classes } = this.drawing;
    for (const [at, made] of this.#boxes) setClasses(made, `box ${classes(ids[at])}`);
  }
}
