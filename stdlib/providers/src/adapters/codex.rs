//! OpenAI's `codex`.

mod errors;
mod session_log;

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde_json::{Value, json};
use zurdo_host::Workspace;
use zurdo_host::process::Tails;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, OwnPath, count, elements, message, text, tool_step,
    with_extra_args,
};
use crate::call::Call;
use crate::event::{Event, Failure, Step, Tokens, Usage};
use crate::price::Rates;
use crate::{McpServer, Outcome, Provider};

const READ_ONLY: &[&str] = &["--sandbox", "read-only", "-c", "approval_policy=never"];
const UNCONFINED: &[&str] = &[
    "--sandbox",
    "danger-full-access",
    "-c",
    "approval_policy=never",
];
const WORKSPACE: &[&str] = &[
    "--sandbox",
    "workspace-write",
    "-c",
    "approval_policy=never",
    "-c",
    "sandbox_workspace_write.network_access=true",
];
/// The CLI has no single switch that turns all of its tools off.
#[rustfmt::skip]
const NO_TOOLS: &[&str] = &[
    "--disable", "shell_tool",
    "--disable", "view_image",
    "--disable", "sleep_tool",
    "--disable", "goals",
    "-c", "agents.enabled=false",
    "-c", "web_search=disabled",
    "-c", "tools.experimental_request_user_input.enabled=false",
];
const SKIP_GIT_CHECK: &str = "--skip-git-repo-check";

pub(super) struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("codex"),
            efforts: &[
                ("low", "gpt-6-luna"),
                ("medium", "gpt-6.2-sol"),
                ("high", "gpt-6.3-astra"),
            ],
            gets_mcp_server: true,
        }
    }

    fn own_paths(&self, _provider: &Provider) -> &'static [OwnPath] {
        const { &[OwnPath::at("~/.codex/").or_in("CODEX_HOME")] }
    }

    fn facts(&self) -> Facts {
        Facts {
            install_command: Some("npm install -g @openai/codex"),
            login_command: Some("codex login"),
            skill_prefix: '$',
            skill_folders: &[
                ".agents/skills",
                ".codex/skills",
                "~/.agents/skills",
                "~/.codex/skills",
            ],
            skill_home: ".agents/skills",
            permission_flags: &[
                "--sandbox",
                "-s",
                "--dangerously-bypass-approvals-and-sandbox",
                "--yolo",
                "--full-auto",
                "--approve-for-me",
                "sandbox_mode",
            ],
        }
    }

    /// These are the short-context rates. They are of December 2026, and `docs/providers.md` names
    /// their sources.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[
            ("gpt-5", [1.25, 10.0, 1.25, 0.125]),
            ("gpt-5-codex", [1.25, 10.0, 1.25, 0.125]),
            ("gpt-5-mini", [0.25, 2.0, 0.25, 0.025]),
            ("gpt-5.1", [1.25, 10.0, 1.25, 0.125]),
            ("gpt-5.1-codex", [1.25, 10.0, 1.25, 0.125]),
            ("gpt-5.1-codex-max", [1.25, 10.0, 1.25, 0.125]),
            ("gpt-5.1-codex-mini", [0.25, 2.0, 0.25, 0.025]),
            ("gpt-5.2", [1.75, 14.0, 1.75, 0.175]),
            ("gpt-5.2-codex", [1.75, 14.0, 1.75, 0.175]),
            ("gpt-5.3-codex", [1.75, 14.0, 1.75, 0.175]),
            ("gpt-5.4", [2.5, 15.0, 2.5, 0.25]),
            ("gpt-5.4-mini", [0.75, 4.5, 0.75, 0.075]),
            ("gpt-5.5", [5.0, 30.0, 5.0, 0.5]),
            ("gpt-5.6", [5.0, 30.0, 6.25, 0.5]),
            ("gpt-5.6-luna", [0.2, 1.2, 0.25, 0.02]),
            ("gpt-5.6-terra", [2.0, 12.0, 2.5, 0.2]),
            ("gpt-5.6-sol", [5.0, 30.0, 6.25, 0.5]),
            ("gpt-6-luna", [0.1, 0.5, 0.125, 0.01]),
            ("gpt-6-sol", [2.0, 10.0, 2.5, 0.2]),
            ("gpt-6-astra", [10.0, 50.0, 12.5, 1.0]),
            ("gpt-6.1-terra", [1.0, 5.0, 1.25, 0.05]),
            ("gpt-6.1-sol", [2.0, 10.0, 2.5, 0.1]),
            ("gpt-6.2-sol", [2.0, 10.0, 2.5, 0.1]),
            ("gpt-6.2-astra", [8.0, 40.0, 10.0, 0.4]),
            ("gpt-6.3-astra", [8.0, 40.0, 10.0, 0.4]),
        ]
    }

    fn args(&self, call: &Call, server_args: &[&str], scratch: &Path) -> Vec<OsString> {
        let extra_args = &call.provider.extra_args;
        let mut args = vec!["exec", "--json", "--model", call.model];
        // Without this an unreachable server is retried for ever.
        args.extend(["--disable", "unbounded_connection_retries"]);
        // The CLI refuses this flag if it is given twice.
        if !extra_args.iter().any(|arg| arg == SKIP_GIT_CHECK) {
            args.push(SKIP_GIT_CHECK);
        }

        let catalog_setting;
        match Access::of(call) {
            Access::NoTools => {
                // The CLI refuses a second sandbox flag.
                if !self.facts().permissions_are_in(extra_args) {
                    args.extend(READ_ONLY);
                }
                args.extend(NO_TOOLS);
                if let Some(path) = catalog_without_tools(call, scratch) {
                    catalog_setting = format!("model_catalog_json={}", json!(path));
                    args.extend(["-c", catalog_setting.as_str()]);
                }
            }
            // Its own sandbox cannot always start inside zurdo's, which allows no more.
            Access::Workspace if call.workspace.is_sandboxed() => args.extend(UNCONFINED),
            Access::Workspace => args.extend(WORKSPACE),
            Access::Full => args.push("--dangerously-bypass-approvals-and-sandbox"),
            Access::UsersChoice => {}
        }
        args.extend(server_args);

        let mut args = with_extra_args(&args, call);
        // A dash in place of the prompt makes the CLI read the prompt from stdin.
        args.push("-".into());
        args
    }

    fn register(&self, server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        let settings = [
            ("command", json!(server.program)),
            ("args", json!(server.args)),
            // Without this the sandbox refuses every call.
            ("default_tools_approval_mode", json!("approve")),
            // The CLI hands a server few environment variables. These two say where the run's
            // lock and the embedding model are.
            ("env_vars", json!(["XDG_STATE_HOME", "XDG_CACHE_HOME"])),
        ];
        let mut args = Vec::new();
        for (key, value) in settings {
            args.push("-c".to_owned());
            args.push(format!("mcp_servers.{}.{key}={value}", McpServer::NAME));
        }
        Ok(args)
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::<Stream>::default())
    }

    fn read_log(&self, workspace: &Workspace, outcome: &mut Outcome) {
        session_log::read(workspace, outcome);
    }
}

/// Writes a copy of the CLI's model catalog in which no model brings tools of its own. If that
/// fails, those tools stay on, and only the `read-only` sandbox blocks them.
fn catalog_without_tools(call: &Call, scratch: &Path) -> Option<PathBuf> {
    let mut listing = Tails::new(8 << 20);
    let command = call.command().args(["debug", "models", "--bundled"]);
    command
        .run(Duration::from_secs(20), call.interrupts, &mut listing)
        .ok()?;
    let mut catalog: Value = serde_json::from_str(&listing.stdout.text()).ok()?;
    let models = catalog.get_mut("models")?.as_array_mut()?;
    for model in models {
        let Some(model) = model.as_object_mut() else {
            continue;
        };
        let tool_keys = ["tool_mode", "apply_patch_tool_type", "multi_agent_version"];
        model.retain(|key, _| !tool_keys.contains(&key.as_str()));
        model.insert("experimental_supported_tools".into(), json!([]));
        model.insert("supports_search_tool".into(), json!(false));
    }
    let path = scratch.join("catalog.json");
    fs::write(&path, catalog.to_string()).ok()?;
    // The path goes into a setting as a JSON string, so it must be UTF-8.
    path.to_str().map(PathBuf::from)
}

#[derive(Default)]
struct Stream {
    /// The latest `error` event, unless the agent has gone on since.
    error: Option<String>,
}

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let mut events = Vec::new();
        if kind.starts_with("item.") && line["item"]["type"] != "error" {
            self.error = None;
        }
        match kind {
            "item.started" => events.extend(item_started(&line["item"])),
            "item.completed" => events = item_completed(&line["item"]),
            "thread.started" => {
                if let Some(id) = line["thread_id"].as_str() {
                    events.push(Event::Session(id.to_owned()));
                }
            }
            "item.updated" | "turn.started" => {}
            // Errors also occur in calls that succeed. Only `turn.failed` is a verdict.
            "error" => {
                let message = text(&line["message"]);
                self.error = Some(message.clone());
                if message.starts_with("Reconnecting") {
                    events.push(Event::Step(Step::Retrying(message)));
                }
            }
            "turn.completed" => {
                events.push(Event::Usage(Usage {
                    tokens: tokens(&line["usage"]),
                    ..Usage::default()
                }));
                events.push(Event::Finished(None));
            }
            "turn.failed" => {
                let failure = errors::failure(text(&line["error"]["message"]));
                events.push(Event::Finished(Some(failure)));
            }
            _ => return None,
        }
        Some(events)
    }

    fn last_error(&mut self) -> Option<Failure> {
        self.error.take().map(errors::failure)
    }
}

fn item_started(item: &Value) -> Option<Event> {
    match item["type"].as_str()? {
        "command_execution" => Some(Event::Step(Step::Tool {
            name: "shell".into(),
            detail: text(&item["command"]),
        })),
        "mcp_tool_call" => {
            let name = format!("{}.{}", text(&item["server"]), text(&item["tool"]));
            Some(tool_step(&name, &item["arguments"], false))
        }
        _ => None,
    }
}

fn item_completed(item: &Value) -> Vec<Event> {
    let mut events = Vec::new();
    match item["type"].as_str() {
        Some("agent_message") => events.extend(message(&item["text"])),
        Some("web_search") => events.push(Event::Step(Step::Tool {
            name: "web_search".into(),
            detail: text(&item["query"]),
        })),
        Some("file_change") => {
            for change in elements(&item["changes"]) {
                let path = text(&change["path"]);
                let step = if item["status"] == "failed" {
                    Step::Denied(format!("edit of {path}"))
                } else {
                    Step::Edit(path)
                };
                events.push(Event::Step(step));
            }
        }
        Some("command_execution") => {
            let mut output = text(&item["aggregated_output"]);
            if item["status"] == "declined" {
                events.push(Event::Step(Step::Denied("shell".into())));
                "the permission to run it was denied".clone_into(&mut output);
            }
            events.push(Event::CommandEnded {
                command: text(&item["command"]),
                error: (item["exit_code"] != 0).then_some(output),
            });
        }
        _ => {}
    }
    events
}

fn tokens(usage: &Value) -> Option<Tokens> {
    if !usage.is_object() {
        return None;
    }
    Some(Tokens {
        input: count(&usage["input_tokens"]),
        output: count(&usage["output_tokens"]),
        cache_write: count(&usage["cache_write_input_tokens"]),
        cache_read: count(&usage["cached_input_tokens"]),
    })
}
