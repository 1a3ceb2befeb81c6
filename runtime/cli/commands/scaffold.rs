use std::path::{Path, PathBuf};

use zurdo_engine::assist::Analyzer;
use zurdo_engine::assist::scaffold::{self, Document};
use zurdo_engine::{Cause, Error, Prd, Result};
use zurdo_host::{Interrupts, printable};

use super::Context;
use crate::exit::{self, Code};
use crate::terminal::assist::Aside;
use crate::terminal::figures::counted;

/// Have a model draft a PRD from a design document, an issue or another tool's plan
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  The PRD was written, and compiles
  2  The document or the config cannot be used, or the PRD's file exists
  3  The config has no analyzer, or it is unavailable
  4  The analyzer's model is unknown
  8  No draft compiled in three rounds; the last is kept as <stem>.scaffold-draft.md

Examples:
  zurdo scaffold docs/limits.md
  zurdo scaffold docs/roadmap.md --section 'Rate limits' --out prds/limits.md
  gh issue view 12 | zurdo scaffold - --out prds/limits.md")]
pub(crate) struct Scaffold {
    /// A text or markdown file, or - for stdin
    #[arg(value_name = "DOC")]
    document: PathBuf,
    /// Use only what lies under this heading
    #[arg(long, value_name = "HEADING")]
    section: Option<String>,
    /// The PRD to write [default: prds/<the document's stem>.md]
    #[arg(long, value_name = "PATH", required_if_eq("document", "-"))]
    out: Option<PathBuf>,
    /// Replace an existing file (asks first on a terminal); a copy is kept
    #[arg(long)]
    force: bool,
}

impl Scaffold {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let Context {
            project, terminal, ..
        } = context;
        let document = Document::read(&self.document, std::io::stdin(), self.section.as_deref())?;
        let interrupts = super::listening(Interrupts::immediate())?;
        let observer = Aside(terminal);
        let out = self.destination(context);
        let analyzer = Analyzer::new(project, &out, &interrupts, &observer)?;
        if !self.may_write(context, &out, &interrupts)? {
            terminal.result(&printable(&format!("Kept {}.", out.name())))?;
            return Ok(exit::SUCCESS);
        }

        let drafted = scaffold::draft(&analyzer, &document, &out);
        terminal.show_bill(&analyzer.bill());
        let drafted = drafted?;
        terminal.diagnostics(&drafted.warnings);
        terminal.result(&printable(&format!(
            "Wrote {}, with {}.\n\
             Next: read its criteria, delete its `unreviewed` comment, then `zurdo analyze {}`.",
            out.name(),
            counted(drafted.tasks, "task"),
            out.argument(),
        )))?;
        Ok(exit::SUCCESS)
    }

    fn destination(&self, context: &Context) -> Prd {
        let stem = self.document.file_stem().unwrap_or_default();
        let in_prds = context
            .project
            .root()
            .join("prds")
            .join(Path::new(stem).with_added_extension("md"));
        if let Some(out) = &self.out {
            return Prd::locate(&context.project, out);
        }
        // A relative path makes the commands that are printed shorter.
        if let Ok(here) = std::env::current_dir()
            && let Ok(from_here) = in_prds.strip_prefix(here)
        {
            return Prd::locate(&context.project, from_here);
        }
        Prd::locate(&context.project, &in_prds)
    }

    /// Whether `out` may be written. This is settled before any call is paid for.
    fn may_write(&self, context: &Context, out: &Prd, interrupts: &Interrupts) -> Result<bool> {
        let refuse = |problem: &str, help: &str| {
            Err(Error::new(
                Cause::Usage,
                format!("{} {problem}", out.name()),
                help,
            ))
        };
        let file = out.file();
        let ends_in_slash = self
            .out
            .as_ref()
            .is_some_and(|out| out.to_string_lossy().ends_with('/'));
        if ends_in_slash || file.is_dir() {
            return refuse("is a folder", "name the PRD's file with `--out`");
        }
        if file.symlink_metadata().is_err() {
            return Ok(true);
        }
        if file.canonicalize().ok() == self.document.canonicalize().ok() {
            return refuse("is the document itself", "name another file with `--out`");
        }
        if !self.force {
            let help = "name another file with `--out`, or replace it with `--force`";
            return refuse("exists", help);
        }
        // With nobody there to ask, `--force` is enough.
        let question = printable(&format!("Replace {}?", out.name()));
        let answer = context.terminal.confirm(&question, interrupts)?;
        Ok(answer.unwrap_or(true))
    }
}
