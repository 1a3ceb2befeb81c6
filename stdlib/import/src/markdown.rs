//! The lines of a markdown plan. People nest lists by any indentation, so a line is read by itself,
//! and only fences and comments span several.

#[derive(Clone, Copy, Debug)]
pub(crate) struct Line<'a> {
    /// From 1.
    pub number: usize,
    pub raw: &'a str,
    pub kind: Kind,
    /// Without the hashes, the bullet and the checkbox.
    pub text: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Kind {
    Blank,
    Heading(usize),
    /// Whether it is ticked.
    Checkbox(bool),
    Item,
    Text,
    /// The first or the last line of a code fence.
    Fence,
    Code,
    Comment,
}

impl Line<'_> {
    pub(crate) fn indent(&self) -> usize {
        let spaces = self.raw.chars().take_while(|c| c.is_whitespace());
        spaces.map(|c| if c == '\t' { 4 } else { 1 }).sum()
    }

    pub(crate) fn level(&self) -> Option<usize> {
        match self.kind {
            Kind::Heading(level) => Some(level),
            _ => None,
        }
    }

    pub(crate) fn is_listed(&self) -> bool {
        matches!(self.kind, Kind::Item | Kind::Checkbox(_))
    }

    pub(crate) fn is_prose(&self) -> bool {
        self.is_listed() || self.kind == Kind::Text
    }
}

pub(crate) fn lines(text: &str) -> Vec<Line<'_>> {
    let mut lines: Vec<Line> = (1..).zip(text.lines()).map(line).collect();
    let mut blocks = Blocks::default();
    let mut at = 0;
    while at < lines.len() {
        at += blocks.mark(&mut lines[at..]);
    }
    lines
}

fn line((number, raw): (usize, &str)) -> Line<'_> {
    let trimmed = raw.trim();
    let hashes = trimmed.len() - trimmed.trim_start_matches('#').len();
    let bullet = regex!(r"^(?:[-*+•]|[0-9]{1,9}[.)])\s*\[\s?([xX✓✔~/-]?)\s?\]\\?\*?(?:\s+|$)");
    let (kind, text) = if trimmed.is_empty() {
        (Kind::Blank, "")
    } else if (1..=6).contains(&hashes) && trimmed[hashes..].starts_with(char::is_whitespace) {
        (Kind::Heading(hashes), trimmed[hashes..].trim_start())
    } else if let Some(found) = bullet.captures(trimmed) {
        let is_done = matches!(&found[1], "x" | "X" | "✓" | "✔");
        (Kind::Checkbox(is_done), &trimmed[found[0].len()..])
    } else if let Some(found) = regex!(r"^(?:[-*+•]|[0-9]{1,9}[.)])\s+").find(trimmed) {
        (Kind::Item, &trimmed[found.end()..])
    } else {
        (Kind::Text, trimmed)
    };
    Line {
        number,
        raw: raw.trim_end(),
        kind,
        text,
    }
}

/// How many searches for a closer may fail. Each reads the rest of the file.
const MAX_UNCLOSED: usize = 16;

#[derive(Default)]
struct Blocks {
    unclosed: usize,
}

impl Blocks {
    /// Marks the block that the first line opens, and returns its length. An opener that nothing
    /// closes is only text, so that it hides no task.
    fn mark(&mut self, lines: &mut [Line]) -> usize {
        let first = lines[0].text;
        if !lines[0].is_prose() || self.unclosed > MAX_UNCLOSED {
            return 1;
        }
        if lines[0].kind == Kind::Text && first.starts_with("<!--") {
            let Some(last) = lines.iter().position(|line| line.raw.contains("-->")) else {
                self.unclosed += 1;
                return 1;
            };
            for line in &mut lines[..=last] {
                line.kind = Kind::Comment;
            }
            return last + 1;
        }
        let Some((marks, info)) = fence(first) else {
            return 1;
        };
        // An example of markdown often holds fences that are no shorter than its own.
        let nests = matches!(info, "markdown" | "md");
        let mut last = self.closer(lines, marks, nests);
        if last.is_none() && nests {
            last = self.closer(lines, marks, false);
        }
        let Some(last) = last else {
            return 1;
        };
        for line in &mut lines[..=last] {
            line.kind = Kind::Code;
        }
        lines[0].kind = Kind::Fence;
        lines[last].kind = Kind::Fence;
        last + 1
    }

    fn closer(&mut self, lines: &[Line], opener: &str, nests: bool) -> Option<usize> {
        let mut depth = 0;
        for (at, line) in lines.iter().enumerate().skip(1) {
            match fence(line.raw.trim_start()) {
                Some((marks, _)) if !marks.starts_with(opener) => {}
                Some((_, "")) if depth == 0 => return Some(at),
                Some((_, "")) => depth -= 1,
                Some(_) if nests => depth += 1,
                _ => {}
            }
        }
        self.unclosed += 1;
        None
    }
}

/// The marks of a fence, and what follows them.
fn fence(text: &str) -> Option<(&str, &str)> {
    let mark = text.chars().next().filter(|c| matches!(c, '`' | '~'))?;
    let info = text.trim_start_matches(mark);
    let marks = &text[..text.len() - info.len()];
    (marks.len() >= 3 && !info.contains('`')).then_some((marks, info.trim()))
}

/// The lines as text. Bullets and checkboxes get one spelling, and no box stays ticked, since an
/// agent would skip that step.
pub(crate) fn join<'a>(lines: impl IntoIterator<Item = &'a Line<'a>>) -> String {
    let mut text = String::new();
    for line in lines {
        let written = line.raw.trim_start();
        let indent = " ".repeat(line.indent());
        match line.kind {
            Kind::Checkbox(_) => {
                let optional = if is_optional(line) { "(optional) " } else { "" };
                text += &format!("{indent}- {optional}{}", line.text);
            }
            Kind::Item if !written.starts_with(|c: char| c.is_ascii_digit()) => {
                text += &format!("{indent}- {}", line.text);
            }
            _ => text += line.raw,
        }
        text.push('\n');
    }
    text
}

/// Kiro writes `- [ ]*` for a step that may be skipped.
pub(crate) fn is_optional(line: &Line) -> bool {
    let marker = line.raw.strip_suffix(line.text).unwrap_or_default();
    marker.contains("]*") || marker.contains("]\\*")
}

/// The text of the first `#` heading.
pub(crate) fn title<'a>(lines: &[Line<'a>]) -> Option<&'a str> {
    let heading = lines.iter().find(|line| line.level() == Some(1))?;
    Some(heading.text)
}

/// The heading at `start` and all under it.
pub(crate) fn section<'a, 'b>(lines: &'b [Line<'a>], start: usize) -> &'b [Line<'a>] {
    let level = lines[start].level();
    let ends = |line: &Line| line.level().is_some() && line.level() <= level;
    let length = lines[start + 1..].iter().position(ends);
    &lines[start..length.map_or(lines.len(), |length| start + 1 + length)]
}

/// The items of the list in `lines`, each with its wrapped and nested lines, as one line.
pub(crate) fn items(lines: &[Line]) -> Vec<String> {
    let mut items: Vec<String> = Vec::new();
    let mut margin = None;
    for line in lines {
        let is_inside = margin.is_some_and(|margin| line.indent() > margin);
        let is_checkbox = matches!(line.kind, Kind::Checkbox(_));
        if line.is_listed() && (!is_inside || is_checkbox) {
            margin = Some(line.indent());
            items.push(line.text.to_owned());
        } else if let Some(item) = items.last_mut().filter(|_| is_inside && line.is_prose()) {
            item.push(' ');
            item.push_str(line.text);
        } else if line.kind != Kind::Blank && !is_inside {
            margin = None;
        }
    }
    items
}

/// The list that follows a heading or a bold label that `label` matches.
pub(crate) fn list_under(lines: &[Line], label: &regex::Regex) -> Vec<String> {
    let mut found = Vec::new();
    let mut at = 0;
    while at < lines.len() {
        let line = &lines[at];
        at += 1;
        let can_label = matches!(line.kind, Kind::Heading(_) | Kind::Text);
        if !can_label || !label.is_match(line.text.trim_matches(['*', ':', ' '])) {
            continue;
        }
        let start = at;
        while lines.get(at).is_some_and(|it| continues_list(it, line)) {
            at += 1;
        }
        found.extend(items(&lines[start..at]));
    }
    found
}

fn continues_list(line: &Line, label: &Line) -> bool {
    match line.kind {
        Kind::Heading(_) => false,
        Kind::Text => label.level().is_some() || line.indent() > 0,
        _ => true,
    }
}
