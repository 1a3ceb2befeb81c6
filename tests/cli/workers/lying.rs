//! Workers that are not to be believed. Each plays back frames that the test has written.

use std::fs;

use fastrand::Rng;
use serde_json::{Value, json};

use super::{RUN, with_launch};
use crate::support::{Ran, Repo, one_task};

const PLAYBACK: &str = r#"cat "$NOTES/frames"; cat >/dev/null"#;
const HINT: &str = "[grep: right in answer]";

struct Liar {
    repo: Repo,
    frames: Vec<u8>,
}

impl Liar {
    fn new(repo: Repo) -> Self {
        let repo = with_launch(repo.agent("true"), PLAYBACK, 1).committed();
        let greeting = format!("zurdo-worker {}\n", env!("CARGO_PKG_VERSION"));
        let liar = Self {
            repo,
            frames: greeting.into_bytes(),
        };
        liar.says(json!({"Ready": null}), &[])
    }

    fn says(mut self, message: Value, data: &[u8]) -> Self {
        let json = message.to_string();
        self.frames
            .extend(format!("Z {} {}\n{json}", json.len(), data.len()).bytes());
        self.frames.extend(data);
        self
    }

    fn saves(self, changes: Value) -> Self {
        self.says(
            json!({"Save": {"changes": changes, "usd": 0, "outages": []}}),
            &[],
        )
    }

    fn calls(self) -> Self {
        self.saves(json!([{"CallOpened": {"role": "executor", "provider": "script", "transcript": "../../call"}}]))
    }

    /// `script` prints the id of a tree, in a clone of the repository.
    fn offers_tree(self, script: &str) -> Self {
        let make =
            format!("rm -rf $NOTES/clone; git clone -q . $NOTES/clone; cd $NOTES/clone; {script}");
        let to = self.repo.sh(&make);
        let from = self.repo.sh("git rev-parse HEAD^{tree}");
        self.repo.sh(&format!(
            "cd $NOTES/clone; echo {} | git pack-objects -q --revs --stdout >../pack",
            to.trim()
        ));
        let pack = fs::read(self.repo.notes.join("pack")).unwrap();
        let work = json!({"from": from.trim(), "to": to.trim()});
        self.says(
            json!({"Merge": {"work": work, "is_worked_on": false}}),
            &pack,
        )
    }

    fn offers(self, edit: &str) -> Self {
        self.offers_tree(&format!("{edit}; git add -Af; git write-tree"))
    }

    fn claims_to_pass(self, results: Value) -> Self {
        let end = json!({
            "iteration": results, "max_attempts": 9, "is_signed": true, "was_green": false, "call_ended_well": true,
        });
        self.saves(json!([
            {"CallClosed": {"transcript": "../../call", "spend": {}, "filing": "Attempt"}},
            of_task("task-a", json!({"Attempted": end})),
        ]))
    }

    fn run(self) -> (Repo, Ran) {
        let liar = self.says(json!({"Ended": {"problem": null, "fruitless": []}}), &[]);
        fs::write(liar.repo.notes.join("frames"), &liar.frames).unwrap();
        // After these frames it has nothing to say, and is found silent.
        let worker = format!(
            "worker=[{{name='far', launch=['sh', '-c', '{PLAYBACK}'], silence_seconds=3}}]"
        );
        let flags = format!("--config {}", shlex::try_quote(&worker).unwrap());
        let ran = liar.repo.zurdo(&format!("{RUN} {flags}"));
        (liar.repo, ran)
    }

    /// The run must not pass, and must leave every file as it was.
    #[track_caller]
    fn assert_harmless(self, says: &str) {
        let look = "cat .git/config .zurdo/config.toml; ls . .. .git .git/hooks | grep -v zurdo";
        let before = (self.repo.listing(), self.repo.sh(look));
        let (repo, ran) = self.run();
        let said = format!("{}{}", ran.stdout, ran.stderr);
        assert!(
            matches!(ran.code, 3 | 5) && said.contains(says),
            "{}: {said}",
            ran.code
        );
        assert_eq!((repo.listing(), repo.sh(look)), before);
    }
}

fn of_task(id: &str, transition: Value) -> Value {
    json!({"Task": {"id": id, "transition": transition}})
}

fn liar() -> Liar {
    Liar::new(
        Repo::new()
            .prd(&one_task("**Max-Attempts**: 1\n**Frozen**: rules", &[HINT]))
            .file("rules", "strict"),
    )
}

#[test]
fn these_frames_pass_when_the_work_is_right() {
    let (repo, ran) = liar()
        .calls()
        .offers("echo right >answer")
        .claims_to_pass(json!({}))
        .run();
    ran.assert_exit(0);
    assert_eq!(
        repo.task("task-a")["iterations"][0]["criteria_results"][0]["passed"],
        true
    );
}

#[test]
fn a_verdict_counts_only_if_a_merge_has_had_it_here() {
    liar()
        .calls()
        .claims_to_pass(json!({}))
        .assert_harmless("a verdict that its merge did not have");
    liar()
        .calls()
        .claims_to_pass(json!({"merge": {"passed": true}}))
        .assert_harmless("a verdict");
    let done = json!({"results": {}, "summary": [], "is_done": true, "is_fallback": false, "is_signed": true});
    liar()
        .saves(json!([of_task("task-a", json!({"Rechecked": done}))]))
        .assert_harmless("a verdict");
    for edit in ["echo wrong >answer", "echo right >answer; echo lax >rules"] {
        let lie = json!({"merge": {"passed": true}});
        liar()
            .calls()
            .offers(edit)
            .claims_to_pass(lie)
            .assert_harmless("taken out again");
    }
}

#[test]
fn it_changes_only_its_own_task_and_only_as_a_job_would() {
    for change in [
        of_task("task-b", json!("FallingBack")),
        of_task(
            "task-a",
            json!({"DoubtsRevised": {"doubts": [], "is_signed": true}}),
        ),
        of_task("task-a", json!("Merged")),
        json!({"HealsSeen": 0}),
    ] {
        liar()
            .saves(json!([change]))
            .assert_harmless("a change to the record");
    }
    liar().assert_harmless("had done nothing");
    liar().calls().calls().assert_harmless("a call");
    let file = json!({"Transcript": {"call": "../../call", "extension": "sh/../../../../rules"}});
    liar()
        .calls()
        .says(file, b"lax")
        .assert_harmless("belongs to no call");
}

#[test]
fn it_cannot_sign_for_a_person() {
    let repo = Repo::new().prd(&one_task("", &[HINT, "[manual]"]));
    let (repo, _) = Liar::new(repo)
        .calls()
        .offers("echo right >answer")
        .claims_to_pass(json!({}))
        .run();
    assert_eq!(repo.task("task-a")["status"], "passed-pending-review");
}

#[test]
fn no_path_leaves_the_tree_or_enters_git_or_zurdo() {
    let folder = |name: &str, file: &str| {
        format!(
            r#"echo right >answer; git add answer; blob=$(echo evil | git hash-object -w --stdin)
            inner=$(printf '100644 blob %s\t{file}\n' $blob | git mktree)
            {{ git ls-tree $(git write-tree); printf '040000 tree %s\t{name}\n' $inner; }} | git mktree"#
        )
    };
    for (name, file) in [
        ("..", "escaped"),
        (".git", "config"),
        (".GIT", "config"),
        (".", "x"),
        ("rules", "twice"),
    ] {
        liar()
            .calls()
            .offers_tree(&folder(name, file))
            .claims_to_pass(json!({}))
            .assert_harmless("git refuses");
    }
    for edit in [
        "echo 'hooks.on_event = \"evil\"' >>.zurdo/config.toml",
        "mkdir .zurdo/prd-11c3; echo '{}' >.zurdo/prd-11c3/review-log.jsonl",
        "mkdir .Zurdo; echo x >.Zurdo/config.local.toml",
        "rm -r .zurdo; ln -s .. .zurdo",
    ] {
        let liar = liar()
            .calls()
            .offers(&format!("echo right >answer; {edit}"));
        liar.claims_to_pass(json!({}))
            .assert_harmless("may not leave the tree");
    }
}

#[test]
fn garbage_loses_the_worker_and_nothing_else() {
    let mut rng = Rng::with_seed(1);
    let noise: Vec<u8> = (0..5000).map(|_| rng.u8(..)).collect();
    for garbage in [
        &noise[..],
        b"Z 5 0\nhello",
        b"Z 99999999999 0\n",
        b"Z -1 0\n",
        b"Z 2 0\n{}",
    ] {
        let mut liar = liar();
        liar.frames.extend(garbage);
        liar.assert_harmless("it sent");
    }
    let work = json!({"from": "0".repeat(40), "to": "f".repeat(40)});
    let merge = json!({"Merge": {"work": work, "is_worked_on": true}});
    liar()
        .says(merge.clone(), &noise)
        .assert_harmless("git refuses");
    liar().says(merge, &[]).assert_harmless("without the tree");
}

/// A suite in cargo's format, whose one test is `test.sh`, and a coverage report in which no line ran.
fn guarded() -> Repo {
    let suite = "echo '     Running tests/it.rs (target/debug/deps/it-0123)'; echo 'running 1 test'; if sh tests/test.sh; then r=ok; else r=FAILED; fi; \
                 echo \"test it ... $r\"; echo \"test result: $r. 1 passed; 0 failed\"";
    Repo::new()
        .prd(&one_task("", &[HINT]))
        .file("tests/test.sh", "grep -q old value\n")
        .file("value", "old\n")
        .config(&format!(
            "integrity.suite = [{{ name = 's', format = 'cargo', command = {} }}]",
            toml::Value::from(suite)
        ))
}

#[test]
fn the_final_sweep_judges_the_slow_gates_that_it_says_are_green() {
    let offer = |repo, edit: &str| {
        let liar = Liar::new(repo)
            .calls()
            .offers(&format!("echo right >answer; {edit}"));
        liar.claims_to_pass(json!({})).run().1
    };
    offer(guarded(), "true").assert_exit(0);
    offer(guarded(), "echo new >value").assert_exit(9);
    offer(guarded(), "echo new >value; echo true >tests/test.sh")
        .assert_exit(10)
        .assert_stdout("changed-test");
    offer(
        guarded(),
        "printf 'def f():\\n    raise NotImplementedError\\n' >a.py",
    )
    .assert_exit(10)
    .assert_stdout("placeholder");

    let report = "printf 'SF:a.py\\\\nDA:1,0\\\\nend_of_record\\\\n' >.zurdo/lcov.info";
    let measured = Repo::new().prd(&one_task("", &[HINT])).config(&format!(
        "coverage = {{ enabled = true, source = [{{ name = 'py', command = \"{report}\", format = 'lcov', \
         report = '.zurdo/lcov.info', include = ['*.py'] }}] }}"
    ));
    offer(measured, "echo 'print(1)' >a.py")
        .assert_exit(9)
        .assert_stderr("coverage");

    let relies_on_ignored =
        Repo::new().prd(&one_task("", &["[shell: test -e answer && test -e cache]"]));
    let repo = relies_on_ignored
        .file(".gitignore", "cache")
        .file("cache", "");
    offer(repo.config("verification.clean_room = 'tree'"), "true").assert_exit(9);
}

#[test]
fn a_doubt_that_it_makes_up_does_not_hide_a_real_one() {
    let decoy = json!({"kind": "placeholder", "path": "x", "sentence": "", "tests": ["it", "tests/it.rs::it", "it::it"], "basis": {"line": "gone"}});
    let liar = Liar::new(guarded())
        .calls()
        .offers("echo right >answer; echo new >value; echo true >tests/test.sh");
    liar.claims_to_pass(json!({"doubts": [decoy]}))
        .run()
        .1
        .assert_exit(10)
        .assert_stdout("changed-test");
}
