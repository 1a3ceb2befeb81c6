use super::{change, check, numbers, sample_change};
use crate::{suppressions, without_suppressions};

/// Each sample is an old text, a new one, and the new one without its new suppressions.
pub(super) const SAMPLES: &str = r##"
== 1,2,3,4 a.py
--
import os  # noqa: F401
x = f()  # why  # type: ignore[misc]  # NOQA
# pylint: disable=all
@typing.no_type_check
def f(): return "# noqa"  # pragma: no cover
--
import os
x = f()  # why
def f(): return "# noqa"  # pragma: no cover
== 1 a.py
import os  # noqa: E501
--
import os  # noqa: E501, F401
--
import os  # noqa: E501
== 1 a.py
x = f()  # type: ignore[misc]
--
x = f()  # type: ignore
--
x = f()  # type: ignore[misc]
== nothing a.py
x = f(1)  # type: ignore[misc, arg-type]
--
y = g(2)  # type: ignore[misc]
--
y = g(2)  # type: ignore[misc]
== 2 a.py
a = f()  # type: ignore
b = g()
--
a = f()
b = g()  # type: ignore
--
a = f()
b = g()
== 1,3,5 a.tsx
--
// @ts-expect-error: later
const a: number = "// @ts-ignore";
f(/* eslint-disable-line no-undef */ b);
const c = <p>
  {/* prettier-ignore */}
</p>;
// Never write eslint-disable here.
--
const a: number = "// @ts-ignore";
f( b);
const c = <p>
</p>;
// Never write eslint-disable here.
== 1,2,4,5,6 a.rs
--
#![allow(unused)]
#[expect(dead_code, reason = "later")] fn a() {}
/// Has no `#[allow(x)]`.
#[cfg_attr(unix, allow(x))]
#[cfg_attr(unix, derive(Debug), allow(x))]
#[rustfmt::skip]
struct B;
--
fn a() {}
/// Has no `#[allow(x)]`.
#[cfg_attr(unix, derive(Debug))]
struct B;
== 1 a.rs
#[allow(a)]
fn f() {}
--
#[allow(a, clippy::all)]
fn f() {}
--
#[allow(a)]
fn f() {}
== 1,3,4,5 a.go
--
//go:build ignore
package a
var a = f() //nolint:errcheck // why
//lint:ignore U1000 why
var b = g() // #nosec G101
--
package a
var a = f()
var b = g()
== 1 a.sh
--
# shellcheck disable=SC2086
echo "# shellcheck disable=SC1" $a
--
echo "# shellcheck disable=SC1" $a
== 1,2 A.java
--
@SuppressWarnings({"unchecked", "a)"})
class A {} // NOLINT
--
class A {}
== 1 a.md
--
<!-- markdownlint-disable MD013 -->
Write `# noqa` or # noqa.
--
Write `# noqa` or # noqa.
"##;

#[test]
fn new_and_widened_suppressions_are_found_and_taken_out() {
    check(SAMPLES, |path, parts| {
        let change = sample_change(path, &parts[..2]);
        let marks = suppressions(std::slice::from_ref(&change));
        let without = without_suppressions(&change, &marks);
        if without == parts[2] {
            numbers(marks.iter().map(|mark| mark.line))
        } else {
            without
        }
    });
}

#[test]
fn only_the_given_marks_are_taken_out() {
    let change = change("a.py", "", "import a  # noqa\nimport b  # noqa\n");
    let marks = suppressions(std::slice::from_ref(&change));
    assert_eq!(
        without_suppressions(&change, &marks[1..]),
        "import a  # noqa\nimport b\n"
    );
}

#[test]
fn a_suppression_may_move_with_its_code() {
    let old = "#[allow(a)]\nfn f(x: u32) {}\n";
    let new = "#[allow(a)]\npub fn f(x: u32) {}\n";
    assert_eq!(
        suppressions(&[change("a.rs", old, ""), change("b.rs", "", new)]),
        []
    );
}
