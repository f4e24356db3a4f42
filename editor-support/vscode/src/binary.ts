// Finding the `opportune` command. Every program that the extension starts is found here first.

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

export const PATH_SETTING = "opportune.path";

function configured(): string {
  const setting = vscode.workspace.getConfiguration().get<string>(PATH_SETTING)?.trim() || "opportune";
  if (setting.startsWith("~/")) {
    return path.join(homedir(), setting.slice(2));
  }
  const folder = vscode.workspace.workspaceFolders?.[0]?.uri.fsPath ?? "";
  return path.basename(setting) === setting ? setting : path.resolve(folder, setting);
}

async function offer(message: string, button: string, ...command: [string, ...string[]]): Promise<void> {
  if (await vscode.window.showErrorMessage(message, button)) {
    await vscode.commands.executeCommand(...command);
  }
}

/** The command, or `undefined` once the user has been told why it cannot be run. */
export async function findBinary(): Promise<string | undefined> {
  if (!vscode.workspace.isTrusted) {
    void offer("Opportune runs no program in a workspace that is not trusted.", "Manage Trust", "workbench.trust.manage");
    return undefined;
  }
  const binary = configured();
  try {
    await promisify(execFile)(binary, ["--version"], { timeout: 10_000 });
    return binary;
  } catch (error) {
    const { code, message } = error as NodeJS.ErrnoException;
    const problem = code === "ENOENT" ? `"${binary}" was not found` : `"${binary}" does not run (${message})`;
    const advice = `Install it with "cargo install --path cli" in Opportune's source folder, or set "${PATH_SETTING}".`;
    void offer(`The Opportune command ${problem}. ${advice}`, "Open Setting", "workbench.action.openSettings", PATH_SETTING);
    return undefined;
  }
}
