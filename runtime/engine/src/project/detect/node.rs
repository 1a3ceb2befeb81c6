//! Node.js packages: vitest and jest measure by themselves, and c8 does it for mocha and
//! `node --test`.

use serde_json::Value;
use zurdo_compiler::{Invocation, Runner};
use zurdo_grammar::shell;

use super::{Ecosystem, Folder, Source};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &["package.json"],
    sources,
};

const INCLUDE: &str = "**/*.{js,jsx,mjs,cjs,ts,tsx,mts,cts}";
const EXCLUDE: &[&str] = &[
    "**/{test,tests,__tests__,__mocks__,e2e,node_modules}/**",
    "**/{test,test-*,*-test,*_test}.*",
    "**/*.{test,spec,bench,stories,config,setup,d}.*",
    "{.*,.*/**,coverage/**,dist/**,build/**}",
];
const RUNNERS: [(&str, Runner); 3] = [
    ("vitest", Runner::Vitest),
    ("jest", Runner::Jest),
    ("mocha", Runner::Mocha),
];
/// Never fetches what is not installed.
const NPX: &str = "npx --no-install --offline";

fn sources(folder: &Folder) -> Vec<Source> {
    let manifest: Value = serde_json::from_str(&folder.read("package.json")).unwrap_or_default();
    let pipelines = shell::parse(manifest["scripts"]["test"].as_str().unwrap_or_default());
    let commands: Vec<_> = pipelines.iter().flat_map(|it| &it.commands).collect();
    let scripted = commands.iter().find_map(|command| known_runner(command));
    let Some(runner) = scripted.or(installed_runner(&manifest)) else {
        return Vec::new();
    };

    // The script has the project's options. It serves if ours can follow it, and do not clash with
    // its own.
    let uses_script =
        scripted.is_some() && commands.len() == 1 && !commands[0].words().iter().any(measures);
    let (tests, package) = test_command(runner, uses_script, &manifest);
    let source = Source::new("node", folder, "lcov", INCLUDE, EXCLUDE);
    vec![Source {
        command: source.script(folder, &[&tests, r#"test -f "$out/lcov.info""#]),
        probe: folder.script(&[&format!(r#"node -e "require.resolve('{package}')""#)]),
        hint: folder.script(&[&format!("{} {package}", installer(folder))]),
        ..source
    }]
}

fn depends_on(manifest: &Value, name: &str) -> bool {
    manifest["devDependencies"].get(name).is_some() || manifest["dependencies"].get(name).is_some()
}

/// The test runner that `command` starts, if it is one that can be measured.
fn known_runner(command: &shell::Command) -> Option<Runner> {
    let runner = Invocation::of(command)?.runner()?;
    let is_known = runner == Runner::Node || RUNNERS.iter().any(|(_, known)| *known == runner);
    is_known.then_some(runner)
}

fn installed_runner(manifest: &Value) -> Option<Runner> {
    for (name, runner) in RUNNERS {
        if depends_on(manifest, name) {
            return Some(runner);
        }
    }
    None
}

/// Whether a word of the test script shows that the script measures coverage by itself.
fn measures(word: &shell::Word) -> bool {
    word.text.contains("coverage") || word.text == "c8" || word.text == "nyc"
}

/// The command that runs the tests and writes the report, and the package that it needs.
fn test_command(runner: Runner, uses_script: bool, manifest: &Value) -> (String, String) {
    let tests = match runner {
        _ if uses_script => "npm test --".to_owned(),
        Runner::Vitest => format!("{NPX} vitest"),
        Runner::Jest => format!("{NPX} jest"),
        Runner::Node => "node --test".to_owned(),
        _ => format!("{NPX} mocha"),
    };
    match runner {
        Runner::Vitest => {
            let provider = if depends_on(manifest, "@vitest/coverage-istanbul") {
                "istanbul"
            } else {
                "v8"
            };
            let command = format!(
                "{tests} --watch=false --passWithNoTests --coverage.enabled \
                 --coverage.provider={provider} \\\n  \
                 --coverage.reportOnFailure --coverage.reporter=lcovonly \
                 --coverage.reportsDirectory=\"$out\""
            );
            (command, format!("@vitest/coverage-{provider}"))
        }
        Runner::Jest => {
            let command = format!(
                "{tests} --watchAll=false --passWithNoTests --coverage \
                 --coverageReporters=lcovonly --coverageDirectory=\"$out\""
            );
            (command, "jest".to_owned())
        }
        _ => {
            let c8 = format!(
                r#"{NPX} c8 --reporter=lcovonly --reports-dir="$out" --temp-directory="$out/raw""#
            );
            let mut command = format!("{c8} {}", tests.trim_end_matches(" --"));
            // One file that does not load stops a serial run of mocha before its first test.
            if runner == Runner::Mocha {
                command += &format!(" ||\n  {c8} --clean=false {tests} --parallel --jobs=2");
            }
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
        if folder.ancestors().any(|above| above.has(lock)) {
            return installer;
        }
    }
    "npm install -D"
}
