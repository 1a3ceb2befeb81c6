//! What the commands other than `run` and `report` do.

pub mod assist;
pub mod authoring;
pub mod check;
pub mod doctor;
pub mod index;
pub mod init;
pub mod review;
pub mod undo;
pub mod verify;
