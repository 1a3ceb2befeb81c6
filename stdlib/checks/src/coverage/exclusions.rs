//! Comments that tell a coverage tool to look away, such as `# pragma: no cover`.
//!
//! Some tools then leave the lines out of their report, and others list them as covered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use regex::Regex;

static MARKER: LazyLock<Regex> = LazyLock::new(|| {
    let patterns = [
        r"#\s*pragma[:\s]?\s*no\s*cover(:\s*(start|stop))?",
        r"(/\*|//)\s*(c8|v8|istanbul|node:coverage)\s+(ignore|disable|enable)(\s+(start|stop|next(\s+[0-9]+)?))?",
        r"(#|/\*|//)\s*(LCOV|GRCOV|GCOVR)_EXCL_(LINE|START|STOP)",
        r"#!?\[.*(coverage\(off\)|no_coverage|not\(tarpaulin_include\))",
    ];
    Regex::new(&format!("(?i){}", patterns.join("|"))).expect("valid regexes")
});

/// The lines of code among those that `is_new` which a marker that `is_new` hides. `reported` is the file's report.
pub fn excluded_lines(
    content: &[u8],
    reported: &BTreeMap<u32, bool>,
    is_new: &dyn Fn(u32) -> bool,
) -> BTreeSet<u32> {
    let text = String::from_utf8_lossy(content);
    let mut excluded = BTreeSet::new();
    // In a marked range; up to a line; or in the marked statement, which lasts until the report goes on.
    let (mut in_range, mut until, mut in_statement) = (false, 0, false);
    for (number, line) in (1..).zip(text.lines()) {
        in_statement &= number <= until || !reported.contains_key(&number);
        if let Some(marker) = MARKER.find(line) {
            let words = marker.as_str().to_ascii_lowercase();
            let count = words.rsplit(' ').next().and_then(|word| word.parse().ok());
            if words.ends_with("stop") || words.ends_with("enable") {
                in_range = false;
            } else if is_new(number) && (words.ends_with("start") || words.ends_with("disable")) {
                in_range = true;
            } else if is_new(number) {
                let following = count.unwrap_or(u32::from(!is_code(&line[..marker.start()])));
                (until, in_statement) = (number.saturating_add(following), true);
            }
        }
        if (in_range || in_statement) && is_new(number) && is_code(line) {
            excluded.insert(number);
        }
    }
    excluded
}

fn is_code(line: &str) -> bool {
    let line = line.trim_start();
    let line = line
        .strip_prefix("/*")
        .and_then(|rest| rest.split_once("*/"))
        .map_or(line, |(_, code)| code);
    line.contains(char::is_alphanumeric)
        && !["#", "//", "/*", "* "]
            .iter()
            .any(|start| line.starts_with(start))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excluded(source: &str, reported: &[u32]) -> Vec<u32> {
        let reported = reported.iter().map(|&line| (line, true)).collect();
        excluded_lines(source.as_bytes(), &reported, &|_| true)
            .into_iter()
            .collect()
    }

    #[test]
    fn a_marked_statement_lasts_until_the_report_goes_on() {
        let python = "a = 1\ndef f():  # pragma: no cover\n    # why\n    return 2\n\nb = 3\n";
        assert_eq!(excluded(python, &[1, 6]), [2, 4]);
        let rust =
            "#[cfg_attr(coverage_nightly, coverage(off))]\nfn f() {\n    g();\n}\nfn g() {}\n";
        assert_eq!(excluded(rust, &[5]), [2, 3]);
    }

    #[test]
    fn lines_that_the_tool_lists_as_covered_are_found_too() {
        let all = [1, 2, 3, 4, 5];
        assert_eq!(
            excluded("/* c8 ignore next 2 */\na()\nb()\nc()\n", &all),
            [2, 3]
        );
        assert_eq!(excluded("/* v8 ignore next */\na()\nb()\n", &all), [2]);
        assert_eq!(
            excluded(
                "a()\n/* c8 ignore start */\nb()\n/* c8 ignore stop */\nc()\n",
                &all
            ),
            [3]
        );
    }

    #[test]
    fn a_marker_that_was_there_before_is_the_users_choice() {
        let source = b"def f():  # pragma: no cover\n    return 2\n";
        assert!(excluded_lines(source, &BTreeMap::new(), &|line| line == 2).is_empty());
        assert!(excluded("print('no cover for you')\n", &[]).is_empty());
    }
}
