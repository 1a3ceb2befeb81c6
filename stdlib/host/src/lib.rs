//! The operating system as zurdo needs it: supervised processes, signals, locks, durable files and git.

pub mod files;
pub mod git;
mod ignore_rules;
mod interrupts;
mod lock;
mod mutex;
pub mod names;
mod plural;
mod printable;
pub mod process;
pub mod proxy;
mod sandbox;
pub mod secrets;
mod tail;
mod temp_folder;
mod workspace;

pub use ignore_rules::{Area, IgnoreRules};
pub use interrupts::{Interrupts, Signal};
pub use lock::FileLock;
pub use mutex::locked;
pub use plural::counted;
pub use printable::{printable, visible};
pub use sandbox::{SANDBOX_VARIABLE, Sandbox, SandboxRules};
pub use tail::{Tail, first_bytes, last_bytes};
pub use temp_folder::TempFolder;
pub use workspace::{Workspace, is_state};
