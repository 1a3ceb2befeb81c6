use std::collections::HashSet;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use serde_json::{Map, json};
use zurdo_compiler::{CONFIG_PATH, Compiler, Diagnostic, MAX_FILE_BYTES, Scrutiny};
use zurdo_engine::authoring::{self, Revision};
use zurdo_engine::{Cause, Error, Prd, Result, user_files};

use super::Context;
use crate::exit::Code;
use crate::findings::{Findings, Format};
use crate::terminal::figures::counted;

pub(super) const NAME: &str = "validate";

const STDIN: &str = "<stdin>";

/// Compile and lint PRDs and the config, and show every problem. Runs nothing
#[derive(Debug, clap::Args)]
#[command(after_help = "\
Exit codes:
  0  No error (there may be warnings)
  1  A fixed file could not be written
  2  An error in a PRD or the config, or a file or commit that cannot be read

Examples:
  zurdo validate prds/limits.md
  zurdo validate --fix prds/
  zurdo validate --strict --authoring-state --format github .")]
pub(crate) struct Validate {
    /// Markdown files, folders to search for PRDs, or `-` for stdin
    #[arg(value_name = "PRD", required = true)]
    prds: Vec<PathBuf>,
    /// Treat the warnings that can hide a wrong plan as errors
    #[arg(long)]
    strict: bool,
    /// Apply the fixes that are certain. With `-`, print the fixed text
    #[arg(long, conflicts_with_all = ["at", "authoring_state"])]
    fix: bool,
    /// Compile the PRD as committed at REV, against the files of REV's first parent
    #[arg(long, value_name = "REV", conflicts_with = "authoring_state")]
    at: Option<String>,
    /// Like --at, with the commit that added the PRD
    #[arg(long)]
    authoring_state: bool,
    #[arg(long, default_value = "text")]
    pub format: Format,
}

/// One `validate` under way.
struct Validation<'a> {
    flags: &'a Validate,
    context: &'a Context<'a>,
    findings: Findings,
    seen: HashSet<String>,
    /// The commit at which each PRD was compiled.
    revisions: Map<String, serde_json::Value>,
    fixes: usize,
}

impl Validate {
    pub(super) fn execute(&self, context: &Context) -> Result<Code> {
        let reads_stdin = self.prds.iter().any(|path| is_stdin(path));
        let prints_prd = self.fix && reads_stdin;
        let misuse = |message| {
            Err(Error::new(
                Cause::Usage,
                message,
                "name the PRD's file in place of `-`",
            ))
        };
        if reads_stdin && (self.at.is_some() || self.authoring_state) {
            return misuse("a PRD on stdin has no history");
        }
        if prints_prd && self.format != Format::Text {
            return misuse("`--fix -` prints the fixed PRD, so it takes no `--format`");
        }
        self.findings(context).print(
            NAME,
            self.format,
            if prints_prd { "" } else { "OK" },
            context.terminal,
        )
    }

    fn findings(&self, context: &Context) -> Findings {
        let mut validation = Validation {
            flags: self,
            context,
            findings: Findings::default(),
            seen: HashSet::new(),
            revisions: Map::new(),
            fixes: 0,
        };
        let outcome = match &self.at {
            Some(name) => validation.check_revision(name),
            None if self.authoring_state => validation.check_authoring_states(),
            None => validation.check_working_tree(),
        };
        if let Err(error) = outcome {
            validation.findings.failures.push((None, error));
        }
        validation.finish()
    }
}

/// `validate --format json` for a file or a folder of the repository. What cannot be read is an
/// `Err`.
pub(crate) fn print_json(context: &Context, prd: &Prd) -> Result<()> {
    if prd.file().is_dir() {
        for listed in authoring::prds_in(&context.project, prd)? {
            listed.inside(&context.project)?;
        }
    }
    let path = if is_stdin(prd.typed()) {
        prd.file()
    } else {
        prd.typed()
    };
    let flags = Validate {
        prds: vec![path.to_owned()],
        strict: false,
        fix: false,
        at: None,
        authoring_state: false,
        format: Format::Json,
    };
    let findings = flags.findings(context);
    if let Some((_, error)) = findings.failures.first() {
        return Err(error.clone());
    }
    findings.print(NAME, flags.format, "", context.terminal)?;
    Ok(())
}

impl Validation<'_> {
    fn check_working_tree(&mut self) -> Result<()> {
        let project = &self.context.project;
        let mut compiler = authoring::compiler(project, Scrutiny::Validate);
        if self.flags.fix
            && let Ok(bytes) = Prd::locate(project, &project.config_path()).read()
        {
            self.fixed(&mut compiler, CONFIG_PATH, bytes, |text| {
                user_files::rewrite(&project.config_path(), text)
            })?;
            compiler.reload_config();
        }
        self.check_config(&mut compiler);
        if self.flags.prds.iter().any(|path| is_stdin(path)) {
            let bytes = self.fixed(&mut compiler, STDIN, read_stdin()?, |_| Ok(()))?;
            // Of a PRD over the limit only the start was read, and that must not pass for the
            // whole.
            if self.flags.fix
                && bytes.len() as u64 <= MAX_FILE_BYTES
                && let Err(error) = self.context.terminal.write_stdout(&bytes)
                && error.kind() != io::ErrorKind::BrokenPipe
            {
                return Err(Error::cannot_write("stdout".as_ref(), &error));
            }
            self.check(&mut compiler, STDIN, Ok(bytes));
        }
        for prd in self.prds_on_disk() {
            let write = |text: &str| user_files::rewrite(prd.file(), text);
            let bytes = prd
                .read()
                .and_then(|bytes| self.fixed(&mut compiler, prd.name(), bytes, write));
            self.check(&mut compiler, prd.name(), bytes);
        }
        Ok(())
    }

    fn check_revision(&mut self, name: &str) -> Result<()> {
        let project = &self.context.project;
        let revision = Revision::named(project, name)?;
        let mut compiler = revision.compiler(project)?;
        self.check_config(&mut compiler);
        for path in &self.flags.prds {
            let named = Prd::locate(project, path);
            let names = self.or_report(named.name(), revision.prds_at(named.name()));
            for name in names.unwrap_or_default() {
                self.check_committed(&mut compiler, &revision, &name, &name);
            }
        }
        Ok(())
    }

    fn check_authoring_states(&mut self) -> Result<()> {
        let project = &self.context.project;
        for prd in self.prds_on_disk() {
            if let Some((revision, first_name)) =
                self.or_report(prd.name(), Revision::authoring(project, &prd))
            {
                let mut compiler = revision.compiler(project)?;
                self.check_config(&mut compiler);
                self.check_committed(&mut compiler, &revision, prd.name(), &first_name);
            }
        }
        Ok(())
    }

    /// The named files, and the PRDs in the named folders.
    fn prds_on_disk(&mut self) -> Vec<Prd> {
        let project = &self.context.project;
        let mut prds = Vec::new();
        for path in &self.flags.prds {
            if is_stdin(path) {
                continue;
            }
            let named = Prd::locate(project, path);
            if named.file().is_dir() {
                let found = self.or_report(named.name(), authoring::prds_in(project, &named));
                prds.extend(found.unwrap_or_default());
            } else if named.name() != CONFIG_PATH || !named.file().exists() {
                prds.push(named);
            }
        }
        prds
    }

    fn check_config(&mut self, compiler: &mut Compiler) {
        compiler.set_strict(self.flags.strict);
        // Several commits may have the same config.
        let is_new = |found: &Diagnostic| !self.findings.diagnostics.contains(found);
        let found: Vec<_> = compiler
            .config()
            .diagnostics
            .into_iter()
            .filter(is_new)
            .collect();
        self.findings.diagnostics.extend(found);
    }

    fn check_committed(
        &mut self,
        compiler: &mut Compiler,
        revision: &Revision,
        name: &str,
        name_then: &str,
    ) {
        self.tell(&format!(
            "{name} as of commit {:.12}, against the files before it",
            revision.commit
        ));
        self.revisions
            .insert(name.to_owned(), json!(revision.commit));
        self.check(compiler, name, revision.read(name_then));
    }

    fn check(&mut self, compiler: &mut Compiler, name: &str, bytes: Result<Vec<u8>>) {
        if self.seen.insert(name.to_owned())
            && let Some(bytes) = self.or_report(name, bytes)
        {
            let mut found = compiler.diagnose(name, &bytes);
            let prd = Prd::locate(&self.context.project, Path::new(name));
            authoring::name_the_format(&prd, &bytes, &mut found);
            self.findings.diagnostics.extend(found);
            // Or a folder would take the memory of all its PRDs together.
            compiler.forget(name);
        }
    }

    /// With `--fix`, the fixed file, which `save` gets if it differs.
    fn fixed(
        &mut self,
        compiler: &mut Compiler,
        name: &str,
        bytes: Vec<u8>,
        save: impl FnOnce(&str) -> Result<()>,
    ) -> Result<Vec<u8>> {
        // Another tool's plan is that tool's file, and a new title would not make it a PRD.
        if !self.flags.fix || authoring::is_foreign_plan(&bytes) {
            return Ok(bytes);
        }
        let Ok(text) = str::from_utf8(&bytes) else {
            return Ok(bytes);
        };
        let fixed = compiler.fix(name, text, |_| true);
        if fixed.count == 0 {
            return Ok(bytes);
        }
        save(&fixed.text)?;
        self.fixes += fixed.count;
        self.tell(&format!(
            "fixed {} in {name}",
            counted(fixed.count, "problem")
        ));
        Ok(fixed.text.into_bytes())
    }

    fn or_report<T>(&mut self, name: &str, result: Result<T>) -> Option<T> {
        match result {
            Ok(value) => Some(value),
            Err(error) => {
                let file = (!name.is_empty()).then(|| name.to_owned());
                self.findings.failures.push((file, error));
                None
            }
        }
    }

    /// Prints a note, except with JSON and SARIF, which have fields for what the notes say.
    fn tell(&self, message: &str) {
        if !matches!(self.flags.format, Format::Json | Format::Sarif) {
            self.context.terminal.note(message);
        }
    }

    fn finish(self) -> Findings {
        let Self {
            mut findings,
            revisions,
            ..
        } = self;
        if self.flags.fix {
            findings.facts.insert("fixed".to_owned(), json!(self.fixes));
        }
        if let Some(first) = revisions.values().next() {
            let shared = revisions
                .values()
                .all(|commit| commit == first)
                .then_some(first);
            findings.facts.insert("revision".to_owned(), json!(shared));
            findings
                .facts
                .insert("revisions".to_owned(), revisions.into());
        }
        findings
    }
}

fn is_stdin(path: &Path) -> bool {
    path == Path::new("-")
}

fn read_stdin() -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    match io::stdin().take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes) {
        Ok(_) => Ok(bytes),
        Err(error) => Err(Error::new(
            Cause::UnreadablePrd,
            format!("cannot read stdin: {error}"),
            "pipe a PRD in",
        )),
    }
}
