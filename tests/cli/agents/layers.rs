//! The layers of the config.

use serde_json::{Value, json};

use super::RUN;
use crate::support::{Editor, HELLO, Repo};

const USER: &str = "../home/.config/zurdo/config.toml";
const REPOSITORY: &str = ".zurdo/config.toml";
const LOCAL: &str = ".zurdo/config.local.toml";
/// Each personal file, with the end of its name in messages.
const PERSONAL: [(&str, &str); 2] = [(USER, "/.config/zurdo/config.toml"), (LOCAL, LOCAL)];

fn repo() -> Repo {
    Repo::new().prd(HELLO).agent("echo hello >hello.txt")
}

/// The value of `key`, and its origin.
fn setting(repo: &Repo, flags: &str, key: &str) -> Value {
    let document = repo
        .zurdo(&format!("{flags} --format json"))
        .assert_exit(0)
        .json();
    let settings = document["data"]["settings"].as_array().unwrap();
    let found = settings.iter().find(|it| it["key"] == key).expect(key);
    json!([found["value"], found["origin"]])
}

fn first_error(repo: &Repo, flags: &str) -> Value {
    let ran = repo.zurdo(&format!("validate prd.md --format json {flags}"));
    ran.assert_exit(2).json()["data"]["errors"][0].clone()
}

#[test]
fn each_layer_beats_those_before_it() {
    const KEY: &str = "defaults.max_attempts";
    let repo = repo();
    assert_eq!(setting(&repo, "config", KEY), json!([3, "default"]));
    repo.write(USER, "[defaults]\nmax_attempts = 4\njobs = 7\n");
    assert_eq!(setting(&repo, "config", KEY), json!([4, "user"]));
    let repo = repo.config("defaults.max_attempts = 5");
    assert_eq!(setting(&repo, "config", KEY), json!([5, "repository"]));
    repo.write(LOCAL, "defaults.max_attempts = 6\n");
    assert_eq!(setting(&repo, "config", KEY), json!([6, "local"]));

    let flags = format!("--config {KEY}=7 --config defaults.commit=true config --config {KEY}=8");
    assert_eq!(setting(&repo, &flags, KEY), json!([8, "flag"]));
    assert_eq!(
        setting(&repo, &flags, "defaults.commit"),
        json!([true, "flag"])
    );
    assert_eq!(setting(&repo, &flags, "defaults.jobs"), json!([7, "user"]));

    let plan = repo.zurdo("plan prd.md --format json").json();
    assert_eq!(plan["data"]["tasks"][0]["max_attempts"], 6);
    let text = repo.zurdo("config").assert_exit(0).stdout;
    let line = text.lines().find(|it| it.starts_with(KEY)).unwrap();
    assert!(
        line.starts_with("defaults.max_attempts = 6 ") && line.ends_with(LOCAL),
        "{line}"
    );
}

#[test]
fn the_user_s_file_is_under_xdg_config_home() {
    let repo = repo()
        .file(USER, "defaults.jobs = 2")
        .file("../notes/zurdo/config.toml", "defaults.jobs = 3");
    let folder = repo.notes.to_str().unwrap().to_owned();
    let repo = repo.env("XDG_CONFIG_HOME", &folder);
    assert_eq!(
        setting(&repo, "config", "defaults.jobs"),
        json!([3, "user"])
    );
}

#[test]
fn a_person_has_their_own_agent_and_hook_and_git_sees_no_change() {
    let repo = repo().provider("mine", "echo hello >hello.txt");
    repo.zurdo("init --sync").assert_exit(0);
    let repo = repo.committed();
    repo.write(LOCAL, "roles.executor.provider = 'mine'\n");
    repo.write(USER, "hooks.on_event = 'cat >>$NOTES/told'\n");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.who(), ["mine:mine-small"]);
    assert!(repo.note("told").contains("run_complete"));
    assert_eq!(repo.sh("git status --porcelain"), "?? hello.txt\n");
}

#[test]
fn an_error_is_shown_in_its_own_file_at_its_own_place() {
    let cases = [
        ("# mine\n[defaults]\njobs = \"many\"\n", [3, 8, 14]),
        ("\n\nroles.executor.provider = 'nobody'\n", [3, 27, 35]),
        ("[defaults]\njobs = 2\njobs = 3\n", [3, 1, 5]),
    ];
    for (path, name) in PERSONAL {
        for (text, place) in cases {
            let error = first_error(&repo().file(path, text), "");
            assert!(error["file"].as_str().unwrap().ends_with(name), "{error}");
            assert_eq!(
                json!([error["line"], error["column"], error["end_column"]]),
                json!(place),
                "{error}"
            );
        }
    }
    let error = first_error(&repo(), "--config defaults.jobs=many");
    assert_eq!(
        json!([error["file"], error["column"]]),
        json!(["--config", 17])
    );

    let hidden = repo()
        .config("defaults.jobs = 0")
        .file(LOCAL, "defaults.jobs = 2");
    assert_eq!(first_error(&hidden, "")["file"], REPOSITORY);
}

#[test]
fn an_unknown_key_warns_in_a_file_and_is_an_error_in_a_flag() {
    let repo = repo().file(LOCAL, "defaults.max_cost = 1\n");
    repo.zurdo("validate prd.md --format short")
        .assert_exit(0)
        .assert_stdout(".zurdo/config.local.toml:1:10: warning");
    repo.zurdo(&format!("{RUN} --config defaults.max_cost=1"))
        .assert_exit(2)
        .assert_stderr("max_cost_usd");
    repo.zurdo(&format!("{RUN} --config jobs"))
        .assert_exit(2)
        .assert_stderr("defaults.jobs=2");
}

#[test]
fn what_decides_a_verdict_is_refused_outside_the_repository_s_file() {
    let keys = [
        ("verification.final_sweep", "'off'"),
        ("coverage.enabled", "false"),
        ("integrity.doubts", "'warn'"),
        ("lints.grep-tautology", "'allow'"),
    ];
    for (key, value) in keys {
        let message = format!("`{key}` can be set only in {REPOSITORY}");
        for (path, name) in PERSONAL {
            let error = first_error(&repo().file(path, format!("{key} = {value}")), "");
            assert!(error["file"].as_str().unwrap().ends_with(name), "{error}");
            assert_eq!(error["message"], message);
        }
        let repo = repo();
        repo.zurdo(&format!("{RUN} --config {key}={value}"))
            .assert_exit(2)
            .assert_stderr(&message);
        assert_eq!(repo.calls(), 0);
    }
}

#[test]
fn the_folder_of_hidden_checks_is_the_exception() {
    let repo = repo().config("integrity.enabled = true");
    for (path, origin) in [(USER, "user"), (LOCAL, "local")] {
        repo.write(path, "integrity.hidden = '../notes'\n");
        assert_eq!(
            setting(&repo, "config", "integrity.hidden"),
            json!(["../notes", origin])
        );
    }
}

#[test]
fn a_layer_as_people_save_it_reads_like_a_clean_one() {
    for (path, _) in PERSONAL {
        let repo = repo().file(path, "\u{feff}[defaults]\r\njobs = 2");
        assert_eq!(setting(&repo, "config", "defaults.jobs")[0], 2);
        repo.sh(&format!("rm {path}; mkfifo {path}"));
        repo.zurdo("config")
            .assert_exit(2)
            .assert_stderr("cannot read the config");
    }
}

#[test]
fn an_agent_s_edit_of_any_layer_stops_the_next_run() {
    for (path, name) in PERSONAL {
        let edit = format!("mkdir -p $(dirname {path}); echo 'timeouts.suite_seconds = 1' >{path}");
        let repo = repo().agent(&format!("echo hello >hello.txt; {edit}"));
        repo.zurdo(RUN)
            .assert_exit(0)
            .assert_stderr(&format!("{name} changed during this run"));
        repo.zurdo(RUN)
            .assert_exit(4)
            .assert_stderr(&format!("{name} changed during an earlier run"));
        repo.zurdo(&format!("{RUN} --accept-changes"))
            .assert_exit(0);
    }
}

#[test]
fn the_local_file_survives_an_agent_s_git_clean() {
    let repo = repo()
        .agent("git clean -qfdx; echo hello >hello.txt")
        .committed();
    repo.write(LOCAL, "defaults.max_attempts = 2\n");
    repo.zurdo(RUN).assert_exit(0);
    assert_eq!(repo.read(LOCAL), "defaults.max_attempts = 2\n");
}

#[test]
fn a_branch_cannot_judge_itself_by_a_local_file_that_it_commits() {
    let repo = repo().committed().file("hello.txt", "hello\n");
    repo.write(LOCAL, "defaults.jobs = 'many'\n");
    repo.zurdo("check prd.md --base main").assert_exit(2);
    repo.sh(&format!(
        "git switch -qc work; git add -f {LOCAL}; git commit -qm Local"
    ));
    repo.zurdo("check prd.md --base main").assert_exit(0);
}

#[test]
fn a_fix_changes_no_file_at_another_layer_s_places() {
    let repo = repo().file(LOCAL, "[defaults]\nmax-attempts = 2\n");
    let before = repo.read(REPOSITORY);
    repo.zurdo("validate prd.md --fix").assert_exit(0);
    assert_eq!(
        (repo.read(REPOSITORY), repo.read("prd.md")),
        (before, HELLO.to_owned())
    );
}

#[test]
fn the_editor_shows_a_layer_s_error_in_that_layer() {
    let repo = repo().file(LOCAL, "defaults.jobs = 0\n");
    let mut editor = Editor::start(&repo, json!({}));
    editor.open("prd.md", HELLO);
    editor.await_codes(LOCAL, &["invalid-config"]);
}

#[test]
fn init_leaves_a_personal_budget_and_agent_in_force() {
    let repo = Repo::new();
    repo.write(
        USER,
        "defaults.max_cost_usd = 5\nroles.executor.provider = 'codex'\n",
    );
    repo.zurdo("init")
        .assert_stdout("with codex as the executor");
    assert_eq!(
        setting(&repo, "config", "defaults.max_cost_usd"),
        json!([5, "user"])
    );
    assert_eq!(
        setting(&repo, "config", "isolation.sandbox"),
        json!([false, "default"])
    );
}

#[test]
fn a_personal_value_that_the_repository_overrules_is_told_of() {
    let repo =
        repo().config("defaults.max_cost_usd = 0\ndefaults.max_attempts = 2\ndefaults.jobs = 1");
    repo.write(
        USER,
        "[defaults]\nmax_cost_usd = 5\nmax_attempts = 4\njobs = 1\n",
    );
    let doctor = repo.zurdo("doctor --skip-probes").assert_exit(0).stdout;
    assert!(
        doctor.contains("`defaults.max_attempts = 4` in"),
        "{doctor}"
    );
    assert!(!doctor.contains("defaults.jobs"), "{doctor}");
    let ran = repo
        .zurdo(RUN)
        .assert_exit(0)
        .assert_stderr("`defaults.max_cost_usd = 5` in");
    assert!(!ran.stderr.contains("max_attempts"), "{}", ran.stderr);

    repo.write(LOCAL, "defaults.max_cost_usd = 5\n");
    let ran = repo
        .zurdo(RUN)
        .assert_stderr("git does not ignore .zurdo/config.local.toml");
    assert!(!ran.stderr.contains("max_cost_usd"), "{}", ran.stderr);
    repo.zurdo("init").assert_exit(0);
    assert!(!repo.zurdo(RUN).stderr.contains("does not ignore"));
}

#[test]
fn init_gives_the_lines_for_another_agent_where_there_is_a_config() {
    let repo = Repo::new().prd(HELLO);
    repo.zurdo("init").assert_exit(0);
    let said = repo.zurdo("init --provider gemini").assert_exit(0).stdout;
    repo.write(LOCAL, said.split_once(":\n\n").unwrap().1);
    repo.zurdo("run prd.md --dry-run")
        .assert_exit(0)
        .assert_stdout("gemini-3.5-flash-lite");
}

#[test]
fn a_map_of_one_model_says_that_it_replaces_the_built_in_one() {
    let repo = Repo::new()
        .prd(HELLO)
        .config("roles.executor.provider = 'codex'");
    let error = first_error(&repo, "--config effort_map.codex.high=x");
    assert!(
        error["help"]
            .as_str()
            .unwrap()
            .contains("replaces the built-in one"),
        "{error}"
    );
}
