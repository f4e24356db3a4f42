// The chosen cycle, and what ties the report's parts together.

import { append, byId, page, shown, state } from "./common.js";
import { filmOmissions, setUpFilms, showTime } from "./film.js";
import { laneOmissions, lanes, listTopics } from "./lanes.js";
import { drawTimeline, moveCursor, pointedAt } from "./timeline.js";

/** @param {import("./common.js").Detail} detail @returns {void} */
function drawDetail(detail) {
  byId("cycle").value = String(detail.at.cycle);
  byId("sentence").textContent = `${detail.agent ? `${detail.agent}: ` : ""}${detail.sentence}, at ${shown(detail.at.time)}s:`;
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
function showCycle(index, remark) {
  state.chosen = Math.max(0, Math.min(index, page.details.length - 1));
  byId("nearest").textContent = remark;
  byId("detail").hidden = !page.details.length;
  if (page.details.length) drawDetail(page.details[state.chosen]);
}

/** The timeline and the film follow. @param {number} index @param {string} remark @returns {void} */
function choose(index, remark = "") {
  showCycle(index, remark);
  state.cursor = page.details[state.chosen]?.at ?? state.cursor;
  showTime(state.cursor.time);
  moveCursor();
}

/** The nearest cycle that was kept, of one lane if it has any, and a remark if that is not the one asked for.
 * @param {"cycle" | "time"} axis @param {number} value @param {number} [lane] @returns {[number, string]} */
function nearest(axis, value, lane) {
  const isOwn = page.details.map((detail) => (detail.lane ?? -1) === lane);
  const hasOwn = isOwn.includes(true);
  const distances = page.details.map(({ at }, index) => (hasOwn && !isOwn[index] ? Infinity : Math.abs(at[axis] - value)));
  const least = Math.min(...distances);
  const isElsewhere = axis === "cycle" && least > 0 && !hasOwn;
  return [distances.indexOf(least), isElsewhere ? `This is the nearest to cycle ${shown(value)} that was kept.` : ""];
}

document.title = byId("title").textContent = page.title;
byId("summary").textContent = `${shown(page.end.cycle)} ${page.end.cycle === 1 ? "cycle" : "cycles"} in ${shown(page.end.time)}s: ${page.ending}.`;
const omissions = [
  page.stride > 1 &&
    `Left out: the agendas of ${shown(page.end.cycle - page.details.length)} cycles. After the first ones, one in ${shown(page.stride)} is kept.`,
  page.stretchLength > 1 && `Executed actions are counted in stretches of ${shown(page.stretchLength)} cycles; darker is more.`,
  page.decisions.tooShort > 0 && `Left out: the ${shown(page.decisions.tooShort)} shortest decisions.`,
  page.decisions.pausesLeftOut > 0 && `Left out: the last ${shown(page.decisions.pausesLeftOut)} suspensions of focuses.`,
  ...laneOmissions,
  ...filmOmissions,
];
for (const omission of omissions) if (omission) append(byId("omissions"), "li", omission);

byId("timeline").addEventListener("click", (event) => {
  const { value, lane } = pointedAt(event);
  if (lane !== undefined && lane >= 0) state.lane = lane;
  if (value === undefined) return moveCursor();
  choose(...nearest(state.axis, state.axis === "cycle" ? Math.max(1, Math.floor(value)) : value, lane));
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
byId("cycle").addEventListener("change", () => choose(...nearest("cycle", Number(byId("cycle").value))));
document.addEventListener("keydown", (event) => {
  const direction = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
  if (direction && event.target !== byId("cycle") && event.target !== byId("scrub")) choose(state.chosen + direction);
});
if (lanes.length) byId("timeline-hint").append(" Click a lane for that agent's decisions.");
listTopics(drawTimeline);
setUpFilms((at) => {
  showCycle(...nearest("cycle", at.cycle));
  state.cursor = at;
  moveCursor();
});
choose(0);
showTime(0);
