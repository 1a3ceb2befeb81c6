//! One hint, from its payload to its check.

use zurdo_grammar::{Head, hint as syntax, value};

use super::kind::{Form, Kind};
use super::{Lowerer, Name, is_http_url};
use crate::diagnostic::Finding;
use crate::ir::with_any_port;
use crate::notes::{Deviation, PlacedSearch};
use crate::text::{composed, excerpt, suggest};
use crate::{Check, FileCheck, Glob, Hint, HttpCheck, Relation, RepoPath, Search, Span, Target};

pub(super) const MALFORMED: &str = "malformed-hint";

pub(crate) const METHODS: [&str; 7] = ["GET", "HEAD", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"];

pub(super) enum Lowered {
    Hint(Hint),
    Proves(Vec<Name>),
    Temporary,
}

/// A hint whose kind is known.
#[derive(Clone, Copy)]
pub(super) struct Written {
    form: &'static Form,
    pub(super) payload: Span,
    span: Span,
}

impl Lowerer<'_> {
    pub(super) fn hint(&mut self, form: &'static Form, head: Head, span: Span) -> Option<Lowered> {
        let payload = head.payload;
        let written = Written {
            form,
            payload,
            span,
        };
        if head.has_colon != form.takes_payload() || payload.is_empty() == form.takes_payload() {
            return self.shaped(written, None);
        }
        self.notes.expect(
            self.text,
            head.kind,
            "a hint's kind is in lower case",
            form.name,
        );
        let colon = Span::new(head.kind.end, payload.start.max(head.kind.end));
        if self.at(colon).contains('：') {
            self.notes.deviate(colon, "this colon is full-width", ": ");
        }
        self.note_lookalikes(payload);

        let mut source = self.at(payload).to_owned();
        let check = match form.kind {
            Kind::Temporary => return Some(Lowered::Temporary),
            Kind::Proves => return self.proves(written),
            Kind::Manual => Check::Manual,
            Kind::Shell => self.shell(written)?,
            Kind::Http => Check::Http(self.http(written, &mut source)?),
            Kind::FileExists => {
                Check::File(FileCheck::Exists(self.single_path(payload, &['*', ','])?))
            }
            Kind::FileAbsent => Check::File(FileCheck::Absent(self.absent_path(payload)?)),
            Kind::Grep => Check::File(FileCheck::Grep(self.search(written)?)),
            Kind::NoGrep => Check::File(FileCheck::NoGrep(self.search(written)?)),
            Kind::Symbol => Check::Structural(self.defines(written)?),
            Kind::References => Check::Structural(self.relation(Relation::References, written)?),
            Kind::Callers => Check::Structural(self.relation(Relation::Callers, written)?),
        };
        let source = if form.takes_payload() {
            format!("{}: {source}", form.name)
        } else {
            form.name.to_owned()
        };
        Some(Lowered::Hint(Hint {
            source,
            check,
            span,
        }))
    }

    /// Passes on what the grammar made of a payload, or reports that it made nothing of it.
    pub(super) fn shaped<T>(&mut self, written: Written, parsed: Option<T>) -> Option<T> {
        parsed.or_else(|| {
            let finding = Finding::error(
                MALFORMED,
                written.span,
                format!("this `{}` hint is malformed", written.form.name),
            );
            self.notes.reject(finding.help(written.form.usage()))
        })
    }

    pub(super) fn wrong_word<T>(
        &mut self,
        word: Span,
        expected: &str,
        help: impl Into<String>,
    ) -> Option<T> {
        let message = format!("`{}` is not {expected}", excerpt(self.at(word)));
        self.notes
            .reject(Finding::error(MALFORMED, word, message).help(help))
    }

    /// A payload is used byte for byte, so characters that only look like the usual ones are pointed out.
    pub(super) fn note_lookalikes(&mut self, span: Span) {
        let written = self.at(span);
        let what = if written.contains(['\u{a0}', '\u{202f}']) {
            "this has a no-break space, which does not match a plain one"
        } else if written.contains(['\u{200b}', '\u{feff}']) {
            "this has an invisible zero-width space"
        } else if composed(written) != written {
            "this has decomposed (NFD) accents, which do not match composed ones"
        } else {
            return;
        };
        self.notes.deviations.push(Deviation {
            span,
            what,
            canonical: None,
        });
    }

    fn proves(&mut self, written: Written) -> Option<Lowered> {
        let ids = value::list(self.text, written.payload);
        let is_list = !ids.is_empty()
            && !ids
                .iter()
                .any(|id| self.at(*id).contains(char::is_whitespace));
        let names = ids
            .into_iter()
            .map(|span| Name {
                text: self.at(span).to_owned(),
                span,
            })
            .collect();
        self.shaped(written, is_list.then_some(Lowered::Proves(names)))
    }

    fn shell(&mut self, written: Written) -> Option<Check> {
        let shell = self.shaped(written, syntax::shell(self.text, written.payload))?;
        if let Some(words) = syntax::near_timeout(self.text, shell.command) {
            self.notes.report(
                Finding::warning(MALFORMED, words, "this sets no timeout: it is passed to the command")
                    .help("write one word in lower case, as in `timeout:10s`; if the command needs it, quote it"),
            );
        }
        let timeout = match shell.limit {
            Some(limit) => Some(self.duration(MALFORMED, limit)?),
            None => None,
        };
        Some(Check::Shell {
            command: self.at(shell.command).to_owned(),
            timeout,
        })
    }

    /// Also gives `source`, the payload, its canonical arrow.
    fn http(&mut self, written: Written, source: &mut String) -> Option<HttpCheck> {
        let http = self.shaped(written, syntax::http(self.text, written.payload))?;
        self.notes
            .expect(self.text, http.arrow, "the arrow is written `->`", "->");
        let arrow = http.arrow.start - written.payload.start;
        source.replace_range(arrow..arrow + http.arrow.len(), "->");

        let method = self.at(http.method).to_ascii_uppercase();
        let method = if METHODS.contains(&method.as_str()) {
            Some(method)
        } else {
            self.wrong_word(http.method, "an HTTP method", suggest(&method, METHODS))
        };
        let url = Some(self.at(http.url)).filter(|url| is_http_url(&with_any_port(url)));
        let url = url.or_else(|| {
            self.wrong_word(
                http.url,
                "a URL",
                "write it out, as in `http://localhost:8080/health`; only a service's `${PORT:NAME}` is expanded",
            )
        });
        let status = self
            .at(http.status)
            .parse()
            .ok()
            .filter(|status| (100..=599).contains(status));
        let status = status.or_else(|| {
            self.wrong_word(
                http.status,
                "an HTTP status",
                "write a number from 100 to 599",
            )
        });
        let contains = http.needle.map(|needle| unescape(self.at(needle)));
        let (headers, bodies) = syntax::http_headers_and_bodies(self.text, written.payload);
        let headers: Vec<_> = headers.into_iter().map(|it| self.header(it)).collect();
        let body = self.body(&bodies, http.method);
        Some(HttpCheck {
            headers: headers.into_iter().collect::<Option<_>>()?,
            body: body?,
            method: method?,
            url: url?.to_owned(),
            status: status?,
            contains,
        })
    }

    fn single_path(&mut self, path: Span, signs_of_several: &[char]) -> Option<RepoPath> {
        let parsed = self.path(MALFORMED, path)?;
        if parsed.as_str().contains(signs_of_several) {
            let help = "write a hint for each file; for a glob, or a name with these characters, use a `shell` hint";
            return self.wrong_word(path, "a single path", help);
        }
        Some(parsed)
    }

    /// A glob or a list would be taken literally, and the hint could then never fail.
    fn absent_path(&mut self, span: Span) -> Option<RepoPath> {
        let path = self.single_path(span, &['*', ',', '?', '{'])?;
        if path
            .as_str()
            .strip_prefix('$')
            .is_some_and(|name| name.starts_with(|c: char| c.is_ascii_uppercase()))
        {
            return self.wrong_word(
                span,
                "a plain path",
                "no shell reads it; for a variable, use a `shell` hint",
            );
        }
        self.notes.note_spacing(path.as_str(), span, false);
        Some(path)
    }

    fn search(&mut self, written: Written) -> Option<Search> {
        let syntax::Search { pattern, target } =
            self.shaped(written, syntax::search(self.text, written.payload))?;
        if value::list(self.text, target).len() > 1 && self.at(target).contains(", ") {
            return self.wrong_word(
                target,
                "one file or glob",
                "write several as `{a.rs,b.rs}`, with no spaces",
            );
        }
        let files = if Glob::is_wild(self.at(target)) {
            Target::Glob(self.glob(MALFORMED, target)?)
        } else {
            Target::File(self.path(MALFORMED, target)?)
        };
        let search = Search {
            pattern: self.patterns.pattern(self.at(pattern)),
            target: files,
        };
        self.notes.searches.push(PlacedSearch {
            search: search.clone(),
            must_match: written.form.kind == Kind::Grep,
            pattern,
            target,
        });
        Some(search)
    }
}

/// Undoes `\"` and `\\`. Any other backslash is literal.
pub(super) fn unescape(needle: &str) -> String {
    let mut chars = needle.chars().peekable();
    std::iter::from_fn(|| match chars.next()? {
        '\\' => chars
            .next_if(|next| matches!(next, '"' | '\\'))
            .or(Some('\\')),
        other => Some(other),
    })
    .collect()
}
