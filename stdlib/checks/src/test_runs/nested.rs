//! Tests with subtests. A parent passes when all of its subtests are skipped, so only those count.

use std::collections::{BTreeMap, BTreeSet};

/// Among more names than this, some test has surely passed if any did.
const MAX_NAMES: usize = 10_000;
const MAX_NAME_BYTES: usize = 1024;

/// The tests that have ended, by package.
#[derive(Debug, Default)]
pub(super) struct NestedTests {
    packages: BTreeMap<String, Package>,
    names: usize,
    /// Passes for which there was no room.
    unnamed_passes: u64,
}

#[derive(Debug, Default)]
struct Package {
    passed: BTreeSet<String>,
    parents: BTreeSet<String>,
}

impl NestedTests {
    /// `name` has a slash after each parent.
    pub(super) fn add(&mut self, package: &str, name: &str, has_passed: bool) {
        if self.names >= MAX_NAMES || package.len() + name.len() > MAX_NAME_BYTES {
            self.unnamed_passes += u64::from(has_passed);
            return;
        }
        self.names += 1;
        let package = self.packages.entry(package.to_owned()).or_default();
        if let Some((parent, _)) = name.rsplit_once('/') {
            package.parents.insert(parent.to_owned());
        }
        if has_passed {
            package.passed.insert(name.to_owned());
        }
    }

    pub(super) fn forget(&mut self, package: &str) {
        self.packages.remove(package);
    }

    /// How many of the package's tests passed and have no subtests.
    pub(super) fn take_passes(&mut self, package: &str) -> u64 {
        let Package { passed, parents } = self.packages.remove(package).unwrap_or_default();
        passed.difference(&parents).count() as u64 + std::mem::take(&mut self.unnamed_passes)
    }
}
