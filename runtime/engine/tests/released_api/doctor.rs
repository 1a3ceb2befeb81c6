//! `zurdo_engine::doctor`

use zurdo_engine::doctor::{Doctor, Health, Row, Section};

fn doctor(it: Doctor) {
    _ = &it.project;
    _ = &it.probes;
    _ = &it.interrupts;
    _ = &it.observer;
    _ = Doctor::examine;
    _ = Doctor::examine_models;
}

fn health(it: Health) {
    _ = matches!(it, Health::Ok);
    _ = matches!(it, Health::Warn);
    _ = matches!(it, Health::Fail);
}

fn row(it: Row) {
    _ = &it.status;
    _ = &it.label;
    _ = &it.detail;
    _ = &it.hint;
}

fn section(it: Section) {
    _ = &it.name;
    _ = &it.rows;
    _ = Section::of_error;
}
