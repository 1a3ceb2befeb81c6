//! A file per command: its flags, its help, and the rendering of what the engine returns.

pub(crate) mod analyze;
pub(crate) mod check;
pub(crate) mod commit;
pub(crate) mod completions;
pub(crate) mod config;
mod demo;
pub(crate) mod diff;
pub(crate) mod doctor;
mod dry_run;
pub(crate) mod explain;
pub(crate) mod heal;
pub(crate) mod help;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod lsp;
pub(crate) mod lumen;
pub(crate) mod man_pages;
pub(crate) mod mcp;
pub(crate) mod new;
pub(crate) mod plan;
pub(crate) mod pyxis;
pub(crate) mod reason;
pub(crate) mod report;
pub(crate) mod review;
pub(crate) mod run;
pub(crate) mod scaffold;
mod several;
pub(crate) mod skills;
pub(crate) mod state;
pub(crate) mod status;
pub(crate) mod undo;
pub(crate) mod validate;
pub(crate) mod vela;
pub(crate) mod verify;
pub(crate) mod worker;

use std::io;
use std::path::Path;

use zurdo_compiler::CONFIG_PATH;
use zurdo_engine::report::HiddenResults;
use zurdo_engine::{Cause, Compiled, Error, Prd, Project, Result};
use zurdo_host::Interrupts;

use crate::args::{Cli, Command, Format, Global};
use crate::exit::Code;
use crate::findings;
use crate::terminal::Terminal;

/// What a query says on stderr in place of rows.
pub(crate) const NO_RESULTS: &str = "no results";

pub(crate) struct Context<'a> {
    pub global: &'a Global,
    pub terminal: &'static Terminal,
    pub project: Project,
}

pub(crate) fn dispatch(cli: &Cli, terminal: &'static Terminal) -> Result<Code> {
    let context = || -> Result<Context> {
        let mut project = Project::find(cli.global.repo_root.as_deref())?;
        for setting in &cli.global.settings {
            project = project.with_flag(setting.clone());
        }
        if let Command::Run(run) = &cli.command
            && let Some(setting) = run.provider_setting()
        {
            project = project.with_flag(setting);
        }
        Ok(Context {
            global: &cli.global,
            terminal,
            project,
        })
    };
    if let Some(command) = cli.old_spelling {
        terminal.deprecated(&format!("run --{command}"), command);
    }
    match &cli.command {
        Command::Init(command) => command.execute(&context()?),
        Command::New(command) => command.execute(&context()?),
        Command::Import(command) => command.execute(&context()?),
        Command::Validate(command) => command.execute(&context()?),
        Command::Explain(command) => command.execute(terminal),
        Command::Plan(command) => command.execute(&context()?),
        Command::Analyze(command) => command.execute(&context()?),
        Command::Scaffold(command) => command.execute(&context()?),
        Command::Heal(command) => command.execute(&context()?),
        Command::Reason(command) => command.execute(&context()?),
        Command::Skills(command) => command.execute(&context()?),
        Command::Mcp(command) => command.execute(&context()?),
        Command::Lsp(command) => command.execute(&context()?),
        Command::Worker(command) => command.execute(),
        Command::Lumen(command) => command.execute(&context()?),
        Command::Pyxis(command) => command.execute(&context()?),
        Command::Vela(command) => command.execute(&context()?),
        Command::Check(command) => command.execute(&context()?),
        Command::Run(command) => command.execute(&context()?),
        Command::Verify(command) => command.execute(&context()?),
        Command::Report(command) => command.execute(&context()?),
        Command::Review(command) => command.execute(&context()?),
        Command::Status(command) => command.execute(&context()?),
        Command::Diff(command) => command.execute(&context()?),
        Command::Commit(command) => command.execute(&context()?),
        Command::Undo(command) => command.execute(&context()?),
        Command::Config(command) => command.execute(&context()?),
        Command::Doctor(command) => command.execute(&context()?),
        Command::CheckModels => {
            terminal.deprecated("check-models", "doctor");
            doctor::check_models(&context()?)
        }
        Command::State(command) => command.execute(&context()?),
        Command::Completions(command) => command.execute(terminal),
        Command::ManPages(command) => command.execute(terminal),
        Command::Help(command) => command.execute(terminal),
        Command::Demo => demo::execute(&context()?),
    }
}

impl Command {
    pub(crate) fn prints_junit(&self) -> bool {
        matches!(self, Self::Check(command) if command.format == check::Format::Junit)
            || matches!(self, Self::Report(command) if command.format == report::Format::Junit)
    }

    /// The command's name in JSON, if this invocation prints any.
    pub(crate) fn json_name(&self) -> Option<&'static str> {
        match self {
            Self::Validate(command) if command.format == findings::Format::Json => {
                Some(validate::NAME)
            }
            Self::Analyze(command) if command.format == findings::Format::Json => {
                Some(analyze::NAME)
            }
            Self::Plan(command) if command.format == plan::Format::Json => Some(plan::NAME),
            Self::Check(command) if command.format == check::Format::Json => Some(check::NAME),
            Self::Verify(command) if command.format == Format::Json => Some(verify::NAME),
            Self::Report(command) if command.format == report::Format::Json => Some(report::NAME),
            Self::Review(command) if command.format == Format::Json => Some(review::NAME),
            Self::Status(command) if command.format == Format::Json => Some(status::NAME),
            Self::Config(command) if command.format == Format::Json => Some(config::NAME),
            Self::Doctor(command) if command.format == Format::Json => Some(doctor::NAME),
            Self::State(state::State::List {
                format: Format::Json,
            }) => Some(state::LIST_NAME),
            _ => None,
        }
    }
}

impl Context<'_> {
    /// Compiles the PRD at `path`, and shows its warnings.
    fn compile(&self, path: &Path) -> Result<Compiled> {
        self.compile_located(Prd::locate(&self.project, path))
    }

    fn compile_located(&self, prd: Prd) -> Result<Compiled> {
        self.warn_of_unused_config(&prd);
        let compiled = self.project.compile(prd)?;
        self.terminal.diagnostics(&compiled.warnings);
        Ok(compiled)
    }

    /// Has `compiled` use the hidden checks in `folder`, or else the config's.
    fn add_hidden_checks(&self, compiled: &mut Compiled, folder: Option<&Path>) -> Result<()> {
        let warnings = compiled.use_hidden_checks(&self.project, folder)?;
        self.terminal.diagnostics(&warnings);
        Ok(())
    }

    /// `None` if what this command prints could reach an agent.
    fn hidden_results(&self, folder: Option<&Path>) -> Result<Option<HiddenResults>> {
        let hidden = HiddenResults::find(&self.project, folder)?;
        let stdout = zurdo_host::files::stdout_path().unwrap_or_default();
        if hidden.is_some() && stdout.starts_with(self.project.root()) {
            self.terminal.warning(
                "the hidden checks are left out, since the output goes into the repository",
                "write it to a file outside the repository",
            );
            return Ok(None);
        }
        Ok(hidden)
    }

    fn warn_of_unused_config(&self, prd: &Prd) {
        let Some(package) = self.project.package_with_unused_config(prd) else {
            return;
        };
        let root = self.project.root().display();
        let package = package.to_string_lossy();
        let argument = shlex::try_quote(&package).unwrap_or_default();
        self.terminal.warning(
            &format!("{package}/{CONFIG_PATH} is not used, since the root is {root}"),
            &format!("to make the package the root, give `--repo-root {argument}`"),
        );
    }
}

fn listening(interrupts: io::Result<Interrupts>) -> Result<Interrupts> {
    interrupts.map_err(|error| {
        Error::new(
            Cause::Io,
            format!("cannot listen for signals: {error}"),
            "check `ulimit -n`, then try again",
        )
    })
}
