//! A job's copy from one task to the next. It keeps its ignored files, and with them its build.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::SystemTime;

use zurdo_compiler::Isolation;
use zurdo_host::git::Snapshots;
use zurdo_host::{Workspace, names};

use super::TreeCopy;
use super::visible_files::{Listing, VisibleFiles};
use crate::Result;
use crate::error::Writing;
use crate::project::manifests::is_manifest;

pub(crate) struct WarmCopy {
    pub files: TreeCopy,
    /// When it was begun, until its first task has had it.
    pub made_at: Option<SystemTime>,
    visible: VisibleFiles,
    pub(super) needs_set_up: bool,
    /// What git sees in it, if that is known, so that its next snapshot need not ask.
    pub(super) listing: Option<Listing>,
    /// The last task's snapshots, and the ignored paths that they leave out.
    pub(super) snapshots: Option<(Snapshots, BTreeSet<String>)>,
}

impl WarmCopy {
    pub(super) fn new(original: &Workspace, isolation: &Isolation, parent: &Path) -> Result<Self> {
        let mut copy = Self {
            made_at: Some(SystemTime::now()),
            files: TreeCopy::empty(original, parent)?,
            visible: VisibleFiles::default(),
            needs_set_up: true,
            listing: None,
            snapshots: None,
        };
        copy.update_visible(original)?;
        copy.files.bring_ignored(original, isolation)?;
        Ok(copy)
    }

    /// Brings all that git sees to `original` as it is now, and the dependencies if they may differ.
    pub(super) fn update(&mut self, original: &Workspace, isolation: &Isolation) -> Result<()> {
        self.made_at = None;
        let (changed, listing) = self.update_visible(original)?;
        let has_new_dependencies = changed.iter().any(|path| is_manifest(path));
        if has_new_dependencies {
            self.files.replace_ignored(original, isolation)?;
            self.needs_set_up = true;
        }
        if self.needs_set_up || changed.iter().any(|path| path.ends_with(".gitignore")) {
            self.snapshots = None;
        } else if self.files.workspace.root() == self.files.top {
            self.listing = Some(listing);
        }
        Ok(())
    }

    /// Returns the paths that have changed on either side, and the files that it has now.
    fn update_visible(&mut self, original: &Workspace) -> Result<(Vec<String>, Listing)> {
        let from = original.moved_to(&self.files.original_top);
        let top = &self.files.top;
        let update = self.visible.update(&from, top).writing(top)?;
        self.files.unreadable = update.unreadable;
        Ok((
            update.changed.iter().map(names::to_text).collect(),
            update.listing,
        ))
    }
}
