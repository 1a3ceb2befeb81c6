//! Keeping other programs' output from being obeyed in a CI log.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

/// GitHub Actions obeys a line such as `::error file=a::text`.
static LINE_COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?mR)^([^\S\n]*)(::[A-Za-z-]+(?: .*)?::)").expect("it is valid"));
/// It also obeys the first of these anywhere in a line. The others are Azure's and TeamCity's.
const MARKERS: [&str; 3] = ["##[", "##vso[", "##teamcity["];

pub(crate) fn as_text(text: &str) -> Cow<'_, str> {
    let mut text = Cow::Borrowed(text);
    // Compiling the pattern would slow down every command.
    if text
        .split(['\n', '\r'])
        .any(|it| it.trim_start().starts_with("::"))
    {
        text = LINE_COMMAND
            .replace_all(&text, "$1| $2")
            .into_owned()
            .into();
    }
    with_markers_replaced(text, "## ")
}

/// The document keeps its meaning.
pub(crate) fn as_json(json: String) -> String {
    with_markers_replaced(json.into(), r"#\u0023").into_owned()
}

fn with_markers_replaced<'a>(mut text: Cow<'a, str>, start: &str) -> Cow<'a, str> {
    for marker in MARKERS {
        if text.contains(marker) {
            text = text.replace(marker, &marker.replace("##", start)).into();
        }
    }
    text
}
