// Draws a run's report from the data beside it. The user's text reaches the page only through `textContent`.

/**
 * @typedef {{cycle: number, time: number}} Point
 * @typedef {{label: string, kind: string, path: string[], from: Point, to: Point | null, outcome: string}} Decision
 * @typedef {{from: Point, to: Point, counts: Record<string, number>}} Stretch
 * @typedef {{sentence: string, rating: number, terms: [number | null, string, number][], remark: string}} Row
 * @typedef {{at: Point, sentence: string, rationale: string, focuses: string[], agenda: Row[], more: boolean,
 *   changes: string[], unlisted: number}} Detail
 * @typedef {{title: string, ending: string, end: Point, actions: string[], stretches: Stretch[], stretchLength: number,
 *   stride: number, details: Detail[], decisions: Record<string, Decision>, decisionsLeftOut: number}} Page
 */

const LABELS = 290;
const WIDTH = 1170;
const ROW = 19;
const MOST_ROWS = 40;

/** @param {string} id @returns {HTMLInputElement} */
const byId = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
/** @param {number} value @returns {string} */
const shown = (value) => value.toLocaleString("en", { maximumFractionDigits: 6 });

/** @type {Page} */
const page = JSON.parse(byId("data").textContent ?? "");
const state = { axis: /** @type {keyof Point} */ ("cycle"), zoom: 1, chosen: 0 };

/** Decisions of one name under the same plans share a row, below their parent's. @returns {Decision[][]} */
function decisionRows() {
  /** @type {Map<string, Decision[]>} */
  const rows = new Map();
  for (const decision of Object.values(page.decisions)) {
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
const rows = decisionRows();

/** @param {Element} parent @param {string} tag @param {string} text @returns {HTMLElement} */
function append(parent, tag, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

/** @param {Element} parent @param {string} tag @param {Record<string, string | number>} attributes @returns {Element} */
function shape(parent, tag, attributes, text = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  Object.entries(attributes).forEach(([name, value]) => element.setAttribute(name, String(value)));
  return Object.assign(element, { textContent: text });
}

/** The stretch of the axis that is in view, around the chosen cycle. @returns {[number, number]} */
function view() {
  const whole = state.axis === "cycle" ? page.end.cycle + 1 : page.end.time || 1;
  const length = whole / state.zoom;
  const centre = page.details[state.chosen]?.at[state.axis] ?? 0;
  const first = Math.max(0, Math.min(centre - length / 2, whole - length));
  return [first, first + length];
}

/** @returns {void} */
function drawTimeline() {
  const svg = byId("timeline");
  const [first, last] = view();
  /** @param {number} value @returns {number} */
  const x = (value) => LABELS + ((WIDTH - LABELS - 4) * (value - first)) / (last - first);
  // A cycle's action fills its column, and what the cycle decided begins in the middle of it.
  const [middle, full] = state.axis === "cycle" ? [0.5, 1] : [0, 0];
  let y = ROW;
  /** @param {string} text @param {string} style @param {number} indent @returns {void} */
  const label = (text, style = "", indent = 1) => {
    y += ROW;
    const room = 44 - 2 * indent;
    const cut = text.length > room ? `${text.slice(0, room - 1)}…` : text;
    shape(shape(svg, "text", { x: 11 * indent, y: y - 5, class: style }, cut), "title", {}, text);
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
  if (rows.length) label("Decisions", "heading", 0);
  for (const row of rows.slice(0, MOST_ROWS)) {
    label(row[0].path.at(-1) ?? "", "", row[0].path.length);
    for (const { label, kind, from, to, outcome } of row) {
      const style = outcome.startsWith("failed") ? "failed" : kind;
      bar(from[state.axis] + middle, (to ?? page.end)[state.axis] + middle, style, `${kind} ${label}: ${outcome}`);
    }
  }
  label("Executed actions", "heading", 0);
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
  const chosen = page.details[state.chosen];
  if (chosen) {
    const at = x(chosen.at[state.axis] + middle);
    shape(svg, "line", { x1: at, x2: at, y1: ROW, y2: y, class: "cursor" });
  }
  svg.setAttribute("viewBox", `0 0 ${WIDTH} ${y + 4}`);
}

/** @param {Detail} detail @returns {void} */
function drawDetail(detail) {
  byId("cycle").value = String(detail.at.cycle);
  byId("sentence").textContent = `${detail.sentence}, at ${shown(detail.at.time)}s:`;
  byId("rationale").textContent = detail.rationale;
  const table = byId("agenda");
  table.replaceChildren();
  const heading = append(table, "tr");
  for (const title of ["possible action", "rating", "own", ...detail.focuses, ""]) append(heading, "th", title);
  detail.agenda.forEach((action, rank) => {
    const row = append(table, "tr");
    row.className = rank === 0 ? "chosen" : /waiting|shut out/.test(action.remark) ? "held" : "";
    append(row, "td", action.sentence);
    append(row, "td", shown(action.rating));
    for (const focus of [null, ...detail.focuses.keys()]) {
      const terms = action.terms.filter(([own]) => own === focus);
      const cell = append(row, "td", shown(terms.reduce((sum, [, , worth]) => sum + worth, 0)));
      cell.title = terms.map(([, source, worth]) => `${worth} for ${source}`).join("\n");
    }
    append(row, "td", action.remark);
  });
  byId("more").textContent = detail.more ? "Further possible actions, rated no higher, are left out." : "";
  byId("changes").textContent = [...detail.changes, ...(detail.unlisted ? [`and ${detail.unlisted} more`] : [])].join("\n");
}

/** @param {number} index @param {string} remark @returns {void} */
function choose(index, remark = "") {
  state.chosen = Math.max(0, Math.min(index, page.details.length - 1));
  byId("nearest").textContent = remark;
  byId("detail").hidden = !page.details.length;
  if (page.details.length) drawDetail(page.details[state.chosen]);
  drawTimeline();
}

/** @param {keyof Point} axis @param {number} value @returns {void} */
function chooseNearest(axis, value) {
  const distances = page.details.map((detail) => Math.abs(detail.at[axis] - value));
  const least = Math.min(...distances);
  const isElsewhere = axis === "cycle" && least > 0;
  choose(distances.indexOf(least), isElsewhere ? `This is the nearest to cycle ${shown(value)} that was kept.` : "");
}

document.title = byId("title").textContent = page.title;
byId("summary").textContent = `${shown(page.end.cycle)} ${page.end.cycle === 1 ? "cycle" : "cycles"} in ${shown(page.end.time)}s: ${page.ending}.`;
const omissions = [
  page.stride > 1 &&
    `Left out: the agendas of ${shown(page.end.cycle - page.details.length)} cycles. After the first ones, one in ${shown(page.stride)} is kept.`,
  page.stretchLength > 1 && `Executed actions are counted in stretches of ${shown(page.stretchLength)} cycles; darker is more.`,
  page.decisionsLeftOut > 0 && `Left out: the ${shown(page.decisionsLeftOut)} shortest decisions.`,
  rows.length > MOST_ROWS && `Left out: ${shown(rows.length - MOST_ROWS)} further rows of decisions.`,
];
for (const omission of omissions) if (omission) append(byId("omissions"), "li", omission);

byId("timeline").addEventListener("click", (event) => {
  const box = byId("timeline").getBoundingClientRect();
  const [first, last] = view();
  const value = first + ((last - first) * (((event.clientX - box.left) * WIDTH) / box.width - LABELS)) / (WIDTH - LABELS - 4);
  chooseNearest(state.axis, state.axis === "cycle" ? Math.max(1, Math.floor(value)) : value);
});
byId("axis").addEventListener("change", () => {
  state.axis = byId("axis").value === "time" ? "time" : "cycle";
  drawTimeline();
});
for (const [id, factor] of /** @type {[string, number][]} */ ([["zoom-in", 3], ["zoom-out", 1 / 3]])) {
  byId(id).addEventListener("click", () => {
    state.zoom = Math.max(1, Math.min(state.zoom * factor, 3 ** 14));
    drawTimeline();
  });
}
byId("previous").addEventListener("click", () => choose(state.chosen - 1));
byId("next").addEventListener("click", () => choose(state.chosen + 1));
byId("cycle").addEventListener("change", () => chooseNearest("cycle", Number(byId("cycle").value)));
document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && event.target !== byId("cycle")) choose(state.chosen + direction);
});
choose(0);
