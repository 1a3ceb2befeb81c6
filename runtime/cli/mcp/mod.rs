//! `zurdo mcp serve`. The protocol has a thread of its own, and the tools run on the main one, a
//! call at a time.

mod arguments;
mod server;
mod stdio;
mod tools;
mod versions;

use std::sync::mpsc;
use std::{io, thread};

use tracing::subscriber::NoSubscriber;

use self::server::{Job, Server};
use self::stdio::Stdio;
use crate::args::LogLevel;
use crate::commands::Context;
use crate::terminal::Terminal;

/// Returns when stdin has closed and every request has its answer.
pub(crate) fn serve(context: &Context) -> io::Result<()> {
    let terminal = Box::leak(Box::new(Terminal::recording()));
    let context = Context {
        global: context.global,
        terminal,
        project: context.project.clone(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_time()
        .build()?;
    let (jobs, queue) = mpsc::channel::<Job>();
    let is_debugging = context.global.level() >= LogLevel::Debug;
    thread::spawn(move || {
        // The SDK warns of each request that is refused, and clients probe for methods as a matter
        // of course.
        let _quiet =
            (!is_debugging).then(|| tracing::subscriber::set_default(NoSubscriber::default()));
        // The SDK's own handshake gives up at a stray frame, so `initialize` is served like any
        // other request.
        runtime.block_on(async {
            rmcp::service::serve_directly(Server::new(jobs), Stdio::open(), None)
                .waiting()
                .await
        })
    });
    for job in queue {
        job(&context);
    }
    Ok(())
}
