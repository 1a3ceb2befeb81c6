//! Turns each of a worker's saves into one write of the record here.

use jiff::Timestamp;

use super::admission::Admission;
use super::calls::Calls;
use super::{Failure, Loss};
use crate::model::{CallRecord, Transition};
use crate::state::{Filing, RecordChange};
use crate::{Error, Result};

pub(super) struct Books<'a> {
    pub calls: Calls<'a>,
    pub admission: Admission<'a>,
}

impl Books<'_> {
    /// Makes what is admitted of `changes` in one write. Returns why a call among them is refused.
    pub(super) fn save(&mut self, changes: Vec<RecordChange>) -> Result<Option<Error>, Failure> {
        let Admission { context, task, .. } = self.admission;
        let id = &task.id;
        let mut record = context.recorder().task(id);
        let mut admitted = Vec::new();
        let mut asked = None;
        for change in changes {
            match change {
                RecordChange::Task {
                    id: other,
                    transition,
                } if other == id.as_str() => {
                    let transition = self.admission.admit(transition, &record, &mut self.calls)?;
                    if let Some(transition) = transition {
                        record.apply(transition.clone(), Timestamp::now());
                        admitted.push(RecordChange::task(id, transition));
                    }
                }
                RecordChange::CallOpened(call) => asked = Some(*call),
                RecordChange::CallClosed {
                    transcript,
                    spend,
                    filing,
                } => {
                    let Some((call, change)) = self.calls.closing(&transcript, spend, &filing)
                    else {
                        continue;
                    };
                    if admitted
                        .iter()
                        .any(|it| matches!(it, RecordChange::CallClosed { .. }))
                    {
                        return Err(Loss::breach("the ends of two calls at once").into());
                    }
                    let is_attempt = matches!(
                        change,
                        RecordChange::CallClosed {
                            filing: Filing::Attempt,
                            ..
                        }
                    );
                    self.admission.attempt_call = is_attempt.then_some(call);
                    admitted.push(change);
                }
                RecordChange::ClosingChecksDropped => admitted.push(change),
                _ => {
                    return Err(
                        Loss::breach("a change to the record that is not its task's").into(),
                    );
                }
            }
        }
        if self.admission.attempt_call.is_some() {
            return Err(Loss::breach("a call without its attempt").into());
        }
        self.write(admitted, asked)
    }

    fn write(
        &mut self,
        mut changes: Vec<RecordChange>,
        asked: Option<CallRecord>,
    ) -> Result<Option<Error>, Failure> {
        let recorder = self.admission.context.recorder();
        let is_closing = |it: &RecordChange| matches!(it, RecordChange::CallClosed { .. });
        let closing = changes.iter().find(|it| is_closing(it)).cloned();
        let mut refusal = None;
        if let Some(call) = asked {
            if closing.is_some() {
                return Err(Loss::breach("the end of one call with the start of another").into());
            }
            // The grant looks at the record, which has to have what came before it.
            for change in changes.drain(..) {
                recorder.store.stage(change);
            }
            match self.calls.grant(call)? {
                Ok(opening) => changes = opening,
                Err(reason) => refusal = Some(reason),
            }
        } else if changes.is_empty() {
            return Ok(None);
        }
        recorder.save_all(changes)?;
        if let Some(RecordChange::CallClosed {
            transcript, filing, ..
        }) = closing
        {
            self.calls.closed(&transcript, &filing)?;
        }
        Ok(refusal)
    }

    /// Ends what the worker has left open, however its job has ended.
    pub(super) fn close(&mut self) -> Result<()> {
        self.calls.cut_off()?;
        let recorder = self.admission.context.recorder();
        let id = &self.admission.task.id;
        if recorder
            .task(id)
            .periods
            .last()
            .is_some_and(|period| period.to.is_none())
        {
            recorder.save(id, Transition::WorkCutOff(None))?;
        }
        Ok(())
    }
}
