//! ralphex and superpowers: a `Task N` heading for each task.

use std::collections::{BTreeSet, HashSet};

use crate::checklist::{self, is_checkbox};
use crate::draft::{Check, Criterion, Draft, Task};
use crate::markdown::{self, Kind, Line};
use crate::{Result, Source, checks};

pub(super) fn is_task(line: &Line) -> bool {
    name(line).is_some()
}

pub(super) fn has_commands(lines: &[Line]) -> bool {
    lines
        .iter()
        .any(|line| is_validation(line) || label(line, "run").is_some())
}

/// The number and the title in a task's heading.
fn name<'a>(line: &Line<'a>) -> Option<[&'a str; 2]> {
    let heading = regex!(
        r"(?i)^\W*(?:task|iteration)\s+([a-z]?[0-9]+(?:\.[0-9]+)*[a-z]?)\b[\s*:：.)—–-]*(.*)"
    );
    line.level().filter(|level| *level > 1)?;
    Some(heading.captures(line.text)?.extract().1)
}

fn is_validation(line: &Line) -> bool {
    line.level().is_some() && regex!(r"(?i)^validation commands?\b").is_match(line.text)
}

pub(super) fn read(source: &Source, all: bool) -> Result<Draft> {
    let lines = checklist::read(&source.text)?;
    let title = markdown::title(&lines).unwrap_or_default();
    let mut draft = Draft {
        title: title.trim_start_matches("Plan:").trim().to_owned(),
        ..Draft::default()
    };
    let checkouts = checkouts(&lines);
    let level = lines
        .iter()
        .filter(|it| is_task(it))
        .filter_map(Line::level)
        .min();
    let starts = |line: &Line| line.level() <= level || is_task(line);
    for part in checklist::parts(&lines, starts) {
        let Some([number, title]) = part.first().and_then(name) else {
            keep(part, &checkouts, &mut draft);
            continue;
        };
        let mut body = part[1..].to_vec();
        let boxes = body.iter().filter(|line| is_checkbox(line)).count();
        if !all {
            body = without_finished(&body, &mut draft);
        }
        if boxes > 0 && !body.iter().any(is_checkbox) {
            continue;
        }
        let task = Task {
            key: number.to_owned(),
            title: if title.is_empty() {
                part[0].text
            } else {
                title
            }
            .replace("**", ""),
            line: part[0].number,
            description: vec![markdown::join(&body)],
            criteria: criteria(&body, &checkouts, &mut draft),
            ..Task::default()
        };
        draft.push_in_turn(task);
    }
    // The plan's own definition of done is judged when its last task is.
    let label = regex!(r"(?i)^(success|acceptance) criteria$");
    let preamble = lines.split(is_task).next().unwrap_or_default();
    if let Some(last) = draft.tasks.last_mut() {
        for text in markdown::list_under(preamble, label) {
            last.criteria.push(checks::of_criterion(&text));
        }
    }
    Ok(draft)
}

fn keep(part: &[Line], checkouts: &BTreeSet<String>, draft: &mut Draft) {
    for (at, _) in part
        .iter()
        .enumerate()
        .filter(|(_, line)| is_validation(line))
    {
        read_validation(&markdown::section(part, at)[1..], checkouts, draft);
    }
    // This line tells an agent to work through the whole plan by itself.
    let is_for_driver = |line: &&Line| regex!(r"^>\s*\**For (agentic|Claude)").is_match(line.text);
    let (for_driver, rest): (Vec<&Line>, Vec<&Line>) = part.iter().partition(is_for_driver);
    draft.appendix.push(markdown::join(for_driver));
    checklist::keep_as_context(&rest.into_iter().copied().collect::<Vec<_>>(), draft);
}

fn read_validation(lines: &[Line], checkouts: &BTreeSet<String>, draft: &mut Draft) {
    let mut at = 0;
    while let Some(line) = lines.get(at) {
        let mut scripts = Vec::new();
        if line.kind == Kind::Fence {
            let code = code(&lines[at..]);
            at += code.len() + 1;
            scripts = commands(code);
            // The lines after a `cd` need it, so they make one command.
            if scripts
                .iter()
                .any(|it| regex!(r"^(cd|export|source) ").is_match(it))
            {
                scripts = vec![scripts.join(" && ")];
            }
        } else if line.is_listed() || line.text.starts_with('`') {
            let bare = line
                .text
                .starts_with(|c: char| c.is_ascii_lowercase() || c == '.');
            let command = code_span(line.text).or(bare.then_some(line.text));
            scripts.push(command.unwrap_or_default().to_owned());
        }
        at += 1;
        for script in scripts {
            match usable(&script, checkouts) {
                Some(command) => draft.shared_checks.push(command),
                None => draft.note(line.number, "this cannot be a check, and is kept as text"),
            }
        }
    }
}

/// A bold step runs to the next step, and a plain one takes only what is indented under it.
fn without_finished<'a>(body: &[Line<'a>], draft: &mut Draft) -> Vec<Line<'a>> {
    let mut kept = Vec::new();
    let mut finished: Option<&Line> = None;
    for line in body {
        if is_checkbox(line) || line.level().is_some() {
            finished = (line.kind == Kind::Checkbox(true)).then_some(line);
            draft.left_out += usize::from(finished.is_some());
        } else if let Some(step) = finished
            && line.is_prose()
            && line.indent() <= step.indent()
            && !step.text.starts_with("**")
        {
            finished = None;
        }
        if finished.is_none() {
            kept.push(*line);
        }
    }
    kept
}

fn criteria(body: &[Line], checkouts: &BTreeSet<String>, draft: &mut Draft) -> Vec<Criterion> {
    let mut criteria = Vec::new();
    let mut is_verified = false;
    let mut is_red_step = false;
    for (at, line) in body.iter().enumerate() {
        if is_step(line) {
            is_red_step =
                regex!(r"\bRED\b|(?i:\b(it|they|to|tests?) fails?\b)").is_match(line.text);
        }
        if let Some(files) = label(line, "create") {
            let path = code_span(files).or(files.split_whitespace().next());
            let path = path.and_then(checks::plain_path);
            let is_hedged = regex!(r"(?i)\b(if|optional|or)\b").is_match(files);
            criteria.extend(path.filter(|_| !is_hedged).map(|it| checks::exists(&it)));
        } else if let Some((script, expected)) = run_and_expected(&body[at..]) {
            let sentence = expected.split(". ").next().unwrap_or_default();
            let is_pass = regex!(r"(?i)^(expected)?\W*pass").is_match(sentence);
            let is_before = is_red_step || regex!(r"(?i)^expected current").is_match(sentence);
            if !is_pass && (is_before || checks::expects_failure(sentence)) {
                continue;
            }
            // grep exits 1 when it finds nothing, so only a stated success makes a check.
            let success = regex!(
                r"(?i)\b(pass\w*|succe\w+|green|ok|exits? (code )?0|(no|0|without) (\w+ )?(errors|warnings|issues)|clean(ly)?|compiles|builds)\b"
            );
            let searches = regex!(r"(^|[ |])(grep|rg) ").is_match(&script);
            match usable(&script, checkouts).filter(|_| success.is_match(sentence) && !searches) {
                Some(command) => {
                    let text = expected.trim_start_matches("Expected:").trim();
                    let mut criterion = checks::passes(&command);
                    criterion.text = text.to_owned();
                    criteria.push(criterion);
                    is_verified = true;
                }
                None => {
                    let message =
                        "this command's exit code is not the check, so a person judges it";
                    draft.note(line.number, message);
                    criteria.push(for_a_person(&script, &expected, line));
                }
            }
        } else if is_checkbox(line) && !is_red_step {
            criteria.extend(checks::of_step(line.text));
        }
    }
    let mut seen = HashSet::new();
    criteria.retain(|it| it.checks == [Check::Manual] || seen.insert(it.checks.clone()));
    if !is_verified {
        criteria.push(Criterion::manual("Every step of the description is done"));
    }
    criteria
}

/// The description has the command whole, so one that does not fit on a line is only pointed to.
fn for_a_person(script: &str, expected: &str, line: &Line) -> Criterion {
    let has_inner_backticks = line.is_prose() && line.text.contains("``");
    if !has_several_lines(script) && !has_inner_backticks {
        return Criterion::manual(format!("Run `{script}`. {expected}"));
    }
    Criterion::manual(format!("Run the command of the description. {expected}"))
}

/// Lines were joined with `&&`, which breaks a here-document or a block.
fn has_several_lines(script: &str) -> bool {
    regex!(r"<<|(\bdo|\bthen|[{(|]) && ").is_match(script)
}

fn is_step(line: &Line) -> bool {
    is_checkbox(line)
        || line.is_prose() && line.text.starts_with("**Step")
        || line.level().is_some()
}

/// What follows a label such as `Run:`, with or without bold marks.
fn label<'a>(line: &Line<'a>, name: &str) -> Option<&'a str> {
    let (label, rest) = line.text.split_once(':').filter(|_| line.is_prose())?;
    let is_named = label.trim_matches('*').eq_ignore_ascii_case(name);
    is_named.then(|| rest.trim_start_matches('*').trim())
}

/// The command that starts at the first line, and what the plan expects of it.
fn run_and_expected(lines: &[Line]) -> Option<(String, String)> {
    let first = lines.first()?;
    let (script, rest) = if first.kind == Kind::Fence {
        let is_shell = regex!(r"^[`~]+(bash|sh|shell|zsh|console)$").is_match(first.text);
        let code = code(lines);
        let rest = lines.get(code.len() + 2..).filter(|_| is_shell)?;
        (commands(code).join(" && "), rest)
    } else {
        let written = label(first, "run")?;
        if written.is_empty() {
            let start = 1 + lines[1..].iter().position(|it| it.kind != Kind::Blank)?;
            // A fence that names a shell is read when its own line is reached.
            let is_bare = lines[start].kind == Kind::Fence && lines[start].text == "```";
            let code = code(&lines[start..]);
            let rest = lines.get(start + code.len() + 2..).filter(|_| is_bare)?;
            (commands(code).join(" && "), rest)
        } else {
            let (command, remark) = written.split_once("Expected").unwrap_or((written, ""));
            let spans = regex!(r"`([^`]+)`").captures_iter(command);
            let mut spans: Vec<&str> = spans.map(|it| it.extract::<1>().1[0]).collect();
            if !regex!(r"^(`[^`]+`[\s,.]*(and|then|&&)?\s*)+$").is_match(command) {
                spans.truncate(1);
            }
            let script = if spans.is_empty() {
                command.trim().to_owned()
            } else {
                spans.join(" && ")
            };
            if !remark.is_empty() {
                return Some((script, format!("Expected{remark}")));
            }
            (script, &lines[1..])
        }
    };
    let mut following = rest.iter().filter(|line| line.kind != Kind::Blank);
    let next = following.next().filter(|line| line.is_prose())?;
    let mut expected = next.text.replace("**", "");
    if !expected.starts_with("Expect") {
        return None;
    }
    if expected.ends_with(':') {
        let shown = following.skip_while(|line| line.kind == Kind::Fence);
        for line in shown.take_while(|it| matches!(it.kind, Kind::Code | Kind::Item)) {
            expected += &format!(" {}", line.text);
        }
    } else {
        let below = rest.iter().skip_while(|line| line.number <= next.number);
        let goes_on = |line: &&Line| line.is_prose() && !line.is_listed() && !is_step(line);
        for line in below.take_while(|line| goes_on(line) && label(line, "run").is_none()) {
            expected += &format!(" {}", line.text);
        }
    }
    Some((script, expected))
}

/// The lines inside the fence that the first line opens.
fn code<'a, 'b>(lines: &'b [Line<'a>]) -> &'b [Line<'a>] {
    let length = lines[1..]
        .iter()
        .take_while(|it| it.kind == Kind::Code)
        .count();
    &lines[1..=length]
}

fn code_span(text: &str) -> Option<&str> {
    Some(regex!(r"`([^`]+)`").captures(text)?.get(1)?.as_str())
}

/// The commands of a script, without its comments and prompts.
fn commands(code: &[Line]) -> Vec<String> {
    let lines: Vec<&str> = code.iter().map(|line| line.raw.trim()).collect();
    let mut commands = Vec::new();
    for line in lines.join("\n").replace("\\\n", "").lines() {
        let line = regex!(r#"^\$ |^#.*|\s+# [^'"]*$"#).replace_all(line, "");
        if !line.is_empty() {
            commands.push(line.into_owned());
        }
    }
    commands
}

/// The command as it must be run from the repository's root, if it can be a check.
fn usable(script: &str, checkouts: &BTreeSet<String>) -> Option<String> {
    // Plans shorten a command's output, which would hide its exit code.
    let shortening = regex!(r"( 2>&1)? *\| *(tail|head)( -n)? -?[0-9]+$");
    let mut command = shortening.replace(script, "").into_owned();
    for checkout in checkouts {
        let start = format!("cd {checkout}");
        if let Some(rest) = command.strip_prefix(&format!("{start} && ")) {
            command = rest.to_owned();
        } else if let Some(rest) = command.strip_prefix(&format!("{start}/")) {
            command = format!("cd {rest}");
        }
    }
    let is_broken = has_several_lines(&command) || regex!(r"\bcd /").is_match(&command);
    (!is_broken && checks::can_be_check(&command)).then_some(command)
}

/// Where the author's repository was. Plans `cd` to it by its absolute path, which is known by the
/// relative paths that the plan also names.
fn checkouts(lines: &[Line]) -> BTreeSet<String> {
    let mut targets = BTreeSet::new();
    let mut folders = HashSet::new();
    for line in lines {
        if let Some(found) = regex!(r"\bcd (/[\w./-]{1,200})").captures(line.raw) {
            targets.insert(found[1].trim_end_matches('/').to_owned());
        } else if line.is_listed() {
            for path in checks::paths(line.text) {
                folders.extend(path.match_indices('/').take(8).map(|(at, _)| &path[..at]));
            }
        }
    }
    targets.retain(|target| !target.starts_with("/tmp"));
    let mut checkouts = BTreeSet::new();
    for target in targets.iter().take(100) {
        let mut slashes = target.match_indices('/').map(|(at, _)| at).skip(1);
        if let Some(at) = slashes.find(|at| folders.contains(&target[at + 1..])) {
            checkouts.insert(target[..at].to_owned());
        }
    }
    let shortest = targets
        .first()
        .filter(|it| targets.iter().all(|other| other.starts_with(*it)));
    if checkouts.is_empty() {
        checkouts.extend(shortest.cloned());
    }
    checkouts
}
