//! What is on show, and what each key does to it.

use crossterm::event::{Event, KeyCode, KeyEvent, KeyModifiers};
use ratatui::widgets::ListState;
use tui_input::backend::crossterm::to_input_request;
use tui_input::{Input, InputRequest};
use zurdo_engine::report::diff::{Diff, FileDiff};
use zurdo_engine::report::{CriterionReport, DoubtReport, Report, TaskReport};
use zurdo_engine::review::{self, MAX_NOTE_CHARS, Review};
use zurdo_engine::state::{Channel, Status};
use zurdo_engine::{Error, Prd};
use zurdo_host::{Signal, printable};

use crate::reports::wording;

const SIDEWAYS: usize = 20;

pub(crate) struct App<'a> {
    session: &'a Review<'a>,
    prd: &'a Prd,
    pub(super) report: Report,
    /// The diff on show.
    pub(super) diff: Diff,
    /// While a task's diff is on show, that of the whole tree.
    tree_diff: Option<Diff>,
    pub(super) view: View,
    /// Where Esc leads from the diff.
    before_diff: View,
    pub(super) tasks: ListState,
    /// The task's criteria, and then its doubts.
    pub(super) criteria: ListState,
    pub(super) files: ListState,
    pub(super) evidence: Scroll,
    pub(super) hunks: Scroll,
    /// How many rows a page key moves by. Set when drawing.
    pub(super) page: usize,
    /// Nothing is on show, so no key but the way out may act. Set when drawing.
    pub(super) is_too_small: bool,
    pub(super) dialog: Option<Dialog>,
    /// What the dialog is for.
    pub(super) decision: Decision,
    /// The result of the last key.
    pub(super) message: Option<Result<String, Error>>,
    /// A line about each decision made here.
    pub(super) decided: Vec<String>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum View {
    Tasks,
    Evidence,
    /// The diff, with the keys on its paths.
    Files,
    /// The diff, with the keys on one file's lines.
    Hunks,
}

pub(super) enum Dialog {
    Note(Input),
    Confirmation(String),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Decision {
    Sign,
    Reject,
}

pub(super) enum Leave {
    Quit,
    Stopped(Signal),
}

/// How far a text is scrolled. Drawing keeps both offsets within the text.
#[derive(Clone, Copy, Default)]
pub(super) struct Scroll {
    pub top: usize,
    pub left: usize,
}

impl<'a> App<'a> {
    pub(crate) fn new(session: &'a Review<'a>, prd: &'a Prd, report: Report, diff: Diff) -> Self {
        let first_awaiting = report
            .tasks
            .iter()
            .position(|task| task.status == Status::PassedPendingReview);
        let at = |index: usize| ListState::default().with_selected(Some(index));
        Self {
            session,
            prd,
            diff,
            view: View::Tasks,
            before_diff: View::Tasks,
            tasks: at(first_awaiting.unwrap_or(0)),
            criteria: at(0),
            files: at(0),
            evidence: Scroll::default(),
            hunks: Scroll::default(),
            page: 1,
            is_too_small: false,
            dialog: None,
            message: None,
            decided: Vec::new(),
            decision: Decision::Sign,
            tree_diff: None,
            report,
        }
    }

    pub(super) fn task(&self) -> Option<&TaskReport> {
        self.report.tasks.get(self.tasks.selected()?)
    }

    pub(super) fn criterion(&self) -> Option<(&TaskReport, &CriterionReport)> {
        let task = self.task()?;
        let criterion = task.criteria.get(self.criteria.selected()?)?;
        Some((task, criterion))
    }

    pub(super) fn doubt(&self) -> Option<(&TaskReport, &DoubtReport)> {
        let task = self.task()?;
        let index = self.criteria.selected()?.checked_sub(task.criteria.len())?;
        Some((task, task.doubts.get(index)?))
    }

    pub(super) fn changed_files(&self) -> &[FileDiff] {
        self.diff.as_deref().unwrap_or_default()
    }

    pub(super) fn can_sign(&self) -> bool {
        let is_awaited = match (self.criterion(), self.doubt()) {
            (Some((task, criterion)), _) => task.awaits(criterion) && !task.edited_since_run,
            (_, Some((task, doubt))) => {
                !doubt.accepted && !task.regressed && !task.edited_since_run
            }
            _ => false,
        };
        self.view == View::Evidence && is_awaited && self.can_decide()
    }

    pub(super) fn can_reject(&self) -> bool {
        let is_finished = |it: &TaskReport| it.status.is_passed() || it.status == Status::Failed;
        let is_about_task =
            matches!(self.view, View::Tasks | View::Evidence) || self.shows_task_diff();
        is_about_task && self.task().is_some_and(is_finished) && self.can_decide()
    }

    fn can_decide(&self) -> bool {
        !self.is_read_only() && self.report.review_log_fault.is_none()
    }

    pub(super) fn is_read_only(&self) -> bool {
        self.session.is_read_only()
    }

    pub(super) fn shows_task_diff(&self) -> bool {
        self.tree_diff.is_some()
    }

    pub(super) fn reload(&mut self) {
        match self.session.report() {
            Ok(report) => self.report = report,
            Err(error) => self.message = Some(Err(error)),
        }
    }

    pub(super) fn broken_chain(&self) -> Option<Error> {
        self.report
            .review_log_fault
            .as_ref()
            .map(|fault| review::broken_chain(fault, self.prd))
    }

    pub(super) fn press(&mut self, key: KeyEvent) -> Option<Leave> {
        let is_plain = !key
            .modifiers
            .intersects(KeyModifiers::CONTROL | KeyModifiers::ALT);
        self.message = None;
        if key.code == KeyCode::Char('c') && key.modifiers == KeyModifiers::CONTROL {
            return Some(Leave::Stopped(Signal::Interrupt));
        }
        let may_quit = self.dialog.is_none() || self.is_too_small;
        if key.code == KeyCode::Char('q') && is_plain && may_quit {
            return Some(Leave::Quit);
        }
        if self.is_too_small {
            return None;
        }
        match &mut self.dialog {
            Some(Dialog::Note(note)) => match key.code {
                KeyCode::Esc => self.dialog = None,
                KeyCode::Enter
                    if self.decision == Decision::Reject && note.value().trim().is_empty() => {}
                KeyCode::Enter => self.dialog = Some(Dialog::Confirmation(note.to_string())),
                _ => match to_input_request(&Event::Key(key)) {
                    Some(InputRequest::InsertChar(c)) => self.type_text(&c.to_string()),
                    Some(request) => {
                        note.handle(request);
                    }
                    None => {}
                },
            },
            Some(Dialog::Confirmation(note)) => match key.code {
                KeyCode::Esc | KeyCode::Char('n' | 'N') => self.dialog = None,
                KeyCode::Char('y' | 'Y') if is_plain => {
                    let note = std::mem::take(note);
                    self.dialog = None;
                    self.decide(&note);
                }
                _ => {}
            },
            None if is_plain => self.navigate(key.code),
            None => {}
        }
        None
    }

    /// Adds to the note, if one is being written.
    pub(super) fn type_text(&mut self, text: &str) {
        if let Some(Dialog::Note(note)) = &mut self.dialog {
            let room = MAX_NOTE_CHARS.saturating_sub(note.value().chars().count());
            let text = printable(&text.replace(['\r', '\n', '\t'], " "));
            for c in text.chars().take(room) {
                note.handle(InputRequest::InsertChar(c));
            }
        }
    }

    fn decide(&mut self, note: &str) {
        let Some(task) = self.task() else { return };
        let sign = |address| {
            let signed = self.session.sign(address, Some(note), Channel::Tui)?;
            Ok(wording::signed(&signed))
        };
        let outcome = match (self.decision, self.criterion(), self.doubt()) {
            (Decision::Reject, ..) => {
                let rejected = self.session.reject(&task.id, note, Channel::Tui);
                rejected.map(|_| wording::sent_back(&task.id))
            }
            (_, Some((_, criterion)), _) => sign(&criterion.address),
            (_, _, Some((_, doubt))) => sign(&doubt.address),
            _ => return,
        };
        self.decided.extend(outcome.iter().cloned());
        self.message = Some(outcome);
        // The report is read again even after a refusal, which may have found the log altered.
        self.reload();
    }

    fn ask(&mut self, decision: Decision) {
        self.decision = decision;
        self.dialog = Some(Dialog::Note(Input::default()));
    }

    fn open_task_diff(&mut self) {
        let Some(task) = self.task() else { return };
        let files = self
            .session
            .changes()
            .and_then(|it| it.files(Some(&task.id)));
        let diff = match files {
            Ok(Ok(files)) if files.is_empty() => Err("It changed no file.".to_owned()),
            Ok(diff) => diff,
            Err(error) => Err(printable(&error.message)),
        };
        self.tree_diff = Some(std::mem::replace(&mut self.diff, diff));
        self.files.select_first();
        self.hunks = Scroll::default();
        self.before_diff = self.view;
        self.view = View::Files;
    }

    /// Goes to a view that is no diff.
    fn show(&mut self, view: View) {
        self.view = view;
        if let Some(diff) = self.tree_diff.take() {
            self.diff = diff;
            self.files.select_first();
            self.hunks = Scroll::default();
        }
    }

    fn navigate(&mut self, key: KeyCode) {
        let page = self.page as isize;
        match (key, self.view) {
            (KeyCode::Char('s'), _) if self.can_sign() => self.ask(Decision::Sign),
            (KeyCode::Char('r'), _) if self.can_reject() => self.ask(Decision::Reject),
            (KeyCode::Char('t'), _) | (KeyCode::Esc, View::Evidence) => self.show(View::Tasks),
            (KeyCode::Char('c'), View::Tasks | View::Evidence) => self.open_task_diff(),
            (KeyCode::Char('d'), View::Tasks | View::Evidence) => {
                self.before_diff = self.view;
                self.view = View::Files;
            }
            (KeyCode::Enter, View::Tasks) => self.open_task(),
            (KeyCode::Enter, View::Files) if !self.changed_files().is_empty() => {
                self.view = View::Hunks
            }
            (KeyCode::Esc, View::Hunks) => self.view = View::Files,
            (KeyCode::Esc, View::Files) => self.show(self.before_diff),
            (KeyCode::Char('j') | KeyCode::Down, _) => self.step(1),
            (KeyCode::Char('k') | KeyCode::Up, _) => self.step(-1),
            (KeyCode::Char('G') | KeyCode::End, _) => self.step(isize::MAX),
            (KeyCode::Char('g') | KeyCode::Home, _) => self.step(isize::MIN),
            (KeyCode::Char(' ') | KeyCode::PageDown, _) => self.scroll(page),
            (KeyCode::Char('b') | KeyCode::PageUp, _) => self.scroll(-page),
            (KeyCode::Char('l') | KeyCode::Right, View::Files | View::Hunks) => {
                self.hunks.left += SIDEWAYS
            }
            (KeyCode::Char('h') | KeyCode::Left, View::Files | View::Hunks) => {
                self.hunks.left = self.hunks.left.saturating_sub(SIDEWAYS);
            }
            _ => {}
        }
    }

    /// Opens the task at the first criterion or doubt that needs a person, or else that is not met.
    fn open_task(&mut self) {
        let Some(task) = self.task() else { return };
        let awaited = task.criteria.iter().position(|it| task.awaits(it));
        let unmet = task.criteria.iter().position(|it| !it.verdict.is_met());
        let doubt = task.doubts.iter().position(|it| !it.accepted);
        let doubt = doubt.map(|index| task.criteria.len() + index);
        let first = awaited.or(doubt).or(unmet).unwrap_or(0);
        self.criteria = ListState::default().with_selected(Some(first));
        self.view = View::Evidence;
        self.evidence = Scroll::default();
    }

    /// Moves the choice in the view's list.
    fn step(&mut self, by: isize) {
        let criteria = self
            .task()
            .map_or(0, |task| task.criteria.len() + task.doubts.len());
        let files = self.changed_files().len();
        let (list, count, scroll) = match self.view {
            View::Tasks => (&mut self.tasks, self.report.tasks.len(), &mut self.evidence),
            View::Evidence => (&mut self.criteria, criteria, &mut self.evidence),
            View::Files => (&mut self.files, files, &mut self.hunks),
            View::Hunks => return self.scroll(by),
        };
        let wanted = list.selected().unwrap_or(0).saturating_add_signed(by);
        list.select(Some(wanted.min(count.saturating_sub(1))));
        *scroll = Scroll::default();
    }

    /// Moves the text under the list.
    fn scroll(&mut self, by: isize) {
        let scroll = match self.view {
            View::Tasks => return self.step(by),
            View::Evidence => &mut self.evidence,
            View::Files | View::Hunks => &mut self.hunks,
        };
        scroll.top = scroll.top.saturating_add_signed(by);
    }
}
