//! `[http: …]`

mod redirect;
mod variables;

use std::io::Read;
use std::net::IpAddr;
use std::path::Path;
use std::time::{Duration, Instant};

use ureq::http::{Request, Response, Uri};
use ureq::tls::{RootCerts, TlsConfig};
use ureq::{Agent, Body, Error, Proxy};
use zurdo_compiler::FailureReason::{
    HttpBodyMismatch, HttpBodyTooLarge, HttpStatusMismatch, HttpUnreachable, Timeout,
};
use zurdo_compiler::HttpCheck;
use zurdo_host::{Tail, Workspace, proxy};

pub use self::variables::{hide_variables, unset_variable};
use crate::HintResult;
use crate::result::OUTPUT_LIMIT;

const MAX_REDIRECTS: u32 = 10;

pub(crate) fn run(check: &HttpCheck, timeout: Duration, read_limit: u64) -> HintResult {
    if let Some(name) = unset_variable(check) {
        let message = format!("a header needs the variable {name}; set it where zurdo runs");
        return HintResult::red(HttpUnreachable, &message);
    }
    let mut response = match follow(check, timeout) {
        Ok(response) => response,
        Err(error) => return unanswered(check, timeout, &error),
    };
    let status = response.status().as_u16();
    let mut result = HintResult::green();
    if status == check.status && check.contains.is_none() {
        // The body may be a stream that never ends.
        return result;
    }

    let mut body = Vec::new();
    let read = response
        .body_mut()
        .as_reader()
        .take(read_limit.saturating_add(1))
        .read_to_end(&mut body);
    let mut tail = Tail::new(OUTPUT_LIMIT);
    if check.variables().is_empty() {
        tail.push(&body);
    } else {
        tail.push(hide_variables(check, &String::from_utf8_lossy(&body)).as_bytes());
    }
    result.stdout_bytes = body.len() as u64;
    result.stdout_truncated = (!body.is_empty()).then(|| tail.text());

    let needle = check.contains.as_deref().unwrap_or_default();
    if status != check.status {
        result.fail(
            HttpStatusMismatch,
            &format!("the status was {status}, not {}", check.status),
        );
    } else if check.method == "HEAD" {
        result.fail(
            HttpBodyMismatch,
            "the answer to HEAD has no body to search; use GET",
        );
    } else if let Err(error) = read {
        return unanswered(check, timeout, &error.into());
    } else if result.stdout_bytes > read_limit {
        let message = format!(
            "the body is over {read_limit} bytes; raise `verification.http_read_limit` to search it"
        );
        result.fail(HttpBodyTooLarge, &message);
    } else if memchr::memmem::find(&body, needle.as_bytes()).is_none() {
        result.fail(
            HttpBodyMismatch,
            &format!("the body does not contain {needle:?}"),
        );
    }
    result
}

/// The status of a GET of `url`, or `None` if nothing answers there in time. Redirects are not followed.
pub fn status_at(url: &str, timeout: Duration) -> Option<u16> {
    send("GET", url, &[], None, timeout)
        .ok()
        .map(|response| response.status().as_u16())
}

/// The answer at the end of the redirects, unless the hint asks for a redirect. The client's own
/// way gives up on a 307 or 308 after a POST, and picks a proxy only once.
fn follow(check: &HttpCheck, timeout: Duration) -> Result<Response<Body>, Error> {
    let started = Instant::now();
    let mut method = check.method.as_str();
    let mut url = check.url.clone();
    let mut headers = check.filled_headers(variables::value);
    let mut body = check.body.as_deref();
    for _ in 0..=MAX_REDIRECTS {
        let left = timeout.saturating_sub(started.elapsed());
        let response = send(method, &url, &headers, body, left)?;
        let next_method = redirect::method_after(response.status().as_u16(), method);
        let location = response.headers().get("location");
        let (Some(next_method), Some(location)) = (next_method, location) else {
            return Ok(response);
        };
        if (300..400).contains(&check.status) {
            return Ok(response);
        }
        if next_method != method {
            body = None;
            headers.retain(|(name, _)| !name.to_ascii_lowercase().starts_with("content-"));
        }
        method = next_method;
        url = redirect::resolve(&url, location.as_bytes());
        // Any header may hold a token, which is only for the server that the hint names.
        if !redirect::origin(&url).eq_ignore_ascii_case(redirect::origin(&check.url)) {
            headers.clear();
        }
    }
    Err(Error::TooManyRedirects)
}

fn send(
    method: &str,
    url: &str,
    headers: &[(String, String)],
    body: Option<&str>,
    timeout: Duration,
) -> Result<Response<Body>, Error> {
    let mut request = Request::builder().method(method).uri(url);
    for (name, value) in headers {
        request = request.header(name, value);
    }
    let has_type = headers
        .iter()
        .any(|it| it.0.eq_ignore_ascii_case("content-type"));
    if !has_type && body.is_some_and(|it| it.trim_start().starts_with(['{', '['])) {
        request = request.header("content-type", "application/json");
    }
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .allow_non_standard_methods(true)
        .timeout_global(Some(timeout))
        .max_redirects(0)
        .user_agent(concat!("zurdo/", env!("CARGO_PKG_VERSION")))
        .tls_config(
            TlsConfig::builder()
                .root_certs(RootCerts::PlatformVerifier)
                .build(),
        );
    let agent = config
        .proxy(request.uri_ref().and_then(proxy_for))
        .build()
        .new_agent();
    // An empty body gets `Content-Length: 0`; with none these methods are sent chunked, which small servers mishandle.
    if body.is_some() || matches!(method, "POST" | "PUT" | "PATCH") {
        agent.run(request.body(body.unwrap_or_default())?)
    } else {
        agent.run(request.body(())?)
    }
}

/// A proxy that the client cannot use, such as SOCKS, is passed over.
fn proxy_for(address: &Uri) -> Option<Proxy> {
    if is_loopback(address) {
        return None;
    }
    let named = proxy::for_address(&Workspace::inheriting(Path::new(".")), address);
    Proxy::new(&named.ok()??).ok()
}

fn is_loopback(uri: &Uri) -> bool {
    let host = uri
        .host()
        .unwrap_or_default()
        .trim_matches(['[', ']'])
        .to_ascii_lowercase();
    host == "localhost"
        || host.ends_with(".localhost")
        || host
            .parse::<IpAddr>()
            .is_ok_and(|address| address.is_loopback() || address.is_unspecified())
}

fn unanswered(check: &HttpCheck, timeout: Duration, error: &Error) -> HintResult {
    match error {
        Error::Timeout(_) => HintResult::red(
            Timeout,
            &format!("no full answer within {}s", timeout.as_secs()),
        ),
        Error::TooManyRedirects => HintResult::red(
            HttpUnreachable,
            &format!(
                "{} redirects more than {MAX_REDIRECTS} times; look for a loop",
                check.url
            ),
        ),
        _ => HintResult::red(
            HttpUnreachable,
            &hide_variables(check, &format!("no answer from {}: {error}", check.url)),
        ),
    }
}
