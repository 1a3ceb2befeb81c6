//! Finds a plan on disk, and reads it with the files that belong to it.

use std::fs;
use std::path::{Path, PathBuf};

use zurdo_host::files::read_regular;

use crate::{Error, Format, Result};

/// For a plan and its companions together.
pub(crate) const MAX_BYTES: usize = 8 << 20;
const MAX_FOLDER_ENTRIES: usize = 1_000;
/// `specs/AREA/CAPABILITY/spec.md` is the deepest that OpenSpec goes.
const SPECS_DEPTH: usize = 3;

/// Where the tools keep their plans, from the folder that a user would name.
const USUAL_FILES: [&str; 8] = [
    "tasks.md",
    "tasks.json",
    "prd.json",
    "issues.jsonl",
    "beads.jsonl",
    "tasks/tasks.json",
    ".taskmaster/tasks/tasks.json",
    ".beads/issues.jsonl",
];
const COMPANIONS: [&str; 3] = ["spec.md", "requirements.md", "proposal.md"];

/// A plan that has been read.
#[derive(Debug)]
pub struct Source {
    /// The file that holds the tasks.
    pub path: PathBuf,
    pub format: Format,
    pub(crate) text: String,
    /// The text of each file that belongs to it, by its path from the plan's folder.
    pub(crate) companions: Vec<(String, String)>,
}

impl Source {
    /// `path` is the plan's file, another file of the same plan, or its folder.
    pub fn open(path: &Path) -> Result<Self> {
        let path = plan_file(path)?;
        let mut room = MAX_BYTES;
        let text = read(&path, &mut room)?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let mut names = Vec::new();
        for name in COMPANIONS {
            if folder.join(name).is_file() && !path.ends_with(name) {
                names.push(name.to_owned());
            }
        }
        let Some(format) = Format::among(&text, &names) else {
            return Err(unknown_format(&path, &text));
        };
        names.retain(|name| Some(name.as_str()) == format.companion());
        if format == Format::OpenSpec {
            list_specs(folder, "specs", SPECS_DEPTH, &mut names);
        }
        let mut companions = Vec::new();
        for name in names {
            let text = read(&folder.join(&name), &mut room)?;
            companions.push((name, text));
        }
        Ok(Self {
            path,
            format,
            text,
            companions,
        })
    }

    /// A name for the PRD's file: the plan's own, or its folder's if every plan has that name.
    pub fn stem(&self) -> String {
        let path = std::path::absolute(&self.path).unwrap_or_else(|_| self.path.clone());
        let is_usual = USUAL_FILES.iter().any(|name| path.ends_with(name));
        let name = match path.parent() {
            Some(folder) if is_usual => folder.file_name(),
            _ => path.file_stem(),
        };
        let name = name.unwrap_or_default().to_string_lossy();
        match name.trim_start_matches('.') {
            "" => "plan".to_owned(),
            name => name.to_owned(),
        }
    }

    pub(crate) fn name(&self) -> String {
        self.path.display().to_string()
    }

    /// The text of the format's companion file, which is empty if there is none.
    pub(crate) fn companion(&self) -> &str {
        let wanted = self.format.companion();
        let found = self.companions.iter().find(|it| Some(&*it.0) == wanted);
        found.map_or("", |(_, text)| text)
    }
}

fn plan_file(path: &Path) -> Result<PathBuf> {
    if !path.is_dir() {
        let tasks = path.with_file_name("tasks.md");
        let mut others = COMPANIONS.iter().chain(&["design.md", "plan.md"]);
        let is_companion = others.any(|name| path.ends_with(name)) && path.is_file();
        if is_companion && tasks.is_file() && !holds_plan(path) {
            return Ok(tasks);
        }
        return Ok(path.to_owned());
    }
    let mut found = Vec::from(USUAL_FILES.map(|name| path.join(name)));
    found.retain(|file| file.is_file());
    if found.is_empty() {
        found = entries(path);
        found.retain(|file| holds_plan(file) || file.join("tasks.md").is_file());
    }
    match &found[..] {
        [only] if only.is_dir() => Ok(only.join("tasks.md")),
        [only] => Ok(only.clone()),
        [] => Err(Error::new(
            format!("there is no plan in the folder {}", path.display()),
            format!("name the plan's file; zurdo reads {}", Format::ALL_NAMES),
        )),
        [first, second, ..] => Err(Error::new(
            format!("the folder {} holds {} plans", path.display(), found.len()),
            format!(
                "name one of them, such as {} or {}",
                first.display(),
                second.display()
            ),
        )),
    }
}

fn holds_plan(path: &Path) -> bool {
    let extension = path.extension().unwrap_or_default();
    if !["md", "json", "jsonl"].iter().any(|it| extension == *it) {
        return false;
    }
    let mut room = MAX_BYTES;
    read(path, &mut room).is_ok_and(|text| Format::among(&text, &[]).is_some())
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let mut paths = Vec::new();
    let listing = fs::read_dir(folder).into_iter().flatten().flatten();
    for entry in listing.take(MAX_FOLDER_ENTRIES) {
        paths.push(entry.path());
    }
    paths.sort();
    paths
}

fn list_specs(root: &Path, folder: &str, depth: usize, names: &mut Vec<String>) {
    for path in entries(&root.join(folder)) {
        let file_name = path.file_name().unwrap_or_default().to_string_lossy();
        let name = format!("{folder}/{file_name}");
        if path.is_file() && name.ends_with(".md") {
            names.push(name);
        } else if depth > 1 && !path.is_symlink() {
            list_specs(root, &name, depth - 1, names);
        }
    }
}

/// Takes the file's size from `room`.
fn read(path: &Path, room: &mut usize) -> Result<String> {
    let shown = path.display();
    let bytes = read_regular(path, *room as u64 + 1).map_err(|error| {
        let help = "name the plan's file or its folder, and make it readable";
        Error::new(format!("cannot read {shown}: {error}"), help)
    })?;
    if bytes.len() > *room {
        let message = format!("with {shown} the plan is larger than 8 MiB");
        return Err(Error::new(message, "split it, or remove what is finished"));
    }
    *room -= bytes.len();
    match str::from_utf8(&bytes) {
        Ok(text) => Ok(plain(text)),
        Err(error) => {
            let line = bytes[..error.valid_up_to()]
                .split(|it| *it == b'\n')
                .count();
            let message = format!("{shown}:{line}: this is not UTF-8 text");
            Err(Error::new(message, "save the file as UTF-8"))
        }
    }
}

/// Without a byte order mark, with LF line ends, and with ordinary spaces.
pub(crate) fn plain(text: &str) -> String {
    let text = text.trim_start_matches('\u{feff}');
    text.replace("\r\n", "\n")
        .replace('\r', "\n")
        .replace('\u{a0}', " ")
}

fn unknown_format(path: &Path, text: &str) -> Error {
    let shown = path.display();
    if zurdo_compiler::is_prd(text) {
        let help = format!("check it with `zurdo validate {shown}`");
        return Error::new(format!("{shown} is a PRD already"), help);
    }
    if text.trim_start().starts_with('{')
        && let Err(error) = serde_json::from_str::<&serde_json::value::RawValue>(text)
    {
        return crate::json::invalid(&shown.to_string(), &error);
    }
    Error::new(
        format!("{shown} is in no format that zurdo knows"),
        format!(
            "`import` reads {}; `zurdo scaffold` has a model draft a PRD from any document",
            Format::ALL_NAMES
        ),
    )
}
