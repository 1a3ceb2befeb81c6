// Tells run.cjs what the tests do as they go, so that it knows even if this process dies.
"use strict";

// These are bound now, since tests may replace them with mocks.
const { openSync, writeSync } = require("node:fs");
const { stringify } = JSON;

const OUTPUT_LIMIT = 4000;
const FOREIGN_FRAME = /^\s+at .*(node:|node_modules)/;

const descriptor = openSync(process.env.ZURDO_JOURNAL ?? "/dev/null", "a");
exports.leftOut = new Set(JSON.parse(process.env.ZURDO_LEFT_OUT ?? "[]"));
// No process that a test starts may write here too.
delete process.env.ZURDO_JOURNAL;
delete process.env.ZURDO_LEFT_OUT;

function write(event) {
  writeSync(descriptor, `${stringify(event)}\n`);
}

/** Says which test file is being loaded or run. An empty name means none. */
exports.inside = (file) => write({ inside: file });

/** Says that the runner has been through all the tests. */
exports.end = () => write({ end: true });

/**
 * Records a test as passed, failed or skipped, or a file or group as unloaded. `titles` are those
 * of the groups around it and its own. `error` is whatever was thrown, or the text of that.
 */
exports.result = (file, titles, outcome, error = "") => {
  const text = String(error?.stack ?? error?.message ?? error);
  const lines = text.split("\n").filter((line) => !FOREIGN_FRAME.test(line));
  const named = lines.find((line) => /^\s*(\w*Error\b.*:|Cannot find )/.test(line));
  // jest starts with a heading that says nothing about the cause.
  const first = lines.find((line) => line.trim() && !line.includes("●"));
  const own = error?.message ? `${error.name ?? "Error"}: ${error.message}` : undefined;
  write({
    file,
    name: titles.join(" > "),
    outcome,
    message: (own ?? named ?? first ?? text).trim().slice(0, OUTPUT_LIMIT),
    output: lines.join("\n").slice(-OUTPUT_LIMIT),
  });
};
