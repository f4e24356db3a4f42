// A real VS Code (code-server) with the packaged extension, in a browser.

import { execFileSync, spawn } from "node:child_process";
import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { chromium, type Page } from "playwright-core";

export function which(program: string): string {
  return fs.realpathSync(execFileSync("which", [program], { encoding: "utf8" }).trim());
}

export class Workbench {
  constructor(
    readonly page: Page,
    readonly folder: string,
  ) {}

  async sees(selector: string, text: string | RegExp): Promise<void> {
    await this.page.locator(selector).filter({ hasText: text }).first().waitFor();
  }

  /** Picks from the palette: a file, a `>` command, or a `:line:column`. */
  async pick(text: string, shown: string | RegExp = text.replace(">", "")): Promise<void> {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(text);
    await this.sees(".quick-input-list .monaco-list-row.focused", shown);
    await this.page.keyboard.press("Enter");
    await this.page.locator(".quick-input-widget").waitFor({ state: "hidden" });
  }

  /** For a command that the editor may drop while it is still asking the server about the cursor's place. */
  async pickUntilSeen(command: string, selector: string, text: string): Promise<void> {
    const result = this.page.locator(selector).filter({ hasText: text }).first();
    for (let triesLeft = 3; ; triesLeft--) {
      await this.pick(command);
      try {
        await result.waitFor({ timeout: 10_000 });
        return;
      } catch (error) {
        if (triesLeft === 0) throw error;
      }
    }
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.pick(`:${String(line)}:${String(column)}`, /line/i);
  }

  async photograph(name: string): Promise<void> {
    await this.page.screenshot({ path: `dist/screenshots/${name}.png`, animations: "disabled" });
  }
}

/** Opens `main.dsl` in a new folder of `files`. The editor's PATH is the usual one, less `opportune`. */
export async function inWorkbench(
  files: Record<string, string>,
  settings: Record<string, unknown>,
  use: (workbench: Workbench) => Promise<void>,
): Promise<void> {
  const home = fs.mkdtempSync(path.join(tmpdir(), "opportune-"));
  const folder = path.join(home, "project");
  const own = { "workbench.startupEditor": "none", "files.autoSave": "off", "chat.disableAIFeatures": true };
  const plain = { "terminal.integrated.gpuAcceleration": "off", "security.workspace.trust.startupPrompt": "never" };
  fs.mkdirSync(folder);
  // To the browser the server is a remote machine, whose settings hold the paths.
  for (const scope of ["User", "Machine"]) {
    fs.mkdirSync(path.join(home, scope));
    fs.writeFileSync(path.join(home, scope, "settings.json"), JSON.stringify({ ...own, ...plain, ...settings }));
  }
  for (const [name, text] of Object.entries(files)) {
    fs.writeFileSync(path.join(folder, name), text);
  }

  // The package's own launcher splits its arguments at spaces, and takes whichever Node is on the PATH.
  const prefix = path.resolve(which("code-server"), "../..");
  const node = path.join(prefix, "bin/node");
  const entry = [path.join(prefix, "share/code-server/out/node/entry.js"), "--user-data-dir", home];
  const env = { HOME: home, PATH: "/usr/bin:/bin", EXTENSIONS_GALLERY: "{}" };
  execFileSync(node, [...entry, "--install-extension", path.resolve("opportune.vsix")], { env });
  const options = ["--bind-addr", "127.0.0.1:0", "--auth", "none", "--disable-telemetry", "--disable-update-check"];
  const server = spawn(node, [...entry, ...options], { env, detached: true, stdio: ["ignore", "pipe", "inherit"] });
  try {
    const address = await new Promise<string>((resolve, reject): void => {
      server.stdout.on("data", (chunk: Buffer): void => {
        /http:\/\/127\.0\.0\.1:\d+/.exec(chunk.toString())?.forEach(resolve);
      });
      server.on("exit", (): void => {
        reject(new Error("code-server ended before it listened"));
      });
    });
    await browse(`${address}/?folder=${folder}`, folder, use);
  } finally {
    if (server.pid !== undefined && server.exitCode === null) {
      process.kill(-server.pid, "SIGKILL");
    }
    fs.rmSync(home, { recursive: true, force: true, maxRetries: 5 });
  }
}

async function browse(address: string, folder: string, use: (workbench: Workbench) => Promise<void>): Promise<void> {
  const browser = await chromium.launch({ executablePath: which("chromium"), args: ["--disable-gpu", "--disable-quic"] });
  const workbench = new Workbench(await browser.newPage({ viewport: { width: 1280, height: 760 } }), folder);
  try {
    workbench.page.setDefaultTimeout(60_000);
    await workbench.page.goto(address);
    await workbench.page.getByRole("treeitem", { name: "main.dsl" }).dblclick();
    await workbench.sees(".statusbar-item", "Opportune");
    await use(workbench);
  } catch (error) {
    await workbench.photograph("failure");
    throw error;
  } finally {
    await browser.close();
  }
}
