//! Test-aware code: new code that behaves well only for the tests.

use super::changes::texts;
use super::{Checker, Gate, GateContext, Occasion, Rules, doubts, roles};
use crate::model::{CheckResults, DoubtKind, Finding};
use crate::{Error, Result};

const TEST_FILES_READ: usize = 2000;

pub(super) struct TestAwareCode;

impl Gate for TestAwareCode {
    fn name(&self) -> &'static str {
        "test-aware code"
    }

    fn applies(&self, occasion: Occasion, checker: &Checker) -> bool {
        doubts::are_wanted_quickly(occasion, checker)
    }

    fn judge(&self, context: &mut GateContext) -> Result<Vec<Finding>> {
        let Some(changes) = context.changes()? else {
            return Ok(Vec::new());
        };
        let code = changes.product_code();
        if code.is_empty() {
            return Ok(Vec::new());
        }
        let mut paths: Vec<&str> = changes.new_files.paths().collect();
        paths.retain(|path| {
            roles::is_source(path) && roles::belongs_to_tests(path) && !roles::is_dependency(path)
        });
        // The tests that are named after the changed code are the likeliest to matter.
        let stems: Vec<&str> = code
            .iter()
            .filter_map(|it| roles::file_name(&it.path).split('.').next())
            .collect();
        paths.sort_by_cached_key(|path| !stems.iter().any(|stem| path.contains(stem)));
        paths.truncate(TEST_FILES_READ);
        let tests = texts(&changes.new_files, paths).map_err(Error::without_baseline)?;
        let marks = zurdo_source::test_aware(&code, &Vec::from_iter(tests));
        Ok(doubts::raise_marks(
            context,
            DoubtKind::TestAware,
            &marks,
            &code,
        ))
    }

    fn way_out(&self, _: &CheckResults) -> Option<&'static str> {
        Some(doubts::HOLD_IT)
    }

    fn rule(&self, rules: &Rules) -> Option<String> {
        rules.plan.config.enabled_integrity()?;
        let rule = "It is a doubt if your code detects that it is under test, compares equal to \
                    everything, swallows every error, or returns a test's expected value for that \
                    test's own input.";
        Some(rule.to_owned())
    }
}
