//! The script in `package.json` that a package manager is asked to run.

use std::path::Path;

use serde_json::Value;
use zurdo_compiler::Invocation;

use crate::test_runs::text_at;

pub(super) const FOLDER_OPTIONS: [&str; 4] = ["--prefix", "--dir", "-C", "--cwd"];
/// Any other option may choose other packages, or none.
const HARMLESS_OPTIONS: [&str; 7] = [
    "-s",
    "--silent",
    "-q",
    "--quiet",
    "--loglevel",
    "--if-present",
    "--bun",
];

#[derive(Clone, Debug)]
pub(in crate::test_runs) struct Call {
    name: String,
    /// What is added to the end of the script, quoted for a shell.
    arguments: String,
    is_optional: bool,
}

impl Call {
    pub(super) fn of(invocation: Invocation) -> Option<Self> {
        let Invocation { program, args } = invocation;
        if !["npm", "pnpm", "yarn", "bun", "node"].contains(&program) {
            return None;
        }
        let mut has_run = false;
        let mut name = None;
        let mut passed_on = Vec::new();
        let mut words = args.iter().map(|word| word.text.as_str());
        while let Some(word) = words.next() {
            let option = word.split('=').next().unwrap_or_default();
            if word == "--" {
                passed_on.extend(words.by_ref());
            } else if name.is_some() && (program != "npm" || !word.starts_with('-')) {
                // Only npm takes options after the script's name for its own.
                passed_on.push(word);
            } else if ["run", "run-script", "--run"].contains(&word) && !has_run {
                has_run = true;
            } else if FOLDER_OPTIONS.contains(&word) || word == "--loglevel" {
                words.next();
            } else if !word.starts_with('-') {
                name = Some(word);
            } else if !HARMLESS_OPTIONS.contains(&option) && !FOLDER_OPTIONS.contains(&option) {
                return None;
            }
        }
        let name = match (program, name?) {
            (_, name) if has_run => name,
            ("npm" | "pnpm", "t" | "test") => "test",
            ("pnpm" | "yarn", name) => name,
            _ => return None,
        };
        let mut arguments = String::new();
        for word in passed_on {
            arguments += &format!(" '{}'", word.replace('\'', r"'\''"));
        }
        Some(Self {
            name: name.to_owned(),
            arguments,
            is_optional: invocation.has_argument(&["--if-present"]),
        })
    }

    /// The script, or an empty list if it may be missing and is.
    pub(super) fn scripts(&self, folder: &Path) -> Option<Vec<String>> {
        let manifest: Value = serde_json::from_str(&text_at(&folder.join("package.json"))?).ok()?;
        match manifest["scripts"][&self.name].as_str() {
            Some(script) => Some(vec![format!("{script}{}", self.arguments)]),
            None => self.is_optional.then(Vec::new),
        }
    }
}
