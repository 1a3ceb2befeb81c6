//! What `install` refuses. None of this needs the real model.

use rustix::process::Signal;

use super::hub::{Hub, Reply};
use super::{found, searchable};
use crate::support::{Repo, wait_until};

pub(super) const CACHE: &str = "../home/.cache/zurdo/models/sentence-transformers/all-MiniLM-L6-v2";

fn served_by(hub: &Hub) -> Repo {
    searchable()
        .env("HF_ENDPOINT", &hub.url)
        .file("a.md", "# Word")
}

#[test]
fn a_bad_download_is_refused_and_leaves_the_search_as_it_was() {
    let hub = Hub::start(|_, number| match number {
        0 => Reply::Whole(b"<html>Please sign in</html>".into()),
        1 => Reply::Endless,
        2 => Reply::Torn(vec![0; 1000]),
        _ => Reply::Missing,
    });
    let repo = served_by(&hub);
    for why in [
        "SHA-256 checksum, and has only 27 of",
        "SHA-256 checksum",
        "disconnected",
        "404",
    ] {
        repo.zurdo("pyxis install")
            .assert_exit(3)
            .assert_stderr(why)
            .assert_stderr("--from DIR");
    }
    assert_eq!(repo.sh(&format!("ls {CACHE}")), "lock\n");
    assert_eq!(found(&repo, "word"), ["Word\ta.md"]);
    repo.zurdo("pyxis status")
        .assert_stdout("Model: not installed");
    assert_eq!(hub.asked().len(), 4, "only `install` asks");
    repo.env("HF_ENDPOINT", "no address")
        .zurdo("pyxis install")
        .assert_exit(3)
        .assert_stderr("HF_ENDPOINT");
}

#[test]
fn a_signal_ends_a_silent_download_and_the_wait_for_it() {
    let hub = Hub::start(|_, _| Reply::Stalled(vec![0; 1000]));
    let repo = served_by(&hub);
    let first = repo.start("pyxis install");
    wait_until("the download starts", || !hub.asked().is_empty());
    let second = repo.start("pyxis install --log-file ../notes/log");
    wait_until("the second waits", || {
        repo.has_note("log") && repo.note("log").contains("waiting for another")
    });
    for install in [second, first] {
        install.signal(Signal::INT);
        install.wait().assert_exit(130).assert_stderr("interrupted");
    }
}

#[test]
fn a_folder_without_the_model_is_refused_offline() {
    let hub = Hub::start(|_, _| Reply::Missing);
    let repo = served_by(&hub).file("other/tokenizer.json", "{}");
    repo.zurdo("pyxis install --from gone")
        .assert_exit(2)
        .assert_stderr("gone/tokenizer.json: No such file");
    repo.zurdo("pyxis install --from other")
        .assert_exit(2)
        .assert_stderr("SHA-256")
        .assert_stderr("model.safetensors");
    assert!(hub.asked().is_empty());
}

#[test]
fn a_damaged_model_is_refused_where_it_would_be_used() {
    let repo = searchable()
        .file("a.md", "# Word")
        .file(&format!("{CACHE}/tokenizer.json"), "{}");
    repo.zurdo("pyxis query word")
        .assert_exit(0)
        .assert_stdout("lexical")
        .assert_stderr("zurdo pyxis install");
    repo.write(".zurdo/pyxis/vectors", "");
    repo.zurdo("pyxis query word")
        .assert_exit(3)
        .assert_stderr("SHA-256")
        .assert_stderr("zurdo pyxis install");
    repo.zurdo("pyxis status")
        .assert_exit(0)
        .assert_stdout("Mode: none")
        .assert_stdout("is damaged");
    repo.sh(&format!("rm -r {CACHE}"));
    repo.zurdo("pyxis query word")
        .assert_exit(0)
        .assert_stdout("lexical")
        .assert_stderr("no longer in the cache");
}

#[test]
fn a_cache_that_cannot_be_made_is_named() {
    let repo = searchable().file("../home/.cache", "");
    repo.zurdo("pyxis install --from .")
        .assert_exit(3)
        .assert_stderr("cannot keep the embedding model in");
    repo.env("HOME", "")
        .zurdo("pyxis install --from .")
        .assert_exit(3)
        .assert_stderr("set HOME or XDG_CACHE_HOME");
}
