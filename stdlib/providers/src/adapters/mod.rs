//! A file for each agent CLI. To add one, implement [`Adapter`] in it and list it here.

mod command;
mod list;
mod prose;

list::adapters! {
    anthropic::Anthropic,
    codex::Codex,
    copilot::Copilot,
    opencode::Opencode,
    acp::Acp,
}

use std::collections::HashMap;
use std::ffi::OsString;
use std::io;
use std::path::Path;

use serde_json::Value;
use zurdo_host::Workspace;

pub use self::copilot::CopilotPricing;
use crate::call::Call;
use crate::event::{Event, Failure, FailureClass, Step};
use crate::price::{self, Rates};
use crate::{Cost, McpServer, Outcome, Permissions, Pricing, Provider};

/// What to tell people, and agents, about a kind of CLI.
pub fn facts(kind: ProviderKind) -> Facts {
    of(kind).facts()
}

/// Where a CLI keeps its sign-in, sessions and caches. A sandbox lets it write there.
pub fn own_paths(provider: &Provider) -> &'static [OwnPath] {
    of(provider.kind).own_paths(provider)
}

#[derive(Clone, Copy, Debug)]
pub struct OwnPath {
    /// A variable that names another place for it.
    pub variable: Option<&'static str>,
    /// From `~`. A folder ends in a slash.
    pub usual: &'static str,
}

impl OwnPath {
    const fn at(usual: &'static str) -> Self {
        Self {
            variable: None,
            usual,
        }
    }

    const fn or_in(self, variable: &'static str) -> Self {
        Self {
            variable: Some(variable),
            ..self
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Facts {
    pub install_command: Option<&'static str>,
    pub login_command: Option<&'static str>,
    /// What a prompt puts before a skill's name.
    pub skill_prefix: char,
    /// Where the CLI looks for skills: from the repository's root, or from `~`.
    pub skill_folders: &'static [&'static str],
    /// The folder that zurdo installs its own skills in. It is one of `skill_folders`.
    pub skill_home: &'static str,
    /// An `extra_args` entry that starts with one of these decides permissions, so zurdo passes
    /// none of its own.
    permission_flags: &'static [&'static str],
}

impl Facts {
    /// Whether `extra_args` has one of the CLI's permission flags, as `FLAG` or as `FLAG=VALUE`.
    pub fn permissions_are_in(&self, extra_args: &[String]) -> bool {
        for arg in extra_args {
            let flag = match arg.split_once('=') {
                Some((flag, _value)) => flag,
                None => arg.as_str(),
            };
            if self.permission_flags.contains(&flag) {
                return true;
            }
        }
        false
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

    fn own_paths(&self, _provider: &Provider) -> &'static [OwnPath] {
        &[]
    }

    /// The list prices of the vendor's models. They apply whichever CLI calls the model.
    fn prices(&self) -> &'static [(&'static str, Rates)] {
        &[]
    }

    /// What a call cost. Most CLIs bill by the token.
    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        let mut cost = Cost {
            usd: price::of_call(pricing, model, outcome),
            ..Cost::default()
        };
        if cost.usd.is_none() {
            cost.assumed_usd = price::at_dearest(self.prices(), outcome);
        }
        cost
    }

    /// All arguments, including `server_args` from [`register`](Self::register) and the user's
    /// `extra_args`. `scratch` is a private folder that lasts for the call.
    fn args(&self, call: &Call, server_args: &[&str], scratch: &Path) -> Vec<OsString>;

    /// The arguments that hand the CLI an MCP server.
    fn register(&self, _server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        Err(io::ErrorKind::Unsupported.into())
    }

    /// The environment variables that this CLI needs besides those that every CLI gets.
    fn env(&self) -> &'static [(&'static str, &'static str)] {
        &[]
    }

    /// A reader for one call's JSON lines, or `None` if the program's stdout is plain text.
    fn decoder(&self) -> Option<Box<dyn Decoder>>;

    /// The environment variables that depend on the call.
    fn call_env(&self, _call: &Call) -> Vec<(&'static str, String)> {
        Vec::new()
    }

    /// For a CLI that converses on its stdin: a decoder that also speaks, and sends the prompt.
    fn client(&self, _call: &Call, _scratch: &Path) -> io::Result<Option<Box<dyn Decoder>>> {
        Ok(None)
    }

    /// Adds to `outcome` what the CLI wrote to `scratch` instead of its stream.
    fn read_scratch(&self, _scratch: &Path, _outcome: &mut Outcome) {}

    /// Adds to `outcome` what only the CLI's own log knows. Unlike `scratch`, it outlasts the call.
    fn read_log(&self, _workspace: &Workspace, _outcome: &mut Outcome) {}

    /// The class of a complaint on stderr from a CLI that printed no event.
    fn classify_refusal(&self, _stderr: &str) -> FailureClass {
        FailureClass::DidNotStart
    }
}

pub(crate) trait Decoder {
    /// The events in one JSON line of type `kind`. The list is empty for a line that is only
    /// bookkeeping, and `None` means that the type is unknown.
    fn decode(&mut self, kind: &str, line: &Value) -> Option<Vec<Event>>;

    /// The latest error in a stream that broke off before its verdict.
    fn last_error(&mut self) -> Option<Failure> {
        None
    }

    fn kind_of<'a>(&self, line: &'a Value) -> &'a str {
        line["type"].as_str().unwrap_or("(no type)")
    }

    /// The events in one line of stderr.
    fn decode_log(&mut self, _line: &str) -> Vec<Event> {
        Vec::new()
    }

    /// The events that only the end of the stream settles.
    fn end(&mut self) -> Vec<Event> {
        Vec::new()
    }

    /// Its part in the conversation, if it is the decoder of [`Adapter::client`].
    fn speaker(&mut self) -> Option<&mut dyn Speaker> {
        None
    }
}

/// zurdo's side of a conversation with a CLI.
pub(crate) trait Speaker {
    /// What is to be written to the CLI's stdin now.
    fn take_input(&mut self) -> Vec<u8>;

    /// Whether there will be no more input, so that stdin can be closed.
    fn is_done(&self) -> bool;

    /// Whether the CLI has not yet shown that it speaks the protocol.
    fn awaits_greeting(&self) -> bool;

    /// Asks the CLI to stop its work, and says whether it had any.
    fn cancel(&mut self) -> bool;
}

/// As a model's name, it leaves the choice to an agent that serves any vendor's models.
const OWN_CHOICE: &str = "default";
const OWN_CHOICE_EFFORTS: &[(&str, &str)] = &[
    ("low", OWN_CHOICE),
    ("medium", OWN_CHOICE),
    ("high", OWN_CHOICE),
];

/// What a call cost, for a CLI that has no vendor of its own.
fn cost_at_any_vendor(pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
    let usd = price::of_call(pricing, model, outcome);
    let mut cost = Cost {
        usd,
        ..Cost::default()
    };
    if usd.is_none() {
        cost.assumed_usd = price::at_dearest(&price::all_prices(), outcome);
    }
    cost
}

/// What the call's own flags must grant.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Access {
    NoTools,
    Workspace,
    Full,
    /// The user's `extra_args` set the permissions, so zurdo passes no flag for them.
    UsersChoice,
}

impl Access {
    fn of(call: &Call) -> Self {
        let provider = call.provider;
        if !call.role.is_executor() {
            return Self::NoTools;
        }
        if facts(provider.kind).permissions_are_in(&provider.extra_args) {
            return Self::UsersChoice;
        }
        match provider.permissions {
            Permissions::Workspace => Self::Workspace,
            Permissions::Full => Self::Full,
        }
    }
}

/// The adapter's `own` arguments, followed by the user's `extra_args`.
fn with_extra_args(own: &[&str], call: &Call) -> Vec<OsString> {
    let mut args = Vec::new();
    for arg in own {
        args.push(OsString::from(arg));
    }
    for arg in &call.provider.extra_args {
        args.push(OsString::from(arg));
    }
    args
}

fn text(value: &Value) -> String {
    value.as_str().unwrap_or_default().to_owned()
}

fn count(value: &Value) -> u64 {
    match value.as_u64() {
        Some(count) => count,
        // A gateway may write a count as `100.0`.
        None => value.as_f64().unwrap_or(0.0) as u64,
    }
}

/// The class of the first of `wordings` that is in `message`. They must be in lower case.
fn class_by_wording(message: &str, wordings: &[(&str, FailureClass)]) -> Option<FailureClass> {
    let message = message.to_lowercase().replace('’', "'");
    for &(wording, class) in wordings {
        if message.contains(wording) {
            return Some(class);
        }
    }
    None
}

/// The commands that an agent has started and that have not ended, by the id of their tool call.
#[derive(Default)]
struct OpenCommands(HashMap<String, String>);

impl OpenCommands {
    /// Keeps a stream whose commands never end from filling memory.
    const LIMIT: usize = 100;

    fn start(&mut self, id: &Value, command: &Value) {
        if self.0.len() < Self::LIMIT {
            self.0.insert(text(id), text(command));
        }
    }

    /// `None` if the tool call with this id was no command.
    fn end(&mut self, id: &Value, error: Option<String>) -> Option<Event> {
        let command = self.0.remove(&text(id))?;
        Some(Event::CommandEnded { command, error })
    }
}

/// The elements of a JSON array. Any other value has none.
fn elements(value: &Value) -> &[Value] {
    match value {
        Value::Array(elements) => elements,
        _ => &[],
    }
}

/// The step for a message from the model, unless the message is blank.
fn message(value: &Value) -> Option<Event> {
    let text = value.as_str()?;
    if text.trim().is_empty() {
        return None;
    }
    Some(Event::Step(Step::Message(text.to_owned())))
}

/// Looks for a failure of zurdo's server in a CLI's list of its MCP servers, where each has a
/// `name` and a `status`.
fn server_failure(servers: &Value) -> Option<Event> {
    for server in elements(servers) {
        if server["name"] != McpServer::NAME {
            continue;
        }
        return match server["status"].as_str()? {
            "connected" | "pending" => None,
            status => Some(Event::ServerFailed(format!("its status is `{status}`"))),
        };
    }
    None
}

/// The step for a call of the tool `name` with the arguments `input`.
fn tool_step(name: &str, input: &Value, is_edit: bool) -> Event {
    let detail = tool_detail(input).to_owned();
    if is_edit {
        return Event::Step(Step::Edit(detail));
    }
    let name = name.to_owned();
    Event::Step(Step::Tool { name, detail })
}

/// The argument that says the most about a tool call.
fn tool_detail(input: &Value) -> &str {
    const KEYS_BY_PREFERENCE: [&str; 11] = [
        "command",
        "file_path",
        "filePath",
        "notebook_path",
        "pattern",
        "path",
        "url",
        "query",
        "description",
        "name",
        "prd",
    ];
    for key in KEYS_BY_PREFERENCE {
        if let Some(detail) = input[key].as_str() {
            return detail;
        }
    }
    // Some tools take a single string instead of named arguments.
    input.as_str().unwrap_or_default()
}
