//! `zurdo_engine::assist`

use zurdo_engine::assist::{Analysis, Analyzer, Bill, Examiner, Proposal, Tightened, tighten};

fn analysis(it: Analysis) {
    _ = &it.plan;
    _ = &it.diagnostics;
    _ = Analysis::has_errors;
    _ = Analysis::relabel;
}

fn analyzer() {
    _ = Analyzer::new;
    _ = Analyzer::bill;
    _ = Analyzer::critique;
}

fn bill(it: Bill) {
    _ = &it.model;
    _ = &it.calls;
    _ = &it.sum;
}

fn examiner(it: Examiner) {
    _ = &it.library;
    _ = Examiner::new;
    _ = Examiner::examine;
}

fn proposal(it: Proposal) {
    _ = &it.file;
    _ = Proposal::diff;
    _ = Proposal::apply;
}

fn tightened(it: Tightened) {
    _ = &it.best;
    _ = &it.rounds;
    _ = &it.proposal;
    _ = &it.ending;
}

mod heal {
    use zurdo_engine::assist::heal::{Finding, Heal, Healer, Suspect};

    fn finding(it: Finding) {
        _ = matches!(it, Finding::Healed(..));
        _ = matches!(it, Finding::PassesNow);
        _ = matches!(it, Finding::CodeIsWrong(..));
        _ = matches!(it, Finding::Refused(..));
    }

    fn heal(it: Heal) {
        _ = &it.suspect;
        _ = &it.hint;
        _ = &it.reason;
    }

    fn healer() {
        _ = Healer::open;
        _ = Healer::suspects;
        _ = Healer::examine;
        _ = Healer::apply;
        _ = Healer::propose;
    }

    fn suspect(it: Suspect) {
        _ = &it.task;
        _ = &it.hint;
    }
}

mod scaffold {
    use zurdo_engine::assist::scaffold::{Document, Scaffolded, draft};

    fn document() {
        _ = Document::read("-".as_ref(), std::io::empty(), None);
    }

    fn scaffolded(it: Scaffolded) {
        _ = &it.tasks;
        _ = &it.warnings;
    }
}
