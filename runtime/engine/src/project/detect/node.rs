//! Node.js packages: vitest and jest measure by themselves, and c8 does it for mocha and `node --test`.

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
    let depends_on = |name: &str| {
        ["devDependencies", "dependencies"]
            .iter()
            .any(|it| manifest[it].get(name).is_some())
    };
    let script = manifest["scripts"]["test"].as_str().unwrap_or_default();
    let pipelines = shell::parse(script);
    let commands: Vec<_> = pipelines
        .iter()
        .flat_map(|pipeline| &pipeline.commands)
        .collect();
    let runners = commands
        .iter()
        .filter_map(|command| Invocation::of(command)?.runner());
    let scripted = runners
        .into_iter()
        .find(|runner| *runner == Runner::Node || RUNNERS.iter().any(|it| it.1 == *runner));
    let installed = RUNNERS
        .iter()
        .find(|(name, _)| depends_on(name))
        .map(|(_, runner)| *runner);
    let Some(runner) = scripted.or(installed) else {
        return Vec::new();
    };

    // The script has the project's options. It serves if ours can follow it, and do not clash with its own.
    let measures = |word: &shell::Word| {
        word.text.contains("coverage") || ["c8", "nyc"].contains(&word.text.as_str())
    };
    let uses_script =
        scripted.is_some() && matches!(commands[..], [only] if !only.words().iter().any(measures));
    let start = |name: &str| {
        if uses_script {
            "npm test --".to_owned()
        } else {
            format!("{NPX} {name}")
        }
    };
    let provider = if depends_on("@vitest/coverage-istanbul") {
        "istanbul"
    } else {
        "v8"
    };
    let (tests, package) = match runner {
        Runner::Vitest => (
            format!(
                "{} --watch=false --passWithNoTests --coverage.enabled --coverage.provider={provider} \\\n  \
                 --coverage.reportOnFailure --coverage.reporter=lcovonly --coverage.reportsDirectory=\"$out\"",
                start("vitest")
            ),
            format!("@vitest/coverage-{provider}"),
        ),
        Runner::Jest => (
            format!(
                "{} --watchAll=false --passWithNoTests --coverage --coverageReporters=lcovonly \
                 --coverageDirectory=\"$out\"",
                start("jest")
            ),
            "jest".to_owned(),
        ),
        _ => {
            let tests = if runner == Runner::Node && !uses_script {
                "node --test".to_owned()
            } else {
                start("mocha")
            };
            let c8 = format!(
                r#"{NPX} c8 --reporter=lcovonly --reports-dir="$out" --temp-directory="$out/raw""#
            );
            let mut command = format!("{c8} {}", tests.trim_end_matches(" --"));
            // One file that does not load stops a serial run of mocha before its first test.
            if runner == Runner::Mocha {
                command.push_str(&format!(
                    " ||\n  {c8} --clean=false {tests} --parallel --jobs=2"
                ));
            }
            (command, "c8".to_owned())
        }
    };
    let source = Source::new("node", folder, "lcov", INCLUDE, EXCLUDE);
    vec![Source {
        command: source.script(folder, &[&tests, r#"test -f "$out/lcov.info""#]),
        probe: folder.script(&[&format!(r#"node -e "require.resolve('{package}')""#)]),
        hint: folder.script(&[&format!("{} {package}", installer(folder))]),
        ..source
    }]
}

fn installer(folder: &Folder) -> &'static str {
    let by_lock = [
        ("pnpm-lock.yaml", "pnpm add -D"),
        ("yarn.lock", "yarn add -D"),
        ("bun.lock", "bun add -d"),
    ];
    let in_use = by_lock
        .iter()
        .find(|(lock, _)| folder.ancestors().any(|above| above.has(lock)));
    in_use.map_or("npm install -D", |(_, installer)| installer)
}
