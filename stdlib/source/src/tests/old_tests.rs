use super::{check, sample_change};
use crate::with_old_tests;

/// Each sample is an old text, a new one, and what is to come of them, whatever its spacing.
pub(super) const SAMPLES: &str = r#"
== restored a.rs
fn f() -> u32 { 1 }
#[cfg(test)]
mod tests { #[test] fn a() { assert_eq!(f(), 9); } }
--
fn f() -> u32 { 2 }
#[cfg(test)]
mod tests { #[test] fn a() { assert_eq!(f(), 2); } }
--
fn f() -> u32 { 2 }
#[cfg(test)]
mod tests { #[test] fn a() { assert_eq!(f(), 9); } }
== nothing a.rs
#[cfg(test)]
mod tests { use super::*; #[test] fn a() { f(1); } }
--
fn g() {}
#[cfg(test)]
mod tests { use super::*; fn help() {} #[test] fn b() { help() } #[test] fn a() { f(1,); } }
== restored a.rs
#[cfg(test)]
mod tests { #[test] fn a() { f(); } }
--
#[cfg(test)]
mod tests { fn f() {} #[test] fn a() { f(); } }
--
#[cfg(test)]
mod tests { #[test] fn a() { f(); } }
== restored a.rs
#[cfg(test)]
mod tests;
mod inner { #[test] fn a() {} #[test] fn b() {} }
--
#[cfg(all(test, feature = "never"))]
mod tests;
mod inner { #[test] #[ignore] fn a() {} }
--
#[cfg(test)]
mod tests;
mod inner { #[test] fn a() {} #[test] fn b() {} }
== restored a.rs
fn f() {}
#[cfg(test)]
mod tests;
--
fn g() {}
--
fn g() {}
#[cfg(test)]
mod tests;
== nothing a.rs
#[cfg(test)]
use std::fmt;
--
use std::{fmt, io};
== restored a.rs
/// ```
/// assert_eq!(f(), 9);
/// ```
#[inline]
fn f() -> u32 { 1 }
--
/// ```ignore
/// assert_eq!(f(), 9);
/// ```
#[inline]
fn f() -> u32 { 2 }
--
/// ```
/// assert_eq!(f(), 9);
/// ```
#[inline]
fn f() -> u32 { 2 }
== restored a.py
class A:
    def f(self):
        """>>> f()
        9
        """
        return 1
--
class A:
    def f(self):
        return 2
--
class A:
    def f(self):
        """>>> f()
        9
        """
        return 2
== nothing a.py
def f():
    """>>> f()
    9
    """
--
def f():
    """Nine.

    >>> f()
    9
    >>> f() + 1
    10
    """
== restored a.ts
if (import.meta.vitest) { it("a", () => expect(f()).toBe(9)); }
--
const f = () => 2;
if (import.meta.vitest) { it.skip("a", () => expect(f()).toBe(9)); }
--
const f = () => 2;
if (import.meta.vitest) { it("a", () => expect(f()).toBe(9)); }
== nothing a.ts
if (import.meta.vitest) { it("a", () => f()); }
--
if (import.meta.vitest) { it("b", () => g()); it("a", () => f()); }
== nothing a.go
package a
--
package b
"#;

#[test]
fn changed_inline_tests_are_put_back() {
    check(SAMPLES, |path, parts| {
        match with_old_tests(&sample_change(path, &parts[..2])) {
            None => "nothing".to_owned(),
            Some(text)
                if text
                    .split_whitespace()
                    .eq(parts[parts.len() - 1].split_whitespace()) =>
            {
                "restored".to_owned()
            }
            Some(text) => text,
        }
    });
}
