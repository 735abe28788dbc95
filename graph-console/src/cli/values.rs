//! Values as people type them, which do not say whether they are text or JSON.

use serde_json::Value;

use crate::{
    failure::{Code, Outcome},
    ops::Writes,
    program::Program,
    text,
};

pub(super) fn read(argument: &str) -> Outcome<String> {
    text::argument(argument).map_err(|error| Code::Invalid.because(error))
}

/// Adds each `FIELD=VALUE` to `writes`.
pub(super) fn assign(program: &Program, writes: Writes, assignments: &[String]) -> Outcome<Writes> {
    assignments.iter().try_fold(writes, |writes, assignment| {
        let Some((field, value)) = assignment.split_once('=') else {
            let cause = format!(
                "--set takes FIELD=VALUE, and {:?} has no `=`",
                text::excerpt(assignment, 40)
            );
            return Err(Code::Invalid.because(cause));
        };
        let value = field_value(program, field, read(value)?)?;
        Ok(writes.set(field, value))
    })
}

/// A field that holds text takes it as it stands, even if it looks like JSON.
fn field_value(program: &Program, field: &str, text: String) -> Outcome<Value> {
    let fits = |value: &Value| (program.check)(&Writes::default().set(field, value.clone()));
    let (json, text) = (serde_json::from_str::<Value>(&text).ok(), Value::from(text));
    match json {
        Some(json) if !json.is_string() && fits(&json).is_ok() => Ok(json),
        _ if fits(&text).is_ok() => Ok(text),
        json => {
            let value = json.unwrap_or(text);
            fits(&value).map(|()| value)
        }
    }
}

/// What an answer may mean, likeliest first. Only the node that asked knows which it takes.
pub(super) fn answers(text: &str) -> Vec<Value> {
    let word = match text.trim().to_lowercase().as_str() {
        "y" | "yes" => Some(true),
        "n" | "no" => Some(false),
        _ => None,
    };
    serde_json::from_str(text)
        .into_iter()
        .chain([text.into()])
        .chain(word.map(Value::Bool))
        .collect()
}
