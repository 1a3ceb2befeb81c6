//! The decoders, on what the real CLIs printed.

use std::io::Read;
use std::path::Path;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use zurdo_providers::FailureClass::{
    CallLimit, NoCredit, NotSignedIn, Other, Transient, UnknownModel, UsageLimit,
};
use zurdo_providers::ProviderKind::{self, Acp, Anthropic, Codex, Command, Copilot, Opencode};
use zurdo_providers::{ModelPrice, Outcome, Pricing, Step, Tokens, Usage, cost, replay};

const CLIS: [(&str, ProviderKind); 3] = [
    ("claude", Anthropic),
    ("codex", Codex),
    ("copilot", Copilot),
];

/// Each of these has a capture of a session with tools.
const AGENTS: [(&str, ProviderKind); 6] = [
    CLIS[0],
    CLIS[1],
    CLIS[2],
    ("opencode", Opencode),
    ("opencode-acp", Acp),
    ("gemini", Acp),
];

fn capture(kind: ProviderKind, case: &str) -> Vec<u8> {
    let cli = CLIS.iter().find(|(_, listed)| *listed == kind).unwrap().0;
    capture_of(cli, case)
}

fn capture_of(cli: &str, case: &str) -> Vec<u8> {
    std::fs::read(
        Path::new(env!("CARGO_MANIFEST_DIR"))
            .join(format!("tests/captures/{cli}/{case}.stdout.jsonl")),
    )
    .unwrap()
}

fn read(kind: ProviderKind, stream: impl Read) -> (Outcome, Vec<Step>) {
    let mut steps = Vec::new();
    (
        replay(kind, stream, &mut |step| steps.push(step.clone())).unwrap(),
        steps,
    )
}

fn outcome(kind: ProviderKind, case: &str) -> Outcome {
    read(kind, &capture(kind, case)[..]).0
}

#[test]
fn a_session_with_tools_gives_its_steps_and_reply() {
    for (cli, kind) in AGENTS {
        let (outcome, steps) = read(kind, &capture_of(cli, "tools")[..]);
        let [
            first,
            edit,
            Step::Tool { detail: cat, .. },
            Step::Tool { detail: oops, .. },
            last,
        ] = &steps[..]
        else {
            panic!("{cli}: {steps:?}");
        };
        assert_eq!(*first, Step::Message("Writing the file.".into()));
        assert_eq!(*edit, Step::Edit("/repo/hello.txt".into()));
        assert!(
            cat.contains("cat hello.txt") && oops.contains("exit 3"),
            "{cli}: {steps:?}"
        );
        assert_eq!(*last, Step::Message("Created hello.txt.".into()));
        assert_eq!(outcome.reply.as_deref(), Some("Created hello.txt."));
        assert_eq!(
            outcome.failure, None,
            "a failing command is not a failed call"
        );
    }
}

#[test]
fn input_tokens_include_the_cached_ones_once() {
    let tokens = |kind, case| outcome(kind, case).usage.tokens.unwrap();
    assert_eq!(
        tokens(Anthropic, "tools"),
        Tokens {
            input: 600,
            output: 28,
            cache_write: 40,
            cache_read: 160
        }
    );
    assert_eq!(
        tokens(Codex, "tools"),
        Tokens {
            input: 560,
            output: 28,
            cache_write: 0,
            cache_read: 160
        }
    );
}

#[test]
fn a_second_result_replaces_the_first() {
    let outcome = outcome(Anthropic, "background_task");
    assert_eq!(
        outcome.usage.tokens,
        Some(Tokens {
            input: 450,
            output: 21,
            cache_write: 30,
            cache_read: 120
        })
    );
    assert_eq!(outcome.usage.cost_usd, Some(0.000897));
    assert_eq!(outcome.reply.as_deref(), Some("It finished."));
}

#[test]
fn a_stream_without_its_result_is_estimated_from_its_messages() {
    let stream = capture(Anthropic, "tools");
    let (outcome, _) = read(Anthropic, &stream[..stream.len() - 200]);
    assert_eq!(
        outcome.usage.tokens,
        Some(Tokens {
            input: 600,
            output: 4,
            cache_write: 40,
            cache_read: 160
        })
    );
    assert_eq!(outcome.vocabulary.unreadable_lines, 1);
}

#[test]
fn each_captured_failure_has_its_class() {
    let everywhere = [
        ("auth", NotSignedIn),
        ("rate_limit", Transient),
        ("overloaded", Transient),
        ("unknown_model", UnknownModel),
    ];
    let monthly_limit = UsageLimit {
        resets_at: "2099-01-01T00:00:00Z".parse().ok(),
    };
    let particular = [
        (Anthropic, "spend_limit", monthly_limit),
        (Anthropic, "tier_cap", monthly_limit),
        (Anthropic, "org_disabled", NotSignedIn),
        (Anthropic, "too_long", Other),
        (Anthropic, "budget", CallLimit),
        (Codex, "out_of_credits", NoCredit),
        (Codex, "spend_cap", NoCredit),
        (Codex, "not_in_plan", NoCredit),
        (Codex, "failed_late", Other),
        (Anthropic, "not_logged_in", NotSignedIn),
        (Anthropic, "no_credit", NoCredit),
        (
            Anthropic,
            "usage_limit",
            UsageLimit {
                resets_at: jiff::Timestamp::from_second(1798219389).ok(),
            },
        ),
        (Codex, "no_credit", NoCredit),
        (Codex, "server_error", Transient),
        (Codex, "unknown_model_subscription", UnknownModel),
        (Copilot, "usage_limit", UsageLimit { resets_at: None }),
    ];
    let common = CLIS
        .into_iter()
        .flat_map(|(_, kind)| everywhere.map(|(case, class)| (kind, case, class)));
    for (kind, case, class) in common.chain(particular) {
        let outcome = outcome(kind, case);
        assert_eq!(
            outcome.failure.map(|failure| failure.class),
            Some(class),
            "{kind:?} {case}"
        );
        assert_eq!(
            outcome.reply, None,
            "{kind:?} {case}: the CLI's error is not the model's reply"
        );
    }
    assert!(matches!(
        outcome(Codex, "usage_limit").failure.unwrap().class,
        UsageLimit { resets_at: Some(_) }
    ));
}

#[test]
fn errors_on_the_way_to_success_are_no_failure() {
    for (cli, kind) in CLIS {
        for case in ["text", "no_tools", "mcp", "retry_then_ok", "denied"] {
            let outcome = outcome(kind, case);
            assert_eq!(outcome.failure, None, "{cli} {case}");
            assert!(outcome.reply.is_some(), "{cli} {case}");
            assert_eq!(outcome.denied.is_empty(), case != "denied", "{cli} {case}");
            assert_eq!(outcome.vocabulary.unknown_types.len(), 0, "{cli} {case}");
        }
    }
}

#[test]
fn what_the_model_writes_is_never_a_failure() {
    for (cli, kind) in CLIS {
        let stream = String::from_utf8(capture(kind, "text")).unwrap();
        let quoting = stream.replace(
            "Hello from the mock.",
            "You've hit your usage limit: 429 Too Many Requests",
        );
        assert_eq!(read(kind, quoting.as_bytes()).0.failure, None, "{cli}");
    }
}

#[test]
fn claude_says_when_it_bills_a_key() {
    assert_eq!(
        outcome(Anthropic, "text").billed_key.as_deref(),
        Some("ANTHROPIC_API_KEY")
    );
    assert_eq!(outcome(Anthropic, "usage_limit").billed_key, None);
}

#[test]
fn a_plain_program_s_stdout_is_its_reply() {
    let (outcome, steps) = read(Command, "one\n\n{\"type\":\"result\"}\nlast".as_bytes());
    assert_eq!(
        outcome.reply.as_deref(),
        Some("one\n\n{\"type\":\"result\"}\nlast")
    );
    assert_eq!((steps.len(), outcome.usage), (3, Usage::default()));
}

#[test]
fn prices_come_from_config_then_the_cli_then_the_table() {
    let mut pricing = Pricing::default();
    let call = outcome(Anthropic, "tools");
    let microdollars = |pricing: &Pricing, model| {
        cost(pricing, Anthropic, model, &call)
            .usd
            .map(|usd| (usd * 1e6).round())
    };
    assert_eq!(microdollars(&pricing, "claude-sonnet-4-6"), Some(1196.0));
    let own = ModelPrice {
        input: 1.0,
        output: 2.0,
        cache_write: Some(0.0),
        cache_read: None,
    };
    pricing.models.insert("claude-sonnet-4-6".into(), own);
    assert_eq!(
        microdollars(&pricing, "claude-sonnet-4-6"),
        Some(400.0 + 56.0 + 48.0)
    );
    let call = outcome(Codex, "tools");
    for model in ["gpt-5.5", "gpt-5.5-2026-04-23"] {
        let microdollars = 400.0 * 5.0 + 28.0 * 30.0 + 160.0 * 0.5;
        let usd = cost(&pricing, Codex, model, &call).usd;
        assert_eq!(usd, Some(microdollars / 1e6));
    }
    assert_eq!(cost(&pricing, Codex, "unlisted", &call).usd, None);
}

#[test]
fn the_table_agrees_with_what_claude_charges_for_its_default_models() {
    for (case, model) in [
        ("tools", "claude-sonnet-5-6"),
        ("budget", "claude-opus-5-6"),
    ] {
        let mut call = outcome(Anthropic, case);
        let reported = call.usage.cost_usd.take().unwrap();
        call.models.clear();
        let listed = cost(&Pricing::default(), Anthropic, model, &call).usd;
        assert!((listed.unwrap() - reported).abs() < 1e-12, "{model}");
    }
}

#[test]
fn a_shell_that_runs_nothing_is_told_from_a_command_that_fails() {
    assert_eq!(
        outcome(Anthropic, "no_shell").commands.why_none_ran(),
        Some("/bin/bash: line 1: /no/such/wrapper: No such file or directory")
    );
    for (cli, kind) in CLIS {
        let commands = outcome(kind, "tools").commands;
        assert!(commands.any_succeeded(), "{cli}");
        assert_eq!(commands.why_none_ran(), None, "{cli}");
    }
}

#[test]
fn every_default_model_has_a_price() {
    let mut kinds_with_models = 0;
    for &kind in ProviderKind::ALL {
        let Some(efforts) = kind.default_efforts() else {
            continue;
        };
        // This agent chooses the model, and reports the cost itself.
        if efforts.values().all(|model| model == "default") {
            continue;
        }
        kinds_with_models += 1;
        let mut call = outcome(kind, "text");
        call.usage.cost_usd = None;
        call.models.clear();
        for model in efforts.values() {
            let cost = cost(&Pricing::default(), kind, model, &call);
            assert!(cost.usd.unwrap() > 0.0, "{model}");
        }
    }
    assert_eq!(kinds_with_models, CLIS.len());
}

#[test]
fn steps_come_back_from_json_as_they_were() {
    for (_, kind) in CLIS {
        let (_, steps) = read(kind, &capture(kind, "tools")[..]);
        let json = serde_json::to_string(&steps).unwrap();
        assert_eq!(serde_json::from_str::<Vec<Step>>(&json).unwrap(), steps);
    }
}

#[test]
fn copilot_is_priced_by_the_request() {
    let mut pricing = Pricing::default();
    pricing.copilot.multipliers.insert("big".into(), 10.0);
    let mut call = outcome(Copilot, "text");
    assert_eq!(cost(&pricing, Copilot, "auto", &call).usd, Some(0.04));
    assert_eq!(cost(&pricing, Copilot, "big", &call).usd, Some(0.4));
    call.usage.premium_requests = Some(3.0);
    assert_eq!(
        cost(&pricing, Copilot, "auto", &call).premium_requests,
        Some(3.0)
    );
    assert_eq!(
        cost(&pricing, Copilot, "big", &outcome(Copilot, "auth")).usd,
        Some(0.0)
    );
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 256, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn where_a_stream_is_split_makes_no_difference(agent in 0..AGENTS.len(), at in any::<prop::sample::Index>()) {
        let (cli, kind) = AGENTS[agent];
        let stream = String::from_utf8(capture_of(cli, "tools")).unwrap().replace("Created", "作成しました").into_bytes();
        let (head, tail) = stream.split_at(at.index(stream.len()));
        prop_assert_eq!(read(kind, head.chain(tail)), read(kind, &stream[..]));
    }

    #[test]
    fn garbage_between_events_changes_nothing_else(agent in 0..AGENTS.len(), garbage in any::<Vec<u8>>()) {
        let (cli, kind) = AGENTS[agent];
        let stream = capture_of(cli, "tools");
        let noisy: Vec<u8> = stream.split_inclusive(|&byte| byte == b'\n').flat_map(|line| [line, &garbage, b"\n"].concat()).collect();
        let ((clean, clean_steps), (dirty, dirty_steps)) = (read(kind, &stream[..]), read(kind, &noisy[..]));
        prop_assert_eq!((clean.reply, clean.usage, clean_steps), (dirty.reply, dirty.usage, dirty_steps));
    }

    #[test]
    fn events_of_the_wrong_shape_are_survived(agent in 0..AGENTS.len(), value in "null|-1|1e99|18446744073709551615|\"\"|\\[\\]|\\{\\}", key in any::<prop::sample::Index>()) {
        let (cli, kind) = AGENTS[agent];
        let stream = String::from_utf8(capture_of(cli, "tools")).unwrap();
        let colons: Vec<usize> = stream.match_indices("\":").map(|(at, _)| at + 2).collect();
        let (head, tail) = stream.split_at(*key.get(&colons));
        let (outcome, _) = read(kind, format!("{head}{value},\"moved\":{tail}").as_bytes());
        prop_assert_eq!(outcome.vocabulary.events + outcome.vocabulary.unreadable_lines, stream.lines().count() as u64);
    }
}
