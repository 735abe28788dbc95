//! `#[state]`, through the public API.

mod changes;
mod costs;
mod declarations;
mod formats;
mod random;
mod reducers;

use serde::{Serialize, de::DeserializeOwned};

/// Writes `value` as a checkpoint does, and reads it back as a `T`.
fn stored<T: DeserializeOwned>(value: &impl Serialize) -> Result<T, String> {
    let mut bytes = Vec::new();
    let mut writer = rmp_serde::Serializer::new(&mut bytes).with_struct_map().with_human_readable();
    value.serialize(&mut writer).unwrap();
    let mut reader = rmp_serde::Deserializer::from_read_ref(&bytes).with_human_readable();
    T::deserialize(&mut reader).map_err(|error| error.to_string())
}

/// Writes `value` as JSON text, and reads it back as a `T`.
fn sent<T: DeserializeOwned>(value: &impl Serialize) -> Result<T, String> {
    serde_json::from_str(&serde_json::to_string(value).unwrap()).map_err(|error| error.to_string())
}

/// A state at its first values, after one update.
fn merged<S: graph_runtime::State>(update: S::Update) -> S {
    let mut state = S::default();
    state.merge(update).unwrap();
    state
}
