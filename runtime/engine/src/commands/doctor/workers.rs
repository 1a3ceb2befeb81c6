//! The rows of `doctor` about workers. Each is started once, as far as its handshake.

use std::thread;
use std::time::Instant;

use zurdo_compiler::{Config, Worker};

use super::{Doctor, Health, Row, Section};
use crate::run::workers::{Connection, Loss, Setup};

pub(super) fn section(doctor: &Doctor, config: &Config) -> Section {
    let setup = &Setup::of_config(doctor.project, config);
    let mut rows = Vec::new();
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for worker in &config.workers {
            threads.push(scope.spawn(move || row(doctor, worker, setup)));
        }
        for thread in threads {
            rows.push(thread.join().expect("a launch does not panic"));
        }
    });
    Section {
        name: "workers",
        rows,
    }
}

fn row(doctor: &Doctor, worker: &Worker, setup: &Setup) -> Row {
    let name = &worker.name;
    if !doctor.probes {
        return Row::ok(name, "not started");
    }
    let started = Instant::now();
    let gives_up = || started.elapsed() > worker.silence || doctor.interrupts.asked().is_some();
    match Connection::launch(doctor.project, worker, setup, &gives_up) {
        Ok(mut connection) => {
            connection.hang_up();
            match connection
                .banner
                .lines()
                .find(|line| !line.trim().is_empty())
            {
                None => Row::ok(name, "answers, and has the agent's CLI"),
                Some(line) => Row::ok(
                    name,
                    format!("answers, after a banner that is passed over: {line}"),
                ),
            }
        }
        Err(Loss::NotNeeded) => Row::warn(
            name,
            format!("has not answered within {} s", worker.silence.as_secs()),
            "that is fine if it is in a queue; otherwise try its `launch` in a shell",
        ),
        Err(Loss::Gone(error) | Loss::Unfit(error)) => Row::of_error(Health::Fail, name, &error),
    }
}
