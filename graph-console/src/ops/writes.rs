//! Updates as JSON.

use graph_runtime::Update;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::WriteView;
use crate::failure::{Code, Outcome};

/// Writes to a state, in order. Each is an update of its own, so that an error can name its field.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Writes(Vec<Value>);

impl Writes {
    /// Adds a write that replaces the field's value, whatever its reducer.
    pub(crate) fn set(mut self, field: &str, value: Value) -> Self {
        self.0.push(json!([[field, "set", value]]));
        self
    }

    /// Adds a map of fields to values, which go through their reducers, or a serialized update.
    pub(crate) fn merge(mut self, update: Value) -> Self {
        match update {
            Value::Object(map) => {
                self.0.extend(map.into_iter().map(|write| Value::from_iter([write])));
            }
            Value::Array(list) => self.0.extend(list.into_iter().map(|write| Value::from([write]))),
            other => self.0.push(other),
        }
        self
    }

    pub(crate) fn decode<U: Update>(&self) -> Outcome<U> {
        self.0.iter().try_fold(U::default(), |update, write| {
            let later = U::deserialize(write).map_err(|error| {
                let key = write.as_object().and_then(|map| map.keys().next()).map(String::as_str);
                let Some(field) = key.or(write[0][0].as_str()) else {
                    return Code::Invalid
                        .because(format_args!("`update`: {error}"))
                        .in_field("update");
                };
                // In a list, an unknown name is taken for a stored field that the code has lost.
                // The same write as a map is explained as the typing mistake that it is.
                let as_map = U::deserialize(json!({ field: write[0][2] })).err();
                let error = as_map.filter(|_| key.is_none()).unwrap_or(error);
                Code::Invalid.because(error).in_field(field)
            })?;
            Ok(update.then(later))
        })
    }
}

impl From<Value> for Writes {
    fn from(update: Value) -> Self {
        Self::default().merge(update)
    }
}

/// The writes of a serialized update.
pub(super) fn views(update: Value) -> Vec<WriteView> {
    let Value::Array(writes) = update else { return Vec::new() };
    let view = |mut write: Value| {
        Some(WriteView {
            field: write[0].as_str()?.to_owned(),
            reducer: write[1].as_str()?.to_owned(),
            value: write.get_mut(2)?.take(),
        })
    };
    writes.into_iter().filter_map(view).collect()
}
