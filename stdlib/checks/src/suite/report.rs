//! A report on disk: one file, or a folder of JUnit files.

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use zurdo_compiler::{RepoPath, SuiteFormat};
use zurdo_host::files::{self, Stamp};
use zurdo_host::git::Git;
use zurdo_host::{Workspace, is_state};

use super::{MAX_REPORT_BYTES, OVERSIZED, Sources, TestResults, junit};

pub(super) struct Report<'a> {
    name: &'a RepoPath,
    path: PathBuf,
    format: SuiteFormat,
    /// The files that were there before the run and were not safe to delete.
    kept: BTreeMap<PathBuf, Option<Stamp>>,
}

impl<'a> Report<'a> {
    /// Deletes what an earlier run wrote. A file that may be the user's own stays, and is read only
    /// if the command writes it again.
    pub(super) fn cleared(name: &'a RepoPath, format: SuiteFormat, workspace: &Workspace) -> Self {
        let mut report = Self {
            name,
            path: workspace.root().join(name.as_str()),
            format,
            kept: BTreeMap::new(),
        };
        let is_ours = is_state(name.as_str());
        if is_ours && let Some(folder) = report.path.parent() {
            // If this fails, so does the command, with a better message.
            let _ = files::create_ignored_dir(folder);
        }
        let old_files = report.files();
        if old_files.is_empty() {
            return report;
        }
        let tracked = tracked_files(name, workspace);
        let sources = Sources::new(workspace, "");
        for file in old_files {
            let text = text_of(&file).unwrap_or_default();
            let is_report = match format {
                SuiteFormat::Junit => junit::is_report(&text),
                _ => super::read(format, &text, &sources).is_ok(),
            };
            let is_deleted =
                is_report && !tracked.contains(&file) && fs::remove_file(&file).is_ok();
            if !is_deleted {
                let stamp = Stamp::of(&file);
                report.kept.insert(file, stamp);
            }
        }
        report
    }

    pub(super) fn read(&self, sources: &Sources) -> Result<TestResults, String> {
        let mut results: Option<TestResults> = None;
        let mut size = 0;
        for file in self.files() {
            if self.kept.get(&file) == Some(&Stamp::of(&file)) {
                continue;
            }
            let text = text_of(&file)?;
            size += text.len();
            if size > MAX_REPORT_BYTES {
                return Err(OVERSIZED.to_owned());
            }
            // Maven writes summaries in other formats beside its reports.
            if file != self.path && junit::is_other_xml(&text) {
                continue;
            }
            let all = results.get_or_insert_default();
            for (id, test) in super::read(self.format, &text, sources)?.tests {
                all.add(id, test);
            }
        }
        results.ok_or_else(|| format!("wrote no report at {}", self.name))
    }

    fn files(&self) -> Vec<PathBuf> {
        if self.path.is_file() {
            return vec![self.path.clone()];
        }
        let walk = WalkBuilder::new(&self.path).standard_filters(false).build();
        let mut files = Vec::new();
        for entry in walk.flatten() {
            let is_file = entry.file_type().is_some_and(|kind| kind.is_file());
            if is_file && entry.path().extension().is_some_and(|it| it == "xml") {
                files.push(entry.into_path());
            }
        }
        files.sort();
        files
    }
}

fn tracked_files(under: &RepoPath, workspace: &Workspace) -> Vec<PathBuf> {
    if is_state(under.as_str()) || Git::of(workspace).location().is_none() {
        return Vec::new();
    }
    let args = [
        "--literal-pathspecs",
        "ls-files",
        "-z",
        "--",
        under.as_str(),
    ];
    let listing = Git::of(workspace).run(&args, &[]).unwrap_or_default();
    listing
        .split(|&byte| byte == 0)
        .filter(|path| !path.is_empty())
        .map(|path| workspace.root().join(OsStr::from_bytes(path)))
        .collect()
}

fn text_of(file: &Path) -> Result<String, String> {
    let size = file.metadata().map_or(0, |metadata| metadata.len());
    if size > MAX_REPORT_BYTES as u64 {
        return Err(OVERSIZED.to_owned());
    }
    match files::read_regular(file, MAX_REPORT_BYTES as u64) {
        Ok(bytes) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(error) => Err(format!("wrote a report that cannot be read: {error}")),
    }
}
