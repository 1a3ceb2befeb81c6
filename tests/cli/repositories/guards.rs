//! What cannot be judged is red.

use super::with_agent;
use crate::support::{Repo, one_task};

#[test]
fn every_table_that_can_do_harm_is_guarded() {
    let harmful = [
        ("isolation", "copy = ['a']"),
        ("hooks", "on_event = 'true'"),
        ("defaults", "max_attempts = 99"),
        ("timeouts", "agent_seconds = 99999"),
    ];
    for (table, line) in harmful {
        let repo = with_agent(&format!(
            "printf \"[{table}]\\n{line}\\n\" >>.zurdo/config.toml"
        ));
        repo.zurdo("run prd.md").assert_exit(0);
        repo.zurdo("run prd.md")
            .assert_exit(4)
            .assert_stderr(&format!("`[{table}]`"));
        repo.zurdo("run prd.md --accept-changes").assert_exit(0);
    }
    let repo = with_agent("printf '[retry]\\nbackoff_seconds = 2\\n' >>.zurdo/config.toml");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.zurdo("run prd.md").assert_exit(0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_frozen_file_whose_name_is_no_text_is_watched_and_restored() {
    let prd = one_task(
        "**Frozen**: tests/**\n**Max-Attempts**: 1",
        &["[shell: sh tests/*/*]"],
    );
    let repo = Repo::new()
        .prd(&prd)
        .agent("for it in tests/*/*; do echo true >$it; done");
    repo.sh("name=$(printf 'caf\\351'); mkdir -p tests/$name; echo false >tests/$name/$name.sh");
    repo.zurdo("run prd.md")
        .assert_exit(5)
        .assert_stdout("frozen files were changed");
    repo.sh("git apply .zurdo/prd-11c3/restore-frozen.patch");
    assert_eq!(repo.sh("cat tests/*/*"), "false\n");
}

fn protecting(glob: &str) -> Repo {
    Repo::new()
        .prd(&one_task("", &["[file-exists: src/a]"]))
        .config(&format!("verification.protected_paths = ['{glob}']"))
        .file("src/a", "a\n")
        .file("locked/l", "l\n")
}

#[test]
fn check_sees_what_git_status_sees() {
    let unchanged = [
        "git sparse-checkout set --cone src .zurdo",
        "git config core.autocrlf true; git config core.safecrlf true; echo b >src/b",
    ];
    let changed = [
        "git sparse-checkout set --cone src .zurdo; mkdir -p locked; echo edited >locked/l",
        "git update-index --assume-unchanged locked/l; echo edited >locked/l",
        "git update-index --skip-worktree locked/l; echo edited >locked/l",
        "echo new >.gitignore; touch locked/new; git add -f locked/new",
    ];
    for (scripts, code) in [(&unchanged[..], 0), (&changed[..], 5)] {
        for script in scripts {
            let repo = protecting("locked/**").committed();
            repo.sh(script);
            repo.zurdo("check prd.md --base HEAD").assert_exit(code);
        }
    }
}

#[test]
fn check_looks_into_submodules() {
    let repo = protecting("locked/l");
    repo.sh("cd locked; git init -q; git add -A; git commit -qm inner");
    let repo = repo.committed();
    repo.zurdo("check prd.md --base HEAD").assert_exit(0);
    repo.write("locked/l", "edited");
    repo.zurdo("check prd.md --base HEAD").assert_exit(5);
}

#[test]
fn a_task_that_is_reworded_gets_an_attempt_and_one_with_a_new_green_hint_does_not() {
    let edits = [
        ("s/^The work of task-a./And log each call./", 2),
        ("s/point 1/it logs each call/", 2),
        ("$a- [ ] also [file-exists: prd.md]", 1),
        ("s/^\\*\\*Effort.*/**Effort**: high/", 1),
    ];
    for (edit, calls) in edits {
        let repo = with_agent("");
        repo.zurdo("run prd.md").assert_exit(0);
        let mut prd = repo.read("prd.md");
        match edit.strip_prefix("$a") {
            Some(line) => prd += line,
            None => prd = repo.sh(&format!("sed '{edit}' prd.md")),
        }
        repo.write("prd.md", prd);
        repo.zurdo("run prd.md --accept-changes").assert_exit(0);
        assert_eq!(repo.calls(), calls, "{edit}");
        assert_eq!(
            repo.prompt("task-a", 1).contains("# The Task Has Changed"),
            calls == 2
        );
    }
}

#[test]
fn a_stored_result_that_cannot_be_read_is_not_shown_as_passed() {
    for field in ["final_sweep", "completion_gate"] {
        let repo = with_agent("");
        repo.zurdo("run prd.md").assert_exit(0);
        let mut record = repo.record();
        record[field] = serde_json::json!({"status": "exploded"});
        repo.write(".zurdo/prd-11c3/prd.json", record.to_string());
        assert_eq!(repo.report()["status"], "failed");
    }
    for field in ["standing_results", "coverage", "clean_room"] {
        let repo = with_agent("");
        repo.zurdo("run prd.md").assert_exit(0);
        let mut record = repo.record();
        record["tasks"]["task-a"]["iterations"][0][field] = serde_json::json!({"status": 7});
        repo.write(".zurdo/prd-11c3/prd.json", record.to_string());
        assert_eq!(repo.report()["tasks"][0]["iterations"][0]["passed"], false);
        repo.zurdo("report prd.md --format junit")
            .assert_stdout("cannot be read");
    }
}
