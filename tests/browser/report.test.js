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
