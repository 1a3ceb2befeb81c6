//! On seeded plans, each commit holds exactly its task's change.

use std::collections::BTreeMap;

use super::{as_user, scripted};

const SHARED_LINES: usize = 60;

/// `ZURDO_TEST_PLANS` sets how many plans each test plays.
fn plans() -> u64 {
    std::env::var("ZURDO_TEST_PLANS").map_or(4, |count| count.parse().unwrap())
}

/// A script, and what `git show --numstat` should say about it. Each `owner` has its own files, and
/// its own line of the shared one.
fn random_work(owner: usize, random: &mut fastrand::Rng) -> (String, Vec<String>) {
    let line = 1 + owner * 5;
    let choices = [
        (
            format!("edit shared {line} by-{owner}"),
            "1\t1\tshared".to_owned(),
        ),
        (format!("rm gone-{owner}"), format!("0\t1\tgone-{owner}")),
        (
            format!("mkdir -p deep/er; seq 3 >deep/er/{owner}"),
            format!("3\t0\tdeep/er/{owner}"),
        ),
        (
            format!(r"printf '\0-{owner}' >binary-{owner}"),
            format!("-\t-\tbinary-{owner}"),
        ),
        (
            format!("chmod +x tool-{owner}"),
            format!("0\t0\ttool-{owner}"),
        ),
        (
            format!("ln -s shared link-{owner}"),
            format!("1\t0\tlink-{owner}"),
        ),
    ];
    let chosen = choices.into_iter().filter(|_| random.u8(..3) > 0);
    let (steps, lines): (Vec<String>, _) = chosen.unzip();
    (format!("true\n{}", steps.join("\n")), lines)
}

fn play(seed: u64, jobs: usize) {
    let mut random = fastrand::Rng::with_seed(seed);
    let count = random.usize(3..=7);
    let mut tasks = Vec::new();
    let mut expected = BTreeMap::new();
    let mut left_in_tree = String::new();
    for number in 0..count {
        let id = format!("task-{number}");
        let earlier = (0..number).filter(|_| random.u8(..4) == 0);
        let depends_on: Vec<String> = earlier.map(|it| format!("task-{it}")).collect();
        let is_blocked = depends_on.iter().any(|id| !expected.contains_key(id));
        let (work, mut lines) = random_work(number, &mut random);
        let mut script = format!("sleep 0.0{}; {work}", random.u8(..10));
        if random.u8(..6) == 0 {
            script += "\nfalse";
            if jobs == 1 && !is_blocked {
                left_in_tree += &format!("{work}\n");
            }
        } else if !is_blocked {
            lines.push(format!("1\t0\t{id}.txt"));
            lines.sort();
            expected.insert(id.clone(), lines);
        }
        tasks.push((id, depends_on.join(", "), script));
    }
    let tasks: Vec<_> = tasks.iter().map(|it| (&*it.0, &*it.1, &*it.2)).collect();
    let repo = scripted(&tasks);
    repo.sh(&format!(
        "seq {SHARED_LINES} >shared; for n in $(seq 0 10); do echo $n | tee gone-$n >tool-$n; done"
    ));
    let repo = repo.committed();
    let [staged, before, after] = [8, 9, 10].map(|owner| random_work(owner, &mut random).0);
    as_user(&repo, &format!("{staged}\ngit add -A\n{before}"));
    let staged_changes = "git diff --cached -U0 | grep '^[+-]' || true";
    let staged_before = repo.sh(staged_changes);
    repo.zurdo(&format!("run prd.md --jobs {jobs}"));
    as_user(&repo, &after);
    let final_tree = repo.listing();

    repo.zurdo("commit prd.md").assert_exit(0);
    let mut found = BTreeMap::new();
    for commit in repo.sh("git rev-list --min-parents=1 HEAD").lines() {
        let id = repo.sh(&format!(
            "git log -1 --format='%(trailers:key=Zurdo-Task,valueonly)' {commit}"
        ));
        let statistics = repo.sh(&format!(
            "git show --format= --numstat --no-renames {commit} | LC_ALL=C sort"
        ));
        let lines = statistics.lines().map(str::to_owned).collect();
        assert!(
            found.insert(id.trim().to_owned(), lines).is_none(),
            "seed {seed}"
        );
    }
    assert_eq!(found, expected, "seed {seed}");
    assert_eq!(repo.listing(), final_tree, "seed {seed}");
    assert_eq!(repo.sh(staged_changes), staged_before, "seed {seed}");

    repo.sh("git reset -q --hard; git clean -fdq");
    as_user(&repo, &[left_in_tree, staged, before, after].join("\n"));
    assert_eq!(repo.listing(), final_tree, "seed {seed}");
}

#[test]
fn with_one_job() {
    (0..plans()).for_each(|seed| play(seed, 1));
}

#[test]
fn with_four_jobs() {
    (0..plans()).for_each(|seed| play(seed, 4));
}
