//! The GitHub Action, in the manual's workflow, under the `act` that
//! `tests/real-tools/with-authoring-tools.sh` provides.

use serde_json::json;

use super::*;
use crate::support::{OFFLINE, Ran};

const PROJECT: &str = env!("CARGO_MANIFEST_DIR");
const VERSION: &str = env!("CARGO_PKG_VERSION");
const RELEASE: &str = concat!(
    "$NOTES/github/OWNER/zurdo/releases/download/v",
    env!("CARGO_PKG_VERSION")
);
const LABEL: &str = "accept-doubts";

fn documented_workflow() -> String {
    let page = std::fs::read_to_string(format!("{PROJECT}/docs/ci.md")).unwrap();
    let (_, rest) = page.split_once("```yaml\n").unwrap();
    rest.split_once("```").unwrap().0.to_owned()
}

/// A branch that adds a PRD and does `work`. `inputs` are lines of YAML for the action.
fn pull_request(work: &str, inputs: &str) -> Repo {
    let mut workflow = documented_workflow();
    if !inputs.is_empty() {
        workflow += &format!("        with: {{ {inputs} }}\n");
    }
    let repo = shop("", "")
        .env("PATH", &std::env::var("PATH").unwrap())
        .env("PROJECT", PROJECT)
        .file(".github/workflows/zurdo.yml", workflow)
        .file("prds/README.md", "# Plans\n")
        .file("prds/old.md", one_task("", &["[file-exists: long-gone]"]))
        .committed();
    repo.sh("git update-ref refs/remotes/origin/main HEAD; git switch -qc work");
    repo.write("prds/my plan.md", one_task("", &[BULK_PASSES]));
    repo.sh(&format!(
        "{work}; git add -A; git commit -qm Work
        mkdir -p ../action/runtime; cp -R \"$PROJECT/runtime/action\" ../action/runtime
        cp \"$PROJECT/action.yml\" \"$PROJECT/Cargo.toml\" ../action
        mkdir -p {RELEASE}/zurdo/bin; cd {RELEASE}; ln -s $ZURDO zurdo/bin
        name=zurdo-{VERSION}-$(uname -m)-unknown-linux-gnu.tar.gz
        tar -czf $name zurdo; shasum -a 256 $name >$name.sha256"
    ));
    for (person, permission) in [("maintainer", "write"), ("triager", "read")] {
        let path = format!("../notes/github/api/repos/team/shop/collaborators/{person}/permission");
        repo.write(&path, json!({"permission": permission}).to_string());
    }
    repo
}

fn event(action: &str, sender: &str, labels: &[&str]) -> Value {
    let labels: Vec<Value> = labels.iter().map(|name| json!({"name": name})).collect();
    json!({
        "action": action,
        "sender": {"login": sender},
        "label": labels.last(),
        "pull_request": {"number": 1, "labels": labels, "base": {"ref": "main"}, "head": {"ref": "work"}},
    })
}

fn act(repo: &Repo, event: &Value) -> Ran {
    repo.write("../event.json", event.to_string());
    repo.try_sh(&format!(
        "ACT_DISABLE_VERSION_CHECK=1 {OFFLINE} python3 \"$PROJECT/tests/real-tools/mock_github.py\" $NOTES/github \
         act pull_request --eventpath ../event.json -P ubuntu-latest=-self-hosted --no-cache-server \
         --local-repository OWNER/zurdo@v{VERSION}=$REPO/../action --secret GITHUB_TOKEN=job-token \
         --env GITHUB_REPOSITORY=team/shop --env GITHUB_SERVER_URL=http://127.0.0.1:8080 \
         --env GITHUB_API_URL=http://127.0.0.1:8080/api 2>&1"
    ))
}

fn opened(repo: &Repo) -> Ran {
    act(repo, &event("opened", "author", &[]))
}

#[test]
#[ignore = "needs act"]
fn a_good_branch_passes_and_a_broken_one_fails() {
    // Unlike GitHub, act gives every step `GITHUB_TOKEN` and `INPUT_TOKEN`.
    let no_token =
        "echo '! env | grep -Ev \"^(GITHUB|INPUT)_TOKEN=\" | grep job-token' >tests/token_test.sh";
    opened(&pull_request(&format!("{FIX}; {no_token}"), ""))
        .assert_exit(0)
        .assert_stdout("Green: 1 of 1 task")
        .assert_stdout("✓ zurdo check: green")
        .assert_stdout("verdict=green");
    opened(&pull_request(FIX_AND_BREAK_SINGLE, ""))
        .assert_exit(1)
        .assert_stdout("::error title=zurdo check::")
        .assert_stdout("✗ zurdo check: red")
        .assert_stdout("verdict=red");
}

#[test]
#[ignore = "needs act"]
fn a_weakened_test_fails_until_a_maintainer_labels_that_commit() {
    let repo = pull_request(WEAKEN, "");
    opened(&repo)
        .assert_exit(1)
        .assert_stdout("::warning title=changed-test,file=tests/bulk_test.sh,line=1::")
        .assert_stdout("a doubt awaits a person")
        .assert_stdout("a maintainer adds the label `accept-doubts`")
        .assert_stdout("verdict=doubt");
    for (event, remark) in [
        (event("labeled", "triager", &[LABEL]), "may not push"),
        (event("labeled", "unknown", &[LABEL]), "GitHub did not say"),
        (event("synchronize", "maintainer", &[LABEL]), "may be older"),
        (
            event("labeled", "maintainer", &[LABEL, "bug"]),
            "may be older",
        ),
    ] {
        act(&repo, &event).assert_exit(1).assert_stdout(remark);
    }
    let accepted = event("labeled", "maintainer", &[LABEL]);
    act(&repo, &accepted)
        .assert_exit(0)
        .assert_stdout("maintainer accepted these doubts");
    act(&pull_request(FIX_AND_BREAK_SINGLE, ""), &accepted).assert_exit(1);
}

#[test]
#[ignore = "needs act"]
fn the_inputs_choose_what_is_checked() {
    opened(&pull_request(FIX, "check: prds/old.md"))
        .assert_exit(1)
        .assert_stdout("long-gone");
    let repo = pull_request(&format!("{WEAKEN}; rm prds/my*"), "");
    opened(&repo)
        .assert_exit(1)
        .assert_stdout("gates alone")
        .assert_stdout("verdict=doubt");
    opened(&pull_request(&format!("{FIX}; rm -r prds"), "prds: ''")).assert_exit(0);
}

#[test]
#[ignore = "needs act"]
fn what_keeps_it_from_judging_is_named() {
    for (work, inputs, message) in [
        ("true", "sha256: abc", "not abc, so it was not run"),
        ("true", "version: 9.9.9", "Cannot download"),
        ("true", "base: gone", "fetch-depth: 0"),
        ("rm -r prds", "", "There is no `prds`"),
        ("echo '## Task: x' >>prds/old.md", "", "file=prds/old.md"),
        ("true", "check: gone.md", "could not judge the branch"),
    ] {
        opened(&pull_request(work, inputs))
            .assert_exit(1)
            .assert_stdout(message);
    }
    let repo = pull_request(FIX, "");
    repo.sh(&format!("cd {RELEASE}; echo >>$(ls *.tar.gz)"));
    opened(&repo)
        .assert_exit(1)
        .assert_stdout("so it was not run");
}

#[test]
#[ignore = "needs actionlint"]
fn actionlint_accepts_the_documented_workflow_and_our_own() {
    let repo = pull_request(FIX, "");
    repo.sh("cp \"$PROJECT\"/.github/workflows/* .github/workflows; actionlint");
}
