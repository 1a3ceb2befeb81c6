//! `zurdo lumen`, and the index's rows in `doctor`.

use super::{indexed, query};
use crate::support::{Repo, rows};

const CONFIG: &str = "pub struct AppConfig;

pub fn load() {}

impl AppConfig {
    pub fn load() -> Self {
        /* é */ load();
        Self
    }
    fn reload_all(&self) {}
}
";
const APP: &str = "use crate::config::{self, AppConfig};

fn start() {
    AppConfig::load()
        .reload_all(1, 2);
    spawn(config::load);
}
";

fn project() -> Repo {
    indexed()
        .file("src/lib.rs", "mod app;\nmod config;\n")
        .file("src/config.rs", CONFIG)
        .file("src/app.rs", APP)
}

#[test]
fn names_are_ranked_and_substrings_come_only_when_nothing_else_does() {
    let repo = project();
    assert_eq!(
        query(&repo, "--name load"),
        [
            "exact\tfunction\tload\tsrc/config.rs:3:1",
            "segment\tmethod\tAppConfig::load\tsrc/config.rs:6:5"
        ]
    );
    assert_eq!(
        query(&repo, "--name AppConfig::load"),
        ["exact\tmethod\tAppConfig::load\tsrc/config.rs:6:5"]
    );
    assert_eq!(
        query(&repo, "--name LOAD_"),
        ["substring\tmethod\tAppConfig::reload_all\tsrc/config.rs:10:5"]
    );
    assert_eq!(
        repo.zurdo("lumen query --name absent")
            .assert_exit(0)
            .assert_stderr("no results")
            .stdout,
        ""
    );
}

#[test]
fn callers_and_references_have_their_text_their_symbol_and_their_place_in_characters() {
    let repo = project();
    assert_eq!(
        query(&repo, "--callers reload_all"),
        ["AppConfig::load().reload_all\tstart\tsrc/app.rs:5:10"]
    );
    assert_eq!(
        query(&repo, "--callers config::load"),
        ["load\tAppConfig::load\tsrc/config.rs:7:17"]
    );
    assert_eq!(
        query(&repo, "--references config::load"),
        [
            "load\tstart\tsrc/app.rs:6:19",
            "load\tAppConfig::load\tsrc/config.rs:7:17"
        ]
    );
    assert_eq!(
        query(&repo, "--callers spawn"),
        ["spawn\tstart\tsrc/app.rs:6:5"]
    );
}

#[test]
fn an_outline_s_path_is_from_the_working_directory_or_the_root() {
    let repo = project().file("notes.txt", "");
    let outline = "module\tapp\tsrc/app.rs:1:1\nfunction\tstart\tsrc/app.rs:3:1\n";
    for path in ["app.rs", "./../src/app.rs", "src/app.rs", "$PWD/app.rs"] {
        assert_eq!(
            repo.sh(&format!("cd src; \"$ZURDO\" lumen query --outline {path}")),
            outline
        );
    }
    repo.zurdo("lumen query --outline ../app.rs")
        .assert_exit(2)
        .assert_stderr("outside the repository");
    repo.zurdo("lumen query --outline notes.txt")
        .assert_exit(2)
        .assert_stderr("notes.txt does not exist, is ignored, or");
}

#[test]
fn a_query_takes_one_selector_and_twenty_rows_unless_told_otherwise() {
    let repo = indexed().file(
        "many.py",
        (0..30)
            .map(|n| format!("def step{n}(): pass\n"))
            .collect::<String>(),
    );
    let counts = ["", "--limit 3", "--limit 0"]
        .map(|limit| query(&repo, &format!("--name step {limit}")).len());
    assert_eq!(counts, [20, 3, 30]);
    repo.zurdo("lumen query --name step")
        .assert_stderr("a limit of 0");
    for args in [
        "",
        "--name a --callers a",
        "--name ''",
        "--name a --limit -1",
    ] {
        repo.zurdo(&format!("lumen query {args}")).assert_exit(2);
    }
}

#[test]
fn odd_names_stay_text_and_stay_in_their_column() {
    let repo = indexed().file("a\tb\n\x1b[31m.js", "class A { 'x\x1b[2J\ty'() {} }");
    let rows = query(&repo, "--name A::");
    assert_eq!(rows, ["substring\tmethod\tA::x y\ta b .js:1:11"]);
}

#[test]
fn with_lumen_off_nothing_is_built() {
    let repo = project().config("lumen.enabled = false");
    for command in [
        "lumen rebuild",
        "lumen query --name load",
        "vela start",
        "vela serve",
    ] {
        repo.zurdo(command)
            .assert_exit(2)
            .assert_stderr("set `enabled = true` under `[lumen]`");
    }
    repo.zurdo("lumen status")
        .assert_exit(0)
        .assert_stdout("Lumen: disabled");
    assert!(!repo.has(".zurdo/lumen") && !repo.has(".zurdo/vela"));
}

#[test]
fn status_shows_what_a_rebuild_found_and_what_it_skipped() {
    let repo = project()
        .file("big.py", "x = 1\n".repeat(100))
        .file("a.go", "package a")
        .config("lumen.max_file_bytes = 400");
    repo.zurdo("lumen status")
        .assert_exit(0)
        .assert_stdout("Index: not built");
    assert!(!repo.has(".zurdo/lumen"));
    repo.zurdo("lumen rebuild")
        .assert_exit(0)
        .assert_stderr("indexed 5 of 5 files")
        .assert_stdout("Files: 4");
    repo.zurdo("lumen status")
        .assert_stdout("Languages: rust 3, go 1\nDefinitions: 11\n")
        .assert_stdout(
            "Skipped: big.py, since it is larger than `lumen.max_file_bytes`\nUpdated: 2",
        )
        .assert_stdout("Vela: not running");
    assert!(
        !repo
            .sh("git status --porcelain --untracked-files=all")
            .contains("lumen")
    );
}

#[test]
fn clearing_needs_a_yes() {
    let repo = project();
    repo.zurdo("lumen clear")
        .assert_exit(0)
        .assert_stdout("no index");
    for clear in [
        |repo: &Repo| repo.on_a_terminal("lumen clear", "y\n"),
        |repo: &Repo| repo.zurdo("lumen clear --yes"),
    ] {
        repo.zurdo("lumen rebuild").assert_exit(0);
        repo.zurdo("lumen clear")
            .assert_exit(2)
            .assert_stderr("--yes");
        repo.on_a_terminal("lumen clear", "\n")
            .assert_exit(0)
            .assert_stdout("Kept");
        assert!(repo.has(".zurdo/lumen"));
        clear(&repo).assert_exit(0);
        assert!(!repo.has(".zurdo/lumen"));
    }
}

#[test]
fn doctor_warns_of_an_index_that_is_not_built_and_a_watcher_that_is_stopped() {
    let repo = project().agent("true").config("vela.enabled = true");
    let doctor = || {
        repo.zurdo("doctor --skip-probes --format json")
            .assert_exit(0)
            .json()
    };
    assert_eq!(rows(&doctor(), "lumen", "warn"), ["index", "vela"]);
    assert!(!repo.has(".zurdo/lumen") && !repo.has(".zurdo/vela"));
    repo.zurdo("lumen rebuild").assert_exit(0);
    repo.zurdo("vela start").assert_exit(0);
    assert_eq!(rows(&doctor(), "lumen", "ok"), ["index", "vela"]);
    repo.zurdo("vela stop").assert_exit(0);
}
