//! `zurdo_engine::run`

use zurdo_engine::run::{LockedRun, Options, Outcome, dry_run, lock};

fn locked_run() {
    _ = LockedRun::earlier_run;
    _ = LockedRun::execute;
}

fn options(it: Options) {
    _ = &it.only;
    _ = &it.max_iterations;
    _ = &it.max_cost_usd;
    _ = &it.jobs;
    _ = &it.retry_failed;
    _ = &it.accept_changes;
    _ = &it.accept_frozen;
    _ = &it.clean_room;
    _ = &it.skip_model_check;
    _ = Options::jobs;
}

fn outcome(it: Outcome) {
    _ = &it.report;
    _ = &it.saved_report;
    _ = &it.selected;
    _ = &it.passed_before;
    _ = &it.result;
}
