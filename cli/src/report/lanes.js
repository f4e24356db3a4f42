// A lane for each agent, with what passed between them as arrows.

import { ROW, append, byId, page, shape, shown, state } from "./common.js";

const SHARED = -1;
const { agents, names, topics } = page.lanes;
const hasSharedLane =
  page.stretches.some((stretch) => stretch.lanes?.[SHARED]) ||
  topics.some((topic) => topic.arrows.some(({ from, to }) => from === null || to === null));
const laneOrder = [...names.keys()].sort((a, b) => names[a].localeCompare(names[b], "en", { numeric: true }));
/** From the top down; none if the main agent is alone. */
export const lanes = agents ? [...laneOrder, ...(hasSharedLane ? [SHARED] : [])] : [];
/** @type {Set<import("./common.js").Topic>} */
const hiddenTopics = new Set();

/** @param {import("./common.js").Topic} topic @returns {string} */
const topicName = ({ sort, name }) => name || { reply: "replies", loss: "losses" }[sort] || `${sort}s`;

/** @param {import("./common.js").Sheet} sheet @returns {void} */
export function drawLanes({ svg, first, last, x, middle, full, label }) {
  if (!lanes.length) return;
  label("Agents", "heading", 0);
  const heights = new Map();
  for (const lane of lanes) {
    const y = label(names[lane] ?? "(all others)", lane === state.lane ? "lane picked" : "lane") - ROW / 2;
    heights.set(lane, y);
    shape(svg, "line", { x1: x(first), x2: x(last), y1: y, y2: y, class: "grid" });
    const strokes = page.stretches
      .filter(({ from, to, lanes }) => lanes?.[lane] && to[state.axis] + full >= first && from[state.axis] <= last)
      .map(({ from, to }) => {
        const left = x(Math.max(first, from[state.axis]));
        return `M${left} ${y}h${Math.max(1, x(Math.min(last, to[state.axis] + full)) - left - 0.4)}`;
      });
    shape(svg, "path", { d: strokes.join(""), class: "acting" });
  }
  // The rarest come last, and so lie on top.
  for (const topic of topics.filter((topic) => !hiddenTopics.has(topic)).sort((a, b) => b.count - a.count)) {
    const arrows = topic.arrows.filter(({ at }) => at[state.axis] + middle >= first && at[state.axis] + middle <= last);
    const group = shape(svg, "g", { class: `arrows ${topic.sort}`, opacity: Math.max(0.15, Math.min(1, 60 / arrows.length)) });
    for (const { at, from, to, text } of arrows) {
      const [across, start, end] = [x(at[state.axis] + middle), heights.get(from ?? SHARED), heights.get(to ?? SHARED)];
      const back = end < start ? 5 : -5;
      const head = topic.sort === "loss" ? "m-4 -4l8 8m0 -8l-8 8" : `m-3 ${back}l3 ${-back}l3 ${back}`;
      const d = `M${across} ${start === end ? start - 8 : start}V${end}${head}`;
      shape(shape(group, "path", { d }), "title", {}, `${text}, at ${shown(at.time)}s`);
    }
  }
}

/** Lists the sorts of arrow, each with a box that hides it. @param {() => void} redraw @returns {void} */
export function listTopics(redraw) {
  for (const topic of topics) {
    const label = append(byId("topics"), "label");
    label.className = topic.sort;
    const box = Object.assign(append(label, "input"), { type: "checkbox", checked: true });
    label.append(`${topicName(topic)} (${shown(topic.count)})`);
    box.addEventListener("change", () => {
      if (!hiddenTopics.delete(topic)) hiddenTopics.add(topic);
      redraw();
    });
  }
}

export const laneOmissions = [
  hasSharedLane &&
    `Left out: the lanes and decisions of all but ${shown(names.length)} of the ${shown(agents + 1)} agents. The others share the last lane.`,
  ...topics
    .filter((topic) => topic.stride > 1)
    .map((topic) => `Left out: of the arrows for ${topicName(topic)}, all but one in ${shown(topic.stride)}.`),
];
