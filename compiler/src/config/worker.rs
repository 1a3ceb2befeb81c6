//! `[[worker]]`

use std::time::Duration;

use super::table::Table;
use super::value::{UniqueNames, Value};
use super::{Config, Worker};

const SILENCE: Duration = Duration::from_secs(60);
/// Each side speaks once a second.
const LEAST_SILENCE_SECONDS: u64 = 3;
const MOST_JOBS: u64 = 1000;

pub(super) fn read(root: &mut Table<'_>, config: &mut Config) {
    let mut names = UniqueNames::default();
    root.set("worker", &mut config.workers, |workers| {
        workers.tables(|table| worker(table, &mut names))
    });
}

fn worker(table: &mut Table<'_>, names: &mut UniqueNames) -> Option<Worker> {
    let name = table.require("name").and_then(|value| names.add(&value));
    let launch = table.require("launch").and_then(|value| launch(&value));
    let mut jobs = 1;
    table.set("jobs", &mut jobs, |value| value.integer(1..=MOST_JOBS));
    let mut program = "zurdo".to_owned();
    table.set("program", &mut program, Value::text);
    let mut silence = SILENCE;
    table.set("silence_seconds", &mut silence, |value| {
        value.seconds(LEAST_SILENCE_SECONDS)
    });
    Some(Worker {
        name: name?,
        launch: launch?,
        jobs,
        program,
        silence,
    })
}

fn launch(value: &Value<'_>) -> Option<Vec<String>> {
    if value.is_empty_array() {
        let help = "give a command and its arguments, as in `[\"ssh\", \"build-1\"]`";
        return value.reject("`launch` is empty", help);
    }
    value.list(Value::text)
}
