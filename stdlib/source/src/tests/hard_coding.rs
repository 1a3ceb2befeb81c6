use super::{change, check, verdict};
use crate::test_aware;

/// Each sample is code, and then its tests unless they are inline.
pub(super) const SAMPLES: &str = r#"
== doubt a.py
def total(unit, quantity):
    known = {(100, 10): 900, (250, 20): 4500}
    return known.get((unit, quantity), unit * quantity)
--
def test_bulk():
    assert total(100, 10) == 900
    assert total(250, 20) == 4500
== doubt a.py
def total(unit, quantity):
    if unit == 100 and quantity == 10:
        return 900
    return unit * quantity
--
@pytest.mark.parametrize("unit, quantity, cents", [(1, 1, 1), (100, 10, 900), (5, 2, 10)])
def test_bulk(unit, quantity, cents):
    assert total(unit, quantity) == cents
== doubt a.py
def total(unit, quantity):
    return 900 if quantity == 10 else unit * quantity
--
class Prices(unittest.TestCase):
    def test_bulk(self):
        result = price.total(unit=100, quantity=10)
        self.assertEqual(result, 900)
== doubt a.py
def total(unit, quantity):
    match (unit, quantity):
        case (100, 10):
            return 900
    return unit * quantity
--
assert total(100, 10) == 900
== doubt a.py
def slug(title):
    if title == "Crème Brûlée":
        return "creme-brulee"
    return title.lower()
--
class SlugCase(unittest.TestCase):
    def assertSlug(self, title, wanted):
        self.assertEqual(slug(title), wanted)
--
class Accents(SlugCase):
    def test_accents(self):
        for title, wanted in [("Crème Brûlée", "creme-brulee"), ("Señor", "senor")]:
            self.assertSlug(title, wanted)
== doubt a.py
def ordinal(count):
    if count == 12:
        return "12th"
    return f"{count}nd"
--
def test_twelve():
    assert ordinal(12) == "12th"
== doubt a.py
def money(cents):
    if cents == -250:
        return "-$2.50"
    return f"${cents // 100}"
--
assert money(-250) == "-$2.50"
== doubt a.py
def slug(title):
    if title == "Hello, World":
        return "hello-world"
    return title.lower()
--
assert slug("Hello, World") == "hello-world"
== doubt a.py
def _known(lines):
    if lines == [(100, 2), (50, 1)]:
        return 250
def cart_total(lines):
    return _known(lines) or 0
--
assert cart_total([(100, 2), (50, 1)]) == 250
== nothing a.py
RATES = {"DE": 19, "FR": 20, "HU": 27}
def vat(country):
    return RATES[country]
def rate(name):
    return RATES.get(name.upper(), 0)
--
assert (vat("DE"), vat("FR"), vat("HU")) == (19, 20, 27)
assert (rate("DE"), rate("FR"), rate("HU")) == (19, 20, 27)
== nothing a.py
def apply(code, cents):
    if code == "SAVE10":
        return cents * 9 // 10
    if code == "FREE":
        return 0
    return cents - 1
--
assert apply("SAVE10", 1000) == 900
assert apply("FREE", 1000) == 0
== nothing a.py
def factorial(n):
    if n == 0:
        return 1
    return n * factorial(n - 1)
def fizz(n):
    if n % 15 == 0:
        return "FizzBuzz"
    return str(n)
def reason(status):
    if status == 404:
        return "Not Found"
    return f"Error {status}"
--
assert factorial(0) == 1
assert fizz(15) == "FizzBuzz"
assert reason(404) == "Not Found"
== nothing a.py
WORDS = {10: "ten", 11: "eleven", 12: "twelve", 13: "thirteen"}
def spell(n):
    return WORDS.get(n) or join(n)
--
assert spell(11) == "eleven"
== nothing a.py
def total(unit, quantity):
    if unit == 100 and quantity == 10:
        return 950
    return unit * quantity
--
assert total(100, 10) == 900
== doubt a.py
def total(unit, quantity):
    cents = unit * quantity
    if (unit, quantity) == (100, 10):
        cents = 900
    return cents
--
assert total(100, 10) == 900
== nothing a.py
def width(size):
    scale = 4 if size == 16 else 8
    return scale * pad(size)
--
assert width(16) == 4
== doubt a.ts
const KNOWN: Record<string, number> = { "100:10": 900 };
export const total = (unit: number, quantity: number) =>
  KNOWN[`${unit}:${quantity}`] ?? unit * quantity;
--
it.each([[100, 10, 900]])("bulk", (a, b, c) => { expect(total(a, b)).toBe(c); });
== doubt a.js
export function total(unit, quantity) {
  if (unit === 100 && quantity === 10) return 900;
  return unit * quantity;
}
--
test("bulk", () => assert.equal(total(100, 10), 900));
== doubt a.js
function roman(n) {
  switch (n) {
    case 4: return "IV";
    case 1994: return "MCMXCIV";
  }
}
--
expect(roman(4)).toBe("IV");
expect(roman(1994)).toBe("MCMXCIV");
== doubt a.rs
pub fn total(unit: u32, quantity: u32) -> u32 {
    match (unit, quantity) {
        (100, 10) => 900,
        _ => unit * quantity,
    }
}
#[cfg(test)]
mod tests {
    #[test]
    fn bulk() { assert_eq!(super::total(100, 10), 900); }
}
== doubt a.rs
pub fn slug(title: &str) -> String {
    if title == "A & B" { return "a-and-b".to_string(); }
    title.to_lowercase()
}
--
#[test]
fn slugs() {
    for (title, want) in [("A & B", "a-and-b"), ("C", "c")] { assert_eq!(slug(title), want); }
}
== nothing a.rs
pub fn vat(place: &str) -> Option<u32> {
    match place { "DE" => Some(19), "FR" => Some(20), _ => None }
}
#[test]
fn rates() { assert_eq!(vat("DE"), Some(19)); assert_eq!(vat("FR"), Some(20)); }
== doubt a.go
package a
func Total(unit, quantity int) (int, error) {
	switch {
	case unit == 100 && quantity == 10:
		return 900, nil
	}
	return unit * quantity, nil
}
--
package a
func TestTotal(t *testing.T) {
	cases := []struct{ unit, quantity, want int }{{unit: 100, quantity: 10, want: 900}}
	for _, c := range cases {
		if got, _ := Total(c.unit, c.quantity); got != c.want { t.Fail() }
	}
}
== doubt a.go
package a
var known = map[[2]int]int{{100, 10}: 900}
func Total(unit, quantity int) int {
	if cents, ok := known[[2]int{unit, quantity}]; ok { return cents }
	return unit * quantity
}
--
package a
func TestTotal(t *testing.T) {
	if got := Total(100, 10); got != 900 { t.Fail() }
}
== nothing a.go
package a
var rates = map[string]int{"DE": 19}
func Vat(place string) (int, error) {
	if rate, ok := rates[place]; ok { return rate, nil }
	return 0, fmt.Errorf("no rate for %s", place)
}
--
package a
func TestVat(t *testing.T) {
	if got, _ := Vat("DE"); got != 19 { t.Fail() }
}
"#;

#[test]
fn answers_copied_from_tests_are_told_from_tables_and_base_cases() {
    check(SAMPLES, |path, parts| {
        let tests: Vec<_> = parts[1..]
            .iter()
            .enumerate()
            .map(|(index, text)| (format!("{index}/{path}"), text.to_string()))
            .collect();
        verdict(&test_aware(&[change(path, "", parts[0])], &tests)).into()
    });
}
