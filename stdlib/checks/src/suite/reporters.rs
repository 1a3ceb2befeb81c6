//! The scripts that make a runner write JUnit XML, where it has no good way of its own.

use std::fs;
use std::io;
use std::path::Path;

const FOLDER: &str = ".zurdo/reporters";

const SCRIPTS: &[(&str, &str)] = &[];

/// Writes the reporter scripts under `.zurdo/`, if `script` names their folder.
pub fn write_reporters(script: &str, root: &Path) -> io::Result<()> {
    if !script.contains(FOLDER) {
        return Ok(());
    }
    for (name, text) in SCRIPTS {
        let path = root.join(FOLDER).join(name);
        // Another run in this tree may be reading it.
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            continue;
        }
        if let Some(folder) = path.parent() {
            fs::create_dir_all(folder)?;
        }
        // A link in its place must not be written through.
        let _ = fs::remove_file(&path);
        fs::write(&path, text)?;
    }
    Ok(())
}
