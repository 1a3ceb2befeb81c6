//! `kind = "acp"`: any agent that speaks version 1 of the Agent Client Protocol.

mod client;
mod permission;
mod stream;
mod tools;

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::{fs, io};

use self::client::Client;
use self::stream::Stream;
use super::{
    Access, Adapter, Decoder, Defaults, Facts, OWN_CHOICE_EFFORTS, OwnPath, cost_at_any_vendor,
    opencode, with_extra_args,
};
use crate::call::Call;
use crate::{Cost, McpServer, Outcome, Pricing, Provider};

const GEMINI_POLICY_FILE: &str = "no-tools.toml";
const GEMINI_POLICY: &str = "[[rule]]\ntoolName = \"*\"\ndecision = \"deny\"\npriority = 999\n";

pub(super) struct Acp;

/// Agents of which zurdo knows more than the protocol tells.
#[derive(Clone, Copy, PartialEq, Eq)]
enum KnownAgent {
    Gemini,
    Opencode,
}

impl KnownAgent {
    fn of(provider: &Provider) -> Option<Self> {
        match Path::new(&provider.cli).file_name()?.to_str()? {
            "gemini" => Some(Self::Gemini),
            "opencode" => Some(Self::Opencode),
            _ => None,
        }
    }

    /// The protocol cannot take an agent's tools away, but these have a way of their own.
    fn without_tools(call: &Call) -> Option<Self> {
        Self::of(call.provider).filter(|_| Access::of(call) == Access::NoTools)
    }
}

impl Adapter for Acp {
    fn name(&self) -> &'static str {
        "acp"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: None,
            efforts: OWN_CHOICE_EFFORTS,
            gets_mcp_server: true,
        }
    }

    fn facts(&self) -> Facts {
        Facts {
            install_command: None,
            login_command: None,
            skill_prefix: '/',
            skill_folders: &[".agents/skills", "~/.agents/skills"],
            skill_home: ".agents/skills",
            permission_flags: &[],
        }
    }

    fn own_paths(&self, provider: &Provider) -> &'static [OwnPath] {
        match KnownAgent::of(provider) {
            Some(KnownAgent::Gemini) => const { &[OwnPath::at("~/.gemini/")] },
            Some(KnownAgent::Opencode) => opencode::OWN_PATHS,
            None => &[],
        }
    }

    fn cost(&self, pricing: &Pricing, model: &str, outcome: &Outcome) -> Cost {
        cost_at_any_vendor(pricing, model, outcome)
    }

    fn args(&self, call: &Call, _server_args: &[&str], scratch: &Path) -> Vec<OsString> {
        let mut args = with_extra_args(&[], call);
        if KnownAgent::without_tools(call) == Some(KnownAgent::Gemini) {
            args.push("--policy".into());
            args.push(scratch.join(GEMINI_POLICY_FILE).into());
        }
        args
    }

    /// The server is named in `session/new` instead.
    fn register(&self, _server: &McpServer, _scratch: &Path) -> io::Result<Vec<String>> {
        Ok(Vec::new())
    }

    fn call_env(&self, call: &Call) -> Vec<(&'static str, String)> {
        match KnownAgent::without_tools(call) {
            Some(KnownAgent::Opencode) => opencode::without_tools(call),
            _ => Vec::new(),
        }
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        Some(Box::new(Stream::new(None)))
    }

    fn client(&self, call: &Call, scratch: &Path) -> io::Result<Option<Box<dyn Decoder>>> {
        if KnownAgent::without_tools(call) == Some(KnownAgent::Gemini) {
            fs::write(scratch.join(GEMINI_POLICY_FILE), GEMINI_POLICY)?;
        }
        let client = Client::new(call, session_folder(call, scratch)?)?;
        Ok(Some(Box::new(Stream::new(Some(client)))))
    }
}

/// An agent that keeps its tools may use them without asking. In a role that is to have none, it
/// gets an empty folder to work in.
fn session_folder(call: &Call, scratch: &Path) -> io::Result<PathBuf> {
    if call.role.is_executor() || KnownAgent::without_tools(call).is_some() {
        return Ok(call.workspace.root().to_owned());
    }
    let folder = scratch.join("empty");
    fs::create_dir(&folder)?;
    Ok(folder)
}
