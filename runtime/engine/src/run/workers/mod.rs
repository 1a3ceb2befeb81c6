//! Jobs on other machines.
//!
//! The run that the user has started is the *coordinator*. It starts `zurdo worker` once for each
//! job that is to run elsewhere. A worker has the same task runner as a local job, but it asks the
//! coordinator before it saves anything, and the coordinator makes its merges.

mod link;
mod protocol;

// The coordinator's side.
mod admission;
mod assignment;
mod books;
mod calls;
mod connection;
mod failure;
mod merging;
mod pool;
mod remote_job;

// The worker's side.
mod checkout;
mod server;
mod uplink;

use zurdo_compiler::{Config, FinalSweep};

pub(crate) use self::connection::Connection;
use self::failure::Failure;
pub(crate) use self::failure::Loss;
pub(super) use self::pool::{Pool, Seat};
pub(crate) use self::protocol::Setup;
pub(super) use self::remote_job::run_job;
pub use self::server::serve;
pub(super) use self::uplink::Uplink;
use super::Options;
use crate::{Cause, Error, Result};

pub(super) fn require_usable(config: &Config, options: &Options) -> Result<()> {
    if options.all_jobs(config) == 0 {
        let message = "there is no job on this machine, and no worker";
        let help = "give `--jobs 1` or more, or add a `[[worker]]` to the config";
        return Err(Error::new(Cause::Usage, message, help));
    }
    if !config.workers.is_empty() && config.verification.final_sweep != FinalSweep::Fail {
        let message =
            "workers need the final sweep, which judges the slow gates that they only report";
        let help = "take `verification.final_sweep` out of the config, or run without workers by \
                    giving `--config 'worker=[]'`";
        return Err(Error::new(Cause::Usage, message, help));
    }
    Ok(())
}
