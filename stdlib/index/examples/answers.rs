//! For `tests/oracle/`: answers one JSON request a line about the tree in the working directory.
//!
//! - `["outline", FILE]`: its definitions.
//! - `["calls", FILE]`: each call, with the definition that it surely binds to.
//! - `["callers", FILE, N]`: what an upper bound counts as calls of the Nth definition of the outline.

use std::error::Error;
use std::io;

use serde_json::{Value, json};
use zurdo_host::{Interrupts, Workspace};
use zurdo_index::{Language, Link, Lumen, Relation, Settings, Symbol, View};

fn main() -> Result<(), Box<dyn Error>> {
    let settings = Settings {
        languages: Language::ALL.into(),
        max_file_bytes: 2 << 20,
    };
    let lumen = Lumen::private(&Workspace::inheriting(&std::env::current_dir()?), settings);
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line?)?;
        let answer = lumen.read_again(&Interrupts::default(), |view| answer(view, &request))?;
        println!(
            "{}",
            answer.ok_or_else(|| format!("cannot answer {request}"))?
        );
    }
    Ok(())
}

fn answer(view: &View, request: &Value) -> Option<Value> {
    let file = request[1].as_str()?;
    Some(match request[0].as_str()? {
        "outline" => view
            .outline(file)
            .unwrap_or_default()
            .iter()
            .map(described)
            .collect(),
        "calls" => view
            .calls(file)
            .iter()
            .map(|(at, to)| json!([at.line, at.column, to.as_ref().map(described)]))
            .collect(),
        "callers" => {
            let target = view
                .outline(file)
                .ok()?
                .into_iter()
                .nth(request[2].as_u64()? as usize)?;
            let counted = view
                .occurrences(&target, Relation::Callers)
                .into_iter()
                .filter(|it| !matches!(it.link, Link::None(_)));
            counted
                .map(|it| json!([it.file, it.position.line, it.position.column]))
                .collect()
        }
        _ => return None,
    })
}

fn described(
    Symbol {
        kind,
        name,
        file,
        start,
        end,
        ..
    }: &Symbol,
) -> Value {
    json!({"kind": kind.to_string(), "name": name, "file": file, "start": [start.line, start.column], "end": [end.line, end.column]})
}
