//! When the model's download goes through a proxy.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::thread;

use super::hub::{Hub, Reply};
use super::searchable;

/// What `install` says when it has met the proxy, and when it has met the hub.
const PROXIED: &str = "418";
const DIRECT: &str = "404";

/// The address of a proxy that turns every request down.
fn refusing_proxy() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for mut stream in listener.incoming().flatten() {
            let mut lines = BufReader::new(&stream).lines().map_while(Result::ok);
            lines.find(String::is_empty);
            let _ = stream.write_all(b"HTTP/1.1 418 No\r\nContent-Length: 0\r\n\r\n");
        }
    });
    url
}

#[track_caller]
fn assert_outcome(endpoint: &str, variables: &str, expected: &str) {
    let script = format!("HF_ENDPOINT={endpoint} {variables} $ZURDO pyxis install");
    let ran = searchable()
        .try_sh(&script)
        .assert_exit(3)
        .assert_never("hunter2");
    // The address has digits of its own.
    let (_, reason) = ran.stderr.split_once("tokenizer.json").unwrap();
    assert!(reason.contains(expected), "{variables}: {}", ran.stderr);
}

#[test]
fn each_scheme_has_its_own_variable_and_no_proxy_is_a_list() {
    let hub = Hub::start(|_, _| Reply::Missing);
    let proxy = refusing_proxy();
    for (variables, expected) in [
        ("HTTP_PROXY=$P", PROXIED),
        ("ALL_PROXY=$P", PROXIED),
        ("http_proxy= HTTP_PROXY=$P", PROXIED),
        ("HTTPS_PROXY=$P", DIRECT),
        ("HTTP_PROXY=$P NO_PROXY='a.test, 127.0.0.1'", DIRECT),
        ("HTTP_PROXY=$P no_proxy=127.0.0.0/8", DIRECT),
        ("HTTP_PROXY=$P NO_PROXY='a.test, b.test'", PROXIED),
        (
            "ALL_PROXY=socks5://u:hunter2@127.0.0.1:1",
            "ALL_PROXY does not name an HTTP proxy",
        ),
    ] {
        assert_outcome(&hub.url, &variables.replace("$P", &proxy), expected);
    }
    let secure = hub.url.replace("http:", "https:");
    assert_outcome(
        &secure,
        &format!("HTTPS_PROXY={proxy} ALL_PROXY={}", hub.url),
        PROXIED,
    );
}

#[test]
fn each_redirect_is_judged_for_itself() {
    let storage = Hub::start(|_, _| Reply::Missing);
    let path = "/sentence-transformers/all-MiniLM-L6-v2/resolve/other";
    let stored = format!("{}{path}/stored", storage.url.trim_end_matches('/'));
    let hub = Hub::start(move |name, _| match name {
        "beside" => Reply::Moved(stored.clone()),
        "cached" => Reply::Moved("beside".to_owned()),
        _ => Reply::Moved(format!("{path}/cached")),
    });
    assert_outcome(&hub.url, "", DIRECT);
    assert_eq!(storage.asked(), ["stored"]);

    let host = hub.url.trim_start_matches("http://").trim_end_matches('/');
    let variables = format!("HTTP_PROXY={} NO_PROXY={host}", refusing_proxy());
    assert_outcome(&hub.url, &variables, PROXIED);
    assert_eq!((hub.asked().len(), storage.asked().len()), (6, 1));
}
