//! JaCoCo's XML. A line is covered if any of its instructions ran.

use std::io::BufRead;
use std::mem::take;

use super::ReportError;
use super::listing::{Lines, Listing, line_number, mark, was_hit};
use super::xml::{Step, walk};

/// The report names only packages. These are where a project keeps them.
const SOURCE_FOLDERS: [&str; 6] = [
    "src/main/java",
    "src/main/kotlin",
    "src/main/scala",
    "src/main/groovy",
    "src",
    ".",
];

pub(super) fn read(input: impl BufRead) -> Result<Listing<u32>, ReportError> {
    let mut listing = Listing::new();
    listing.folders = SOURCE_FOLDERS.map(str::to_owned).into();
    let (mut package, mut file, mut lines) = (String::new(), String::new(), Lines::new());
    walk(input, &["report"], |open, step| {
        let [.., parent, name] = open else {
            return Ok(());
        };
        match (parent.as_str(), name.as_str(), step) {
            (_, "package", Step::Open(element)) => package = element.attribute("name")?,
            ("package", "sourcefile", Step::Open(element)) => file = element.attribute("name")?,
            ("package", "sourcefile", Step::Close) => {
                let path = if package.is_empty() {
                    take(&mut file)
                } else {
                    format!("{package}/{file}")
                };
                listing.add(path, take(&mut lines));
            }
            ("sourcefile", "line", Step::Open(line)) => {
                mark(
                    &mut lines,
                    line_number(&line.attribute("nr")?)?,
                    was_hit(&line.attribute("ci")?)?,
                );
            }
            _ => {}
        }
        Ok(())
    })?;
    Ok(listing)
}
