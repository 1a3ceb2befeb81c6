//! `zurdo_engine::verify`

use zurdo_engine::verify::{Change, Verification, verify};

fn change(it: Change) {
    _ = &it.task_id;
    _ = &it.status;
    _ = &it.was_passed;
    _ = &it.now;
}

fn verification(it: Verification) {
    _ = &it.ok;
    _ = &it.terminal_checked;
    _ = &it.changes;
}
