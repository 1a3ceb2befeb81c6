//! The words that the tests are written in.

mod editor;
mod mishaps;
mod process;
pub(crate) mod projects;
mod repo;
mod server;
mod suites;
mod terminal;

pub(crate) use editor::Editor;
pub(crate) use mishaps::{damage, rounds};
pub(crate) use process::{Ran, Running, is_alive, wait_until};
pub(crate) use repo::Repo;
pub(crate) use server::Server;
pub(crate) use suites::outcomes;

pub(crate) const HELLO: &str = "# PRD: Hello

## Task: task-hello — Say hello
**Effort**: low
**Depends-on**: []

### Description
Write hello.txt.

### Acceptance Criteria
- [ ] it greets [grep: hello in hello.txt]
";

/// An agent that does any task of [`file_tasks`].
pub(crate) const TOUCHES_ITS_FILE: &str = "touch $ZURDO_TASK_ID.txt";

/// A task with a criterion for each entry of `hints`. `metadata` is more metadata lines.
pub(crate) fn task(id: &str, depends_on: &str, metadata: &str, hints: &[&str]) -> String {
    let criteria: String = hints
        .iter()
        .enumerate()
        .map(|(index, hint)| format!("- [ ] point {} {hint}\n", index + 1))
        .collect();
    format!(
        "\n## Task: {id} — Do {id}\n**Effort**: low\n**Depends-on**: [{depends_on}]\n{metadata}\n\n\
         ### Description\nThe work of {id}.\n\n### Acceptance Criteria\n{criteria}"
    )
}

pub(crate) fn prd(tasks: &[String]) -> String {
    format!("# PRD: Test\n{}", tasks.concat())
}

/// A PRD whose one task is `task-a`.
pub(crate) fn one_task(metadata: &str, hints: &[&str]) -> String {
    prd(&[task("task-a", "", metadata, hints)])
}

/// Tasks, given as id and dependencies, that each need the file `<id>.txt`.
pub(crate) fn file_tasks(tasks: &[(&str, &str)]) -> String {
    let needs_its_file = |(id, depends_on): &(&str, &str)| {
        task(id, depends_on, "", &[&format!("[file-exists: {id}.txt]")])
    };
    prd(&tasks.iter().map(needs_its_file).collect::<Vec<_>>())
}

/// A shell command that prints what the real `cli` printed in `case`, and exits as it did.
pub(crate) fn replay(cli: &str, case: &str) -> String {
    let stem = format!(
        "{}/stdlib/providers/tests/captures/{cli}/{case}",
        env!("CARGO_MANIFEST_DIR")
    );
    format!("cat '{stem}.stdout.jsonl'; cat '{stem}.stderr.txt' >&2; exit $(cat '{stem}.exit')")
}

/// Like [`replay`] for codex, which also leaves its session log in the home folder.
pub(crate) fn replay_with_session_log(case: &str) -> String {
    let stem = format!(
        "{}/stdlib/providers/tests/captures/codex/{case}",
        env!("CARGO_MANIFEST_DIR")
    );
    format!(
        r#"day=$HOME/.codex/sessions/2026/12/29; mkdir -p "$day"
        id=$(head -n 1 '{stem}.stdout.jsonl' | cut -d'"' -f8)
        cp '{stem}.session.jsonl' "$day/rollout-2026-12-29T10-45-00-$id.jsonl"; {}"#,
        replay("codex", case)
    )
}

/// A shell command that prints each of `events` as a line of JSON.
pub(crate) fn prints(events: &[serde_json::Value]) -> String {
    let mut script = "printf '%s\\n'".to_owned();
    for event in events {
        script += " ";
        script += &shlex::try_quote(&event.to_string()).unwrap();
    }
    script
}

/// The value of `field` in each element of a JSON array.
pub(crate) fn pluck(array: &serde_json::Value, field: &str) -> serde_json::Value {
    array
        .as_array()
        .unwrap_or_else(|| panic!("not an array: {array}"))
        .iter()
        .map(|item| item[field].clone())
        .collect()
}

/// The labels of the rows that have `status` in one section of `doctor`'s JSON.
pub(crate) fn rows<'a>(
    document: &'a serde_json::Value,
    section: &str,
    status: &str,
) -> Vec<&'a str> {
    let section = document["sections"]
        .as_array()
        .unwrap()
        .iter()
        .find(|it| it["name"] == section)
        .unwrap();
    let rows = section["rows"].as_array().unwrap().iter();
    rows.filter(|row| row["status"] == status)
        .map(|row| row["label"].as_str().unwrap())
        .collect()
}

/// Goes before a command. It gives it a network that has only loopback, and ends all that it leaves
/// running.
pub(crate) const OFFLINE: &str =
    r#"unshare -rn --pid --kill-child --mount-proc sh -c 'ip link set lo up && exec "$@"' -"#;
