//! OpenAI's `codex`.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::time::Duration;

use jiff::Timestamp;
use jiff::tz::TimeZone;
use regex::Regex;
use serde_json::{Value, json};
use zurdo_host::process::Tails;

use super::{
    Access, Adapter, Decoder, Defaults, Facts, arguments, count, message, text, tool_step,
};
use crate::McpServer;
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step, Tokens, Usage};
use crate::price::Rates;
use crate::reset_time;

const READ_ONLY: &[&str] = &["--sandbox", "read-only", "-c", "approval_policy=never"];
const WORKSPACE: &[&str] = &[
    "--sandbox",
    "workspace-write",
    "-c",
    "approval_policy=never",
    "-c",
    "sandbox_workspace_write.network_access=true",
];
/// There is no single switch.
#[rustfmt::skip]
const NO_TOOLS: &[&str] = &[
    "--disable", "shell_tool", "--disable", "view_image", "--disable", "sleep_tool", "--disable", "goals",
    "-c", "agents.enabled=false", "-c", "web_search=disabled", "-c", "tools.experimental_request_user_input.enabled=false",
];

pub(super) struct Codex;

impl Adapter for Codex {
    fn name(&self) -> &'static str {
        "codex"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: Some("codex"),
            efforts: &[
                ("low", "gpt-5.5"),
                ("medium", "gpt-5.5"),
                ("high", "gpt-5.5"),
            ],
            gets_mcp_server: true,
        }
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

    /// These are the short-context rates. OpenAI charges nothing extra to write the cache.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[("gpt-5.5", [5.0, 30.0, 5.0, 0.50])]
    }

    fn args(&self, call: &Call, server_args: &[&str], scratch: &Path) -> Vec<OsString> {
        let mut catalog = None;
        let access = match Access::of(call) {
            Access::NoTools => {
                catalog = catalog_without_tools(call, scratch)
                    .map(|path| format!("model_catalog_json={}", json!(path)));
                // The CLI refuses a second sandbox flag.
                let sandbox = if self.facts().permissions_are_in(&call.provider.extra_args) {
                    &[]
                } else {
                    READ_ONLY
                };
                [sandbox, NO_TOOLS].concat()
            }
            Access::Workspace => WORKSPACE.to_vec(),
            Access::Full => vec!["--dangerously-bypass-approvals-and-sandbox"],
            Access::UsersChoice => Vec::new(),
        };
        let catalog: Vec<&str> = catalog.iter().flat_map(|setting| ["-c", setting]).collect();
        // The CLI refuses this flag twice too.
        let has_git_flag = call
            .provider
            .extra_args
            .iter()
            .any(|arg| arg == "--skip-git-repo-check");
        let outside_git: &[&str] = if has_git_flag {
            &[]
        } else {
            &["--skip-git-repo-check"]
        };
        // Without this an unreachable server is retried for ever.
        let common = [
            "exec",
            "--json",
            "--model",
            call.model,
            "--disable",
            "unbounded_connection_retries",
        ];
        let mut args = arguments(
            &[&common, outside_git, &access, &catalog, server_args],
            call,
        );
        args.push("-".into());
        args
    }

    fn register(&self, server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        let settings = [
            ("command", json!(server.program)),
            ("args", json!(server.args)),
            // Without this the sandbox refuses every call.
            ("default_tools_approval_mode", json!("approve")),
            // A server gets few variables. These say where the run's lock and the embedding model are.
            ("env_vars", json!(["XDG_STATE_HOME", "XDG_CACHE_HOME"])),
        ];
        let flag = |(key, value)| {
            [
                "-c".to_owned(),
                format!("mcp_servers.{}.{key}={value}", McpServer::NAME),
            ]
        };
        Ok(settings.into_iter().flat_map(flag).collect())
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(Stream))
    }
}

/// Some tools come with the model's catalog entry. Without this file they stay, and `read-only` blocks them.
fn catalog_without_tools(call: &Call, scratch: &Path) -> Option<PathBuf> {
    let mut listing = Tails::new(8 << 20);
    let command = call.command().args(["debug", "models", "--bundled"]);
    command
        .run(Duration::from_secs(20), call.interrupts, &mut listing)
        .ok()?;
    let mut catalog: Value = serde_json::from_str(&listing.stdout.text()).ok()?;
    for model in catalog
        .get_mut("models")?
        .as_array_mut()?
        .iter_mut()
        .filter_map(Value::as_object_mut)
    {
        model.retain(|key, _| {
            !matches!(
                key.as_str(),
                "tool_mode" | "apply_patch_tool_type" | "multi_agent_version"
            )
        });
        model.insert("experimental_supported_tools".into(), json!([]));
        model.insert("supports_search_tool".into(), json!(false));
    }
    let path = scratch.join("catalog.json");
    fs::write(&path, catalog.to_string()).ok()?;
    Some(path).filter(|path| path.to_str().is_some())
}

struct Stream;

impl Decoder for Stream {
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>> {
        let item = &line["item"];
        let tool = |name: String, detail: &Value| {
            vec![Event::Step(Step::Tool {
                name,
                detail: text(detail),
            })]
        };
        Some(match (kind, item["type"].as_str().unwrap_or_default()) {
            ("item.completed", "agent_message") => message(&item["text"]).into_iter().collect(),
            ("item.started", "command_execution") => tool("shell".into(), &item["command"]),
            ("item.started", "mcp_tool_call") => {
                let name = format!("{}.{}", text(&item["server"]), text(&item["tool"]));
                vec![tool_step(&name, &item["arguments"], false)]
            }
            ("item.completed", "web_search") => tool("web_search".into(), &item["query"]),
            ("item.completed", "file_change") => {
                let paths = item["changes"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|change| text(&change["path"]));
                let step = |path| {
                    if item["status"] == "failed" {
                        Step::Denied(format!("edit of {path}"))
                    } else {
                        Step::Edit(path)
                    }
                };
                paths.map(step).map(Event::Step).collect()
            }
            ("item.completed", "command_execution") if item["status"] == "declined" => {
                vec![Event::Step(Step::Denied("shell".into()))]
            }
            (
                "item.started" | "item.updated" | "item.completed" | "thread.started"
                | "turn.started",
                _,
            ) => Vec::new(),
            // These also occur in calls that succeed; only `turn.failed` is a verdict.
            ("error", _) if text(&line["message"]).starts_with("Reconnecting") => {
                vec![Event::Step(Step::Retrying(text(&line["message"])))]
            }
            ("error", _) => Vec::new(),
            ("turn.completed", _) => {
                let usage = &line["usage"];
                let tokens = usage.is_object().then(|| Tokens {
                    input: count(&usage["input_tokens"]),
                    output: count(&usage["output_tokens"]),
                    cache_write: count(&usage["cache_write_input_tokens"]),
                    cache_read: count(&usage["cached_input_tokens"]),
                });
                vec![
                    Event::Usage(Usage {
                        tokens,
                        ..Usage::default()
                    }),
                    Event::Finished(None),
                ]
            }
            ("turn.failed", _) => {
                let message = text(&line["error"]["message"]);
                vec![Event::Finished(Some(Failure {
                    class: classify(&message),
                    message,
                }))]
            }
            _ => return None,
        })
    }
}

/// This CLI gives only prose.
fn classify(message: &str) -> FailureClass {
    static STATUS: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"status:? ([0-9]{3})").expect("a valid regex"));
    let has = |phrases: &[&str]| phrases.iter().any(|phrase| message.contains(phrase));
    if has(&["hit your usage limit"]) {
        FailureClass::UsageLimit {
            resets_at: reset_time::find(message, Timestamp::now(), &TimeZone::system()),
        }
    } else if has(&["Quota exceeded"]) {
        FailureClass::NoCredit
    } else if has(&[
        "401 Unauthorized",
        "sign in again",
        "Missing environment variable",
    ]) {
        FailureClass::NotSignedIn
    } else if has(&["does not exist", "model is not supported"]) {
        FailureClass::UnknownModel
    } else if has(&[
        "429 Too Many Requests",
        "at capacity",
        "high demand",
        "stream disconnected",
        "Connection failed",
    ]) {
        FailureClass::Transient
    } else {
        FailureClass::of_status(
            STATUS
                .captures(message)
                .and_then(|found| found[1].parse().ok()),
        )
    }
}
