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
    /// From the repository's root. The same lesson always gets the same name.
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
            group
                .iter()
                .for_each(|value| hash.update(format!("{value}\0")));
            hash.update("|");
        }
        hash.update(format!(
            "{}|{}",
            command_head.as_deref().unwrap_or_default(),
            self.body.trim()
        ));
        format!(
            "{LESSONS_FOLDER}/lesson-{}.md",
            hex::encode(&hash.finalize()[..4])
        )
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
    let is_edge = |line: &str| line.trim_end() == EDGE;
    lines
        .next()
        .filter(|line| is_edge(line))
        .ok_or("it does not start with front matter, between two `---` lines")?;
    let lines: Vec<&str> = lines.collect();
    let end = lines
        .iter()
        .position(|line| is_edge(line))
        .ok_or("no `---` line ends its front matter")?;
    let front: FrontMatter = serde_saphyr::from_str(&format!("\n{}", lines[..end].join("\n")))
        .map_err(|error| {
            let first_line = error
                .to_string()
                .lines()
                .next()
                .unwrap_or_default()
                .to_owned();
            format!(
                "its front matter is not valid: {}",
                first_line.trim_start_matches("error: ")
            )
        })?;

    let body = lines[end + 1..].join("\n").trim().to_owned();
    if front.schema != SCHEMA {
        return Err(format!(
            "it has schema {}, and this zurdo reads {SCHEMA}",
            front.schema
        ));
    } else if !front.cue.can_match() {
        return Err("its `match` has fewer than two parts, so it can match nothing".to_owned());
    } else if let Some(problem) = front.cue.misspelling() {
        return Err(problem);
    } else if let Some(key) = front
        .others
        .keys()
        .find(|key| key.to_lowercase().starts_with("requi"))
    {
        return Err(format!(
            "it has `{}`, and an obligation is written `requires`",
            key.escape_debug()
        ));
    } else if body.is_empty() {
        return Err("it has no text after its front matter".to_owned());
    }
    let obligation = front.requires.map(obligation).transpose()?;
    let created_at = front
        .created_at
        .as_deref()
        .map(time)
        .transpose()?
        .unwrap_or_default();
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

fn obligation(
    Requires {
        scope,
        criterion_matching,
    }: Requires,
) -> Result<Obligation, String> {
    let regex = RegexBuilder::new(&criterion_matching)
        .size_limit(1 << 20)
        .build()
        .map_err(|error| {
            format!(
                "`criterion_matching` is not a valid regex: {}",
                error.to_string().lines().last().unwrap_or_default()
            )
        })?;
    Ok(Obligation {
        scope,
        criterion_matching: regex,
    })
}

/// People often write only the day.
fn time(text: &str) -> Result<Timestamp, String> {
    let day = || {
        text.parse::<Date>()
            .and_then(|day| TimeZone::UTC.to_timestamp(day.into()))
    };
    text.parse().or_else(|_| day()).map_err(|_| {
        format!(
            "`created_at` is not a time such as {}",
            Timestamp::UNIX_EPOCH
        )
    })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn what_is_written_reads_back(word in "null|no|---|1e3|[ -~é\n]{1,12}", body in "[a-z][-a-z:# \n]{0,40}") {
            let cue = Cue { path_prefixes: vec![word.clone()], command_head: Some(word), ..Cue::default() };
            let new = NewLesson { cue, source: Source::default(), created_at: Timestamp::UNIX_EPOCH, body };
            let read = parse("a.md", &new.text()).unwrap().lesson;
            prop_assert_eq!((read.cue.path_prefixes, read.cue.command_head), (new.cue.path_prefixes, new.cue.command_head));
            prop_assert_eq!(read.body, new.body.trim());
        }

        #[test]
        fn junk_is_refused_in_one_line(yaml in "(schema: 1|match:|&a|\\*a|[\\[\\]{}'\": é\n-]){0,30}") {
            let problem = parse("a.md", &format!("---\n{yaml}\n---\nText.")).unwrap_err();
            prop_assert!(!problem.is_empty() && !problem.contains('\n'));
        }
    }
}
