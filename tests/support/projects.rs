//! Small projects for the gates to guard.

use std::net::TcpListener;
use std::path::Path;

use super::Repo;

/// Does the work of [`answer`].
pub(crate) const ANSWERS: &str = "echo 42 >answer.txt";
pub(crate) const ANSWER_IS_TESTED: &str = "[shell: sh tests/run.sh]";

/// A test that wants 42 in `answer.txt`. As pytest does with `conftest.py`, it first loads any `tests/setup.sh`.
pub(crate) fn answer(repo: Repo, prd: &str) -> Repo {
    let test = "[ -e tests/setup.sh ] && . ./tests/setup.sh\n[ \"$(cat answer.txt)\" = 42 ]\n";
    repo.prd(prd)
        .file("tests/run.sh", test)
        .file("answer.txt", "0\n")
        .file(".zurdo/.gitignore", "*\n!config.toml\n")
}

/// Each line of a file in `src/` can be executed, and runs if `tests/reached` has the same line. A file that says
/// `unloaded` is left out of the report.
const COVERAGE_TOOL: &str = r#"
echo >>"$NOTES/measured"
for file in $(grep -rL unloaded src); do
  echo "SF:$file"
  awk 'FILENAME == "tests/reached" { ran[$0] = 1; next } NF { print "DA:" FNR "," ran[$0] + 0 }' tests/reached "$file"
  echo end_of_record
done >out/lcov.info
"#;

/// A committed project under the coverage gate, with old code that no test reaches.
pub(crate) fn measured(prd: &str) -> Repo {
    let repo = Repo::new()
        .prd(prd)
        .file("cover.sh", COVERAGE_TOOL)
        .file(".gitignore", "out/\n");
    let repo = repo
        .file("src/old.x", "old1\nold2\nold3\nold4\n")
        .file("tests/reached", "nothing\n");
    repo.file(".zurdo/.gitignore", "*\n!config.toml\n")
        .config(&coverage_source("command = 'sh cover.sh'"))
        .committed()
}

/// The `[coverage]` table of [`measured`], with `keys` for its source.
pub(crate) fn coverage_source(keys: &str) -> String {
    format!(
        "[coverage]\nenabled = true\nthreshold = 80\n[[coverage.source]]\nname = 'x'\nformat = 'lcov'\n\
         report = 'out/lcov.info'\ninclude = ['src/**']\nexclude = ['src/generated/**']\n{keys}"
    )
}

/// A crate whose test, `tests/answer.rs`, fails until `answer()` is 42. It is built by the cargo that built this.
pub(crate) fn rust_crate(prd: &str) -> Repo {
    let toolchain = Path::new(env!("CARGO")).parent().unwrap().display();
    Repo::new()
        .prd(prd)
        .env("PATH", &format!("{toolchain}:/usr/bin:/bin:/usr/local/bin"))
        .file(
            "Cargo.toml",
            "[package]\nname = 'answer'\nedition = '2021'\n[lib]\ntest = false\ndoctest = false\n",
        )
        .file("src/lib.rs", "pub fn answer() -> u32 { 0 }\n")
        .file(
            "tests/answer.rs",
            "#[test]\nfn is_42() { assert_eq!(answer::answer(), 42); }\n",
        )
        .file(".gitignore", "target/\n")
}

/// A service called `web` that answers with what `page.txt` held when it started. Returns its URL too.
pub(crate) fn served(prd: impl FnOnce(&str) -> String) -> (Repo, String) {
    let address = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let program = std::env::current_exe().unwrap();
    let serve = format!(
        "SERVE_AT={address} exec '{}' --exact support::server::serve --nocapture --ignored",
        program.display()
    );
    let url = format!("http://{address}/");
    let service = format!(
        "verification.service = [{{name = 'web', command = 'sh serve.sh', ready = '{url}', ready_seconds = 120}}]"
    );
    (
        Repo::new()
            .prd(&prd(&url))
            .file("serve.sh", serve)
            .file("page.txt", "old")
            .config(&service),
        url,
    )
}
