//! Fitting a reply's schema to Claude, which refuses a request for one keyword that it lacks.

use serde_json::Value;

/// A typed reply is still held to these, by the prompt and by the check of what comes back.
const CONSTRAINTS: [&str; 15] = [
    "minimum",
    "maximum",
    "exclusiveMinimum",
    "exclusiveMaximum",
    "multipleOf",
    "minLength",
    "maxLength",
    "pattern",
    "format",
    "minItems",
    "maxItems",
    "uniqueItems",
    "minProperties",
    "maxProperties",
    "not",
];

pub(super) fn loosen(schema: &mut Value) {
    match schema {
        Value::Array(schemas) => schemas.iter_mut().for_each(loosen),
        Value::Object(keywords) => {
            keywords.retain(|keyword, _| !CONSTRAINTS.contains(&keyword.as_str()));
            if let Some(choices) = keywords.remove("oneOf") {
                keywords.entry("anyOf").or_insert(choices);
            }
            for (keyword, value) in keywords {
                match (keyword.as_str(), value) {
                    ("properties" | "definitions" | "$defs", Value::Object(named)) => {
                        named.values_mut().for_each(loosen)
                    }
                    ("items" | "anyOf" | "allOf", inner) => loosen(inner),
                    _ => {}
                }
            }
        }
        _ => {}
    }
}
