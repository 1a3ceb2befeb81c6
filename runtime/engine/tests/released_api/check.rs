//! `zurdo_engine::check`

use zurdo_engine::check::{Base, Check, Checked};

fn base() {
    _ = Base::find;
}

fn check(it: Check) {
    _ = &it.project;
    _ = &it.only;
    _ = &it.base;
    _ = &it.clean_room;
    _ = &it.interrupts;
    _ = &it.observer;
    _ = Check::compile;
    _ = Check::run;
}

fn checked(it: Checked) {
    _ = &it.ok;
    _ = &it.tasks;
    _ = &it.standing_results;
    _ = &it.base;
    _ = &it.frozen_violations;
    _ = &it.coverage;
    _ = &it.clean_room;
}
