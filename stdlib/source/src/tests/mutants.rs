use crate::{mutants, tree::Tree};

/// The line and the description of each mutant of a file that is all new.
fn described(path: &str, text: &str) -> String {
    let mut found = Vec::new();
    for function in mutants(path, text, "", &(1..1000).collect()) {
        for mutant in function.mutants {
            let tree = Tree::parse(path, &mutant.text).unwrap();
            assert!(
                !tree.root().descendants().any(|it| it.kind() == "ERROR"),
                "{}",
                mutant.text
            );
            assert_ne!(mutant.text, text);
            found.push(format!("{}:{}", mutant.line, mutant.description));
        }
    }
    let found = found.join(", ");
    found
        .replace("the function returns at once", "body")
        .replace("the statement is left out", "drop")
}

#[test]
fn each_language_gets_one_mutant_a_line() {
    super::check(SAMPLES, |path, parts| match described(path, parts[0]) {
        found if found.is_empty() => "nothing".to_owned(),
        found => found,
    });
}

#[test]
fn an_old_function_keeps_its_body_and_its_unchanged_lines() {
    let old = "def f(a):\n    b = a + 1\n    return b\n";
    let new = "def f(a):\n    b = a + 1\n    return b * 2\n";
    let functions = mutants("a.py", new, old, &[3].into());
    let texts: Vec<&str> = functions[0]
        .mutants
        .iter()
        .map(|it| it.text.as_str())
        .collect();
    assert_eq!(texts, ["def f(a):\n    b = a + 1\n    return b + 2\n"]);
}

pub(super) const SAMPLES: &str = r#"
== 1:body, 4:`<` is `>=`, 8:`is not` is `is`, 7:`+` is `-`, 5:drop, 6:drop, 9:drop a.py
def f(a, items):
    """Text with a + b."""
    total = 0
    if a < 0 and items:
        raise ValueError("a is " + str(a * 2))
    items.append(a)
    total = total + a
    if a is not None:
        total = 3
    return total
== 1:body a.py
def name(self): return "a" + self.rest
== 1:body, 5:`*` is `+` a.py
def f(a):
    logger.info("a %s", a + 1)
    if a > 3:
        warnings.warn("large")
    return math.log(a * 2)
== nothing a.py
LIMIT = 3 + 4
def __repr__(self):
    return self.a + 1
def hook():
    pass
== 1:body, 2:`===` is `!==`, 4:drop, 7:body a.js
function f(a) {
  if (a === 1 || a > 9) return 0;
  console.log(a + 1);
  a.count++;
  return a;
}
const g = (a) => a + 1;
== 2:body, 3:`&&` is `||` a.ts
class A {
  f(a: number, b: boolean): boolean {
    return b && this.g(a);
  }
}
== 2:body, 3:`>` is `<=`, 4:drop, 6:drop a.go
package a
func F(a int) (int, error) {
	if a > 9 {
		return 0, fmt.Errorf("large")
	}
	a++
	log.Printf("%d", a)
	return a, nil
}
== 1:body, 2:`/` is `*`, 3:drop a.rs
fn f(a: u32, all: &mut Vec<u32>) -> io::Result<u32> {
    let half = a / 2;
    all.push(half);
    tracing::debug!("{half}");
    Ok(half)
}
#[cfg(test)]
mod tests {
    fn helper() -> u32 { 1 + 1 }
}
"#;

#[test]
fn a_function_can_lose_its_results_in_each_language() {
    let cases = [
        (
            "a.py",
            "def f(a):\n    if a: return\n    return a + 1\n",
            Some("    return None\n"),
        ),
        ("a.py", "def f(a):\n    g(a + 1)\n    return None\n", None),
        ("a.js", "const f = (a) => a + 1;\n", Some("=> undefined;")),
        (
            "a.ts",
            "function f(a: number) { return a + 1; }\n",
            Some("return (undefined as never);"),
        ),
        (
            "a.rs",
            "fn f(a: u8) -> u8 { a + 1 }\n",
            Some("if true { Default::default() } else { a + 1 }"),
        ),
        ("a.rs", "fn f(a: u8) { g(a + 1) }\n", None),
        (
            "a.go",
            "package a\nfunc F(a int) int { return a + 1 }\n",
            Some("if true { return *new(int) }; return a + 1"),
        ),
    ];
    for (path, text, expected) in cases {
        let function = crate::mutants(path, text, "", &(1..9).collect()).remove(0);
        match (function.without_results, expected) {
            (Some(found), Some(expected)) => assert!(found.contains(expected), "{found}"),
            (found, expected) => assert_eq!(found.as_deref(), expected, "{text}"),
        }
    }
}
