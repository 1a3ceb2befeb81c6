//! The command line by which an agent reaches this very zurdo.

use std::io;
use std::path::Path;

use crate::Project;

/// The program, and `words` with what it takes to find `root` from there.
pub(super) fn with_arguments(words: [&str; 2], root: &Path) -> io::Result<(String, Vec<String>)> {
    let program = std::env::current_exe()?;
    if !program.is_file() {
        return Err(io::Error::other(
            "zurdo's binary was replaced or deleted during the run",
        ));
    }
    let mut args = words.map(str::to_owned).to_vec();
    // The agent starts in the root. From there zurdo finds another root only if this one was named
    // by hand.
    if !Project::find_from(root, None).is_ok_and(|found| found.root() == root) {
        args.extend(["--repo-root".to_owned(), text(root)?]);
    }
    Ok((text(&program)?, args))
}

/// `zurdo check --attempt`, for a shell. zurdo need not be on the agent's `PATH`.
pub(crate) fn check_attempt(root: &Path) -> String {
    let line = with_arguments(["check", "--attempt"], root)
        .ok()
        .and_then(|(program, args)| {
            let words = std::iter::once(&program).chain(&args);
            shlex::try_join(words.map(String::as_str)).ok()
        });
    line.unwrap_or_else(|| "zurdo check --attempt".to_owned())
}

fn text(path: &Path) -> io::Result<String> {
    match path.to_str() {
        Some(text) => Ok(text.to_owned()),
        None => Err(io::Error::other(format!("{} is no UTF-8", path.display()))),
    }
}
