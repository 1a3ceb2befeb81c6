use zurdo_grammar::shell::{Pipeline, Separator};

use super::Subject;
use super::script::{Script, always_succeeds, calls, statements};
use crate::diagnostic::Finding;

lint! {
    /// A `shell` hint that cannot fail, such as `true`, `:`, `exit 0` or a bare `echo`.
    ///
    /// Its criterion passes whether or not the work was done. Run something that fails until it is, or mark the criterion
    /// `[manual]`.
    ///
    /// Wrong:
    ///
    /// ```markdown
    /// - [ ] it greets [shell: echo "$(sh greet.sh)"]
    /// ```
    ///
    /// Right:
    ///
    /// ```markdown
    /// - [ ] it greets [shell: test "$(sh greet.sh)" = Hello]
    /// ```
    "vacuous-shell", Strict
}

fn check(subject: &Subject<'_>) -> Vec<Finding> {
    let finding = |script: &Script<'_>| {
        LINT.at(
            script.whole(),
            "this command cannot fail, so it checks nothing",
        )
        .help("run something that fails until the work is done, or use `[manual]`")
    };
    subject
        .scripts
        .iter()
        .filter(|script| is_vacuous(script))
        .map(finding)
        .collect()
}

pub(super) fn is_vacuous(script: &Script<'_>) -> bool {
    for statement in statements(&script.pipelines) {
        // After a success, whatever follows `||` is skipped.
        let is_idle = |[before, next]: &[Pipeline; 2]| {
            before.separator == Separator::Or || always_succeeds(next)
        };
        if !always_succeeds(&statement[0]) || !statement.array_windows().all(is_idle) {
            return false;
        }
        if calls(&statement[0].commands[0], "exit") {
            break;
        }
    }
    true
}
