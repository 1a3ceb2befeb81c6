//! Go modules.

use super::{Ecosystem, Folder, Source};

pub(super) const ECOSYSTEM: Ecosystem = Ecosystem {
    manifests: &["go.mod"],
    sources,
};

const EXCLUDE: &[&str] = &["**/*_{test,windows}.go", "**/{testdata,vendor}/**"];

fn sources(folder: &Folder) -> Vec<Source> {
    let source = Source::new("go", folder, "go", "**/*.go", EXCLUDE);
    let command = source.script(
        folder,
        &[
            r#"go test -count=1 -coverpkg=./... -coverprofile="$out/cover.out" ./..."#,
            r#"test -s "$out/cover.out""#,
        ],
    );
    vec![Source {
        command,
        probe: "go version".to_owned(),
        hint: "install Go".to_owned(),
        ..source
    }]
}
