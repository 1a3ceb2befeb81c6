//! `kind = "command"`: any program that takes a prompt and prints a reply.

use std::ffi::OsString;
use std::path::Path;

use super::{Adapter, Decoder, Defaults, Facts};
use crate::call::Call;

pub(super) struct AnyProgram;

impl Adapter for AnyProgram {
    fn name(&self) -> &'static str {
        "command"
    }

    fn defaults(&self) -> Defaults {
        Defaults {
            cli: None,
            efforts: &[],
            gets_mcp_server: false,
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

    fn args(&self, call: &Call, _server_args: &[&str], _scratch: &Path) -> Vec<OsString> {
        let prompt_file = call.prompt_file.to_string_lossy();
        let mut args = Vec::new();
        for arg in &call.provider.extra_args {
            let arg = arg.replace("{model}", call.model);
            let arg = arg.replace("{prompt_file}", &prompt_file);
            args.push(OsString::from(arg));
        }
        args
    }

    fn decoder(&self) -> Option<Box<dyn Decoder>> {
        None
    }
}
