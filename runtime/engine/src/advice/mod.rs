//! What helps a run along without deciding anything: the reasoner, lessons and hooks.

pub(crate) mod diagnosis;
mod hooks;
mod learning;
pub mod lessons;
mod reasoner;

pub(crate) use hooks::Hook;
pub(crate) use learning::RunLessons;
pub(crate) use reasoner::Reasoner;
