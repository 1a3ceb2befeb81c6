//! The scripts that make a runner report every test, and go on past a file that does not load.

use std::fs;
use std::io;
use std::path::Path;

use zurdo_host::files;

const FOLDER: &str = ".zurdo/reporters";

macro_rules! script {
    ($name:literal) => {
        ($name, include_str!(concat!("reporters/", $name)))
    };
}

const SCRIPTS: &[(&str, &str)] = &[
    script!("cargo.sh"),
    script!("jacoco.gradle"),
    script!("jvm.sh"),
    script!("node/builtin.cjs"),
    script!("node/jest.cjs"),
    script!("node/journal.cjs"),
    script!("node/mocha.cjs"),
    script!("node/run.cjs"),
    script!("node/vitest.mjs"),
    script!("python/run.py"),
    script!("python/startup/sitecustomize.py"),
    script!("python/zurdo_coverage.py"),
    script!("python/zurdo_django.py"),
    script!("python/zurdo_journal.py"),
    script!("python/zurdo_pytest.py"),
    script!("python/zurdo_unittest.py"),
    script!("tests.gradle"),
];

pub fn write_all_reporters(root: &Path) -> io::Result<()> {
    for (name, _) in SCRIPTS {
        write_reporters(&format!("{FOLDER}/{name}"), root)?;
    }
    Ok(())
}

/// Writes those of the reporter scripts under `.zurdo/` that `script` names.
pub fn write_reporters(script: &str, root: &Path) -> io::Result<()> {
    for (name, text) in SCRIPTS {
        // The scripts in one folder need each other.
        let first_part = name.split('/').next().unwrap_or_default();
        if !script.contains(&format!("{FOLDER}/{first_part}")) {
            continue;
        }
        let path = root.join(FOLDER).join(name);
        // Another run in this tree may be reading it.
        if fs::read(&path).is_ok_and(|old| old == text.as_bytes()) {
            continue;
        }
        if let Some(folder) = path.parent() {
            files::create_ignored_dir(folder)?;
        }
        // A link in its place must not be written through.
        let _ = fs::remove_file(&path);
        fs::write(&path, text)?;
    }
    Ok(())
}
