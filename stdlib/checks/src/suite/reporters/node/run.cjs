// Runs a Node.js project's tests, and writes each one's outcome as JUnit XML.
//
// usage: node run.cjs jest|vitest|mocha|node REPORT COMMAND [ARG]...
//
// The command starts the runner, and takes more of the runner's options at its end. If a test file
// ends the process, it is reported as failed and the tests run again without it.
// zurdo writes this file again before each use, so edits to it are lost.
"use strict";

const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");
const { pathToFileURL } = require("node:url");
const { stripVTControlCharacters } = require("node:util");

const OUTPUT_LIMIT = 4000;

/** Returns the command with the options that make its runner report to us, and its variables. */
function prepare(runner, command, scratch) {
  const ours = (name) => path.join(__dirname, name);
  const measures = command.some((word) => word.startsWith("--coverage"));
  if (runner === "jest") {
    const options = ["--ci", "--bail=0", "--watchAll=false", "--passWithNoTests"];
    options.push(...(measures ? [] : ["--coverage=false"]), `--reporters=${ours("jest.cjs")}`);
    return [[...command, ...options], {}];
  }
  if (runner === "vitest") {
    const options = ["--watch=false", "--bail=0", "--passWithNoTests", "--allowOnly"];
    options.push(...(measures ? [] : ["--coverage.enabled=false"]));
    // Some releases load a reporter from outside the project only if it seems to be installed.
    const installed = path.join(scratch, "node_modules", "reporter.mjs");
    const url = JSON.stringify(pathToFileURL(ours("vitest.mjs")));
    fs.mkdirSync(path.dirname(installed));
    fs.writeFileSync(installed, `export { default } from ${url};\n`);
    // Under CI, vitest writes no snapshots.
    return [[...command, ...options, `--reporter=${installed}`], { CI: "true" }];
  }
  if (runner === "mocha") {
    const options = ["--no-bail", "--no-parallel", "--no-watch", "--exit"];
    return [[...command, ...options, `--reporter=${ours("mocha.cjs")}`], {}];
  }
  // Node.js takes an option that follows a file's name for another file.
  const reporter = `--test-reporter=${pathToFileURL(ours("builtin.cjs"))}`;
  if (command.includes("--test")) {
    return [command.flatMap((word) => (word === "--test" ? [word, reporter] : word)), {}];
  }
  return [command, { NODE_OPTIONS: `${process.env.NODE_OPTIONS ?? ""} ${reporter}` }];
}

/** Returns PATH as npm sets it for a script. */
function searchPath() {
  const folders = [];
  for (let folder = process.cwd(); folder !== path.dirname(folder); folder = path.dirname(folder)) {
    folders.push(path.join(folder, "node_modules", ".bin"));
  }
  return [...folders, process.env.PATH].join(path.delimiter);
}

/** Returns what the reporter wrote in its journal, the end of stderr, and how the runner ended. */
async function runOnce(runner, command, leftOut) {
  const scratch = fs.mkdtempSync(path.join(os.tmpdir(), "zurdo-"));
  const journal = path.join(scratch, "journal");
  fs.writeFileSync(journal, "");
  const [[program, ...args], variables] = prepare(runner, command, scratch);
  const env = {
    ...process.env,
    ...variables,
    PATH: searchPath(),
    ZURDO_JOURNAL: journal,
    ZURDO_LEFT_OUT: JSON.stringify(leftOut),
    npm_config_update_notifier: "false",
  };
  // A pipe would stay open for as long as any server that a test left running.
  const log = path.join(scratch, "stderr");
  const child = spawn(program, args, { env, stdio: ["ignore", 1, fs.openSync(log, "w")] });
  const ending = await new Promise((resolve) => {
    child.on("error", (error) => {
      console.error(`cannot start ${program}: ${error.message}`);
      resolve("an error");
    });
    child.on("exit", (code, signal) => resolve(signal ?? `exit code ${code}`));
  });
  const stderr = fs.readFileSync(log);
  process.stderr.write(stderr);
  // A last line with no line break was torn.
  const lines = fs.readFileSync(journal, "utf8").split("\n").slice(0, -1);
  fs.rmSync(scratch, { recursive: true });
  const events = lines.map((line) => JSON.parse(line));
  return { events, output: stderr.subarray(-OUTPUT_LIMIT).toString(), ending };
}

/** Returns the result of each test, or null if the runner did not get as far as the tests. */
async function run(runner, command) {
  const failures = new Map();
  for (;;) {
    const { events, output, ending } = await runOnce(runner, command, [...failures.keys()]);
    const results = events.filter((event) => event.outcome);
    if (events.some((event) => event.end)) {
      return [...results, ...failures.values()];
    }
    if (runner === "mocha" && output.includes("Error: No test files found")) {
      return [];
    }
    const known = failures.size;
    for (const result of results) {
      if (result.outcome === "unloaded" && !result.name) failures.set(result.file, result);
    }
    const file = events.filter((event) => "inside" in event).pop()?.inside;
    if (file && !failures.has(file)) {
      const message = `the test process ended inside this file, with ${ending}`;
      failures.set(file, { file, name: "", outcome: "unloaded", message, output });
    }
    if (failures.size === known) {
      return null;
    }
  }
}

function escaped(text) {
  return stripVTControlCharacters(text)
    // eslint-disable-next-line no-control-regex -- XML cannot hold these.
    .replace(/[\0-\x08\v\f\x0e-\x1f\ufffe\uffff]/g, "?")
    .replace(/[<>&"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

function testCase({ file, name, outcome, message, output }) {
  let inner = outcome === "skipped" ? "<skipped/>" : "";
  if (outcome === "failed" || outcome === "unloaded") {
    const type = outcome === "unloaded" ? "load" : "test";
    inner = `<failure type="${type}" message="${escaped(message)}">${escaped(output)}</failure>`;
  }
  return `<testcase classname="${escaped(file)}" name="${escaped(name)}">${inner}</testcase>\n`;
}

async function main([runner, report, ...command]) {
  if (!["jest", "vitest", "mocha", "node"].includes(runner) || command.length === 0) {
    console.error("usage: node run.cjs jest|vitest|mocha|node REPORT COMMAND [ARG]...");
    return 2;
  }
  fs.rmSync(report, { force: true });
  const results = await run(runner, command);
  if (results === null) {
    return 1;
  }
  fs.mkdirSync(path.dirname(report), { recursive: true });
  fs.writeFileSync(report, `<testsuite>\n${results.map(testCase).join("")}</testsuite>\n`);
  return 0;
}

main(process.argv.slice(2)).then((code) => {
  process.exitCode = code;
});
