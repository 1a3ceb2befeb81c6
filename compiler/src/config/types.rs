//! The config as the runtime sees it: fields are named as the keys, and defaults are filled in.

use std::collections::BTreeSet;
use std::time::Duration;

use indexmap::IndexMap;
pub use zurdo_providers::{
    CopilotPricing, McpAdapters, ModelPrice, Permissions, Pricing, Provider, ProviderKind,
};

use crate::{Glob, RepoPath, StandingRule, Task};

#[derive(Clone, Debug, PartialEq)]
pub struct Config {
    pub roles: Roles,
    /// Provider, then effort label, to model.
    pub effort_map: IndexMap<String, IndexMap<String, String>>,
    /// The built-in providers are always present.
    pub providers: IndexMap<String, Provider>,
    pub defaults: Defaults,
    pub timeouts: Timeouts,
    pub retry: Retry,
    pub verification: Verification,
    pub isolation: Isolation,
    /// `None` when the file has no `[coverage]` table.
    pub coverage: Option<Coverage>,
    /// `None` when the file has no `[integrity]` table.
    pub integrity: Option<Integrity>,
    pub skills: Skills,
    pub lints: IndexMap<String, LintLevel>,
    pub hooks: Hooks,
    pub lumen: Lumen,
    pub vela: Vela,
    pub pyxis: Pyxis,
    pub mcp: Mcp,
    pub reason: Reason,
    pub pricing: Pricing,
    pub workers: Vec<Worker>,
    pub(super) declared: BTreeSet<String>,
    pub(super) written: Vec<super::Setting>,
    /// What the user's own file says, whether or not it is in force.
    pub(super) of_user: Vec<super::Setting>,
}

impl Config {
    /// # Panics
    /// If `roles.executor` was changed to a name that `providers` lacks. A compiled config always has it.
    pub fn executor(&self) -> &Provider {
        &self.providers[&self.roles.executor]
    }

    /// The executor and then its fallbacks, each once.
    pub fn executors(&self) -> Vec<&Provider> {
        let mut providers = vec![self.executor()];
        for name in &self.roles.fallback {
            if let Some(provider) = self.providers.get(name)
                && !providers.contains(&provider)
            {
                providers.push(provider);
            }
        }
        providers
    }

    /// Who may do the task, in the order in which they are asked. It is never empty.
    pub fn providers_for(&self, task: &Task) -> Vec<&Provider> {
        match task.agent.as_ref().and_then(|it| self.providers.get(it)) {
            Some(provider) => vec![provider],
            None => self.executors(),
        }
    }

    /// Whether some layer has this dotted key or table, such as `verification.final_sweep`.
    pub fn is_declared(&self, key: &str) -> bool {
        self.declared.contains(key)
    }

    /// The dotted keys that the layers set, tables included.
    pub fn declared_keys(&self) -> impl Iterator<Item = &str> {
        self.declared.iter().map(String::as_str)
    }

    /// The `[integrity]` table, if it is there and switched on.
    pub fn enabled_integrity(&self) -> Option<&Integrity> {
        self.integrity
            .as_ref()
            .filter(|integrity| integrity.enabled)
    }

    /// The executor's effort map.
    pub fn efforts(&self) -> Option<&IndexMap<String, String>> {
        self.effort_map.get(&self.roles.executor)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Roles {
    /// A key of `Config::providers`.
    pub executor: String,
    /// The key `roles.executor.fallback`: who goes on while the executor is unavailable.
    pub fallback: Vec<String>,
    /// The key `roles.executor.escalate`.
    pub escalate: bool,
    pub analyzer: Option<Role>,
    /// The analyzer, unless one is named.
    pub reasoner: Option<Role>,
    pub reviewer: Option<Role>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Role {
    pub provider: String,
    pub model: String,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Defaults {
    pub max_attempts: u32,
    /// `None` is no limit.
    pub max_total_iterations: Option<u32>,
    /// `None` is no limit.
    pub max_cost_usd: Option<f64>,
    pub jobs: usize,
    /// Whether `run` commits each task as it passes.
    pub commit: bool,
    /// Whether a prompt tells of the plan, and of what the task's dependencies did.
    pub handoff: bool,
    pub parallel_criteria: bool,
    pub analyzer_parallelism: usize,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Timeouts {
    pub criterion: Duration,
    pub agent: Duration,
    pub completion: Duration,
    pub coverage: Duration,
    pub suite: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Retry {
    pub backoff: Duration,
    pub max_wait: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Verification {
    pub protected_paths: Vec<Glob>,
    pub protected_path_defaults: bool,
    pub prime_context: bool,
    pub completion_command: Option<String>,
    /// In bytes.
    pub http_read_limit: u64,
    pub standing_budget: Duration,
    pub standing: Vec<StandingRule>,
    pub clean_room: CleanRoom,
    pub env_passthrough: Vec<String>,
    pub final_sweep: FinalSweep,
    pub services: Vec<Service>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CleanRoom {
    Off,
    Env,
    Tree,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FinalSweep {
    Fail,
    Warn,
    Off,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Service {
    pub name: String,
    pub command: String,
    /// The URL that answers once the service is up.
    pub ready: String,
    /// The key `ready_seconds`.
    pub ready_timeout: Duration,
    /// Variables that its command gets on top of the usual ones.
    pub env: Vec<(String, String)>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Isolation {
    pub setup: Option<String>,
    /// Installs dependencies in a tree whose manifests a merge has changed.
    pub sync: Option<String>,
    pub copy: Vec<Glob>,
    /// Folders of a copy that come first on its `PYTHONPATH`.
    pub python_path: Vec<RepoPath>,
    pub sandbox: bool,
    /// More paths that the sandbox may write: absolute, from `~`, or from the root.
    pub writable: Vec<String>,
    /// The paths that the sandbox cannot read. `None` stands for the usual places of keys.
    pub unreadable: Option<Vec<String>>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Coverage {
    pub enabled: bool,
    /// A percentage, 0 to 100.
    pub threshold: f64,
    /// At least one when enabled.
    pub sources: Vec<CoverageSource>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CoverageSource {
    pub name: String,
    pub command: String,
    pub format: CoverageFormat,
    pub report: RepoPath,
    pub include: Vec<Glob>,
    pub exclude: Vec<Glob>,
    pub probe: Option<String>,
    /// How to install what `probe` finds missing.
    pub hint: Option<String>,
    pub source_roots: Vec<String>,
}

impl CoverageSource {
    pub fn measures(&self, path: &str) -> bool {
        self.include.iter().any(|glob| glob.covers(path))
            && !self.exclude.iter().any(|glob| glob.covers(path))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CoverageFormat {
    Lcov,
    Cobertura,
    Go,
    Jacoco,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Integrity {
    pub enabled: bool,
    pub doubts: DoubtPolicy,
    /// How long the mutants of one task may take. Zero turns them off.
    pub mutation_time: Duration,
    /// The folder of hidden checks: absolute, from `~`, or from the root.
    pub hidden: Option<String>,
    /// Empty if the config leaves it to each run to look for them.
    pub suites: Vec<Suite>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DoubtPolicy {
    /// The task passes, and the run exits 10 until a person accepts the doubt.
    Hold,
    /// A doubt is red.
    Fail,
    /// A doubt is only a flag.
    Warn,
}

/// A command that runs all the tests of one project, and reports each by name.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Suite {
    pub name: String,
    pub command: String,
    pub format: SuiteFormat,
    /// A file, or a folder of XML files. `None` if the command's own output is the report.
    pub report: Option<RepoPath>,
    /// A change to one of these calls for the suite. Empty for any change.
    pub paths: Vec<Glob>,
    /// A coverage source whose command runs the same tests and writes the same report.
    pub coverage: Option<String>,
}

impl Suite {
    pub fn is_called_for_by(&self, path: &str) -> bool {
        self.paths.is_empty() || self.paths.iter().any(|glob| glob.covers(path))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum SuiteFormat {
    Junit,
    /// What `cargo test` prints.
    Cargo,
    /// What `go test -json` or `go test -v` prints.
    Go,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Skills {
    /// As written: the compiler does not know the home folder, so `~` is not expanded.
    pub search_paths: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LintLevel {
    Allow,
    Warn,
    Deny,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Hooks {
    pub on_event: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lumen {
    pub enabled: bool,
    pub languages: Vec<Language>,
    pub max_file_bytes: u64,
    pub gc_grace_minutes: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Rust,
    Python,
    Go,
    TypeScript,
    JavaScript,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Vela {
    pub enabled: bool,
    pub idle_minutes: u32,
    pub debounce_ms: u32,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Pyxis {
    pub enabled: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Mcp {
    pub inject_server: bool,
    pub strict_claude_config: bool,
    pub adapters: McpAdapters,
}

impl Mcp {
    /// Whether `mcp.adapters` lets this kind of CLI have the server. `inject_server` is a separate
    /// switch, which must be on too.
    pub fn is_injected_into(&self, kind: ProviderKind) -> bool {
        self.adapters.is_on(kind)
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reason {
    pub enabled: bool,
    pub stall_attempts: u32,
    pub max_diagnoses_per_task: u32,
    pub max_reasoner_calls_per_run: u32,
    pub guidance_max_bytes: usize,
    pub extract_lessons: bool,
    pub max_lessons_injected: usize,
    pub max_lessons: usize,
}

/// A way to start jobs on other machines.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Worker {
    pub name: String,
    /// A program and its arguments, which run the command that follows them over there.
    pub launch: Vec<String>,
    pub jobs: usize,
    /// Where zurdo is over there.
    pub program: String,
    /// After so long without a word, each side takes the other for dead.
    pub silence: Duration,
}
