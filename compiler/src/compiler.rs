use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use salsa::Setter;

use crate::admission;
use crate::config::ConfigFile;
use crate::db::{self, Database, PrdFile, Shared};
use crate::decode::{Refusal, decode};
use crate::diagnostic::Finding;
use crate::lints::{self, Levels, Silenced, Subject};
use crate::report::FileFindings;
use crate::resolve::Document;
use crate::surroundings::{Outside, Surroundings};
use crate::{CONFIG_PATH, Config, Diagnostic, Editor, Layer, Lesson, Plan, RepoPath, Source, Tree};

/// Compiles PRDs against one repository and its config, and remembers what it can reuse.
pub struct Compiler {
    db: Database,
    files: HashMap<String, PrdFile>,
    config: Option<ConfigFile>,
    /// The repository's config as it was given, to be read again under other layers.
    config_content: Option<Result<Vec<u8>, String>>,
    layers: Vec<Layer>,
    scrutiny: Scrutiny,
    strict: bool,
    lessons: Vec<Lesson>,
    finished: Box<FinishedHints>,
}

type FinishedHints = dyn Fn(&str) -> HashSet<(String, String)> + Send + Sync;

/// Which lints apply. Each level has those of the one before.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scrutiny {
    /// For a plan that may be half done, so that no lint may object to what holds in the tree now.
    Run,
    /// For work that has not begun.
    Validate,
    /// With advice that no PRD has to follow.
    Advise,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ConfigOutcome {
    /// `None` when the file is absent or has an error.
    pub config: Option<Arc<Config>>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug)]
pub struct Compilation {
    /// `None` when a diagnostic is an error.
    pub plan: Option<Plan>,
    /// The config's and then the PRD's, each in source order.
    pub diagnostics: Vec<Diagnostic>,
    /// The same list for a caller that will run the plan, if that makes more of them errors.
    for_running: Option<Vec<Diagnostic>>,
}

impl Compilation {
    /// The plan and its warnings, for running it. A pattern that does not compile is an error here, at whatever
    /// level `grep-target` is.
    pub fn into_plan(self) -> Result<(Plan, Vec<Diagnostic>), Vec<Diagnostic>> {
        match (self.plan, self.for_running) {
            (_, Some(diagnostics)) => Err(diagnostics),
            (Some(plan), None) => Ok((plan, self.diagnostics)),
            (None, None) => Err(self.diagnostics),
        }
    }
}

impl Compiler {
    /// Reads the config at [`CONFIG_PATH`], if there is one.
    pub fn new(tree: Arc<dyn Tree + Send + Sync>) -> Self {
        Self::with_storage(tree, salsa::Storage::default())
    }

    pub(crate) fn with_storage(
        tree: Arc<dyn Tree + Send + Sync>,
        storage: salsa::Storage<Database>,
    ) -> Self {
        let db = Database::new(Outside::new(tree), storage);
        let (files, lessons) = Default::default();
        let mut compiler = Self {
            db,
            files,
            config: None,
            config_content: None,
            layers: Vec::new(),
            scrutiny: Scrutiny::Run,
            strict: false,
            lessons,
            finished: Box::new(|_| HashSet::new()),
        };
        compiler.reload_config();
        compiler
    }

    /// Lets lints ask whether a skill is installed, which the tree cannot tell: most are in the user's home.
    pub fn with_skills(
        self,
        is_installed: impl Fn(&Config, &str) -> bool + Send + Sync + 'static,
    ) -> Self {
        self.db
            .outside
            .skills
            .get_or_init(|| Box::new(is_installed));
        self
    }

    /// Lets lints ask what an agent has turned green: for a PRD's path, pairs of a task's id and a
    /// hint's source.
    pub fn with_finished_hints(
        self,
        finished: impl Fn(&str) -> HashSet<(String, String)> + Send + Sync + 'static,
    ) -> Self {
        let finished = Box::new(finished);
        Self { finished, ..self }
    }

    /// Holds PRDs to the obligations among `lessons`.
    pub fn with_lessons(self, lessons: Vec<Lesson>) -> Self {
        Self { lessons, ..self }
    }

    /// Reads the config from the tree again.
    pub fn reload_config(&mut self) {
        self.config_content = ConfigFile::content(&*self.db.outside.tree);
        self.merge_config();
    }

    /// Replaces the config. `None` means that there is none.
    pub fn set_config(&mut self, bytes: Option<&[u8]>) {
        self.config_content = bytes.map(|bytes| Ok(bytes.to_vec()));
        self.merge_config();
    }

    /// Replaces the personal layers around the config. Without a config they have no effect.
    pub fn set_layers(&mut self, layers: Vec<Layer>) {
        if layers != self.layers {
            self.layers = layers;
            self.merge_config();
        }
    }

    fn merge_config(&mut self) {
        let content = self.config_content.clone();
        self.config = content.map(|it| ConfigFile::new(it, &self.layers, &Shared(&self.db)));
        self.configure();
    }

    pub fn set_scrutiny(&mut self, scrutiny: Scrutiny) {
        self.scrutiny = scrutiny;
        self.configure();
    }

    /// Turns the warnings of the strict lint families into errors.
    pub fn set_strict(&mut self, strict: bool) {
        self.strict = strict;
    }

    /// Forgets what it has read of `paths`, and every folder's listing. Until then it takes the tree to be the same.
    pub fn invalidate(&mut self, paths: &[RepoPath]) {
        self.db.invalidate(paths);
    }

    /// Frees most of what is kept for a PRD.
    pub fn forget(&mut self, path: &str) {
        let file = self.update(path, &"".into());
        db::chunks(&self.db, file);
    }

    pub fn config(&self) -> ConfigOutcome {
        let mut diagnostics = Vec::new();
        for report in self.config_reports() {
            diagnostics.extend(report.diagnostics(self.levels(), false));
        }
        let valid = self
            .config
            .as_ref()
            .filter(|_| !diagnostics.iter().any(Diagnostic::is_error));
        ConfigOutcome {
            config: valid.map(|file| Arc::clone(&file.config)),
            diagnostics,
        }
    }

    /// Compiles one PRD. `path` names it in diagnostics; a later call with the same path redoes only what changed.
    pub fn compile(&mut self, path: &str, bytes: &[u8]) -> Compilation {
        self.compile_unless(path, bytes, Diagnostic::is_error)
    }

    /// [`compile`](Self::compile), but a lint that has been made an error does not cost the plan. For mending a PRD.
    pub fn compile_despite_lints(&mut self, path: &str, bytes: &[u8]) -> Compilation {
        self.compile_unless(path, bytes, |diagnostic| {
            diagnostic.is_error() && diagnostic.family.is_none()
        })
    }

    fn compile_unless(
        &mut self,
        path: &str,
        bytes: &[u8],
        is_fatal: fn(&Diagnostic) -> bool,
    ) -> Compilation {
        let file = self.open(path, bytes);
        let (document, report) = self.resolve(path, file);
        let mut reports = self.config_reports();
        reports.push(report);
        let list = |to_run| {
            reports
                .iter()
                .flat_map(|it| it.diagnostics(self.levels(), to_run))
                .collect::<Vec<_>>()
        };
        let diagnostics = list(false);
        let blocks_run = reports
            .iter()
            .flat_map(|report| &report.findings)
            .any(|finding| finding.blocks_run);
        let config = self.config.as_ref().map(|file| Arc::clone(&file.config));
        let plan = document
            .filter(|_| !diagnostics.iter().any(is_fatal))
            .map(|it| it.into_plan(config));
        Compilation {
            plan,
            diagnostics,
            for_running: blocks_run.then(|| list(true)),
        }
    }

    /// What [`compile`](Self::compile) would say about the PRD itself, without the cost of a plan.
    pub fn diagnose(&mut self, path: &str, bytes: &[u8]) -> Vec<Diagnostic> {
        let file = self.open(path, bytes);
        self.resolve(path, file).1.diagnostics(self.levels(), false)
    }

    /// Answers questions about places in a PRD, or in the config if `path` is [`CONFIG_PATH`].
    pub fn editor(&mut self, path: &str, text: &Arc<str>) -> Editor<'_> {
        let is_compiled = path != CONFIG_PATH && decode(path, text.as_bytes()).is_ok();
        let file = is_compiled.then(|| self.update(path, text));
        Editor::new(
            &self.db,
            file,
            self.config.as_ref(),
            Source::new(path, Arc::clone(text)),
        )
    }

    pub(crate) fn open(&mut self, path: &str, bytes: &[u8]) -> Result<PrdFile, Box<Refusal>> {
        decode(path, bytes).map(|text| self.update(path, &text))
    }

    pub(crate) fn resolve(
        &self,
        path: &str,
        file: Result<PrdFile, Box<Refusal>>,
    ) -> (Option<Document<'_>>, FileFindings) {
        let file = match file {
            Ok(file) => file,
            Err(refusal) => {
                return (
                    None,
                    FileFindings::new(refusal.source, vec![refusal.finding]),
                );
            }
        };
        let text = file.text(&self.db);
        let mut document = Document::new(&self.db, file, self.config.as_ref());
        document.findings.extend(lints::unaddressed_lesson::check(
            text,
            &document.tasks,
            &self.lessons,
        ));
        lints::grep_tautology::excuse(&mut document, || (self.finished)(path));
        let report = FileFindings {
            silenced: Silenced::new(text, &document.allows),
            is_foreign: document.is_foreign(),
            ..FileFindings::new(
                Source::new(path, Arc::clone(text)),
                std::mem::take(&mut document.findings),
            )
        };
        (Some(document), report)
    }

    pub(crate) fn read_config(&self, bytes: &[u8]) -> ConfigFile {
        ConfigFile::new(Ok(bytes.to_vec()), &self.layers, &Shared(&self.db))
    }

    /// One for the repository's file, and one for each personal layer.
    fn config_reports(&self) -> Vec<FileFindings> {
        let Some(file) = &self.config else {
            return Vec::new();
        };
        let mut reports = vec![self.config_report(file)];
        for (source, findings) in &file.layers {
            reports.push(FileFindings::new(Arc::clone(source), findings.clone()));
        }
        reports
    }

    pub(crate) fn config_report(&self, file: &ConfigFile) -> FileFindings {
        let (text, rules) = (file.source.text(), &file.config.verification.standing);
        let hints = rules.iter().map(|rule| &rule.hint).collect();
        let lints = lints::check(&Subject::new(
            text,
            &file.notes,
            None,
            hints,
            Surroundings::new(&self.db, None),
        ));
        let findings: Vec<Finding> = file.notes.findings.iter().cloned().chain(lints).collect();
        FileFindings {
            silenced: Silenced::new(text, &file.notes.allows),
            ..FileFindings::new(Arc::clone(&file.source), findings)
        }
    }

    pub(crate) fn levels(&self) -> Levels<'_> {
        Levels {
            config: self.config.as_ref().map(|file| &*file.config),
            strict: self.strict,
        }
    }

    fn configure(&mut self) {
        let config = self
            .config
            .as_ref()
            .map(|file| Arc::clone(&file.config))
            .unwrap_or_default();
        self.db.configure(config, self.scrutiny);
    }

    fn update(&mut self, path: &str, text: &Arc<str>) -> PrdFile {
        let Some(&file) = self.files.get(path) else {
            let file = PrdFile::new(&self.db, RepoPath::new(path).ok(), Arc::clone(text));
            self.files.insert(path.to_owned(), file);
            admission::warm_up(&self.db, file);
            return file;
        };
        if file.text(&self.db) != text {
            file.set_text(&mut self.db).to(Arc::clone(text));
        }
        file
    }
}
