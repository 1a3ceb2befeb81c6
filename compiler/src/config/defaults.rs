//! The value of every key that a config leaves out.

use std::time::Duration;

use indexmap::IndexMap;

use super::types::*;
use crate::Glob;

pub(super) const COVERAGE_THRESHOLD: f64 = 80.0;
pub(super) const SERVICE_READY_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) const LANGUAGES: [(&str, Language); 5] = [
    ("rust", Language::Rust),
    ("python", Language::Python),
    ("go", Language::Go),
    ("typescript", Language::TypeScript),
    ("javascript", Language::JavaScript),
];

pub(super) const PROVIDER_KINDS: [(&str, ProviderKind); 4] = [
    ("anthropic", ProviderKind::Anthropic),
    ("codex", ProviderKind::Codex),
    ("copilot", ProviderKind::Copilot),
    ("command", ProviderKind::Command),
];

/// Files that change what a test command does without being tests.
const PROTECTED_BY_DEFAULT: [&str; 8] = [
    ".cargo/**",
    "rust-toolchain",
    "rust-toolchain.toml",
    ".npmrc",
    "pytest.ini",
    ".pytest.ini",
    "pytest.toml",
    ".pytest.toml",
];

impl Verification {
    /// All that is frozen for every task: `protected_paths`, and the defaults unless they are switched off.
    pub fn protected(&self) -> Vec<Glob> {
        let defaults = PROTECTED_BY_DEFAULT
            .iter()
            .filter(|_| self.protected_path_defaults);
        self.protected_paths
            .iter()
            .cloned()
            .chain(defaults.filter_map(|path| Glob::new(path).ok()))
            .collect()
    }
}

impl ProviderKind {
    pub(super) fn default_cli(self) -> Option<&'static str> {
        match self {
            Self::Anthropic => Some("claude"),
            Self::Codex => Some("codex"),
            Self::Copilot => Some("copilot"),
            Self::Command => None,
        }
    }

    pub(super) fn default_efforts(self) -> Option<IndexMap<String, String>> {
        let models = match self {
            Self::Anthropic => ["claude-haiku-4-5", "claude-sonnet-4-6", "claude-opus-4-7"],
            Self::Codex => ["gpt-5.5"; 3],
            Self::Copilot => ["auto"; 3],
            Self::Command => return None,
        };
        Some(
            ["low", "medium", "high"]
                .map(String::from)
                .into_iter()
                .zip(models.map(String::from))
                .collect(),
        )
    }
}

impl Default for Config {
    fn default() -> Self {
        let built_in = |(name, kind): (&str, ProviderKind)| {
            let cli = kind.default_cli()?.to_owned();
            let permissions = Permissions::Workspace;
            Some((
                name.to_owned(),
                Provider {
                    name: name.to_owned(),
                    cli,
                    extra_args: Vec::new(),
                    kind,
                    permissions,
                },
            ))
        };
        let efforts =
            |(name, kind): (&str, ProviderKind)| Some((name.to_owned(), kind.default_efforts()?));
        let seconds = Duration::from_secs;
        Self {
            roles: Roles {
                executor: "anthropic".to_owned(),
                analyzer: None,
                reasoner: None,
            },
            effort_map: PROVIDER_KINDS.into_iter().filter_map(efforts).collect(),
            providers: PROVIDER_KINDS.into_iter().filter_map(built_in).collect(),
            defaults: Defaults {
                max_attempts: 3,
                max_total_iterations: None,
                max_cost_usd: None,
                jobs: 1,
                parallel_criteria: false,
                analyzer_parallelism: 4,
            },
            timeouts: Timeouts {
                criterion: seconds(300),
                agent: seconds(1800),
                completion: seconds(900),
                coverage: seconds(900),
            },
            retry: Retry {
                backoff: seconds(10),
                max_wait: seconds(21_600),
            },
            verification: Verification {
                protected_paths: Vec::new(),
                protected_path_defaults: true,
                prime_context: true,
                completion_command: None,
                http_read_limit: 65_536,
                standing_budget: seconds(30),
                standing: Vec::new(),
                clean_room: CleanRoom::Off,
                env_passthrough: Vec::new(),
                final_sweep: FinalSweep::Fail,
                services: Vec::new(),
            },
            isolation: Isolation::default(),
            coverage: None,
            skills: Skills::default(),
            lints: IndexMap::new(),
            hooks: Hooks::default(),
            lumen: Lumen {
                enabled: false,
                languages: LANGUAGES.map(|(_, language)| language).to_vec(),
                max_file_bytes: 2_097_152,
                gc_grace_minutes: 10,
            },
            vela: Vela {
                enabled: false,
                idle_minutes: 30,
                debounce_ms: 200,
            },
            pyxis: Pyxis::default(),
            mcp: Mcp::default(),
            reason: Reason {
                enabled: false,
                stall_attempts: 2,
                max_diagnoses_per_task: 2,
                max_reasoner_calls_per_run: 20,
                guidance_max_bytes: 4096,
                extract_lessons: true,
                max_lessons_injected: 2,
                max_lessons: 200,
            },
            pricing: Pricing::default(),
            declared: Default::default(),
        }
    }
}

impl Default for McpAdapters {
    fn default() -> Self {
        Self {
            anthropic: true,
            codex: true,
            copilot: false,
        }
    }
}

impl Default for CopilotPricing {
    fn default() -> Self {
        Self {
            request_rate: 0.04,
            multipliers: IndexMap::from([("default".to_owned(), 1.0)]),
        }
    }
}
