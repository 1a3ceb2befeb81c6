//! What a call cost, in US dollars.

use indexmap::IndexMap;

use crate::{CopilotPricing, Outcome, ProviderKind, Tokens, adapters};

/// US dollars per million tokens: input, output, cache write, cache read.
pub(crate) type Rates = [f64; 4];

/// `[pricing]`, which holds only the user's prices. The built-in ones are in the adapters.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Pricing {
    pub models: IndexMap<String, ModelPrice>,
    pub copilot: CopilotPricing,
}

/// USD per million tokens.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct ModelPrice {
    pub input: f64,
    pub output: f64,
    pub cache_write: Option<f64>,
    pub cache_read: Option<f64>,
}

/// What a call cost. `None` means that the figure is unknown, never that the call was free.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cost {
    pub usd: Option<f64>,
    pub premium_requests: Option<f64>,
}

/// The price from `[pricing]`, else from the built-in table, else as the CLI reported it.
pub fn cost(pricing: &Pricing, kind: ProviderKind, model: &str, outcome: &Outcome) -> Cost {
    adapters::of(kind).cost(pricing, model, outcome)
}

/// The price of a call's tokens, if both their counts and the model's rates are known.
pub(crate) fn of_tokens(pricing: &Pricing, model: &str, outcome: &Outcome) -> Option<f64> {
    let tokens = outcome.usage.tokens?;
    let rates = rates(pricing, model)?;
    Some(total(tokens, rates))
}

/// Every adapter is asked, because one vendor's CLI can call another vendor's model.
fn built_in_rates(model: &str) -> Option<Rates> {
    for &kind in ProviderKind::ALL {
        for &(name, rates) in adapters::of(kind).prices() {
            if name == model {
                return Some(rates);
            }
        }
    }
    None
}

/// The user's rates for `model`, else the built-in ones. A cache rate that the user leaves out is
/// the built-in one, or the user's input rate if the model has none.
fn rates(pricing: &Pricing, model: &str) -> Option<Rates> {
    let built_in = built_in_rates(model);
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
    let [input, output, cache_write, cache_read] = rates;
    let microdollars = fresh as f64 * input
        + tokens.output as f64 * output
        + tokens.cache_write as f64 * cache_write
        + tokens.cache_read as f64 * cache_read;
    microdollars / 1e6
}
