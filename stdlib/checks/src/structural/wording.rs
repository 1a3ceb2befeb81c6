//! Why a structural hint is red, for people and for the agent. Where only the end of a message is shown, the conclusion
//! is there.

use std::ops::RangeInclusive;
use std::path::Path;

use zurdo_index::{Candidate, Link, Occurrence, Relation, Symbol, Unresolved};

use super::is_sure;

const SYMBOLS_LISTED: usize = 8;
const SITES_LISTED: usize = 20;

/// `wanted` was looked for in `place`.
pub fn unresolved(why: &Unresolved, wanted: &str, place: &str) -> String {
    match why {
        Unresolved::NoSuchFile => {
            format!("{place} does not exist, is ignored, or is in no language that Lumen reads")
        }
        Unresolved::Skipped(why) => format!("{place} is not indexed, since {why}"),
        Unresolved::NotFound(near) if near.is_empty() => format!("{place} has no {wanted}"),
        Unresolved::NotFound(near) => {
            format!("{place} has no {wanted}; near names: {}", listed(near))
        }
        Unresolved::WrongKind(found) => {
            format!("{place} has no {wanted}, but it has: {}", listed(found))
        }
        Unresolved::Ambiguous { first, more } => format!(
            "{place} has more than one {wanted}{}",
            choices(first, *more)
        ),
    }
}

fn choices(candidates: &[Candidate], more: usize) -> String {
    let named = |it: &Candidate| {
        Some(format!(
            "{} `{}` at {}:{}",
            it.symbol.kind,
            it.path.as_ref()?,
            it.symbol.file,
            it.symbol.start
        ))
    };
    let named: Vec<String> = candidates.iter().filter_map(named).collect();
    let twins: Vec<Symbol> = candidates
        .iter()
        .filter(|it| it.path.is_none())
        .map(|it| it.symbol.clone())
        .collect();
    let mut text = String::new();
    if !named.is_empty() {
        text += &format!("; write one of these names: {}", named.join(", "));
    }
    if !twins.is_empty() {
        text += &format!(
            "; no name picks {}: for those, use a `grep` hint, or give the one that matters a name of its own",
            listed(&twins)
        );
    }
    if more > 0 {
        format!("{text}; `zurdo lumen query --name` lists {more} more")
    } else {
        text
    }
}

fn listed(symbols: &[Symbol]) -> String {
    let more = (symbols.len() > SYMBOLS_LISTED)
        .then(|| format!("and {} more", symbols.len() - SYMBOLS_LISTED));
    symbols
        .iter()
        .take(SYMBOLS_LISTED)
        .map(ToString::to_string)
        .chain(more)
        .collect::<Vec<_>>()
        .join(", ")
}

pub(super) fn unbound(
    target: &Symbol,
    relation: Relation,
    scope: &Symbol,
    found: &[Occurrence],
) -> String {
    let verb = if relation == Relation::Callers {
        "calls"
    } else {
        "refers to"
    };
    if found.is_empty() {
        return format!(
            "the {scope} never names the {target}; comments, strings and imports do not count"
        );
    }
    let lines: String = found.iter().take(SITES_LISTED).map(line).collect();
    format!("{lines}nothing in the {scope} surely {verb} the {target}")
}

pub(super) fn miscounted(
    root: &Path,
    path: &str,
    relation: Relation,
    allowed: &RangeInclusive<i128>,
    found: &[Occurrence],
) -> String {
    let (noun, flag) = if relation == Relation::Callers {
        ("call", "callers")
    } else {
        ("reference", "references")
    };
    let mut shown: Vec<&Occurrence> = found.iter().collect();
    let mut text = String::new();
    if let Some(hidden @ 1..) = found.len().checked_sub(SITES_LISTED) {
        // The site that broke the bound is most likely in the file that was edited last.
        shown.sort_by_cached_key(|site| {
            root.join(&site.file)
                .metadata()
                .and_then(|it| it.modified())
                .ok()
        });
        shown.drain(..hidden);
        text = format!(
            "{hidden} sites in files that were edited earlier are left out; see `zurdo lumen query --{flag} {path}`\n"
        );
    }
    text.extend(shown.into_iter().map(line));
    let sure = found.iter().filter(|site| is_sure(site)).count();
    let counted = match found.len() - sure {
        0 => format!("{sure} {noun}{}", if sure == 1 { "" } else { "s" }),
        possible => format!("{sure} sure and {possible} possible {noun}s"),
    };
    let wanted = match (*allowed.start(), *allowed.end()) {
        (least, most) if least > most => "fewer than 0".to_owned(),
        (least, most) if least == most => format!("exactly {least}"),
        (0, most) => format!("at most {most}"),
        (least, _) if sure == found.len() => format!("at least {least}"),
        (least, _) => format!(
            "at least {least} sure {noun}{}",
            if least == 1 { "" } else { "s" }
        ),
    };
    format!("{text}`{path}` has {counted}, and the hint wants {wanted}")
}

fn line(
    Occurrence {
        text,
        within,
        file,
        position,
        link,
    }: &Occurrence,
) -> String {
    let within = if within.is_empty() {
        String::new()
    } else {
        format!(" in `{within}`")
    };
    let doubt = match link {
        Link::Sure => String::new(),
        Link::Possible(why) => format!(" (possible: {why})"),
        Link::None(why) => format!(" ({why})"),
    };
    format!("{file}:{position}: `{text}`{within}{doubt}\n")
}
