//! Options and settings that take away the summary by which a runner is known.

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;
use zurdo_compiler::{Invocation, Runner};

use super::launch::Launch;
use super::text_at;

const OPTIONS: [&str; 4] = ["--reporter", "--reporters", "-R", "--test-reporter"];
const EXTENSIONS: [&str; 10] = [
    "js", "cjs", "mjs", "ts", "cts", "mts", "json", "jsonc", "yml", "yaml",
];

/// The key, and the first name in its value.
static SETTING: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?-u)\b(reporters?)["']?\s*:[\s\["'-]*([\w@./<-]+)"#).expect("a valid pattern")
});

pub(super) fn is_replaced_by_option(invocation: Invocation) -> bool {
    let Some(runner) = invocation.runner() else {
        return false;
    };
    let words = invocation
        .args
        .iter()
        .flat_map(|word| word.text.splitn(2, '='));
    let words: Vec<&str> = words.collect();
    let has = |options: &[&str]| invocation.has_argument(options);
    match runner {
        Runner::Bun => false,
        Runner::Rspec => replaces_rspec_formatter(&words),
        Runner::Phpunit => has(&["--no-output", "--no-results", "--printer", "--debug"]),
        Runner::Bats => has(&["-p", "--pretty", "-F", "--formatter"]),
        Runner::Ctest => has(&["-Q", "--quiet", "-S", "-D", "-T", "--build-and-test"]),
        _ => {
            let replaces =
                |pair: &[&str]| OPTIONS.contains(&pair[0]) && !has_summary(runner, pair[1]);
            words.windows(2).any(replaces)
                || has(&[
                    "no:terminal",
                    "--test-reporter-destination",
                    "--tap",
                    "--tap-stream",
                ])
        }
    }
}

pub(super) fn is_replaced_in_config(launch: &Launch, root: &Path) -> bool {
    let folder = root.join(launch.folder.clone().unwrap_or_default());
    let text = |name: &str| text_at(&folder.join(name)).unwrap_or_default();
    let Some(runner) = launch.runner else {
        return false;
    };
    let (stems, section, key): (&[&str], _, _) = match runner {
        Runner::Mocha => (&[".mocharc"], "mocha", "reporter"),
        Runner::Jest => (&["jest.config"], "jest", "reporters"),
        Runner::Vitest => (&["vitest.config", "vite.config"], "vitest", "reporters"),
        Runner::Playwright => (&["playwright.config"], "playwright", "reporter"),
        Runner::Rspec => {
            let options = text(".rspec");
            return replaces_rspec_formatter(&Vec::from_iter(
                options.split([' ', '=', '\r', '\n']),
            ));
        }
        Runner::Phpunit => {
            return ["phpunit.xml", "phpunit.xml.dist"]
                .iter()
                .any(|it| text(it).contains("printerClass"));
        }
        _ => return false,
    };
    let manifest: Value = serde_json::from_str(&text("package.json")).unwrap_or_default();
    let mut settings = manifest[section].to_string();
    for stem in stems {
        for extension in EXTENSIONS {
            settings += &text(&format!("{stem}.{extension}"));
        }
    }
    let mut found = SETTING.captures_iter(&settings);
    found.any(|setting| &setting[1] == key && !has_summary(runner, &setting[2]))
}

fn has_summary(runner: Runner, reporter: &str) -> bool {
    let usual: &[&str] = match runner {
        Runner::Node => &["spec", "tap"],
        Runner::Deno => &["pretty", "dot"],
        Runner::Playwright => &["list", "line", "dot", "html"],
        _ => &["default", "spec", "tap", "verbose", "dot"],
    };
    usual.contains(&reporter)
}

fn replaces_rspec_formatter(words: &[&str]) -> bool {
    let is_usual = |name: &str| "progress".starts_with(name) || "documentation".starts_with(name);
    for (index, word) in words.iter().enumerate() {
        let name = match *word {
            "-o" | "--out" => return true,
            "-f" | "--format" => words.get(index + 1).copied(),
            _ => word.strip_prefix("-f"),
        };
        if name.is_some_and(|name| !is_usual(name)) {
            return true;
        }
    }
    false
}
