//! Keeps a prompt's feedback within its limit, however many checks are red.

use serde_json::{Value, json};
use zurdo_host::{first_bytes, last_bytes};

use crate::template::{self, fenced};

const FEEDBACK_BYTES: usize = 64 << 10;
/// The values of a template that hold feedback.
const KEYS: [&str; 5] = [
    "first_findings",
    "findings",
    "last_findings",
    "feedback",
    "left_out",
];

/// The bytes of each text and the items of each list, from generous to harsh. Every check's name
/// matters more than any check's output.
const LIMITS: [(usize, usize); 7] = [
    (8192, 1000),
    (2048, 1000),
    (600, 1000),
    (200, 1000),
    (200, 100),
    (200, 30),
    (200, 5),
];

pub(super) fn render(template: &'static str, mut values: Value) -> String {
    values["is_shortened"] = json!(false);
    let mut text = template::render(template, &values);
    if text.len() <= FEEDBACK_BYTES {
        return text;
    }
    let mut without = values.clone();
    for key in KEYS {
        without[key] = if without[key].is_array() {
            json!([])
        } else {
            Value::Null
        };
    }
    let room = template::render(template, &without).len() + FEEDBACK_BYTES;
    for (bytes, items) in LIMITS {
        if text.len() <= room {
            break;
        }
        let mut shortened = values.clone();
        shortened["is_shortened"] = json!(true);
        for key in KEYS {
            shorten(key, &mut shortened[key], bytes, items);
        }
        text = template::render(template, &shortened);
    }
    text
}

fn shorten(key: &str, value: &mut Value, bytes: usize, items: usize) {
    match value {
        Value::String(text) if text.len() > bytes => {
            *text = match key {
                "output" | "message" => format!("…{}", last_bytes(text, bytes)),
                // It is markdown, which a cut could leave inside a code block.
                "text" => fenced(&format!("{}…", first_bytes(text, bytes))),
                _ => format!("{}…", first_bytes(text, bytes)),
            };
        }
        Value::Array(all) => {
            all.truncate(items);
            for item in all {
                shorten(key, item, bytes, items);
            }
        }
        Value::Object(fields) => {
            for (key, field) in fields {
                shorten(key, field, bytes, items);
            }
        }
        _ => {}
    }
}
