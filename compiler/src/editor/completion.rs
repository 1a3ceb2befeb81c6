//! What may be typed next in a PRD, judged from the line up to the cursor.

use indexmap::IndexSet;
use zurdo_grammar::{Group, bracket_groups, loose_entry};

use super::Editor;
use crate::lower::{FORMS, Form, Kind, METHODS, SYMBOL_KINDS};
use crate::parse::Key;
use crate::resolve::Placed;
use crate::{Span, Tree, db, lints};

const MAX_PATHS: usize = 1000;

const TASK_SNIPPET: &str = "## Task: task-${1:id} — ${2:Title}\n**Effort**: ${3:medium}\n**Depends-on**: [${4}]\n\n\
                            ### Description\n${5:What to do.}\n\n### Acceptance Criteria\n\
                            - [ ] ${6:it works} [shell: ${7:command}]\n";

const EVERY_TASK_SNIPPET: &str =
    "## Every Task\n\n- [ ] ${1:the linter passes} [shell: ${2:command}]\n";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CompletionKind {
    Key,
    Value,
    Id,
    Keyword,
    File,
    Folder,
    Symbol,
    /// Its text has `${1:placeholders}`.
    Snippet,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Completion {
    pub kind: CompletionKind,
    pub label: String,
    pub detail: String,
    pub text: String,
    /// What has been typed of it. It ends at the cursor.
    pub replaces: Span,
}

impl Completion {
    pub(super) fn new(kind: CompletionKind, label: impl Into<String>, replaces: Span) -> Self {
        let label = label.into();
        Self {
            kind,
            text: label.clone(),
            label,
            detail: String::new(),
            replaces,
        }
    }

    pub(super) fn inserting(self, text: impl Into<String>) -> Self {
        Self {
            text: text.into(),
            ..self
        }
    }

    fn described(self, detail: &str) -> Self {
        Self {
            detail: crate::text::excerpt(detail),
            ..self
        }
    }
}

impl<'a> Editor<'a> {
    /// All that fits at `offset`. The editor narrows the list down by what has been typed.
    pub fn completions(&self, offset: usize) -> Vec<Completion> {
        let line = self.line_up_to(offset);
        let (typed, task) = (line.of(self.source.text()), self.task_at(offset));
        if typed
            .trim_start_matches(['<', '!', '-', '#', ' '])
            .starts_with("zurdo: allow ")
        {
            return self.words(CompletionKind::Keyword, lints::family_names(), line);
        }
        if self.is_config() {
            return self
                .hint_completions(None, line)
                .unwrap_or_else(|| self.config_completions(line));
        }
        if let Some(task) = task
            && let Some(entry) = loose_entry(self.source.text(), line)
            && let Some(key) = Key::named(entry.key.of(self.source.text()))
        {
            return self.value_completions(task, key, Span::new(entry.label.end, offset));
        }
        self.hint_completions(task, line)
            .unwrap_or_else(|| self.line_completions(line))
    }

    /// The run of characters before the end of `span` that are not `edges`.
    pub(super) fn last_word(&self, span: Span, edges: &[char]) -> Span {
        let word = span
            .of(self.source.text())
            .rsplit(edges)
            .next()
            .unwrap_or_default()
            .trim_start();
        Span::new(span.end - word.len(), span.end)
    }

    pub(super) fn words<T: Into<String>>(
        &self,
        kind: CompletionKind,
        words: impl IntoIterator<Item = T>,
        typed: Span,
    ) -> Vec<Completion> {
        let word = self.last_word(typed, &[' ', ',', '[', ':', '：']);
        words
            .into_iter()
            .map(|label| Completion::new(kind, label, word))
            .collect()
    }

    /// Metadata keys, and a new task.
    fn line_completions(&self, line: Span) -> Vec<Completion> {
        let typed = line.of(self.source.text());
        let mut found = Vec::new();
        if let Some(&(start, chunk)) = self
            .chunk_at(line.end)
            .filter(|(_, chunk)| chunk.key(self.db).is_some())
            && typed
                .trim_start_matches('*')
                .chars()
                .all(|c| c.is_ascii_alphabetic() || c == '-')
            && start < line.start
            && !self.source.text()[start..line.start].contains("###")
        {
            let given = &db::parse_task(self.db, chunk).metadata;
            found.extend(
                Key::all()
                    .filter(|key| given.iter().all(|entry| entry.key != *key))
                    .map(|key| {
                        Completion::new(CompletionKind::Key, key.as_str(), line)
                            .inserting(format!("**{}**: ", key.as_str()))
                    }),
            );
        }
        if ["## task", "task"]
            .iter()
            .any(|start| start.starts_with(&typed.to_ascii_lowercase()))
        {
            let text = TASK_SNIPPET.replace('\n', self.source.line_ending());
            found.push(
                Completion::new(CompletionKind::Snippet, "Task", line)
                    .inserting(text)
                    .described("A new task"),
            );
        }
        let is_above_tasks = self.tasks().next().is_none_or(|it| line.start < it.offset);
        if is_above_tasks
            && typed.starts_with('#')
            && "## every task".starts_with(&typed.to_ascii_lowercase())
        {
            let text = EVERY_TASK_SNIPPET.replace('\n', self.source.line_ending());
            found.push(
                Completion::new(CompletionKind::Snippet, "## Every Task", line)
                    .inserting(text)
                    .described("Criteria that are checked after each task's own"),
            );
        }
        found
    }

    fn value_completions(&self, task: Placed<'a>, key: Key, value: Span) -> Vec<Completion> {
        let config = self.config().cloned().unwrap_or_default();
        let word = self.last_word(value, &[' ', ',', '[']);
        match key {
            Key::Effort => {
                let provider = config.providers_for(&task.lowered.task)[0];
                let efforts = config.effort_map.get(&provider.name).into_iter().flatten();
                efforts
                    .map(|(label, model)| {
                        Completion::new(CompletionKind::Value, label, word).described(model)
                    })
                    .collect()
            }
            Key::DependsOn if value.of(self.source.text()).contains(']') => Vec::new(),
            Key::DependsOn => {
                let is_listed = |id: &str| {
                    task.lowered
                        .dependencies
                        .iter()
                        .any(|name| name.text == id && task.place(name.span).start != word.start)
                };
                let others = self
                    .tasks()
                    .filter(|other| other.offset != task.offset)
                    .map(|other| &other.lowered.task);
                let wanted = others
                    .filter(|other| !other.id.as_str().is_empty() && !is_listed(other.id.as_str()));
                wanted
                    .map(|it| {
                        Completion::new(CompletionKind::Id, it.id.as_str(), word)
                            .described(&it.title)
                    })
                    .collect()
            }
            Key::Frozen | Key::MayChange => self.paths(self.last_word(value, &[','])),
            Key::Services => self.words(
                CompletionKind::Value,
                config.verification.services.iter().map(|it| &it.name),
                value,
            ),
            Key::Agent => {
                let names = config.providers.keys();
                let usable = names.filter(|name| config.effort_map.contains_key(*name));
                self.words(CompletionKind::Value, usable, value)
            }
            Key::AlwaysRun => self.words(CompletionKind::Value, ["true", "false"], value),
            Key::Coverage => self.words(CompletionKind::Value, ["exempt"], value),
            Key::MaxAttempts | Key::AgentTimeout | Key::Skills | Key::Category => Vec::new(),
        }
    }

    /// `None` unless the cursor is in a bracket that may be a hint's.
    fn hint_completions(&self, task: Option<Placed<'a>>, line: Span) -> Option<Vec<Completion>> {
        let inside = match self.open_hint(line)? {
            (Some(kind), payload) => return Some(self.payload_completions(task, kind, payload)),
            (None, inside) => inside,
        };
        let kind = |form: &Form| {
            let text = if form.takes_payload() {
                format!("{}: ", form.name)
            } else {
                form.name.to_owned()
            };
            Completion::new(CompletionKind::Keyword, form.name, inside)
                .inserting(text)
                .described(form.payload)
        };
        let is_word = inside
            .of(self.source.text())
            .chars()
            .all(|c| c.is_ascii_alphabetic() || c == '-');
        is_word.then(|| FORMS.iter().map(kind).collect())
    }

    /// The hint that is open at the end of `line`: its kind and its payload so far, or else all that is in its bracket.
    pub(super) fn open_hint(&self, line: Span) -> Option<(Option<Kind>, Span)> {
        let typed = line.of(self.source.text());
        let mut open = bracket_groups(typed)
            .ok()?
            .into_iter()
            .filter(|group| !group.closed);
        let form =
            |group: &Group| Form::named(group.head.filter(|head| head.has_colon)?.kind.of(typed));
        let group = open
            .clone()
            .find(|group| form(group).is_some())
            .or(open.next_back())?;
        let lead = &typed[..group.span.start];
        let is_hint = match self.is_config() {
            true => lead.contains("hint"),
            // The first bracket of a list item is its checkbox.
            false => {
                self.criteria_at(line.end).is_some()
                    && !matches!(lead.trim(), "-" | "*" | "+")
                    && lead.starts_with([' ', '\t', '-', '*', '+'])
            }
        };
        let inside = is_hint.then(|| Span::new(line.start + group.span.start + 1, line.end))?;
        let Some(form) = form(&group) else {
            return Some((None, inside));
        };
        let payload = inside
            .of(self.source.text())
            .split_once([':', '：'])?
            .1
            .trim_start();
        Some((
            Some(form.kind),
            Span::new(line.end - payload.len(), line.end),
        ))
    }

    pub(super) fn line_up_to(&self, offset: usize) -> Span {
        Span::new(
            self.source
                .line(self.source.line_index(offset))
                .start
                .min(offset),
            offset,
        )
    }

    fn payload_completions(
        &self,
        task: Option<Placed<'a>>,
        kind: Kind,
        payload: Span,
    ) -> Vec<Completion> {
        let typed = payload.of(self.source.text());
        let clause = typed.rsplit(" within ").next().unwrap_or(typed);
        let after_in = |text: &str| {
            Some(Span::new(
                payload.end - text.rsplit_once(" in ")?.1.len(),
                payload.end,
            ))
        };
        match kind {
            Kind::Shell | Kind::Http
                if typed.contains("${")
                    && !typed
                        .rsplit("${")
                        .next()
                        .unwrap_or_default()
                        .contains(['}', ' ']) =>
            {
                self.ports(self.last_word(payload, &['{']))
            }
            Kind::Http if typed.contains(' ') => self.request_words(payload),
            Kind::FileExists | Kind::FileAbsent => self.paths(payload),
            Kind::Grep | Kind::NoGrep => {
                after_in(typed).map_or(Vec::new(), |path| self.paths(path))
            }
            Kind::Symbol | Kind::References | Kind::Callers if !clause.contains(' ') => self.words(
                CompletionKind::Keyword,
                SYMBOL_KINDS.map(|(name, _)| name),
                payload,
            ),
            Kind::Symbol | Kind::References | Kind::Callers => {
                after_in(clause).map_or(Vec::new(), |path| self.paths(path))
            }
            Kind::Http => self.words(CompletionKind::Keyword, METHODS, payload),
            Kind::Proves => {
                let word = self.last_word(payload, &[' ', ',']);
                let requirements = task.iter().flat_map(|task| &task.lowered.task.requirements);
                requirements
                    .map(|it| {
                        Completion::new(CompletionKind::Id, it.id.as_str(), word)
                            .described(&it.text)
                    })
                    .collect()
            }
            Kind::Shell | Kind::Manual | Kind::Temporary => Vec::new(),
        }
    }

    /// The files and folders in the folder that `typed` has reached.
    fn paths(&self, typed: Span) -> Vec<Completion> {
        let path = typed.of(self.source.text());
        let (folder, begun) = path.rsplit_once('/').unwrap_or(("", path));
        let Ok(folder) = crate::RepoPath::new(if folder.is_empty() && !path.starts_with('/') {
            "."
        } else {
            folder
        }) else {
            return Vec::new();
        };
        let folder = if folder.as_str() == "." {
            ""
        } else {
            folder.as_str()
        };
        let files = self.around.files(folder).unwrap_or_default();
        let inside = files
            .iter()
            .filter_map(|file| file.as_str().strip_prefix(folder))
            .map(|rest| rest.trim_start_matches('/'));
        let mut names: IndexSet<_> = inside
            .filter_map(|rest| rest.split_inclusive('/').next())
            .collect();
        if names.len() > MAX_PATHS {
            names.retain(|name| name.starts_with(begun));
        }
        let completion = |name: &str| {
            let kind = if name.ends_with('/') {
                CompletionKind::Folder
            } else {
                CompletionKind::File
            };
            Completion::new(kind, name, Span::new(typed.end - begun.len(), typed.end))
        };
        names
            .into_iter()
            .filter(|name| !name.contains(char::is_control))
            .take(MAX_PATHS)
            .map(completion)
            .collect()
    }
}
