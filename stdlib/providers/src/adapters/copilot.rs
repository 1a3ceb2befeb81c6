//! GitHub's `copilot`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, arguments, count, message, server_failure, text,
    tool_step,
};
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};
use crate::{Cost, McpServer, Outcome, Pricing, price, reset_time};

/// The stream has no token counts; the CLI writes them here.
const USAGE_FILE: &str = "usage.json";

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
        let common = [
            "--output-format",
            "json",
            "--no-ask-user",
            "--model",
            call.model,
        ];
        arguments(
            &[
                &common,
                access,
                server_args,
                &["--usage-output-file", &usage_file.to_string_lossy()],
            ],
            call,
        )
    }

    fn register(&self, server: &McpServer, scratch: &Path) -> io::Result<Vec<String>> {
        Ok(vec![
            "--additional-mcp-config".to_owned(),
            format!("@{}", server.write_config(scratch)?.display()),
        ])
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::<Stream>::default())
    }

    fn tokens_on_file(&self, scratch: &Path) -> Option<Tokens> {
        let bytes = zurdo_host::files::read_regular(&scratch.join(USAGE_FILE), 1 << 20).ok()?;
        let report: Value = serde_json::from_slice(&bytes).ok()?;
        let tokens = |usage: &Value| Tokens {
            input: count(&usage["inputTokens"]),
            output: count(&usage["outputTokens"]),
            cache_write: count(&usage["cacheWriteTokens"]),
            cache_read: count(&usage["cacheReadTokens"]),
        };
        Some(
            report["modelMetrics"]
                .as_object()?
                .values()
                .map(|model| tokens(&model["usage"]))
                .sum(),
        )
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
    /// By model. The key `default` is always present.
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

const MODEL_REFUSED: &str = "from --model flag is not available";

#[derive(Default)]
struct Stream {
    /// The latest `session.error`, which counts only if the result then fails.
    error: Option<Failure>,
    last_tool: String,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let data = &line["data"];
        Some(match kind {
            "assistant.message" => message(&data["content"]).into_iter().collect(),
            "tool.execution_start" => {
                self.last_tool = text(&data["toolName"]);
                vec![self.tool_call(&data["arguments"])]
            }
            "tool.execution_complete" if data["error"]["code"] == "denied" => {
                vec![Event::Step(Step::Denied(self.last_tool.clone()))]
            }
            "assistant.turn_retry" => vec![Event::Step(Step::Retrying(text(&data["reason"])))],
            "session.mcp_servers_loaded" => server_failure(&data["servers"]).into_iter().collect(),
            "session.error" => {
                self.error = Some(Failure {
                    class: classify(data),
                    message: text(&data["message"]),
                });
                Vec::new()
            }
            "result" => {
                let usage = Usage {
                    premium_requests: line["usage"]["premiumRequests"].as_f64(),
                    ..Usage::default()
                };
                let unexplained = || Failure {
                    class: FailureClass::Other,
                    message: "no reason given".into(),
                };
                let failed = line["exitCode"].as_i64().is_some_and(|code| code != 0);
                vec![
                    Event::Usage(usage),
                    Event::Finished(failed.then(|| self.error.take().unwrap_or_else(unexplained))),
                ]
            }
            _ if matches!(
                kind.split_once('.'),
                Some(("session" | "user" | "assistant" | "model" | "tool", _))
            ) =>
            {
                Vec::new()
            }
            _ => return None,
        })
    }
}

impl Stream {
    fn tool_call(&self, input: &Value) -> Event {
        // A patch comes as one string, which names its files on lines like `*** Add File: path`.
        let patched = input
            .as_str()
            .and_then(|patch| patch.lines().find_map(|line| line.split_once(" File: ")));
        match patched {
            Some((_, path)) => Event::Step(Step::Edit(path.to_owned())),
            None => tool_step(
                &self.last_tool,
                input,
                matches!(self.last_tool.as_str(), "create" | "edit"),
            ),
        }
    }
}

fn classify(error: &Value) -> FailureClass {
    let (message, status) = (text(&error["message"]), error["statusCode"].as_u64());
    let is_long_limit = matches!(
        error["errorCode"].as_str(),
        Some("user_weekly_rate_limited" | "user_global_rate_limited")
    );
    match error["errorType"].as_str().unwrap_or_default() {
        kind if kind == "quota" || status == Some(402) || is_long_limit => {
            FailureClass::UsageLimit {
                resets_at: reset_time::find(&message, Timestamp::now(), &TimeZone::system()),
            }
        }
        "authentication" => FailureClass::NotSignedIn,
        "rate_limit" => FailureClass::Transient,
        _ if message.contains(MODEL_REFUSED) => FailureClass::UnknownModel,
        // With no status, only a connection failure is ever retried.
        "query"
            if status.is_none() && (message.contains("retried") || message.contains("connect")) =>
        {
            FailureClass::Transient
        }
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
