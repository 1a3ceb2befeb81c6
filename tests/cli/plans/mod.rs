//! Other tools' plans, several PRDs at once, and the parts of the language that serve a real API.

mod api;
mod editing;
mod every_task;
mod import;
mod samples;
mod several;
