//! Anthropic's `claude`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use jiff::Timestamp;
use serde_json::Value;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, count, elements, message, server_failure, text,
    tool_step, with_extra_args,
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
        let mut tools = "Bash,WebFetch,WebSearch,Skill".to_owned();
        if !server_args.is_empty() {
            tools.push_str(",mcp__");
            tools.push_str(McpServer::NAME);
        }
        let access: &[&str] = match Access::of(call) {
            // `--tools ""` alone leaves MCP tools on.
            Access::NoTools => &["--tools", "", "--strict-mcp-config"],
            Access::Workspace => &["--permission-mode", "acceptEdits", "--allowedTools", &tools],
            Access::Full => &["--dangerously-skip-permissions"],
            Access::UsersChoice => &[],
        };
        let mut args = vec!["-p", "--output-format", "stream-json", "--verbose"];
        args.extend(access);
        args.extend(server_args);
        args.extend(["--model", call.model]);
        with_extra_args(&args, call)
    }

    fn register(&self, server: &McpServer, scratch: &Path) -> io::Result<Vec<String>> {
        let config = server.write_config(scratch)?;
        let mut args = vec!["--mcp-config".to_owned(), config.display().to_string()];
        if server.is_exclusive {
            args.push("--strict-mcp-config".to_owned());
        }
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
    /// The usage limit that was hit, if the latest rate-limit event is a rejection.
    limit: Option<FailureClass>,
    /// The sum over all messages so far. It prices a call that never reaches its result.
    tokens: Tokens,
    last_message_id: String,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        match kind {
            "system" => {
                events.extend(system(line));
                events.extend(server_failure(&line["mcp_servers"]));
            }
            "assistant" => events = self.assistant(line),
            "rate_limit_event" => self.limit = usage_limit(&line["rate_limit_info"]),
            "result" => events = self.result(line),
            "user" | "stream_event" => {}
            _ => return None,
        }
        Some(events)
    }
}

impl Stream {
    fn assistant(&mut self, line: &Value) -> Vec<Event> {
        self.error = line["error"].as_str().map(str::to_owned);
        if self.error.is_some() {
            // The text of such a message comes from the CLI, not from the model.
            return Vec::new();
        }
        let body = &line["message"];
        let mut events = Vec::new();
        for block in elements(&body["content"]) {
            events.extend(content_block(block));
        }
        // Each content block repeats its message's usage, which must be counted only once.
        if body["id"] != *self.last_message_id && body["usage"].is_object() {
            self.last_message_id = text(&body["id"]);
            self.tokens.include(tokens(&body["usage"], API_NAMES));
            events.push(Event::Usage(Usage {
                tokens: Some(self.tokens),
                ..Usage::default()
            }));
        }
        events
    }

    fn result(&mut self, line: &Value) -> Vec<Event> {
        let mut usage = Usage {
            cost_usd: line["total_cost_usd"].as_f64(),
            ..Usage::default()
        };
        if let Some(total) = total_tokens(line) {
            self.tokens = total;
            usage.tokens = Some(total);
        } else if self.tokens != Tokens::default() {
            usage.tokens = Some(self.tokens);
        }

        let mut events = Vec::new();
        let mut failure = None;
        if line["is_error"] == true {
            failure = Some(self.failure(line));
        } else {
            events.extend(message(&line["result"]));
        }
        events.push(Event::Usage(usage));
        events.push(Event::Finished(failure));
        events
    }

    fn failure(&self, result: &Value) -> Failure {
        let status = result["api_error_status"].as_u64();
        // An API error without a status is a dropped connection.
        let was_disconnected = result["terminal_reason"] == "api_error" && status.is_none();
        let class = match self.error.as_deref() {
            Some("rate_limit") => self.limit.unwrap_or(FailureClass::Transient),
            Some("server_error" | "overloaded") => FailureClass::Transient,
            Some("authentication_failed") => FailureClass::NotSignedIn,
            Some("billing_error") => FailureClass::NoCredit,
            Some("model_not_found") => FailureClass::UnknownModel,
            Some("invalid_request") => FailureClass::of_status(status),
            _ if was_disconnected => FailureClass::Transient,
            _ => FailureClass::of_status(status),
        };
        let places = [&result["result"], &result["errors"][0], &result["subtype"]];
        let reason = places.into_iter().find_map(Value::as_str);
        Failure {
            class,
            message: reason.unwrap_or("no reason given").to_owned(),
        }
    }
}

fn system(line: &Value) -> Option<Event> {
    match line["subtype"].as_str()? {
        "init" => {
            let source = line["apiKeySource"].as_str()?;
            if !source.ends_with("_KEY") {
                return None;
            }
            Some(Event::BillsApiKey(source.to_owned()))
        }
        "permission_denied" => Some(Event::Step(Step::Denied(text(&line["tool_name"])))),
        "api_retry" => {
            let error = text(&line["error"]);
            let attempt = count(&line["attempt"]);
            if error == "authentication_failed" && attempt >= HOPELESS_AUTH_RETRIES {
                return Some(Event::Finished(Some(Failure {
                    class: FailureClass::NotSignedIn,
                    message: "the API keeps rejecting the credentials (401)".to_owned(),
                })));
            }
            Some(Event::Step(Step::Retrying(error)))
        }
        _ => None,
    }
}

/// The step for one block of an assistant message, if the block is text or a tool call.
fn content_block(block: &Value) -> Option<Event> {
    match block["type"].as_str()? {
        "text" => message(&block["text"]),
        "tool_use" => {
            let name = block["name"].as_str()?;
            let is_edit = matches!(name, "Write" | "Edit" | "MultiEdit" | "NotebookEdit");
            Some(tool_step(name, &block["input"], is_edit))
        }
        _ => None,
    }
}

/// The limit that a rate-limit event reports, or `None` if the request was let through.
fn usage_limit(info: &Value) -> Option<FailureClass> {
    if info["status"] != "rejected" {
        return None;
    }
    let resets_at = match info["resetsAt"].as_i64() {
        Some(second) => Timestamp::from_second(second).ok(),
        None => None,
    };
    Some(FailureClass::UsageLimit { resets_at })
}

/// The tokens of the whole call, from its result. `modelUsage` is preferred to `usage`, because
/// only it covers subagents, and only it is cumulative when a call gives a second result.
fn total_tokens(result: &Value) -> Option<Tokens> {
    if let Some(models) = result["modelUsage"].as_object()
        && !models.is_empty()
    {
        let mut total = Tokens::default();
        for usage in models.values() {
            total.include(tokens(usage, MODEL_NAMES));
        }
        return Some(total);
    }
    if result["usage"].is_object() {
        return Some(tokens(&result["usage"], API_NAMES));
    }
    None
}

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
