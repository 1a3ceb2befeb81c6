//! `[http: …]`

mod redirect;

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

use crate::HintResult;
use crate::result::OUTPUT_LIMIT;

const MAX_REDIRECTS: u32 = 10;

pub(crate) fn run(check: &HttpCheck, timeout: Duration, read_limit: u64) -> HintResult {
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
    tail.push(&body);
    result.stdout_bytes = tail.total();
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
    } else if tail.total() > read_limit {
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
    send("GET", url, timeout)
        .ok()
        .map(|response| response.status().as_u16())
}

/// The answer at the end of the redirects, unless the hint asks for a redirect. The client's own
/// way gives up on a 307 or 308 after a POST, and picks a proxy only once.
fn follow(check: &HttpCheck, timeout: Duration) -> Result<Response<Body>, Error> {
    let started = Instant::now();
    let mut method = check.method.as_str();
    let mut url = check.url.clone();
    for _ in 0..=MAX_REDIRECTS {
        let response = send(method, &url, timeout.saturating_sub(started.elapsed()))?;
        let next_method = redirect::method_after(response.status().as_u16(), method);
        let location = response.headers().get("location");
        let (Some(next_method), Some(location)) = (next_method, location) else {
            return Ok(response);
        };
        if (300..400).contains(&check.status) {
            return Ok(response);
        }
        method = next_method;
        url = redirect::resolve(&url, location.as_bytes());
    }
    Err(Error::TooManyRedirects)
}

fn send(method: &str, url: &str, timeout: Duration) -> Result<Response<Body>, Error> {
    let request = Request::builder().method(method).uri(url);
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
    if matches!(method, "POST" | "PUT" | "PATCH") {
        agent.run(request.body("")?)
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
            &format!("no answer from {}: {error}", check.url),
        ),
    }
}
