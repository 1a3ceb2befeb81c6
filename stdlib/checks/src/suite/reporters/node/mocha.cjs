// A reporter for mocha that writes the journal.
"use strict";

const { realpathSync } = require("node:fs");
const { createRequire } = require("node:module");
const path = require("node:path");

const journal = require("./journal.cjs");

const exported = createRequire(realpathSync(process.argv[1]))("mocha");
const Mocha = exported.Mocha ?? exported;
const { loadFilesAsync } = Mocha.prototype;

// By itself, mocha runs no test once one file has failed to load.
Mocha.prototype.loadFilesAsync = async function (...args) {
  const files = this.files.filter((file) => !journal.leftOut.has(path.resolve(file)));
  let isSound = true;
  for (const file of files) {
    journal.inside(path.resolve(file));
    this.files = [file];
    try {
      await loadFilesAsync.apply(this, args);
    } catch (error) {
      journal.result(path.resolve(file), [], "unloaded", error);
      isSound = false;
    }
  }
  journal.inside("");
  this.files = files;
  // A file that failed halfway has left its groups open, so run.cjs starts again without it.
  if (!isSound) process.exit(1);
};

module.exports = class {
  constructor(runner) {
    const fileOf = (test) => test.file ?? test.parent?.file ?? "";
    const record = (test, outcome, error) =>
      journal.result(fileOf(test), test.titlePath(), outcome, error);
    runner.on("suite", (suite) => journal.inside(fileOf(suite)));
    runner.on("test", (test) => journal.inside(fileOf(test)));
    runner.on("pass", (test) => record(test, "passed"));
    runner.on("pending", (test) => record(test, "skipped"));
    runner.on("fail", (test, error) => {
      if (test.type !== "hook") {
        record(test, "failed", error);
      } else if (!test.parent.root) {
        record(test.parent, "unloaded", error);
      } else {
        // A hook outside any group keeps the tests of all files from running.
        test.parent.eachTest((it) => it.state || journal.result(fileOf(it), [], "unloaded", error));
        record(test, "failed", error);
      }
    });
    runner.on("end", () => journal.end());
  }
};
