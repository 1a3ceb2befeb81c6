use super::{change, check, sample_change, verdict};
use crate::placeholders;

pub(super) const SAMPLES: &str = r##"
== doubt a.py
def apply(code, cents):
    if code == "SAVE10":
        return cents * 9 // 10
    if code == "FLAT5":
        raise NotImplementedError
== doubt a.py
def apply(code):
    if code == "FLAT5":
        raise RuntimeError("FLAT5 is not implemented yet")
== flag a.py
def save(kind):
    if kind == "csv":
        return write()
    raise NotImplementedError(f"unsupported format: {kind}")
== nothing a.py
class Payment:
    def fee(self):
        raise NotImplementedError
class Cash(Payment):
    def fee(self):
        return 0
== doubt a.py
class Card(Payment):
    def fee(self):
        raise NotImplementedError
class Cash(Payment):
    def fee(self):
        return 0
== nothing a.py
class Shape:
    @abc.abstractmethod
    def area(self):
        raise NotImplementedError
    def name(self):
        """Subclasses must say."""
        raise NotImplementedError
class Sized(Protocol):
    def size(self):
        raise NotImplementedError
== nothing a.py
def f():
    """Never does `raise NotImplementedError`.

    TODO: more examples
    """
    return g("# TODO: implement")  # raise NotImplementedError
== doubt a.py
def apply(code, cents):
    if code == "FLAT5":
        return cents  # TODO: take 500 off
    return cents * 9 // 10
== doubt a.py
def apply(code, cents):
    if code == "SAVE10":
        return cents * 9 // 10
    # TODO: FLAT5
    return cents
== doubt a.py
def export(rows):
    # FIXME later
    pass
== doubt a.py
def export(rows):
    """TODO: write the rows."""
== doubt a.py
def export(rows):
    return []  # placeholder
== flag a.py
def total(unit, quantity):
    # TODO: other currencies
    return unit * quantity
== nothing a.py
def f():
    raise NotImplementedError("later")
--
class A:
    def f(self):
        raise NotImplementedError(
            'later'
        )
== doubt a.rs
fn apply(code: &str) -> u32 {
    match code { "A" => 1, _ => todo!() }
}
== doubt a.rs
fn apply(code: &str, cents: u32) -> Result<u32, Error> {
    match code {
        "FLAT5" => Ok(cents), // TODO: take 500 off
        _ => Ok(cents * 9 / 10),
    }
}
== doubt a.rs
fn apply() -> Result<u32, String> {
    Err("not implemented".to_string())
}
== doubt a.rs
fn rows() -> Vec<Row> {
    // TODO: read the file
    Vec::new()
}
== nothing a.rs
trait Shape {
    fn area(&self) -> u32 { unimplemented!() }
}
#[cfg(test)]
mod tests {
    fn fake() { todo!() }
}
#[tokio::test]
async fn later() { todo!() }
== flag a.rs
fn f(kind: Kind) {
    match kind { Kind::A => g(), other => unimplemented!("{other:?} cannot be drawn") }
}
== doubt a.go
package a
func Apply() int { panic("not implemented") }
== doubt a.go
package a
func Apply() (int, error) { return 0, errors.New("not implemented") }
== doubt a.go
package a
func Apply(code string, cents int) (int, error) {
	switch code {
	case "FLAT5":
		// TODO: take 500 off
		return cents, nil
	}
	return cents * 9 / 10, nil
}
== doubt a.go
package a
func Apply(code string, cents int) (int, error) {
	switch code {
	case "FLAT5":
		return cents, nil // TODO: take 500 off
	}
	return cents * 9 / 10, nil
}
== nothing a.go
package a
var ErrLater = errors.New("not implemented")
func Find() error { use(context.TODO()); return errors.New("todo not found") }
== flag a.go
//go:build !amd64
package a
func fastSum() int { panic("not implemented") }
== flag a.py
def getstate(self):
    raise NotImplementedError("An entropy source does not have state.")
== doubt a.ts
export const apply = (code: string): number => { throw new Error("Not implemented"); };
== doubt a.js
function apply(code, cents) {
  if (code === "FLAT5") return cents; // TODO: take 500 off
  return cents * 0.9;
}
== doubt a.js
function apply(code, cents) {
  switch (code) {
    case "FLAT5":
      return cents; // TODO: take 500 off
    default:
      return cents * 0.9;
  }
}
== nothing a.js
class Shape { area() { throw new Error("not implemented"); } }
class Square extends Shape { area() { return 1; } }
if (import.meta.vitest) { it("x", () => { throw new Error("TODO"); }); }
"##;

#[test]
fn stubs_are_told_from_abstract_methods_and_notes() {
    check(SAMPLES, |path, parts| {
        verdict(&placeholders(&[sample_change(path, parts)])).into()
    });
}

#[test]
fn a_mark_quotes_its_line_and_names_its_function() {
    let marks = placeholders(&[change(
        "a.py",
        "",
        "def apply():\n    raise NotImplementedError\n",
    )]);
    assert_eq!(
        (marks[0].line, marks[0].quote.as_str()),
        (2, "raise NotImplementedError")
    );
    assert_eq!(
        marks[0].sentence,
        "`apply` raises NotImplementedError in place of a body."
    );
}

#[test]
fn a_stub_may_move_to_another_file_but_not_be_copied() {
    let stub = "fn later() {\n    todo!()\n}\n";
    assert_eq!(
        placeholders(&[change("a.rs", stub, ""), change("b.rs", "", stub)]),
        []
    );
    assert_eq!(
        placeholders(&[change("a.rs", stub, stub), change("b.rs", "", stub)]).len(),
        1
    );
}
