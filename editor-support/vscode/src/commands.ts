// Running a file, one of its tests, its REPL or its report. No shell is involved, so no name needs quoting.

import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { findBinary } from "./binary";

interface Target {
  binary: string;
  file: string;
}

/** Saves the open programs first, since the command reads them from disk. */
async function prepare(uri = vscode.window.activeTextEditor?.document.uri): Promise<Target | undefined> {
  const binary = await findBinary();
  if (binary === undefined) {
    return undefined;
  }
  if (uri?.scheme !== "file") {
    void vscode.window.showErrorMessage("Save the program as a .dsl file first.");
    return undefined;
  }
  const unsaved = (): vscode.TextDocument[] =>
    vscode.workspace.textDocuments.filter((own) => own.languageId === "opportune" && own.isDirty && !own.isUntitled);
  await Promise.all(unsaved().map((document) => document.save()));
  // `save` also gives false when another save got there first.
  if (unsaved().length > 0) {
    void vscode.window.showErrorMessage("A program could not be saved, so nothing was run.");
    return undefined;
  }
  return { binary, file: uri.fsPath };
}

/** Runs a subcommand in a task's terminal, until it ends. */
async function execute({ binary, file }: Target, subcommand: string, ...options: string[]): Promise<void> {
  const process = new vscode.ProcessExecution(binary, [subcommand, file, ...options], { cwd: path.dirname(file) });
  const id = randomUUID();
  const name = `${subcommand} ${path.basename(file)}`;
  const task = new vscode.Task({ type: "opportune", id }, vscode.TaskScope.Workspace, name, "opportune", process);
  task.presentationOptions = { clear: true, focus: subcommand === "repl" };
  await new Promise<void>((resolve, reject): void => {
    const listener = vscode.tasks.onDidEndTask((ended): void => {
      if (ended.execution.task.definition.id === id) {
        listener.dispose();
        resolve();
      }
    });
    vscode.tasks.executeTask(task).then(undefined, reject);
  });
}

export async function launch(uri: vscode.Uri | undefined, subcommand: string, ...options: string[]): Promise<void> {
  const target = await prepare(uri);
  if (target) {
    await execute(target, subcommand, ...options);
  }
}

export async function showReport(uri: vscode.Uri | undefined, storage: vscode.Uri): Promise<void> {
  const target = await prepare(uri);
  if (!target) {
    return;
  }
  const { fs } = vscode.workspace;
  const report = vscode.Uri.joinPath(storage, `${randomUUID()}.html`);
  await fs.createDirectory(storage);
  await execute(target, "run", "--report", report.fsPath);
  let html: Uint8Array;
  try {
    html = await fs.readFile(report);
  } catch {
    void vscode.window.showErrorMessage("The run wrote no report. The terminal says why.");
    return;
  }
  await fs.delete(report);
  const title = `Report of ${path.basename(target.file)}`;
  const options = { enableScripts: true, localResourceRoots: [] };
  const panel = vscode.window.createWebviewPanel("opportune.report", title, vscode.ViewColumn.Beside, options);
  panel.webview.html = new TextDecoder().decode(html);
}
