//! Reading a request, with every refusal in the API's own form.

use std::time::Duration;

use axum::{
    body::Body,
    extract::{FromRequest, FromRequestParts, Path, Request},
    http::request::Parts,
};
use futures::StreamExt;
use serde::de::DeserializeOwned;
use serde_json::Value;
use tokio::time::timeout;

use crate::failure::{Code, Failure, Outcome};

pub(super) const MAX_BODY_BYTES: usize = 4 << 20;
const BODY_PATIENCE: Duration = Duration::from_secs(60);
/// How long the rest of a body past the limit is read and thrown away.
const DISCARD_PATIENCE: Duration = Duration::from_secs(2);

/// The one name in a route's path.
pub(super) struct Name(pub(super) String);

impl<S: Send + Sync> FromRequestParts<S> for Name {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, state: &S) -> Outcome<Self> {
        let path = Path::from_request_parts(parts, state).await;
        path.map(|Path(name)| Self(name))
            .map_err(|refusal| Code::Malformed.because(refusal.body_text()))
    }
}

pub(super) struct Query<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequestParts<S> for Query<T> {
    type Rejection = Failure;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Outcome<Self> {
        let query = axum::extract::Query::try_from_uri(&parts.uri);
        query
            .map(|query| Self(query.0))
            .map_err(|refusal| Code::Invalid.because(refusal.body_text()))
    }
}

/// A JSON object, whatever the content type says. No body counts as `{}`.
pub(super) struct Object<T>(pub(super) T);

impl<S: Send + Sync, T: DeserializeOwned> FromRequest<S> for Object<T> {
    type Rejection = Failure;

    async fn from_request(request: Request, _: &S) -> Outcome<Self> {
        let body = json(&bytes(request.into_body()).await?)?;
        if !body.is_object() {
            return Err(Code::Invalid.because("the body must be a JSON object"));
        }
        serde_path_to_error::deserialize(body).map(Self).map_err(|error| {
            match error.path().iter().next() {
                Some(key) => Code::Invalid.because(&error).in_field(&key.to_string()),
                None => Code::Invalid.because(error),
            }
        })
    }
}

pub(super) async fn bytes(body: Body) -> Outcome<Vec<u8>> {
    let (mut chunks, mut bytes) = (body.into_data_stream(), Vec::new());
    let read = async {
        while let Some(chunk) = chunks.next().await {
            let chunk = chunk.map_err(|error| Code::Malformed.because(error))?;
            if bytes.len() + chunk.len() > MAX_BODY_BYTES {
                // Hanging up on a client that is still sending would hide the reply from it.
                let _ = timeout(DISCARD_PATIENCE, async {
                    while let Some(Ok(_)) = chunks.next().await {}
                })
                .await;
                return Err(Code::TooLarge
                    .because(format_args!("a body may take {} MiB", MAX_BODY_BYTES >> 20)));
            }
            bytes.extend_from_slice(&chunk);
        }
        Ok(bytes)
    };
    timeout(BODY_PATIENCE, read)
        .await
        .unwrap_or_else(|_| Err(Code::Malformed.because("the body did not arrive in time")))
}

pub(super) fn json(bytes: &[u8]) -> Outcome<Value> {
    let bytes = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).trim_ascii();
    serde_json::from_slice(if bytes.is_empty() { b"{}" } else { bytes }).map_err(|error| {
        Code::Malformed.because(format_args!("the body is not JSON in UTF-8: {error}"))
    })
}
