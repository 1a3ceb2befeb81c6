//! Which proxy the environment names for an address, as curl reads the variables. ureq's own
//! reading takes any of them for any scheme, and keeps the spaces in `NO_PROXY`.

use std::net::IpAddr;

use http::Uri;

use crate::Workspace;

/// `None` for a direct connection. An error does not quote the value, which may hold a password.
pub fn for_address(workspace: &Workspace, address: &Uri) -> Result<Option<String>, String> {
    if let Some((_, list)) = variable(workspace, "no_proxy") {
        let mut entries = list.split([',', ' ', '\t']);
        if entries.any(|entry| exempts(entry, address)) {
            return Ok(None);
        }
    }
    let own = format!("{}_proxy", address.scheme_str().unwrap_or_default());
    let Some((name, value)) =
        variable(workspace, &own).or_else(|| variable(workspace, "all_proxy"))
    else {
        return Ok(None);
    };
    match value.parse::<Uri>() {
        Ok(proxy) if matches!(proxy.scheme_str(), None | Some("http" | "https")) => Ok(Some(value)),
        _ => Err(format!(
            "{name} does not name an HTTP proxy; write it as `http://host:port`, or unset it"
        )),
    }
}

/// The name and the value. The lower-case spelling wins, and an empty value counts as none.
fn variable(workspace: &Workspace, name: &str) -> Option<(String, String)> {
    for name in [name.to_ascii_lowercase(), name.to_ascii_uppercase()] {
        let value = workspace.var(&name).unwrap_or_default().to_string_lossy();
        if !value.trim().is_empty() {
            let value = value.trim().to_owned();
            return Some((name, value));
        }
    }
    None
}

/// An entry is `*`, a domain with all under it, an IP address or a range, and may end in a port.
fn exempts(entry: &str, address: &Uri) -> bool {
    let default_port = if address.scheme_str() == Some("https") {
        443
    } else {
        80
    };
    let port = format!(":{}", address.port_u16().unwrap_or(default_port));
    let is_bare_ip = entry.parse::<IpAddr>().is_ok();
    let entry = match entry.strip_suffix(&port) {
        Some(host) if !is_bare_ip => host,
        _ => entry,
    };
    if entry == "*" {
        return true;
    }
    let host = bare(address.host().unwrap_or_default());
    let entry = bare(entry.trim_start_matches('*'));
    match host.parse() {
        Ok(ip) => is_in_range(ip, &entry).unwrap_or(false),
        Err(_) => !entry.is_empty() && (host == entry || host.ends_with(&format!(".{entry}"))),
    }
}

fn bare(host: &str) -> String {
    host.trim_matches(['[', ']', '.']).to_ascii_lowercase()
}

/// `range` is an address, perhaps with `/` and the length of its prefix. `None` if it is not.
fn is_in_range(ip: IpAddr, range: &str) -> Option<bool> {
    let Some((network, length)) = range.split_once('/') else {
        return Some(ip == range.parse::<IpAddr>().ok()?);
    };
    let bits_in_common = match (ip, network.parse().ok()?) {
        (IpAddr::V4(ip), IpAddr::V4(network)) => (ip.to_bits() ^ network.to_bits()).leading_zeros(),
        (IpAddr::V6(ip), IpAddr::V6(network)) => (ip.to_bits() ^ network.to_bits()).leading_zeros(),
        _ => return None,
    };
    Some(bits_in_common >= length.parse().ok()?)
}

#[cfg(test)]
mod tests {
    use super::exempts;

    #[test]
    fn an_entry_exempts_its_domain_or_its_range() {
        for (entry, address, expected) in [
            ("*", "https://a.test", true),
            ("", "https://a.test", false),
            ("A.test", "https://cdn.a.test./x", true),
            (".a.test", "https://a.test", true),
            ("*.a.test", "https://cdn.a.test", true),
            ("a.test", "https://nota.test", false),
            ("a.test:443", "https://a.test", true),
            ("a.test:80", "https://a.test", false),
            ("10.0.0.0/8", "http://10.1.2.3", true),
            ("10.0.0.0/16", "http://10.1.2.3", false),
            ("2.3", "http://10.1.2.3", false),
            ("::1", "http://[::1]:1", true),
            ("[::1]:8080", "http://[::1]:8080", true),
        ] {
            let found = exempts(entry, &address.parse().unwrap());
            assert_eq!(found, expected, "{entry} for {address}");
        }
    }
}
