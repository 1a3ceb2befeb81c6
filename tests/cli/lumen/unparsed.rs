//! Files that the parser does not see, or sees differently.

use super::{assert_verdicts, indexed, query};

const LIBRARY: &str = "export function used() {}\nexport function unused() {}\n";

#[test]
fn a_component_or_a_script_without_an_extension_is_searched_for_the_name() {
    let repo = indexed()
        .file("lib.ts", LIBRARY)
        .file("app.js", "export default function createApp() {}")
        .file("idle.js", "export default function idle() {}")
        .file(
            "View.vue",
            "<script>\nimport make from './app'\nused()\nexport default {}\n</script>",
        )
        .file("s.py", "def scripted(): pass\ndef quiet(): pass\n")
        .file("bin/tool", "#!/usr/bin/env python3\nscripted(); unused()\n")
        .file("bin/other", "#!/bin/sh\nquiet\n")
        .file("NOTES", "quiet unused");
    assert_verdicts(
        &repo,
        &[
            (
                "[callers: used <= 0]",
                "View.vue:3:1: `used` (possible: the file is not indexed, since Lumen does not",
            ),
            (
                "[callers: used >= 1]",
                "the hint wants at least 1 sure call",
            ),
            ("[callers: createApp <= 0]", "View.vue:2:21: `app`"),
            ("[callers: scripted <= 0]", "bin/tool:2:1: `scripted`"),
            ("[callers: unused <= 0]", ""),
            ("[callers: idle::idle <= 0]", ""),
            ("[callers: quiet <= 0]", ""),
        ],
    );
    let status = repo.zurdo("lumen rebuild").assert_exit(0).stdout.clone();
    assert_eq!(status.matches("Skipped:").count(), 2, "{status}");
}

#[test]
fn source_with_nul_bytes_is_skipped_and_searched_for_the_name() {
    let wide: Vec<u8> = "\u{feff}function own() {}\nused();"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    let repo = indexed().file("lib.ts", LIBRARY).file("wide.ts", wide);
    assert_verdicts(
        &repo,
        &[
            ("[callers: used <= 0]", "wide.ts:2:1: `used`"),
            ("[callers: unused <= 0]", ""),
            (
                "[symbol: function own in wide.ts]",
                "wide.ts is not indexed, since it has NUL bytes",
            ),
        ],
    );
    repo.zurdo("lumen rebuild")
        .assert_exit(0)
        .assert_stdout("Skipped: wide.ts, since it has NUL bytes");
}

#[cfg(target_os = "linux")]
#[test]
fn a_file_whose_name_is_no_utf_8_is_read_like_any_other() {
    for repo in [
        indexed(),
        crate::support::Repo::outside_git().config("lumen.enabled = true"),
    ] {
        let repo = repo.file("lib.py", "def used(): pass\ndef unused(): pass\n");
        repo.sh(r#"for byte in '\376' '\377'; do echo 'import lib; lib.used()' >"$(printf "bad$byte.py")"; done"#);
        assert_verdicts(
            &repo,
            &[("[callers: used == 2]", ""), ("[callers: unused == 0]", "")],
        );
        assert!(query(&repo, "--callers used")[1].ends_with(r"bad\xff.py:1:17"));
    }
}

#[test]
fn a_carriage_return_alone_ends_a_line() {
    let repo = indexed()
        .file("cr.py", "def f(): pass # comment\rdef g():\r    f()\r")
        .file("crlf.py", "from cr import f\r\n\r\nf()\r\n");
    assert_eq!(
        query(&repo, "--callers f"),
        ["f\tg\tcr.py:3:5", "f\tcrlf\tcrlf.py:3:1"]
    );
}

#[test]
fn a_string_that_may_be_read_as_a_name_counts_toward_an_upper_bound() {
    let python = "class Cast: pass\nclass Aliased: pass\nclass Key: pass\ndef fetched(): pass\n\
        cast('Cast', 1)\nAll = List['Aliased']\ntable['Key']\ngetattr(thing, 'fetched')()\n";
    let repo = indexed().file("a.py", python).file(
        "a.rs",
        "const WIDE: usize = 1; fn f() { log!(\"{:WIDE$}\", 1) }",
    );
    assert_verdicts(
        &repo,
        &[
            ("[references: Cast <= 0]", "a.py:5:7"),
            ("[references: Aliased <= 0]", "a.py:6:13"),
            ("[references: Key <= 0]", ""),
            ("[callers: fetched <= 0]", "a.py:8:17"),
            ("[references: WIDE <= 0]", "0 sure and 1 possible"),
        ],
    );
}
