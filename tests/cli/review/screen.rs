//! The full-screen view, on a pseudo-terminal.

use rustix::process::Signal;
use serde_json::json;

use super::{HOSTILE, LOG, awaiting, hostile_run, pending, signed};
use crate::support::{Repo, one_task, pluck};

const ESC: &str = "\x1b";

#[test]
fn a_criterion_is_signed_with_a_note_and_a_confirmation() {
    let repo = awaiting();
    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal
        .shows("<< awaiting manual sign-off")
        .offers("j/k task");
    // The key does nothing among the tasks, or on an automated criterion.
    terminal
        .press("s\r")
        .shows("task-a:2: not signed off")
        .offers("s sign off");
    terminal
        .press("ks")
        .shows("task-a:1: passed")
        .shows("was changed during the run")
        .offers("j/k criterion");
    terminal
        .press("jsno\r")
        .shows("Sign off criterion 2 of task-a?")
        .press("\rn")
        .offers("s sign off");
    terminal
        .press("sno")
        .offers("Enter go on")
        .press(ESC)
        .offers("s sign off");
    assert!(!repo.state_path(LOG).exists());

    terminal
        .press("squite finx\x7fe 日本")
        .press("\x1b[200~\ry\x1b[201~")
        .shows("> quite fine 日本 y");
    terminal
        .press("\r")
        .offers("y sign off")
        .press("y")
        .shows("task-a:2: signed off")
        .offers("j/k criterion");
    terminal
        .shows("(tui): quite fine 日本 y")
        .press("sjs\ry")
        .shows("task-a has passed")
        .press("tq");
    terminal
        .wait()
        .assert_exit(0)
        .assert_stdout("Signed off task-a:3");

    assert_eq!(repo.task("task-a")["status"], "passed");
    assert_eq!(
        pluck(&repo.report()["sign_offs"], "note"),
        json!(["quite fine 日本 y", null])
    );
    assert_eq!(pending(&repo), json!(["task-b:1"]));
}

#[test]
fn a_note_can_be_edited_and_nothing_is_signed_unseen() {
    let repo = awaiting();
    let terminal = repo.open_terminal("review prd.md", 10, 40);
    terminal
        .offers("j/k task")
        .press("\rs")
        .press(&format!("\x1b[200~{}\x1b[201~", "x".repeat(1200)));
    terminal
        .shows("The note is full")
        .press("\x7f\x7f\x7fend")
        .shows("xxend");
    // Ctrl-U, and the left arrow.
    terminal
        .press("\x15fne\x1b[D\x1b[Di")
        .shows("> fine")
        .press("\r")
        .offers("y sign off");
    terminal.resize(4, 40).shows("too small").press("yq");
    terminal.wait().assert_exit(0);
    assert!(!repo.state_path(LOG).exists());
}

#[test]
fn a_terminal_that_hangs_up_ends_the_review() {
    let repo = awaiting();
    for set_up in ["true", "trap '' HUP"] {
        repo.hung_up_on(&format!(r#"{set_up}; exec "$ZURDO" review prd.md"#))
            .assert_exit(143);
        assert!(!repo.state_path("lock").exists());
    }
}

#[test]
fn it_holds_the_lock_without_passing_for_a_run() {
    let repo = awaiting();
    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal.offers("j/k task");
    repo.zurdo("run prd.md")
        .assert_exit(3)
        .assert_stderr("is reviewing this PRD");
    repo.zurdo("review prd.md --sign task-a:2").assert_exit(3);
    assert_eq!(repo.report()["status"], "passed-pending-review");
    terminal.press("q");
    terminal.wait().assert_exit(0);
    repo.zurdo("run prd.md")
        .assert_exit(0)
        .assert_never("warning");
}

#[test]
fn an_altered_log_takes_the_key_away() {
    let repo = signed();
    std::fs::write(
        repo.state_path(LOG),
        repo.state_file(LOG).replace("Seen task-a:2", "x"),
    )
    .unwrap();
    let terminal = repo.open_terminal("review prd.md", 24, 120);
    terminal
        .shows("line 2 does not follow")
        .press("\rsd")
        .offers("j/k file")
        .press(ESC)
        .offers("j/k criterion");
    terminal.press("q");
    terminal.wait().assert_exit(0);
}

#[test]
fn the_diff_is_of_the_tree_as_it_is_now_and_survives_any_size() {
    let agent = "seq 5000 >long.txt; rm gone.txt; mv old.txt new.txt; printf '\\000' >blob; chmod +x kept.txt";
    let repo = Repo::new()
        .prd(&one_task("", &["[file-exists: long.txt]", "[manual]"]))
        .agent(agent);
    repo.sh("echo a >gone.txt; seq 20 >old.txt; echo b >kept.txt");
    repo.zurdo("run prd.md").assert_exit(0);
    repo.write(
        "zlater.txt",
        format!("shown\r\x1b[2Khidden{}far right\n", " ".repeat(90)),
    );

    let terminal = repo.open_terminal("review prd.md", 24, 80);
    terminal
        .offers("j/k task")
        .press("d")
        .shows("blob  added, binary")
        .shows("gone.txt  deleted +0 -1");
    terminal
        .shows("kept.txt  modified, executable")
        .shows("new.txt  renamed from old.txt");
    terminal
        .press("jjj\r")
        .shows("1-14 of 5001")
        .press(" j")
        .shows("16-29 of 5001")
        .press("G")
        .shows("5000 +5000");
    terminal.resize(40, 100).shows("4972-5001 of 5001");
    for (rows, columns) in [(2, 3), (5, 12), (24, 80)] {
        terminal.resize(rows, columns).press("t\rsé\rn\rd\r");
    }
    terminal
        .press("td")
        .offers("j/k file")
        .press("G")
        .shows(r"+shown\r\u{1b}[2Khidden")
        .press("lll")
        .shows("far right");
    terminal.press("q");
    terminal.wait().assert_exit(0);
}

#[test]
fn failures_are_shown_as_text() {
    let repo = hostile_run();
    let terminal = repo.open_terminal("review prd.md --no-color", 40, 120);
    terminal
        .shows(HOSTILE)
        .press("j\r")
        .shows("failed: nonzero_exit, exit code 3")
        .shows("stderr");
    terminal
        .shows("<img src=x onerror=alert(2)> ]]>")
        .shows("still red after 2 attempts")
        .press("d")
        .offers("j/k file");
    terminal.press("q");
    terminal
        .wait()
        .assert_exit(0)
        .assert_never("\x1b]0;")
        .assert_never("\0")
        .assert_never("\x1b[31m")
        .assert_never("38;5");
}

#[test]
fn the_terminal_is_restored_after_a_signal() {
    let repo = awaiting();
    for (signal, code) in [
        (Some(Signal::TERM), 143),
        (Some(Signal::QUIT), 143),
        (Some(Signal::INT), 130),
        (None, 130),
    ] {
        let terminal = repo.open_terminal("review prd.md", 24, 80);
        assert!(
            terminal
                .offers("j/k task")
                .press("\rs")
                .offers("Enter go on")
                .is_taken_over()
        );
        match signal {
            Some(signal) => terminal.running.signal(signal),
            None => _ = terminal.press("\x03"),
        }
        terminal.wait().assert_exit(code);
        assert!(!repo.state_path("lock").exists());
    }
}

#[cfg(debug_assertions)]
#[test]
fn the_terminal_is_restored_before_a_panic_is_printed() {
    let ran = awaiting()
        .env("ZURDO_TEST_PANIC", "1")
        .on_a_terminal("review prd.md", "")
        .assert_exit(1);
    let (_, after_leaving) = ran.stdout.rsplit_once("\x1b[?1049l").unwrap();
    assert!(after_leaving.contains("a test asked for a panic"));
}
