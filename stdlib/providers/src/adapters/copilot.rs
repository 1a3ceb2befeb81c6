//! GitHub's `copilot`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, count, message, server_failure, text, tool_step,
    with_extra_args,
};
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};
use crate::{Cost, McpServer, Outcome, Pricing, price, reset_time};

/// The stream has no token counts; the CLI writes them here.
const USAGE_FILE: &str = "usage.json";
/// What the CLI says, on stderr or in its stream, about a model that it does not offer.
const MODEL_REFUSED: &str = "from --model flag is not available";

pub(super) struct Copilot;

impl Adapter for Copilot {
    fn name(&self) -> &'static str {
        "copilot"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("copilot"),
            efforts: &[("low", "auto"), ("medium", "auto"), ("high", "auto")],
            gets_mcp_server: false,
        }
    }

    fn facts(&self) -> Facts {
        Facts {
            install_command: Some("npm install -g @github/copilot"),
            login_command: Some("copilot login"),
            skill_prefix: '/',
            skill_folders: &[
                ".github/skills",
                ".agents/skills",
                ".claude/skills",
                "~/.copilot/skills",
                "~/.agents/skills",
            ],
            skill_home: ".agents/skills",
            permission_flags: &["--allow-all", "--yolo", "--allow-all-tools", "--allow-tool"],
        }
    }

    /// Copilot bills requests, unless the user brings a key and so gives the model's token prices.
    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        let premium_requests = pricing.copilot.premium_requests(model, outcome);
        let mut usd = premium_requests.map(|count| count * pricing.copilot.request_rate);
        if pricing.models.contains_key(model) {
            usd = price::of_tokens(pricing, model, outcome).or(usd);
        }
        Cost {
            usd,
            premium_requests,
        }
    }

    fn args(&self, call: &Call, server_args: &[&str], scratch: &Path) -> Vec<OsString> {
        let access: &[&str] = match Access::of(call) {
            // An empty list would leave every tool on; `none` works by matching no tool.
            Access::NoTools => &["--available-tools=none"],
            Access::Workspace => &["--allow-all-tools", "--allow-all-urls"],
            Access::Full => &["--allow-all"],
            Access::UsersChoice => &[],
        };
        let usage_file = scratch.join(USAGE_FILE);
        let usage_file = usage_file.to_string_lossy();
        let mut args = vec!["--output-format", "json", "--no-ask-user"];
        args.extend(["--model", call.model]);
        args.extend(access);
        args.extend(server_args);
        args.extend(["--usage-output-file", usage_file.as_ref()]);
        with_extra_args(&args, call)
    }

    fn register(&self, server: &McpServer, scratch: &Path) -> io::Result<Vec<String>> {
        let config = server.write_config(scratch)?;
        Ok(vec![
            "--additional-mcp-config".to_owned(),
            format!("@{}", config.display()),
        ])
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::<Stream>::default())
    }

    fn tokens_on_file(&self, scratch: &Path) -> Option<Tokens> {
        let bytes = zurdo_host::files::read_regular(&scratch.join(USAGE_FILE), 1 << 20).ok()?;
        let report: Value = serde_json::from_slice(&bytes).ok()?;
        let mut total = Tokens::default();
        for model in report["modelMetrics"].as_object()?.values() {
            let usage = &model["usage"];
            total.include(Tokens {
                input: count(&usage["inputTokens"]),
                output: count(&usage["outputTokens"]),
                cache_write: count(&usage["cacheWriteTokens"]),
                cache_read: count(&usage["cacheReadTokens"]),
            });
        }
        Some(total)
    }

    fn classify_refusal(&self, stderr: &str) -> FailureClass {
        if stderr.contains(MODEL_REFUSED) {
            FailureClass::UnknownModel
        } else if stderr.contains("No authentication information found") {
            FailureClass::NotSignedIn
        } else {
            FailureClass::DidNotStart
        }
    }
}

/// `[pricing.copilot]`
#[derive(Clone, Debug, PartialEq)]
pub struct CopilotPricing {
    /// USD per premium request.
    pub request_rate: f64,
    /// How many requests one prompt counts as, by model. The key `default` is always present.
    pub multipliers: IndexMap<String, f64>,
}

impl Default for CopilotPricing {
    fn default() -> Self {
        Self {
            request_rate: 0.04,
            multipliers: IndexMap::from([("default".to_owned(), 1.0)]),
        }
    }
}

impl CopilotPricing {
    /// One prompt is one interaction, which the model's multiplier turns into requests.
    fn premium_requests(&self, model: &str, outcome: &Outcome) -> Option<f64> {
        let reported = outcome.usage.premium_requests;
        let tokens = outcome.usage.tokens.unwrap_or_default();
        let was_answered = outcome.reply.is_some() || tokens.output > 0;
        if !was_answered {
            return reported;
        }
        if let Some(&multiplier) = self.multipliers.get(model) {
            return Some(multiplier);
        }
        match reported {
            Some(count) if count > 0.0 => Some(count),
            // Plans that are not billed by the request report zero.
            _ => self.multipliers.get("default").copied(),
        }
    }
}

#[derive(Default)]
struct Stream {
    /// The latest `session.error`, which counts only if the result then fails.
    error: Option<Failure>,
    /// The tool that was called last. The event for a denied call does not name its tool.
    last_tool: String,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let data = &line["data"];
        let mut events = Vec::new();
        match kind {
            "assistant.message" => events.extend(message(&data["content"])),
            "tool.execution_start" => {
                self.last_tool = text(&data["toolName"]);
                events.push(tool_call(&self.last_tool, &data["arguments"]));
            }
            "tool.execution_complete" if data["error"]["code"] == "denied" => {
                events.push(Event::Step(Step::Denied(self.last_tool.clone())));
            }
            "assistant.turn_retry" => {
                events.push(Event::Step(Step::Retrying(text(&data["reason"]))));
            }
            "session.mcp_servers_loaded" => events.extend(server_failure(&data["servers"])),
            "session.error" => {
                self.error = Some(Failure {
                    class: classify(data),
                    message: text(&data["message"]),
                });
            }
            "result" => {
                events.push(Event::Usage(Usage {
                    premium_requests: line["usage"]["premiumRequests"].as_f64(),
                    ..Usage::default()
                }));
                events.push(Event::Finished(self.failure(line)));
            }
            _ if is_bookkeeping(kind) => {}
            _ => return None,
        }
        Some(events)
    }
}

impl Stream {
    /// Why the call failed, or `None` if `result` reports success.
    fn failure(&mut self, result: &Value) -> Option<Failure> {
        if result["exitCode"].as_i64()? == 0 {
            return None;
        }
        if let Some(error) = self.error.take() {
            return Some(error);
        }
        Some(Failure {
            class: FailureClass::Other,
            message: "no reason given".into(),
        })
    }
}

/// The CLI has many types of event in these families, and zurdo needs only a few of them.
fn is_bookkeeping(kind: &str) -> bool {
    let Some((family, _)) = kind.split_once('.') else {
        return false;
    };
    matches!(family, "session" | "user" | "assistant" | "model" | "tool")
}

fn tool_call(name: &str, input: &Value) -> Event {
    // A patch comes as one string, which names its files on lines like `*** Add File: path`.
    let patch = input.as_str().unwrap_or_default();
    for line in patch.lines() {
        if let Some((_, path)) = line.split_once(" File: ") {
            return Event::Step(Step::Edit(path.to_owned()));
        }
    }
    let is_edit = matches!(name, "create" | "edit");
    tool_step(name, input, is_edit)
}

fn classify(error: &Value) -> FailureClass {
    let kind = error["errorType"].as_str().unwrap_or_default();
    let message = text(&error["message"]);
    let status = error["statusCode"].as_u64();
    let is_long_limit = matches!(
        error["errorCode"].as_str(),
        Some("user_weekly_rate_limited" | "user_global_rate_limited")
    );
    if kind == "quota" || status == Some(402) || is_long_limit {
        let resets_at = reset_time::find(&message, Timestamp::now(), &TimeZone::system());
        return FailureClass::UsageLimit { resets_at };
    }
    // Of the errors that have no status, the CLI retries only a failed connection.
    let was_disconnected =
        status.is_none() && (message.contains("retried") || message.contains("connect"));
    match kind {
        "authentication" => FailureClass::NotSignedIn,
        "rate_limit" => FailureClass::Transient,
        _ if message.contains(MODEL_REFUSED) => FailureClass::UnknownModel,
        "query" if was_disconnected => FailureClass::Transient,
        _ => FailureClass::of_status(status),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tokens_come_from_the_usage_file() {
        let scratch = tempfile::tempdir().unwrap();
        assert_eq!(Copilot.tokens_on_file(scratch.path()), None);
        let capture = concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/tests/captures/copilot/tools.usage.json"
        );
        std::fs::copy(capture, scratch.path().join(USAGE_FILE)).unwrap();
        let expected = Tokens {
            input: 560,
            output: 28,
            cache_write: 0,
            cache_read: 160,
        };
        assert_eq!(Copilot.tokens_on_file(scratch.path()), Some(expected));
    }
}
