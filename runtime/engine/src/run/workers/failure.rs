//! The ways in which the work with a worker goes wrong.

use crate::{Cause, Error};

/// Why a worker cannot be used any more.
pub(crate) enum Loss {
    /// It has died or fallen silent. Another launch may do better.
    Gone(Error),
    /// It cannot do the work, or has broken the protocol.
    Unfit(Error),
    NotNeeded,
}

impl Loss {
    /// A worker that does what no zurdo would.
    pub(super) fn breach(what: impl std::fmt::Display) -> Self {
        let help = "see that its `program` is zurdo, and that its `launch` passes stdin and stdout \
                    through as they are";
        Self::Unfit(Error::new(
            Cause::WorkerFailed,
            format!("it sent {what}"),
            help,
        ))
    }
}

/// Why a job has not come to its proper end.
pub(super) enum Failure {
    Worker(Loss),
    /// The run has to stop.
    Run(Error),
}

impl From<Loss> for Failure {
    fn from(loss: Loss) -> Self {
        Self::Worker(loss)
    }
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self::Run(error)
    }
}
