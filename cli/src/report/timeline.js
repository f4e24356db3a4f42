// The timeline: the agents, one agent's decisions, and the executed actions.

import { ROW, byId, page, shape, shown, state } from "./common.js";
import { drawLanes, lanes } from "./lanes.js";

const LABELS = 290;
const WIDTH = 1170;
const MOST_ROWS = 40;

const drawn = { view: "", cursor: /** @type {Element | null} */ (null) };

/** Decisions of one name under the same plans share a row, below their parent's. */
function decisionRows() {
  /** @type {Map<string, import("./common.js").Decision[]>} */
  const rows = new Map();
  for (const decision of page.decisions.kept.filter(({ lane }) => lane === state.lane)) {
    const key = JSON.stringify(decision.path);
    rows.set(key, rows.get(key) ?? []).get(key)?.push(decision);
  }
  const keys = [...rows.keys()];
  /** @param {string[]} path @returns {string} */
  const place = (path) =>
    path.map((_, depth) => String(keys.indexOf(JSON.stringify(path.slice(0, depth + 1))) + 1).padStart(5, "0")).join("");
  return [...rows.values()]
    .map((row) => ({ row, place: place(row[0].path) }))
    .sort((a, b) => (a.place < b.place ? -1 : 1))
    .map(({ row }) => row);
}

/** The stretch of the axis that is in view, around the cursor. @returns {[number, number]} */
function view() {
  const whole = state.axis === "cycle" ? page.end.cycle + 1 : page.end.time || 1;
  const length = whole / state.zoom;
  const centre = state.cursor[state.axis];
  const first = Math.max(0, Math.min(centre - length / 2, whole - length));
  return [first, first + length];
}

/** @param {number} value @param {[number, number]} view @returns {number} */
const across = (value, [first, last]) => LABELS + ((WIDTH - LABELS - 4) * (value - first)) / (last - first);

/** @returns {void} */
export function drawTimeline() {
  const svg = byId("timeline");
  const [first, last] = view();
  /** @param {number} value @returns {number} */
  const x = (value) => across(value, [first, last]);
  // A cycle's action fills its column, and what the cycle decided begins in the middle of it.
  const [middle, full] = state.axis === "cycle" ? [0.5, 1] : [0, 0];
  let y = ROW;
  /** @param {string} text @param {string} style @param {number} indent @returns {number} */
  const label = (text, style = "", indent = 1) => {
    y += ROW;
    const room = 44 - 2 * indent;
    const cut = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    shape(shape(svg, "text", { x: 11 * indent, y: y - 5, class: style }, cut), "title", {}, text);
    return y;
  };
  /** @param {number} from @param {number} to @param {string} style @param {string} tip @param {number} opacity */
  const bar = (from, to, style, tip, opacity = 1) => {
    if (to < first || from > last) return;
    const left = x(Math.max(from, first));
    const width = Math.max(state.axis === "time" ? 3 : 1, x(Math.min(to, last)) - left - 0.4);
    shape(shape(svg, "rect", { x: left, y: y - ROW + 3, width, height: ROW - 5, class: style, opacity }), "title", {}, tip);
  };
  svg.replaceChildren();
  const grid = shape(svg, "g", {});
  drawLanes({ svg, first, last, x, middle, full, label });
  const rows = decisionRows();
  if (rows.length) label(lanes.length ? `Decisions of ${page.lanes.names[state.lane]}` : "Decisions", "heading", 0);
  for (const row of rows.slice(0, MOST_ROWS)) {
    label(row[0].path.at(-1) ?? "", "", row[0].path.length);
    for (const { label, kind, from, to, outcome, pauses } of row) {
      const style = outcome.startsWith("failed") ? "failed" : kind;
      bar(from[state.axis] + middle, (to ?? page.end)[state.axis] + middle, style, `${kind} ${label}: ${outcome}`);
      for (const [begin, end] of pauses) {
        bar(begin[state.axis] + middle, (end ?? to ?? page.end)[state.axis] + middle, "suspended", `${kind} ${label}: suspended`);
      }
    }
  }
  if (rows.length > MOST_ROWS) label(`Left out: ${shown(rows.length - MOST_ROWS)} further rows`, "faint");
  label(lanes.length ? "Executed actions, of all agents" : "Executed actions", "heading", 0);
  page.actions.forEach((action, row) => {
    label(action);
    for (const { from, to, counts } of page.stretches.filter((stretch) => stretch.counts[row])) {
      const tip = `${action}: ${shown(counts[row])} in cycles ${shown(from.cycle)} to ${shown(to.cycle)}`;
      bar(from[state.axis], to[state.axis] + full, "action", tip, 0.3 + (0.7 * counts[row]) / page.stretchLength);
    }
  });
  const unit = 10 ** Math.floor(Math.log10((last - first) / 8));
  const step = Math.max(full, unit * ([1, 2, 5].find((factor) => (last - first) / (factor * unit) < 10) ?? 10));
  for (let mark = Math.ceil(first / step) * step; mark < last - step / 4; mark += step) {
    shape(grid, "line", { x1: x(mark), x2: x(mark), y1: 4, y2: y, class: "grid" });
    shape(grid, "text", { x: x(mark) + 3, y: 13, class: "faint" }, shown(mark) + (state.axis === "time" ? "s" : ""));
  }
  drawn.view = String([first, last, state.lane]);
  drawn.cursor = page.details.length ? shape(svg, "line", { y1: ROW, y2: y, class: "cursor" }) : null;
  moveCursor();
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${y + 4}`);
}

/** Draws no more than it must, since a film calls it for each frame. @returns {void} */
export function moveCursor() {
  const [first, last] = view();
  if (drawn.view !== String([first, last, state.lane])) return drawTimeline();
  const at = across(state.cursor[state.axis] + (state.axis === "cycle" ? 0.5 : 0), [first, last]);
  drawn.cursor?.setAttribute("transform", `translate(${at} 0)`);
}

/** The value of the axis under a click, unless that is on a label, and the lane if it is in one.
 * @param {MouseEvent} event @returns {{value?: number, lane?: number}} */
export function pointedAt(event) {
  const [box, [first, last]] = [byId("timeline").getBoundingClientRect(), view()];
  const [x, y] = [event.clientX - box.left, event.clientY - box.top].map((offset) => (offset * WIDTH) / box.width);
  const value = first + ((last - first) * (x - LABELS)) / (WIDTH - LABELS - 4);
  return { value: x < LABELS ? undefined : value, lane: lanes[Math.floor(y / ROW) - 2] };
}
