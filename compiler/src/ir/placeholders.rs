//! What is filled in when a check runs: `${PORT}`, `${PORT:NAME}`, and `${NAME}` in a header.

use std::collections::BTreeMap;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::{Check, Hint, HttpCheck};
use crate::Service;

pub(crate) const OWN_PORT: &str = "${PORT}";

/// The name starts with a letter, so `${PORT:-3000}` is left to the shell.
static NAMED_PORT: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{PORT:(\p{L}[^{}]*)\}").expect("the pattern is valid"));
static VARIABLE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}").expect("the pattern is valid"));

/// The services whose ports `text` asks for.
pub(crate) fn port_names(text: &str) -> Vec<&str> {
    if !text.contains("${PORT:") {
        return Vec::new();
    }
    let found = NAMED_PORT.captures_iter(text);
    found.map(|it| it.extract::<1>().1[0]).collect()
}

/// `text` with a number for each named port, so that its shape can be judged.
pub(crate) fn with_any_port(text: &str) -> String {
    if !text.contains("${PORT:") {
        return text.to_owned();
    }
    NAMED_PORT.replace_all(text, "1").into_owned()
}

pub(crate) fn has_broken_variable(text: &str) -> bool {
    VARIABLE
        .replace_all(&with_any_port(text), "")
        .contains("${")
}

/// The free ports of one pass, by the name of their service.
#[derive(Clone, Debug, Default)]
pub struct Ports(pub BTreeMap<String, u16>);

impl Ports {
    /// The hint as it is run. Its `source`, by which records name it, stays as it was written.
    pub fn fill_hint(&self, hint: &Hint) -> Hint {
        let mut hint = hint.clone();
        match &mut hint.check {
            Check::Shell { command, .. } => self.fill(command),
            Check::Http(http) => {
                self.fill(&mut http.url);
                let values = http.headers.iter_mut().map(|(_, value)| value);
                for text in values.chain(&mut http.body).chain(&mut http.contains) {
                    self.fill(text);
                }
            }
            _ => {}
        }
        hint
    }

    pub fn fill_service(&self, service: &Service) -> Service {
        let own = self.0.get(&service.name);
        let mut service = service.clone();
        let values = service.env.iter_mut().map(|(_, value)| value);
        for text in values.chain([&mut service.command, &mut service.ready]) {
            if let Some(port) = own {
                *text = text.replace(OWN_PORT, &port.to_string());
            }
            self.fill(text);
        }
        service
    }

    fn fill(&self, text: &mut String) {
        let port = |found: &Captures| match self.0.get(&found[1]) {
            Some(port) => port.to_string(),
            None => found[0].to_owned(),
        };
        if !self.0.is_empty() {
            *text = NAMED_PORT.replace_all(text, port).into_owned();
        }
    }
}

impl Service {
    /// Whether it gets a free port for each pass. Otherwise `${PORT}` in its command is the shell's.
    pub fn has_free_port(&self) -> bool {
        self.ready.contains(OWN_PORT)
    }

    /// The other services whose ports it is given.
    pub fn uses(&self) -> Vec<&str> {
        let values = self.env.iter().map(|(_, value)| value);
        let texts = values.chain([&self.command, &self.ready]);
        texts.flat_map(|text| port_names(text)).collect()
    }
}

impl HttpCheck {
    /// The environment variables that its headers read.
    pub fn variables(&self) -> Vec<&str> {
        let mut names = Vec::new();
        for (_, value) in &self.headers {
            names.extend(
                VARIABLE
                    .captures_iter(value)
                    .map(|it| it.extract::<1>().1[0]),
            );
        }
        names
    }

    /// Its headers, with `value_of` each variable in place.
    pub fn filled_headers(&self, value_of: impl Fn(&str) -> String) -> Vec<(String, String)> {
        let mut headers = Vec::new();
        for (name, value) in &self.headers {
            let value = VARIABLE.replace_all(value, |found: &Captures| value_of(&found[1]));
            headers.push((name.clone(), value.into_owned()));
        }
        headers
    }
}
