// Opens the pages of `opportune run --report` in Chromium. `cargo build` must have run.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after, test } from "node:test";
import { fileURLToPath, pathToFileURL } from "node:url";
import { chromium } from "playwright-core";

const root = fileURLToPath(new URL("../..", import.meta.url));
const folder = mkdtempSync(join(tmpdir(), "opportune-report-"));
const executablePath = process.env.CHROMIUM ?? execFileSync("which", ["chromium"], { encoding: "utf8" }).trim();
const browser = await chromium.launch({ executablePath });

after(async () => {
  await browser.close();
  rmSync(folder, { recursive: true });
});

function opportune(...words) {
  execFileSync(join(root, "target/debug/opportune"), words, { cwd: folder, stdio: "ignore" });
}

/** Opens a file, and lists whatever a self-contained picture must not do. */
async function open(name) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 } });
  const [url, faults] = [pathToFileURL(join(folder, name)).href, []];
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("console", (message) => faults.push(message.text()));
  page.on("request", (request) => request.url() !== url && faults.push(request.url()));
  await page.goto(url);
  return { page, faults };
}

function report(program, name = "main.dsl") {
  writeFileSync(join(folder, name), program);
  opportune("run", name, "--report", "run.html");
  return open("run.html");
}

async function choose(page, cycle) {
  await page.fill("#cycle", String(cycle));
  await page.press("#cycle", "Enter");
}

const rows = (page) =>
  page.$$eval("#agenda tr", (all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));

test("a chosen cycle shows its agenda, with each rating's parts", async () => {
  const { page, faults } = await report(readFileSync(join(root, "examples/errand-robot/main.dsl")));
  await choose(page, 10);
  assert.deepEqual((await rows(page)).slice(0, 4), [
    ["possible action", "rating", "own", "focus drive weight 2", "focus maintain-plan weight 3", "focus survey-sale at clothing-store", ""],
    ['brake for "a red light"', "200", "0", "200", "0", "0", ""],
    ["look-for-sale at manny's", "100", "0", "0", "0", "100", ""],
    ["admire roses at manny's", "50", "0", "0", "0", "50", ""],
  ]);
  if (process.env.SCREENSHOT) await page.screenshot({ path: process.env.SCREENSHOT, fullPage: true });
  await page.click("#next");
  await page.keyboard.press("ArrowRight");
  assert.match(await page.textContent("#sentence"), /^evaluate-sale at manny's, at 23s/);
  await page.locator("rect.action", { hasText: "go-to-sale" }).click();
  assert.match(await page.textContent("#changes"), /day\.arrival: 1200s → 1920s/);
  assert.equal(await page.locator("rect.failed", { hasText: "shop" }).count(), 1);
  assert.equal(await page.textContent("#omissions"), "");
  assert.deepEqual(faults, []);
});

test("the user's text stays text", async () => {
  const text = "</script><img src=x onerror=console.log(1)><!-- /*DATA*/ &amp;";
  const program = `event say { what: text }
    action echo @what: text { on say(what: @what); effect { print @what } }
    plan main { steps { emit say(what: "${text}"); focus echo "${text}" times 1; fail "${text}" } }
    action begin { on started; effect { start main } }`;
  const { page, faults } = await report(program, "<img src=y>.dsl");
  await choose(page, 2);
  for (const part of ["#sentence", "#agenda", "#changes", "#timeline"]) {
    assert.ok((await page.textContent(part)).includes(text), part);
  }
  assert.equal(await page.textContent("h1"), "<img src=y>.dsl");
  assert.equal(await page.locator("img").count(), 0);
  assert.deepEqual(faults, []);
});

test("a million cycles make a small page that says what it left out", async () => {
  const { page, faults } = await report(`concept counter { n: int = 0 }
    object c: counter
    action count { when @c: counter(n: @n) and @n < 990_000; takes 1s; effect { set @c.n += 1 } }
    plan rest { when @_c: counter(n: @n) and @n % 99 == 1; priority 1; steps { wait 2s } }`);
  assert.ok(statSync(join(folder, "run.html")).size < 2_000_000);
  assert.match(await page.textContent("#summary"), /^1,000,000 cycles/);
  assert.match(await page.textContent("#omissions"), /agendas of [\d,]+ cycles.*stretches of.*shortest decisions/);
  await choose(page, 777_777);
  assert.match(await page.textContent("#nearest"), /nearest to cycle 777,777/);
  assert.ok(Math.abs(Number(await page.inputValue("#cycle")) - 777_777) < 2_000);
  const bars = await page.locator("rect.action").count();
  await page.click("#zoom-in");
  assert.ok((await page.locator("rect.action").count()) < bars / 2);
  assert.deepEqual(faults, []);
});

test("a run with no cycle has a page too", async () => {
  const { page, faults } = await report("concept idle");
  assert.match(await page.textContent("#summary"), /^0 cycles/);
  assert.ok(await page.isHidden("#detail"));
  assert.deepEqual(faults, []);
});

test("the graph draws", async () => {
  opportune("graph", join(root, "examples/errand-robot/main.dsl"), "--output", "graph.svg");
  const { page, faults } = await open("graph.svg");
  assert.ok(await page.locator("text", { hasText: "make-up-time" }).first().isVisible());
  assert.deepEqual(faults, []);
});

const shownAt = (page, name) =>
  page.locator("#map .thing", { hasText: name }).first().evaluate((thing) => thing.style.transform);

test("a suspended focus is drawn as such", async () => {
  const { page, faults } = await report(`concept lamp { lit: bool = true }
    object l: lamp
    action read { on every 1s; effect { set l.lit = now < 2s or now >= 5s } }
    plan study { steps { focus read needs l.lit lasting 8s } }
    start study`);
  await page.selectOption("#axis", "time");
  const [whole, pause] = await Promise.all(["focus", "suspended"].map((style) => page.locator(`rect.${style}`).boundingBox()));
  assert.ok(Math.abs((pause.x - whole.x) / whole.width - 2 / 8) < 0.01);
  assert.ok(Math.abs(pause.width / whole.width - 3 / 8) < 0.01);
  assert.deepEqual(faults, []);
});

test("agents have lanes and decisions of their own, and arrows run between them", async () => {
  const { page, faults } = await report(`event done { }
    agent cook { plan boil @time: time -> int { steps { wait @time; return 7 } } }
    object ann: cook
    object bob: cook
    plan dine {
      steps {
        all { do boil 2s by ann -> @_eggs; try { do boil 9s by bob within 3s } else { } }
        emit done to ann
        remove bob
        emit done to bob
      }
    }
    start dine`);
  const tips = (sort) => page.locator(`.arrows.${sort} title`).allTextContents();
  assert.deepEqual(await tips("request"), ["main → ann: do boil 2s, at 0s", "main → bob: do boil 9s, at 0s"]);
  assert.deepEqual(await tips("reply"), ["ann → main: done: 7, at 2s"]);
  assert.deepEqual(await tips("withdrawal"), ["main → bob: stop, at 3s"]);
  assert.deepEqual(await tips("message"), ["main → ann: done(sender: main), at 3s"]);
  assert.match((await tips("loss")).sort().join(), /^main → ann: `ann` was not waiting.*main → bob: .* no longer exists/);
  const lane = (name) => page.locator("text.lane", { hasText: name });
  const [reply, ann, main] = await Promise.all([page.locator(".reply path"), lane("ann"), lane("main")].map((it) => it.boundingBox()));
  assert.ok(Math.abs(reply.y - ann.y - 8) < 6 && Math.abs(reply.y + reply.height - main.y - 8) < 6);
  for (const [name, plan] of [["ann", "plan boil 2s: succeeded"], ["bob", "plan boil 9s: stopped"]]) {
    await lane(name).click();
    assert.deepEqual(await page.locator("rect", { hasText: "plan boil" }).allTextContents(), [plan]);
  }
  await page.getByLabel("requests (2)").uncheck();
  assert.deepEqual(await tips("request"), []);
  assert.ok(await page.isHidden("#film"));
  assert.deepEqual(faults, []);
});

test("thousands of agents share a lane, and a rare message is kept among the many", async () => {
  const { page, faults } = await report(`event ping { }
    event rare { }
    agent ant { action answer { on ping; effect { emit ping to main } } }
    action hear { on ping; on rare; effect { } }
    plan call { steps { for @n in range(0, 3000) { emit ping to add ant(); if @n == 1777 { emit rare to main } } } }
    start call`);
  assert.ok(statSync(join(folder, "run.html")).size < 2_000_000);
  assert.equal(await page.locator("text.lane").count(), 41);
  assert.match(await page.textContent("#omissions"), /all but 40 of the 3,001 agents.*arrows for ping, all but one in/);
  assert.equal(await page.locator(".arrows path", { hasText: "rare" }).count(), 1);
  assert.deepEqual(faults, []);
});

test("a grid run plays, pauses, and goes along with the timeline", async () => {
  const { page, faults } = await report(readFileSync(join(root, "examples/grid-world/main.dsl")));
  assert.equal(await shownAt(page, "ann"), "translate(2.5px, 2.5px)");
  assert.equal(await page.locator("#map .loose").count(), 3);
  const cursor = () => page.getAttribute(".cursor", "transform");
  const [start, frames] = [await cursor(), Number(await page.getAttribute("#scrub", "max"))];
  await page.fill("#scrub", String(Math.floor(frames * 0.6)));
  assert.notEqual(await cursor(), start);
  assert.ok(await page.locator("#map .held", { hasText: "held by" }).count());
  assert.ok((await page.textContent("#sentence")).endsWith(`at ${await page.textContent("#clock")}:`));
  if (process.env.GRID_SCREENSHOT) await page.screenshot({ path: process.env.GRID_SCREENSHOT });
  await page.click("#play");
  await page.waitForFunction((least) => document.getElementById("scrub").value > least, frames * 0.6);
  await page.click("#play");
  const paused = await page.inputValue("#scrub");
  await page.waitForTimeout(600);
  assert.equal(await page.inputValue("#scrub"), paused);
  await page.selectOption("#speed", "16");
  await page.click("#play");
  await page.locator("#play", { hasText: "Play" }).waitFor();
  assert.equal(await page.locator("#map .held").count(), 0);
  const parcels = await page.$$eval("#map .loose", (all) => all.map((thing) => thing.style.transform));
  assert.deepEqual(parcels.sort(), ["translate(1.5px, 1.5px)", "translate(1.5px, 5.5px)", "translate(11.5px, 3.5px)"]);
  await choose(page, 1);
  assert.equal(await shownAt(page, "ann"), "translate(2.5px, 2.5px)");
  assert.deepEqual(faults, []);
});

test("a long grid run keeps fewer frames, each of them true, and its texts stay text", async () => {
  const text = "</script><img src=x>";
  const { page, faults } = await report(`use std/grid
    agent pond is grid-world {
      concept fish is thing { n: int, kind: text = "fish" }
      object sign: thing(at: cell(x: 0, y: 1), label: "${text}", colour: "url(//x) var(--y)")
      plan stock { on started; steps { for @n in range(0, 20) { add fish(n: @n, at: cell(x: @n, y: 0)) } } }
      plan last { on started; steps { wait 10_000s; halt } }
      action swim {
        on every 1s
        effect {
          for @fish: fish { set @fish.at = cell(x: (@fish.n + round(now / 1s)) % 97, y: 0) }
          add thing(at: cell(x: round(now / 1s) % 89, y: 1), kind: "bubble") lasting 500ms
        }
      }
    }
    object w: pond(map: with-mark(open-terrain(97, 2), cell(x: 1, y: 1), "<"))`);
  assert.ok(statSync(join(folder, "run.html")).size < 4_000_000);
  assert.match(await page.textContent("#omissions"), /frames of w, all but one in/);
  for (const frame of [301, await page.getAttribute("#scrub", "max"), 77]) {
    await page.fill("#scrub", String(frame));
    const time = parseFloat((await page.textContent("#clock")).replace(",", ""));
    assert.equal(await shownAt(page, "fish"), `translate(${(Math.floor(time) % 97) + 0.5}px, 0.5px)`);
    assert.equal(await page.locator("#map .thing").count(), Number.isInteger(time) ? 22 : 21);
  }
  assert.ok((await page.textContent("#map")).includes(text));
  assert.equal(await page.locator("img, [style*=url]").count(), 0);
  assert.deepEqual(faults, []);
});
