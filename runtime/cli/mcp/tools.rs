//! The tools. Each runs its command's own code against a terminal that records, and answers with
//! what was printed.

use std::path::Path;

use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, JsonObject, ProtocolVersion, ToolAnnotations};
use zurdo_compiler::Config;
use zurdo_engine::index::Index;
use zurdo_engine::state::Channel;
use zurdo_engine::{Prd, Result};
use zurdo_host::Interrupts;
use zurdo_index::Query;

use super::arguments::{self, Arguments, Kind, Parameter};
use super::versions;
use crate::args::Format;
use crate::commands::{Context, NO_RESULTS, check, lumen, pyxis, reason, report, review, validate};

struct Tool {
    name: &'static str,
    about: &'static str,
    parameters: &'static [Parameter],
    is_destructive: bool,
    is_offered: fn(&Config) -> bool,
    run: fn(&Context, &Arguments) -> Result<()>,
}

/// The defaults of a tool: it only reads, takes a PRD, and is always offered.
const READER: Tool = Tool {
    name: "",
    about: "",
    parameters: &[PRD],
    is_destructive: false,
    is_offered: |_| true,
    run: |_, _| Ok(()),
};

const PRD: Parameter = Parameter {
    name: "prd",
    kind: Kind::Text,
    about: "The path of the PRD's markdown file",
};
const NAME: Parameter = Parameter {
    name: "name",
    kind: Kind::Text,
    about: "A name such as `load`, or a qualified one such as `AppConfig::load`, with `::` in \
            every language",
};

const fn limit(default: usize) -> Parameter {
    Parameter {
        name: "limit",
        kind: Kind::Count { default },
        about: "The most rows to give; 0 for all",
    }
}

const TOOLS: &[Tool] = &[
    Tool {
        name: "search_symbols",
        about: "Find where a function, method, type or constant is defined, by its name or a part \
                of it. Gives tab-separated rows: how well it matched, kind, qualified name, \
                file:line:column.",
        parameters: &[NAME, limit(lumen::DEFAULT_LIMIT)],
        run: |context, given| {
            let name = given.text("name").to_owned();
            query(context, Query::Name(name), given)
        },
        ..READER
    },
    Tool {
        name: "find_callers",
        about: "List the calls of a function or method, with those that only may reach it. Gives \
                tab-separated rows: callee, enclosing symbol, file:line:column.",
        parameters: &[NAME, limit(lumen::DEFAULT_LIMIT)],
        run: |context, given| {
            let name = given.text("name").to_owned();
            query(context, Query::Callers(name), given)
        },
        ..READER
    },
    Tool {
        name: "find_references",
        about: "List every use of a symbol, calls included. Comments and strings do not count. \
                Gives tab-separated rows: identifier, enclosing symbol, file:line:column.",
        parameters: &[NAME, limit(lumen::DEFAULT_LIMIT)],
        run: |context, given| {
            let name = given.text("name").to_owned();
            query(context, Query::References(name), given)
        },
        ..READER
    },
    Tool {
        name: "file_outline",
        about: "List what a source file defines, in order, without reading it. Gives tab-separated \
                rows: kind, qualified name, file:line:column.",
        parameters: &[
            Parameter {
                name: "path",
                kind: Kind::Text,
                about: "The file's path from the repository's root",
            },
            limit(lumen::DEFAULT_LIMIT),
        ],
        run: |context, given| {
            let path = given.text("path").to_owned();
            query(context, Query::Outline(path), given)
        },
        ..READER
    },
    Tool {
        name: "find_related",
        about: "Search code and markdown docs by what they are about, for when you do not know a \
                name. Gives tab-separated rows, best first: how it was ranked, the symbol or \
                heading, the file.",
        parameters: &[
            Parameter {
                name: "query",
                kind: Kind::Text,
                about: "Plain words, such as `where retries are delayed`",
            },
            limit(pyxis::DEFAULT_LIMIT),
        ],
        is_offered: |config| config.pyxis.enabled,
        run: |context, given| {
            pyxis::query(
                context,
                given.text("query"),
                given.count("limit"),
                &Interrupts::default(),
            )
        },
        ..READER
    },
    Tool {
        name: "match_lessons",
        about: "Show the lessons from earlier runs that apply to each task of a PRD.",
        run: |context, given| reason::print_matches(context, prd(context, given)?),
        ..READER
    },
    Tool {
        name: "run_report",
        about: "Give the record of a PRD's run as JSON: each task's status, attempts, verdicts and \
                cost.",
        run: |context, given| {
            of_run(context, given, |context, prd| {
                report::print(context, prd, report::Format::Json, None)
            })
        },
        ..READER
    },
    Tool {
        name: "pending_signoffs",
        about: "List, as JSON, the [manual] criteria and the doubts of a PRD's run that await a \
                person, with their evidence.",
        run: |context, given| {
            of_run(context, given, |context, prd| {
                review::list(context, prd, None)
            })
        },
        ..READER
    },
    Tool {
        name: "sign_off",
        about: "Record that a person has approved one [manual] criterion or accepted one doubt. \
                Call it only when the user has judged it and tells you to. It cannot be undone, and \
                is refused while a run is active.",
        parameters: &[
            PRD,
            Parameter {
                name: "address",
                kind: Kind::Text,
                about: "task-id:N or task-id:dN, as `pending_signoffs` gives it",
            },
            Parameter {
                name: "note",
                kind: Kind::OptionalText,
                about: "One line, kept with the sign-off",
            },
        ],
        is_destructive: true,
        run: |context, given| {
            let address = given.text("address");
            let note = given.optional_text("note");
            of_run(context, given, |context, prd| {
                review::sign(context, prd, address, note, Channel::Mcp, Format::Text)
            })
        },
        ..READER
    },
    Tool {
        name: "check_attempt",
        about: "For the agent of a zurdo run: give the verdict that your attempt would get now, with \
                its reasons. It runs the task's checks and the project's tests, and uses no attempt.",
        parameters: &[],
        is_offered: |config| config.enabled_integrity().is_some(),
        run: |context, _| {
            check::attempt(context, check::Format::Text, &Interrupts::default()).map(drop)
        },
        ..READER
    },
    Tool {
        name: "validate_prd",
        about: "Compile and lint a PRD, running nothing. Gives every error and warning as JSON, \
                with its place and what to do.",
        run: |context, given| validate::print_json(context, &prd(context, given)?),
        ..READER
    },
];

pub(super) fn offered(context: &Context) -> Vec<rmcp::model::Tool> {
    let config = context.project.config_or_default().unwrap_or_default();
    let mut offered = Vec::new();
    for tool in TOOLS {
        if !(tool.is_offered)(&config) {
            continue;
        }
        let hints = ToolAnnotations::new()
            .read_only(!tool.is_destructive)
            .destructive(tool.is_destructive)
            .open_world(false);
        let schema = arguments::schema(tool.parameters);
        offered.push(rmcp::model::Tool::new(tool.name, tool.about, schema).with_annotations(hints));
    }
    offered
}

/// `Err` only for a broken request. A refusal is an answer.
pub(super) fn call(
    context: &Context,
    name: &str,
    given: &JsonObject,
    version: Option<&ProtocolVersion>,
) -> Result<CallToolResult, ErrorData> {
    let broken = |message| ErrorData::invalid_params(message, None);
    let Some(tool) = TOOLS.iter().find(|tool| tool.name == name) else {
        let message = format!("there is no tool `{name}`; `tools/list` names them");
        return Err(broken(message));
    };
    let given = match Arguments::check(tool.parameters, given) {
        Ok(given) => given,
        Err(why) => {
            let message = format!("`{name}` {why}");
            if version.is_some_and(versions::answers_bad_arguments) {
                return Ok(CallToolResult::error(vec![ContentBlock::text(message)]));
            }
            return Err(broken(message));
        }
    };

    let outcome = (tool.run)(context, &given);
    if let Err(error) = &outcome {
        context.terminal.error(error);
    }
    let [stdout, stderr] = context.terminal.take_recording();
    let printed = match stderr.strip_prefix(NO_RESULTS) {
        Some(remarks) => [NO_RESULTS, remarks.trim_start()],
        None => [stdout.as_str(), stderr.as_str()],
    };
    let mut content = Vec::new();
    for text in printed {
        if !text.is_empty() {
            content.push(ContentBlock::text(text.trim_end_matches('\n')));
        }
    }
    match outcome {
        Ok(()) => Ok(CallToolResult::success(content)),
        Err(_) => Ok(CallToolResult::error(content)),
    }
}

fn query(context: &Context, query: Query, given: &Arguments) -> Result<()> {
    lumen::query(
        context,
        &Index::open(&context.project)?,
        &query,
        given.count("limit"),
        &Interrupts::default(),
    )
}

fn prd(context: &Context, given: &Arguments) -> Result<Prd> {
    Prd::locate(&context.project, Path::new(given.text("prd"))).inside(&context.project)
}

/// A job's copy has no state, so the question goes to the tree whose run it is part of.
fn of_run(
    context: &Context,
    given: &Arguments,
    ask: impl FnOnce(&Context, &Prd) -> Result<()>,
) -> Result<()> {
    let prd = prd(context, given)?;
    let project = context.project.original();
    if project.root() == context.project.root() {
        return ask(context, &prd);
    }
    let prd = Prd::locate(&project, &project.root().join(prd.name()));
    let original = Context {
        project,
        ..*context
    };
    ask(&original, &prd)
}
