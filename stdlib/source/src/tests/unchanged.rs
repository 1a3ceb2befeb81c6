use super::{change, check, numbers, sample_change};
use crate::unchanged_lines;

/// Each sample names the added lines that are still new.
pub(super) const SAMPLES: &str = r#"
== nothing a.py
def f(a, b = 'x'):
  if (a and b): return (a + b) * 2, f'{a:02}'
--
def f(
    a: int,
    b: str = "x",  # why
) -> int:
    if a and b:
        return (a + b) * 2, f"{a:02}"
== 1,2,3,4,5 a.py
x = (a + b) * 2
y = f"{a:02}"
z = (a,)
w = "a b"
v = min(a, b)
--
x = a + b * 2
y = f"{a:03}"
z = (a)
w = "a  b"
v = max(a, b)
== nothing a.py
def money(cents):
    return cents // 100
def show(cents):
    return money(cents=cents)
--
def format_cents(amount):
    return amount // 100
def show(cents):
    return format_cents(amount=cents)
== 4 a.py
def a(): pass
def b(): pass
def f(x, y):
    return a()
--
def a(): pass
def b(): pass
def f(x, y):
    return b()
== 2 a.py
def f(x, y):
    return x + 1
--
def f(x, y):
    return y + 1
== 2,3 a.py
def f(x):
    return x * 2
--
def f(n):
    if n > 9:
        return n
    return n * 2
== nothing a.py
def f():
  """One.
  Two."""
  return g(0xff, 'a' 'b')
--
def f():
    """One.
    Two."""
    return g(0xFF, "ab")
== nothing a.rs
fn f() { match a { A => g(|x| x + 1), } }
--
fn f() {
    match a {
        A => {
            g(|x| {
                x + 1
            })
        }
    }
}
== nothing a.js
const f = x => { return g(x, 'a') }
--
const f = (value) => {
  return g(
    value,
    "a",
  );
};
== nothing a.rs
fn a(x: u32) -> u32 {
    x + 1
}
fn b(y: u32) -> u32 {
    y * 2
}
--
fn b(y: u32) -> u32 {
    y * 2
}
fn a(x: u32) -> u32 {
    x + 1
}
== 4 a.rs
fn a() {
    items
        .map(f)
        .take(1)
        .count();
}
--
fn a() {
    items
      .map(f)
      .take(2)
      .count();
}
== nothing a.go
package a
func Sum(xs []int) int { t := 0; for _, x := range xs { t += x }; return t }
--
package a
func Total(items []int) int {
	sum := 0
	for _, item := range items {
		sum += item
	}
	return sum
}
"#;

#[test]
fn only_new_logic_is_left() {
    check(SAMPLES, |path, parts| {
        let change = sample_change(path, parts);
        let unchanged = unchanged_lines(std::slice::from_ref(&change));
        numbers(&change.added - &unchanged[path])
    });
}

#[test]
fn a_rename_reaches_the_callers_in_other_files() {
    let code = "def money(cents):\n    return cents\n";
    let caller = "from text import money\nprint(f'{money(1)}')\n";
    let renamed = |path, text: &str| change(path, text, &text.replace("money", "dollars"));
    let both = unchanged_lines(&[renamed("text.py", code), renamed("cli.py", caller)]);
    assert_eq!(numbers(both["cli.py"].clone()), "1,2");
    assert!(unchanged_lines(&[renamed("cli.py", caller)])["cli.py"].is_empty());
}

#[test]
fn code_that_moves_between_files_is_unchanged_and_a_copy_is_not() {
    let code = "def double(cents):\n    return cents * 2\n";
    let moved = unchanged_lines(&[change("a.py", code, ""), change("b.py", "", code)]);
    assert_eq!(numbers(moved["b.py"].clone()), "1,2");
    let copied = unchanged_lines(&[change("a.py", code, code), change("b.py", "", code)]);
    assert!(copied["b.py"].is_empty());
}
