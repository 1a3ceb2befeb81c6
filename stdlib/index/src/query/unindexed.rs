//! A file that was skipped may use a definition too, so for a count it is searched as text.

use memchr::memmem;
use zurdo_host::files;

use super::aliases::Names;
use super::links::Search;
use super::{Link, Occurrence, Reason};
use crate::facts::{DEFAULT_EXPORT, WHOLE_EXPORT};
use crate::language::{Family, module_of};
use crate::store::Skip;
use crate::{Position, lines};

/// A larger file counts as unreadable.
const MAX_BYTES: u64 = 256 << 20;
const TOP: Position = Position { line: 1, column: 1 };

impl<'v> Search<'v> {
    pub(super) fn in_skipped_files(&self) -> Vec<Occurrence> {
        let (mut found, names) = (Vec::new(), self.words());
        for entry in self.view.entries() {
            let is_in_reach = || {
                entry
                    .language()
                    .is_some_and(|it| self.families.contains(&it.family()))
            };
            let Some(why) = entry.skipped.filter(|_| is_in_reach()) else {
                continue;
            };
            let occurrence = |text: &str, position, why| {
                let (file, link) = (entry.path.clone(), Link::Possible(Reason::Unindexed(why)));
                Occurrence {
                    text: text.to_owned(),
                    within: String::new(),
                    file,
                    position,
                    link,
                }
            };
            let path = self.view.root().join(&entry.path);
            if matches!(why, Skip::Link | Skip::Embedded(_))
                && path.is_symlink()
                && self.leads_nowhere_new(&path)
            {
                continue;
            }
            let Some(mut bytes) = files::read_regular(&path, MAX_BYTES)
                .ok()
                .filter(|it| (it.len() as u64) < MAX_BYTES)
            else {
                found.push(occurrence(
                    self.view.def(self.targets[0]).name(),
                    TOP,
                    Skip::Unreadable,
                ));
                continue;
            };
            // Without its NULs, a name in ASCII reads the same in any encoding. Another name cannot be ruled out.
            let has_nuls = memchr::memchr(0, &bytes).is_some();
            if has_nuls {
                bytes.retain(|&byte| byte != 0);
            }
            for name in &names {
                found.extend((has_nuls && !name.is_ascii()).then(|| occurrence(name, TOP, why)));
                found.extend(words(&bytes, name).map(|position| occurrence(name, position, why)));
            }
        }
        found
    }

    /// An importer calls a default export what it likes, but has to name its module.
    fn words(&self) -> Names<'v> {
        let mut words = self.public_names().clone();
        if self.families.contains(&Family::Script) && words.remove(DEFAULT_EXPORT) {
            words.remove(WHOLE_EXPORT);
            words.extend(
                self.targets
                    .iter()
                    .map(|at| module_of(self.view.path(at.file))),
            );
        }
        words.extend(
            self.constructed()
                .into_iter()
                .flat_map(|classes| classes.search.words()),
        );
        words
    }

    /// Whether the link leads to no file, or to one that is counted under its own name.
    fn leads_nowhere_new(&self, link: &std::path::Path) -> bool {
        let Some(target) = link.canonicalize().ok().filter(|target| target.is_file()) else {
            return true;
        };
        let listed = target
            .strip_prefix(self.view.root())
            .ok()
            .and_then(|path| self.view.listed(path.to_str()?));
        listed.is_some_and(|file| self.view.entry(file).language().is_some())
    }
}

/// Where `word` stands alone. Columns count bytes, since the file may be no text.
fn words<'a>(bytes: &'a [u8], word: &'a str) -> impl Iterator<Item = Position> + 'a {
    let is_part = |at: usize| {
        bytes
            .get(at)
            .is_some_and(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
    };
    let alone = memmem::find_iter(bytes, word)
        .filter(move |&at| !is_part(at.wrapping_sub(1)) && !is_part(at + word.len()));
    let (mut line, mut line_start, mut starts) = (1, 0, lines::starts(bytes).peekable());
    alone.map(move |at| {
        while let Some(start) = starts.next_if(|&start| start <= at) {
            (line, line_start) = (line + 1, start);
        }
        Position {
            line,
            column: (at - line_start + 1) as u32,
        }
    })
}
