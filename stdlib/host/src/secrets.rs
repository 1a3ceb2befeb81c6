//! Masking secrets in text that is shown, shared or sent to a model.
//!
//! The values are those of this process's environment, which is what every command inherits.

use std::borrow::Cow;
use std::cmp::Reverse;
use std::path::Path;
use std::sync::LazyLock;

use regex::{Captures, Regex};
use serde_json::Value;

/// A shorter value would also be found where it is no secret.
const SHORTEST: usize = 8;
/// A variable is secret if a word of its name ends in one of these.
const SECRET_ENDINGS: [&str; 10] = [
    "APIKEY",
    "CREDENTIAL",
    "CREDENTIALS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "SECRETS",
    "TOKEN",
    "WEBHOOK",
];
/// It is also secret if its name has one of these as a whole word.
const SECRET_WORDS: [&str; 8] = ["AUTH", "COOKIE", "DSN", "KEY", "PASS", "PAT", "PW", "PWD"];
/// A name that ends in one of these says something about a secret, and does not hold it.
const PUBLIC_LAST_WORDS: [&str; 14] = [
    "DIR", "DOMAIN", "FILE", "HEADER", "HOST", "ID", "METHOD", "MODE", "NAME", "PATH", "PROVIDER",
    "SOCK", "TYPE", "USER",
];
/// These stand in for a password on developers' machines, and are everyday words in output.
const STAND_INS: [&str; 8] = [
    "changeme",
    "development",
    "disabled",
    "localhost",
    "password",
    "postgres",
    "production",
    "required",
];
/// Where a shape has a group, only that is masked.
const SHAPES: [&str; 16] = [
    r"sk-[A-Za-z0-9_-]{20,}",
    r"[sr]k_(?:live|test)_[A-Za-z0-9]{16,}",
    r"gh[pousr]_[A-Za-z0-9]{30,}",
    r"github_pat_[A-Za-z0-9_]{30,}",
    r"glpat-[A-Za-z0-9_-]{20,}",
    r"x(?:ox[a-z]|app)-[A-Za-z0-9-]{16,}",
    r"A[KS]IA[A-Z0-9]{16}",
    r"AIza[A-Za-z0-9_-]{30,}",
    r"(?:npm|hf|gsk)_[A-Za-z0-9]{30,}",
    r"xai-[A-Za-z0-9]{30,}",
    r"pypi-AgE[A-Za-z0-9_-]{30,}",
    r"SG\.[A-Za-z0-9_-]{16,}\.[A-Za-z0-9_-]{16,}",
    r"eyJ[A-Za-z0-9_-]{8,}\.eyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}",
    r"hooks\.slack\.com/services/([A-Za-z0-9/]{20,})",
    r"(?:[Bb]earer|[Aa]uthorization: Basic) ([A-Za-z0-9._~+/=-]{20,})",
    r"[a-z]+://[A-Za-z0-9._%+-]*:([A-Za-z0-9._%+~!=-][A-Za-z0-9._%+~!=$&*-]+)@",
];
/// Its lines may be joined by real or by escaped line breaks, and its end may be cut off.
const PRIVATE_KEY: &str = r"-----BEGIN [A-Z ]*PRIVATE KEY-----((?:[A-Za-z0-9+/=\\ \r\n]){40,})";

static SECRETS: LazyLock<Secrets> = LazyLock::new(|| {
    let mut variables = Vec::new();
    for (name, value) in std::env::vars_os() {
        if let (Ok(name), Ok(value)) = (name.into_string(), value.into_string()) {
            variables.push((name, value));
        }
    }
    Secrets::new(variables)
});

pub fn mask(text: &str) -> Cow<'_, str> {
    mask_unless_in(text, "")
}

/// Leaves alone what `known` has too, such as an example key in a PRD.
pub fn mask_unless_in<'a>(text: &'a str, known: &str) -> Cow<'a, str> {
    if text.len() < SHORTEST {
        return text.into();
    }
    SECRETS.mask(text, known)
}

/// Masks the strings of a document. Its keys and numbers stay.
pub fn mask_json(value: &mut Value) {
    match value {
        Value::String(text) => {
            if let Cow::Owned(masked) = mask(text) {
                *text = masked;
            }
        }
        Value::Array(items) => items.iter_mut().for_each(mask_json),
        Value::Object(fields) => fields.values_mut().for_each(mask_json),
        _ => {}
    }
}

struct Secrets {
    /// Each value with its variable's name, the longest first, since one may hold another.
    values: Vec<(String, String)>,
    shapes: Regex,
}

impl Secrets {
    fn new(variables: Vec<(String, String)>) -> Self {
        let mut values = Vec::new();
        for (name, value) in variables {
            if !is_secret_name(&name) {
                continue;
            }
            // Output is often shown line by line.
            for line in value.lines().map(str::trim) {
                if can_be_secret(line) {
                    values.push((line.to_owned(), name.clone()));
                }
            }
        }
        values.sort_by_key(|(value, _)| Reverse(value.len()));
        let shapes = format!(r"(?-u)\b(?:{})|{PRIVATE_KEY}", SHAPES.join("|"));
        Self {
            values,
            shapes: Regex::new(&shapes).expect("the shapes are valid"),
        }
    }

    fn mask<'a>(&self, text: &'a str, known: &str) -> Cow<'a, str> {
        let mut text = Cow::Borrowed(text);
        for (value, name) in &self.values {
            if text.contains(value) && !known.contains(value) {
                text = text.replace(value, &format!("[masked {name}]")).into();
            }
        }
        let replace = |found: &Captures| mask_shape(found, known);
        if let Cow::Owned(masked) = self.shapes.replace_all(&text, replace) {
            return masked.into();
        }
        text
    }
}

fn mask_shape(found: &Captures, known: &str) -> String {
    let whole = found.get_match();
    let secret = found.iter().flatten().last().unwrap_or(whole);
    let text = whole.as_str();
    // A name such as `sk-learn-style-estimator` only looks like a key.
    let is_words = text.starts_with("sk-") && !text.contains(|c: char| c.is_ascii_digit());
    if is_words || known.contains(text) {
        return text.to_owned();
    }
    let before = &text[..secret.start() - whole.start()];
    let after = &text[secret.end() - whole.start()..];
    format!("{before}[masked]{after}")
}

fn is_secret_name(name: &str) -> bool {
    let name = name.to_ascii_uppercase();
    let words: Vec<&str> = name.split(|c: char| !c.is_ascii_alphanumeric()).collect();
    let is_public = words
        .last()
        .is_some_and(|it| PUBLIC_LAST_WORDS.contains(it));
    // `GIT_CONFIG_KEY_0` holds the name of a setting.
    if is_public || name.starts_with("GIT_CONFIG_KEY_") {
        return false;
    }
    words.iter().any(|word| {
        SECRET_WORDS.contains(word) || SECRET_ENDINGS.iter().any(|it| word.ends_with(it))
    })
}

fn can_be_secret(value: &str) -> bool {
    let is_path = value.starts_with('/') && Path::new(value).exists();
    value.len() >= SHORTEST
        && !is_path
        && !value.starts_with("-----")
        && !STAND_INS.contains(&value)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn masked(name: &str, value: &str, text: &str) -> String {
        let secrets = Secrets::new(vec![(name.to_owned(), value.to_owned())]);
        secrets.mask(text, "").into_owned()
    }

    #[test]
    fn a_value_is_masked_if_its_name_is_a_secret_one() {
        for name in [
            "MY_API_KEY",
            "PGPASSWORD",
            "npm_config__authToken",
            "DB_PASS",
        ] {
            assert_eq!(
                masked(name, "hunter2x", "a hunter2x."),
                format!("a [masked {name}].")
            );
        }
        for name in [
            "MAX_TOKENS",
            "KEYBOARD",
            "TOKEN_FILE",
            "PATH",
            "GIT_AUTHOR_NAME",
        ] {
            assert_eq!(masked(name, "hunter2x", "hunter2x"), "hunter2x");
        }
        for value in ["short", "postgres", "/dev/null"] {
            assert_eq!(masked("A_KEY", value, value), value);
        }
    }

    #[test]
    fn keys_are_masked_by_their_shape() {
        let filler = "A1".repeat(20);
        for start in [
            "sk-ant-api03-",
            "ghp_",
            "glpat-",
            "xoxb-",
            "AIza",
            "npm_",
            "sk_live_",
        ] {
            assert_eq!(masked("", "", &format!("({start}{filler})")), "([masked])");
        }
        assert_eq!(
            masked("", "", "redis://:p4ss@db/0"),
            "redis://:[masked]@db/0"
        );
        assert_eq!(
            masked("", "", &format!("Bearer {filler}")),
            "Bearer [masked]"
        );
        let label = "RSA PRIVATE KEY-----";
        assert_eq!(
            masked(
                "",
                "",
                &format!("-----BEGIN {label}\n{filler}\n-----END {label}")
            ),
            format!("-----BEGIN {label}[masked]-----END {label}")
        );
    }

    #[test]
    fn lookalikes_stay() {
        for text in [
            "task-1234-add-a-rate-limiter-to-it",
            "sk-learn-style-estimator-interface",
            "http://localhost:8080/@me",
            "postgres://app:${PASSWORD}@db",
        ] {
            assert_eq!(masked("", "", text), text);
        }
    }
}
