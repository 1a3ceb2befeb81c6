//! `zurdo demo`: the real loop on two bundled PRDs, with a script in the agent's place.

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
const BUG: &str = "bug.md";
const FAILING_TEST: &str = "test \"$(sh greet.sh)\" = \"Hello, world!\"\n";
const FILES: [(&str, &str); 4] = [
    (BUG, include_str!("../demo/bug.md")),
    ("suite.sh", include_str!("../demo/suite.sh")),
    (PRD, include_str!("../demo/prd.md")),
    ("agent.sh", include_str!("../demo/agent.sh")),
];

pub(super) fn execute(context: &Context) -> Result<Code> {
    let terminal = context.terminal;
    let folder =
        create_folder().map_err(|error| Error::cannot_write(&std::env::temp_dir(), &error))?;
    let context = Context {
        // The user's own settings could name a hook, or a model that costs money.
        project: Project::find(Some(&folder))?.with_layers(Vec::new()),
        ..*context
    };
    init::write_config(&context.project, include_str!("../demo/config.toml"))?;
    let has_git = Git::of(context.project.workspace())
        .line(&["init", "--quiet"])
        .is_ok();

    let introduction = "The agent in this demo is scripted: no model, account or network is \
                        used. Everything else is real. The script first claims success without \
                        doing the work.";
    play(&context, introduction, PRD)?;

    // Only git can show what the tests were before.
    if has_git {
        let test = folder.join("tests/nameless.sh");
        fs::create_dir(folder.join("tests"))
            .and_then(|()| fs::write(&test, FAILING_TEST))
            .map_err(|error| Error::cannot_write(&test, &error))?;
        terminal.say("");
        let introduction = "Now a bug has been found, and a test shows it. The script first makes \
                            that test pass by weakening it.";
        play(&context, introduction, BUG)?;
    }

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

fn play(context: &Context, introduction: &str, prd: &str) -> Result<()> {
    let terminal = context.terminal;
    terminal.say(&format!(
        "{}\n",
        hanging("", introduction, terminal.width())
    ));
    let prd = context.project.root().join(prd);
    Run::of(prd.clone())
        .drive(context, &context.compile(&prd)?)?
        .result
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
