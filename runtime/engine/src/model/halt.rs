//! The reasons why a run must stop. All of its jobs share them.

use std::sync::OnceLock;

use zurdo_host::Interrupts;

use crate::{Error, Result};

pub(crate) struct Halt<'a> {
    pub interrupts: &'a Interrupts,
    reason: OnceLock<Error>,
    /// Why the user's tree must take no more merges.
    unsound_tree: OnceLock<Error>,
}

impl<'a> Halt<'a> {
    pub(crate) fn new(interrupts: &'a Interrupts) -> Self {
        Self {
            interrupts,
            reason: OnceLock::new(),
            unsound_tree: OnceLock::new(),
        }
    }

    /// Every job stops at its next safe point. The first reason stands.
    pub(crate) fn stop(&self, reason: Error) {
        self.reason.get_or_init(|| reason);
    }

    /// Stops the run, and lets no job merge on its way out. Returns the reason that stands.
    pub(crate) fn stop_merging(&self, reason: Error) -> Error {
        self.unsound_tree.get_or_init(|| reason).clone()
    }

    pub(crate) fn require_sound_tree(&self) -> Result<()> {
        match self.unsound_tree.get() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// A safe point: fails if the user has asked to stop, or another job has ended the run.
    pub(crate) fn check(&self) -> Result<()> {
        if let Some(signal) = self.interrupts.asked() {
            return Err(signal.into());
        }
        self.require_sound_tree()?;
        match self.reason.get() {
            Some(reason) => Err(reason.clone()),
            None => Ok(()),
        }
    }

    /// Fails only if the user has asked to stop at once.
    pub(crate) fn check_urgent(&self) -> Result<()> {
        match self.interrupts.urgent() {
            Some(signal) => Err(signal.into()),
            None => Ok(()),
        }
    }
}
