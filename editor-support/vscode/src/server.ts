// The language server's life: one at a time, and none before the workspace is trusted.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";
import { findBinary } from "./binary";

export class Server {
  private client: LanguageClient | undefined;
  /** Restarts take turns, since a setting can change again while one is under way. */
  private turn: Promise<void> = Promise.resolve();

  constructor(private readonly outputChannel: vscode.OutputChannel) {}

  restart(): Promise<void> {
    this.turn = this.turn
      .then(() => this.stop())
      .then(() => this.start())
      .catch((error: unknown) => {
        this.outputChannel.appendLine(String(error));
      });
    return this.turn;
  }

  async stop(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    if (client?.isRunning()) {
      await client.dispose();
    }
  }

  private async start(): Promise<void> {
    const command = vscode.workspace.isTrusted ? await findBinary() : undefined;
    if (command === undefined) {
      return;
    }
    this.client = new LanguageClient(
      "opportune",
      "Opportune",
      { command, args: ["lsp"] },
      {
        documentSelector: ["file", "untitled"].map((scheme): { scheme: string; language: string } => ({
          scheme,
          language: "opportune",
        })),
        initializationOptions: { runTests: true },
        outputChannel: this.outputChannel,
      },
    );
    await this.client.start();
  }
}
