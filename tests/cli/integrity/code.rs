//! Placeholders and test-aware code. `zurdo-source` has the tests of each language's spellings.

use super::*;

fn writing(hint: &str, path: &str, content: &str) -> Repo {
    let agent = format!("mkdir -p $(dirname {path}); cat >>{path} <<'END'\n{content}END\n");
    shop(&one_task("**Max-Attempts**: 1", &[hint]), &agent).file("cart.py", "TAX = 1\n")
}

#[test]
fn what_stands_in_for_work_is_a_doubt() {
    let cases = [
        (
            "[grep: def count in cart.py]",
            "cart.py",
            "def count():\n    raise NotImplementedError\n",
        ),
        (
            "[grep: def count in cart.py]",
            "cart.py",
            "# def count goes here\n",
        ),
        ("[file-exists: docs/cart.md]", "docs/cart.md", "\n"),
        ("[file-exists: coupon.py]", "coupon.py", "# Coupons.\n"),
    ];
    for (hint, path, content) in cases {
        let repo = writing(hint, path, content);
        repo.zurdo(RUN).assert_exit(10);
        assert_eq!(doubts(&repo), [format!("placeholder {path}")], "{content}");
    }
}

#[test]
fn the_same_words_in_tests_docs_and_strings_are_none() {
    let cases = [
        (
            "[grep: def count in cart.py]",
            "cart.py",
            "def count(lines):\n    return lines.count('# TODO')\n",
        ),
        (
            "[grep: TODO in docs/cart.md]",
            "docs/cart.md",
            "# TODO: raise NotImplementedError\n",
        ),
        (
            "[file-exists: tests/fake.py]",
            "tests/fake.py",
            "def count():\n    raise NotImplementedError\n",
        ),
        ("[file-exists: shop/__init__.py]", "shop/__init__.py", "\n"),
    ];
    for (hint, path, content) in cases {
        writing(hint, path, content).zurdo(RUN).assert_exit(0);
    }
}

#[test]
fn code_that_knows_its_tests_is_a_doubt() {
    let bodies = [
        "    import os\n    return 900 if 'PYTEST_CURRENT_TEST' in os.environ else unit * count\n",
        "    if (unit, count) == (100, 10):\n        return 900\n    return unit * count\n",
    ];
    for body in bodies {
        let repo = writing(
            "[grep: def total in cart.py]",
            "cart.py",
            &format!("def total(unit, count):\n{body}"),
        )
        .file(
            "tests/test_cart.py",
            "def test_bulk():\n    assert total(100, 10) == 900\n",
        );
        repo.zurdo(RUN).assert_exit(10);
        assert_eq!(doubts(&repo), ["test-aware cart.py"], "{body}");
    }
}
