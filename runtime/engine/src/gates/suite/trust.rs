//! Showing that a suite works in the scratch copy, before anything that it finds there counts.

use std::collections::BTreeMap;

use zurdo_checks::suite::{Outcome, TestResults};
use zurdo_host::{counted, locked};

use super::compare::{outcome_in, some_of, with_outcome};
use super::{ServedSuite, Suites};
use crate::gates::scratch::Version;
use crate::gates::{Checker, roles};
use crate::{Error, Result};

/// Neither Python nor JavaScript can load this.
const BROKEN_CODE: &str = ")(\n";

#[derive(Clone)]
pub(in crate::gates) struct Distrust {
    /// It follows "in a copy of the tree,".
    pub why: String,
    /// False if the tests may simply load no code of the project yet.
    pub is_certain: bool,
}

impl Distrust {
    fn certain(why: String) -> Self {
        Self {
            why,
            is_certain: true,
        }
    }
}

/// `reference` is what the suite found on `version`, in the real tree.
pub(in crate::gates) fn prove(
    suites: &Suites,
    checker: &Checker,
    suite: &ServedSuite,
    version: Version,
    reference: &TestResults,
) -> Result<Result<(), Distrust>> {
    let key = suite.key();
    if locked(&suites.index).proven.contains(&key) {
        return Ok(Ok(()));
    }
    if let Some((tree, distrust)) = locked(&suites.distrust).get(&key)
        && tree == version.tree
    {
        return Ok(Err(distrust.clone()));
    }
    let proof = Proof {
        suites,
        checker,
        suite,
        version,
        reference,
    };
    let mut distrust = proof.find_failures()?;
    if distrust.is_none() {
        distrust = proof.find_foreign_code()?;
    }
    if let Some(distrust) = distrust {
        locked(&suites.distrust).insert(key, (version.tree.clone(), distrust.clone()));
        return Ok(Err(distrust));
    }
    // Where no test passes, nothing has been shown that would hold later.
    if with_outcome(reference, Outcome::Passed).next().is_some() {
        locked(&suites.index).proven.insert(key);
    }
    Ok(Ok(()))
}

struct Proof<'a> {
    suites: &'a Suites,
    checker: &'a Checker<'a>,
    suite: &'a ServedSuite,
    version: Version<'a>,
    reference: &'a TestResults,
}

impl Proof<'_> {
    fn find_failures(&self) -> Result<Option<Distrust>> {
        let first = match self.run(self.version)? {
            Ok(results) => results,
            Err(why) => return Ok(Some(Distrust::certain(why))),
        };
        let failing = self.no_longer_passing(&first);
        if failing.is_empty() {
            return Ok(None);
        }
        let second = self.run(self.version)?.unwrap_or_else(|_| first.clone());
        let still_failing = self.no_longer_passing(&second);
        let (failing, flaky): (Vec<String>, _) = failing
            .into_iter()
            .partition(|id| still_failing.contains(id));
        for id in flaky {
            self.suites.note_flaky(&id);
        }
        if failing.is_empty() {
            return Ok(None);
        }
        let mut why = format!(
            "the suite `{}` does not pass {} ({})",
            self.suite.name,
            counted(failing.len(), "test"),
            some_of(&failing)
        );
        if let Some((_, test)) = with_outcome(&first, Outcome::Failed)
            .find(|(id, test)| test.is_load_failure || failing.contains(id))
        {
            why += &format!(": {}", test.message);
        }
        Ok(Some(Distrust::certain(why)))
    }

    /// A test whose name differs from run to run is not among them, unless no other passes.
    fn no_longer_passing(&self, results: &TestResults) -> Vec<String> {
        let has_passes = with_outcome(results, Outcome::Passed).next().is_some();
        let mut ids = Vec::new();
        for (id, test) in with_outcome(self.reference, Outcome::Passed) {
            match outcome_in(results, id, test) {
                Some(Outcome::Passed) => {}
                None if has_passes => {}
                _ => ids.push(id.clone()),
            }
        }
        ids
    }

    /// Breaks the copy's code, to see that its tests notice. Only an interpreter can be led back
    /// to the original, by an editable install or a linked package.
    fn find_foreign_code(&self) -> Result<Option<Distrust>> {
        let Version { trees, tree, .. } = self.version;
        let files = trees.files(tree).map_err(Error::without_baseline)?;
        let mut broken = BTreeMap::new();
        for path in files.paths() {
            if is_interpreted(path) && self.is_loaded_by_tests(path) {
                broken.insert(path.to_owned(), BROKEN_CODE.to_owned());
            }
        }
        let passed = with_outcome(self.reference, Outcome::Passed).count();
        if broken.is_empty() || passed == 0 {
            return Ok(None);
        }
        let tree = files.replace(&broken).map_err(Error::without_baseline)?;
        let Ok(results) = self.run(Version {
            tree: &tree,
            ..self.version
        })?
        else {
            return Ok(None);
        };
        let unharmed = with_outcome(&results, Outcome::Passed).count();
        if unharmed * 2 < passed {
            return Ok(None);
        }
        let original = self.checker.workspace.root();
        let imported = self
            .suites
            .scratch
            .with(self.checker, self.version, |copy| {
                Ok(crate::gates::copy_tools::imported_from(original, copy))
            })?;
        if let Ok(Some(problem)) = imported {
            return Ok(Some(Distrust::certain(problem)));
        }
        let why = format!(
            "the suite `{}` passes its tests even when the copy's code is broken, so it loads \
             the project's code from elsewhere, or not at all",
            self.suite.name
        );
        // The only tests that load the code may be those that were failing already.
        let is_noticed = with_outcome(&results, Outcome::Failed).any(|(id, test)| {
            let before = self.reference.tests.get(id);
            let is_new = before.is_none_or(|it| it.message != test.message);
            is_new && (test.is_load_failure || test.message.contains("SyntaxError"))
        });
        Ok((unharmed >= passed && !is_noticed).then_some(Distrust {
            why,
            is_certain: false,
        }))
    }

    /// Breaking a test, or what starts the runner, would prove nothing.
    fn is_loaded_by_tests(&self, path: &str) -> bool {
        let name = roles::file_name(path);
        let starts_runner = ["manage.py", "setup.py"].contains(&name)
            || name.starts_with('.')
            || name.contains(".config.");
        let holds_tests = |test: &zurdo_checks::suite::Test| test.file.as_deref() == Some(path);
        roles::is_product_code(path)
            && self.suite.is_called_for_by(path)
            && !starts_runner
            && !(name.contains("test") && self.reference.tests.values().any(holds_tests))
            && self.has_tests_in_language_of(path)
    }

    fn has_tests_in_language_of(&self, path: &str) -> bool {
        let is_python = |path: &str| roles::extension(path) == "py";
        let mut files = self
            .reference
            .tests
            .values()
            .filter_map(|it| it.file.as_deref());
        match files.find(|file| roles::is_source(file)) {
            Some(file) => is_interpreted(file) && is_python(file) == is_python(path),
            None => false,
        }
    }

    fn run(&self, version: Version) -> crate::gates::scratch::Tried<TestResults> {
        self.suites
            .run_in_scratch(self.checker, self.suite, version)
    }
}

fn is_interpreted(path: &str) -> bool {
    ["py", "js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts"].contains(&roles::extension(path))
}
