import * as vscode from "vscode";

import { Server } from "./server";
import { COMMANDS, runInTerminal, type Target } from "./tasks";

interface Manifest {
  contributes: { tomlValidation: { url: string }[] };
}

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  locateSchema(context);

  const log = vscode.window.createOutputChannel("zurdo", { log: true });
  const server = new Server(context, log);
  running = server;
  const startForOpenFiles = (): void => {
    for (const document of vscode.workspace.textDocuments) {
      server.startFor(document);
    }
  };
  context.subscriptions.push(
    log,
    vscode.workspace.onDidOpenTextDocument(startForOpenFiles),
    vscode.workspace.onDidChangeTextDocument((change) => {
      server.startFor(change.document);
    }),
    vscode.workspace.onDidGrantWorkspaceTrust(startForOpenFiles),
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("zurdo.path")) {
        void server.restart();
      }
    }),
    vscode.commands.registerCommand("zurdo.restart", () => server.restart()),
  );
  for (const [name, command] of Object.entries(COMMANDS)) {
    const run = async (target: Target): Promise<void> => {
      if (server.binary !== undefined) {
        await runInTerminal(server.binary, command, target);
      }
    };
    context.subscriptions.push(vscode.commands.registerCommand(name, run));
  }
  startForOpenFiles();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** Even Better TOML and Tombi take only an absolute URL, which the manifest cannot know. */
function locateSchema(context: vscode.ExtensionContext): void {
  const manifest = context.extension.packageJSON as Manifest;
  for (const rule of manifest.contributes.tomlValidation) {
    rule.url = vscode.Uri.joinPath(context.extensionUri, "dist/config.schema.json").toString();
  }
}
