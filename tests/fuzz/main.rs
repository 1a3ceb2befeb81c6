//! libFuzzer targets: one for each grammar, and one for the whole compiler. `TARGET` picks one; see `run.sh`.
#![no_main]

use std::sync::{Arc, LazyLock};

use zurdo_compiler::{CONFIG_PATH, Compiler, Entry, RepoPath, Scrutiny, Tree};
use zurdo_grammar::shell::{self, CommandKind, Pipeline};
use zurdo_grammar::{LineKind, Span, bracket_groups, hint, lines, outline, value};

static TARGET: LazyLock<fn(&str)> = LazyLock::new(|| match std::env::var("TARGET").as_deref() {
    Ok("document") => document,
    Ok("hint") => hints,
    Ok("value") => values,
    Ok("shell") => |text| pipelines(text, &shell::parse(text)),
    Ok("compile") => compile,
    other => panic!("unknown target {other:?}"),
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| TARGET(&String::from_utf8_lossy(bytes)));

#[track_caller]
fn assert_inside(text: &str, spans: impl IntoIterator<Item = Span>) {
    spans
        .into_iter()
        .for_each(|span| assert!(text.get(span.range()).is_some(), "{span:?}"));
}

fn document(text: &str) {
    let mut end = 0;
    for line in lines(text) {
        assert_eq!(text[end..line.span.start].trim(), "", "text was left out");
        end = line.span.end;
        match line.kind {
            LineKind::Heading(heading) => {
                assert_inside(text, [heading.task_name(text).id, heading.text])
            }
            LineKind::Item(item) => assert_inside(text, [item.bullet, item.text]),
            LineKind::Metadata(entries) => {
                assert_inside(text, entries.iter().flat_map(|it| [it.label, it.value]))
            }
            LineKind::Comment(_) => {
                assert_inside(text, zurdo_grammar::allowed_families(text, line.span))
            }
            _ => assert_inside(
                text,
                zurdo_grammar::requirement(text, line.span).map(|(id, _)| id),
            ),
        }
    }
    assert_eq!(text[end..].trim(), "", "text was left out");
    assert!(
        text.ends_with(
            &outline(text)
                .iter()
                .map(|part| part.span.of(text))
                .collect::<String>()
        )
    );
}

fn hints(text: &str) {
    let whole = Span::new(0, text.len());
    let heads = bracket_groups(text)
        .unwrap_or_default()
        .into_iter()
        .filter_map(|group| group.head);
    for payload in heads.map(|head| head.payload).chain([whole]) {
        assert_inside(text, hint::shell(text, payload).map(|it| it.command));
        assert_inside(text, hint::near_timeout(text, payload));
        assert_inside(
            text,
            hint::http(text, payload)
                .into_iter()
                .flat_map(|it| [it.url, it.status]),
        );
        assert_inside(
            text,
            hint::search(text, payload)
                .into_iter()
                .flat_map(|it| [it.pattern, it.target]),
        );
        assert_inside(text, hint::symbol(text, payload).map(|it| it.file));
        if let Some(hint::Relation::Within { scope, .. }) = hint::relation(text, payload) {
            assert_inside(text, [scope.file]);
        }
    }
    assert_inside(
        text,
        hint::lookalikes(text, whole)
            .into_iter()
            .flat_map(|it| [it.span, it.name]),
    );
}

fn values(text: &str) {
    let whole = Span::new(0, text.len());
    assert!(
        value::list(text, whole)
            .iter()
            .all(|item| !item.of(text).trim().is_empty())
    );
    assert!(!value::is_id("", text) || text.is_ascii());
    assert!(value::seconds(text, whole).is_none() || text.ends_with(['s', 'm', 'h']));
    if let Some(value::Coverage::Percent(number)) = value::coverage(text, whole) {
        assert!(number.of(text).parse::<f64>().is_ok());
    }
}

fn pipelines(text: &str, list: &[Pipeline]) {
    for pipeline in list {
        assert!(!pipeline.commands.is_empty());
        for command in &pipeline.commands {
            assert_inside(
                text,
                command
                    .redirections
                    .iter()
                    .map(|it| it.span)
                    .chain([command.span, pipeline.span]),
            );
            assert_inside(text, command.words().iter().map(|word| word.span));
            if let CommandKind::Group(body) | CommandKind::Control(body) = &command.kind {
                pipelines(text, body);
            }
        }
    }
}

struct NoFiles;

impl Tree for NoFiles {
    fn entry(&self, _: &RepoPath) -> Entry {
        Entry::Missing
    }

    fn read(&self, _: &RepoPath) -> std::io::Result<Vec<u8>> {
        Err(std::io::ErrorKind::NotFound.into())
    }

    fn files(&self, _: &str) -> std::io::Result<Vec<RepoPath>> {
        Ok(Vec::new())
    }
}

/// The text is both a PRD and a config.
fn compile(text: &str) {
    let mut compiler = Compiler::new(Arc::new(NoFiles));
    compiler.set_scrutiny(Scrutiny::Advise);
    compiler.set_config(Some(text.as_bytes()));
    for diagnostic in compiler.compile("prd.md", text.as_bytes()).diagnostics {
        let related = diagnostic
            .labels
            .iter()
            .map(|label| label.span)
            .chain(diagnostic.fix.iter().map(|it| it.span));
        assert_inside(diagnostic.source.text(), related.chain([diagnostic.span]));
        assert!(diagnostic.render(false).contains("help: "));
    }
    for path in ["prd.md", CONFIG_PATH] {
        let fixed = compiler.fix(path, text, |_| true).text;
        assert_eq!(
            compiler.fix(path, &fixed, |_| true).text,
            fixed,
            "fixing is not idempotent"
        );
        let editor = compiler.editor(path, &text.into());
        for offset in text.char_indices().map(|(offset, _)| offset).step_by(41) {
            assert_inside(
                text,
                editor.completions(offset).iter().map(|it| it.replaces),
            );
            assert_inside(text, editor.hover(offset).map(|it| it.span));
        }
    }
}
