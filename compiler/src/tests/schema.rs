//! The config's JSON Schema: its keys and types come from the reader, and its descriptions from the manual.

use std::collections::HashMap;

use serde_json::{Map, Value, json};

use super::assert_generated;
use crate::config::keys::{ANY_NAME, KEYS, Key, Shape};

/// The `Purpose` and `Default` of each key in the tables of `docs/config.md`.
fn descriptions() -> HashMap<String, String> {
    let page =
        std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/config.md")).unwrap();
    let mut found = HashMap::new();
    for row in page.lines().filter(|line| line.starts_with("| `")) {
        let [_, keys, default, purpose, _] = row.split('|').map(str::trim).collect::<Vec<_>>()[..]
        else {
            continue;
        };
        let mut table = String::new();
        for key in keys.split(", ").map(|key| key.trim_matches('`')) {
            // `.name` is in the same table as the key before it.
            let key = if key.starts_with('.') {
                format!("{table}{key}")
            } else {
                key.replace("PROVIDER.LABEL", "NAME.NAME")
            };
            key.rsplit_once('.')
                .unwrap_or_default()
                .0
                .clone_into(&mut table);
            found.insert(
                key,
                if default.is_empty() {
                    format!("{purpose}.")
                } else {
                    format!("{purpose}. Default: {default}.")
                },
            );
        }
    }
    found.extend(
        crate::explanations()
            .iter()
            .map(|it| (format!("lints.{}", it.code), it.summary())),
    );
    found
}

fn schema(path: &str, key: &Key, descriptions: &HashMap<String, String>) -> Value {
    let item = match key.shape.as_ref().unwrap() {
        Shape::Table => table(path, descriptions),
        Shape::Boolean => json!({"type": "boolean"}),
        Shape::Text => json!({"type": "string"}),
        Shape::Choice(choices) => json!({"type": "string", "enum": choices}),
        Shape::Integer(range) => {
            json!({"type": "integer", "minimum": range.start(), "maximum": range.end()})
        }
        Shape::Number { maximum: None } => json!({"type": "number", "minimum": 0}),
        Shape::Number { maximum } => json!({"type": "number", "minimum": 0, "maximum": maximum}),
    };
    let mut schema = if key.is_array {
        json!({"type": "array", "items": item})
    } else {
        item
    };
    if let Some(description) = descriptions.get(path) {
        schema["description"] = json!(description);
    }
    schema
}

fn table(path: &str, descriptions: &HashMap<String, String>) -> Value {
    let (mut properties, mut required, mut others) = (Map::new(), Vec::new(), json!(false));
    for (inner, key) in KEYS.iter() {
        match inner.rsplit_once('.').unwrap_or(("", inner)) {
            (parent, _) if parent != path => {}
            (_, ANY_NAME) => others = schema(inner, key, descriptions),
            (_, name) => {
                properties.insert(name.to_owned(), schema(inner, key, descriptions));
                // What the reasoner leaves out is taken from the analyzer, which the survey does not have.
                required.extend((key.is_required && path != "roles.reasoner").then_some(name));
            }
        }
    }
    let mut table =
        json!({"type": "object", "properties": properties, "additionalProperties": others});
    if !required.is_empty() {
        table["required"] = json!(required);
    }
    table
}

#[test]
fn the_schema_is_current() {
    let mut schema = json!({"$schema": "http://json-schema.org/draft-07/schema#", "title": "zurdo's .zurdo/config.toml"});
    schema
        .as_object_mut()
        .unwrap()
        .extend(table("", &descriptions()).as_object().unwrap().clone());
    // With sorted keys, the file is the same whether or not another crate has turned on `preserve_order`.
    schema.sort_all_objects();
    assert_generated("config.schema.json", &format!("{schema:#}\n"));
}
