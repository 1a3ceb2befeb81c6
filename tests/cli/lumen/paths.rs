//! The names by which a hint picks one definition from its namesakes.

use super::{assert_verdicts, indexed};

const KINDS: &str = "pub struct Id;
impl std::fmt::Display for Id { fn fmt(&self) {} }
impl Debug for Id { fn fmt(&self) {} }
impl From<u8> for Id { fn from(_: u8) {} }
impl<'a> From<&'a std::path::Path> for Id { fn from(_: &Path) {} }
pub trait Sized2 { fn size(&self); }
impl Sized2 for Id { fn size(&self) {} }
impl Id { fn size(&self) {} }
fn measure(id: Id) { id.size(); }
#[cfg(unix)] fn twin() {}
#[cfg(windows)] fn twin() {}
";

#[test]
fn the_trait_tells_implementations_apart_and_the_message_says_how() {
    let repo = indexed().file("src/kinds.rs", KINDS);
    let choice = "write one of these names: method `Id::Display::fmt` at src/kinds.rs:2:33, method `Id::Debug::fmt` at";
    assert_verdicts(
        &repo,
        &[
            ("[symbol: method Id::fmt in src/kinds.rs]", choice),
            ("[callers: Id::fmt <= 0]", choice),
            ("[symbol: method Id::Display::fmt in src/kinds.rs]", ""),
            ("[symbol: method Debug::fmt in src/kinds.rs]", ""),
            (
                "[symbol: method Id::Binary::fmt in src/kinds.rs]",
                "has no method",
            ),
            ("[callers: kinds::Id::Debug::fmt <= 0]", ""),
            (
                "[callers: Id::from <= 0]",
                "`Id::From::u8::from` at src/kinds.rs:4:24, method `Id::From::Path::from`",
            ),
            ("[callers: Id::From::Path::from <= 0]", ""),
            ("[callers: u8::from <= 0]", "has no definition"),
            ("[callers: Id::size == 1]", ""),
            ("[callers: Id::Sized2::size == 0]", ""),
            ("[callers: Sized2::size == 0]", ""),
            (
                "[callers: twin <= 0]",
                "no name picks function `twin` at src/kinds.rs:10:14, function `twin` at",
            ),
            (
                "[symbol: function twin in src/kinds.rs]",
                "use a `grep` hint",
            ),
        ],
    );
}

#[test]
fn a_declaration_file_yields_to_the_code_beside_it() {
    let repo = indexed()
        .file("s.py", "def stubbed(): pass\nstubbed()\n")
        .file(
            "s.pyi",
            "def stubbed() -> None: ...\ndef native() -> None: ...\n",
        )
        .file("x.js", "export function typed() {}")
        .file("x.d.ts", "export function typed(): void;")
        .file("user.ts", "import { typed } from './x'; typed();");
    assert_verdicts(
        &repo,
        &[
            ("[callers: s::stubbed == 1]", ""),
            ("[callers: native == 0]", ""),
            ("[callers: typed <= 1]", ""),
            ("[callers: typed <= 0]", "user.ts:1:30"),
        ],
    );
}

#[test]
fn a_path_may_start_with_the_name_of_the_crate() {
    let repo = indexed()
        .file("core/Cargo.toml", "[package]\nname = 'my-core'")
        .file("core/src/lib.rs", "mod util; fn top() { util::help() }")
        .file("core/src/util.rs", "pub fn help() {}");
    assert_verdicts(
        &repo,
        &[
            ("[callers: my_core::util::help == 1]", ""),
            ("[callers: my_core::top == 0]", ""),
            ("[callers: my_core::help <= 9]", "has no definition"),
        ],
    );
}
