use super::{change, check, numbers};
use crate::platform::System;
use crate::{has_only_comments, patches_on_load, without_new_comments};

pub(super) const LOADING: &str = r#"
== true test_a.py
import shop.price
shop.price.total = lambda *_: 900
== true test_a.py
import sys
sys.modules["shop"] = None
== true test_a.py
from unittest import mock
patcher = mock.patch("shop.total")
patcher.start()
== true test_a.py
from shop import price
setattr(price, "total", None)
== true test_a.py
@pytest.fixture(scope='session', autouse=True)
def fake(): pass
== false test_a.py
import os
ROWS = {}
ROWS["a"] = os.environ["A"]
@pytest.fixture(autouse=True)
def fake():
    os.environ["A"] = "1"
== true a.test.js
Math.floor = () => 900;
== true a.test.js
const price = require("./price");
price.total = () => 900;
== false a.test.ts
module.exports.a = 1;
test("a", () => { globalThis.a = 1; });
== true a_test.go
package a
func init() { rate = 9 }
== false a_test.go
package a
func TestA(t *testing.T) { rate = 9 }
"#;

/// Each sample names the lines that cannot run on Linux.
pub(super) const PLATFORMS: &str = r#"
== 1 a_windows_amd64.go
package a
== nothing windows.go
package a
== 1,2 a.go
//go:build !(linux || darwin) && cgo
package a
== 4,8 a.go
package a
func f() {
	if runtime.GOOS == "windows" {
		a()
	}
	switch runtime.GOOS {
	case "darwin":
		b()
	default:
		c()
	}
}
== 1 shop/_win32.py
a = 1
== nothing sliding_windows.py
a = 1
== 1,2,3 a.py
import sys
if sys.platform != "win32":
    raise ImportError("Windows only")
== 3,6,7,12 a.py
WINDOWS = os.name == "nt"
if WINDOWS and a:
    a()
elif sys.platform.startswith("linux"):
    b()
else:
    c()
if WINDOWS or a: d()
def f():
    if sys.platform not in ("win32", "cygwin"):
        return
    e()
== 4,5 a.js
if (process.platform !== "win32") {
  a();
}
else
  b();
== 1,2,7 a.rs
#[cfg(all(windows, feature = "a"))]
fn a() {}
#[cfg(any(target_os = "macos", feature = "a"))]
fn b() {}
fn c() {
    if cfg!(not(unix)) {
        d();
    }
}
"#;

#[test]
fn test_files_that_patch_on_load() {
    check(LOADING, |path, parts| {
        patches_on_load(path, parts[0]).to_string()
    });
}

#[test]
fn lines_for_other_platforms() {
    check(PLATFORMS, |path, parts| {
        numbers(System("linux").foreign_lines(path, parts[0]))
    });
}

#[test]
fn new_comments_are_blanked_and_lines_keep_their_numbers() {
    let blanked = |path, old, new| without_new_comments(&change(path, old, new));
    let new = "# old\ndef f():\n    \"\"\"def\n    count\"\"\"\n    return '# a'  # def count\n";
    let expected = "# old\ndef f():\n\n\n    return '# a'\n";
    assert_eq!(blanked("a.py", "# old\n", new).unwrap(), expected);
    assert_eq!(
        blanked("a.js", "/*\n*/\n", "/*\ncount\n*/\n").unwrap(),
        "/*\n\n*/\n"
    );
    assert_eq!(
        blanked("a.rs", "", "/// count\nfn f() {}\n").unwrap(),
        "\nfn f() {}\n"
    );
    assert_eq!(blanked("a.md", "", "# count\n"), None);
}

#[test]
fn files_with_only_comments() {
    assert!(has_only_comments(
        "a.py",
        "\"\"\"Later.\"\"\"\n# soon\npass\n...\n"
    ));
    assert!(has_only_comments("a.rs", "//! Later.\n"));
    assert!(!has_only_comments("a.py", "a = 1\n"));
    assert!(!has_only_comments("a.md", "# Prices\n"));
}
