//! `[[worker]]`

mod handshake;
mod losing;
mod lying;
mod real_cluster;
mod running;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::support::{Repo, Running, wait_until};

const RUN: &str = "run prd.md --jobs 0 --skip-model-check";

/// Stands for `ssh`: it asks the server for a worker, and passes the bytes on.
const CLIENT: &str = r#"
link=$(mktemp -d "$NOTES/link.XXXXXX"); mkfifo "$link/in" "$link/out"
echo "$link" >"$NOTES/requests"
exec 3<&0
cat <&3 >"$link/in" &
echo $! $$ >"$link/client"
exec cat "$link/out""#;

/// Its workers are no descendants of the run, and have `$THERE` and a temporary folder of their own.
const SERVER: &str = r#"
mkdir "$NOTES/there"; cd "$NOTES/there"; export TMPDIR=$NOTES/there THERE=yes
mkfifo "$NOTES/requests.new"; exec 3<>"$NOTES/requests.new"; mv "$NOTES/requests.new" "$NOTES/requests"
while read -r link <&3; do
  "$ZURDO" worker <"$link/in" >"$link/out" 2>"$link/err" 3<&- &
  echo $! >"$link/worker"
done"#;

/// A repository whose worker `far` has so many jobs.
struct Cluster {
    repo: Repo,
    server: Running,
}

impl Cluster {
    fn new(repo: Repo, jobs: usize) -> Self {
        let server = Running::start(repo.command("sh").args(["-c", SERVER]));
        wait_until("the server listens", || {
            repo.notes.join("requests").exists()
        });
        let repo = with_launch(repo, CLIENT, jobs);
        Self { repo, server }
    }

    /// The folder of each launch so far.
    fn links(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(&self.repo.notes)
            .unwrap()
            .map(|it| it.unwrap().path());
        let mut links: Vec<PathBuf> = entries.filter(|it| it.join("worker").exists()).collect();
        links.sort();
        links
    }

    /// Waits until no process of the run or of a worker is left.
    fn await_calm(&self) {
        let mark = format!("NOTES={}", self.repo.notes.display());
        let server = self.server.pid.to_string();
        // Each process with its environment.
        let flags = if cfg!(target_os = "macos") {
            "-AEww"
        } else {
            "axeww"
        };
        wait_until("no process is left", || {
            let listing = Command::new("ps")
                .args([flags, "-o", "pid=,command="])
                .output()
                .unwrap();
            assert!(listing.status.success());
            !String::from_utf8_lossy(&listing.stdout)
                .lines()
                .any(|line| {
                    let mut words = line.split_whitespace();
                    words.next() != Some(&server) && words.any(|word| word == mark)
                })
        });
    }

    fn folders_there(&self) -> String {
        self.repo.sh("ls -A $NOTES/there")
    }
}

/// `script` is the launch of the worker `far`, and gets the program and `worker` as its arguments.
fn with_launch(repo: Repo, script: &str, jobs: usize) -> Repo {
    let script = toml::Value::from(script);
    repo.config(&format!(
        "worker = [{{ name = 'far', launch = ['sh', '-c', {script}, '-'], jobs = {jobs}, silence_seconds = 60 }}]\n\
         retry.backoff_seconds = 0"
    ))
}
