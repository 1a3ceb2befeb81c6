//! What differs between two runs of one scenario. Fingerprints, tree ids and commits do not.

/// A duration as people see it: `0.3s`, `12s`, `1m02s`.
const DURATION: &str = r"(?:\d\.\ds|\d\ds|\d+m\d\ds)\b";

/// Patterns and their replacements, in order. `scratch` is the scenario's temporary folder.
pub(super) fn for_folder(scratch: &str) -> Vec<(String, &'static str)> {
    let version = regex::escape(env!("CARGO_PKG_VERSION"));
    let fixed = [
        (r"(\[scratch\]/tmp/[a-z.-]*)[\w.-]+", "$1[random]"),
        (r"\d{4}-\d\d-\d\dT\d\d[:-]\d\d[:-]\d\d(\.\d+)?Z", "[time]"),
        (r"\d{4}-\d\d-\d\d \d\d:\d\d(:\d\d)?", "[date]"),
        (r"\b\d\d:\d\d:\d\d\b", "[clock]"),
        (r#"("(duration|wall_clock)_ms": ?)\d+"#, "$1[ms]"),
        (r#" time="\d+\.\d+""#, r#" time="[s]""#),
        (r#"("git_version": )"[^"]+""#, "$1[git]"),
        (r"127\.0\.0\.1:\d+", "127.0.0.1:[port]"),
        // Git's own words change with its version.
        (r"(git [a-z-]+: )fatal: .*", "$1[git's message]"),
        // Not every machine has bubblewrap.
        (r"(sandbox: off); .*", "$1"),
        (r#"("sandbox",\s*"detail": "off); [^"]*"#, "$1"),
        // A sign-off's hash covers its time.
        (r#"("head": ?)"[0-9a-f]{64}""#, "$1[hash]"),
        // The page's timeline is drawn to scale, and labels a bar only if there is room.
        (r#"(<div class="axis">).*"#, "$1[ticks]"),
        (r#"style="left:[^"]*"( title="[^"]*">)[^<]*"#, "[place]$1"),
    ];
    let mut filters = vec![(regex::escape(scratch), "[scratch]")];
    filters.extend(fixed.map(|(pattern, with)| (pattern.to_owned(), with)));
    filters.extend([
        (format!(r"\b{version}\b"), "[version]"),
        // A hint's time is shown only if it was slow, on the terminal and on the page.
        (format!(r"(?m)([✓✗] .*) \({DURATION}\)$"), "$1"),
        (format!(r#"<span class="muted">{DURATION}</span>"#), ""),
        // The summary pads its column of times to the widest of them.
        ("Attempts +Time".to_owned(), "Attempts Time"),
        (r"(?m)^(task-.* \d+/\d+) +- ".to_owned(), "$1 - "),
        (format!(" +{DURATION}"), " [s]"),
        (format!(r"\b{DURATION}"), "[s]"),
    ]);
    filters
}
