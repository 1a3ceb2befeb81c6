//! Which request follows a redirect.

use super::assert_reasons;
use crate::support::{Repo, Server};

#[test]
fn a_307_or_308_keeps_the_method_and_the_others_lead_to_a_get() {
    let url = Server::start().url;
    let mut cases = Vec::new();
    for method in ["GET", "POST", "PUT", "PATCH", "DELETE", "OPTIONS"] {
        cases.push((
            format!("[http: {method} {url}/kept/307 -> 200 contains \"by {method}\"]"),
            "",
        ));
        cases.push((
            format!("[http: {method} {url}/seen -> 200 contains \"by GET\"]"),
            "",
        ));
    }
    cases.extend([
        (format!("[http: HEAD {url}/kept/307 -> 200]"), ""),
        (format!("[http: POST {url}/kept/307 -> 307]"), ""),
        (
            format!("[http: POST {url}/loop -> 200]"),
            "http_unreachable",
        ),
        (
            format!("[http: GET {url}/nowhere -> 200]"),
            "http_status_mismatch",
        ),
    ]);
    let cases = cases.iter().map(|(hint, reason)| (hint.as_str(), *reason));
    assert_reasons(&Repo::new(), &Vec::from_iter(cases));
}
