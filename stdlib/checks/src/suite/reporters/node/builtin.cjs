// A reporter for `node --test` that writes the journal.
"use strict";

const { readFileSync } = require("node:fs");
const path = require("node:path");
const { fileURLToPath } = require("node:url");

const journal = require("./journal.cjs");

const OUTPUT_LIMIT = 8000;
const FILTER = /^--test-(name-pattern|skip-pattern|only)/;

/** What is known of one file's tests so far. */
class File {
  titles = [];
  running = 0;
  stderr = "";

  constructor(name) {
    this.name = name;
  }

  /** Takes the result of a test or a group. */
  ended({ name, nesting, skip, todo, details }) {
    this.running -= 1;
    const titles = [...this.titles.slice(0, nesting), name];
    const error = details?.error;
    const isGroup = details?.type === "suite";
    const cause = error?.cause ?? error;
    if ([skip, todo].some((mark) => mark !== undefined && mark !== false)) {
      journal.result(this.name, titles, "skipped");
    } else if (!isGroup) {
      journal.result(this.name, titles, error ? "failed" : "passed", cause);
    } else if (error && error.failureType !== "subtestsFailed") {
      journal.result(this.name, titles, "unloaded", cause);
    }
  }

  /** Takes the result of the whole file, which Node.js gives if no test of it explains that. */
  endedAsWhole({ details }) {
    const text = readFileSync(this.name, "utf8");
    const hasTests = text.includes("node:test") && /\b(test|it|describe)\(/.test(text);
    if (details?.error) {
      journal.result(this.name, [], "unloaded", this.stderr || details.error);
    } else if (!hasTests) {
      journal.result(this.name, [], "passed");
    } else if (!process.execArgv.some((option) => FILTER.test(option))) {
      journal.result(this.name, [], "unloaded", "it exited before any of its tests had ended");
    }
  }
}

// eslint-disable-next-line require-yield -- Node wants a generator, and this one prints nothing.
module.exports = async function* (events) {
  const files = new Map();
  for await (const { type, data } of events) {
    if (!data?.file) continue;
    const name = data.file.startsWith("file:") ? fileURLToPath(data.file) : path.resolve(data.file);
    if (!files.has(name)) files.set(name, new File(name));
    const file = files.get(name);
    const isWhole = data.nesting === 0 && path.resolve(data.name ?? "") === name;
    if (type === "test:stderr") {
      file.stderr = (file.stderr + data.message).slice(-OUTPUT_LIMIT);
    } else if (type === "test:dequeue" && !isWhole) {
      file.running += 1;
    } else if (type === "test:start") {
      file.titles[data.nesting] = data.name;
    } else if (type === "test:pass" || type === "test:fail") {
      if (isWhole) file.endedAsWhole(data);
      else file.ended(data);
    }
  }
  for (const file of files.values()) {
    if (file.running > 0) {
      journal.result(file.name, [], "unloaded", file.stderr || "it exited in the middle of a test");
    }
  }
  journal.end();
};
