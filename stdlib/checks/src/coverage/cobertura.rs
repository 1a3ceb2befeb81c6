//! Cobertura XML. A line with any hit is covered, even if one of its branches was not taken.

use std::io::BufRead;
use std::mem::take;

use super::ReportError;
use super::listing::{Lines, Listing, line_number, mark, was_hit};
use super::xml::{Step, walk};

pub(super) fn read(input: impl BufRead) -> Result<Listing<u32>, ReportError> {
    let mut listing = Listing::new();
    let (mut folder, mut path, mut lines) = (String::new(), String::new(), Lines::new());
    walk(input, &["coverage"], |open, step| {
        let [.., parent, name] = open else {
            return Ok(());
        };
        match (parent.as_str(), name.as_str(), step) {
            ("sources", "source", Step::Text(text)) => folder.push_str(text),
            ("sources", "source", Step::Close) => {
                listing.folders.push(take(&mut folder).trim().to_owned())
            }
            ("coverage", "project", _) => {
                return Err("this is Clover's XML; have the tool write lcov".to_owned());
            }
            (_, "class", Step::Open(class)) => path = class.attribute("filename")?,
            (_, "class", Step::Close) => listing.add(take(&mut path), take(&mut lines)),
            // A method repeats some of its class's lines, with the count of its calls.
            ("lines", "line", Step::Open(line)) if open[open.len() - 3] == "class" => {
                mark(
                    &mut lines,
                    line_number(&line.attribute("number")?)?,
                    was_hit(&line.attribute("hits")?)?,
                );
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(listing)
}
