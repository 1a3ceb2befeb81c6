//! The coverage readers, on reports from the real tools (see `fixtures/coverage/regenerate.sh`) and on broken ones.

use std::collections::BTreeMap;
use std::fs;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use tempfile::TempDir;
use zurdo_checks::coverage::{CoverageReport, ReportError, has_nothing_to_execute};
use zurdo_compiler::CoverageFormat::{self, Cobertura, Go, Jacoco, Lcov};
use zurdo_compiler::{CoverageSource, Glob, RepoPath};

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/coverage");
const REPORTS: &[(&str, CoverageFormat)] = &[
    ("llvm-cov.lcov", Lcov),
    ("coverage-py.lcov", Lcov),
    ("coverage-py.xml", Cobertura),
    ("vitest.lcov", Lcov),
    ("vitest.xml", Cobertura),
    ("c8.lcov", Lcov),
    ("jacoco.xml", Jacoco),
    ("go.out", Go),
];

fn fixture(name: &str) -> String {
    fs::read_to_string(format!("{FIXTURES}/reports/{name}")).unwrap()
}

fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() {
            copy_folder(&from, &to)
        } else {
            _ = fs::copy(from, to).unwrap()
        }
    }
}

struct Repo {
    root: PathBuf,
    source: CoverageSource,
    scratch: TempDir,
}

impl Repo {
    fn with(files: &[&str]) -> Self {
        let scratch = tempfile::tempdir().unwrap();
        let source = CoverageSource {
            name: "all".to_owned(),
            command: "make coverage".to_owned(),
            format: Lcov,
            report: RepoPath::new("report").unwrap(),
            include: vec![Glob::new("**").unwrap()],
            exclude: Vec::new(),
            probe: None,
            hint: None,
            source_roots: Vec::new(),
        };
        let repo = Self {
            root: scratch.path().join("repo"),
            source,
            scratch,
        };
        files.iter().for_each(|path| repo.write(path, ""));
        repo
    }

    fn measured() -> Self {
        let repo = Self::with(&[]);
        copy_folder(&Path::new(FIXTURES).join("project"), &repo.root);
        repo
    }

    fn write(&self, path: &str, content: impl AsRef<[u8]>) {
        let path = self.root.join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
    }

    /// `/repo` in the report stands for the root.
    fn read(&self, format: CoverageFormat, report: &str) -> Result<CoverageReport, ReportError> {
        self.write(
            self.source.report.as_str(),
            report.replace("/repo/", &format!("{}/", self.root.display())),
        );
        CoverageReport::read(
            &CoverageSource {
                format,
                ..self.source.clone()
            },
            &self.root,
        )
    }

    /// Those of `files` that an lcov report of `paths` gives lines to.
    fn credited<'a>(&self, paths: &[&str], files: &[&'a str]) -> Vec<&'a str> {
        let report = self.read(Lcov, &lcov_of(paths)).unwrap();
        files
            .iter()
            .copied()
            .filter(|file| report.lines(file).is_some())
            .collect()
    }

    fn error(&self, format: CoverageFormat, report: &str) -> String {
        match self.read(format, report) {
            Err(ReportError::Unreadable(why)) => why,
            other => panic!("{other:?}"),
        }
    }
}

fn lcov_of(paths: &[&str]) -> String {
    paths
        .iter()
        .map(|path| format!("SF:{path}\nDA:1,1\nend_of_record\n"))
        .collect()
}

/// The covered lines, then the others.
fn split(report: &CoverageReport, path: &str) -> [Vec<u32>; 2] {
    let lines = report
        .lines(path)
        .unwrap_or_else(|| panic!("no {path} in {report:?}"));
    [true, false].map(|wanted| {
        lines
            .iter()
            .filter(|(_, ran)| **ran == wanted)
            .map(|(line, _)| *line)
            .collect()
    })
}

#[test]
fn real_reports_are_read_as_diff_cover_reads_them() {
    let repo = Repo::measured();
    for &(name, format) in REPORTS.iter().filter(|(_, format)| *format != Go) {
        let report = repo.read(format, &fixture(name)).unwrap();
        let expected: BTreeMap<String, [Vec<u32>; 2]> =
            serde_json::from_str(&fixture(&format!("{name}.diff-cover.json"))).unwrap();
        assert!(!expected.is_empty(), "{name}");
        for (path, lines) in expected {
            assert_eq!(split(&report, &path), lines, "{name}");
        }
    }
}

#[test]
fn a_go_profile_finds_each_module_and_counts_only_lines_with_code() {
    let repo = Repo::measured();
    let report = repo.read(Go, &fixture("go.out")).unwrap();
    assert_eq!(split(&report, "go/price.go"), [vec![4, 8], vec![5, 12]]);
    assert_eq!(split(&report, "go/tools/price.go"), [vec![], vec![4]]);

    let again = "mode: set\nexample.com/shop/v2/price.go:3.27,4.15 1 0\nexample.com/shop/v2/price.go:4.15,6.3 1 7\n";
    let report = repo.read(Go, &(fixture("go.out") + again)).unwrap();
    assert_eq!(split(&report, "go/price.go"), [vec![4, 5, 8], vec![12]]);
    assert!(matches!(
        repo.read(Go, "mode: set\nother.org/price.go:1.1,2.2 1 1"),
        Err(ReportError::Elsewhere { .. })
    ));
}

#[test]
fn records_of_one_file_merge_and_branches_stand_in_for_missing_counts() {
    let report = "SF:a.c\nDA:1,0\nDA:2,5,sum\nDA:3,0\nBRDA:3,0,0,1\nBRDA:4,0,0,1\nBRDA:4,0,1,-\nend_of_record\n\
                  SF:/repo/x/../a.c\r\nDA:1,18446744073709551616\r\nDA:2,0\r\nBRDA:5,0,a, b,2\r\nend_of_record";
    let report = Repo::with(&["a.c", "x/b.c"]).read(Lcov, report).unwrap();
    assert_eq!(split(&report, "a.c"), [vec![1, 2, 3, 5], vec![4]]);
    assert_eq!(report.lines("x/b.c"), None);
}

const TWINS: [&str; 3] = ["src/index.ts", "a/src/index.ts", "b/src/index.ts"];

fn monorepo() -> Repo {
    Repo::with(
        &[
            &TWINS[..],
            &["a/package.json", "b/package.json", "a/src/only.ts"],
        ]
        .concat(),
    )
}

#[test]
fn a_relative_path_goes_to_the_one_project_that_it_means() {
    let credited = |change: fn(&mut CoverageSource)| {
        let mut repo = monorepo();
        change(&mut repo.source);
        repo.credited(&["src/index.ts"], &TWINS)
    };
    assert_eq!(credited(|_| {}), ["src/index.ts"]);
    assert_eq!(
        credited(|it| it.source_roots = vec!["./b/".to_owned()]),
        ["b/src/index.ts"]
    );
    assert_eq!(
        credited(|it| it.command = "(cd 'b' && vitest)".to_owned()),
        ["b/src/index.ts"]
    );
    assert_eq!(
        credited(|it| it.report = RepoPath::new("b/coverage/lcov.info").unwrap()),
        ["b/src/index.ts"]
    );
    assert_eq!(
        credited(|it| it.include = vec![Glob::new("b/**").unwrap()]),
        ["b/src/index.ts"]
    );
    assert_eq!(
        monorepo().credited(&["src/index.ts", "src/only.ts"], &TWINS),
        ["a/src/index.ts"]
    );
}

#[test]
fn a_path_that_could_mean_two_files_is_an_error() {
    let mut repo = monorepo();
    let joined = lcov_of(&["src/index.ts", "src/only.ts", "src/index.ts"]);
    assert!(
        repo.error(Lcov, &joined)
            .contains("could be `a/src/index.ts` or `b/src/index.ts`")
    );

    let two_sources = r#"<coverage><sources><source>/repo/a</source><source>/repo/b</source></sources>
        <class filename="src/index.ts"><lines><line number="1" hits="1"/></lines></class></coverage>"#;
    assert!(repo.error(Cobertura, two_sources).contains("could be"));

    repo.source.source_roots = vec!["a".to_owned(), "b".to_owned()];
    assert!(
        repo.error(Lcov, &lcov_of(&["src/index.ts"]))
            .contains("could be")
    );
    assert_eq!(
        repo.credited(&["src/only.ts"], &["a/src/only.ts"]),
        ["a/src/only.ts"]
    );
}

#[test]
fn a_jacoco_report_may_span_modules() {
    let repo = Repo::with(&[
        "a/src/main/java/x/A.java",
        "b/src/main/kotlin/x/B.kt",
        "a/src/test/java/x/A.java",
    ]);
    let group = |file| {
        format!(
            r#"<group><package name="x"><sourcefile name="{file}"><line nr="2" mi="1" ci="1"/></sourcefile></package></group>"#
        )
    };
    let report = repo
        .read(
            Jacoco,
            &format!("<report>{}{}</report>", group("A.java"), group("B.kt")),
        )
        .unwrap();
    assert_eq!(
        split(&report, "a/src/main/java/x/A.java"),
        [vec![2], vec![]]
    );
    assert_eq!(
        split(&report, "b/src/main/kotlin/x/B.kt"),
        [vec![2], vec![]]
    );
    assert_eq!(report.lines("a/src/test/java/x/A.java"), None);
}

#[test]
fn absolute_paths_may_come_through_a_link() {
    let mut repo = Repo::with(&["src/lib.rs"]);
    let (real, link) = (repo.root.clone(), repo.scratch.path().join("link"));
    symlink(&real, &link).unwrap();
    assert_eq!(
        repo.credited(
            &[link.join("src/lib.rs").to_str().unwrap()],
            &["src/lib.rs"]
        ),
        ["src/lib.rs"]
    );
    repo.write(
        "report",
        lcov_of(&[real.join("src/lib.rs").to_str().unwrap()]),
    );
    repo.root = link;
    assert_eq!(
        split(
            &CoverageReport::read(&repo.source, &repo.root).unwrap(),
            "src/lib.rs"
        ),
        [vec![1], vec![]]
    );
}

#[test]
fn paths_from_elsewhere_need_source_roots() {
    let mut repo = Repo::measured();
    let [lcov, xml] = ["llvm-cov.lcov", "coverage-py.xml"]
        .map(|name| fixture(name).replace("/repo", "/container"));
    let elsewhere = |example: &str| {
        Err(ReportError::Elsewhere {
            example: example.to_owned(),
        })
    };
    assert_eq!(
        repo.read(Lcov, &lcov),
        elsewhere("/container/rust/src/lib.rs")
    );
    assert_eq!(
        repo.read(Cobertura, &xml),
        elsewhere("/container/python/shop/__init__.py")
    );
    assert_eq!(repo.read(Lcov, &lcov_of(&["lib.rs"])), elsewhere("lib.rs"));
    assert!(matches!(
        repo.read(Lcov, &lcov),
        Err(ReportError::Elsewhere { .. })
    ));

    repo.source.source_roots = vec!["/container".to_owned()];
    assert_eq!(
        split(&repo.read(Lcov, &lcov).unwrap(), "rust/src/lib.rs")[1],
        [3, 9, 10, 11]
    );
    repo.source.source_roots = vec!["python".to_owned()];
    assert_eq!(
        split(&repo.read(Cobertura, &xml).unwrap(), "python/shop/price.py")[1],
        [3, 9]
    );
}

#[test]
fn a_report_may_be_missing_or_empty_but_must_be_a_file() {
    let repo = Repo::with(&["a.c"]);
    assert_eq!(
        CoverageReport::read(&repo.source, &repo.root),
        Err(ReportError::Missing)
    );
    assert_eq!(repo.read(Lcov, ""), Ok(CoverageReport::default()));
    assert_eq!(repo.read(Go, "mode: set\n"), Ok(CoverageReport::default()));
    fs::remove_file(repo.root.join("report")).unwrap();
    repo.write("report/x", "");
    assert!(
        matches!(CoverageReport::read(&repo.source, &repo.root), Err(ReportError::Unreadable(why)) if why.contains("not a regular file"))
    );
}

#[test]
fn a_broken_report_names_its_line() {
    let repo = Repo::measured();
    let cut = |name: &str, before: &str| fixture(name).split(before).next().unwrap().to_owned();
    for (format, report, expected) in [
        (
            Lcov,
            cut("c8.lcov", "DA:5"),
            "line 12: the record of `src/index.js` is cut off",
        ),
        (
            Lcov,
            "SF:a\nDA:1,x\n".to_owned(),
            "line 2: `x` is not a count",
        ),
        (
            Lcov,
            "DA:1,1\n".to_owned(),
            "line 1: `DA:1,1` comes before any `SF:`",
        ),
        (
            Lcov,
            "x".repeat(17 << 20),
            "line 1: it is longer than 16 MiB",
        ),
        (
            Lcov,
            fixture("go.out"),
            "line 1: `mode: set` is not lcov; check `format`",
        ),
        (
            Go,
            cut("go.out", ",6.3"),
            "line 3: `example.com/shop/v2/price.go:4.15` is cut off",
        ),
        (
            Go,
            fixture("c8.lcov"),
            "line 1: a Go profile starts with `mode:`",
        ),
        (
            Cobertura,
            cut("coverage-py.xml", "<line number=\"5\""),
            "line 21: it is cut off inside `lines`",
        ),
        (
            Cobertura,
            "<coverage>\n<class/>".to_owned(),
            "line 2: `class` has no `filename`",
        ),
        (
            Cobertura,
            "<coverage>\n\n</other>".to_owned(),
            "line 3: ill-formed XML: expected `</coverage>`",
        ),
        (Cobertura, "<coverage>".repeat(100), "nest too deeply"),
        (
            Cobertura,
            format!("<coverage>{}", "x".repeat(17 << 20)),
            "longer than 16 MiB",
        ),
        (
            Cobertura,
            fixture("jacoco.xml"),
            "it starts with `report`, not `coverage`",
        ),
        (Jacoco, fixture("c8.lcov"), "is not XML"),
        (Jacoco, String::new(), "it has no `report` element"),
    ] {
        let message = repo.error(format, &report);
        assert!(message.contains(expected), "{message}");
    }
}

#[test]
fn entities_are_neither_fetched_nor_expanded() {
    let repo = Repo::with(&["R&D/a.py"]);
    repo.write("name.txt", "R&amp;D");
    let report = |entity: &str, folder: &str, file: &str| {
        format!(
            r#"<!DOCTYPE coverage [<!ENTITY e {entity}>]><coverage><sources><source>{folder}</source></sources>
            <class filename="{file}"><lines><line number="1" hits="1"/></lines></class></coverage>"#
        )
    };
    assert!(
        repo.error(
            Cobertura,
            &report("SYSTEM 'file:///repo/name.txt'", "&e;", "a.py")
        )
        .contains("expands none")
    );
    assert!(
        repo.error(Cobertura, &report("'a.py'", "R&amp;D", "&e;"))
            .contains("in `filename`")
    );
    let unused = repo
        .read(Cobertura, &report("'x'", "R&amp;&#68;", "&#97;.py"))
        .unwrap();
    assert_eq!(split(&unused, "R&D/a.py"), [vec![1], vec![]]);
}

#[rustfmt::skip]
const FRAGMENTS: &[&str] = &[
    "", "\n", "\0", "é", ",", ":", ".", "..", "/", "-1", "0", "4294967295", "99999999999", "<", ">", "</", "\"", "'", "&", "&#0;",
    "<![CDATA[", "<!--", "<lines>", "<line/>", "<class>", "\nSF:", "\nDA:", "\nend_of_record\n", "\\", "/*", "r#\"", "`", "}",
];

fn mangle(mut text: String, edits: Vec<(Index, usize, &str)>) -> String {
    for (at, length, fragment) in edits {
        let start = text.floor_char_boundary(at.index(text.len() + 1));
        text.replace_range(start..text.floor_char_boundary(start + length), fragment);
    }
    text
}

fn edits() -> impl Strategy<Value = Vec<(Index, usize, &'static str)>> {
    prop::collection::vec((any::<Index>(), 0..8_usize, select(FRAGMENTS)), 1..5)
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn a_mangled_report_is_read_or_refused_with_a_line((name, format) in select(REPORTS), edits in edits()) {
        match Repo::measured().read(format, &mangle(fixture(name), edits)) {
            Err(ReportError::Unreadable(message)) => prop_assert!(message.starts_with("line "), "{message}"),
            outcome => prop_assert_ne!(outcome, Err(ReportError::Missing)),
        }
    }

    #[test]
    fn an_xml_report_cut_anywhere_is_refused(name in select(&["coverage-py.xml", "vitest.xml"][..]), at in any::<Index>()) {
        let text = fixture(name);
        let outcome = Repo::with(&[]).read(Cobertura, &text[..at.index(text.trim_end().len())]);
        prop_assert!(matches!(outcome, Err(ReportError::Unreadable(_))), "{outcome:?}");
    }

    #[test]
    fn junk_after_code_does_not_excuse_a_file(
        path in select(&["rust/src/lib.rs", "go/price.go", "web/src/index.ts", "python/shop/price.py"][..]),
        edits in edits(),
    ) {
        let code = fs::read_to_string(format!("{FIXTURES}/project/{path}")).unwrap();
        let content = code.clone() + &mangle(code, edits);
        prop_assert!(!has_nothing_to_execute(path, content.as_bytes()));
    }
}
