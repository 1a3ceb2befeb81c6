//! A lesson's file: YAML front matter, and then its text.

use std::collections::BTreeMap;

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use regex::RegexBuilder;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use zurdo_compiler::{Cue, LESSONS_FOLDER, Lesson, Obligation, ObligationScope};

use super::Entry;
use crate::model::{NewLesson, Source};
use crate::{Project, Result, user_files};

const SCHEMA: u64 = 1;
const EDGE: &str = "---";

#[derive(Serialize, Deserialize)]
struct FrontMatter {
    schema: u64,
    #[serde(rename = "match")]
    cue: Cue,
    #[serde(default)]
    source: Source,
    created_at: Option<String>,
    #[serde(skip_serializing)]
    requires: Option<Requires>,
    /// People add their own, such as a title.
    #[serde(flatten, skip_serializing)]
    others: BTreeMap<String, IgnoredAny>,
}

#[derive(Deserialize)]
struct Requires {
    scope: ObligationScope,
    criterion_matching: String,
}

impl NewLesson {
    /// The lesson's path from the repository's root. The same lesson always gets the same name.
    pub(crate) fn path(&self) -> String {
        let Cue {
            hint_types,
            failure_reasons,
            command_head,
            path_prefixes,
        } = &self.cue;
        let mut hash = Sha256::new();
        for mut group in [hint_types, failure_reasons, path_prefixes].map(Vec::clone) {
            group.sort();
            for value in group {
                hash.update(format!("{value}\0"));
            }
            hash.update("|");
        }
        let command_head = command_head.as_deref().unwrap_or_default();
        hash.update(format!("{command_head}|{}", self.body.trim()));
        let id = hex::encode(&hash.finalize()[..4]);
        format!("{LESSONS_FOLDER}/lesson-{id}.md")
    }

    pub(super) fn text(&self) -> String {
        let Self {
            cue,
            source,
            created_at,
            body,
        } = self.clone();
        let created_at = Some(format!("{created_at:.0}"));
        let front = FrontMatter {
            schema: SCHEMA,
            cue,
            source,
            created_at,
            requires: None,
            others: BTreeMap::new(),
        };
        let yaml = serde_saphyr::to_string(&front).expect("it holds only text and numbers");
        format!("{EDGE}\n{}\n{EDGE}\n{}\n", yaml.trim_end(), body.trim())
    }

    /// Leaves a file of that name as it is, since a person may have improved it.
    pub(crate) fn write(&self, project: &Project) -> Result<()> {
        let path = project.root().join(self.path());
        if path.symlink_metadata().is_ok() {
            Ok(())
        } else {
            user_files::create(&path, &self.text())
        }
    }
}

/// An `Err` says why `text` is no lesson.
pub(super) fn parse(path: &str, text: &str) -> Result<Entry, String> {
    let text = text
        .trim_start_matches('\u{feff}')
        .replace("\r\n", "\n")
        .replace('\r', "\n");
    let mut lines = text.trim_start().lines();
    if !lines.next().is_some_and(is_edge) {
        return Err("it does not start with front matter, between two `---` lines".to_owned());
    }
    let lines: Vec<&str> = lines.collect();
    let Some(end) = lines.iter().position(|line| is_edge(line)) else {
        return Err("no `---` line ends its front matter".to_owned());
    };
    let front = front_matter(&lines[..end])?;
    let body = lines[end + 1..].join("\n").trim().to_owned();
    if body.is_empty() {
        return Err("it has no text after its front matter".to_owned());
    }
    let obligation = match front.requires {
        Some(requires) => Some(obligation(requires)?),
        None => None,
    };
    let created_at = match &front.created_at {
        Some(text) => time(text)?,
        None => Timestamp::default(),
    };
    let lesson = Lesson {
        path: path.to_owned(),
        cue: front.cue,
        body,
        obligation,
    };
    Ok(Entry {
        lesson,
        source_kind: front.source.kind,
        created_at,
        uses: 0,
        is_retired: false,
    })
}

fn is_edge(line: &str) -> bool {
    line.trim_end() == EDGE
}

/// Reads and checks the lines between the two edges.
fn front_matter(lines: &[&str]) -> Result<FrontMatter, String> {
    // An empty line stands in for the first edge, so that an error has the file's line numbers.
    let yaml = format!("\n{}", lines.join("\n"));
    let front: FrontMatter = match serde_saphyr::from_str(&yaml) {
        Ok(front) => front,
        Err(error) => {
            let error = error.to_string();
            let first_line = error.lines().next().unwrap_or_default();
            let why = first_line.trim_start_matches("error: ");
            return Err(format!("its front matter is not valid: {why}"));
        }
    };
    if front.schema != SCHEMA {
        return Err(format!(
            "it has schema {}, and this zurdo reads {SCHEMA}",
            front.schema
        ));
    }
    if !front.cue.can_match() {
        return Err("its `match` has fewer than two parts, so it can match nothing".to_owned());
    }
    if let Some(problem) = front.cue.misspelling() {
        return Err(problem);
    }
    for key in front.others.keys() {
        if key.to_lowercase().starts_with("requi") {
            let key = key.escape_debug();
            return Err(format!(
                "it has `{key}`, and an obligation is written `requires`"
            ));
        }
    }
    Ok(front)
}

fn obligation(requires: Requires) -> Result<Obligation, String> {
    let regex = RegexBuilder::new(&requires.criterion_matching)
        .size_limit(1 << 20)
        .build();
    match regex {
        Ok(regex) => Ok(Obligation {
            scope: requires.scope,
            criterion_matching: regex,
        }),
        Err(error) => {
            let error = error.to_string();
            let why = error.lines().last().unwrap_or_default();
            Err(format!("`criterion_matching` is not a valid regex: {why}"))
        }
    }
}

/// People often write only the day.
fn time(text: &str) -> Result<Timestamp, String> {
    if let Ok(time) = text.parse() {
        return Ok(time);
    }
    if let Ok(day) = text.parse::<Date>()
        && let Ok(time) = TimeZone::UTC.to_timestamp(day.into())
    {
        return Ok(time);
    }
    Err(format!(
        "`created_at` is not a time such as {}",
        Timestamp::UNIX_EPOCH
    ))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
            #![proptest_config(ProptestConfig {
                rng_seed: RngSeed::Fixed(1),
                failure_persistence: None,
                ..Default::default()
            })]

            #[test]
            fn what_is_written_reads_back(
                word in "null|no|---|1e3|[ -~é\n]{1,12}",
                body in "[a-z][-a-z:# \n]{0,40}",
            ) {
                let cue = Cue {
                    path_prefixes: vec![word.clone()],
                    command_head: Some(word),
                    ..Cue::default()
                };
                let new = NewLesson {
                    cue,
                    source: Source::default(),
                    created_at: Timestamp::UNIX_EPOCH,
                    body,
                };
                let read = parse("a.md", &new.text()).unwrap().lesson;
                prop_assert_eq!(read.cue.path_prefixes, new.cue.path_prefixes);
                prop_assert_eq!(read.cue.command_head, new.cue.command_head);
                prop_assert_eq!(read.body, new.body.trim());
            }

            #[test]
            fn junk_is_refused_in_one_line(
                yaml in "(schema: 1|match:|&a|\\*a|[\\[\\]{}'\": é\n-]){0,30}",
            ) {

    let problem = parse("a.md", &format!("---\n{yaml}\n---\nText.")).unwrap_err();
                prop_assert!(!problem.is_empty() && !problem.contains('\n'));
            }
        }
}
