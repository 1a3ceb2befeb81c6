//! Exit codes.

use zurdo_engine::Cause;

pub(crate) type Code = u8;

pub(crate) const SUCCESS: Code = 0;
pub(crate) const UNEXPECTED: Code = 1;

/// The code of a command that has printed its findings and has only its verdict left to give.
pub(crate) fn unless(is_ok: bool, cause: Cause) -> Code {
    if is_ok { SUCCESS } else { cause.exit_code() }
}
