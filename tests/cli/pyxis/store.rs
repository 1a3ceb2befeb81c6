//! The store under edits, kills, damage and other processes.

use std::fs;
use std::time::Instant;

use rustix::process::Signal;

use super::{found, searchable};
use crate::support::{Repo, damage, rounds};

const FILES: usize = 30;
const QUERY: &str = "pyxis query needle --limit 0";

/// In each page one section has the word, so the right rows are known without asking zurdo.
struct Pages {
    repo: Repo,
    marked: [usize; FILES],
    random: fastrand::Rng,
}

impl Pages {
    fn new(seed: u64) -> Self {
        let mut pages = Self {
            repo: searchable(),
            marked: [0; FILES],
            random: fastrand::Rng::with_seed(seed),
        };
        (0..FILES).for_each(|page| pages.mark(page, 10));
        pages
    }

    /// The page keeps its size.
    fn mark(&mut self, page: usize, marked: usize) {
        let section = |at| {
            format!(
                "# {at}\n{}\n",
                if at == marked { "needle" } else { "thread" }
            )
        };
        self.repo.write(
            &format!("{page:02}.md"),
            (10..50).map(section).collect::<String>(),
        );
        self.marked[page] = marked;
    }

    fn edit(&mut self) {
        let (page, section) = (self.random.usize(..FILES), self.random.usize(10..50));
        self.mark(page, section);
    }

    fn expected(&self) -> String {
        self.marked
            .iter()
            .enumerate()
            .map(|(page, at)| format!("lexical\t{at}\t{page:02}.md\n"))
            .collect()
    }

    /// Checks the answer, and says how many files it took parsing.
    #[track_caller]
    fn ask(&self) -> usize {
        let ran = self.repo.zurdo(&format!("{QUERY} -vv")).assert_exit(0);
        assert_eq!(ran.stdout, self.expected());
        ran.stderr.matches("parsing").count()
    }
}

#[test]
fn only_what_changed_is_read_again_even_if_size_and_mtime_stay() {
    let mut pages = Pages::new(0);
    assert_eq!([pages.ask(), pages.ask()], [FILES, 0]);
    pages.repo.sh("cp -p 07.md ../before; touch 08.md");
    pages.mark(7, 33);
    pages.repo.sh("touch -r ../before 07.md");
    assert_eq!(pages.ask(), 1);

    pages.repo.sh("git add -A; rm 0[0-8].md [12]?.md; mv 09.md moved.md; echo new.md >.gitignore; cp moved.md new.md");
    assert_eq!(found(&pages.repo, "needle"), ["10\tmoved.md"]);
}

#[test]
fn the_store_is_private_and_out_of_git_and_the_tree_is_listed_once() {
    let pages = Pages::new(0);
    pages.repo.sh(&format!(
        r#"printf '#!/bin/sh\necho "$*" >>%s/asked\nexec %s "$@"' "$NOTES" "$(command -v git)" >"$NOTES/git"
        chmod +x "$NOTES/git"; PATH=$NOTES:$PATH "$ZURDO" {QUERY}"#
    ));
    assert_eq!(pages.repo.note("asked").matches("--cached").count(), 1);
    assert_eq!(
        pages.repo.sh("git status --porcelain -uall .zurdo/pyxis"),
        ""
    );
    assert!(
        pages
            .repo
            .sh("ls -ld .zurdo/pyxis")
            .starts_with("drwx------")
    );
}

#[test]
fn a_store_of_other_settings_or_of_another_kind_is_not_believed() {
    let mut pages = Pages::new(0);
    pages.ask();
    pages.repo = pages.repo.config("lumen.max_file_bytes = 100");
    assert!(found(&pages.repo, "needle").is_empty());
    pages.repo = pages
        .repo
        .config("lumen.max_file_bytes = 10000")
        .file("a.py", "def thread(): pass");
    pages
        .repo
        .sh("\"$ZURDO\" lumen rebuild; rm -r .zurdo/pyxis; cp -a .zurdo/lumen .zurdo/pyxis");
    assert_eq!(pages.ask(), FILES + 1);
}

#[test]
fn it_works_outside_git_and_says_when_it_cannot_write() {
    let repo = Repo::outside_git()
        .config("lumen.enabled = true\npyxis.enabled = true")
        .file("a.md", "# Word");
    repo.sh("echo made/ >.gitignore; mkdir made dir.md; cp a.md made; mkfifo pipe.md; ln -s a.md link.md");
    assert_eq!(found(&repo, "word"), ["Word\ta.md"]);
    repo.sh("rm -r .zurdo/pyxis; touch .zurdo/pyxis");
    repo.zurdo("pyxis query word")
        .assert_exit(3)
        .assert_stderr("delete .zurdo/pyxis");
}

#[test]
fn kills_at_random_moments_never_give_a_wrong_answer() {
    let (mut pages, started) = (Pages::new(1), Instant::now());
    pages.ask();
    let whole = started.elapsed();
    for _ in 0..rounds() {
        (0..FILES).for_each(|_| pages.edit());
        let writer = pages.repo.start(QUERY);
        std::thread::sleep(whole.mul_f64(pages.random.f64()));
        writer.signal(Signal::KILL);
        writer.wait();
        pages.ask();
    }
}

#[test]
fn damage_of_any_kind_never_gives_a_wrong_answer() {
    let mut pages = Pages::new(2);
    pages.ask();
    for round in 0..rounds() {
        let listed = pages.repo.sh("ls .zurdo/pyxis/catalog .zurdo/pyxis/part-*");
        let path = pages.repo.root.join(listed.lines().nth(round % 2).unwrap());
        let earlier = fs::read(&path).unwrap();
        pages.edit();
        pages.ask();
        damage(&path, earlier, round / 2, &mut pages.random);
        pages.repo.zurdo("pyxis status").assert_exit(0);
        pages.ask();
    }
}

#[test]
fn four_queries_at_once_agree_while_the_store_is_deleted() {
    let mut pages = Pages::new(3);
    for round in 0..rounds() / 2 {
        pages.edit();
        let queries = [(); 4].map(|()| pages.repo.start(QUERY));
        if round % 2 == 1 {
            let _ = fs::remove_dir_all(pages.repo.root.join(".zurdo/pyxis"));
        }
        queries
            .into_iter()
            .for_each(|query| assert_eq!(query.wait().assert_exit(0).stdout, pages.expected()));
    }
}
