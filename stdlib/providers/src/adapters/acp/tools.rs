//! An agent's tool calls. It tells of each in several messages, and any of them may add a detail.

use std::collections::VecDeque;
use std::path::PathBuf;

use agent_client_protocol_schema::v1::{
    ContentBlock, ToolCallContent, ToolCallStatus, ToolCallUpdate, ToolCallUpdateFields, ToolKind,
};
use zurdo_host::first_bytes;

use crate::event::{Event, Step};

/// These keep an agent whose calls never end, or are huge, from filling memory.
const MAX_OPEN_CALLS: usize = 100;
const MAX_PATHS: usize = 64;
const MAX_TEXT_BYTES: usize = 4096;

#[derive(Default)]
pub(super) struct Tools(VecDeque<Tool>);

#[derive(Default)]
pub(super) struct Tool {
    id: String,
    kind: ToolKind,
    title: String,
    pub(super) paths: Vec<PathBuf>,
    /// It names more paths, or longer ones, than are kept.
    pub(super) has_unlisted_paths: bool,
    is_shown: bool,
    was_denied: bool,
}

impl Tools {
    /// The call that `update` is about, with what the update adds.
    pub(super) fn learn(&mut self, update: &ToolCallUpdate) -> &mut Tool {
        let id = first_bytes(&update.tool_call_id.0, MAX_TEXT_BYTES);
        let known = self.0.iter().position(|tool| tool.id == id);
        let mut tool = known.and_then(|at| self.0.remove(at)).unwrap_or_default();
        id.clone_into(&mut tool.id);
        tool.add(&update.fields);
        self.0.truncate(MAX_OPEN_CALLS);
        self.0.push_front(tool);
        &mut self.0[0]
    }

    /// A call is shown once it starts, since its details may come after its first mention.
    pub(super) fn update(&mut self, update: &ToolCallUpdate) -> Vec<Event> {
        let tool = self.learn(update);
        let status = update.fields.status.unwrap_or_default();
        if status == ToolCallStatus::Pending {
            return Vec::new();
        }
        let mut events = Vec::from_iter(tool.step());
        if matches!(status, ToolCallStatus::Completed | ToolCallStatus::Failed) {
            if tool.kind == ToolKind::Execute && !tool.was_denied {
                events.push(Event::CommandEnded {
                    command: tool.title.clone(),
                    error: (status == ToolCallStatus::Failed).then(|| output(&update.fields)),
                });
            }
            self.0.pop_front();
        }
        events
    }
}

impl Tool {
    pub(super) fn changes_files(&self) -> bool {
        matches!(
            self.kind,
            ToolKind::Edit | ToolKind::Delete | ToolKind::Move
        )
    }

    /// `None` if the call has been shown already.
    pub(super) fn step(&mut self) -> Option<Event> {
        if std::mem::replace(&mut self.is_shown, true) {
            return None;
        }
        let step = match self.paths.first() {
            Some(path) if self.changes_files() => Step::Edit(path.to_string_lossy().into_owned()),
            _ => Step::Tool {
                name: self.kind_name().to_owned(),
                detail: self.title.clone(),
            },
        };
        Some(Event::Step(step))
    }

    pub(super) fn deny(&mut self) -> Event {
        self.is_shown = true;
        self.was_denied = true;
        Event::Step(Step::Denied(self.kind_name().to_owned()))
    }

    fn kind_name(&self) -> &'static str {
        match self.kind {
            ToolKind::Read => "read",
            ToolKind::Edit => "edit",
            ToolKind::Delete => "delete",
            ToolKind::Move => "move",
            ToolKind::Search => "search",
            ToolKind::Execute => "shell",
            ToolKind::Think => "think",
            ToolKind::Fetch => "fetch",
            _ => "tool",
        }
    }

    fn add(&mut self, fields: &ToolCallUpdateFields) {
        // opencode asks about an edit's folder under the kind `other`.
        if let Some(kind) = fields.kind.filter(|kind| *kind != ToolKind::Other) {
            self.kind = kind;
        }
        if let Some(title) = &fields.title {
            first_bytes(title, MAX_TEXT_BYTES).clone_into(&mut self.title);
        }
        let mut paths = Vec::from_iter(fields.locations.iter().flatten().map(|it| &it.path));
        for content in fields.content.iter().flatten() {
            if let ToolCallContent::Diff(diff) = content {
                paths.push(&diff.path);
            }
        }
        for path in paths {
            if self.paths.contains(path) {
                continue;
            }
            if self.paths.len() < MAX_PATHS && path.as_os_str().len() <= MAX_TEXT_BYTES {
                self.paths.push(path.clone());
            } else {
                self.has_unlisted_paths = true;
            }
        }
    }
}

fn output(fields: &ToolCallUpdateFields) -> String {
    let mut output = String::new();
    for content in fields.content.iter().flatten() {
        if let ToolCallContent::Content(content) = content
            && let ContentBlock::Text(text) = &content.content
        {
            output.push_str(&text.text);
        }
    }
    output
}
