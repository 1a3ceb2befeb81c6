//! The lenses that check or run a task. Their commands are the editor's, so the server runs nothing.

use serde::de::IgnoredAny;
use serde_json::{Value, json};
use zurdo_compiler::Span;

use super::server::{Refusal, Subject};

/// The title of each lens, and the editor's command for it.
const LENSES: [(&str, &str); 2] = [("Check", "zurdo.check"), ("Run", "zurdo.run")];

/// Whether the editor lists the commands in its `initializationOptions`. In any other editor a lens
/// would do nothing.
pub(super) fn are_understood(options: &Value) -> bool {
    let Some(commands) = options["commands"].as_array() else {
        return false;
    };
    LENSES
        .iter()
        .all(|(_, name)| commands.contains(&json!(name)))
}

pub(super) fn lenses(mut subject: Subject<'_>, _: IgnoredAny) -> Result<Vec<Value>, Refusal> {
    let document = subject.document;
    let mut places = Vec::new();
    for (id, heading) in subject.editor().task_headings() {
        places.push((Some(id), heading));
    }
    if places.len() > 1 {
        places.insert(0, (None, Span { start: 0, end: 0 }));
    }

    let mut lenses = Vec::new();
    for (task, span) in places {
        let target = json!({
            "uri": document.uri,
            "root": document.root.to_string_lossy(),
            "prd": document.name(),
            "task": task,
        });
        for (title, command) in LENSES {
            let title = match task {
                Some(_) => title.to_owned(),
                None => format!("{title} all tasks"),
            };
            lenses.push(json!({
                "range": document.range(span),
                "command": {"title": title, "command": command, "arguments": [target]},
            }));
        }
    }
    Ok(lenses)
}
