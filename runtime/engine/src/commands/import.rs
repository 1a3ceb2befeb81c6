//! `zurdo import` and `zurdo new`: the ways to a first PRD that need no model.

use std::path::{Path, PathBuf};

use serde_json::json;
use zurdo_compiler::Diagnostic;
pub use zurdo_import::{Imported, Source};

use crate::project::{detect, write_ignore_file};
use crate::state::StateFolder;
use crate::{Cause, Error, Prd, Project, Result, template, user_files};

const USUAL_EFFORT: &str = "medium";

impl From<zurdo_import::Error> for Error {
    fn from(error: zurdo_import::Error) -> Self {
        Self::new(Cause::UnreadablePrd, error.message, error.help)
    }
}

/// Makes a PRD of `source`, and sees that it compiles. With `all`, finished items are kept too.
pub fn convert(project: &Project, source: &Source, all: bool) -> Result<Imported> {
    let origin = Prd::locate(project, &source.path);
    let options = zurdo_import::Options {
        all,
        effort: &effort(project)?,
        origin: origin.name(),
    };
    let imported = source.import(&options)?;
    let diagnostics = project
        .compiler()
        .diagnose("imported.md", imported.prd.as_bytes());
    // A lint that the config denies is for the person who reviews the PRD.
    let is_fatal = |it: &&Diagnostic| it.is_error() && it.family.is_none();
    if let Some(error) = diagnostics.iter().find(is_fatal) {
        let message = format!(
            "{} gives no PRD that compiles: {}",
            origin.name(),
            error.message
        );
        let help = "split the plan, or have a model draft the PRD with `zurdo scaffold`";
        return Err(Error::new(Cause::DoesNotCompile, message, help));
    }
    Ok(imported)
}

/// A short PRD to start from, and the project's test command if one was found.
pub fn starter(project: &Project) -> Result<(String, Option<String>)> {
    let command = detect::usual_test_command(project);
    let values = json!({"effort": effort(project)?, "command": command});
    let text = template::render(include_str!("../../templates/starter.md"), &values);
    Ok((text, command))
}

/// Writes a PRD. Returns where the file that it replaced is kept, if there was one.
pub fn write(project: &Project, out: &Prd, text: &str) -> Result<Option<PathBuf>> {
    let mut copy = None;
    if out.file().is_file() && out.read()? != text.as_bytes() {
        write_ignore_file(project)?;
        let kept = StateFolder::of(project, out).keep_copy(out.file())?;
        copy = Some(Path::new(&project.shown(&kept)).to_owned());
    }
    user_files::create(out.file(), text)?;
    Ok(copy)
}

/// `medium`, or the middle one of the config's own labels.
fn effort(project: &Project) -> Result<String> {
    let config = project.config_or_default()?;
    let own = config.efforts().filter(|it| !it.contains_key(USUAL_EFFORT));
    let middle = own.and_then(|efforts| efforts.get_index(efforts.len() / 2));
    Ok(middle.map_or(USUAL_EFFORT, |(label, _)| label).to_owned())
}
