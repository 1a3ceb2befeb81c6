//! Finding the answer in what a model said. An `Err` completes the sentence "the model …".

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};
use zurdo_host::process::Ending;
use zurdo_host::{first_bytes, last_bytes};
use zurdo_providers::Outcome;

const CUT_OFF: &str = "gave a reply that is cut off";
const QUOTED_BYTES: usize = 300;
/// Each can cost a pass over the rest of the reply.
const MAX_FALSE_STARTS: usize = 100;

pub(crate) fn ended_well(ending: Ending, outcome: &Outcome) -> Result<(), String> {
    let said = last_bytes(&outcome.stderr_end, QUOTED_BYTES);
    match (ending, &outcome.failure) {
        (_, Some(failure)) => Err(format!(
            "reported an error: {}",
            first_bytes(&failure.message, QUOTED_BYTES)
        )),
        (Ending::Exited(0) | Ending::Dismissed, _) => Ok(()),
        (Ending::Exited(code), _) => {
            Err(format!("exited with {code}\n{said}").trim_end().to_owned())
        }
        (Ending::TimedOut, _) => Err("did not answer within `timeouts.agent_seconds`".to_owned()),
        (Ending::Interrupted(_), _) => Err("was interrupted".to_owned()),
    }
}

pub(crate) fn text(outcome: &Outcome) -> Result<&str, String> {
    match outcome
        .reply
        .as_deref()
        .filter(|reply| !reply.trim().is_empty())
    {
        _ if outcome.overflowed => Err("gave a reply that is over the limit of 1 MiB".to_owned()),
        reply => reply.ok_or_else(|| "gave an empty reply".to_owned()),
    }
}

/// The object that is a `T`. Of two that differ, either may be the answer and the other a remark, so neither is taken.
pub(crate) fn json<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let mut found: Result<(T, Value), String> =
        Err("gave a reply with no JSON object in it".to_owned());
    let (mut rest, mut false_starts) = (reply, 0);
    while let Some(start) = rest.find('{').filter(|_| false_starts < MAX_FALSE_STARTS) {
        let candidate = &rest[start..];
        rest = &candidate[1..];
        if !rest.trim_start().starts_with('"') {
            continue;
        }
        let mut values = Deserializer::from_str(candidate).into_iter::<Value>();
        let parsed = match values.next() {
            Some(Err(error)) if error.is_eof() => return Err(CUT_OFF.to_owned()),
            Some(Err(error)) => {
                false_starts += 1;
                Err(error)
            }
            value => {
                rest = &candidate[values.byte_offset()..];
                let value = value.transpose().map(Option::unwrap_or_default);
                value.and_then(|value| Ok((T::deserialize(&value)?, value)))
            }
        };
        match (&found, parsed) {
            (Ok((_, first)), Ok((_, second))) if *first != second => {
                return Err("gave two different answers".to_owned());
            }
            (Ok(_), _) => {}
            (Err(_), parsed) => {
                let unusable = |error: String| {
                    format!(
                        "gave JSON that is not as asked: {}",
                        first_bytes(&error, QUOTED_BYTES)
                    )
                };
                found = parsed.map_err(|error| unusable(error.to_string()));
            }
        }
    }
    found.map(|(answer, _)| answer)
}

/// From its title on, with LF line ends, and without the fence or the remarks around it.
pub(crate) fn prd(reply: &str) -> Result<String, String> {
    let lines: Vec<&str> = reply.trim_start_matches('\u{feff}').lines().collect();
    let title = lines
        .iter()
        .position(|line| is_title(line))
        .ok_or("gave a reply with no `# PRD:` title in it")?;
    let (before, lines) = lines.split_at(title);
    // A description may hold fences and remarks of its own, so the end is looked for after the last one.
    let is_criteria =
        |line: &&str| line.starts_with('#') && line.to_lowercase().contains("acceptance criteria");
    let last_section = lines.iter().rposition(is_criteria).unwrap_or(0);
    let section = &lines[last_section..];
    let length = match before.iter().filter(|line| is_fence(line)).count() % 2 {
        1 => fenced_length(section).ok_or(CUT_OFF)?,
        _ => unfenced_length(section),
    };
    Ok(lines[..last_section + length]
        .join("\n")
        .trim_end()
        .to_owned()
        + "\n")
}

pub(crate) fn is_title(line: &str) -> bool {
    line.strip_prefix('#')
        .and_then(|rest| rest.trim_start().get(..4))
        .is_some_and(|it| it.eq_ignore_ascii_case("PRD:"))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// A fence that names its language opens an inner block.
fn fenced_length(section: &[&str]) -> Option<usize> {
    let mut is_inner = false;
    section.iter().position(|line| {
        let is_bare = line.trim_end().chars().all(|c| c == '`' || c == '~');
        is_fence(line) && !std::mem::replace(&mut is_inner, !is_bare) && is_bare
    })
}

/// Up to the first paragraph after the criteria, unless a heading says that the document goes on.
fn unfenced_length(section: &[&str]) -> usize {
    let first_item = section
        .iter()
        .position(|line| line.starts_with(['-', '*', '+']))
        .unwrap_or(section.len());
    let starts_block = |index: &usize| section[index - 1].trim().is_empty();
    let is_other =
        |index: &usize| section[*index].starts_with(|c: char| c.is_alphabetic() || c == '#');
    let other = (first_item + 1..section.len())
        .filter(starts_block)
        .find(is_other);
    other
        .filter(|&index| !section[index].starts_with('#'))
        .unwrap_or(section.len())
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PRD: &str = "# PRD: A\n\n### Description\n```\ncode\n```\n\nText.\n\n### Acceptance Criteria\n- [ ] a [manual]\n";
    const ANSWER: &str = r#"{"answer": "a } and a \" {", "more": [{"answer": 1}]}"#;

    #[derive(Debug, serde::Deserialize)]
    struct Answer {
        answer: String,
    }

    #[test]
    fn no_start_of_an_answer_passes_for_the_whole() {
        assert!((0..ANSWER.len()).all(|end| json::<Answer>(&ANSWER[..end]).is_err()));
        let fenced = format!("````markdown\n{PRD}````");
        let after_description = fenced.find("Criteria").unwrap() + "Criteria".len();
        assert!((after_description..fenced.len() - 2).all(|end| prd(&fenced[..end]).is_err()));
    }

    #[test]
    fn a_section_after_the_tasks_is_kept() {
        let whole = format!("{PRD}\n## Out of scope\n\n```sh\nmake\n```\n\nText.\n");
        assert_eq!(
            [
                prd(&whole).unwrap(),
                prd(&format!("```\n{whole}```\nDone.")).unwrap()
            ],
            [whole.clone(), whole]
        );
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn chatter_and_fences_change_nothing(
            before in "([A-Z][a-zé {}:]{0,20}\n){0,3}",
            after in "([A-Z][a-zé {}:]{0,20}\n(- a\n)?){0,3}",
            fence in "|```|````|~~~",
            ending in "\n|\r\n",
        ) {
            let wrapped = |body: &str| format!("{before}{fence}\n{body}\n{fence}\n{after}").replace('\n', &ending);
            prop_assert_eq!(json::<Answer>(&wrapped(ANSWER)).unwrap().answer, "a } and a \" {");
            prop_assert_eq!(prd(&wrapped(PRD)).unwrap(), PRD);
        }

        #[test]
        fn junk_gives_an_answer_or_a_reason(junk in "(# PRD:|### Acceptance Criteria|```|[-{}\"é: \n\r#a\\[]){0,40}") {
            prop_assert!(json::<Answer>(&junk).is_err());
            prop_assert!(prd(&junk).ok().is_none_or(|text| is_title(&text)));
        }
    }
}
