//! `zurdo demo`: the real loop on a bundled PRD, with a script in the agent's place.

use std::fs;
use std::path::PathBuf;

use zurdo_engine::{Error, Project, Result, init};
use zurdo_host::git::Git;

use super::Context;
use super::run::Run;
use crate::exit::{self, Code};
use crate::terminal::BOLD;
use crate::terminal::layout::hanging;

const PRD: &str = "prd.md";
const FILES: [(&str, &str); 2] = [
    (PRD, include_str!("../demo/prd.md")),
    ("agent.sh", include_str!("../demo/agent.sh")),
];

pub(super) fn execute(context: &Context) -> Result<Code> {
    let terminal = context.terminal;
    let folder =
        create_folder().map_err(|error| Error::cannot_write(&std::env::temp_dir(), &error))?;
    let context = Context {
        project: Project::find(Some(&folder))?,
        ..*context
    };
    init::write_config(&context.project, include_str!("../demo/config.toml"))?;
    // The demo works without git too.
    let _ = Git::of(context.project.workspace()).line(&["init", "--quiet"]);

    let introduction = "The agent in this demo is scripted: no model, account or network is \
                        used. Everything else is real. The script first claims success without \
                        doing the work.";
    terminal.say(&format!(
        "{}\n",
        hanging("", introduction, terminal.width())
    ));
    let prd = folder.join(PRD);
    Run::of(prd.clone())
        .drive(&context, &context.compile(&prd)?)?
        .result?;

    terminal.say(&format!(
        "\n{BOLD}The demo's repository is yours to look at:{BOLD:#}\n  cd {}\n  \
         zurdo plan prd.md      # what the PRD compiled to\n  \
         zurdo review prd.md    # the evidence and the diff\n  \
         zurdo report prd.md --format html > report.html\n  \
         rm greet.sh; zurdo verify prd.md\n\
         {BOLD}In a repository of your own:{BOLD:#} zurdo init",
        folder.display()
    ));
    Ok(exit::SUCCESS)
}

fn create_folder() -> std::io::Result<PathBuf> {
    let folder = tempfile::Builder::new()
        .prefix("zurdo-demo-")
        .tempdir()?
        .keep();
    for (name, text) in FILES {
        fs::write(folder.join(name), text)?;
    }
    Ok(folder)
}
