//! A scratch git repository with a scripted agent.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

use super::process::{Ran, Running};

pub(crate) const ZURDO: &str = env!("CARGO_BIN_EXE_zurdo");

/// The built-in providers point nowhere, so that no test can reach an agent CLI that is installed here.
const CONFIG: &str = r#"
roles.executor.provider = "script"
effort_map.script = { low = "small", high = "large" }
providers.script = { kind = "command", cli = "no-agent-was-set" }
providers.anthropic.cli = "no-claude-here"
providers.codex.cli = "no-codex-here"
providers.copilot.cli = "no-copilot-here"
providers.opencode.cli = "no-opencode-here"
coverage.enabled = false
"#;

/// `ZURDO_TEST_GIT` names a folder with another git.
fn search_path() -> String {
    let usual = "/usr/bin:/bin:/usr/local/bin";
    match std::env::var("ZURDO_TEST_GIT") {
        Ok(folder) => format!("{folder}:{usual}"),
        Err(_) => usual.to_owned(),
    }
}

pub(crate) struct Repo {
    /// `$REPO` to agents and hints, which may be working in a copy.
    pub root: PathBuf,
    /// A folder outside the repository, `$NOTES` to agents and hints.
    pub notes: PathBuf,
    config: toml::Table,
    env: Vec<(String, String)>,
    scratch: TempDir,
}

impl Repo {
    pub(crate) fn new() -> Self {
        let repo = Self::outside_git();
        repo.sh("git init -q -b main");
        repo
    }

    pub(crate) fn outside_git() -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let [root, notes, ..] = ["repo", "notes", "home", "tmp"].map(|name| {
            fs::create_dir(scratch.path().join(name)).unwrap();
            scratch.path().join(name).canonicalize().unwrap()
        });
        fs::write(
            scratch.path().join("home/.gitconfig"),
            "[user]\nname = Test\nemail = test@example.com\n",
        )
        .unwrap();
        Self {
            root,
            notes,
            config: CONFIG.parse().unwrap(),
            env: Vec::new(),
            scratch,
        }
    }

    pub(crate) fn prd(self, text: &str) -> Self {
        self.file("prd.md", text)
    }

    pub(crate) fn file(self, path: &str, content: impl AsRef<[u8]>) -> Self {
        self.write(path, content);
        self
    }

    /// Makes a shell script the executor.
    pub(crate) fn agent(self, script: &str) -> Self {
        self.cli("script", script)
    }

    /// Makes `provider` the executor, with a shell script as its CLI. Calls are counted, and the script sees the
    /// number of its own as `$CALL`.
    pub(crate) fn cli(self, provider: &str, script: &str) -> Self {
        // `codex debug models` lists a catalog, and calls no model.
        let count = r#"[ "$1" = debug ] && exit; echo >>"$NOTES/calls"; CALL=$(($(wc -l <"$NOTES/calls")))"#;
        self.program(provider, &format!("{count}\n{script}"))
            .config(&format!("roles.executor.provider = '{provider}'"))
    }

    /// Makes a shell script the CLI of `provider`.
    pub(crate) fn program(self, provider: &str, script: &str) -> Self {
        let source = self.notes.join(format!("{provider}.sh"));
        fs::write(&source, format!("#!/bin/sh\n{script}\n")).unwrap();
        // Copied by another process: a file that this one wrote could still be open in a fork, and so not executable.
        let program = source.with_extension("");
        self.sh(&format!(
            "rm -f '{1}'; cp '{0}' '{1}'",
            source.display(),
            program.display()
        ));
        fs::set_permissions(&program, fs::Permissions::from_mode(0o755)).unwrap();
        self.config(&format!(
            "providers.{provider}.cli = '{}'",
            program.display()
        ))
    }

    /// Merges TOML into the config.
    pub(crate) fn config(mut self, toml: &str) -> Self {
        fn merge(into: &mut toml::Table, from: toml::Table) {
            for (key, value) in from {
                match (into.get_mut(&key), value) {
                    (Some(toml::Value::Table(old)), toml::Value::Table(new)) => merge(old, new),
                    (_, value) => _ = into.insert(key, value),
                }
            }
        }
        merge(&mut self.config, toml.parse().unwrap());
        self.write(".zurdo/config.toml", self.config.to_string());
        self
    }

    /// Commits everything.
    pub(crate) fn committed(self) -> Self {
        self.sh("git add -A; git commit -qm 'A commit'");
        self
    }

    pub(crate) fn env(mut self, name: &str, value: &str) -> Self {
        self.env.push((name.to_owned(), value.to_owned()));
        self
    }

    pub(crate) fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    pub(crate) fn read(&self, path: impl AsRef<Path>) -> String {
        let path = self.root.join(path);
        fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
    }

    pub(crate) fn has(&self, path: &str) -> bool {
        self.root.join(path).exists()
    }

    /// Every file outside `.git` and `.zurdo`, with its kind, mode and content.
    pub(crate) fn listing(&self) -> String {
        let each = r#"for it; do echo "$it $(ls -ld "$it" | cut -c1-10) $(readlink "$it" || cksum <"$it")"; done"#;
        self.sh(&format!(
            "find . -name .git -prune -o -name .zurdo -prune -o ! -type d -exec sh -c '{each}' - {{}} + | sort"
        ))
    }

    /// The folders of copies that zurdo has left.
    pub(crate) fn copies(&self) -> String {
        self.sh("ls $TMPDIR ~/.local/state/zurdo/copies 2>&1 | grep ^zurdo-jobs || true")
    }

    pub(crate) fn note(&self, name: &str) -> String {
        self.read(self.notes.join(name))
    }

    /// True once the note has something in it.
    pub(crate) fn has_note(&self, name: &str) -> bool {
        self.notes
            .join(name)
            .metadata()
            .is_ok_and(|metadata| metadata.len() > 0)
    }

    pub(crate) fn calls(&self) -> usize {
        fs::read_to_string(self.notes.join("calls")).map_or(0, |text| text.len())
    }

    pub(crate) fn command(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        let scratch = self.scratch.path();
        command
            .current_dir(&self.root)
            .env_clear()
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command
            .env("PATH", search_path())
            .env("HOME", scratch.join("home"))
            .env("TMPDIR", scratch.join("tmp"));
        command
            .env("TZ", "UTC")
            .env("GIT_CONFIG_NOSYSTEM", "1")
            .env("NOTES", &self.notes)
            .env("REPO", &self.root)
            .env("ZURDO", ZURDO);
        command.envs(self.env.iter().cloned());
        // Under `nohup`, or in a script's background, the tests themselves ignore these.
        let heed_signals = || {
            // SAFETY: the default action runs no code of ours.
            _ = [libc::SIGHUP, libc::SIGINT, libc::SIGQUIT]
                .map(|signal| unsafe { libc::signal(signal, libc::SIG_DFL) });
            Ok(())
        };
        // SAFETY: it only makes system calls.
        unsafe { command.pre_exec(heed_signals) };
        command
    }

    /// Runs `zurdo` with shell-quoted `args`.
    pub(crate) fn zurdo(&self, args: &str) -> Ran {
        self.start(args).wait()
    }

    pub(crate) fn start(&self, args: &str) -> Running {
        Running::start(self.command(ZURDO).args(shlex::split(args).unwrap()))
    }

    /// Runs a script, in which `$ZURDO` is the binary.
    pub(crate) fn try_sh(&self, script: &str) -> Ran {
        Running::start(self.command("sh").args(["-c", script])).wait()
    }

    /// The stdout of a script that must succeed.
    pub(crate) fn sh(&self, script: &str) -> String {
        self.try_sh(script).assert_exit(0).stdout
    }

    /// A path in the state folder of `prd.md`.
    pub(crate) fn state_path(&self, name: &str) -> PathBuf {
        self.root.join(".zurdo/prd-11c3").join(name)
    }

    pub(crate) fn state_file(&self, name: &str) -> String {
        self.read(self.state_path(name))
    }

    pub(crate) fn record(&self) -> Value {
        serde_json::from_str(&self.state_file("prd.json")).unwrap()
    }

    pub(crate) fn task(&self, id: &str) -> Value {
        self.record()["tasks"][id].clone()
    }

    pub(crate) fn prompt(&self, id: &str, attempt: u32) -> String {
        self.state_file(&format!("iterations/{id}-{attempt}.prompt"))
    }

    /// The lines of `progress.log`, as an array.
    pub(crate) fn journal(&self) -> Value {
        self.state_file("progress.log")
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap())
            .collect()
    }

    pub(crate) fn events(&self, name: &str) -> Vec<Value> {
        self.journal()
            .as_array()
            .unwrap()
            .iter()
            .filter(|entry| entry["event"] == name)
            .cloned()
            .collect()
    }

    pub(crate) fn report(&self) -> Value {
        self.zurdo("report prd.md").assert_exit(0).json()
    }
}
