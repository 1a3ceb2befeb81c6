//! `${NAME}` in a header. It is read from zurdo's own environment, since zurdo sends the request,
//! so a clean room does not take it away.

use zurdo_compiler::HttpCheck;

pub(super) fn value(name: &str) -> String {
    std::env::var(name).unwrap_or_default().trim().to_owned()
}

/// A variable that the check's headers need, and that has no value.
pub fn unset_variable(check: &HttpCheck) -> Option<&str> {
    let mut names = check.variables().into_iter();
    names.find(|name| value(name).is_empty())
}

/// `text` without the values of the check's variables, which a server may repeat or log.
pub fn hide_variables(check: &HttpCheck, text: &str) -> String {
    let mut text = text.to_owned();
    for name in check.variables() {
        let value = value(name);
        if !value.is_empty() {
            text = text.replace(&value, &format!("[masked {name}]"));
        }
    }
    text
}
