//! `zurdo_engine::state`

use zurdo_engine::state::{
    Channel, Citation, Confidence, Entry, Extraction, Injection, Opinion, PostMortem, Ruling,
    RunStatus, SavedReport, SignOff, Spend, StateFolder, Status, Tolerant, Usage, list, recover,
};

fn channel(it: Channel) {
    _ = matches!(it, Channel::Tui);
    _ = matches!(it, Channel::Cli);
    _ = matches!(it, Channel::Mcp);
}

fn citation(it: Citation) {
    _ = &it.step;
    _ = &it.note;
}

fn confidence(it: Confidence) {
    _ = matches!(it, Confidence::Low);
    _ = matches!(it, Confidence::Medium);
    _ = matches!(it, Confidence::High);
}

fn entry(it: Entry) {
    _ = &it.slug;
    _ = &it.prd_path;
    _ = &it.last_run;
    _ = &it.status;
    _ = &it.gate;
    _ = &it.tasks_passed;
    _ = &it.tasks_total;
}

fn extraction(it: Extraction) {
    _ = &it.path;
    _ = &it.lesson;
    _ = &it.is_written;
}

fn injection(it: Injection) {
    _ = &it.attempt;
    _ = &it.path;
}

fn opinion(it: Opinion) {
    _ = &it.attempt;
    _ = &it.verdict;
    _ = &it.confidence;
    _ = &it.hypothesis;
    _ = &it.guidance;
    _ = &it.evidence;
}

fn post_mortem(it: PostMortem) {
    _ = &it.attempt;
    _ = &it.path;
    _ = &it.text;
}

fn ruling(it: Ruling) {
    _ = matches!(it, Ruling::RetryWithGuidance);
    _ = matches!(it, Ruling::SuggestHeal);
    _ = matches!(it, Ruling::HaltTask);
}

fn run_status(it: RunStatus) {
    _ = matches!(it, RunStatus::Running);
    _ = matches!(it, RunStatus::Passed);
    _ = matches!(it, RunStatus::PassedPendingReview);
    _ = matches!(it, RunStatus::Failed);
    _ = matches!(it, RunStatus::Unfinished);
    _ = matches!(it, RunStatus::Unreadable);
}

fn saved_report() {
    _ = SavedReport::add_markdown;
}

fn sign_off(it: SignOff) {
    _ = &it.task_id;
    _ = &it.criterion;
    _ = &it.text;
    _ = &it.note;
    _ = &it.signed_at;
    _ = &it.channel;
}

fn spend(it: Spend) {
    _ = &it.tokens_in;
    _ = &it.tokens_out;
    _ = &it.tokens_cache_write;
    _ = &it.tokens_cache_read;
    _ = &it.premium_requests;
    _ = &it.cost_usd_est;
}

fn state_folder() {
    _ = StateFolder::of;
    _ = StateFolder::path;
}

fn status(it: Status) {
    _ = matches!(it, Status::Pending);
    _ = matches!(it, Status::InProgress);
    _ = matches!(it, Status::Passed);
    _ = matches!(it, Status::PassedPendingReview);
    _ = matches!(it, Status::Failed);
    _ = matches!(it, Status::BlockedByDependency);
    _ = Status::is_passed;
    _ = Status::as_str;
}

fn usage() {
    _ = Usage::exists;
    _ = Usage::clear;
}
