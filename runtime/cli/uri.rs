//! Paths as URIs, for SARIF and the language server.

use std::ffi::OsString;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::{Path, PathBuf};

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'/')
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

pub(crate) fn escaped(path: &Path) -> String {
    percent_encode(path.as_os_str().as_bytes(), ESCAPED).to_string()
}

pub(crate) fn of_file(absolute: &Path) -> String {
    format!("file://{}", escaped(absolute))
}

/// `None` for another scheme or another host.
pub(crate) fn to_file(uri: &str) -> Option<PathBuf> {
    let rest = uri.strip_prefix("file:")?;
    let path = rest
        .strip_prefix("//")
        .map_or(rest, |with_host| with_host.trim_start_matches("localhost"));
    path.starts_with('/')
        .then(|| OsString::from_vec(percent_decode_str(path).collect()).into())
}
