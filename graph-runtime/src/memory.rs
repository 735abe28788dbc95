//! Values that outlive a thread, and that all threads share.

use std::sync::Arc;

use serde::{Serialize, de::DeserializeOwned};

use crate::{Error, Store, codec, error::Result};

/// The most bytes in a namespace and a key together, which every store can index.
const MAX_NAME_BYTES: usize = 1024;

/// Serde values under a namespace and a key, shared by every thread and graph of a store.
///
/// A write is durable when it returns, and the last one wins. It is no part of any step, so a
/// node that is run again writes again: put a write inside a [`step`](crate::Context::step) to do it once.
#[derive(Clone)]
pub struct Memory {
    /// `None` once the run is over.
    store: Option<Arc<dyn Store>>,
}

impl Memory {
    pub(crate) fn new(store: Option<Arc<dyn Store>>) -> Self {
        Self { store }
    }

    /// The value under `key`, if there is one.
    pub async fn get<T: DeserializeOwned>(&self, namespace: &str, key: &str) -> Result<Option<T>> {
        let value = self.store()?.get(&address(namespace, key)?).await?;
        value.map(|value| decode(namespace, key, &value)).transpose()
    }

    /// Sets the value under `key`.
    pub async fn put(&self, namespace: &str, key: &str, value: impl Serialize) -> Result<()> {
        let bytes = codec::encode(&value)
            .and_then(|bytes| codec::decode::<serde::de::IgnoredAny>(&bytes).map(|_| bytes))
            .map_err(|error| Error::unstorable(format_args!("the memory {key:?}"), error))?;
        Ok(self.store()?.set(&address(namespace, key)?, Some(&bytes)).await?)
    }

    /// Every key of the namespace, in order, with its value.
    pub async fn list<T: DeserializeOwned>(&self, namespace: &str) -> Result<Vec<(String, T)>> {
        let prefix = address(namespace, "")?;
        let entries = self.store()?.scan(&prefix).await?.into_iter().map(|(address, value)| {
            let key = String::from_utf8_lossy(&address[prefix.len()..]).into_owned();
            decode(namespace, &key, &value).map(|value| (key, value))
        });
        entries.collect()
    }

    /// Removes the value under `key`, if there is one.
    pub async fn delete(&self, namespace: &str, key: &str) -> Result<()> {
        Ok(self.store()?.set(&address(namespace, key)?, None).await?)
    }

    fn store(&self) -> Result<&dyn Store> {
        self.store.as_deref().ok_or(Error::Cancelled)
    }
}

/// The length comes first, so that no namespace can reach into another.
fn address(namespace: &str, key: &str) -> Result<Vec<u8>> {
    if namespace.len() + key.len() > MAX_NAME_BYTES {
        return Err(Error::unstorable(
            "a memory",
            format_args!("its namespace and key pass {MAX_NAME_BYTES} bytes"),
        ));
    }
    Ok(format!("{}:{namespace}:{key}", namespace.len()).into_bytes())
}

fn decode<T: DeserializeOwned>(namespace: &str, key: &str, bytes: &[u8]) -> Result<T> {
    codec::decode(bytes).map_err(|error| {
        Error::Changed(format!("the memory {key:?} in {namespace:?} is of another type: {error}"))
    })
}
