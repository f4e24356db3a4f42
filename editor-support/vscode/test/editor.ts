// The packaged extension in VS Code. It needs `opportune`, `code-server` and `chromium` on the PATH.

import assert from "node:assert/strict";
import * as fs from "node:fs";
import * as path from "node:path";
import { test } from "node:test";
import { inWorkbench, which } from "./workbench";

const FILES = {
  "shops.dsl": `## A place that sells things.
concept store { liked: bool = false }
object manny's: store(liked: true)
object truc: store
event passing { store: store }
modifier good for @s: store = @s.liked
`,
  "main.dsl": `use "shops.dsl"

action look at @store: store {
  on passing(store: @store)
  effect { print "🙂 {@store} is no {truk}" }
}

plan shop {
  steps {
    focus look
  }
}
start shop

test "it looks" {
  emit passing(store: truc)
  expect next look at truc
}
action greet { on started; effect { print "open for business" } }
`,
};
const TRUSTED = { "security.workspace.trust.enabled": false };

void test("a program is mended, completed, explained, renamed and run", () =>
  inWorkbench(FILES, { ...TRUSTED, "opportune.path": which("opportune") }, async (workbench) => {
    const { page } = workbench;
    await page.locator(".squiggly-error").waitFor();
    await workbench.sees(".codelens-decoration", "Run test");
    await page.keyboard.press("F8");
    await workbench.sees(".marker-widget", "there is no object `truk`");
    await workbench.photograph("diagnostic");
    await page.keyboard.press("Escape");
    await workbench.pickUntilSeen(">Auto Fix", ".view-line", "{truc}");
    await page.locator(".squiggly-error").waitFor({ state: "detached" });

    await workbench.goTo(10, 15);
    await page.keyboard.type(" at ");
    await page.keyboard.press("Control+Space");
    await workbench.sees(".suggest-widget .monaco-list-row", "manny's");
    const offered = await page.locator(".suggest-widget .monaco-list-row .label-name").allTextContents();
    assert.deepEqual(offered, ["store", "manny's", "truc", "good", "anything"]);
    await workbench.photograph("completion");
    await page.keyboard.type("go");
    await workbench.sees(".suggest-widget .monaco-list-row.focused", "good");
    await page.keyboard.press("Tab");
    await page.keyboard.type(" store");
    await page.keyboard.press("Escape");
    await page.locator(".squiggly-error").waitFor({ state: "detached" });

    await workbench.pick(">Show or Focus Hover");
    await workbench.sees(".monaco-hover", /1 terminal action.*look at manny's.*A place that sells things/s);
    await workbench.photograph("hover");
    await page.keyboard.press("Escape");

    await workbench.goTo(17, 24);
    await page.keyboard.press("F2");
    await page.locator(".rename-box input").fill("bazaar");
    await page.keyboard.press("Enter");
    await workbench.sees(".view-line", "{bazaar}");

    // A click is lost if the lens is drawn anew under it, as it is after an edit.
    const terminal = page.locator(".xterm-rows").first();
    for (let tries = 0; tries < 10 && !(await terminal.isVisible()); tries++) {
      await page.locator(".codelens-decoration a", { hasText: "Run test" }).click();
      await terminal.waitFor({ timeout: 5_000 }).catch(() => undefined);
    }
    await workbench.sees(".xterm-rows", /1\spassed/);
    assert.match(fs.readFileSync(path.join(workbench.folder, "shops.dsl"), "utf8"), /object bazaar: store/);
    await workbench.photograph("rename-and-test");

    await workbench.pick(">Opportune: Run File");
    await workbench.sees(".xterm-rows", /open\sfor\sbusiness/);

    await workbench.pick(">Opportune: Open File in REPL");
    await workbench.sees(".xterm-rows", /0s>/);
    await page.locator(".xterm.focus").waitFor();
    await page.keyboard.type("6 * 7007\n");
    await workbench.sees(".xterm-rows", "42042");

    await workbench.pick(">Opportune: Show Report");
    const report = page.frameLocator("iframe.webview").frameLocator("#active-frame");
    await report.getByText("greet").filter({ visible: true }).first().waitFor();
    await workbench.photograph("report");
  }));

void test("a missing command is explained, and snippets work without it", () =>
  inWorkbench(FILES, TRUSTED, async (workbench) => {
    await workbench.sees(".notification-list-item", /"opportune" was not found.*opportune\.path/);
    await workbench.goTo(7, 1);
    await workbench.page.keyboard.type("modif");
    await workbench.sees(".suggest-widget .monaco-list-row.focused", "modifier");
    await workbench.page.keyboard.press("Tab");
    await workbench.sees(".view-line", /modifier\sname\sfor\s@x/);
    await workbench.photograph("missing");
  }));

void test("nothing is started until the workspace is trusted", () =>
  inWorkbench(FILES, { "opportune.path": "./spy" }, async (workbench) => {
    const { page, folder } = workbench;
    const spy = `#!/bin/sh\ntouch "$0.ran"\nexec "${which("opportune")}" "$@"\n`;
    fs.writeFileSync(path.join(folder, "spy"), spy, { mode: 0o755 });
    await workbench.pick(">Opportune: Restart Language Server");
    await workbench.pick(">Opportune: Run File");
    await workbench.sees(".notification-list-item", "runs no program");
    await workbench.photograph("untrusted");
    assert.ok(!fs.existsSync(path.join(folder, "spy.ran")));

    await page.getByRole("button", { name: "Manage Trust" }).click();
    await page.getByRole("button", { name: /^Trust\b/ }).first().click();
    await page.locator("#status\\.problems[aria-label*='Errors: 1']").waitFor();
    assert.ok(fs.existsSync(path.join(folder, "spy.ran")));
  }));
