//! What a call cost, in US dollars.

use std::sync::LazyLock;

use indexmap::IndexMap;
use regex::Regex;

use crate::{CopilotPricing, ModelUse, Outcome, ProviderKind, Tokens, adapters};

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
    /// What a cap counts in place of `usd`, for a call whose real price is not known.
    pub assumed_usd: Option<f64>,
}

/// The price from `[pricing]`, else as the CLI reported it, else from the built-in table.
pub fn cost(pricing: &Pricing, kind: ProviderKind, model: &str, outcome: &Outcome) -> Cost {
    adapters::of(kind).cost(pricing, model, outcome)
}

/// The price of a call to `model`. Each model that the call used is priced on its own.
pub(crate) fn of_call(pricing: &Pricing, model: &str, outcome: &Outcome) -> Option<f64> {
    let parts = parts(model, outcome);
    let is_known_better = |part: &ModelUse| {
        let is_listed = built_in_rates(&part.model).is_some();
        own_rates(pricing, model, part).is_some() || part.is_guess && is_listed
    };
    if let Some(usd) = reported(outcome)
        && !parts.iter().any(is_known_better)
    {
        return Some(usd);
    }
    if parts.is_empty() {
        return None;
    }
    parts.iter().map(|it| of_part(pricing, model, it)).sum()
}

/// The most that the call's tokens would cost with any of these models.
pub(crate) fn at_dearest(prices: &[(&str, Rates)], outcome: &Outcome) -> Option<f64> {
    let tokens = outcome.usage.tokens?;
    let totals = prices.iter().map(|&(_, rates)| total(tokens, rates));
    totals.reduce(f64::max)
}

/// The list prices of all vendors, because one vendor's CLI can call another vendor's model.
pub(crate) fn all_prices() -> Vec<(&'static str, Rates)> {
    let mut prices = Vec::new();
    for &kind in ProviderKind::ALL {
        prices.extend(adapters::of(kind).prices());
    }
    prices
}

/// The CLI's own figure. A CLI that crashes reports zero, whatever it has used.
fn reported(outcome: &Outcome) -> Option<f64> {
    let usd = outcome.usage.cost_usd?;
    let used_nothing = outcome.usage.tokens.unwrap_or_default() == Tokens::default();
    (usd > 0.0 || usd == 0.0 && used_nothing).then_some(usd)
}

/// The call's usage by model. At least one part stands for the model that was asked for.
fn parts(model: &str, outcome: &Outcome) -> Vec<ModelUse> {
    let mut parts = outcome.models.clone();
    if let Some(tokens) = outcome.usage.tokens
        && parts.is_empty()
    {
        parts.push(ModelUse {
            model: model.to_owned(),
            tokens,
            ..ModelUse::default()
        });
    }
    for part in &mut parts {
        part.is_main |= plain_name(&part.model) == plain_name(model);
    }
    if !parts.iter().any(|part| part.is_main) {
        for part in &mut parts {
            part.is_main = true;
        }
    }
    parts
}

fn of_part(pricing: &Pricing, model: &str, part: &ModelUse) -> Option<f64> {
    if let Some(rates) = own_rates(pricing, model, part) {
        return Some(total(part.tokens, rates));
    }
    let reported = part.usd.filter(|&usd| usd > 0.0);
    if reported.is_some() && !part.is_guess {
        return reported;
    }
    let mut rates = built_in_rates(&part.model);
    if rates.is_none() && part.is_main {
        rates = built_in_rates(model);
    }
    match rates {
        Some(rates) => Some(total(part.tokens, rates)),
        None if part.tokens == Tokens::default() => Some(0.0),
        None => reported,
    }
}

/// The user's rates for one part of a call to `model`. A cache rate that the user leaves out is
/// the built-in one, or the user's input rate if the model has none.
fn own_rates(pricing: &Pricing, model: &str, part: &ModelUse) -> Option<Rates> {
    let (name, own) = match pricing.models.get_key_value(model) {
        Some(entry) if part.is_main => entry,
        _ => pricing.models.get_key_value(&part.model)?,
    };
    let [_, _, cache_write, cache_read] = built_in_rates(name).unwrap_or([own.input; 4]);
    Some([
        own.input,
        own.output,
        own.cache_write.unwrap_or(cache_write),
        own.cache_read.unwrap_or(cache_read),
    ])
}

fn built_in_rates(model: &str) -> Option<Rates> {
    let wanted = plain_name(model);
    for (name, rates) in all_prices() {
        if plain_name(name) == wanted {
            return Some(rates);
        }
    }
    None
}

/// One spelling for `claude-haiku-4-5`, `claude-haiku-4.5`, `claude-haiku-4-5-20251001` and
/// `claude-haiku-4-5[1m]`.
fn plain_name(model: &str) -> String {
    static SUFFIX: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(-20[0-9]{2}-?[0-9]{2}-?[0-9]{2})?(\[1m\])?$").expect("a valid regex")
    });
    SUFFIX.replace(model, "").replace('.', "-")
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
