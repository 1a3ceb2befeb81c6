//! The generated coverage commands, on projects that are set up in other common ways.

use zurdo_checks::coverage::Report;
use zurdo_checks::suite::write_reporters;
use zurdo_compiler::CoverageSource;

use super::{init, with_tools};
use crate::support::Repo;

const PYTHON_PRICE: &str = "def price():\n    return 1\n";

/// The second line of `file` must count as covered.
fn assert_covered(repo: &Repo, file: &str) -> CoverageSource {
    let source = init(repo).remove(0);
    write_reporters(&source.command, &repo.root).unwrap();
    repo.try_sh(&source.command).assert_exit(0);
    let report = Report::read(&source, &repo.root).unwrap();
    let line = report.lines(file).and_then(|lines| lines.get(&2));
    assert_eq!(line, Some(&true), "{report:?}");
    source
}

#[test]
#[ignore = "needs the real tools"]
fn django_as_it_starts_a_project() {
    let repo = with_tools();
    repo.sh("django-admin startproject web . && python manage.py startapp shop");
    repo.write("shop/price.py", PYTHON_PRICE);
    let tests = "from django.test import TestCase\nfrom .price import price\n\
                 class Price(TestCase):\n    def test_one(self): price()\n";
    repo.write("shop/tests.py", tests);
    let source = assert_covered(&repo, "shop/price.py");
    assert!(source.measures("web/urls.py") && !source.measures("web/wsgi.py"));
}

#[test]
#[ignore = "needs the real tools"]
fn workers_that_pytest_toml_asks_for() {
    let repo = with_tools()
        .file("pytest.toml", "[pytest]\naddopts = ['-n', '2']\n")
        .file("price.py", PYTHON_PRICE)
        .file(
            "test_price.py",
            "from price import price\ndef test_one(): price()\n",
        );
    assert_covered(&repo, "price.py");
}

#[test]
#[ignore = "needs the real tools"]
fn jest_with_a_config_of_its_own_after_tsc() {
    let options =
        r#"{"outDir": "dist", "rootDir": "src", "sourceMap": true, "module": "commonjs"}"#;
    let tests = "import { price } from './price';\ndeclare const it: any;\n\
                 it('one', () => { price() });\n";
    let repo = with_tools()
        .file(
            "package.json",
            r#"{"scripts": {"test": "tsc && jest --config config/jest.json"}}"#,
        )
        .file(
            "config/jest.json",
            r#"{"rootDir": "..", "testMatch": ["**/dist/*.test.js"]}"#,
        )
        .file(
            "tsconfig.json",
            format!(r#"{{"compilerOptions": {options}, "include": ["src"]}}"#),
        )
        .file(
            "src/price.ts",
            "export function price() {\n  return 1;\n}\n",
        )
        .file("src/price.test.ts", tests);
    assert_covered(&repo, "src/price.ts");
}
