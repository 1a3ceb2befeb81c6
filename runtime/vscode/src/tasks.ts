// What a lens does: it runs zurdo in a terminal of the editor.

import * as vscode from "vscode";

/** The editor's commands that the server may put in a lens, with the zurdo command of each. */
export const COMMANDS = { "zurdo.check": "check", "zurdo.run": "run" };

/** The argument of a lens. */
export interface Target {
  uri: string;
  root: string;
  /** Relative to the root. */
  prd: string;
  /** Null for the whole PRD. */
  task: string | null;
}

export async function runInTerminal(binary: string, command: string, target: Target): Promise<void> {
  const { root, prd, task } = target;
  const args = [command];
  if (task !== null) {
    args.push(`--task=${task}`);
  }
  args.push(`--repo-root=${root}`, "--", prd);
  // VS Code expands `${command:…}` and the like in a task's words, and has no way to quote them.
  if ([binary, ...args].some((word) => word.includes("${"))) {
    void vscode.window.showErrorMessage('VS Code cannot pass on a path with "${" in it. Run zurdo in a terminal.');
    return;
  }

  // zurdo reads the file, so it must be what the editor shows.
  const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(target.uri));
  if (document.isDirty && !(await document.save())) {
    void vscode.window.showErrorMessage("The PRD could not be saved, so zurdo was not started.");
    return;
  }

  const editorTask = new vscode.Task(
    { type: "zurdo", command, root, prd, task },
    vscode.workspace.getWorkspaceFolder(document.uri) ?? vscode.TaskScope.Workspace,
    `${command} ${task ?? prd}`,
    "zurdo",
    new vscode.ProcessExecution(binary, args, { cwd: root }),
    [],
  );
  editorTask.presentationOptions = { clear: true, focus: command === "run" };
  await vscode.tasks.executeTask(editorTask);
}
