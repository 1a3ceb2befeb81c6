//! Calling a model, in any role.
//!
//! [`call`] is the one way to do it. A run goes through [`Agents`], which adds its budget and
//! keeps the books.

mod agents;
mod availability;
mod budget;
mod call;
mod executor;
mod feedback_limit;
mod frozen_list;
mod fruitless;
mod inheritance;
pub(crate) mod markers;
mod mcp;
mod out_of_tree;
mod outage;
pub(crate) mod own_command;
pub(crate) mod probe;
pub(crate) mod prompt;
pub(crate) mod reply;
mod route;
pub mod skills;
mod symptom;
mod update;

pub(crate) use agents::Agents;
pub(crate) use availability::{Availability, Outages};
pub(crate) use budget::{Budget, Used};
pub(crate) use call::{Answer, Request, call};
pub(crate) use executor::Executor;
pub(crate) use fruitless::Fruitless;
pub(crate) use inheritance::Inheritance;
pub(crate) use outage::{Outage, sleep_until};
pub(crate) use route::{NOT_UNDERSTOOD, Route, find_cli};
