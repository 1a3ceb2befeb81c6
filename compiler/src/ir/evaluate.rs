//! The one evaluator of file hints, for runs and lints alike.

use super::FailureReason::{
    FileMissing, FilePresent, NoFilesMatched, PatternFound, PatternNotFound, TargetUnreadable,
};
use super::{FailureReason, FileCheck, FileFailure, RepoPath, Search, Target};
use crate::text::excerpt;
use crate::{Entry, LESSONS_FOLDER, Tree};

impl FileCheck {
    /// Whether the check holds in `tree` now. Globs skip the files that [quote hints](RepoPath::quotes_hints).
    pub fn evaluate(&self, tree: &dyn Tree, prd: Option<&RepoPath>) -> Result<(), FileFailure> {
        match self {
            Self::Exists(path) => match tree.entry(path) {
                Entry::File | Entry::Directory | Entry::Special => Ok(()),
                Entry::Missing => fail(FileMissing, format!("{path} does not exist")),
                Entry::DanglingLink => fail(FileMissing, format!("{path} is a link to nothing")),
                Entry::Unreadable(why) => fail(
                    FileMissing,
                    format!("cannot tell whether {path} exists: {why}"),
                ),
            },
            Self::Absent(path) => match tree.entry(path) {
                Entry::Missing => Ok(()),
                Entry::DanglingLink => {
                    fail(FilePresent, format!("{path} exists, as a link to nothing"))
                }
                Entry::File | Entry::Directory | Entry::Special => {
                    fail(FilePresent, format!("{path} exists"))
                }
                Entry::Unreadable(why) => fail(
                    FilePresent,
                    format!("cannot tell whether {path} exists: {why}"),
                ),
            },
            Self::Grep(search) => match search.first_match(tree, prd)? {
                Some(_) => Ok(()),
                None => fail(
                    PatternNotFound,
                    format!("no match for `{}` in {}", search.shown(), search.target),
                ),
            },
            Self::NoGrep(search) => match search.first_match(tree, prd)? {
                Some(place) => fail(
                    PatternFound,
                    format!("`{}` matches at {place}", search.shown()),
                ),
                None => Ok(()),
            },
        }
    }
}

impl Search {
    /// `file:line: text` of the first match. `None` means that every target was read and none matches.
    pub(crate) fn first_match(
        &self,
        tree: &dyn Tree,
        prd: Option<&RepoPath>,
    ) -> Result<Option<String>, FileFailure> {
        let invalid = |why| FileFailure {
            reason: PatternNotFound,
            message: format!("invalid pattern: {why}"),
        };
        self.pattern.problem().map(invalid).map_or(Ok(()), Err)?;
        let mut unreadable = None;
        for path in self.files(tree, prd)? {
            match read(tree, &path) {
                Ok(bytes) => {
                    let bytes = self.pattern.searched_part(&bytes);
                    if let Some(start) = self.pattern.find(bytes).map_err(invalid)? {
                        return Ok(Some(place(&path, bytes, start)));
                    }
                }
                Err(failure) => _ = unreadable.get_or_insert(failure),
            }
        }
        unreadable.map_or(Ok(None), Err)
    }

    pub(crate) fn files(
        &self,
        tree: &dyn Tree,
        prd: Option<&RepoPath>,
    ) -> Result<Vec<RepoPath>, FileFailure> {
        let glob = match &self.target {
            Target::File(path) => return Ok(vec![path.clone()]),
            Target::Glob(glob) => glob,
        };
        let mut files = match tree.files(glob.literal_prefix()) {
            Ok(files) => files,
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => Vec::new(),
            Err(error) => {
                return fail(
                    TargetUnreadable,
                    format!("cannot list the files of {glob}: {error}"),
                );
            }
        };
        let folder = RepoPath::new(glob.literal_prefix())
            .ok()
            .filter(|_| files.is_empty());
        if let Some(folder) = folder.filter(|folder| tree.entry(folder) == Entry::Directory) {
            let why = "is empty, ignored by git, or reached through a link; a glob does not follow links to folders, \
                       so name the real one";
            return fail(
                NoFilesMatched,
                format!("no file matches {glob}: {folder} {why}"),
            );
        }
        let asks_for_lessons = glob.literal_prefix() == LESSONS_FOLDER;
        let is_searched =
            |path: &RepoPath| !path.quotes_hints(prd) || asks_for_lessons && Some(path) != prd;
        files.retain(|path| glob.is_match(path.as_str()) && is_searched(path));
        if files.is_empty() {
            fail(NoFilesMatched, format!("no file matches {glob}"))
        } else {
            Ok(files)
        }
    }

    fn shown(&self) -> String {
        excerpt(self.pattern.as_str())
    }
}

pub(crate) fn read(tree: &dyn Tree, path: &RepoPath) -> Result<Vec<u8>, FileFailure> {
    let message = match tree.entry(path) {
        Entry::File => match tree.read(path) {
            Ok(bytes) => return Ok(bytes),
            Err(error) => format!("cannot read {path}: {error}"),
        },
        Entry::Missing => format!("{path} does not exist"),
        Entry::DanglingLink => format!("{path} is a link to nothing"),
        Entry::Directory => {
            format!("{path} is a directory; `{path}/**` would search the files in it")
        }
        Entry::Special => format!("{path} is not a regular file"),
        Entry::Unreadable(why) => format!("cannot read {path}: {why}"),
    };
    fail(TargetUnreadable, message)
}

fn place(path: &RepoPath, bytes: &[u8], offset: usize) -> String {
    let before = &bytes[..offset];
    let number = before.iter().filter(|&&byte| byte == b'\n').count() + 1;
    let line_start = before
        .iter()
        .rposition(|&byte| byte == b'\n')
        .map_or(0, |newline| newline + 1);
    let line = bytes[line_start..]
        .split(|&byte| byte == b'\n')
        .next()
        .unwrap_or_default();
    format!(
        "{path}:{number}: {}",
        excerpt(String::from_utf8_lossy(line).trim())
    )
}

fn fail<T>(reason: FailureReason, message: String) -> Result<T, FileFailure> {
    Err(FileFailure { reason, message })
}
