//! Names every public item of the released crate by its path, so that a lost one fails to compile.
//!
//! Types are named with their public fields, variants and methods. Additions break nothing here.

// The items only have to be named, so most of this is never called.
#![allow(dead_code, unused_imports)]

mod assist;
mod authoring;
mod check;
mod doctor;
mod gates;
mod in_use;
mod index;
mod init;
mod lessons;
mod report;
mod review;
mod root;
mod run;
mod skills;
mod state;
mod user_files;
mod verify;
