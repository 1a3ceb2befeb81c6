//! One thing that a gate has to say. The prompt, the terminal and the reports all loop over these.

use serde::{Deserialize, Serialize};
use zurdo_checks::HintResult;

#[derive(Clone, Debug, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The name of the gate that found it. A cause has none of its own.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub gate: String,
    pub status: FindingStatus,
    /// What was checked, whatever came of it. A JUnit case has this name.
    pub name: String,
    /// One line that says what came of it.
    pub heading: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<Detail>,
    /// Findings that explain this one.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub causes: Vec<Finding>,
    /// For a hidden check: the name of the file, in the hidden folder, that holds its causes.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub(crate) sealed_in: Option<String>,
    #[serde(skip)]
    pub(crate) position: Position,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum FindingStatus {
    Passed,
    Failed,
    /// The gate had nothing to judge.
    Skipped,
    /// It fails nothing, but a person has to look at it.
    Doubt,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Detail {
    /// What a command printed. Its end matters most.
    Output(String),
    /// Paths or the like. The first ones matter most.
    Items(Vec<String>),
    Hint(Box<HintResult>),
    /// Part of a unified diff. Its start matters most.
    Diff(String),
    /// Text for a prompt.
    Markdown(String),
}

/// Where a finding goes among the others. In a prompt, the first ones precede the task itself, and
/// the last ones are part of the feedback on the hints.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Position {
    First,
    #[default]
    Middle,
    Last,
}

impl Finding {
    pub(crate) fn new(passed: bool, heading: impl Into<String>) -> Self {
        let heading = heading.into();
        Self {
            gate: String::new(),
            status: if passed {
                FindingStatus::Passed
            } else {
                FindingStatus::Failed
            },
            name: heading.clone(),
            heading,
            detail: None,
            causes: Vec::new(),
            sealed_in: None,
            position: Position::Middle,
        }
    }

    /// A finding whose heading is `name`, followed by `outcome`.
    pub fn named(passed: bool, name: &str, outcome: &str) -> Self {
        Self {
            name: name.to_owned(),
            ..Self::new(passed, format!("{name}{outcome}"))
        }
    }

    pub(crate) fn skipped(heading: &str) -> Self {
        Self {
            status: FindingStatus::Skipped,
            ..Self::new(true, heading)
        }
    }

    pub(crate) fn into_doubt(self) -> Self {
        Self {
            status: FindingStatus::Doubt,
            ..self
        }
    }

    /// A red finding for a prompt, whose text is `paragraphs`.
    pub(crate) fn section(heading: impl Into<String>, paragraphs: &[String]) -> Self {
        Self::new(false, heading).with(Detail::Markdown(paragraphs.join("\n\n")))
    }

    /// `label` goes before the hint.
    pub fn of_hint(label: &str, result: &HintResult) -> Self {
        let name = format!("{label}{}", result.hint);
        let outcome = if result.passed {
            String::new()
        } else {
            format!(" ({})", result.reason())
        };
        Self::named(result.passed, &name, &outcome).with(Detail::Hint(Box::new(result.clone())))
    }

    pub fn with(self, detail: Detail) -> Self {
        Self {
            detail: Some(detail),
            ..self
        }
    }

    pub(crate) fn found_by(self, gate: &str) -> Self {
        Self {
            gate: gate.to_owned(),
            ..self
        }
    }

    pub(crate) fn because(self, causes: Vec<Self>) -> Self {
        Self { causes, ..self }
    }

    pub(crate) fn at(self, position: Position) -> Self {
        Self { position, ..self }
    }

    pub fn is_red(&self) -> bool {
        self.status == FindingStatus::Failed
    }

    pub fn is_doubt(&self) -> bool {
        self.status == FindingStatus::Doubt
    }

    /// The detail as plain lines.
    pub fn text(&self) -> String {
        match &self.detail {
            None => String::new(),
            Some(Detail::Output(text) | Detail::Diff(text) | Detail::Markdown(text)) => {
                text.clone()
            }
            Some(Detail::Items(items)) => items.join("\n"),
            Some(Detail::Hint(result)) => result.output(),
        }
    }
}
