//! Adds up what a call of claude has used, so that even one without a result can be priced.

use std::collections::VecDeque;

use serde_json::Value;

use crate::adapters::{count, text};
use crate::event::{Event, ModelUse, Tokens, Usage};

/// Subagents work side by side, so the events of this many messages may be interleaved.
const RECENT_MESSAGES: usize = 256;
const MAX_MODELS: usize = 50;

/// The keys of the token counts in a `usage` object.
const API_NAMES: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];
/// The keys of the token counts in each entry of `modelUsage`.
const MODEL_NAMES: [&str; 4] = [
    "inputTokens",
    "outputTokens",
    "cacheCreationInputTokens",
    "cacheReadInputTokens",
];

#[derive(Default)]
pub(super) struct Meter {
    /// The CLI's name for the model that was asked for, which may have been an alias.
    pub main_model: String,
    models: Vec<ModelUse>,
    recent_ids: VecDeque<String>,
}

impl Meter {
    /// Counts the message in an assistant event. Each of a message's events repeats its usage.
    pub(super) fn message(&mut self, line: &Value) -> Vec<Event> {
        let message = &line["message"];
        if !message["usage"].is_object() || !self.is_new(&message["id"]) {
            return Vec::new();
        }
        let model = text(&message["model"]);
        let tokens = tokens(&message["usage"], API_NAMES);
        let is_full = self.models.len() >= MAX_MODELS;
        // A part that a result has priced is closed.
        let is_open = |part: &&mut ModelUse| part.usd.is_none() && (part.model == model || is_full);
        match self.models.iter_mut().find(is_open) {
            Some(part) => part.tokens.include(tokens),
            None => self.models.push(ModelUse {
                model,
                tokens,
                is_main: line["parent_tool_use_id"].is_null(),
                ..ModelUse::default()
            }),
        }
        self.events(None)
    }

    /// Takes the CLI's own totals, unless they are the zeros that it reports after a crash.
    pub(super) fn result(&mut self, line: &Value) -> Vec<Event> {
        let reported = self.reported_models(line);
        let has_tokens = reported.iter().any(|part| part.tokens != Tokens::default());
        if has_tokens || self.models.is_empty() {
            self.models = reported;
        }
        self.events(line["total_cost_usd"].as_f64())
    }

    /// `modelUsage` is preferred to `usage`, because only it covers subagents, and only it is
    /// cumulative when a call gives a second result.
    fn reported_models(&self, result: &Value) -> Vec<ModelUse> {
        let mut parts = Vec::new();
        if let Some(models) = result["modelUsage"].as_object() {
            for (model, usage) in models {
                parts.push(ModelUse {
                    model: model.clone(),
                    tokens: tokens(usage, MODEL_NAMES),
                    usd: usage["costUSD"].as_f64(),
                    is_guess: usage["costBasis"] == "unknown",
                    is_main: *model == self.main_model,
                });
            }
        }
        if parts.is_empty() && result["usage"].is_object() {
            parts.push(ModelUse {
                model: self.main_model.clone(),
                tokens: tokens(&result["usage"], API_NAMES),
                is_main: true,
                ..ModelUse::default()
            });
        }
        parts
    }

    fn is_new(&mut self, id: &Value) -> bool {
        let Some(id) = id.as_str() else {
            return true;
        };
        if self.recent_ids.iter().any(|recent| recent == id) {
            return false;
        }
        self.recent_ids.push_front(id.to_owned());
        self.recent_ids.truncate(RECENT_MESSAGES);
        true
    }

    fn events(&self, cost_usd: Option<f64>) -> Vec<Event> {
        let usage = Usage {
            tokens: ModelUse::total(&self.models),
            cost_usd,
            ..Usage::default()
        };
        vec![Event::Usage(usage), Event::Models(self.models.clone())]
    }
}

/// Reads the counts called `names`. This CLI's input count leaves cached tokens out, so they are
/// added to it.
fn tokens(usage: &Value, names: [&str; 4]) -> Tokens {
    let [fresh, output, cache_write, cache_read] = names.map(|name| count(&usage[name]));
    Tokens {
        input: fresh.saturating_add(cache_write).saturating_add(cache_read),
        output,
        cache_write,
        cache_read,
    }
}
