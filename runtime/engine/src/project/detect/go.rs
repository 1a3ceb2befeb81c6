//! Go modules.

use zurdo_compiler::SuiteFormat;

use super::{Ecosystem, Folder, Source, TestsCommand, Way, no_other_folders};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    name: "go",
    manifests: &["go.mod"],
    other_folders: no_other_folders,
    ways,
};

const EXCLUDE: &[&str] = &["**/*_{test,windows}.go", "**/{testdata,vendor}/**"];
const TESTS: &str = "go test -json -count=1 ./...";
const MEASURED: &[&str] = &[
    "# A program that a test builds and runs is measured too.",
    r#"go test -json -count=1 -coverpkg=./... -coverprofile="$out/cover.out" \"#,
    r#"  -exec "env 'GOCOVERDIR=$out' 'GOFLAGS=$(go env GOFLAGS) -cover'" ./..."#,
    r#"go list ./... 2>&1 | grep -q 'matched no packages' && echo 'mode: set' >"$out/cover.out""#,
    r#"ls "$out" | grep -q covcounters && go tool covdata textfmt -i="$out" -o="$out/more.out" &&"#,
    r#"  cat "$out/more.out" >>"$out/cover.out""#,
    r#"test -s "$out/cover.out""#,
];

fn ways(folder: &Folder, name: &str) -> Vec<Way> {
    let tests = TestsCommand {
        name: name.to_owned(),
        runner: "go test",
        command: folder.script(&[TESTS]),
        format: SuiteFormat::Go,
        report: None,
        paths: Vec::new(),
        probe: "go version".to_owned(),
    };
    let source = Source::new(name, folder, "go", "**/*.go", EXCLUDE);
    let source = Source {
        command: source.script(folder, MEASURED),
        probe: tests.probe.clone(),
        hint: "install Go".to_owned(),
        ..source
    };
    vec![Way { tests, source }]
}
