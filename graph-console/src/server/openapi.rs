//! The API's description: a fixed document, with the graph's own fields put in.

use serde_json::{Map, Value, json};

use super::Api;

pub(super) fn describe(api: &Api) -> Value {
    let program = &api.service.program;
    let mut document: Value =
        serde_json::from_str(include_str!("openapi.json")).expect("it is JSON");
    document["info"]["title"] = program.name.as_str().into();
    document["info"]["description"] = program.about.as_str().into();
    document["servers"] = json!([{ "url": if api.prefix.is_empty() { "/" } else { &api.prefix } }]);
    let fields = program.fields.iter().map(|field| {
        let reducer = field.reducer.map(|name| format!(", merged by `{name}`")).unwrap_or_default();
        let description = format!("`{}`{reducer}. {}", field.type_name, field.docs);
        let first = &program.first_state[field.name];
        let mut schema = json!({ "description": description.trim_end(), "default": first });
        if let Some(kind) = json_type(field.type_name, first) {
            schema["type"] = kind.into();
        }
        (field.name.to_owned(), schema)
    });
    document["components"]["schemas"]["State"]["properties"] = fields.collect::<Map<_, _>>().into();
    document
}

/// The first value tells the type, except that of an enum or an `Option`, which takes many forms.
fn json_type(rust_type: &str, first: &Value) -> Option<&'static str> {
    match first {
        Value::Bool(_) => Some("boolean"),
        Value::Number(number) => Some(if number.is_f64() { "number" } else { "integer" }),
        Value::String(_) if rust_type == "String" => Some("string"),
        Value::Array(_) => Some("array"),
        _ => None,
    }
}
