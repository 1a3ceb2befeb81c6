//! `zurdo scaffold`: a first PRD from a design document.

use std::io::{self, Read};
use std::path::Path;

use pulldown_cmark::{Event as Markdown, HeadingLevel, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};
use zurdo_compiler::{DRAFT_ENDING, Diagnostic, Scrutiny};
use zurdo_host::{counted, files};

use super::analysis::quoted;
use super::proposal::replace_keeping_a_copy;
use super::{Analyzer, layout};
use crate::agent::reply;
use crate::commands::authoring;
use crate::{Cause, Error, Prd, Result, template};

const MARKER: &str = "<!-- zurdo:scaffold unreviewed -->";
const ROUNDS: u32 = 3;
/// The most that is read of a document.
const MAX_FILE_BYTES: u64 = 32 << 20;
/// The most that is sent to the model.
const MAX_PROMPTED_BYTES: usize = 512 << 10;
const ERRORS_SENT: usize = 50;
const HEADINGS_LISTED: usize = 30;

/// What a PRD is drafted from.
#[derive(Debug)]
pub struct Document {
    name: String,
    text: String,
}

#[derive(Debug)]
pub struct Scaffolded {
    pub tasks: usize,
    pub warnings: Vec<Diagnostic>,
}

impl Document {
    /// `-` is `stdin`. With `section`, only what lies under that heading.
    pub fn read(path: &Path, stdin: impl Read, section: Option<&str>) -> Result<Self> {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin {
            "stdin".to_owned()
        } else {
            path.display().to_string()
        };
        let refuse =
            |problem: &str, help: &str| Error::new(Cause::Usage, format!("{name} {problem}"), help);
        let bytes = if is_stdin {
            read_stream(stdin)
        } else {
            files::read_regular(path, MAX_FILE_BYTES)
        };
        let bytes = match bytes {
            Ok(bytes) => bytes,
            Err(error) => {
                let problem = format!("cannot be read: {error}");
                return Err(refuse(&problem, "name a text or markdown file"));
            }
        };
        let text = match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => text,
            _ => {
                let help = "export it as markdown or plain text, in UTF-8";
                return Err(refuse("is not UTF-8 text", help));
            }
        };
        let text = text
            .trim_start_matches('\u{feff}')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        let text = match section {
            Some(heading) => {
                section_of(&text, heading).map_err(|(problem, help)| refuse(&problem, &help))?
            }
            None => &text,
        };
        match text.trim().len() {
            0 => Err(refuse("is empty", "describe the work in it first")),
            1..=MAX_PROMPTED_BYTES => Ok(Self {
                text: text.to_owned(),
                name,
            }),
            _ => Err(refuse(
                "is over the limit of 512 KiB",
                "choose a part of it with `--section HEADING`",
            )),
        }
    }
}

fn read_stream(stream: impl Read) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    stream.take(MAX_FILE_BYTES).read_to_end(&mut bytes)?;
    Ok(bytes)
}

struct Heading {
    level: HeadingLevel,
    /// The offset in the document at which it starts.
    start: usize,
    title: String,
}

fn headings_of(text: &str) -> Vec<Heading> {
    let mut headings = Vec::new();
    let mut is_inside = false;
    let parser = Parser::new_ext(text, Options::ENABLE_YAML_STYLE_METADATA_BLOCKS);
    for (event, range) in parser.into_offset_iter() {
        match event {
            Markdown::Start(Tag::Heading { level, .. }) => {
                is_inside = true;
                headings.push(Heading {
                    level,
                    start: range.start,
                    title: String::new(),
                });
            }
            Markdown::End(TagEnd::Heading(_)) => is_inside = false,
            Markdown::Text(words) | Markdown::Code(words) if is_inside => {
                if let Some(heading) = headings.last_mut() {
                    heading.title += &words;
                }
            }
            _ => {}
        }
    }
    headings
}

/// A title as it is compared: in lower case, with single spaces and no markup.
fn plain(title: &str) -> String {
    let title = title.replace(['#', '`', '*'], "");
    let words: Vec<&str> = title.split_whitespace().collect();
    words.join(" ").to_lowercase()
}

/// The heading and all up to the next one of its level or above. An `Err` is a problem and its
/// help.
fn section_of<'a>(text: &'a str, wanted: &str) -> Result<&'a str, (String, String)> {
    let headings = headings_of(text);
    if headings.is_empty() {
        let help = "leave out `--section`".to_owned();
        return Err(("has no headings".to_owned(), help));
    }
    let mut found = Vec::new();
    for (index, heading) in headings.iter().enumerate() {
        if plain(&heading.title) == plain(wanted) {
            found.push(index);
        }
    }
    match found[..] {
        [index] => {
            let Heading { level, start, .. } = headings[index];
            match headings[index + 1..].iter().find(|it| it.level <= level) {
                Some(next) => Ok(&text[start..next.start]),
                None => Ok(&text[start..]),
            }
        }
        [] => {
            let mut titles = Vec::new();
            for heading in headings.iter().take(HEADINGS_LISTED) {
                titles.push(format!("`{}`", heading.title));
            }
            let help = format!("name one of {}", titles.join(", "));
            Err((format!("has no heading `{wanted}`"), help))
        }
        _ => {
            let help = "name the heading above the one you mean".to_owned();
            Err((format!("has {} headings `{wanted}`", found.len()), help))
        }
    }
}

/// Writes a PRD that compiles to `out`. The caller has settled whether a file that is there may be
/// replaced.
pub fn draft(analyzer: &Analyzer, document: &Document, out: &Prd) -> Result<Scaffolded> {
    let project = analyzer.project;
    let config = &analyzer.config;
    let mut compiler = authoring::compiler(project, Scrutiny::Validate);
    let mut values = json!({
        "name": document.name,
        "document": document.text,
        "layout": layout::describe(project),
        "efforts": config.efforts().map(|efforts| efforts.keys().collect::<Vec<_>>()),
        "has_index": config.lumen.enabled,
        "draft": null,
        "errors": [],
        "problem": null,
    });
    let mut last_draft = None;
    let mut last_problem = String::new();
    for round in 1..=ROUNDS {
        analyzer
            .events
            .busy(format!("round {round}: drafting {}", out.name()));
        let prompt = template::render(include_str!("../../../templates/scaffold.md"), &values);
        let reply = analyzer.ask(None, &zurdo_host::secrets::mask(&prompt), reply::prd)?;
        values["problem"] = json!(reply.as_ref().err());
        last_problem = match reply {
            Err(problem) => problem,
            Ok(draft) => {
                let text = marked(&draft);
                // The draft is judged without the marker, which `[lints]` may deny.
                let diagnostics = match compiler.compile(out.name(), draft.as_bytes()).into_plan() {
                    Ok((plan, _)) => {
                        replace_keeping_a_copy(analyzer, out, &text)?;
                        let warnings = compiler.diagnose(out.name(), text.as_bytes());
                        return Ok(Scaffolded {
                            tasks: plan.tasks().len(),
                            warnings,
                        });
                    }
                    Err(diagnostics) => diagnostics,
                };
                let errors: Vec<Value> = diagnostics
                    .iter()
                    .filter(|it| it.is_error())
                    .map(quoted)
                    .collect();
                values["draft"] = json!(draft);
                values["errors"] = json!(errors[..errors.len().min(ERRORS_SENT)]);
                last_draft = Some(text);
                format!("wrote a PRD with {}", counted(errors.len(), "error"))
            }
        };
        analyzer
            .events
            .note(format!("Round {round}: the analyzer {last_problem}"));
    }

    let message =
        format!("no PRD compiled in {ROUNDS} rounds; in the last, the analyzer {last_problem}");
    let Some(text) = last_draft else {
        return Err(Error::new(
            Cause::ProposalDoesNotCompile,
            message,
            analyzer.advice(),
        ));
    };
    let kept = out.sibling(DRAFT_ENDING);
    replace_keeping_a_copy(analyzer, &kept, &text)?;
    let help = format!(
        "its last draft is kept; `zurdo validate {}` shows what to mend",
        kept.argument()
    );
    Err(Error::new(Cause::ProposalDoesNotCompile, message, help))
}

pub(super) fn is_marked(text: &str) -> bool {
    text.lines()
        .any(|line| line.starts_with(MARKER.trim_end_matches("-->")))
}

/// Puts the marker under the title, which is the first line. A marker that the model wrote
/// elsewhere could lie in a code fence.
pub(super) fn marked(prd: &str) -> String {
    let mut lines: Vec<&str> = prd.lines().collect();
    let under_title = lines.iter().skip(1).find(|line| !line.trim().is_empty());
    if !under_title.is_some_and(|line| is_marked(line)) {
        lines.retain(|line| line.trim() != MARKER);
        lines.splice(1..1, ["", MARKER]);
    }
    lines.join("\n") + "\n"
}
