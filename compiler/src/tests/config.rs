use std::sync::Arc;
use std::time::Duration;

use super::{CLEAN, MemoryTree, codes, compiler, rendered};
use crate::*;

fn config(text: &str) -> Arc<Config> {
    let outcome = compiler(text).config();
    assert_eq!(rendered(&outcome.diagnostics), "");
    outcome.config.unwrap()
}

#[test]
fn an_empty_config_is_the_default_and_an_absent_one_is_none() {
    assert_eq!(*config(""), Config::default());
    let absent = Compiler::new(MemoryTree::new(&[])).config();
    assert_eq!(
        absent,
        ConfigOutcome {
            config: None,
            diagnostics: vec![]
        }
    );
}

#[test]
fn a_config_that_cannot_be_read_is_an_error() {
    let outcome = Compiler::new(MemoryTree::new(&[(".zurdo/config.toml/inside", "")])).config();
    assert_eq!(codes(&outcome.diagnostics), ["invalid-config"]);
}

#[test]
fn the_example_in_the_docs_is_read_in_full() {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/config.md")).unwrap();
    let example = page
        .split("```toml\n")
        .skip(1)
        .filter(|block| !block.starts_with("# .zurdo/config.local.toml"))
        .map(|block| block.split("```").next().unwrap())
        .collect::<String>();
    for text in [
        example.clone(),
        format!("\u{feff}{}", example.replace('\n', "\r\n")),
    ] {
        let config = config(&text);
        assert_eq!(
            (config.executor().kind, config.executor().cli.as_str()),
            (ProviderKind::Command, "my-agent")
        );
        assert_eq!(
            config.verification.standing[0].hint.span.of(&text),
            "[no-grep: dbg! in src/**]"
        );
        assert_eq!(
            config.verification.services[0].ready_timeout,
            Duration::from_secs(30)
        );
        assert_eq!(
            config.coverage.as_ref().unwrap().sources[0].format,
            CoverageFormat::Lcov
        );
        assert_eq!(config.pricing.models["my-model-1.5"].output, 15.0);
    }
}

#[test]
fn defaults_follow_from_other_keys() {
    let config = config(
        "roles.executor.provider = 'work'\nproviders.work.kind = 'codex'\n\
         roles.analyzer = { provider = 'copilot', model = 'auto' }\nverification.env_passthrough = ['CI']\n\
         defaults = { max_total_iterations = 0, max_cost_usd = 2 }\nretry.max_wait_seconds = 1_000",
    );
    assert_eq!(
        (
            config.executor().cli.as_str(),
            config.effort_map["work"]["high"].as_str()
        ),
        ("codex", "gpt-6.3-astra")
    );
    assert!(config.roles.reasoner.is_some() && config.roles.reasoner == config.roles.analyzer);
    assert_eq!(config.verification.clean_room, CleanRoom::Env);
    assert_eq!(
        (
            config.defaults.max_total_iterations,
            config.defaults.max_cost_usd
        ),
        (None, Some(2.0))
    );
    assert_eq!(config.retry.max_wait, Duration::from_secs(1000));
    assert!(
        config.is_declared("verification.env_passthrough")
            && !config.is_declared("verification.clean_room")
    );
}

#[test]
fn switching_coverage_off_is_enough() {
    let config = config("[coverage]\nenabled = false\n[[coverage.source]]\nname = 'half written'");
    assert!(!config.coverage.as_ref().unwrap().enabled);
}

#[test]
fn only_a_sound_effort_map_judges_efforts() {
    let found = |config| {
        compiler(config)
            .compile("prd.md", CLEAN.as_bytes())
            .diagnostics
    };
    assert_eq!(
        codes(&found("effort_map.anthropic = { low = 'a', medium = 1 }")),
        ["invalid-config"]
    );
    assert_eq!(codes(&found("[effort_map.anthropic")), ["invalid-config"]);
    assert_eq!(
        codes(&found("effort_map.anthropic.low = 'a'\ndefaults.jobs = 0")),
        ["invalid-config", "unknown-effort"]
    );
}

#[test]
fn line_ends_that_toml_forbids_are_one_error() {
    let diagnostics = compiler("[defaults]\rjobs = 1\r[coverage]\renabled = false\r")
        .config()
        .diagnostics;
    assert!(
        matches!(&diagnostics[..], [only] if only.message.contains("CR alone")),
        "{diagnostics:?}"
    );
}
