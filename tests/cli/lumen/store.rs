//! The index under edits, kills, damage, other processes and hostile source.

use std::fs;
use std::path::PathBuf;
use std::time::Instant;

use rustix::process::Signal;

use super::{assert_verdicts, indexed, query};
use crate::support::{Repo, damage, rounds};

const CALLERS: &str = "--callers target --limit 0";
const FILES: usize = 40;

/// A tree whose right answer is known without asking zurdo: each file calls `target` on one line.
struct Tree {
    repo: Repo,
    lines: [usize; FILES],
}

impl Tree {
    fn new() -> Self {
        let mut tree = Self {
            repo: indexed().file("lib.py", "def target(): pass\n"),
            lines: [0; FILES],
        };
        (0..FILES).for_each(|file| tree.move_call(file, 2));
        tree
    }

    /// The file keeps its size.
    fn move_call(&mut self, file: usize, line: usize) {
        let text = |at| {
            if at == line {
                "def f(): target()\n"
            } else {
                "def g(): others()\n"
            }
        };
        self.repo.write(
            &format!("m{file:02}.py"),
            format!(
                "from lib import *\n{}",
                (2..40).map(text).collect::<String>()
            ),
        );
        self.lines[file] = line;
    }

    fn edit(&mut self, random: &mut fastrand::Rng) {
        self.move_call(random.usize(..FILES), random.usize(2..40));
    }

    fn expected(&self) -> Vec<String> {
        self.lines
            .iter()
            .enumerate()
            .map(|(file, line)| format!("target\tf\tm{file:02}.py:{line}:10"))
            .collect()
    }

    fn store_files(&self) -> Vec<PathBuf> {
        let all = fs::read_dir(self.repo.root.join(".zurdo/lumen"))
            .unwrap()
            .map(|entry| entry.unwrap().path());
        let mut files: Vec<PathBuf> = all
            .filter(|path| !path.ends_with("lock") && !path.ends_with(".gitignore"))
            .collect();
        files.sort();
        files
    }

    fn parsed_files(&self) -> usize {
        self.repo
            .zurdo(&format!("lumen query {CALLERS} -vv"))
            .assert_exit(0)
            .stderr
            .matches("parsing")
            .count()
    }
}

#[test]
fn only_what_changed_is_parsed_again_even_if_size_and_mtime_stay() {
    let mut tree = Tree::new();
    assert_eq!([tree.parsed_files(), tree.parsed_files()], [FILES + 1, 0]);
    tree.repo.sh("cp -p m07.py ../before; touch m08.py");
    tree.move_call(7, 9);
    tree.repo.sh("touch -r ../before m07.py");
    assert_eq!(tree.parsed_files(), 1);
    assert_eq!(query(&tree.repo, CALLERS), tree.expected());

    tree.repo
        .sh("git add -A; rm m00.py; mv m01.py n.py; echo new.py >.gitignore; cp m02.py new.py");
    let expected = [&tree.expected()[2..], &["target\tf\tn.py:2:10".to_owned()]].concat();
    assert_eq!(query(&tree.repo, CALLERS), expected);
}

#[test]
fn a_change_of_settings_starts_the_index_over() {
    let mut tree = Tree::new();
    tree.repo = tree.repo.config("lumen.max_file_bytes = 100");
    assert!(query(&tree.repo, CALLERS).is_empty());
    tree.repo = tree.repo.config("lumen.max_file_bytes = 10000");
    assert_eq!(query(&tree.repo, CALLERS), tree.expected());
}

#[test]
fn it_works_outside_git_and_passes_over_what_is_no_file() {
    let repo = Repo::outside_git()
        .config("lumen.enabled = true")
        .file("a.py", b"\xef\xbb\xbfdef f(): pass\r\n# \xff\r\n");
    repo.sh(
        "echo 'made/' >.gitignore; mkdir made dir.py; cp a.py made; mkfifo pipe.py; ln -s . loop; ln -s gone link.py",
    );
    assert_eq!(query(&repo, "--name f"), ["exact\tfunction\tf\ta.py:1:1"]);
}

#[test]
fn kills_at_random_moments_never_give_a_wrong_answer() {
    let (mut tree, mut random, started) =
        (Tree::new(), fastrand::Rng::with_seed(6), Instant::now());
    tree.repo.zurdo("lumen rebuild").assert_exit(0);
    let whole = started.elapsed();
    for round in 0..rounds() {
        tree.edit(&mut random);
        let is_rebuild = round % 3 != 0;
        let writer = tree.repo.start(if is_rebuild {
            "lumen rebuild"
        } else {
            "lumen query --name f"
        });
        std::thread::sleep(whole.mul_f64(random.f64() * if is_rebuild { 1.1 } else { 0.3 }));
        writer.signal(Signal::KILL);
        writer.wait();
        assert_eq!(query(&tree.repo, CALLERS), tree.expected());
    }
    tree.repo.zurdo("lumen rebuild").assert_exit(0);
    assert_eq!(
        tree.store_files().len(),
        2,
        "what killed writers left is removed"
    );
}

#[test]
fn damage_of_any_kind_never_gives_a_wrong_answer() {
    let (mut tree, mut random) = (Tree::new(), fastrand::Rng::with_seed(7));
    for round in 0..rounds() {
        query(&tree.repo, CALLERS);
        let path = tree.store_files().swap_remove(round % 2);
        let earlier = fs::read(&path).unwrap();
        tree.edit(&mut random);
        query(&tree.repo, CALLERS);
        damage(&path, earlier, round / 2, &mut random);
        assert_eq!(query(&tree.repo, CALLERS), tree.expected(), "round {round}");
    }
}

#[test]
fn four_readers_at_once_agree_while_others_rebuild_and_clear() {
    let (mut tree, mut random) = (Tree::new(), fastrand::Rng::with_seed(8));
    for round in 0..rounds() / 2 {
        tree.edit(&mut random);
        let readers = [(); 4].map(|()| tree.repo.start(&format!("lumen query {CALLERS}")));
        tree.repo
            .zurdo(["lumen rebuild", "lumen clear --yes", "lumen status"][round % 3])
            .assert_exit(0);
        for reader in readers {
            assert_eq!(
                reader
                    .wait()
                    .assert_exit(0)
                    .stdout
                    .lines()
                    .collect::<Vec<_>>(),
                tree.expected()
            );
        }
    }
}

#[test]
fn deep_and_minified_source_overflows_nothing_and_hides_no_caller() {
    let nested =
        |open: &str, close: &str| format!("{}f(){}", open.repeat(10_000), close.repeat(10_000));
    let repo = indexed()
        .file(
            "a.rs",
            format!("fn f() {{}} fn g() {{ {} }}", nested("{", "}")),
        )
        .file("b.py", format!("def f(): pass\nx = {}", nested("[", "]")))
        .file(
            "c/c.go",
            format!("package c\nfunc f() {{}}\nvar x = {}", nested("(", ")")),
        )
        .file(
            "d.ts",
            format!("function f() {{}} {}", nested("function n(){", "}")),
        )
        .file(
            "e.js",
            format!("function f(){{}}f(){};", ".then(x=>x)".repeat(10_000)),
        )
        .file(
            "wide.js",
            format!("function wide(){{}}{}", "wide();".repeat(10_000)),
        );
    let upper = ["a", "b", "c", "d", "e"].map(|module| format!("[callers: {module}::f <= 0]"));
    let mut cases: Vec<(&str, &str)> = upper
        .iter()
        .map(|hint| (hint.as_str(), "count_out_of_bounds"))
        .collect();
    cases.push(("[callers: wide == 10000]", ""));
    assert_verdicts(&repo, &cases);
}

#[test]
fn circles_of_imports_and_bases_come_to_an_end() {
    let repo = indexed()
        .file("src/lib.rs", "#[path = \"lib.rs\"] mod me; pub use a::*; mod a { pub use super::*; pub use super::f; } fn g() { f() }")
        .file("a.py", "from a import *\nfrom b import f, B\nclass A(B):\n  def g(self): self.f(); f()")
        .file("b.py", "from a import f, A\nclass B(A): pass")
        .file("a.ts", "export * from './a'; import { f } from './a'; type T = T; const x = x; function g(t: T) { t.f(); x.f(); f() }")
        .file("tsconfig.json", r#"{"extends": "./tsconfig.json"}"#)
        .file("t.rs", "fn f() {}")
        .file("t.py", "def f(): pass")
        .file("t.js", "function f() {}");
    assert_eq!(query(&repo, "--callers f").len(), 6);
}

/// The tables' files, cut up and shuffled: whatever the parser makes of them, every command still answers.
#[test]
fn mangled_source_is_never_fatal() {
    let tables = [
        ("rs", include_str!("../../fixtures/bindings/rust.txt")),
        ("py", include_str!("../../fixtures/bindings/python.txt")),
        ("go", include_str!("../../fixtures/bindings/go.txt")),
        (
            "tsx",
            include_str!("../../fixtures/bindings/typescript.txt"),
        ),
        ("js", include_str!("../../fixtures/bindings/javascript.txt")),
    ];
    let (repo, mut random) = (indexed(), fastrand::Rng::with_seed(9));
    for (extension, table) in tables {
        let source: Vec<&str> = table
            .lines()
            .filter(|line| !line.starts_with(['~', '─']))
            .collect();
        let source: Vec<char> = source.join("\n").chars().collect();
        for number in 0..rounds() * 2 {
            let piece = |_| {
                let start = random.usize(..source.len());
                let noise = random
                    .choice(["", "é", "\x01", "\"", "{", "!(", "\r"])
                    .unwrap();
                source[start..]
                    .iter()
                    .take(random.usize(..300))
                    .collect::<String>()
                    + noise
            };
            repo.write(
                &format!("m{number}.{extension}"),
                (0..6).map(piece).collect::<String>(),
            );
        }
    }
    for args in [
        "--references install",
        "--callers Install",
        "--callers save",
        "--references Store",
        "--name e",
    ] {
        assert!(
            !query(&repo, &format!("{args} --limit 0")).is_empty(),
            "{args}"
        );
    }
}
