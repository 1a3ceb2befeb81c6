// Finds the zurdo program, or says how to get it.

import { homedir } from "node:os";
import * as path from "node:path";
import * as vscode from "vscode";
import which from "which";

const HOW_TO_INSTALL = "How to install";
const SET_THE_PATH = "Set the path";

export async function findBinary(): Promise<string | undefined> {
  for (const candidate of candidates()) {
    const found = await which(candidate, { nothrow: true });
    if (found !== null) {
      return found;
    }
  }
  return undefined;
}

export async function explainMissingBinary(context: vscode.ExtensionContext): Promise<void> {
  const setting = pathSetting();
  const cause =
    setting === ""
      ? "The zurdo program was not found."
      : "The setting zurdo.path names no program that can be run.";
  await offerHelp(context, `${cause} Install zurdo from a release's wheel, npm package or tarball, or set its path.`);
}

export async function offerHelp(context: vscode.ExtensionContext, message: string): Promise<void> {
  const choice = await vscode.window.showErrorMessage(message, HOW_TO_INSTALL, SET_THE_PATH);
  if (choice === HOW_TO_INSTALL) {
    // The extension's own page would ask the marketplace, where its id may be someone else's.
    const readme = vscode.Uri.joinPath(context.extensionUri, "readme.md");
    await vscode.commands.executeCommand("markdown.showPreview", readme);
  } else if (choice === SET_THE_PATH) {
    await vscode.commands.executeCommand("workbench.action.openSettings", "zurdo.path");
  }
}

function pathSetting(): string {
  return vscode.workspace.getConfiguration("zurdo").get("path", "").trim();
}

function candidates(): string[] {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri.fsPath);
  const setting = pathSetting();
  if (setting === "") {
    return [
      ...folders.map((folder) => path.join(folder, ".venv/bin/zurdo")),
      ...folders.map((folder) => path.join(folder, "node_modules/.bin/zurdo")),
      "zurdo",
      // An editor that was started from a desktop often lacks these on its PATH.
      path.join(homedir(), ".local/bin/zurdo"),
      path.join(homedir(), ".cargo/bin/zurdo"),
    ];
  }
  if (setting.startsWith("~/")) {
    return [path.join(homedir(), setting.slice(2))];
  }
  if (path.isAbsolute(setting) || !setting.includes("/")) {
    return [setting];
  }
  return folders.map((folder) => path.resolve(folder, setting));
}
