//! Paths, globs and durations, wherever they are written.

use std::time::Duration;

use zurdo_grammar::value;

use super::Lowerer;
use crate::diagnostic::Finding;
use crate::text::excerpt;
use crate::{Glob, GlobError, PathError, RepoPath, Span};

/// A year: longer than anyone means, and safe to add to an `Instant`.
pub(crate) const MAX_SECONDS: u64 = 365 * 24 * 3600;

pub(crate) fn is_http_url(url: &str) -> bool {
    url.split_once("://").is_some_and(|(scheme, rest)| {
        let address = rest
            .split(['/', '?', '#'])
            .next()
            .and_then(|it| it.rsplit('@').next())
            .unwrap_or_default();
        let (host, port) = address
            .rsplit_once(':')
            .filter(|_| !address.ends_with(']'))
            .unwrap_or((address, "80"));
        ["http", "https"]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(scheme))
            && !host.is_empty()
            && !host.contains(['$', '{', '<'])
            && port.parse::<u16>().is_ok()
    })
}

/// The finding for a bad path or glob. `code` is for all but a path outside the repository, which has its own.
pub(crate) fn path_finding(
    code: &'static str,
    span: Span,
    written: &str,
    error: &GlobError,
) -> Finding {
    let written = excerpt(written);
    let (code, help) = match error {
        GlobError::Path(PathError::Absolute | PathError::ClimbsOut) => (
            "path-outside-repo",
            "write the path from the repository's root, such as `src/main.rs`",
        ),
        GlobError::Path(PathError::Empty) => (code, "write a path from the repository's root"),
        GlobError::Negated => (
            code,
            "list the paths that are wanted; none can be subtracted",
        ),
        GlobError::TooLong => (code, "split it into several globs"),
        GlobError::UnpairedBrace | GlobError::Syntax(_) => {
            (code, "a glob may use `*`, `**`, `?` and `{a,b}`")
        }
    };
    Finding::error(code, span, format!("cannot use `{written}`: {error}")).help(help)
}

impl Lowerer<'_> {
    pub(super) fn duration(&mut self, code: &'static str, span: Span) -> Option<Duration> {
        let problem = match value::seconds(self.text, span) {
            Some(seconds @ 1..=MAX_SECONDS) => return Some(Duration::from_secs(seconds)),
            Some(0) => "a timeout cannot be zero".to_owned(),
            Some(_) => "a timeout cannot be longer than a year".to_owned(),
            None => format!("`{}` is not a duration", excerpt(self.at(span))),
        };
        let help = "write a whole number and a unit, such as `45s`, `30m` or `2h`";
        self.notes
            .reject(Finding::error(code, span, problem).help(help))
    }

    pub(super) fn path(&mut self, code: &'static str, span: Span) -> Option<RepoPath> {
        let path = RepoPath::written(&self.unescaped_path(code, span)?);
        path.map_err(|error| {
            self.notes
                .report(path_finding(code, span, self.at(span), &error.into()))
        })
        .ok()
    }

    pub(super) fn glob(&mut self, code: &'static str, span: Span) -> Option<Glob> {
        let path = self.unescaped_path(code, span)?;
        let glob = self.patterns.glob(&path);
        glob.map_err(|error| {
            self.notes
                .report(path_finding(code, span, self.at(span), &error))
        })
        .ok()
    }

    /// Refuses markup around or inside a path. Taken literally, it would name a file that is never there, and a
    /// `file-absent` or `Frozen` would hold for ever.
    fn unescaped_path(&mut self, code: &'static str, span: Span) -> Option<String> {
        let written = self.at(span);
        let quoted = |quote| written.strip_prefix(quote)?.strip_suffix(quote);
        if let Some(inner) = ['`', '"', '\''].into_iter().find_map(quoted) {
            return self.notes.reject(
                Finding::error(code, span, "a path is written without quotes").rewrite(inner),
            );
        }
        let path = written.replace("\\[", "[").replace("\\]", "]");
        if !path.contains('\\') || RepoPath::written(&path) == Err(PathError::Absolute) {
            return Some(path);
        }
        let unformatted = written.replace("\\*", "*").replace("\\_", "_");
        self.notes.reject(if unformatted == written {
            Finding::error(code, span, "this path has a backslash")
                .help("separate folders with `/`")
        } else {
            Finding::error(
                code,
                span,
                "this path has markdown escapes, as a formatter adds them",
            )
            .rewrite(unformatted)
        })
    }
}
