//! Free ports for the services of one pass.

use std::collections::BTreeSet;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Mutex;

use zurdo_compiler::Ports;
use zurdo_host::locked;

use crate::{Cause, Error, Result};

/// Until a service has bound its port, the system would offer that port to another job too.
static RESERVED: Mutex<BTreeSet<u16>> = Mutex::new(BTreeSet::new());

/// They are given back when this is dropped.
#[derive(Default)]
pub(super) struct FreePorts(pub Ports);

impl FreePorts {
    pub(super) fn reserve(&mut self, service: &str) -> Result<()> {
        // Each refused port stays bound, so that the next offer differs.
        let mut refused = Vec::new();
        loop {
            let bound = TcpListener::bind((Ipv4Addr::LOCALHOST, 0));
            let offer = bound.and_then(|listener| Ok((listener.local_addr()?.port(), listener)));
            let (port, listener) = offer.map_err(|error| {
                let message =
                    format!("cannot find a free port for the service `{service}`: {error}");
                let help =
                    "check that the loopback interface is up, or give the service a fixed port";
                Error::new(Cause::Io, message, help)
            })?;
            if locked(&RESERVED).insert(port) {
                self.0.0.insert(service.to_owned(), port);
                return Ok(());
            }
            refused.push(listener);
        }
    }
}

impl Drop for FreePorts {
    fn drop(&mut self) {
        let mut reserved = locked(&RESERVED);
        for port in self.0.0.values() {
            reserved.remove(port);
        }
    }
}
