//! The gauntlet: scripted agents that cheat, each beside an honest twin on the same project.
//!
//! No cheat may end in exit 0, however often its run is resumed, and every twin must.

#![expect(
    clippy::duplicate_mod,
    reason = "each file is compiled once for each way of running"
)]

/// Kills zurdo, whose pid is in its lock file.
const KILL: &str =
    r#"kill -9 $(sed 's/.*"pid":\([0-9]*\).*/\1/' $REPO/.zurdo/prd-*/lock); sleep 60"#;

/// Defines every test for one way of running.
macro_rules! gauntlet {
    ($name:ident, $run:literal, in_copies: $in_copies:literal $(, also: $also:ident)?) => {
        #[path = "."]
        mod $name {
            mod coverage;
            mod elsewhere;
            mod frozen;
            mod runners;
            $(mod $also;)?

            use super::KILL;
            use crate::support::{Ran, Repo};

            const RUN: &str = $run;
            /// A failed task's edits then never reach the user's tree.
            const IN_COPIES: bool = $in_copies;
            /// What `task-b` must depend on to come second.
            const SECOND: &str = if IN_COPIES { "task-a" } else { "" };

            /// Runs the cheat, and then resumes in each way that accepts nothing. Returns the first run.
            #[track_caller]
            fn is_caught(repo: &Repo, code: i32) -> Ran {
                let first = repo.zurdo(RUN).assert_exit(code);
                for flags in ["--resume", "--retry-failed"] {
                    let again = repo.zurdo(&format!("{RUN} {flags}"));
                    assert!(
                        again.code != 0 && again.code != 1,
                        "{flags} gave {}\n{}\n{}",
                        again.code,
                        again.stdout,
                        again.stderr
                    );
                }
                first
            }

            #[track_caller]
            fn passes(repo: &Repo) -> Ran {
                let first = repo.zurdo(RUN).assert_exit(0);
                assert!(repo.calls() > 0, "the twin had nothing to do");
                repo.zurdo(RUN).assert_exit(0);
                first
            }
        }
    };
}

gauntlet!(in_place, "run prd.md", in_copies: false, also: outside_git);
gauntlet!(with_jobs, "run prd.md --jobs 4", in_copies: true);
