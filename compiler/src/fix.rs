//! Applies the fixes of a file's diagnostics.

use crate::resolve::Meaning;
use crate::{CONFIG_PATH, Compiler, Diagnostic, Fix};

/// One fix can uncover another, as a mended heading does for its task. Real chains are two or three long.
const MAX_ROUNDS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fixed {
    pub text: String,
    /// How many fixes were applied.
    pub count: usize,
}

impl Compiler {
    /// `text` with the fix of every `wanted` diagnostic applied, until none is left. It is a PRD, or the config if
    /// `path` is [`CONFIG_PATH`]. A PRD that compiles keeps its plan, and one in another tool's format its text.
    pub fn fix(&mut self, path: &str, text: &str, wanted: impl Fn(&Diagnostic) -> bool) -> Fixed {
        let mut fixed = Fixed {
            text: text.to_owned(),
            count: 0,
        };
        let (mut meaning, mut fixes) = self.fixes(path, text, &wanted);
        for _ in 0..MAX_ROUNDS {
            let (text, count) = apply(&fixed.text, fixes);
            if text == fixed.text {
                break;
            }
            let (new_meaning, new_fixes) = self.fixes(path, &text, &wanted);
            if meaning.is_some() && new_meaning != meaning {
                break;
            }
            (meaning, fixes, fixed) = (
                new_meaning,
                new_fixes,
                Fixed {
                    text,
                    count: fixed.count + count,
                },
            );
        }
        fixed
    }

    /// The fixes, and the meaning of a PRD that has no error.
    fn fixes(
        &mut self,
        path: &str,
        text: &str,
        wanted: &dyn Fn(&Diagnostic) -> bool,
    ) -> (Option<Meaning>, Vec<Fix>) {
        let (document, report) = if path == CONFIG_PATH {
            (None, self.config_report(&self.read_config(text.as_bytes())))
        } else {
            let file = self.open(path, text.as_bytes());
            self.resolve(path, file)
        };
        if report.is_foreign {
            return (None, Vec::new());
        }
        let is_valid = !report
            .findings
            .iter()
            .any(|finding| finding.is_error() && !finding.is_lint);
        let diagnostics = report
            .judged(self.levels(), false)
            .into_iter()
            .map(|it| it.in_file(&report.source));
        let fixes = diagnostics
            .filter(wanted)
            .filter_map(|diagnostic| diagnostic.fix);
        (
            document
                .filter(|_| is_valid)
                .map(|document| document.meaning()),
            fixes.collect(),
        )
    }
}

/// Of fixes that overlap or touch, the first is applied; the next round finds the others again.
fn apply(text: &str, mut fixes: Vec<Fix>) -> (String, usize) {
    fixes.sort_by_key(|fix| fix.span);
    let (mut fixed, mut done, mut count) = (String::with_capacity(text.len()), 0, 0);
    for fix in fixes {
        if count == 0 || fix.span.start > done {
            fixed += &text[done..fix.span.start];
            fixed += &fix.replacement;
            (done, count) = (fix.span.end, count + 1);
        }
    }
    (fixed + &text[done..], count)
}
