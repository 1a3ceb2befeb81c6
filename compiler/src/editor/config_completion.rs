//! What may be typed next in the config: a table, a key of the current table, or one of a key's values.

use super::{Completion, CompletionKind, Editor};
use crate::Span;
use crate::config::keys::{self, ANY_NAME, KEYS, Shape};

impl Editor<'_> {
    pub(super) fn config_completions(&self, line: Span) -> Vec<Completion> {
        let typed = line.of(self.source.text()).trim_start();
        let whole = Span::new(line.end - typed.len(), line.end);
        if typed.starts_with('[') {
            let name = self.last_word(whole, &['[']);
            let is_array = typed.starts_with("[[");
            let tables = KEYS
                .iter()
                .filter(|(_, key)| key.shape == Some(Shape::Table) && key.is_array == is_array);
            return tables
                .map(|(path, _)| Completion::new(CompletionKind::Key, path, name))
                .collect();
        }
        let headers = self.source.text()[..line.start]
            .lines()
            .rev()
            .map(str::trim_start);
        let table = headers
            .filter(|line| line.starts_with('['))
            .find_map(|line| line.trim_start_matches('[').split(']').next());
        let table = table.unwrap_or_default();
        let mut own = KEYS
            .iter()
            .filter_map(|(path, key)| Some((keys::name_within(path, table)?, key)));
        let Some((name, _)) = typed.split_once('=') else {
            let settings =
                own.filter(|(name, key)| *name != ANY_NAME && key.shape != Some(Shape::Table));
            let completion = |name| {
                Completion::new(CompletionKind::Key, name, whole).inserting(format!("{name} = "))
            };
            return settings
                .filter(|_| !typed.starts_with('#'))
                .map(|(name, _)| completion(name))
                .collect();
        };
        let value = self.last_word(whole, &[' ', '=', '[', ',', '"', '\'']);
        let quote = if self.source.text()[..value.start].ends_with(['"', '\'']) {
            ""
        } else {
            "\""
        };
        match own
            .find(|(known, _)| *known == name.trim())
            .and_then(|(_, key)| key.shape.as_ref())
        {
            Some(Shape::Boolean) => ["true", "false"]
                .map(|it| Completion::new(CompletionKind::Value, it, value))
                .to_vec(),
            Some(Shape::Choice(choices)) => {
                let quoted = |it| {
                    Completion::new(CompletionKind::Value, it, value)
                        .inserting(format!("{quote}{it}{quote}"))
                };
                choices.iter().map(quoted).collect()
            }
            _ => Vec::new(),
        }
    }
}
