//! Node.js packages: vitest and jest measure by themselves, and c8 does it for mocha and
//! `node --test`.

mod script;

use serde_json::Value;
use zurdo_compiler::{Runner, SuiteFormat};

use super::folders::quoted;
use super::tests_command::{report_path, reporter};
use super::{Ecosystem, Folder, Source, TestsCommand, Way, no_other_folders};
use script::Script;

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "node",
    manifests: &["package.json"],
    other_folders: no_other_folders,
    ways,
};

const INCLUDE: &str = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}";
const EXCLUDE: &[&str] = &[
    "**/{test,tests,__tests__,__mocks__,e2e,node_modules}/**",
    "**/{test,test-*,*-test,*_test}.*",
    "**/*.{test,spec,bench,stories,config,setup,d}.*",
    "{.*,.*/**,coverage/**,dist/**,build/**}",
];
/// Never fetches what is not installed.
const NPX: &str = "npx --no-install --offline";

fn ways(folder: &Folder, name: &str) -> Vec<Way> {
    let manifest: Value = serde_json::from_str(&folder.read("package.json")).unwrap_or_default();
    let Some(script) = Script::of(&manifest).or_else(|| unscripted(folder, &manifest)) else {
        return Vec::new();
    };
    let program = program(script.runner);
    // Under Yarn's Plug'n'Play, only Yarn can find a package.
    let is_pnp = folder.nearest_with(".pnp.cjs").is_some();
    let (node, exec, shell) = if is_pnp {
        ("yarn node", "yarn exec", "yarn exec".to_owned())
    } else {
        ("node", NPX, format!("{NPX} -c"))
    };
    let start = match &script.rewritten {
        Some(step) if is_pnp => format!("{exec} {step}"),
        Some(step) => step.clone(),
        None if is_pnp => "yarn test".to_owned(),
        None => "npm test --".to_owned(),
    };
    let report = report_path(name);
    let run = format!(
        "node {} {program} {} {start}",
        folder.reach(&reporter("node/run.cjs")),
        folder.reach(&report)
    );
    // A build that fails may still have written what most tests need.
    let mut preparation = Vec::new();
    for step in &script.preparation {
        preparation.push(format!("{shell} {}", quoted(step)));
    }
    let preparation: Vec<&str> = preparation.iter().map(String::as_str).collect();
    let resolves = |package: &str| format!(r#"{node} -e "require.resolve('{package}')""#);

    let probe = match script.runner {
        Runner::Node => "node --version".to_owned(),
        _ => resolves(&format!("{program}/package.json")),
    };
    let tests = TestsCommand {
        name: name.to_owned(),
        runner: if program == "node" {
            "node --test"
        } else {
            program
        },
        command: folder.script(&[&preparation[..], &[&run]].concat()),
        format: SuiteFormat::Junit,
        report: Some(report),
        paths: Vec::new(),
        probe: folder.script(&[&probe]),
    };
    let (measured, package) = measured(script.runner, &run, exec, &manifest);
    // With no tests or no code, the tools write no report.
    let measured = format!("{measured} &&\n  touch \"$out/lcov.info\"");
    let source = Source::new(name, folder, "lcov", INCLUDE, EXCLUDE);
    let source = Source {
        command: source.script(folder, &[&preparation[..], &[&measured]].concat()),
        probe: folder.script(&[&resolves(&package)]),
        hint: folder.script(&[&format!("{} {package}", installer(folder))]),
        ..source
    };
    vec![Way { tests, source }]
}

fn program(runner: Runner) -> &'static str {
    match runner {
        Runner::Vitest => "vitest",
        Runner::Jest => "jest",
        Runner::Mocha => "mocha",
        _ => "node",
    }
}

fn depends_on(manifest: &Value, name: &str) -> bool {
    manifest["devDependencies"].get(name).is_some() || manifest["dependencies"].get(name).is_some()
}

/// The runner of a package whose `test` script starts none: one that it depends on, or else the
/// one in Node.js if its tests import that and it is no workspace.
fn unscripted(folder: &Folder, manifest: &Value) -> Option<Script> {
    let mut runners = [Runner::Vitest, Runner::Jest, Runner::Mocha].into_iter();
    let imports_it = |path: &str| {
        let is_test = path.contains("test") && path.ends_with("js");
        is_test && folder.read(path).contains("node:test")
    };
    let has_packages = folder.contents().any(|it| it.ends_with("/package.json"));
    let (runner, command) = match runners.find(|it| depends_on(manifest, program(*it))) {
        Some(runner) => (runner, program(runner)),
        None if !has_packages && folder.contents().any(imports_it) => (Runner::Node, "node --test"),
        None => return None,
    };
    Some(Script {
        runner,
        preparation: Vec::new(),
        rewritten: Some(command.to_owned()),
    })
}

/// The command `run` with coverage turned on, and the package that this needs.
fn measured(runner: Runner, run: &str, exec: &str, manifest: &Value) -> (String, String) {
    match runner {
        Runner::Vitest => {
            let provider = if depends_on(manifest, "@vitest/coverage-istanbul") {
                "istanbul"
            } else {
                "v8"
            };
            let command = format!(
                "{run} \\\n  --coverage.enabled --coverage.provider={provider} \
                 --coverage.reportOnFailure --coverage.autoAttachSubprocess \\\n  \
                 --coverage.reporter=lcovonly --coverage.reportsDirectory=\"$out\""
            );
            (command, format!("@vitest/coverage-{provider}"))
        }
        Runner::Jest => {
            let command = format!(
                "{run} \\\n  --coverage --coverageReporters=lcovonly --coverageDirectory=\"$out\""
            );
            (command, "jest".to_owned())
        }
        _ => {
            let command = format!(
                "{exec} c8 --reporter=lcovonly --check-coverage=false \\\n  \
                 --reports-dir=\"$out\" --temp-directory=\"$out/raw\" \\\n  {run}"
            );
            (command, "c8".to_owned())
        }
    }
}

fn installer(folder: &Folder) -> &'static str {
    let by_lock = [
        ("pnpm-lock.yaml", "pnpm add -D"),
        ("yarn.lock", "yarn add -D"),
        ("bun.lock", "bun add -d"),
    ];
    for (lock, installer) in by_lock {
        if folder.nearest_with(lock).is_some() {
            return installer;
        }
    }
    "npm install -D"
}
