// A reporter for vitest that writes the journal.
import { createRequire } from "node:module";

const journal = createRequire(import.meta.url)("./journal.cjs");

/** Records a file, group or test, and says whether all of it ran to its end. */
function record(task, file, titles) {
  const { state, errors = [] } = task.result ?? {};
  const isSkipped = ["skip", "todo"].includes(task.mode) || ["skip", "todo"].includes(state);
  if (task.tasks) {
    if (errors.length > 0) {
      // vitest marks the tests behind a failed hook as skipped, though nobody chose that.
      journal.result(file, titles, "unloaded", errors[0]);
      if (task.tasks.every((inner) => inner.result?.state !== "pass")) return true;
    }
    const ended = task.tasks.map((inner) => record(inner, file, [...titles, inner.name]));
    return ended.every(Boolean) && (isSkipped || state === "pass" || state === "fail");
  }
  if (state === "fail") {
    journal.result(file, titles, "failed", errors[0]);
  } else if (isSkipped || state === "pass") {
    journal.result(file, titles, isSkipped || task.fails ? "skipped" : "passed");
  } else {
    return false;
  }
  return true;
}

export default class {
  hasReported = false;

  // vitest calls this from release 3 on.
  onTestRunEnd(modules, errors) {
    const files = modules.map((module) => module.task);
    this.onFinished(files, errors);
  }

  // vitest calls this up to release 3.
  onFinished(files = [], errors = []) {
    if (this.hasReported) return;
    this.hasReported = true;
    for (const file of files) {
      if (!record(file, file.filepath, [])) {
        journal.result(file.filepath, [], "unloaded", errors[0] ?? "it did not run to its end");
      }
    }
    // An error outside any test fails vitest's own run, and names the file that was running.
    for (const error of errors) {
      if (error?.VITEST_TEST_PATH) {
        journal.result(error.VITEST_TEST_PATH, ["(unhandled error)"], "failed", error);
      }
      console.error(error?.stack ?? error);
    }
    if (files.length > 0 || errors.length === 0) journal.end();
  }
}
