//! Where a redirect leads, and with which method.

/// `None` if `status` is no redirect to follow.
pub(super) fn method_after(status: u16, method: &str) -> Option<&str> {
    match status {
        307 | 308 => Some(method),
        300..=303 if method == "HEAD" => Some(method),
        300..=303 => Some("GET"),
        _ => None,
    }
}

/// The URL that the `Location` header of an answer from `base` names, by RFC 3986.
pub(super) fn resolve(base: &str, location: &[u8]) -> String {
    let location = encoded(location.trim_ascii());
    let location = before(&location, &['#']);
    let (scheme, rest) = before(base, &['#']).split_once("://").unwrap_or_default();
    if before(location, &['/', '?']).ends_with(':') {
        return location.to_owned();
    }
    if location.starts_with("//") {
        return format!("{scheme}:{location}");
    }
    if location.is_empty() {
        return format!("{scheme}://{rest}");
    }
    let host = before(rest, &['/', '?']);
    let base_path = before(&rest[host.len()..], &['?']);
    let (path, query) = location.split_at(before(location, &['?']).len());
    let path = if path.is_empty() {
        base_path.to_owned()
    } else if path.starts_with('/') {
        path.to_owned()
    } else {
        let (folder, _) = base_path.rsplit_once('/').unwrap_or_default();
        format!("{folder}/{path}")
    };
    format!("{scheme}://{host}/{}{query}", without_dots(&path))
}

/// The scheme, the host and the port of `url`.
pub(super) fn origin(url: &str) -> &str {
    let host = url.find("://").map_or(0, |at| at + "://".len());
    &url[..host + before(&url[host..], &['/', '?', '#']).len()]
}

fn before<'a>(text: &'a str, ends: &[char]) -> &'a str {
    text.split(ends).next().unwrap_or_default()
}

/// Servers send spaces and UTF-8 as they are, and browsers put up with it.
fn encoded(location: &[u8]) -> String {
    let mut text = String::new();
    for &byte in location {
        if byte.is_ascii_graphic() && !b"\"<>`".contains(&byte) {
            text.push(byte.into());
        } else {
            text += &format!("%{byte:02X}");
        }
    }
    text
}

/// `path` without its first slash, and with each `.` and `..` applied.
fn without_dots(path: &str) -> String {
    let mut kept = Vec::new();
    for segment in path.split('/').skip(1) {
        match segment {
            "." => {}
            ".." => _ = kept.pop(),
            _ => kept.push(segment),
        }
    }
    if path.ends_with("/.") || path.ends_with("/..") {
        kept.push("");
    }
    kept.join("/")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_location_is_relative_to_the_request() {
        for (location, expected) in [
            ("https://b/x", "https://b/x"),
            ("//b/x", "http://b/x"),
            ("/x?to=http://b/#top", "http://a:1/x?to=http://b/"),
            ("x", "http://a:1/p/q/x"),
            ("../x/", "http://a:1/p/x/"),
            ("../../../..", "http://a:1/"),
            (".", "http://a:1/p/q/"),
            ("?m=2", "http://a:1/p/q/r?m=2"),
            ("#top", "http://a:1/p/q/r?n=/1"),
            ("/é x", "http://a:1/%C3%A9%20x"),
        ] {
            assert_eq!(
                resolve("http://a:1/p/q/r?n=/1", location.as_bytes()),
                expected
            );
        }
        assert_eq!(resolve("http://a", b"x"), "http://a/x");
    }
}
