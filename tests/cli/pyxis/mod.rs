//! The search: what it finds, its store, and its model.

mod commands;
#[cfg(feature = "embeddings")]
mod hub;
#[cfg(feature = "embeddings")]
mod install;
mod passages;
#[cfg(feature = "embeddings")]
mod proxy;
#[cfg(feature = "embeddings")]
mod real_model;
mod store;

use crate::support::Repo;

fn searchable() -> Repo {
    Repo::new().config("lumen.enabled = true\npyxis.enabled = true")
}

/// The title and file of each row of a query that must succeed, and be ranked in this `mode`.
#[track_caller]
fn ranked(repo: &Repo, mode: &str, text: &str) -> Vec<String> {
    let ran = repo
        .zurdo(&format!(
            "pyxis query --limit 0 {}",
            shlex::try_quote(text).unwrap()
        ))
        .assert_exit(0);
    let rest = |row: &str| {
        row.strip_prefix(&format!("{mode}\t"))
            .unwrap_or_else(|| panic!("{row}"))
            .to_owned()
    };
    ran.stdout.lines().map(rest).collect()
}

#[track_caller]
fn found(repo: &Repo, text: &str) -> Vec<String> {
    ranked(repo, "lexical", text)
}

/// A pair is a query and its only row. An empty row stands for none.
#[track_caller]
fn assert_finds(repo: &Repo, cases: &[(&str, &str)]) {
    for (text, row) in cases {
        assert_eq!(found(repo, text).join("\n"), *row, "{text}");
    }
}
