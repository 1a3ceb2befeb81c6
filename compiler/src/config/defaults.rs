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

/// A provider for each kind that has a program of its own, under the name of the kind.
fn built_in_providers() -> IndexMap<String, Provider> {
    let mut providers = IndexMap::new();
    for &kind in ProviderKind::ALL {
        let Some(cli) = kind.default_cli() else {
            continue;
        };
        let provider = Provider {
            name: kind.name().to_owned(),
            cli: cli.to_owned(),
            extra_args: Vec::new(),
            kind,
            permissions: Permissions::Workspace,
            retry_exit_codes: Vec::new(),
        };
        providers.insert(provider.name.clone(), provider);
    }
    providers
}

/// The default effort maps go by kind, not by name, because `[providers.anthropic]` may be a
/// `command`, and `[providers.work]` an `anthropic`.
pub(super) fn effort_maps(
    providers: &IndexMap<String, Provider>,
) -> IndexMap<String, IndexMap<String, String>> {
    let mut maps = IndexMap::new();
    for provider in providers.values() {
        if let Some(efforts) = provider.kind.default_efforts() {
            maps.insert(provider.name.clone(), efforts);
        }
    }
    maps
}

impl Default for Config {
    fn default() -> Self {
        let providers = built_in_providers();
        let seconds = Duration::from_secs;
        Self {
            roles: Roles {
                executor: "anthropic".to_owned(),
                fallback: Vec::new(),
                escalate: false,
                analyzer: None,
                reasoner: None,
                reviewer: None,
            },
            effort_map: effort_maps(&providers),
            providers,
            defaults: Defaults {
                max_attempts: 3,
                max_total_iterations: None,
                max_cost_usd: None,
                jobs: 1,
                commit: false,
                handoff: true,
                parallel_criteria: false,
                analyzer_parallelism: 4,
            },
            timeouts: Timeouts {
                criterion: seconds(300),
                agent: seconds(1800),
                completion: seconds(900),
                coverage: seconds(900),
                suite: seconds(900),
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
            integrity: None,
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
            written: Vec::new(),
            of_user: Vec::new(),
            workers: Vec::new(),
        }
    }
}
