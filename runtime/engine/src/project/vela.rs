//! Starting Vela, the watcher that keeps the code index fresh, in the background.

use std::process::Child;
use std::{io, thread};

use zurdo_compiler::Config;
use zurdo_host::process::Command;
use zurdo_index::vela;

use super::{Project, layers};

/// Starts it if the config wants it. No answer depends on it, so a failure is only logged.
pub(crate) fn wake(project: &Project, config: &Config) {
    if !config.vela.enabled || vela::is_running(project.root()) {
        return;
    }
    match spawn(project) {
        Ok(mut child) => {
            // Something has to wait for it, or it would leave a zombie under a long run.
            thread::spawn(move || child.wait());
        }
        Err(error) => tracing::info!("cannot start Vela: {error}"),
    }
}

pub(crate) fn spawn(project: &Project) -> io::Result<Child> {
    let config = project.config_or_default().unwrap_or_default();
    Command::new(std::env::current_exe()?, project.workspace())
        .args(["vela", "serve", "--repo-root"])
        .args([project.root()])
        .args(layers::index_flags(&config))
        .detach(vela::open_log(project.root())?)
}
