use indexmap::IndexMap;

use crate::Source;
use crate::diagnostic::Finding;

const MAX_LISTED_LINES: usize = 20;

/// Says each thing once, with the other lines where it holds. A file in another tool's format breaks the same few
/// rules in every task, and its author needs the rules more than the places. `findings` must be in source order.
pub(crate) fn fold_repeats(findings: Vec<Finding>, source: &Source) -> Vec<Finding> {
    let mut groups: IndexMap<_, (Finding, Vec<usize>)> = IndexMap::new();
    for finding in findings {
        match groups.get_mut(&(finding.code, finding.message.clone())) {
            Some((_, repeats)) => repeats.push(finding.span.start),
            None => {
                _ = groups.insert(
                    (finding.code, finding.message.clone()),
                    (finding, Vec::new()),
                )
            }
        }
    }
    let with_lines = |(mut finding, repeats): (Finding, Vec<usize>)| {
        if !repeats.is_empty() {
            let mut lines: Vec<_> = repeats
                .iter()
                .take(MAX_LISTED_LINES)
                .map(|&at| source.position(at).line.to_string())
                .collect();
            lines.dedup();
            let noun = if lines.len() == 1 { "line" } else { "lines" };
            let more = if repeats.len() > MAX_LISTED_LINES {
                ", and more"
            } else {
                ""
            };
            finding.message += &format!(" (also on {noun} {}{more})", lines.join(", "));
        }
        finding
    };
    groups.into_values().map(with_lines).collect()
}
