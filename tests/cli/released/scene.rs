//! A repository, and the transcript of all that a scenario saw in it.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::filters;
use crate::support::{Ran, Repo};

const STATE: &str = ".zurdo/prd-11c3";
const COMMIT_DATE: &str = "2026-01-01T00:00:00Z";
/// A longer line of a prompt is spelt out only once in a transcript.
const LONG_LINE: usize = 100;
const START_OF_A_REPEAT: usize = 40;

pub(super) struct Scene {
    pub repo: Repo,
    transcript: String,
    /// The content that each file was last shown with.
    shown: HashMap<String, String>,
    long_lines: HashSet<String>,
}

impl Scene {
    /// Makes all that is in `repo` its only commit, with the same hash every time.
    pub(super) fn new(repo: Repo) -> Self {
        let repo = repo
            .env("GIT_AUTHOR_DATE", COMMIT_DATE)
            .env("GIT_COMMITTER_DATE", COMMIT_DATE);
        if !repo.has(".zurdo/.gitignore") {
            repo.write(".zurdo/.gitignore", "*\n!config.toml\n");
        }
        repo.sh("rm -rf .git; git init -q -b main --template= --object-format=sha1");
        repo.sh("git add -A; git commit -qm Start --allow-empty");
        Self::as_it_is(repo)
    }

    pub(super) fn as_it_is(repo: Repo) -> Self {
        let path = format!("{}:/usr/bin:/bin:/usr/local/bin", repo.notes.display());
        Self {
            repo: repo.env("PATH", &path),
            transcript: String::new(),
            shown: HashMap::new(),
            long_lines: HashSet::new(),
        }
    }

    /// Adds a section to the transcript.
    pub(super) fn show(&mut self, title: &str, text: &str) {
        self.transcript += &format!("──── {title}\n{text}");
        if !text.is_empty() && !text.ends_with('\n') {
            self.transcript += "[no line end]\n";
        }
    }

    fn show_ran(&mut self, command: &str, ran: &Ran, stdout: &str) {
        self.show(&format!("$ {command}: exit {}", ran.code), stdout);
        if !ran.stderr.is_empty() {
            self.show("stderr", &ran.stderr);
        }
    }

    /// Runs zurdo, and shows its exit status and all of its output.
    pub(super) fn zurdo(&mut self, args: &str) {
        let ran = self.repo.zurdo(args);
        self.show_ran(&format!("zurdo {args}"), &ran, &folded(&ran.stdout));
    }

    /// The same for a script, whose JSON is left as it was laid out.
    pub(super) fn sh(&mut self, script: &str) {
        let ran = self.repo.try_sh(script);
        self.show_ran(script, &ran, &ran.stdout);
    }

    pub(super) fn note(&mut self, name: &str) {
        self.show(&format!("$NOTES/{name}"), &self.repo.note(name));
    }

    /// Shows the files under `folder` that are named like `pattern` and are new or changed.
    pub(super) fn files(&mut self, folder: &str, pattern: &str) {
        let found = format!("find {folder} -type f -name '{pattern}' | LC_ALL=C sort");
        for path in self.repo.sh(&found).lines() {
            let text = self.repo.read(path);
            let before = self.shown.insert(path.to_owned(), text.clone());
            let before = before.unwrap_or_default();
            if text == before {
                continue;
            }
            let text = match path.rsplit('.').next() {
                Some("prompt") => self.without_repeats(&text),
                Some("log") => text.strip_prefix(&before).unwrap_or(&text).to_owned(),
                _ => folded(&text),
            };
            self.show(path, &text);
        }
    }

    pub(super) fn state_files(&mut self, pattern: &str) {
        self.files(STATE, pattern);
    }

    pub(super) fn prompts(&mut self) {
        self.state_files("*.prompt");
    }

    /// All that the analyzer has been asked, in order.
    pub(super) fn analyzer_prompts(&mut self) {
        let prompts = self.without_repeats(&self.repo.note("prompts"));
        self.show("the analyzer's prompts", &prompts);
    }

    /// What a run has recorded since this was last shown.
    pub(super) fn state(&mut self) {
        for name in ["prd.json", "plan.json", "baseline", "progress.log"] {
            self.state_files(name);
        }
    }

    /// The names of the files in the state folder.
    pub(super) fn state_listing(&mut self) {
        // Two reports of one second get a number, so only their kind is steady.
        let list = "find . -type f | sed 's,reports/.*[.],reports/*.,' | LC_ALL=C sort";
        let names = self.repo.sh(&format!("cd {STATE}; {list}"));
        self.show(STATE, &names);
    }

    /// Every command that reads a run. Of the page, the sections that show verdicts.
    pub(super) fn reports(&mut self) {
        self.zurdo("report prd.md --format json");
        self.reports_for_people();
        self.zurdo("review prd.md --format json");
        self.zurdo("verify prd.md");
        self.zurdo("state list");
    }

    pub(super) fn reports_for_people(&mut self) {
        self.zurdo("report prd.md --format md");
        self.zurdo("report prd.md --format junit");
        self.page_without(
            "(?s)\\A.*?<main>\n|</main>.*\
             |<section id=\"(graph|timeline|cost|changes)\">.*?</section>\n",
        );
    }

    pub(super) fn whole_page(&mut self) {
        self.page_without("(?s)<style>.*?</style>\n");
    }

    fn page_without(&mut self, pattern: &str) {
        let args = "report prd.md --format html";
        let ran = self.repo.zurdo(args);
        let page = Regex::new(pattern).unwrap().replace_all(&ran.stdout, "");
        self.show_ran(&format!("zurdo {args}"), &ran, &page);
    }

    /// Prompts share most of their paragraphs. One that differs at all is shown whole again.
    fn without_repeats(&mut self, text: &str) -> String {
        // The length of the temporary path must not decide which lines are long.
        let text = text.replace(self.scratch(), "[scratch]");
        let mut shorter = String::new();
        for line in text.split_inclusive('\n') {
            if line.len() > LONG_LINE && !self.long_lines.insert(line.to_owned()) {
                shorter.extend(line.chars().take(START_OF_A_REPEAT));
                shorter += "[as above]\n";
            } else {
                shorter += line;
            }
        }
        shorter
    }

    fn scratch(&self) -> &str {
        self.repo.root.parent().unwrap().to_str().unwrap()
    }

    /// Compares the transcript with `snapshots/NAME.snap`.
    pub(super) fn assert_matches(mut self, name: &str) {
        // Or blank lines at the end of the last section would be trimmed.
        self.show("end", "");
        let mut settings = insta::Settings::clone_current();
        settings.set_prepend_module_to_snapshot(false);
        settings.set_omit_expression(true);
        for (pattern, replacement) in filters::for_folder(self.scratch()) {
            settings.add_filter(&pattern, replacement);
        }
        settings.bind(|| insta::assert_snapshot!(name, self.transcript));
    }
}

/// Indented JSON with each run of plain values on one line, which halves its size.
pub(super) fn folded(text: &str) -> String {
    static PLAIN_LINES: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r#"(?m)(^ +".*[^\[{\n]\n)+"#).unwrap());
    if !text.starts_with("{\n") {
        return text.to_owned();
    }
    let on_one_line = |run: &Captures| {
        let indent = " ".repeat(run[0].len() - run[0].trim_start().len());
        let values: Vec<&str> = run[0].lines().map(str::trim_start).collect();
        format!("{indent}{}\n", values.join(" "))
    };
    PLAIN_LINES.replace_all(text, on_one_line).into_owned()
}
