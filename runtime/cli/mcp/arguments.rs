//! What a tool takes. One description gives both its schema and its checks.

use rmcp::model::JsonObject;
use serde_json::{Value, json};

pub(super) struct Parameter {
    pub name: &'static str,
    pub kind: Kind,
    pub about: &'static str,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    Text,
    OptionalText,
    Count { default: usize },
}

pub(super) fn schema(parameters: &[Parameter]) -> JsonObject {
    let mut properties = JsonObject::new();
    let mut required = Vec::new();
    for &Parameter { name, kind, about } in parameters {
        let schema = match kind {
            Kind::Text => json!({"type": "string", "minLength": 1, "description": about}),
            Kind::OptionalText => json!({"type": "string", "description": about}),
            Kind::Count { default } => {
                json!({"type": "integer", "minimum": 0, "default": default, "description": about})
            }
        };
        properties.insert(name.to_owned(), schema);
        if kind == Kind::Text {
            required.push(name);
        }
    }
    rmcp::model::object(json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    }))
}

/// A call's arguments, checked and with the defaults filled in.
pub(super) struct Arguments(JsonObject);

impl Arguments {
    pub(super) fn check(parameters: &[Parameter], given: &JsonObject) -> Result<Self, String> {
        if let Some(unknown) = given
            .keys()
            .find(|name| !parameters.iter().any(|it| it.name == *name))
        {
            let known: Vec<&str> = parameters.iter().map(|it| it.name).collect();
            if known.is_empty() {
                return Err(format!("takes no `{unknown}`, nor any other argument"));
            }
            return Err(format!("takes no `{unknown}`, only {}", known.join(", ")));
        }
        let mut checked = JsonObject::new();
        for &Parameter { name, kind, .. } in parameters {
            let value = match (kind, given.get(name).unwrap_or(&Value::Null)) {
                (Kind::Text, Value::String(text)) if !text.is_empty() => json!(text),
                (Kind::Text, _) => {
                    return Err(format!("needs `{name}`, a string that is not empty"));
                }
                (Kind::OptionalText, value @ (Value::Null | Value::String(_))) => value.clone(),
                (Kind::OptionalText, _) => return Err(format!("takes a string as `{name}`")),
                (Kind::Count { default }, Value::Null) => json!(default),
                (Kind::Count { .. }, value) => match value.as_f64() {
                    Some(count) if count >= 0.0 && count.fract() == 0.0 => json!(count as usize),
                    _ => return Err(format!("takes a whole number, 0 or more, as `{name}`")),
                },
            };
            checked.insert(name.to_owned(), value);
        }
        Ok(Self(checked))
    }

    pub(super) fn text(&self, name: &str) -> &str {
        self.optional_text(name).expect("a required parameter")
    }

    pub(super) fn optional_text(&self, name: &str) -> Option<&str> {
        self.0[name].as_str()
    }

    pub(super) fn count(&self, name: &str) -> usize {
        self.0[name].as_u64().expect("a parameter with a default") as usize
    }
}
