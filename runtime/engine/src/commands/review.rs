//! Signing off `[manual]` criteria, and accepting doubts. Every channel signs through [`Review::sign`].

use jiff::Timestamp;
use serde::Serialize;

use super::reject;
use crate::model::Doubt;
use crate::report::{
    self, Changes, CriterionReport, GateReport, HiddenResults, Report, TaskReport, Verdict,
};
pub use crate::state::broken_chain;
use crate::state::{
    AcceptedDoubt, Channel, Locks, Outline, PlanEdit, Purpose, RunLock, SignOff, StateFolder,
    Status, Stored, Withdrawal,
};
use crate::{Cause, Error, Prd, Project, Result};

pub const MAX_NOTE_CHARS: usize = 1000;

/// Holds the PRD's lock, so that no run changes what is being looked at.
pub struct Review<'a> {
    project: &'a Project,
    prd: &'a Prd,
    /// `None` if it only looks.
    lock: Option<RunLock>,
    hidden: Option<HiddenResults>,
}

#[derive(Clone, Debug, Serialize)]
pub struct Signed {
    pub address: String,
    #[serde(flatten)]
    pub sign_off: SignOff,
    pub task_status: Status,
}

/// A criterion that awaits a person.
#[derive(Clone, Debug, Serialize)]
pub struct Pending<'a> {
    pub address: &'a str,
    pub task_id: &'a str,
    pub task_title: &'a str,
    pub criterion: &'a str,
    pub evidence: Evidence<'a>,
}

/// All that is known of its task.
#[derive(Clone, Debug, Serialize)]
pub struct Evidence<'a> {
    pub criteria: &'a [CriterionReport],
    #[serde(flatten)]
    pub gates: &'a GateReport,
    #[serde(skip_serializing_if = "<[_]>::is_empty")]
    pub out_of_tree_refs: &'a [String],
}

/// The report to review. Takes no lock.
pub fn report(project: &Project, prd: &Prd) -> Result<Report> {
    report::read(project, prd).map_err(|error| match error.cause {
        Cause::NoEarlierRun => Error {
            cause: Cause::NothingToReview,
            ..error
        },
        _ => error,
    })
}

pub fn pending(report: &Report) -> Vec<Pending<'_>> {
    let mut pending = Vec::new();
    for task in &report.tasks {
        for criterion in task.criteria.iter().filter(|it| task.awaits(it)) {
            pending.push(Pending {
                address: &criterion.address,
                task_id: &task.id,
                task_title: &task.title,
                criterion: &criterion.text,
                evidence: Evidence {
                    criteria: &task.criteria,
                    gates: &task.gates,
                    out_of_tree_refs: &task.out_of_tree_refs,
                },
            });
        }
    }
    pending
}

/// Its words may reach that run's own agent, so they do not say how to end it.
pub fn require_no_run(project: &Project) -> Result<()> {
    let Some(run) = Locks::any_run_in_repository(project) else {
        return Ok(());
    };
    let message = format!("nothing can be signed while a run ({run}) is active in this repository");
    Err(Error::new(
        Cause::LockHeld,
        message,
        "a person can sign, or send a task back, once it has ended",
    ))
}

impl<'a> Review<'a> {
    pub fn open(project: &'a Project, prd: &'a Prd) -> Result<Self> {
        let folder = StateFolder::of(project, prd);
        // Taking the lock would create the folder.
        if !folder.has_run() && !Locks::of(project).is_running(&folder) {
            report(project, prd)?;
        }
        let lock = Locks::of(project).acquire(&folder, Purpose::Review)?;
        Stored::read(project, prd)?.catch_up()?;
        Ok(Self {
            project,
            prd,
            lock: Some(lock),
            hidden: None,
        })
    }

    /// [`open`](Self::open), but read-only if the PRD is being run.
    pub fn open_or_watch(project: &'a Project, prd: &'a Prd) -> Result<Self> {
        if Locks::of(project).is_running(&StateFolder::of(project, prd)) {
            return Ok(Self {
                project,
                prd,
                lock: None,
                hidden: None,
            });
        }
        Self::open(project, prd)
    }

    /// Has its reports show the hidden checks.
    pub fn showing(self, hidden: Option<HiddenResults>) -> Self {
        Self { hidden, ..self }
    }

    pub fn is_read_only(&self) -> bool {
        self.lock.is_none()
    }

    pub fn changes(&self) -> Result<Changes<'a>> {
        Changes::read(self.project, self.prd)
    }

    /// Reopens a task, and voids its sign-offs. The next run shows `note` to the agent.
    pub fn reject(&self, task_id: &str, note: &str, channel: Channel) -> Result<Withdrawal> {
        self.require_right_to_write()?;
        if note.trim().is_empty() {
            let message = "a task is sent back only with a note";
            let help = "tell the agent what is wrong, and what you want instead";
            return Err(Error::new(Cause::Usage, message, help));
        }
        let note = checked_note(note.trim())?;
        reject::reject(self.project, self.prd, task_id, note, channel)
    }

    fn require_right_to_write(&self) -> Result<()> {
        require_no_run(self.project)?;
        if self.is_read_only() {
            let message = "this review was opened during a run, and only looks";
            return Err(Error::new(Cause::LockHeld, message, "open it again"));
        }
        Ok(())
    }

    pub fn report(&self) -> Result<Report> {
        let mut report = report(self.project, self.prd)?;
        if let Some(hidden) = &self.hidden {
            hidden.add_to(&mut report);
        }
        Ok(report)
    }

    /// `address` is `task-id:N` for a criterion, or `task-id:dN` for a doubt.
    pub fn sign(&self, address: &str, note: Option<&str>, channel: Channel) -> Result<Signed> {
        let note = note
            .map(str::trim)
            .filter(|note| !note.is_empty())
            .map(checked_note)
            .transpose()?;
        let stored = Stored::read(self.project, self.prd)?;
        self.require_right_to_write()?;
        if let Some(fault) = &stored.review_log.fault {
            return Err(broken_chain(fault, self.prd));
        }
        let report = Report::new(&stored.record, &stored.outline, &stored.review_log, "");
        let (task, item) = self.locate(&report, address)?;
        self.require_same_task(&stored, &task.id)?;
        let mut sign_off = SignOff {
            task_id: task.id.clone(),
            criterion: 0,
            text: String::new(),
            note,
            signed_at: Timestamp::now(),
            channel,
            doubt: None,
            by: self.project.user_name(),
        };
        match item {
            Item::Criterion(number) => {
                let criterion = self.criterion(task, number)?;
                self.require_awaited(task, criterion)?;
                sign_off.criterion = number;
                sign_off.text.clone_from(&criterion.text);
            }
            Item::Doubt(number) => {
                let doubt = self.open_doubt(task, number)?;
                sign_off.text = doubt.summary();
                sign_off.doubt = Some(AcceptedDoubt {
                    number,
                    evidence: doubt.digest(),
                });
            }
        }
        let task_status = stored.add_sign_off(sign_off.clone())?;
        Ok(Signed {
            address: sign_off.address(),
            sign_off,
            task_status,
        })
    }

    fn locate<'r>(&self, report: &'r Report, address: &str) -> Result<(&'r TaskReport, Item)> {
        let Some((id, item)) = parse_address(address) else {
            return Err(self.refusal(format!(
                "`{address}` is not an address such as `task-id:2`, for a task's second criterion"
            )));
        };
        let Some(task) = report.tasks.iter().find(|task| task.id == id) else {
            return Err(self.refusal(format!("the run has no task called `{id}`")));
        };
        Ok((task, item))
    }

    fn criterion<'r>(&self, task: &'r TaskReport, number: usize) -> Result<&'r CriterionReport> {
        let id = &task.id;
        let count = task.criteria.len();
        if !(1..=count).contains(&number) {
            return Err(self.refusal(format!(
                "{id} has no criterion {number}; they count from 1 to {count}"
            )));
        }
        Ok(&task.criteria[number - 1])
    }

    fn open_doubt<'r>(&self, task: &'r TaskReport, number: u32) -> Result<&'r Doubt> {
        let Some(found) = task.doubts.iter().find(|it| it.number == number) else {
            return Err(self.refusal(format!("{} has no doubt d{number}", task.id)));
        };
        let why = match &found.sign_off {
            Some(earlier) => format!("it was accepted at {:.0}", earlier.signed_at),
            None if task.regressed => "the final sweep found its task red".to_owned(),
            None => return Ok(&found.doubt),
        };
        Err(self.refusal(format!("{} cannot be signed: {why}", found.address)))
    }

    /// The person may have read the PRD as it is now, and must not sign something else.
    fn require_same_task(&self, stored: &Stored, id: &str) -> Result<()> {
        let compiled = match self.project.compile(self.prd.clone()) {
            Err(_) if stored.knows_its_plan() => return Ok(()),
            compiled => compiled?,
        };
        let now = Outline::new(&compiled.plan, &compiled.prd_hash());
        match PlanEdit::find(&stored.folder, &stored.record, &now) {
            Some(edit) if edit.touches(id) => Err(edit.refusal(self.prd)),
            _ => Ok(()),
        }
    }

    fn require_awaited(&self, task: &TaskReport, criterion: &CriterionReport) -> Result<()> {
        let why = match &criterion.sign_off {
            _ if task.awaits(criterion) => return Ok(()),
            Some(earlier) => format!("it was signed off at {:.0}", earlier.signed_at),
            None if !criterion.is_manual() => {
                "it is not `[manual]`, so only its hints decide".to_owned()
            }
            None if criterion.verdict == Verdict::Failed => "one of its hints is red".to_owned(),
            None if task.regressed => "the final sweep found its task red".to_owned(),
            None => format!(
                "its task is {}, and only one that has passed its checks can be",
                task.status.as_str()
            ),
        };
        Err(self.refusal(format!("{} cannot be signed: {why}", criterion.address)))
    }

    fn refusal(&self, message: String) -> Error {
        let help = format!(
            "`zurdo review {} --format json` lists what awaits a sign-off",
            self.prd.argument()
        );
        Error::new(Cause::NotSignable, message, help)
    }
}

/// What an address names within its task.
enum Item {
    Criterion(usize),
    Doubt(u32),
}

fn parse_address(address: &str) -> Option<(&str, Item)> {
    let (id, number) = address.trim().rsplit_once(':')?;
    let item = match number.strip_prefix(['d', 'D']) {
        Some(number) => Item::Doubt(number.parse().ok()?),
        None => Item::Criterion(number.parse().ok()?),
    };
    Some((id, item))
}

fn checked_note(note: &str) -> Result<String> {
    if note.chars().count() > MAX_NOTE_CHARS || note.contains(char::is_control) {
        let message = format!(
            "a note is one line of at most {MAX_NOTE_CHARS} characters, with no control character"
        );
        return Err(Error::new(
            Cause::Usage,
            message,
            "write it as one short line, and try again",
        ));
    }
    Ok(note.to_owned())
}
