import * as vscode from "vscode";
import { PATH_SETTING } from "./binary";
import { launch, showReport } from "./commands";
import { Server } from "./server";
import { snippets } from "./snippets";

let server: Server | undefined;

export async function activate(context: vscode.ExtensionContext): Promise<void> {
  const output = vscode.window.createOutputChannel("Opportune");
  const own = (server = new Server(output));
  const { registerCommand } = vscode.commands;
  context.subscriptions.push(
    output,
    vscode.languages.registerCompletionItemProvider("opportune", snippets),
    registerCommand("opportune.run", (uri?: vscode.Uri) => launch(uri, "run")),
    registerCommand("opportune.repl", (uri?: vscode.Uri) => launch(uri, "repl")),
    registerCommand("opportune.report", (uri?: vscode.Uri) => showReport(uri, context.globalStorageUri)),
    registerCommand("opportune.runTest", (uri: string, name: string) =>
      launch(vscode.Uri.parse(uri), "test", "--exact", `--filter=${name}`),
    ),
    registerCommand("opportune.restart", () => own.restart()),
    vscode.workspace.onDidGrantWorkspaceTrust(() => own.restart()),
    vscode.workspace.onDidChangeConfiguration(async (change) => {
      if (change.affectsConfiguration(PATH_SETTING)) {
        await own.restart();
      }
    }),
  );
  await own.restart();
}

export async function deactivate(): Promise<void> {
  await server?.stop();
}
