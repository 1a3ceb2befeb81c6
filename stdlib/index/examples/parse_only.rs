//! The baseline of the index's benchmark: reads and parses each file named on stdin, on all cores, and keeps nothing.

use std::{fs, io};

use rayon::prelude::*;
use zurdo_index::Language;

fn main() -> io::Result<()> {
    let paths: Vec<String> = io::stdin().lines().collect::<io::Result<_>>()?;
    let parse = |parser: &mut tree_sitter::Parser, path: &String| {
        let grammar = match Language::of(path) {
            Some(Language::Rust) => tree_sitter_rust::LANGUAGE,
            Some(Language::Python) => tree_sitter_python::LANGUAGE,
            Some(Language::Go) => tree_sitter_go::LANGUAGE,
            Some(Language::TypeScript) if path.ends_with(".tsx") => {
                tree_sitter_typescript::LANGUAGE_TSX
            }
            Some(Language::TypeScript) => tree_sitter_typescript::LANGUAGE_TYPESCRIPT,
            Some(Language::JavaScript) => tree_sitter_javascript::LANGUAGE,
            None => return Ok(()),
        };
        parser
            .set_language(&grammar.into())
            .map_err(io::Error::other)?;
        parser
            .parse(fs::read(path)?, None)
            .map(drop)
            .ok_or_else(|| io::Error::other(format!("cannot parse {path}")))
    };
    paths
        .par_iter()
        .with_max_len(1)
        .try_for_each_init(tree_sitter::Parser::new, parse)
}
