//! Hybrid search with the real model, which `tests/real-tools/with-model.sh` puts in `$PYXIS_MODEL`.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use super::hub::{Hub, Reply};
use super::install::CACHE;
use super::{found, ranked, searchable};
use crate::cli::mcp::{hello, request};
use crate::support::{Repo, damage, wait_until};

const VECTORS: &str = ".zurdo/pyxis/vectors";
/// A mark and a key, 384 components, and a checksum.
const RECORD_BYTES: usize = 12 + 384 + 8;
const CODE: &str =
    "def sleep_between_attempts(): pass\ndef paint_button(): pass\ndef erase_account(): pass\n";
/// It shares no word with its answer.
const QUESTION: &str = "delete a user";
const ANSWER: &str = "erase_account\ta.py";

fn model() -> String {
    std::env::var("PYXIS_MODEL").expect("run this under tests/real-tools/with-model.sh")
}

fn install_offline() -> String {
    format!("pyxis install --from '{}'", model())
}

fn installed() -> Repo {
    let repo = searchable().file("a.py", CODE);
    repo.zurdo(&install_offline()).assert_exit(0);
    repo
}

fn many_symbols(count: usize) -> String {
    (0..count).map(|at| format!("n{at} = 0\n")).collect()
}

/// Checks the answer, and says how many texts it took embedding.
#[track_caller]
fn ask(repo: &Repo) -> usize {
    let ran = repo
        .zurdo(&format!("pyxis query '{QUESTION}' --limit 1 -vv"))
        .assert_exit(0);
    assert_eq!(ran.stdout, format!("hybrid\t{ANSWER}\n"));
    ran.stderr.matches("embedding text=").count()
}

#[test]
#[ignore = "needs the embedding model"]
fn its_vectors_are_those_of_sentence_transformers() {
    let reference: serde_json::Value =
        serde_json::from_str(include_str!("../../fixtures/pyxis/vectors.json")).unwrap();
    let repo = searchable();
    for case in reference.as_array().unwrap() {
        repo.write("a.md", format!("# {}", case["text"].as_str().unwrap()));
        repo.zurdo(&install_offline())
            .assert_exit(0)
            .assert_stdout("Embedded 1 passage");
        let bytes = fs::read(repo.root.join(VECTORS)).unwrap();
        let ours: Vec<f64> = bytes[bytes.len() - RECORD_BYTES + 12..][..384]
            .iter()
            .map(|&it| (it as i8).into())
            .collect();
        let theirs: Vec<f64> = serde_json::from_value(case["vector"].clone()).unwrap();
        let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
        let cosine = dot(&ours, &theirs) / (dot(&ours, &ours) * dot(&theirs, &theirs)).sqrt();
        println!("{}: {cosine:.5}", case["name"]);
        assert!(cosine > 0.999, "{}: {cosine}", case["name"]);
    }
}

#[test]
#[ignore = "needs the embedding model"]
fn meaning_finds_what_words_cannot_and_only_new_text_is_embedded() {
    let repo = searchable().file("a.py", CODE);
    assert!(found(&repo, QUESTION).is_empty());
    repo.on_a_terminal(&install_offline(), "")
        .assert_exit(0)
        .assert_stdout("█ embedded 3 of 3 texts");
    assert_eq!(ask(&repo), 0);
    assert_eq!(
        ranked(&repo, "hybrid", "paint_button")[0],
        "paint_button\ta.py"
    );
    repo.write(
        "a.py",
        format!("import os\n{}", CODE.replace("paint", "draw")),
    );
    assert_eq!([ask(&repo), ask(&repo)], [1, 0]);
    repo.sh("rm .zurdo/pyxis/catalog");
    assert_eq!(ask(&repo), 0);
    repo.zurdo("pyxis status")
        .assert_stdout("Mode: hybrid")
        .assert_stdout("Embedded: 3");
}

#[test]
#[ignore = "needs the embedding model"]
fn install_recovers_from_bad_downloads_and_repairs_only_what_is_damaged() {
    let hub = Hub::start(|name, number| {
        let mut content = fs::read(Path::new(&model()).join(name)).unwrap();
        match number {
            1 => return Reply::Torn(content),
            2 => return Reply::Stalled(content),
            3 => content[50_000_000] ^= 1,
            _ => {}
        }
        Reply::Whole(content)
    });
    let repo = searchable().file("a.py", CODE).env("HF_ENDPOINT", &hub.url);
    repo.zurdo("pyxis install")
        .assert_exit(3)
        .assert_stderr("cannot download");
    let killed = repo.start("pyxis install");
    wait_until("the download starts", || hub.asked().len() == 3);
    killed.signal(Signal::KILL);
    killed.wait();
    repo.zurdo("pyxis install")
        .assert_exit(3)
        .assert_stderr("SHA-256");
    repo.zurdo("pyxis install")
        .assert_exit(0)
        .assert_stdout("Installed");
    ask(&repo);

    let weights = repo.root.join(CACHE).join("model.safetensors");
    for way in [0, 1, 5] {
        damage(
            &weights,
            fs::read(&weights).unwrap(),
            way,
            &mut fastrand::Rng::with_seed(1),
        );
        repo.zurdo("pyxis query user")
            .assert_exit(3)
            .assert_stderr("run `zurdo pyxis install` to repair it");
        repo.zurdo("pyxis install")
            .assert_exit(0)
            .assert_stdout("Embedded 0 passages");
    }
    repo.zurdo("pyxis install")
        .assert_exit(0)
        .assert_stdout("Verified");
    ask(&repo);
    assert_eq!(
        hub.asked(),
        [vec!["tokenizer.json"], vec!["model.safetensors"; 7]].concat()
    );
}

#[test]
#[ignore = "needs the embedding model"]
fn a_stopped_install_keeps_its_vectors() {
    let repo = searchable()
        .file("a.py", CODE)
        .file("b.py", many_symbols(700));
    let saved =
        || fs::metadata(repo.root.join(VECTORS)).map_or(0, |it| it.len() as usize / RECORD_BYTES);
    for (signal, code) in [(Signal::INT, 130), (Signal::KILL, -9)] {
        let (before, install) = (saved(), repo.start(&install_offline()));
        wait_until("more is embedded", || saved() > before);
        install.signal(signal);
        install.wait().assert_exit(code);
    }
    let kept = saved();
    repo.zurdo(&install_offline())
        .assert_exit(0)
        .assert_stdout(&format!("; {kept} had a vector already"));
    assert_eq!(ask(&repo), 0);
}

#[test]
#[ignore = "needs the embedding model"]
fn a_query_embeds_only_so_much_and_says_what_is_left() {
    let repo = installed().file("b.py", many_symbols(100));
    let ran = repo
        .zurdo("pyxis query erase -vv")
        .assert_exit(0)
        .assert_stdout("lexical\t")
        .assert_never("text=");
    ran.assert_stderr("100 of 103 passages can be found by words only")
        .assert_stderr("zurdo pyxis install");
    repo.zurdo("pyxis status").assert_stdout("Mode: lexical");

    repo.zurdo(&install_offline()).assert_exit(0);
    repo.write("b.py", many_symbols(170) + "zebra = 0");
    repo.zurdo("pyxis query zebra --limit 1")
        .assert_stdout("hybrid\tzebra\tb.py")
        .assert_stderr("7 of 174 passages");
    assert_eq!([ask(&repo), ask(&repo)], [7, 0]);
}

#[test]
#[ignore = "needs the embedding model"]
fn damaged_vectors_are_made_again_also_by_several_at_once() {
    let (repo, mut random) = (installed(), fastrand::Rng::with_seed(4));
    let (path, query) = (
        repo.root.join(VECTORS),
        "pyxis query 'wait, draw or delete'",
    );
    let expected = repo.zurdo(query).assert_stdout("hybrid").stdout;
    for way in 0..4 {
        damage(&path, fs::read(&path).unwrap(), way, &mut random);
        for query in [(); 2].map(|()| repo.start(query)) {
            assert_eq!(query.wait().assert_exit(0).stdout, expected);
        }
        assert_eq!(ask(&repo), 0);
    }
    fs::write(&path, fs::read(&path).unwrap().repeat(4000)).unwrap();
    assert_eq!(
        [ask(&repo), ask(&repo), fs::read(&path).unwrap().len()],
        [0, 0, 3 * RECORD_BYTES]
    );
}

#[test]
#[ignore = "needs the embedding model"]
fn another_repository_shares_the_model_and_needs_no_network() {
    let first = installed();
    let cache = first.root.with_file_name("home/.cache");
    let second = searchable()
        .file("a.py", CODE)
        .env("XDG_CACHE_HOME", cache.to_str().unwrap());
    let offline = |args: &str| {
        second
            .try_sh(&format!("unshare -rn \"$ZURDO\" pyxis {args}"))
            .assert_exit(0)
    };
    offline("query erase")
        .assert_stdout("lexical")
        .assert_stderr("This repository is not embedded");
    offline("install").assert_stdout("Verified");
    offline(&format!("query '{QUESTION}'")).assert_stdout(&format!("hybrid\t{ANSWER}"));
    offline("status").assert_stdout("Mode: hybrid");
}

#[test]
#[ignore = "needs the embedding model"]
fn the_server_searches_by_meaning_and_loads_the_model_once() {
    let repo = installed();
    let search = json!({"name": "find_related", "arguments": {"query": QUESTION, "limit": 1}});
    let frames = [
        request(1, "initialize", hello("2025-06-18")),
        request(2, "tools/call", search.clone()),
        request(3, "tools/call", search),
    ];
    repo.write("../notes/frames", frames.join("\n") + "\n");
    let ran = repo
        .try_sh("\"$ZURDO\" mcp serve -v <$NOTES/frames")
        .assert_exit(0);
    assert_eq!(
        ran.stdout
            .matches(&json!(format!("hybrid\t{ANSWER}")).to_string())
            .count(),
        2,
        "{}",
        ran.stdout
    );
    assert_eq!(
        ran.stderr.matches("loading the embedding model").count(),
        1,
        "{}",
        ran.stderr
    );
}
