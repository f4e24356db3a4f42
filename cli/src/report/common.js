// The report's data, and what all its parts use. The user's text reaches the page only through `textContent`.

/**
 * @typedef {{cycle: number, time: number}} Point
 * @typedef {number | null} Lane
 * @typedef {{lane: number, label: string, kind: string, path: string[], from: Point, to: Point | null, outcome: string,
 *   pauses: [Point, Point | null][]}} Decision
 * @typedef {{from: Point, to: Point, counts: Record<string, number>, lanes?: Record<string, number>}} Stretch
 * @typedef {{sentence: string, rating: number, terms: [number | null, string, number][], remark: string}} Row
 * @typedef {{at: Point, lane: Lane, agent?: string, sentence: string, rationale: string, focuses: string[],
 *   agenda: Row[], more: boolean, changes: string[], unlisted: number}} Detail
 * @typedef {{sort: string, name: string, count: number, stride: number,
 *   arrows: {at: Point, from: Lane, to: Lane, text: string}[]}} Topic
 * @typedef {{shape: string, label: string, colour: string, tip: string}} Look
 * @typedef {{at: Point, changes: Record<string, [[number, number, number], Look?] | null>}} Frame
 * @typedef {{name: string, map: {rows: string[], walls: string}, frames: Frame[], stride: number,
 *   changesLeftOut: number}} Film
 * @typedef {{title: string, ending: string, end: Point, actions: string[], stretches: Stretch[], stretchLength: number,
 *   stride: number, details: Detail[], decisions: {kept: Decision[], tooShort: number, pausesLeftOut: number},
 *   lanes: {agents: number, names: string[], topics: Topic[]}, films: Film[], worldsLeftOut: number}} Page
 */

/**
 * The timeline while it is drawn: where a value of its axis lies, and a way to add a row that gives its foot.
 * @typedef {{svg: Element, first: number, last: number, x: (value: number) => number, middle: number, full: number,
 *   label: (text: string, style?: string, indent?: number) => number}} Sheet
 */

export const ROW = 19;

/** @param {string} id @returns {HTMLInputElement} */
export const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @param {number} value @returns {string} */
export const shown = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });

/** @type {Page} */
export const page = JSON.parse(byId("data").textContent ?? "");
const decided = page.lanes.names.map((_, own) => page.decisions.kept.filter(({ lane }) => lane === own).length);
export const state = {
  axis: /** @type {keyof Point} */ ("cycle"),
  zoom: 1,
  chosen: 0,
  cursor: { cycle: 0, time: 0 },
  /** Whose decisions are shown: at first, of the agent that has most. */
  lane: decided.indexOf(Math.max(...decided)),
};

/** @param {Element} parent @param {string} tag @param {string} text @returns {HTMLElement} */
export function append(parent, tag, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes @returns {SVGElement} */
export function shape(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  return Object.assign(element, { textContent: text });
}
