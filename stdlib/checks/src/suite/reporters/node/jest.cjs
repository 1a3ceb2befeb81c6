// A reporter for jest that writes the journal.
"use strict";

const journal = require("./journal.cjs");

module.exports = class {
  onTestFileStart(test) {
    // jest takes this error for a failure of the file, and goes on to the next.
    if (journal.leftOut.has(test.path)) throw new Error("this file ends the test process");
    journal.inside(test.path);
  }

  onTestFileResult(test, { testResults, testExecError, failureMessage }) {
    if (journal.leftOut.has(test.path)) return;
    for (const { ancestorTitles, title, status, failureMessages, failing } of testResults) {
      const titles = [...ancestorTitles, title];
      if (status === "failed") {
        journal.result(test.path, titles, "failed", failureMessages.join("\n"));
      } else {
        journal.result(test.path, titles, status === "passed" && !failing ? "passed" : "skipped");
      }
    }
    if (testExecError) {
      journal.result(test.path, [], "unloaded", failureMessage ?? testExecError);
    }
    journal.inside("");
  }

  onRunComplete() {
    journal.end();
  }
};
