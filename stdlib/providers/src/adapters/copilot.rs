//! GitHub's `copilot`.

use std::ffi::OsString;
use std::io;
use std::path::Path;

use indexmap::IndexMap;
use jiff::Timestamp;
use jiff::tz::TimeZone;
use serde_json::Value;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, OpenCommands, OwnPath, count, message,
    server_failure, text, tool_step, with_extra_args,
};
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, ModelUse, Step, Tokens, Usage};
use crate::{Cost, McpServer, Outcome, Pricing, Provider, price, reset_time};

/// The stream has no token counts; the CLI writes them here.
const USAGE_FILE: &str = "usage.json";
/// What the CLI says, on stderr or in its stream, about a model that it does not offer.
const MODEL_REFUSED: &str = "from --model flag is not available";
/// The CLI counts billionths of an AI credit, and a credit costs a cent.
const NANO_CREDITS_PER_USD: f64 = 1e11;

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

    fn own_paths(&self, _provider: &Provider) -> &'static [OwnPath] {
        const {
            &[
                OwnPath::at("~/.copilot/").or_in("COPILOT_HOME"),
                OwnPath::at("~/.cache/copilot/").or_in("COPILOT_CACHE_HOME"),
            ]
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

    /// Copilot bills AI credits. Older plans bill requests, and a user who brings a key pays for
    /// tokens.
    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        let usage = &outcome.usage;
        let premium_requests = pricing.copilot.premium_requests(model, outcome);
        let by_request = Cost {
            usd: premium_requests.map(|count| count * pricing.copilot.request_rate),
            premium_requests,
            assumed_usd: None,
        };
        let by_use = Cost {
            usd: price::of_call(pricing, model, outcome),
            premium_requests: usage.premium_requests.filter(|&count| count > 0.0),
            assumed_usd: None,
        };

        if pricing.models.contains_key(model) && by_use.usd.is_some() {
            return Cost {
                usd: by_use.usd,
                ..by_request
            };
        }
        if pricing.copilot.multipliers.contains_key(model) {
            return by_request;
        }
        if usage.cost_usd.is_some() {
            return by_use;
        }
        if by_use.premium_requests.is_some() || pricing.copilot != CopilotPricing::default() {
            return by_request;
        }
        if by_use.usd.is_some_and(|usd| usd > 0.0) {
            return by_use;
        }
        // Nothing says how this call is billed, so one request is only a guess.
        let assumed_usd = price::at_dearest(&price::all_prices(), outcome).or(by_request.usd);
        Cost {
            assumed_usd: assumed_usd.filter(|&usd| usd > 0.0),
            ..by_request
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

    fn read_scratch(&self, scratch: &Path, outcome: &mut Outcome) {
        let bytes = zurdo_host::files::read_regular(&scratch.join(USAGE_FILE), 1 << 20);
        let Ok(report) = serde_json::from_slice::<Value>(&bytes.unwrap_or_default()) else {
            return;
        };
        let usage = &mut outcome.usage;
        if let Some(models) = report["modelMetrics"].as_object() {
            for (model, metrics) in models {
                outcome.models.push(model_use(model, metrics));
            }
            usage.tokens = Some(ModelUse::total(&outcome.models).unwrap_or_default());
        }
        usage.cost_usd = usd_of_credits(&report).or(usage.cost_usd);
        if usage.premium_requests.is_none() {
            usage.premium_requests = report["totalPremiumRequestCost"].as_f64();
        }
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

fn model_use(model: &str, metrics: &Value) -> ModelUse {
    let usage = &metrics["usage"];
    ModelUse {
        model: model.to_owned(),
        tokens: Tokens {
            input: count(&usage["inputTokens"]),
            output: count(&usage["outputTokens"]),
            cache_write: count(&usage["cacheWriteTokens"]),
            cache_read: count(&usage["cacheReadTokens"]),
        },
        usd: usd_of_credits(metrics),
        ..ModelUse::default()
    }
}

/// Plans that are not billed in credits report zero.
fn usd_of_credits(totals: &Value) -> Option<f64> {
    let nano_credits = totals["totalNanoAiu"].as_f64()?;
    (nano_credits > 0.0).then_some(nano_credits / NANO_CREDITS_PER_USD)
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
    /// The latest `session.error`, which counts only if the call fails or gives no reply.
    error: Option<Failure>,
    /// The tool that was called last. The event for a denied call does not name its tool.
    last_tool: String,
    has_replied: bool,
    commands: OpenCommands,
    usage: Usage,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let data = &line["data"];
        let mut events = Vec::new();
        match kind {
            "assistant.message" => {
                self.has_replied = true;
                events.extend(message(&data["content"]));
            }
            "tool.execution_start" => {
                self.last_tool = text(&data["toolName"]);
                events.push(tool_call(&self.last_tool, &data["arguments"]));
                if self.last_tool == "bash" {
                    self.commands
                        .start(&data["toolCallId"], &data["arguments"]["command"]);
                }
            }
            "tool.execution_complete" => {
                if data["error"]["code"] == "denied" {
                    events.push(Event::Step(Step::Denied(self.last_tool.clone())));
                }
                events.extend(self.commands.end(&data["toolCallId"], tool_error(data)));
            }
            // It prices a call that is killed before it writes its usage file.
            "session.usage_checkpoint" => {
                self.usage.cost_usd = usd_of_credits(data);
                events.push(Event::Usage(self.usage));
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
                self.usage.premium_requests = line["usage"]["premiumRequests"].as_f64();
                events.push(Event::Usage(self.usage));
                events.push(Event::Finished(self.failure(line)));
            }
            _ if is_bookkeeping(kind) => {}
            _ => return None,
        }
        Some(events)
    }

    fn last_error(&mut self) -> Option<Failure> {
        self.error.take()
    }
}

impl Stream {
    /// Why the call failed, or `None` if `result` reports success.
    fn failure(&mut self, result: &Value) -> Option<Failure> {
        if result["exitCode"].as_i64()? == 0 {
            return self.error.take().filter(|_| !self.has_replied);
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

/// The output of a tool that failed. A command that exits with an error counts as a success for
/// the CLI, which adds a line of its own to the output.
fn tool_error(data: &Value) -> Option<String> {
    if data["success"] == false {
        return Some(text(&data["error"]["message"]));
    }
    if data["shellExecution"]["exitCode"].as_i64()? == 0 {
        return None;
    }
    let content = data["result"]["content"].as_str().unwrap_or_default();
    let (output, _) = content.rsplit_once("<shellId").unwrap_or((content, ""));
    Some(output.to_owned())
}

fn classify(error: &Value) -> FailureClass {
    let kind = error["errorType"].as_str().unwrap_or_default();
    let message = text(&error["message"]);
    let status = error["statusCode"].as_u64();
    let code = error["errorCode"].as_str().unwrap_or_default();
    if code == "billing_not_configured" {
        return FailureClass::NoCredit;
    }
    let is_long_limit = matches!(
        code,
        "user_weekly_rate_limited" | "user_global_rate_limited" | "user_model_rate_limited"
    );
    if kind == "quota" || status == Some(402) || is_long_limit {
        let resets_at = reset_time::find(&message, Timestamp::now(), &TimeZone::system());
        return FailureClass::UsageLimit { resets_at };
    }
    // Of the errors that have no status, the CLI retries only a failed connection.
    let was_disconnected =
        status.is_none() && (message.contains("retried") || message.contains("connect"));
    match kind {
        "authentication" | "authorization" => FailureClass::NotSignedIn,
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
        let mut outcome = Outcome::default();
        Copilot.read_scratch(scratch.path(), &mut outcome);
        assert_eq!(outcome.usage.tokens, None);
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
        Copilot.read_scratch(scratch.path(), &mut outcome);
        assert_eq!(outcome.usage.tokens, Some(expected));
    }
}
