//! What a structural hint's result keeps of the index's answer.

use std::fmt;

use serde::{Deserialize, Serialize};
use zurdo_index::{Link, Occurrence, Symbol};

const SITES_KEPT: usize = 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Finding {
    /// `None` if it was not resolved.
    pub symbol: Option<FoundSymbol>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<FoundSymbol>,
    /// How many occurrences surely bind to it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sure: Option<usize>,
    /// How many more might.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub possible: Option<usize>,
    /// The first of the sure ones, as `file:line:column`.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub sites: Vec<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct FoundSymbol {
    pub kind: String,
    pub name: String,
    pub file: String,
    pub line: u32,
    pub column: u32,
    pub end_line: u32,
    pub end_column: u32,
}

impl Finding {
    pub(super) fn of(symbol: &Symbol) -> Self {
        Self {
            symbol: Some(symbol.into()),
            ..Self::default()
        }
    }

    pub(super) fn with_sites(self, found: &[Occurrence]) -> Self {
        let sure = || found.iter().filter(|site| site.link == Link::Sure);
        Self {
            sure: Some(sure().count()),
            possible: Some(
                found
                    .iter()
                    .filter(|site| matches!(site.link, Link::Possible(_)))
                    .count(),
            ),
            sites: sure()
                .take(SITES_KEPT)
                .map(|site| format!("{}:{}", site.file, site.position))
                .collect(),
            ..self
        }
    }
}

impl From<&Symbol> for FoundSymbol {
    fn from(
        Symbol {
            kind,
            name,
            file,
            start,
            end,
            ..
        }: &Symbol,
    ) -> Self {
        let (kind, name, file) = (kind.to_string(), name.clone(), file.clone());
        Self {
            kind,
            name,
            file,
            line: start.line,
            column: start.column,
            end_line: end.line,
            end_column: end.column,
        }
    }
}

impl fmt::Display for FoundSymbol {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(
            f,
            "{} `{}` at {}:{}:{}",
            self.kind, self.name, self.file, self.line, self.column
        )
    }
}
