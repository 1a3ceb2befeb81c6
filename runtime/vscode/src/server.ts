// Starts and stops `zurdo lsp`.

import * as vscode from "vscode";
import { LanguageClient } from "vscode-languageclient/node";

import { explainMissingBinary, findBinary, offerHelp } from "./binary";
import { COMMANDS } from "./tasks";

const MARKDOWN = { scheme: "file", language: "markdown" };
// By its path, since the language `toml` exists only if another extension adds it.
const CONFIG = { scheme: "file", pattern: "**/.zurdo/config.toml" };
const PRD_HEADING = /^#+[ \t]*(PRD|Task)[ \t]*:/im;

export class Server {
  /** The program that is serving, which the lenses also run. */
  binary: string | undefined;
  private client: LanguageClient | undefined;
  private isWanted = false;
  /** Starts and stops take turns, so that two servers never run at once. */
  private queue: Promise<void> = Promise.resolve();

  constructor(
    private readonly context: vscode.ExtensionContext,
    private readonly log: vscode.LogOutputChannel,
  ) {}

  /** People who edit other markdown get no process, and no message about a missing zurdo. */
  startFor(document: vscode.TextDocument): void {
    if (!this.isWanted && vscode.workspace.isTrusted && isServed(document)) {
      void this.restart();
    }
  }

  restart(): Promise<void> {
    if (!vscode.workspace.isTrusted) {
      return Promise.resolve();
    }
    this.isWanted = true;
    void this.stop();
    return this.inTurn(() => this.start());
  }

  stop(): Promise<void> {
    return this.inTurn(async () => {
      const client = this.client;
      this.client = undefined;
      this.binary = undefined;
      await client?.dispose();
    });
  }

  private inTurn(step: () => Promise<void>): Promise<void> {
    this.queue = this.queue.then(step).catch((error: unknown) => {
      this.log.error(String(error));
    });
    return this.queue;
  }

  private async start(): Promise<void> {
    const binary = await findBinary();
    if (binary === undefined) {
      void explainMissingBinary(this.context);
      return;
    }
    this.log.info(`Starting ${binary} lsp`);
    const client = new LanguageClient(
      "zurdo",
      "zurdo",
      { command: binary, args: ["lsp"] },
      {
        documentSelector: [MARKDOWN, CONFIG],
        initializationOptions: { commands: Object.keys(COMMANDS) },
        outputChannel: this.log,
      },
    );
    try {
      await client.start();
    } catch (error) {
      const message = "zurdo's language server did not start. The output channel zurdo has the cause.";
      void offerHelp(this.context, message);
      throw error;
    }
    this.client = client;
    this.binary = binary;
  }
}

function isServed(document: vscode.TextDocument): boolean {
  if (vscode.languages.match(MARKDOWN, document) > 0) {
    return PRD_HEADING.test(document.getText());
  }
  return vscode.languages.match(CONFIG, document) > 0;
}
