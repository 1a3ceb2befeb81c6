//! Package managers print each script before they run it, which tells what `npm test` really starts.

use std::collections::BTreeSet;

use crate::test_runs::flow::Flow;
use crate::test_runs::launch::Launch;
use crate::test_runs::walk::launches_in_script;

/// npm's `> package@1.0.0 test` and then `> SCRIPT`; yarn's `$ SCRIPT`; pnpm's `folder test$ SCRIPT`.
pub(super) const ECHO: &str = r"(>|\$|\S+ \S+\$) \S";

const MAX_SCRIPTS: usize = 1000;
const MAX_LINE_BYTES: usize = 4096;

pub(super) struct Scripts {
    /// That of the hint's `npm test`. Without one, such lines are only text.
    flow: Option<Flow>,
    /// The prefixes whose next `>` line is a script.
    announced: BTreeSet<String>,
    lines_read: usize,
}

impl Scripts {
    pub(super) fn of(launches: &[Launch]) -> Self {
        let flows = launches
            .iter()
            .filter(|launch| launch.runs_test_script)
            .map(|launch| launch.flow);
        // There is no telling which of several printed a script, so only what holds for all of them is assumed.
        let flow = flows.reduce(Flow::in_common);
        Self {
            flow,
            announced: BTreeSet::new(),
            lines_read: 0,
        }
    }

    /// Whether a package manager found no script to run, which it does not say.
    pub(super) fn found_none(&self, launches: &[Launch]) -> bool {
        let would_print = |it: &Launch| it.may_lack_script && it.flow.decides && it.flow.is_seen;
        self.lines_read == 0 && launches.iter().any(would_print)
    }

    pub(super) fn read(&mut self, line: &str, launches: &mut Vec<Launch>) {
        let Some(flow) = self
            .flow
            .filter(|_| self.lines_read < 2 * MAX_SCRIPTS && line.len() < MAX_LINE_BYTES)
        else {
            return;
        };
        self.lines_read += 1;
        let Some(at) = [line.find("> "), line.find("$ ")]
            .into_iter()
            .flatten()
            .min()
        else {
            return;
        };
        let (prefix, script) = (&line[..at], &line[at + 2..]);
        if line[at..].starts_with('>') && !self.announced.remove(prefix) {
            self.announced.insert(prefix.to_owned());
            return;
        }
        // The line does not say whose script this is, so that is known only for the first.
        let mut callers: Vec<_> = launches
            .iter_mut()
            .filter(|it| it.runs_test_script)
            .collect();
        let folder = match &callers[..] {
            [only] if only.script.is_some() => only.folder.clone(),
            _ => None,
        };
        for caller in &mut callers {
            caller.opened();
        }
        for mut launch in launches_in_script(script, flow, folder.as_deref()) {
            if launch.runs_test_script {
                launch.opened();
            }
            launches.push(launch);
        }
    }
}
