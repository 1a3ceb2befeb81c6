//! File names as text. A name that is not UTF-8 still has to lead back to its file.

use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::PathBuf;

/// It comes before the two hex digits of a byte that is no text.
const ESCAPE: char = char::REPLACEMENT_CHARACTER;

pub fn to_text(name: impl AsRef<OsStr>) -> String {
    let mut text = String::new();
    for chunk in name.as_ref().as_bytes().utf8_chunks() {
        for character in chunk.valid().chars() {
            if character == ESCAPE {
                escape(ESCAPE.to_string().as_bytes(), &mut text);
            } else {
                text.push(character);
            }
        }
        escape(chunk.invalid(), &mut text);
    }
    text
}

fn escape(bytes: &[u8], text: &mut String) {
    for byte in bytes {
        *text += &format!("{ESCAPE}{byte:02X}");
    }
}

/// The inverse of [`to_text`].
pub fn to_path(text: &str) -> PathBuf {
    let mut parts = text.split(ESCAPE);
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let digits = part.get(..2).unwrap_or_default();
        match u8::from_str_radix(digits, 16) {
            Ok(byte) if !byte.is_ascii() => {
                bytes.push(byte);
                bytes.extend(&part.as_bytes()[2..]);
            }
            _ => bytes.extend(format!("{ESCAPE}{part}").as_bytes()),
        }
    }
    OsString::from_vec(bytes).into()
}

/// For `#[serde(with = …)]` on a path.
pub mod as_text {
    use std::path::{Path, PathBuf};

    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&super::to_text(path))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<PathBuf, D::Error> {
        Ok(super::to_path(&String::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_name_comes_back() {
        let pieces: [&[u8]; 6] = [
            b"a",
            b"\xE9",
            b"E9",
            "é".as_bytes(),
            b"\xEF\xBF\xBD",
            b"\xEF",
        ];
        for number in 0..6 * 6 * 6 {
            let name = [number % 6, number / 6 % 6, number / 36].map(|it| pieces[it]);
            let name = OsString::from_vec(name.concat());
            assert_eq!(to_path(&to_text(&name)), name);
        }
        assert_eq!(to_text("café/日本"), "café/日本");
    }
}
