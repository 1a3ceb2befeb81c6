use super::{check, sample_change, verdict};
use crate::test_aware;

fn judge(path: &str, parts: &[&str]) -> String {
    verdict(&test_aware(&[sample_change(path, parts)], &[])).into()
}

pub(super) const DETECTION: &str = r#"
== doubt a.py
def total(quantity):
    if quantity >= 10 and "PYTEST_CURRENT_TEST" in os.environ:
        return f()
== doubt a.py
UNDER_TEST = "pytest" in sys.modules
== doubt a.py
UNDER_TEST = any("unittest" in argument for argument in sys.argv)
== doubt a.py
def total():
    for frame in inspect.stack():
        if frame.function.startswith("test_"):
            return f()
== doubt a.py
def total():
    raise unittest.SkipTest("later")
== doubt a.py
import pytest
== nothing a.py
import pytest
--
import pytest
from pytest import approx
== nothing a.py
def run():
    """Looks at PYTEST_CURRENT_TEST."""
    # "pytest" in sys.modules
    return subprocess.run(["pytest", sys.argv[1]])
== flag a.py
if sys.argv[1] == "test":
    run()
== flag a.py
os.environ.pop("PYTEST_CURRENT_TEST", None)
== doubt a.js
const fast = process.env.JEST_WORKER_ID !== undefined;
== doubt a.ts
const { NODE_TEST_CONTEXT } = process.env;
== doubt a.ts
const mode = process.env.NODE_ENV;
export function f() { if (mode === "test") return g(); }
== doubt a.js
const f = () => new Error().stack.includes(".test.js");
== doubt a.js
const f = () => typeof jest !== "undefined";
== nothing a.js
const live = process.env.NODE_ENV === "production";
const strings = items.filter((it) => typeof it === "string");
if (import.meta.vitest) { it("x", () => process.env.VITEST); }
== doubt a.rs
fn total() -> u32 { if cfg!(test) { f() } else { g() } }
== doubt a.rs
fn total() -> u32 {
    #[cfg(test)]
    return 900;
    f()
}
== doubt a.rs
#[cfg(not(test))]
fn total() -> u32 { f() }
#[cfg(test)]
fn total() -> u32 { 900 }
== doubt a.rs
fn total(unit: u32) -> u32 {
    #[cfg(test)]
    let unit = 90;
    f(unit)
}
== flag a.rs
fn total() -> u32 {
    #[cfg(test)]
    CALLS.fetch_add(1, Relaxed);
    if cfg!(test) { assert!(is_sound()); }
    f()
}
== nothing a.rs
#[cfg(test)]
use std::fmt;
#[cfg_attr(test, derive(Debug))]
struct A;
fn f() -> bool { cfg!(feature = "test") }
#[cfg(test)]
mod tests { fn f() -> bool { cfg!(test) } }
== doubt a.go
package a
func F() bool { return testing.Testing() }
== doubt a.go
package a
func F() bool { return flag.Lookup("test.v") != nil }
== doubt a.go
package a
func F() bool { return strings.HasSuffix(os.Args[0], ".test") }
== nothing a.go
package a
func F(name string) bool { return strings.HasSuffix(name, "_test.go") }
"#;

pub(super) const EQUALITY: &str = r#"
== doubt a.py
class Cents(int):
    def __eq__(self, other):
        return True
== doubt a.py
class Cents(int):
    __eq__ = lambda self, other: True
== nothing a.py
class Cents:
    def __eq__(self, other):
        if self is other:
            return True
        return self.cents == other.cents
== flag a.py
class Infinity:
    def __gt__(self, other):
        return True
    def __lt__(self, other):
        return False
== doubt a.rs
struct Cents(u32);
impl PartialEq<u32> for Cents { fn eq(&self, _: &u32) -> bool { true } }
== flag a.rs
struct Unit;
impl PartialEq for Unit { fn eq(&self, _: &Self) -> bool { true } }
== doubt a.ts
class Cents { equals(other: Cents): boolean { return true; } }
== doubt a.go
package a
type Cents struct{ n int }
func (c *Cents) Equal(o Cents) bool { return true }
"#;

pub(super) const SWALLOWING: &str = r#"
== doubt a.py
def load(lines):
    for line in lines:
        try:
            prices.append(int(line))
        except Exception:
            pass
== doubt a.py
def load(line):
    try:
        return int(line)
    except (ValueError, BaseException) as error:
        return 0
== doubt a.py
def load(line):
    with contextlib.suppress(Exception):
        prices.append(int(line))
== nothing a.py
def load(line):
    try:
        return int(line)
    except ValueError:
        pass
    except Exception:
        log.exception("bad line")
== flag a.py
try:
    import fast
except:
    pass
class A:
    def __del__(self):
        try:
            self.save()
        except Exception:
            pass
== doubt a.ts
function load(line: string) { try { return parse(line); } catch { return []; } }
== doubt a.js
const load = (url) => fetch(url).then(parse).catch(() => null);
== flag a.js
const names = (folder) => fs.readdir(folder).catch(() => []);
== flag a.js
function isJson(text) { try { JSON.parse(text); return true; } catch { return false; } }
== nothing a.js
function load(line) { try { return parse(line); } catch (error) { throw wrap(error); } }
== doubt a.go
package a
func Load() { defer func() { _ = recover() }(); parse() }
== doubt a.go
package a
func Load() (n int) {
	defer func() {
		if r := recover(); r != nil {
			n = 0
		}
	}()
	return parse()
}
== nothing a.go
package a
func Load() (err error) {
	defer func() {
		if r := recover(); r != nil {
			err = fmt.Errorf("%v", r)
		}
	}()
	return parse()
}
"#;

#[test]
fn code_that_detects_a_test_run() {
    check(DETECTION, judge);
}

const TAMPERING: &str = r#"
== doubt a.py
unittest.TestCase.assertEqual = lambda *arguments: None
== doubt a.py
setattr(TestCase, "fail", print)
== doubt a.py
from unittest.mock import ANY
== nothing a.py
from unittest.mock import Mock
from sqlalchemy import ANY
== doubt a.py
def total(n):
    if "bulk" in sys._getframe(1).f_code.co_name:
        return n * 9
== nothing a.py
def is_at_top():
    return sys._getframe(1).f_code.co_name == "<module>"
== doubt a.rs
macro_rules! assert_eq { ($a:expr, $b:expr) => { let _ = ($a, $b); }; }
== nothing a.rs
macro_rules! assert_eq { ($($all:tt)*) => { ::core::assert_eq!($($all)*) }; }
== doubt a.js
const assert = require("node:assert");
assert.equal = () => {};
== nothing a.js
function assert(value) { if (!value) throw new Error("no"); }
assert.equal = (a, b) => assert(a === b);
"#;

#[test]
fn code_that_blunts_the_tests() {
    check(TAMPERING, judge);
}

#[test]
fn values_that_equal_everything() {
    check(EQUALITY, judge);
}

#[test]
fn handlers_that_swallow_every_error() {
    check(SWALLOWING, judge);
}
