//! Anthropic's `claude`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, arguments, count, message, server_failure, text,
    tool_step,
};
use crate::McpServer;
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};
use crate::price::Rates;

/// The CLI retries a 401 for three minutes. One retry can refresh a token; this many will not.
const HOPELESS_AUTH_RETRIES: u64 = 3;

pub(super) struct Anthropic;

impl Adapter for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("claude"),
            efforts: &[
                ("low", "claude-haiku-4-5"),
                ("medium", "claude-sonnet-4-6"),
                ("high", "claude-opus-4-7"),
            ],
            gets_mcp_server: true,
        }
    }

    fn facts(&self) -> Facts {
        Facts {
            install_command: Some("npm install -g @anthropic-ai/claude-code"),
            login_command: Some("claude auth login"),
            skill_prefix: '/',
            skill_folders: &[".claude/skills", "~/.claude/skills"],
            skill_home: ".claude/skills",
            permission_flags: &[
                "--dangerously-skip-permissions",
                "--permission-mode",
                "--allowedTools",
                "--allowed-tools",
            ],
        }
    }

    /// The price of a cache write is the five-minute rate.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[
            ("claude-haiku-4-5", [1.0, 5.0, 1.25, 0.10]),
            ("claude-sonnet-4-5", [3.0, 15.0, 3.75, 0.30]),
            ("claude-sonnet-4-6", [3.0, 15.0, 3.75, 0.30]),
            ("claude-opus-4-5", [5.0, 25.0, 6.25, 0.50]),
            ("claude-opus-4-6", [5.0, 25.0, 6.25, 0.50]),
            ("claude-opus-4-7", [5.0, 25.0, 6.25, 0.50]),
            ("claude-opus-4-8", [5.0, 25.0, 6.25, 0.50]),
            ("claude-opus-5", [5.0, 25.0, 6.25, 0.50]),
            ("claude-opus-5-5", [4.0, 20.0, 5.0, 0.20]),
        ]
    }

    fn args(&self, call: &Call, server_args: &[&str], _scratch: &Path) -> Vec<OsString> {
        let server_tools = if server_args.is_empty() {
            String::new()
        } else {
            format!(",mcp__{}", McpServer::NAME)
        };
        let tools = format!("Bash,WebFetch,WebSearch,Skill{server_tools}");
        let access: &[&str] = match Access::of(call) {
            // `--tools ""` alone leaves MCP tools on.
            Access::NoTools => &["--tools", "", "--strict-mcp-config"],
            Access::Workspace => &["--permission-mode", "acceptEdits", "--allowedTools", &tools],
            Access::Full => &["--dangerously-skip-permissions"],
            Access::UsersChoice => &[],
        };
        arguments(
            &[
                &["-p", "--output-format", "stream-json", "--verbose"],
                access,
                server_args,
                &["--model", call.model],
            ],
            call,
        )
    }

    fn register(&self, server: &McpServer, scratch: &Path) -> io::Result<Vec<String>> {
        let mut args = vec![
            "--mcp-config".to_owned(),
            server.write_config(scratch)?.display().to_string(),
        ];
        args.extend(
            server
                .is_exclusive
                .then(|| "--strict-mcp-config".to_owned()),
        );
        Ok(args)
    }

    fn env(&self) -> &'static [(&'static str, &'static str)] {
        // A background task would keep the CLI alive, and working, after its result.
        &[("CLAUDE_CODE_DISABLE_BACKGROUND_TASKS", "1")]
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::<Stream>::default())
    }
}

#[derive(Default)]
struct Stream {
    /// The CLI's name for the error in the latest assistant event.
    error: Option<String>,
    /// Set while the latest rate-limit event is a rejection.
    limit: Option<FailureClass>,
    /// Summed over messages, for a call that never reaches its result.
    tokens: Tokens,
    last_message_id: String,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        Some(match kind {
            "system" => system(line)
                .into_iter()
                .chain(server_failure(&line["mcp_servers"]))
                .collect(),
            "assistant" => self.assistant(line),
            "rate_limit_event" => {
                let info = &line["rate_limit_info"];
                let resets_at = info["resetsAt"]
                    .as_i64()
                    .and_then(|second| Timestamp::from_second(second).ok());
                self.limit = (info["status"] == "rejected")
                    .then_some(FailureClass::UsageLimit { resets_at });
                Vec::new()
            }
            "result" => self.result(line),
            "user" | "stream_event" => Vec::new(),
            _ => return None,
        })
    }
}

impl Stream {
    fn assistant(&mut self, line: &Value) -> Vec<Event> {
        self.error = line["error"].as_str().map(str::to_owned);
        if self.error.is_some() {
            // Its text is the CLI's, not the model's.
            return Vec::new();
        }
        let body = &line["message"];
        let blocks = body["content"].as_array().into_iter().flatten();
        let mut events: Vec<Event> = blocks
            .filter_map(|block| match block["type"].as_str()? {
                "text" => message(&block["text"]),
                "tool_use" => {
                    let name = block["name"].as_str()?;
                    Some(tool_step(
                        name,
                        &block["input"],
                        matches!(name, "Write" | "Edit" | "MultiEdit" | "NotebookEdit"),
                    ))
                }
                _ => None,
            })
            .collect();
        // Each content block repeats its message's usage.
        if body["id"] != *self.last_message_id && body["usage"].is_object() {
            self.last_message_id = text(&body["id"]);
            self.tokens = [self.tokens, tokens(&body["usage"], API_NAMES)]
                .into_iter()
                .sum();
            events.push(Event::Usage(Usage {
                tokens: Some(self.tokens),
                ..Usage::default()
            }));
        }
        events
    }

    fn result(&mut self, line: &Value) -> Vec<Event> {
        // In a second result `modelUsage` is cumulative and `usage` is not; only the first covers subagents.
        let by_model = line["modelUsage"]
            .as_object()
            .filter(|models| !models.is_empty());
        let total = by_model.map(|models| {
            models
                .values()
                .map(|usage| tokens(usage, MODEL_NAMES))
                .sum()
        });
        let total = total.or_else(|| {
            line["usage"]
                .is_object()
                .then(|| tokens(&line["usage"], API_NAMES))
        });
        self.tokens = total.unwrap_or(self.tokens);

        let mut events = Vec::new();
        let failed = line["is_error"] == true;
        if !failed {
            events.extend(message(&line["result"]));
        }
        let tokens = total.or((self.tokens != Tokens::default()).then_some(self.tokens));
        events.push(Event::Usage(Usage {
            tokens,
            premium_requests: None,
            cost_usd: line["total_cost_usd"].as_f64(),
        }));
        events.push(Event::Finished(failed.then(|| self.failure(line))));
        events
    }

    fn failure(&self, result: &Value) -> Failure {
        let class = match self.error.as_deref() {
            Some("rate_limit") => self.limit.unwrap_or(FailureClass::Transient),
            Some("server_error" | "overloaded") => FailureClass::Transient,
            Some("authentication_failed") => FailureClass::NotSignedIn,
            Some("billing_error") => FailureClass::NoCredit,
            Some("model_not_found") => FailureClass::UnknownModel,
            _ if result["terminal_reason"] == "api_error"
                && self.error.as_deref() != Some("invalid_request") =>
            {
                // A dropped connection has no status.
                result["api_error_status"]
                    .as_u64()
                    .map_or(FailureClass::Transient, |status| {
                        FailureClass::of_status(Some(status))
                    })
            }
            _ => FailureClass::of_status(result["api_error_status"].as_u64()),
        };
        let words = [&result["result"], &result["errors"][0], &result["subtype"]]
            .into_iter()
            .find_map(Value::as_str);
        Failure {
            class,
            message: words.unwrap_or("no reason given").to_owned(),
        }
    }
}

fn system(line: &Value) -> Option<Event> {
    match line["subtype"].as_str()? {
        "init" => line["apiKeySource"]
            .as_str()
            .filter(|source| source.ends_with("_KEY"))
            .map(|name| Event::BillsApiKey(name.to_owned())),
        "permission_denied" => Some(Event::Step(Step::Denied(text(&line["tool_name"])))),
        "api_retry"
            if line["error"] == "authentication_failed"
                && count(&line["attempt"]) >= HOPELESS_AUTH_RETRIES =>
        {
            let message = "the API keeps rejecting the credentials (401)".to_owned();
            Some(Event::Finished(Some(Failure {
                class: FailureClass::NotSignedIn,
                message,
            })))
        }
        "api_retry" => Some(Event::Step(Step::Retrying(text(&line["error"])))),
        _ => None,
    }
}

const API_NAMES: [&str; 4] = [
    "input_tokens",
    "output_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];
const MODEL_NAMES: [&str; 4] = [
    "inputTokens",
    "outputTokens",
    "cacheCreationInputTokens",
    "cacheReadInputTokens",
];

/// This CLI's input count leaves cached tokens out.
fn tokens(usage: &Value, names: [&str; 4]) -> Tokens {
    let [fresh, output, cache_write, cache_read] = names.map(|name| count(&usage[name]));
    Tokens {
        input: fresh.saturating_add(cache_write).saturating_add(cache_read),
        output,
        cache_write,
        cache_read,
    }
}
