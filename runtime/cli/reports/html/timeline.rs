//! Where each attempt lies in time: a row for each task or, when those are many, one axis that
//! wraps into rows.

use serde::Serialize;
use zurdo_engine::report::TaskReport;

use crate::terminal::figures;

/// A longer pause, such as the night before a resume, is cut out.
const LONGEST_PAUSE_MS: u64 = 120_000;
const MOST_TASK_ROWS: usize = 30;
const ATTEMPTS_IN_A_ROW: usize = 16;
const TICKS: u64 = 4;
/// Times are shown in tenths of a second, and no two ticks may read the same.
const SHORTEST_ROW_MS: u64 = TICKS * 100;

#[derive(Serialize)]
pub(super) struct Timeline {
    is_wrapped: bool,
    rows: Vec<Row>,
    ticks: Vec<String>,
    has_pauses: bool,
}

#[derive(Serialize)]
struct Row {
    /// A task's id, or the time at which the row starts.
    label: String,
    bars: Vec<Bar>,
    pauses: Vec<Pause>,
}

/// An attempt in a row. Its place and width are in percent of the row.
#[derive(Serialize)]
struct Bar {
    task: usize,
    iteration: usize,
    left: f64,
    width: f64,
}

#[derive(Serialize)]
struct Pause {
    left: f64,
    time: String,
}

/// Its times are in milliseconds from the start of the first attempt.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Attempt {
    start: u64,
    length: u64,
    task: usize,
    iteration: usize,
}

/// `None` if there was no attempt.
pub(super) fn lay_out(tasks: &[TaskReport]) -> Option<Timeline> {
    let mut attempts = attempts(tasks)?;
    let (end, pauses) = cut_pauses(&mut attempts);
    let mut worked_on: Vec<usize> = (0..tasks.len())
        .filter(|&task| !tasks[task].iterations.is_empty())
        .collect();
    worked_on.sort_by_key(|&task| tasks[task].iterations[0].started_at);
    let is_wrapped = worked_on.len() > MOST_TASK_ROWS;
    let row_count = if is_wrapped {
        attempts.len().div_ceil(ATTEMPTS_IN_A_ROW) as u64
    } else {
        1
    };
    // Past the end, so that an attempt of no length has a place there too.
    let span = (end / row_count + 1).max(SHORTEST_ROW_MS);

    let axis = Axis {
        attempts: &attempts,
        pauses: &pauses,
        span,
    };
    let mut rows = Vec::new();
    if is_wrapped {
        for index in 0..=end / span {
            let from = index * span;
            rows.push(axis.row(figures::milliseconds(from), from, None));
        }
    } else {
        for task in worked_on {
            rows.push(axis.row(tasks[task].id.clone(), 0, Some(task)));
        }
    }
    let ticks = (0..=TICKS)
        .map(|tick| figures::milliseconds(span * tick / TICKS))
        .collect();
    Some(Timeline {
        is_wrapped,
        rows,
        ticks,
        has_pauses: !pauses.is_empty(),
    })
}

/// What the rows are cut from.
struct Axis<'a> {
    attempts: &'a [Attempt],
    /// The place and length of each pause.
    pauses: &'a [(u64, u64)],
    /// The time that one row shows.
    span: u64,
}

impl Axis<'_> {
    /// The row that starts at the time `from`, with the attempts of `only` one task, or of all.
    fn row(&self, label: String, from: u64, only: Option<usize>) -> Row {
        let to = from + self.span;
        let mut bars = Vec::new();
        for attempt in self.attempts {
            let left = attempt.start.max(from);
            let right = (attempt.start + attempt.length.max(1)).min(to);
            if left < right && only.is_none_or(|only| only == attempt.task) {
                bars.push(Bar {
                    task: attempt.task,
                    iteration: attempt.iteration,
                    left: self.percent(left - from),
                    width: self.percent(right - left),
                });
            }
        }
        let mut pauses = Vec::new();
        for &(at, length) in self.pauses {
            if (from..to).contains(&at) {
                pauses.push(Pause {
                    left: self.percent(at - from),
                    time: figures::milliseconds(length),
                });
            }
        }
        Row {
            label,
            bars,
            pauses,
        }
    }

    fn percent(&self, time: u64) -> f64 {
        (time as f64 / self.span as f64 * 100_000.0).round() / 1000.0
    }
}

/// Every attempt, in the order in which they began.
fn attempts(tasks: &[TaskReport]) -> Option<Vec<Attempt>> {
    let first = tasks
        .iter()
        .flat_map(|task| &task.iterations)
        .map(|it| it.started_at)
        .min()?;
    let mut attempts = Vec::new();
    for (task, report) in tasks.iter().enumerate() {
        for (iteration, attempt) in report.iterations.iter().enumerate() {
            attempts.push(Attempt {
                start: first.duration_until(attempt.started_at).as_millis() as u64,
                length: attempt.milliseconds(),
                task,
                iteration,
            });
        }
    }
    attempts.sort_unstable();
    Some(attempts)
}

/// Returns where the last attempt then ends, and each pause's place and length.
fn cut_pauses(attempts: &mut [Attempt]) -> (u64, Vec<(u64, u64)>) {
    let mut cut = 0;
    let mut end = 0;
    let mut pauses = Vec::new();
    for attempt in attempts {
        let pause = (attempt.start - cut).saturating_sub(end);
        if pause > LONGEST_PAUSE_MS {
            cut += pause;
            pauses.push((end, pause));
        }
        attempt.start -= cut;
        end = end.max(attempt.start + attempt.length);
    }
    (end, pauses)
}
