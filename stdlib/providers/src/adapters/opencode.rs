//! `opencode run`, through which other vendors' and local models are reached.

use std::ffi::OsString;
use std::io;
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use super::{
    Access, Adapter, Decoder, Defaults, Facts, OWN_CHOICE, OWN_CHOICE_EFFORTS, OwnPath,
    cost_at_any_vendor, count, message, prose, text, tool_step, with_extra_args,
};
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};
use crate::{Cost, McpServer, Outcome, Pricing, Provider};

/// Holds JSON that the CLI lays over its config files.
const CONFIG_VARIABLE: &str = "OPENCODE_CONFIG_CONTENT";

/// The error in a line of the CLI's log.
static LOGGED_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#" error(?:\.error)?="(?:\w+Error: )?((?:[^"\\]|\\.)*)"#).expect("a valid regex")
});

pub(super) const OWN_PATHS: &[OwnPath] = &[
    OwnPath::at("~/.local/share/opencode/"),
    OwnPath::at("~/.local/state/opencode/"),
    OwnPath::at("~/.cache/opencode/"),
    OwnPath::at("~/.config/opencode/"),
];

pub(super) struct Opencode;

impl Adapter for Opencode {
    fn name(&self) -> &'static str {
        "opencode"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("opencode"),
            efforts: OWN_CHOICE_EFFORTS,
            gets_mcp_server: true,
        }
    }

    fn facts(&self) -> Facts {
        Facts {
            install_command: Some("npm install -g opencode-ai"),
            login_command: Some("opencode auth login"),
            skill_prefix: '/',
            skill_folders: &[
                ".agents/skills",
                ".opencode/skills",
                ".claude/skills",
                "~/.agents/skills",
                "~/.config/opencode/skills",
                "~/.claude/skills",
            ],
            skill_home: ".agents/skills",
            permission_flags: &["--auto", "--no-auto"],
        }
    }

    fn own_paths(&self, _provider: &Provider) -> &'static [OwnPath] {
        OWN_PATHS
    }

    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        cost_at_any_vendor(pricing, model, outcome)
    }

    fn args(&self, call: &Call, _server_args: &[&str], _scratch: &Path) -> Vec<OsString> {
        // Only the log tells of a usage limit while the CLI retries, and of a model that it lacks.
        let mut args = vec![
            "run",
            "--format",
            "json",
            "--print-logs",
            "--log-level",
            "ERROR",
        ];
        // Without a title the CLI pays a model to think of one, and does not report that.
        args.extend(["--title", "zurdo"]);
        if matches!(Access::of(call), Access::Workspace | Access::Full) {
            // Otherwise the first permission that is set to `ask` ends the call, with exit 0.
            args.push("--auto");
        }
        if call.model != OWN_CHOICE {
            args.extend(["--model", call.model]);
        }
        with_extra_args(&args, call)
    }

    /// The server goes into the environment instead.
    fn register(&self, _server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn call_env(&self, call: &Call) -> Vec<(&'static str, String)> {
        let mut config = match Access::of(call) {
            Access::NoTools => return without_tools(call),
            Access::Workspace => json!({"permission": {"external_directory": "deny"}}),
            Access::Full | Access::UsersChoice => json!({}),
        };
        if let Some(server) = call.server {
            let mut command = vec![&server.program];
            command.extend(&server.args);
            config["mcp"] = json!({McpServer::NAME: {"type": "local", "command": command}});
        }
        over_users_config(call, config)
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::<Stream>::default())
    }
}

/// The environment in which the CLI offers its model no tool.
pub(super) fn without_tools(call: &Call) -> Vec<(&'static str, String)> {
    // `*` alone loses to a rule of the user's that names a tool.
    let named = [
        "*",
        "read",
        "edit",
        "glob",
        "grep",
        "list",
        "bash",
        "task",
        "skill",
        "lsp",
        "todowrite",
        "question",
        "webfetch",
        "websearch",
        "external_directory",
    ];
    let mut config = json!({});
    for name in named {
        config["permission"][name] = json!("deny");
    }
    over_users_config(call, config)
}

/// Keeps what the user has put in the same variable.
fn over_users_config(call: &Call, ours: Value) -> Vec<(&'static str, String)> {
    let users = call.workspace.var(CONFIG_VARIABLE).unwrap_or_default();
    let mut config = serde_json::from_slice(users.as_encoded_bytes()).unwrap_or(json!({}));
    merge(&mut config, ours);
    vec![(CONFIG_VARIABLE, config.to_string())]
}

fn merge(base: &mut Value, addition: Value) {
    match (base, addition) {
        (Value::Object(base), Value::Object(addition)) => {
            for (key, value) in addition {
                merge(base.entry(key).or_insert(Value::Null), value);
            }
        }
        (base, addition) => *base = addition,
    }
}

/// The stream has no closing event, and the CLI may go on after an error or a last step, as when it
/// shortens its context. So the verdict waits for the stream's end.
#[derive(Default)]
struct Stream {
    usage: Usage,
    is_at_rest: bool,
    failure: Option<Failure>,
    /// The latest error in the log that has a known cause.
    logged: Option<Failure>,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let part = &line["part"];
        let mut events = Vec::new();
        match kind {
            "step_start" => {
                *self = Self {
                    usage: self.usage,
                    ..Self::default()
                };
            }
            "text" => events.extend(message(&part["text"])),
            "tool_use" => events = tool_use(part),
            "step_finish" => events.push(self.finish_step(part)),
            "error" => self.failure = Some(failure(&line["error"])),
            "reasoning" => {}
            _ => return None,
        }
        Some(events)
    }

    fn decode_log(&mut self, line: &str) -> Vec<Event> {
        // A call of the small model, such as one for a summary, may fail without harm.
        if !line.contains(" level=ERROR ") || line.contains(" small=true ") {
            return Vec::new();
        }
        let Some(found) = LOGGED_ERROR.captures(line) else {
            return Vec::new();
        };
        let failure = prose::failure(&found[1], None);
        if failure.class != FailureClass::Other {
            self.logged = Some(failure.clone());
        }
        match failure.class {
            _ if !line.contains("message=\"stream error\"") => Vec::new(),
            // The CLI would retry these in silence, for over a minute or until the reset.
            FailureClass::UsageLimit { .. } | FailureClass::NoCredit => {
                self.failure = Some(failure.clone());
                vec![Event::Finished(Some(failure))]
            }
            FailureClass::Transient => vec![Event::Step(Step::Retrying(failure.message))],
            _ => Vec::new(),
        }
    }

    fn end(&mut self) -> Vec<Event> {
        match self.failure.take() {
            Some(failure) if failure.class == FailureClass::Other => {
                vec![Event::Finished(self.logged.take().or(Some(failure)))]
            }
            Some(failure) => vec![Event::Finished(Some(failure))],
            None if self.is_at_rest => vec![Event::Finished(None)],
            None => Vec::new(),
        }
    }
}

impl Stream {
    fn finish_step(&mut self, part: &Value) -> Event {
        self.is_at_rest = part["reason"] != "tool-calls";
        let tokens = &part["tokens"];
        if tokens.is_object() {
            let cache_write = count(&tokens["cache"]["write"]);
            let cache_read = count(&tokens["cache"]["read"]);
            let cached = cache_write.saturating_add(cache_read);
            self.usage.tokens.get_or_insert_default().include(Tokens {
                input: count(&tokens["input"]).saturating_add(cached),
                output: count(&tokens["output"]).saturating_add(count(&tokens["reasoning"])),
                cache_write,
                cache_read,
            });
        }
        if let Some(usd) = part["cost"].as_f64().filter(|usd| *usd >= 0.0) {
            *self.usage.cost_usd.get_or_insert(0.0) += usd;
        }
        Event::Usage(self.usage)
    }
}

fn tool_use(part: &Value) -> Vec<Event> {
    let name = part["tool"].as_str().unwrap_or_default();
    let state = &part["state"];
    let error = state["error"].as_str();
    let refusals = ["rejected permission", "specified a rule which prevents"];
    if error.is_some_and(|error| refusals.iter().any(|it| error.contains(it))) {
        return vec![Event::Step(Step::Denied(name.to_owned()))];
    }
    let is_edit = matches!(name, "write" | "edit" | "multiedit");
    let mut events = vec![tool_step(name, &state["input"], is_edit)];
    if name == "bash" {
        let output = error.or(state["output"].as_str()).unwrap_or_default();
        let has_failed = error.is_some() || state["metadata"]["exit"] != 0;
        events.push(Event::CommandEnded {
            command: text(&state["input"]["command"]),
            // These words are the CLI's, and would look like one error that all commands share.
            error: has_failed.then(|| output.replace("(no output)", "")),
        });
    }
    if name == "task" {
        // A subagent's steps are not in this stream.
        events.extend([Event::TokensArePartial, Event::CostIsPartial]);
    }
    events
}

fn failure(error: &Value) -> Failure {
    let data = &error["data"];
    let message = data["message"].as_str().or(error["name"].as_str());
    let mut failure = prose::failure(
        message.unwrap_or("an unknown error"),
        data["statusCode"].as_u64(),
    );
    if failure.class == FailureClass::Other {
        failure.class = match error["name"].as_str() {
            Some("ProviderAuthError") => FailureClass::NotSignedIn,
            Some("MessageOutputLengthError") => FailureClass::CallLimit,
            _ if data["isRetryable"] == true => FailureClass::Transient,
            _ => FailureClass::Other,
        };
    }
    failure
}
