//! A user edits, commits, stashes and switches branch at seeded moments of a run.

use std::fs::File;
use std::io::Write;
use std::time::Duration;

use crate::support::{Repo, file_tasks};

/// `ZURDO_TEST_SOAK` sets how many rounds each test plays.
fn rounds() -> u64 {
    std::env::var("ZURDO_TEST_SOAK").map_or(4, |count| count.parse().unwrap())
}

/// In a copy it also edits its own line of the file that the user appends to. In the user's tree
/// that would be a race between the two, in which zurdo has no part.
const AGENT: &str = r#"sleep 0.05; echo done >$ZURDO_TASK_ID.txt
[ "$PWD" = "$REPO" ] || { sed "s/^$ZURDO_TASK_ID\$/& is done/" shared >edited; mv edited shared; }"#;

struct User<'a> {
    repo: &'a Repo,
    random: fastrand::Rng,
    /// Each line that they wrote, with its file.
    written: Vec<(String, String)>,
    commits: usize,
}

impl User<'_> {
    fn act(&mut self) {
        match self.random.u8(..16) {
            0..=3 => self.write("shared"),
            4..=6 => self.write("tracked"),
            7..=8 => self.write(&format!("new-{}", self.written.len())),
            9..=11 => self.commits += usize::from(self.git("git add -A && git commit -qm mine")),
            12 => _ = self.git("git stash -q"),
            13 => _ = self.git("git stash -qu"),
            14 => _ = self.git("git switch -q main"),
            _ => _ = self.git("git switch -q feature"),
        }
    }

    fn write(&mut self, name: &str) {
        let line = format!("the user's line {}.", self.written.len());
        let path = self.repo.root.join(name);
        let mut file = File::options()
            .append(true)
            .create(true)
            .open(path)
            .unwrap();
        file.write_all(format!("{line}\n").as_bytes()).unwrap();
        self.written.push((name.to_owned(), line));
    }

    /// Git may refuse, but never over a file or a lock of zurdo's.
    fn git(&self, script: &str) -> bool {
        let ran = self.repo.try_sh(script);
        let ran = ran
            .assert_never("prd.md")
            .assert_never(".zurdo")
            .assert_never(".lock");
        ran.code == 0
    }

    /// Each line must be in the tree, at the tip of a branch, or in a stash.
    fn assert_nothing_is_lost(&self, seed: u64) {
        let found = self.repo.sh(
            r#"grep -r --exclude-dir=.git --exclude-dir=.zurdo "user's line" .
            stashes=$(git stash list --format='%H %P')
            git grep "user's line" main feature $stashes
            true"#,
        );
        for (name, line) in &self.written {
            assert!(
                found.contains(&format!("{name}:{line}")),
                "seed {seed} lost {name}: {line}\n{found}"
            );
        }
        let commits = self.repo.sh("git rev-list --count --branches");
        assert_eq!(
            commits.trim(),
            (2 + self.commits).to_string(),
            "seed {seed}"
        );
    }
}

fn play(seed: u64, jobs: usize) {
    let ids = ["task-a", "task-b", "task-c", "task-d"];
    let lines: String = ids.iter().map(|id| format!("{id}\n.\n.\n.\n")).collect();
    let repo = Repo::new()
        .file("shared", lines)
        .file("tracked", "")
        .committed();
    repo.sh("git switch -qc feature");
    let repo = repo
        .prd(&file_tasks(&ids.map(|id| (id, ""))))
        .agent(AGENT)
        .committed();
    let mut user = User {
        repo: &repo,
        random: fastrand::Rng::with_seed(seed),
        written: Vec::new(),
        commits: 0,
    };
    let args = format!("run prd.md --jobs {jobs} --retry-failed --accept-changes");

    for _ in 0..3 {
        let run = repo.start(&args);
        while !run.has_ended() {
            std::thread::sleep(Duration::from_millis(user.random.u64(..120)));
            user.act();
        }
        let ran = run.wait();
        // Exit 2 is for a PRD that went with the branch before it was read.
        assert!(
            [0, 2, 3, 5, 9].contains(&ran.code),
            "seed {seed}: {}",
            ran.stderr
        );
        user.assert_nothing_is_lost(seed);
        if !user.git("git switch -q feature") {
            user.git("git stash -qu");
            assert!(user.git("git switch -q feature"), "seed {seed}");
        }
    }
    // The first run may end with a sweep that misses what the user has stashed.
    repo.zurdo(&args);
    repo.zurdo(&args).assert_exit(0);
    user.assert_nothing_is_lost(seed);
}

#[test]
fn a_busy_user_loses_nothing_to_one_job() {
    (0..rounds()).for_each(|seed| play(seed, 1));
}

#[test]
fn a_busy_user_loses_nothing_to_three_jobs() {
    (0..rounds()).for_each(|seed| play(seed, 3));
}
