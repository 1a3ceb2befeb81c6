//! Lessons: short rules about a repository, and when one concerns a task.

use indexmap::IndexSet;
use regex::Regex;
use serde::{Deserialize, Serialize};
use zurdo_grammar::shell;

use crate::lower::FORMS;
use crate::{
    Check, FailureReason, FileCheck, Glob, Hint, Invocation, RepoPath, Target, Task, lints, text,
};

/// One part in common is chance: nearly every task has a `shell` hint.
const PARTS_NEEDED: usize = 2;
/// Commands that say nothing of what a hint is about.
const GLUE: [&str; 10] = [
    "cd", "export", "set", "source", ".", "test", "[", "echo", "mkdir", "rm",
];
const PREFIXES_KEPT: usize = 5;

#[derive(Clone, Debug)]
pub struct Lesson {
    /// From the repository's root.
    pub path: String,
    pub cue: Cue,
    pub body: String,
    /// With one, the lesson is a rule for a PRD's author, and no agent is shown it.
    pub obligation: Option<Obligation>,
}

/// A lesson's `match` table.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Cue {
    pub hint_types: Vec<String>,
    pub failure_reasons: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command_head: Option<String>,
    pub path_prefixes: Vec<String>,
}

#[derive(Clone, Debug)]
pub struct Obligation {
    pub scope: ObligationScope,
    pub criterion_matching: Regex,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ObligationScope {
    Prd,
    Task,
}

/// What a task declares, or what failed in an attempt, in the terms of a [`Cue`].
#[derive(Clone, Debug, Default)]
pub struct Situation {
    hint_types: IndexSet<String>,
    failure_reasons: IndexSet<String>,
    /// The most telling first.
    commands: IndexSet<String>,
    paths: IndexSet<String>,
}

impl Situation {
    pub fn declared_by(task: &Task) -> Self {
        let mut situation = Self::default();
        task.hints().for_each(|hint| situation.add_hint(hint));
        situation.paths.extend(task.frozen.iter().map(fixed_start));
        situation
    }

    pub fn add_hint(&mut self, hint: &Hint) {
        self.hint_types.insert(hint.kind().to_owned());
        match &hint.check {
            Check::Shell { command, .. } => self.add_script(command),
            Check::File(FileCheck::Exists(path) | FileCheck::Absent(path)) => {
                self.add_path(path.as_str())
            }
            Check::File(FileCheck::Grep(search) | FileCheck::NoGrep(search)) => {
                match &search.target {
                    Target::File(path) => self.add_path(path.as_str()),
                    Target::Glob(glob) => self.add_path(&fixed_start(glob)),
                }
            }
            Check::Structural(check) => check.files().for_each(|path| self.add_path(path.as_str())),
            Check::Http(_) | Check::Manual => {}
        }
    }

    pub fn add_failure_reason(&mut self, reason: &str) {
        self.failure_reasons.insert(reason.to_owned());
    }

    pub fn add_path(&mut self, path: &str) {
        self.paths.insert(path.to_owned());
    }

    fn add_script(&mut self, script: &str) {
        let pipelines = shell::parse(script);
        let commands = lints::commands(&pipelines);
        let mut invocations: Vec<Invocation> = commands
            .iter()
            .filter_map(|it| Invocation::of(it))
            .collect();
        invocations.sort_by_key(|it| (it.runner().is_none(), GLUE.contains(&it.program)));
        self.commands
            .extend(invocations.iter().map(|it| it.program.to_owned()));
        // As typed too, so that `uv run pytest` answers to both names.
        self.commands.extend(
            commands
                .iter()
                .filter_map(|it| Some(it.words().first()?.text.clone())),
        );

        let words = commands
            .iter()
            .flat_map(|command| command.words())
            .filter(|word| word.is_literal);
        let paths = words
            .map(|word| word.text.as_str())
            .filter(|word| looks_like_a_path(word));
        for (word, path) in paths.filter_map(|word| Some((word, RepoPath::new(word).ok()?))) {
            self.add_path(&format!(
                "{path}{}",
                if word.ends_with('/') { "/" } else { "" }
            ));
        }
    }
}

fn looks_like_a_path(word: &str) -> bool {
    let has_extension = word
        .rsplit_once('.')
        .is_some_and(|(_, end)| end.starts_with(char::is_alphabetic));
    (word.contains('/') || has_extension)
        && !word.starts_with('-')
        && !word.contains([' ', '='])
        && !word.contains("://")
}

/// What every path that `glob` covers starts with.
fn fixed_start(glob: &Glob) -> String {
    match glob.literal_prefix() {
        _ if !glob.has_wildcards() => glob.as_str().to_owned(),
        "" => String::new(),
        folder => format!("{folder}/"),
    }
}

impl Cue {
    /// The cue that recognises `situation` again.
    pub fn of(situation: &Situation) -> Self {
        let folder = |path: &String| {
            path.rfind('/')
                .map_or(path.clone(), |slash| path[..=slash].to_owned())
        };
        let folders: IndexSet<String> = situation
            .paths
            .iter()
            .map(folder)
            .filter(|it| !it.is_empty())
            .collect();
        Self {
            hint_types: situation.hint_types.iter().cloned().collect(),
            failure_reasons: situation.failure_reasons.iter().cloned().collect(),
            command_head: situation.commands.first().cloned(),
            path_prefixes: folders.into_iter().take(PREFIXES_KEPT).collect(),
        }
    }

    /// Whether it has enough parts ever to match.
    pub fn can_match(&self) -> bool {
        let lists = [&self.hint_types, &self.failure_reasons, &self.path_prefixes];
        lists.iter().filter(|list| !list.is_empty()).count() + self.command_head.iter().len()
            >= PARTS_NEEDED
    }

    /// Why one of its lists can never fit. One known name is enough, since another tool may have written the others.
    pub fn misspelling(&self) -> Option<String> {
        let is_hint = |name: &String| FORMS.iter().any(|form| plain(form.name) == plain(name));
        let is_reason = |name: &String| {
            FailureReason::ALL
                .iter()
                .any(|reason| plain(reason.as_str()) == plain(name))
        };
        let unknown = |names: &[String], is_known: &dyn Fn(&String) -> bool| {
            names
                .first()
                .filter(|_| !names.iter().any(is_known))
                .map(|name| text::excerpt(name).to_string())
        };
        let of_hints = unknown(&self.hint_types, &is_hint).map(|name| {
            format!(
                "`{name}` is no hint type: {}",
                text::suggest(&name, FORMS.map(|form| form.name))
            )
        });
        let reasons = FailureReason::ALL.map(FailureReason::as_str);
        of_hints.or(unknown(&self.failure_reasons, &is_reason).map(|name| {
            format!(
                "`{name}` is no failure reason: {}",
                text::suggest(&name, reasons)
            )
        }))
    }

    /// The names of the parts that overlap, a point each. `None` if they are too few for a match.
    pub fn overlap(&self, situation: &Situation) -> Option<Vec<&'static str>> {
        let shares = |own: &[String], theirs: &IndexSet<String>| {
            own.iter()
                .any(|name| theirs.iter().any(|other| plain(name) == plain(other)))
        };
        let covers = |prefix: &String| {
            let prefix = prefix
                .trim_start_matches("./")
                .split('*')
                .next()
                .unwrap_or_default();
            situation
                .paths
                .iter()
                .any(|path| format!("{path}/").starts_with(prefix))
        };
        let starts = |head: &String| {
            [head, head.split(' ').next().unwrap_or_default()]
                .iter()
                .any(|it| situation.commands.contains(*it))
        };
        let parts = [
            (
                "hint_types",
                shares(&self.hint_types, &situation.hint_types),
            ),
            (
                "failure_reasons",
                shares(&self.failure_reasons, &situation.failure_reasons),
            ),
            (
                "command_head",
                self.command_head.as_ref().is_some_and(starts),
            ),
            ("path_prefixes", self.path_prefixes.iter().any(covers)),
        ];
        let overlap: Vec<_> = parts
            .into_iter()
            .filter(|(_, overlaps)| *overlaps)
            .map(|(name, _)| name)
            .collect();
        (overlap.len() >= PARTS_NEEDED).then_some(overlap)
    }
}

/// `no-grep`, `no_grep` and `NoGrep` are one name.
fn plain(name: &str) -> String {
    name.replace(['-', '_'], "").to_lowercase()
}

impl Obligation {
    pub(crate) fn is_met_by(&self, task: &Task) -> bool {
        let texts = task.criteria.iter().map(|criterion| &criterion.text);
        texts
            .chain(task.hints().map(|hint| &hint.source))
            .any(|text| self.criterion_matching.is_match(text))
    }
}
