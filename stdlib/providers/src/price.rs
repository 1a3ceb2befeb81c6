//! What a call cost, in US dollars.

use zurdo_compiler::{Pricing, ProviderKind};

use crate::{Outcome, Tokens};

/// List prices per million tokens: input, output, cache write, cache read. Anthropic's cache write is the
/// five-minute rate; OpenAI's are the short-context rates, and it charges nothing extra to write the cache.
const BUILT_IN: &[(&str, Rates)] = &[
    ("claude-haiku-4-5", [1.0, 5.0, 1.25, 0.10]),
    ("claude-sonnet-4-5", [3.0, 15.0, 3.75, 0.30]),
    ("claude-sonnet-4-6", [3.0, 15.0, 3.75, 0.30]),
    ("claude-opus-4-5", [5.0, 25.0, 6.25, 0.50]),
    ("claude-opus-4-6", [5.0, 25.0, 6.25, 0.50]),
    ("claude-opus-4-7", [5.0, 25.0, 6.25, 0.50]),
    ("claude-opus-4-8", [5.0, 25.0, 6.25, 0.50]),
    ("claude-opus-5", [5.0, 25.0, 6.25, 0.50]),
    ("claude-opus-5-5", [4.0, 20.0, 5.0, 0.20]),
    ("gpt-5.5", [5.0, 30.0, 5.0, 0.50]),
];

type Rates = [f64; 4];

/// `None` is unknown, never free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub usd: Option<f64>,
    pub premium_requests: Option<f64>,
}

/// The price from `[pricing]`, else from the built-in table, else as the CLI reported it.
pub fn cost(pricing: &Pricing, kind: ProviderKind, model: &str, outcome: &Outcome) -> Cost {
    let by_tokens = || Some(total(outcome.usage.tokens?, rates(pricing, model)?));
    if kind != ProviderKind::Copilot {
        return Cost {
            usd: by_tokens().or(outcome.usage.cost_usd),
            premium_requests: None,
        };
    }
    let requests = premium_requests(pricing, model, outcome);
    // Copilot bills requests, unless the user brings a key of their own and so gives token prices.
    let own_key = pricing.models.contains_key(model).then(by_tokens).flatten();
    Cost {
        usd: own_key.or(requests.map(|count| count * pricing.copilot.request_rate)),
        premium_requests: requests,
    }
}

/// One prompt is one interaction, which the model's multiplier turns into requests.
fn premium_requests(pricing: &Pricing, model: &str, outcome: &Outcome) -> Option<f64> {
    let (multipliers, reported) = (&pricing.copilot.multipliers, outcome.usage.premium_requests);
    let was_answered =
        outcome.reply.is_some() || outcome.usage.tokens.is_some_and(|tokens| tokens.output > 0);
    if !was_answered {
        return reported;
    }
    // Plans that are not billed by the request report zero.
    multipliers
        .get(model)
        .copied()
        .or(reported.filter(|&count| count > 0.0))
        .or(multipliers.get("default").copied())
}

fn rates(pricing: &Pricing, model: &str) -> Option<Rates> {
    let built_in = BUILT_IN
        .iter()
        .find(|(id, _)| *id == model)
        .map(|(_, rates)| *rates);
    let Some(own) = pricing.models.get(model) else {
        return built_in;
    };
    let [_, _, cache_write, cache_read] = built_in.unwrap_or([own.input; 4]);
    Some([
        own.input,
        own.output,
        own.cache_write.unwrap_or(cache_write),
        own.cache_read.unwrap_or(cache_read),
    ])
}

fn total(tokens: Tokens, rates: Rates) -> f64 {
    let fresh = tokens
        .input
        .saturating_sub(tokens.cache_write)
        .saturating_sub(tokens.cache_read);
    let counts = [fresh, tokens.output, tokens.cache_write, tokens.cache_read];
    counts
        .into_iter()
        .zip(rates)
        .map(|(count, rate)| count as f64 * rate)
        .sum::<f64>()
        / 1e6
}
