//! The command tree.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::error::{ContextKind, ErrorKind};
use clap::{Args, ColorChoice, CommandFactory, FromArgMatches, Parser, Subcommand, ValueEnum};
use zurdo_compiler::Layer;

use crate::command_groups::with_grouped_help;
use crate::commands::{
    analyze, check, commit, completions, config, diff, doctor, explain, heal, help, import, init,
    lsp, lumen, man_pages, mcp, new, plan, pyxis, reason, report, review, run, scaffold, skills,
    state, status, undo, validate, vela, verify, worker,
};

/// Compiles a markdown PRD into a plan, drives a coding agent through it, and checks every
/// criterion itself.
#[derive(Debug, Parser)]
#[command(
    name = "zurdo",
    version,
    max_term_width = 100,
    disable_help_subcommand = true,
    after_help = "\
`zurdo PRD` is short for `zurdo run PRD`. `zurdo help` also lists the guides.

Examples:
  zurdo demo                 See the loop at work, with no account
  zurdo init                 Write .zurdo/config.toml
  zurdo validate prd.md      Find every mistake in a PRD
  zurdo run prd.md           Do its tasks"
)]
pub(crate) struct Cli {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub global: Global,
    /// The command's name, if it was spelt as a flag of `run`.
    #[arg(skip)]
    pub old_spelling: Option<&'static str>,
}

#[derive(Debug, Subcommand)]
pub(crate) enum Command {
    Init(init::Init),
    New(new::New),
    Import(import::Import),
    Scaffold(scaffold::Scaffold),
    Validate(validate::Validate),
    Explain(explain::Explain),
    Plan(plan::Plan),
    Analyze(analyze::Analyze),
    Check(check::Check),
    Run(run::Run),
    Status(status::Status),
    Heal(heal::Heal),
    Verify(verify::Verify),
    Report(report::Report),
    Diff(diff::DiffCommand),
    Review(review::Review),
    Undo(undo::Undo),
    Commit(commit::Commit),
    Config(config::ConfigCommand),
    Doctor(doctor::Doctor),
    /// Deprecated: the model rows of `doctor`
    #[command(after_help = doctor::HELP)]
    CheckModels,
    /// List runs, or find a PRD's state
    #[command(subcommand, after_help = state::HELP)]
    State(state::State),
    /// See which lessons a PRD's tasks get, and what the reasoner has done
    #[command(subcommand, after_help = reason::HELP)]
    Reason(reason::Reason),
    /// List or install the skills that teach your agent to work with zurdo
    #[command(subcommand, after_help = skills::HELP)]
    Skills(skills::Skills),
    /// Search the code index, or look after it
    #[command(subcommand, after_help = lumen::HELP)]
    Lumen(lumen::Lumen),
    /// Find code and docs whose names you do not know
    #[command(subcommand, after_help = pyxis::HELP)]
    Pyxis(pyxis::Pyxis),
    /// Start or stop the watcher that keeps the code index fresh
    #[command(subcommand, after_help = vela::HELP)]
    Vela(vela::Vela),
    /// Give an agent the code index, reports and sign-offs as tools
    #[command(subcommand, after_help = mcp::HELP)]
    Mcp(mcp::Mcp),
    Lsp(lsp::Lsp),
    Worker(worker::Worker),
    /// Run a small PRD in a temporary repository, with a scripted agent and no account
    #[command(after_help = "\
Exit codes:
  0  The demo ran
  1  The temporary folder could not be written

Examples:
  zurdo demo")]
    Demo,
    Completions(completions::Completions),
    ManPages(man_pages::ManPages),
    Help(help::Help),
}

#[derive(Debug, Args)]
#[command(next_help_heading = "Global options")]
pub(crate) struct Global {
    /// The repository [default: the nearest folder with .git, else with .zurdo]
    #[arg(long, global = true, value_name = "PATH")]
    pub repo_root: Option<PathBuf>,
    /// Set a key of the config for this command (repeatable)
    #[arg(long = "config", global = true, value_name = "KEY=VALUE", value_parser = setting)]
    pub settings: Vec<Layer>,
    /// Never ask a question
    #[arg(long, global = true)]
    pub no_prompt: bool,
    /// Show no spinner and no live progress, only the summary
    #[arg(long, global = true)]
    pub no_progress: bool,
    /// Hide the agent's steps
    #[arg(long, global = true)]
    pub quiet_agent: bool,
    /// No colour (also set by NO_COLOR)
    #[arg(long, global = true)]
    pub no_color: bool,
    /// Append the log to a file instead of stderr
    #[arg(long, global = true, value_name = "PATH")]
    pub log_file: Option<PathBuf>,
    /// [default: warn, or info with --log-file]
    #[arg(
        long,
        global = true,
        value_name = "LEVEL",
        conflicts_with_all = ["verbose", "only_errors"]
    )]
    pub log_level: Option<LogLevel>,
    /// Log at debug level; twice for trace
    #[arg(short, global = true, action = clap::ArgAction::Count, conflicts_with = "only_errors")]
    pub verbose: u8,
    /// Show errors but no warnings
    #[arg(short = 'q', global = true)]
    pub only_errors: bool,
    /// The form of log lines, warnings and errors
    #[arg(long, global = true, value_name = "FORMAT", default_value = "text")]
    pub log_format: Format,
}

fn setting(text: &str) -> Result<Layer, &'static str> {
    match text.split_once('=') {
        Some((key, value)) if !key.trim().is_empty() => {
            Ok(Layer::of_flag("--config", key, value.trim()))
        }
        _ => Err("expected a key and a value, such as defaults.jobs=2"),
    }
}

/// Every `--config` of a command line that has parsed. Of a global flag, clap keeps only those after
/// the command if there are any, and a budget that was given before it would be lost.
fn all_settings(words: &[OsString]) -> Vec<Layer> {
    let mut settings = Vec::new();
    let mut words = words
        .iter()
        .map(|word| word.to_string_lossy())
        .take_while(|word| word != "--");
    while let Some(word) = words.next() {
        if let Some(text) = word.strip_prefix("--config=") {
            settings.extend(setting(text));
        } else if word == "--config" {
            settings.extend(setting(&words.next().unwrap_or_default()));
        }
    }
    settings
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, ValueEnum)]
pub(crate) enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
    Trace,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
}

impl Global {
    pub(crate) fn level(&self) -> LogLevel {
        self.log_level.unwrap_or(match self.verbose {
            0 if self.only_errors => LogLevel::Error,
            0 if self.log_file.is_some() => LogLevel::Info,
            0 => LogLevel::Warn,
            1 => LogLevel::Debug,
            _ => LogLevel::Trace,
        })
    }
}

/// Exits on bad usage, `--help` and `--version`.
pub(crate) fn parse() -> Cli {
    let mut words: Vec<OsString> = std::env::args_os().collect();
    let error = match Cli::read(&words) {
        Ok(cli) => return cli,
        Err(error) => error,
    };
    if let Some(cli) = ["analyze", "heal"]
        .into_iter()
        .find_map(|command| old_spelling(&words, command))
    {
        return cli;
    }
    // `zurdo PRD` means `zurdo run PRD`, but a mistyped command must not be taken for a missing
    // file.
    let looks_like_a_file = |word: &str| word.contains(['/', '.']) || Path::new(word).is_file();
    let names_a_prd = error
        .get(ContextKind::InvalidSubcommand)
        .is_some_and(|word| looks_like_a_file(&word.to_string()));
    words.insert(1.min(words.len()), "run".into());
    match Cli::read(&words) {
        Ok(cli)
            if names_a_prd
                || error.kind() == ErrorKind::UnknownArgument && cli.runs_a(looks_like_a_file) =>
        {
            cli
        }
        Err(as_run) if names_a_prd => as_run.exit(),
        _ => refuse(&error),
    }
}

fn refuse(error: &clap::Error) -> ! {
    crate::json::report_bad_usage(error);
    error.exit()
}

/// `zurdo [run] --analyze …`, read as `zurdo analyze …`, and likewise for another `command`.
fn old_spelling(words: &[OsString], command: &'static str) -> Option<Cli> {
    let mut words = words.to_vec();
    let mut remove = |wanted: &str| {
        words
            .iter()
            .position(|word| word == wanted)
            .map(|index| words.remove(index))
    };
    remove(&format!("--{command}"))?;
    remove("run");
    words.insert(1.min(words.len()), command.into());
    Some(Cli {
        old_spelling: Some(command),
        ..Cli::read(&words).unwrap_or_else(|error| refuse(&error))
    })
}

impl Cli {
    /// Help and usage errors are printed before any flag has been read, so `--no-color` is looked
    /// for first.
    fn read(words: &[OsString]) -> Result<Self, clap::Error> {
        let color = if words.iter().any(|word| word == "--no-color") {
            ColorChoice::Never
        } else {
            ColorChoice::Auto
        };
        let root = with_grouped_help(Self::command());
        let matches = root.color(color).try_get_matches_from(words)?;
        let mut cli = Self::from_arg_matches(&matches)?;
        cli.global.settings = all_settings(words);
        Ok(cli)
    }

    fn runs_a(&self, is_prd: impl Fn(&str) -> bool) -> bool {
        matches!(&self.command, Command::Run(run) if is_prd(&run.prds[0].to_string_lossy()))
    }
}
