//! `zurdo_engine::lessons`

use zurdo_engine::lessons::{
    Effect, Entry, Library, Match, NewLesson, Skipped, Source, TaskMatches, diagnoses_by_run,
};

fn effect(it: Effect) {
    _ = matches!(it, Effect::Injected);
    _ = matches!(it, Effect::Outranked);
    _ = matches!(it, Effect::Obligation);
}

fn entry(it: Entry) {
    _ = &it.lesson;
    _ = &it.source_kind;
    _ = &it.uses;
    _ = &it.is_retired;
}

fn library(it: Library) {
    _ = &it.entries;
    _ = &it.skipped;
    _ = Library::load;
    _ = Library::by_task;
    _ = Library::warn_of_skipped;
}

fn a_match(it: Match) {
    _ = &it.path;
    _ = &it.overlap;
    _ = &it.effect;
    _ = &it.body;
}

fn new_lesson(it: NewLesson) {
    _ = &it.cue;
    _ = &it.source;
    _ = &it.created_at;
    _ = &it.body;
}

fn skipped(it: Skipped) {
    _ = &it.path;
    _ = &it.why;
}

fn source(it: Source) {
    _ = &it.kind;
    _ = &it.prd_slug;
    _ = &it.task_id;
    _ = &it.recovered_attempt;
}

fn task_matches(it: TaskMatches) {
    _ = &it.task_id;
    _ = &it.lessons;
}
