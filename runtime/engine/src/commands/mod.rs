//! What the commands other than `run` and `report` do.

pub mod assist;
pub mod authoring;
pub mod check;
pub mod commit;
pub mod doctor;
pub mod import;
pub mod index;
pub mod init;
mod reject;
pub mod review;
pub mod status;
pub mod undo;
pub mod verify;
