// Plays the run of a grid world back.

import { append, byId, page, shape, shown } from "./common.js";

const FRAMES_A_SECOND = 4;
const MOST_LETTERS = 2000;
/** Marks that are the initials of colours. @type {Record<string, number>} */
const HUES = { r: 0, o: 28, y: 52, g: 125, c: 180, b: 220, p: 275, m: 310 };

/** `things` are those that are drawn once the frames up to `frame` have been applied. */
const player = {
  film: page.films[0],
  frame: -1,
  timer: 0,
  things: /** @type {Map<string, {group: SVGElement, pointer?: SVGElement}>} */ (new Map()),
};

/** The same text always gets the same hue. @param {string} text @returns {number} */
const hue = (text) => ([...text].reduce((sum, letter) => (sum * 31 + (letter.codePointAt(0) ?? 0)) % 9973, 0) * 137.5) % 360;

/** Only a plain colour is let into a style. @param {import("./common.js").Look} look @returns {string} */
const paint = ({ shape, colour, tip }) =>
  /^#?[a-z\d]+$/i.test(colour) && CSS.supports("color", colour)
    ? colour
    : `hsl(${hue(colour || (shape === "body" ? tip : tip.split(" ")[0]))} 65% 48%)`;

/** What fits on a square: `forklift#12` becomes `f12`. @param {string} label @returns {string} */
function abbreviated(label) {
  const [letters, number] = [[...label], /\d{1,3}$/.exec(label)?.[0]];
  if (letters.length <= 3) return label;
  return number ? (number.length < 3 ? letters[0] : "") + number : letters.slice(0, 3).join("");
}

/** @returns {void} */
function drawMap() {
  const [svg, rows, walls] = [byId("map"), player.film.map.rows.map((row) => [...row]), new Set(player.film.map.walls)];
  const [width, height] = [rows[0]?.length ?? 0, rows.length];
  svg.replaceChildren();
  svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
  svg.style.maxWidth = `${Math.min(44, 440 / height) * width}px`;
  shape(svg, "rect", { width, height, class: "floor" });
  /** The runs of each character. @type {Map<string, [number, number, number][]>} */
  const runs = new Map();
  rows.forEach((row, y) => {
    for (let [from, to] = [0, 0]; from < row.length; from = to) {
      while (row[to] === row[from]) to += 1;
      runs.set(row[from], runs.get(row[from]) ?? []).get(row[from])?.push([from, y, to - from]);
    }
  });
  let letters = MOST_LETTERS;
  for (const [mark, own] of runs) {
    if (mark === "." && !walls.has(mark)) continue;
    const isPlain = walls.has(mark) && "@OTW#".includes(mark);
    const d = own.map(([x, y, length]) => `M${x} ${y}h${length}v1h${-length}z`).join("");
    const path = shape(svg, "path", { d, class: isPlain ? "wall" : walls.has(mark) ? "mark shut" : "mark" });
    if (isPlain) continue;
    path.style.fill = `hsl(${HUES[mark] ?? hue(mark)} 70% 58%)`;
    for (const [from, y, length] of own) {
      for (let x = from; x < from + length && letters-- > 0; x++) shape(svg, "text", { x: x + 0.5, y: y + 0.66 }, mark);
    }
  }
  if (Math.max(width, height) <= 100) {
    const lines = [...rows.map((_, y) => `M0 ${y}h${width}`), ...(rows[0] ?? []).map((_, x) => `M${x} 0v${height}`)];
    shape(svg, "path", { d: lines.join(""), class: "squares" });
  }
  for (const layer of ["solid", "loose", "body", "held"]) shape(svg, "g", { id: `${layer}-layer` });
  player.things.clear();
  player.frame = -1;
  byId("scrub").max = String(player.film.frames.length - 1);
}

/** @param {import("./common.js").Look} look @returns {{group: SVGElement, pointer?: SVGElement}} */
function drawThing(look) {
  const group = shape(byId(`${look.shape}-layer`), "g", { class: `thing ${look.shape}` });
  group.style.fill = paint(look);
  const [corner, side] = { solid: [-0.48, 0.96], held: [0.08, 0.4] }[look.shape] ?? [-0.3, 0.6];
  const pointer =
    look.shape === "body" ? shape(group, "path", { d: "M0 -.5L.27 -.25A.37 .37 0 1 1 -.27 -.25z" }) : undefined;
  if (!pointer) shape(group, "rect", { x: corner, y: corner, width: side, height: side, rx: 0.06 });
  if (look.shape !== "held") shape(group, "text", { y: 0.11 }, abbreviated(look.label));
  shape(group, "title", {}, look.tip);
  return { group, pointer };
}

/** @param {number} index @returns {void} */
function showFrame(index) {
  byId("map").classList.toggle("gliding", index === player.frame + 1 && player.film.stride === 1);
  if (index < player.frame) {
    player.things.forEach(({ group }) => group.remove());
    player.things.clear();
    player.frame = -1;
  }
  /** The net change. @type {Map<string, import("./common.js").Frame["changes"][string]>} */
  const changes = new Map();
  for (const frame of player.film.frames.slice(player.frame + 1, index + 1)) {
    for (const [id, change] of Object.entries(frame.changes)) {
      changes.set(id, change && [change[0], change[1] ?? changes.get(id)?.[1]]);
    }
  }
  for (const [id, change] of changes) {
    if (!change || change[1]) {
      player.things.get(id)?.group.remove();
      player.things.delete(id);
    }
    if (!change) continue;
    const [[x, y, quarters], look] = change;
    if (look) player.things.set(id, drawThing(look));
    const thing = player.things.get(id);
    thing?.group.style.setProperty("transform", `translate(${x + 0.5}px, ${y + 0.5}px)`);
    thing?.pointer?.setAttribute("transform", `rotate(${90 * quarters})`);
  }
  player.frame = index;
  byId("scrub").value = String(index);
  byId("clock").textContent = `${shown(player.film.frames[index].at.time)}s`;
}

/** @returns {void} */
function pause() {
  clearInterval(player.timer);
  player.timer = 0;
  byId("play").textContent = "Play";
}

/** Stops, and shows the world as that time left it. @param {number} time @returns {void} */
export function showTime(time) {
  if (!player.film) return;
  pause();
  showFrame(Math.max(0, player.film.frames.filter((frame) => frame.at.time <= time).length - 1));
}

/** @param {(at: import("./common.js").Point) => void} follow is told of each frame that the user goes to. */
export function setUpFilms(follow) {
  byId("film").hidden = !page.films.length;
  if (!player.film) return;
  /** @param {number} index @returns {void} */
  const goTo = (index) => {
    showFrame(index);
    follow(player.film.frames[index].at);
  };
  const play = () => {
    const [last, pace] = [player.film.frames.length - 1, 1000 / FRAMES_A_SECOND / Number(byId("speed").value)];
    pause();
    if (player.frame === last) goTo(0);
    byId("play").textContent = "Pause";
    byId("map").style.setProperty("--pace", `${pace}ms`);
    player.timer = setInterval(() => {
      goTo(Math.min(player.frame + 1, last));
      if (player.frame === last) pause();
    }, pace);
  };
  page.films.forEach((film) => append(byId("world"), "option", film.name));
  byId("world").addEventListener("change", () => {
    const { time } = player.film.frames[player.frame].at;
    player.film = page.films.find((film) => film.name === byId("world").value) ?? player.film;
    drawMap();
    showTime(time);
  });
  byId("play").addEventListener("click", () => (player.timer ? pause() : play()));
  byId("speed").addEventListener("change", () => player.timer && play());
  byId("scrub").addEventListener("input", () => {
    pause();
    goTo(Number(byId("scrub").value));
  });
  drawMap();
  showFrame(0);
}

export const filmOmissions = [
  page.worldsLeftOut > 0 && `Left out: ${shown(page.worldsLeftOut)} of the grid worlds, which were too many or too large.`,
  ...page.films.flatMap(({ name, stride, changesLeftOut }) => [
    stride > 1 && `Left out: of the frames of ${name}, all but one in ${shown(stride)}.`,
    changesLeftOut > 0 && `Left out: ${shown(changesLeftOut)} arrivals and changes of things in ${name}, which had too many at once.`,
  ]),
];
