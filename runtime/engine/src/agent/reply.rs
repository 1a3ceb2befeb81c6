//! Finding the answer in what a model said. An `Err` completes the sentence "the model …".

use serde::de::DeserializeOwned;
use serde_json::{Deserializer, Value};
use zurdo_host::process::Ending;
use zurdo_host::{first_bytes, last_bytes};
use zurdo_providers::Outcome;

const CUT_OFF: &str = "gave a reply that is cut off";
const QUOTED_BYTES: usize = 300;
/// Each `{` that starts no valid JSON can cost a pass over the rest of the reply.
const MAX_FALSE_STARTS: usize = 100;

pub(crate) fn ended_well(ending: Ending, outcome: &Outcome) -> Result<(), String> {
    if let Some(failure) = &outcome.failure {
        let message = first_bytes(&failure.message, QUOTED_BYTES);
        return Err(format!("reported an error: {message}"));
    }
    match ending {
        Ending::Exited(0) | Ending::Dismissed => Ok(()),
        Ending::Exited(code) => {
            let said = last_bytes(&outcome.stderr_end, QUOTED_BYTES);
            Err(format!("exited with {code}\n{said}").trim_end().to_owned())
        }
        Ending::TimedOut => Err("did not answer within `timeouts.agent_seconds`".to_owned()),
        Ending::Interrupted(_) => Err("was interrupted".to_owned()),
    }
}

pub(crate) fn text(outcome: &Outcome) -> Result<&str, String> {
    if outcome.overflowed {
        return Err("gave a reply that is over the limit of 1 MiB".to_owned());
    }
    match &outcome.reply {
        Some(reply) if !reply.trim().is_empty() => Ok(reply),
        _ => Err("gave an empty reply".to_owned()),
    }
}

/// The object that is a `T`. Of two that differ, either may be the answer and the other a remark,
/// so neither is taken.
pub(crate) fn json<T: DeserializeOwned>(reply: &str) -> Result<T, String> {
    let mut found: Option<(T, Value)> = None;
    let mut last_error = None;
    let mut rest = reply;
    let mut false_starts = 0;
    while false_starts < MAX_FALSE_STARTS
        && let Some(start) = rest.find('{')
    {
        let candidate = &rest[start..];
        rest = &candidate[1..];
        if !rest.trim_start().starts_with('"') {
            continue;
        }
        let mut values = Deserializer::from_str(candidate).into_iter::<Value>();
        let value = match values.next().transpose() {
            Ok(value) => value.unwrap_or_default(),
            Err(error) if error.is_eof() => return Err(CUT_OFF.to_owned()),
            Err(error) => {
                false_starts += 1;
                last_error = Some(error);
                continue;
            }
        };
        rest = &candidate[values.byte_offset()..];
        match T::deserialize(&value) {
            Ok(answer) => match &found {
                None => found = Some((answer, value)),
                Some((_, first)) if *first == value => {}
                Some(_) => return Err("gave two different answers".to_owned()),
            },
            Err(error) => last_error = Some(error),
        }
    }
    if let Some((answer, _)) = found {
        return Ok(answer);
    }
    let Some(error) = last_error else {
        return Err("gave a reply with no JSON object in it".to_owned());
    };
    let error = error.to_string();
    let why = first_bytes(&error, QUOTED_BYTES);
    Err(format!("gave JSON that is not as asked: {why}"))
}

/// The PRD in a reply: from its title on, with LF line ends, and without the fence or the remarks
/// around it.
pub(crate) fn prd(reply: &str) -> Result<String, String> {
    let lines: Vec<&str> = reply.trim_start_matches('\u{feff}').lines().collect();
    let title = lines
        .iter()
        .position(|line| is_title(line))
        .ok_or("gave a reply with no `# PRD:` title in it")?;
    let (before, lines) = lines.split_at(title);
    // A description may hold fences and remarks of its own, so the end is looked for after the last
    // one.
    let is_criteria =
        |line: &&str| line.starts_with('#') && line.to_lowercase().contains("acceptance criteria");
    let last_section = lines.iter().rposition(is_criteria).unwrap_or(0);
    let section = &lines[last_section..];
    let fences_before = before.iter().filter(|line| is_fence(line)).count();
    let length = if fences_before % 2 == 1 {
        fenced_length(section).ok_or(CUT_OFF)?
    } else {
        unfenced_length(section)
    };
    let text = lines[..last_section + length].join("\n");
    Ok(format!("{}\n", text.trim_end()))
}

pub(crate) fn is_title(line: &str) -> bool {
    line.strip_prefix('#')
        .and_then(|rest| rest.trim_start().get(..4))
        .is_some_and(|it| it.eq_ignore_ascii_case("PRD:"))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("```") || line.starts_with("~~~")
}

/// The number of lines before the closing fence. A fence that names its language opens an inner
/// block, which the next bare fence closes.
fn fenced_length(section: &[&str]) -> Option<usize> {
    let mut is_inner = false;
    for (index, line) in section.iter().enumerate() {
        if !is_fence(line) {
            continue;
        }
        let is_bare = line.trim_end().chars().all(|c| c == '`' || c == '~');
        if is_bare && !is_inner {
            return Some(index);
        }
        is_inner = !is_bare;
    }
    None
}

/// The number of lines up to the first paragraph after the criteria, unless a heading says that the
/// document goes on.
fn unfenced_length(section: &[&str]) -> usize {
    let first_item = section
        .iter()
        .position(|line| line.starts_with(['-', '*', '+']))
        .unwrap_or(section.len());
    for index in first_item + 1..section.len() {
        let starts_block = section[index - 1].trim().is_empty();
        if starts_block && section[index].starts_with('#') {
            break;
        }
        if starts_block && section[index].starts_with(char::is_alphabetic) {
            return index;
        }
    }
    section.len()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    const PRD: &str = "# PRD: A\n\n### Description\n```\ncode\n```\n\nText.\n\n\
                       ### Acceptance Criteria\n- [ ] a [manual]\n";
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
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Default::default()
        })]

        #[test]
        fn chatter_and_fences_change_nothing(
            before in "([A-Z][a-zé {}:]{0,20}\n){0,3}",
            after in "([A-Z][a-zé {}:]{0,20}\n(- a\n)?){0,3}",
            fence in "|```|````|~~~",
            ending in "\n|\r\n",
        ) {
            let wrapped = |body: &str| {
                format!("{before}{fence}\n{body}\n{fence}\n{after}").replace('\n', &ending)
            };
            prop_assert_eq!(json::<Answer>(&wrapped(ANSWER)).unwrap().answer, "a } and a \" {");
            prop_assert_eq!(prd(&wrapped(PRD)).unwrap(), PRD);
        }

        #[test]
        fn junk_gives_an_answer_or_a_reason(
            junk in "(# PRD:|### Acceptance Criteria|```|[-{}\"é: \n\r#a\\[]){0,40}",
        ) {
            prop_assert!(json::<Answer>(&junk).is_err());
            prop_assert!(prd(&junk).ok().is_none_or(|text| is_title(&text)));
        }
    }
}
