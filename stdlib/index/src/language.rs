//! The languages, and how a file's name tells them apart.

use serde::{Deserialize, Serialize};

const DECLARATIONS: [&str; 4] = [".d.ts", ".d.mts", ".d.cts", ".pyi"];

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Language {
    Rust,
    Python,
    Go,
    TypeScript,
    JavaScript,
}

impl Language {
    pub const ALL: [Self; 5] = [
        Self::Rust,
        Self::Python,
        Self::Go,
        Self::TypeScript,
        Self::JavaScript,
    ];

    pub fn of(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "rs" => Some(Self::Rust),
            "py" | "pyi" => Some(Self::Python),
            "go" => Some(Self::Go),
            "ts" | "tsx" | "mts" | "cts" => Some(Self::TypeScript),
            "js" | "jsx" | "mjs" | "cjs" => Some(Self::JavaScript),
            _ => None,
        }
    }

    /// The tree-sitter grammar for a file in this language. TSX has one of its own.
    pub fn grammar(self, path: &str) -> tree_sitter::Language {
        match self {
            Self::Rust => tree_sitter_rust::LANGUAGE.into(),
            Self::Python => tree_sitter_python::LANGUAGE.into(),
            Self::Go => tree_sitter_go::LANGUAGE.into(),
            Self::TypeScript if path.ends_with(".tsx") => {
                tree_sitter_typescript::LANGUAGE_TSX.into()
            }
            Self::TypeScript => tree_sitter_typescript::LANGUAGE_TYPESCRIPT.into(),
            Self::JavaScript => tree_sitter_javascript::LANGUAGE.into(),
        }
    }

    /// The language inside a file that no grammar here reads.
    pub(crate) fn embedded_in(path: &str) -> Option<Self> {
        match path.rsplit_once('.')?.1 {
            "vue" | "svelte" | "astro" => Some(Self::JavaScript),
            "pyw" | "pyx" | "ipynb" => Some(Self::Python),
            _ => None,
        }
    }

    /// The language that a script's `#!` line names.
    pub(crate) fn of_script(start: &[u8]) -> Option<Self> {
        let line = start
            .strip_prefix(b"#!")?
            .split(|&byte| byte == b'\n')
            .next()?;
        line.split(|byte| !byte.is_ascii_alphabetic())
            .rev()
            .find_map(|word| match word {
                b"python" | b"pythonw" | b"pypy" | b"uv" | b"pipx" => Some(Self::Python),
                b"node" | b"nodejs" | b"deno" | b"bun" | b"tsx" | b"zx" => Some(Self::JavaScript),
                b"cargo" | b"rust" => Some(Self::Rust),
                b"gorun" => Some(Self::Go),
                _ => None,
            })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Rust => "rust",
            Self::Python => "python",
            Self::Go => "go",
            Self::TypeScript => "typescript",
            Self::JavaScript => "javascript",
        }
    }

    /// Languages of one family can use each other's definitions.
    pub(crate) fn family(self) -> Family {
        match self {
            Self::Rust => Family::Rust,
            Self::Python => Family::Python,
            Self::Go => Family::Go,
            Self::TypeScript | Self::JavaScript => Family::Script,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Family {
    Rust,
    Python,
    Go,
    Script,
}

/// Whether a file of this name belongs in the index, if only as one that was skipped.
pub(crate) fn is_listed(path: &str) -> bool {
    Language::of(path).is_some()
        || is_manifest(path)
        || Language::embedded_in(path).is_some()
        || may_be_script(path)
}

pub(crate) fn may_be_script(path: &str) -> bool {
    !file_name(path).contains('.')
}

/// Whether the file says where imports lead.
fn is_manifest(path: &str) -> bool {
    let name = file_name(path);
    matches!(
        name,
        "Cargo.toml" | "go.mod" | "package.json" | "jsconfig.json" | "pyproject.toml" | "setup.cfg"
    ) || name.starts_with("tsconfig") && name.ends_with(".json")
}

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The root is `""`.
pub(crate) fn folder(path: &str) -> &str {
    path.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// The folders above `path`, from the nearest to the root.
pub(crate) fn folders(path: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(folder(path)), |path| {
        (!path.is_empty()).then(|| folder(path))
    })
}

pub(crate) fn stem(path: &str) -> &str {
    let name = file_name(path);
    DECLARATIONS
        .iter()
        .find_map(|ending| name.strip_suffix(ending))
        .or(name.rsplit_once('.').map(|(stem, _)| stem))
        .unwrap_or(name)
}

/// Whether the file is the module that its folder's name stands for.
pub(crate) fn stands_for_folder(path: &str) -> bool {
    let family = Language::of(path).map(Language::family);
    matches!(
        (family, stem(path)),
        (Some(Family::Rust), "mod")
            | (Some(Family::Python), "__init__")
            | (Some(Family::Script), "index")
    )
}

/// What the module in this file is called.
pub(crate) fn module_of(path: &str) -> &str {
    if stands_for_folder(path) && path.contains('/') {
        file_name(folder(path))
    } else {
        stem(path)
    }
}

/// What the module that an import's text names is likely to be called.
pub(crate) fn module_name(specifier: &str) -> &str {
    match specifier.contains('/') {
        true if Language::of(specifier).is_some() => module_of(specifier),
        true => file_name(specifier),
        false => specifier.rsplit('.').next().unwrap_or(specifier),
    }
}

/// Whether the file only describes code that is elsewhere.
pub(crate) fn is_declaration(path: &str) -> bool {
    DECLARATIONS.iter().any(|ending| path.ends_with(ending))
}

/// `relative` as seen from `folder`. What leaves the repository keeps its `..`, and so names no indexed file.
pub(crate) fn join(folder: &str, relative: &str) -> String {
    let mut parts = Vec::new();
    for part in folder.split('/').chain(relative.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => _ = parts.pop(),
            _ => parts.push(part),
        }
    }
    parts.join("/")
}
