//! `[pricing]`

use super::table::Table;
use super::value::Value;
use super::{CopilotPricing, ModelPrice, Pricing};
use crate::text::excerpt;

pub(super) fn read(prices: &Value<'_>, pricing: &mut Pricing) {
    let mut entries = prices.entries();
    if prices.reader.survey.is_some() {
        entries.push((
            "copilot".to_owned(),
            Value::surveyed(prices.reader, &prices.path, "copilot"),
        ));
    }
    for (name, value) in entries {
        if name == "copilot" {
            value.table(|table| copilot(table, &mut pricing.copilot));
        } else if !is_split_at_dot(&name, &value)
            && let Some(price) = value.table(model).flatten()
        {
            pricing.models.insert(name, price);
        }
    }
}

fn model(table: &mut Table<'_>) -> Option<ModelPrice> {
    let input = table.require("input").and_then(|value| value.amount());
    let output = table.require("output").and_then(|value| value.amount());
    let cache_write = table.get("cache_write").and_then(|value| value.amount());
    let cache_read = table.get("cache_read").and_then(|value| value.amount());
    Some(ModelPrice {
        input: input?,
        output: output?,
        cache_write,
        cache_read,
    })
}

fn copilot(table: &mut Table<'_>, copilot: &mut CopilotPricing) {
    table.set("request_rate", &mut copilot.request_rate, Value::amount);
    for (model, value) in table
        .get("multipliers")
        .map_or(Vec::new(), |multipliers| multipliers.entries())
    {
        if !is_split_at_dot(&model, &value) {
            copilot
                .multipliers
                .extend(value.amount().map(|multiplier| (model, multiplier)));
        }
    }
}

/// Reports an unquoted `gpt-5.5`, which TOML reads as the key `5` in the table `gpt-5`.
fn is_split_at_dot(name: &str, value: &Value<'_>) -> bool {
    let entries = if value.is_table() && value.reader.survey.is_none() {
        value.entries()
    } else {
        Vec::new()
    };
    let Some((rest, inner)) = entries
        .iter()
        .find(|(key, _)| key.starts_with(|c: char| c.is_ascii_digit()))
    else {
        return false;
    };
    let help = format!("write `\"{}\"`", excerpt(&format!("{name}.{rest}")));
    inner.reject::<()>("a model's name needs quotes when it has a dot", help);
    true
}
