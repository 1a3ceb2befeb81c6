//! Anthropic's `claude`.

mod errors;
mod usage;

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde_json::Value;

use self::errors::Signs;
use self::usage::Meter;
use super::{
    Access, Adapter, Decoder, Defaults, Facts, OpenCommands, OwnPath, count, elements, message,
    server_failure, text, tool_step, with_extra_args,
};
use crate::McpServer;
use crate::Provider;
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step};
use crate::price::Rates;

/// The CLI retries a 401 for three minutes. One retry can refresh a token; this many will not.
const HOPELESS_AUTH_RETRIES: u64 = 3;
const BUDGET_FLAG: &str = "--max-budget-usd";

pub(super) struct Anthropic;

impl Adapter for Anthropic {
    fn name(&self) -> &'static str {
        "anthropic"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("claude"),
            efforts: &[
                ("low", "claude-haiku-5-5"),
                ("medium", "claude-sonnet-5-6"),
                ("high", "claude-opus-5-6"),
            ],
            gets_mcp_server: true,
        }
    }

    fn own_paths(&self, _provider: &Provider) -> &'static [OwnPath] {
        const {
            &[
                OwnPath::at("~/.claude/").or_in("CLAUDE_CONFIG_DIR"),
                OwnPath::at("~/.claude.json"),
            ]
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

    /// These are the short-context rates, and a cache write has the five-minute rate. They are of
    /// December 2026, and `docs/providers.md` names their sources.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[
            ("claude-haiku-4-5", [1.0, 5.0, 1.25, 0.1]),
            ("claude-haiku-5-5", [0.1, 0.5, 0.125, 0.01]),
            ("claude-sonnet-4-5", [3.0, 15.0, 3.75, 0.3]),
            ("claude-sonnet-4-6", [3.0, 15.0, 3.75, 0.3]),
            ("claude-sonnet-5", [2.0, 10.0, 2.5, 0.2]),
            ("claude-sonnet-5-5", [2.0, 10.0, 2.5, 0.1]),
            ("claude-sonnet-5-6", [2.0, 10.0, 2.5, 0.1]),
            ("claude-opus-4-5", [5.0, 25.0, 6.25, 0.5]),
            ("claude-opus-4-6", [5.0, 25.0, 6.25, 0.5]),
            ("claude-opus-4-7", [5.0, 25.0, 6.25, 0.5]),
            ("claude-opus-4-8", [5.0, 25.0, 6.25, 0.5]),
            ("claude-opus-5", [5.0, 25.0, 6.25, 0.5]),
            ("claude-opus-5-5", [4.0, 20.0, 5.0, 0.2]),
            ("claude-opus-5-6", [4.0, 20.0, 5.0, 0.2]),
            ("claude-fable-5", [10.0, 50.0, 12.5, 1.0]),
            ("claude-fable-5-1", [10.0, 50.0, 12.5, 0.25]),
            ("claude-fable-5-2", [8.0, 40.0, 10.0, 0.2]),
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

        let extra_args = &call.provider.extra_args;
        let has_own_budget = extra_args.iter().any(|arg| arg.starts_with(BUDGET_FLAG));
        let budget = call.max_usd.map(|usd| usd.to_string());
        if let Some(budget) = &budget
            && !has_own_budget
        {
            args.extend([BUDGET_FLAG, budget.as_str()]);
        }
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
    signs: Signs,
    meter: Meter,
    commands: OpenCommands,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        match kind {
            "system" => {
                if line["subtype"] == "init" {
                    self.meter.main_model = text(&line["model"]);
                }
                events.extend(system(line));
                events.extend(server_failure(&line["mcp_servers"]));
            }
            "assistant" => events = self.assistant(line),
            "rate_limit_event" => self.signs.limit = errors::usage_limit(&line["rate_limit_info"]),
            "result" => events = self.result(line),
            "user" => events = self.tool_results(line),
            "stream_event" => {}
            _ => return None,
        }
        Some(events)
    }
}

impl Stream {
    fn assistant(&mut self, line: &Value) -> Vec<Event> {
        self.signs.error = line["error"].as_str().map(str::to_owned);
        if self.signs.error.is_some() {
            // The text of such a message comes from the CLI, not from the model.
            return Vec::new();
        }
        self.signs.limit = None;
        let mut events = Vec::new();
        for block in elements(&line["message"]["content"]) {
            if block["name"] == "Bash" {
                self.commands
                    .start(&block["id"], &block["input"]["command"]);
            }
            events.extend(content_block(block));
        }
        events.extend(self.meter.message(line));
        events
    }

    fn tool_results(&mut self, line: &Value) -> Vec<Event> {
        let mut events = Vec::new();
        for block in elements(&line["message"]["content"]) {
            let error = (block["is_error"] == true).then(|| output_of(&block["content"]));
            events.extend(self.commands.end(&block["tool_use_id"], error));
        }
        events
    }

    fn result(&mut self, line: &Value) -> Vec<Event> {
        let mut events = Vec::new();
        let failure = self.signs.failure(line);
        if failure.is_none() {
            events.extend(message(&line["result"]));
        }
        for denial in elements(&line["permission_denials"]) {
            events.push(Event::WasDenied(text(&denial["tool_name"])));
            if denial["tool_name"] == "Bash" {
                events.push(Event::CommandEnded {
                    command: text(&denial["tool_input"]["command"]),
                    error: Some("the permission to use Bash was denied".to_owned()),
                });
            }
        }
        events.extend(self.meter.result(line));
        events.push(Event::Finished(failure));
        events
    }
}

/// What a failed command printed, without the line in which the CLI gives its exit code.
fn output_of(content: &Value) -> String {
    let output = content.as_str().or(content[0]["text"].as_str());
    let output = output.unwrap_or_default();
    if !output.starts_with("Exit code ") {
        return output.to_owned();
    }
    let (_, rest) = output.split_once('\n').unwrap_or_default();
    rest.to_owned()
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
