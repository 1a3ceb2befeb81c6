//! `zurdo_engine::review`

use zurdo_engine::review::{
    Evidence, MAX_NOTE_CHARS, Pending, Review, Signed, broken_chain, pending, report,
    require_no_run,
};

fn evidence(it: Evidence) {
    _ = &it.criteria;
    _ = &it.gates;
    _ = &it.out_of_tree_refs;
}

fn pending_type(it: Pending) {
    _ = &it.address;
    _ = &it.task_id;
    _ = &it.task_title;
    _ = &it.criterion;
    _ = &it.evidence;
}

fn review() {
    _ = Review::open;
    _ = Review::report;
    _ = Review::sign;
}

fn signed(it: Signed) {
    _ = &it.address;
    _ = &it.sign_off;
    _ = &it.task_status;
}
