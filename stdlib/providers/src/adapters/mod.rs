//! A file for each agent CLI. To add one, implement [`Adapter`] in it and list it here.

mod command;
mod list;

list::adapters! {
    anthropic::Anthropic,
    codex::Codex,
    copilot::Copilot,
}

use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde_json::Value;

pub use self::copilot::CopilotPricing;
use crate::call::Call;
use crate::event::{Event, Step, Tokens};
use crate::price::{self, Rates};
use crate::{Cost, McpServer, Outcome, Permissions, Pricing};

/// What to tell people, and agents, about a kind of CLI.
pub fn facts(kind: ProviderKind) -> Facts {
    of(kind).facts()
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub install_command: Option<&'static str>,
    pub login_command: Option<&'static str>,
    /// What a prompt puts before a skill's name.
    pub skill_prefix: char,
    /// Where the CLI looks for skills: from the repository's root, or from `~`.
    pub skill_folders: &'static [&'static str],
    /// The one of them that zurdo's own skills go in.
    pub skill_home: &'static str,
    /// An `extra_args` entry that starts with one of these decides permissions, so zurdo passes none of its own.
    permission_flags: &'static [&'static str],
}

impl Facts {
    pub fn permissions_are_in(&self, extra_args: &[String]) -> bool {
        let is_flag = |arg: &str, flag: &str| {
            arg.strip_prefix(flag)
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('='))
        };
        extra_args
            .iter()
            .any(|arg| self.permission_flags.iter().any(|flag| is_flag(arg, flag)))
    }
}

/// What a kind of CLI gets where the config says nothing.
pub(crate) struct Defaults {
    /// The program. A kind that has one is a built-in provider, which needs no config at all.
    pub(crate) cli: Option<&'static str>,
    /// Each effort label with its model, from the lowest effort to the highest.
    pub(crate) efforts: &'static [(&'static str, &'static str)],
    /// The kind's switch in `[mcp.adapters]`.
    pub(crate) gets_mcp_server: bool,
}

/// All that zurdo knows about one kind of CLI. The compiler asks for `name` and `defaults`, so
/// those two must do no I/O.
pub(crate) trait Adapter: Sync {
    /// The value of `kind` in the config, and the kind's key in `[mcp.adapters]`.
    fn name(&self) -> &'static str;

    fn defaults(&self) -> Defaults;

    fn facts(&self) -> Facts;

    /// The list prices of the vendor's models. They apply whichever CLI calls the model.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[]
    }

    /// What a call cost. Most CLIs bill by the token.
    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        Cost {
            usd: price::of_tokens(pricing, model, outcome).or(outcome.usage.cost_usd),
            premium_requests: None,
        }
    }

    /// All arguments, those of [`register`](Self::register) and `extra_args` included. `scratch` is a private folder
    /// that lasts for the call.
    fn args(&self, call: &Call, server_args: &[&str], scratch: &Path) -> Vec<OsString>;

    /// The arguments that hand the CLI an MCP server.
    fn register(&self, _server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// `None` for a program whose stdout is plain text.
    fn decoder(&self) -> Option<Box<dyn Decoder>>;

    /// Token counts that the CLI wrote to `scratch` instead of its stream.
    fn tokens_on_file(&self, _scratch: &Path) -> Option<Tokens> {
        None
    }

    /// The class of a complaint on stderr from a CLI that printed no event.
    fn classify_refusal(&self, _stderr: &str) -> crate::FailureClass {
        crate::FailureClass::DidNotStart
    }
}

pub(crate) trait Decoder {
    /// The events in one JSON line of type `kind`: none for bookkeeping, and `None` if the type is unknown.
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>>;
}

/// What the call's own flags must grant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    NoTools,
    Workspace,
    Full,
    /// `extra_args` decides.
    UsersChoice,
}

impl Access {
    fn of(call: &Call) -> Self {
        let provider = call.provider;
        match provider.permissions {
            _ if !call.role.is_executor() => Self::NoTools,
            _ if facts(provider.kind).permissions_are_in(&provider.extra_args) => Self::UsersChoice,
            Permissions::Workspace => Self::Workspace,
            Permissions::Full => Self::Full,
        }
    }
}

/// `groups`, then the user's `extra_args`.
fn arguments(groups: &[&[&str]], call: &Call) -> Vec<OsString> {
    let own = groups.iter().copied().flatten().map(OsString::from);
    own.chain(call.provider.extra_args.iter().map(OsString::from))
        .collect()
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn count(value: &Value) -> u64 {
    value.as_u64().unwrap_or(0)
}

fn message(value: &Value) -> Option<Event> {
    value
        .as_str()
        .filter(|text| !text.trim().is_empty())
        .map(|text| Event::Step(Step::Message(text.to_owned())))
}

/// From a CLI's list of its MCP servers, each with a `name` and a `status`.
fn server_failure(servers: &Value) -> Option<Event> {
    let own = servers
        .as_array()?
        .iter()
        .find(|server| server["name"] == McpServer::NAME)?;
    let status = own["status"]
        .as_str()
        .filter(|status| !matches!(*status, "connected" | "pending"))?;
    Some(Event::ServerFailed(format!("its status is `{status}`")))
}

/// A tool call, described by whichever of its arguments says the most.
fn tool_step(name: &str, input: &Value, is_edit: bool) -> Event {
    const TELLING: [&str; 10] = [
        "command",
        "file_path",
        "notebook_path",
        "pattern",
        "path",
        "url",
        "query",
        "description",
        "name",
        "prd",
    ];
    let detail = TELLING
        .iter()
        .map(|key| &input[key])
        .chain([input])
        .find_map(Value::as_str)
        .unwrap_or_default();
    Event::Step(if is_edit {
        Step::Edit(detail.to_owned())
    } else {
        Step::Tool {
            name: name.to_owned(),
            detail: detail.to_owned(),
        }
    })
}
