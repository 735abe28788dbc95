//! genai's errors, reworded so that they are safe to store. Several hold the whole request.

use genai::Error;
use serde_json::Value;

use crate::{ServiceError, http, model::Request};

const MAX_REASON_CHARS: usize = 300;
/// A run of this many characters from the request counts as a quotation of it.
const QUOTATION_CHARS: usize = 24;
const KEY_FRAGMENT_CHARS: usize = 6;

pub(super) fn describe(
    error: &Error,
    subject: &str,
    key: Option<&str>,
    request: &Request,
) -> ServiceError {
    let because = |reason: Option<String>| match reason {
        Some(reason) => {
            let reason: String =
                reason.chars().map(|c| if c.is_control() { ' ' } else { c }).collect();
            let reason: String = reason.chars().take(MAX_REASON_CHARS).collect();
            let leaks = key.is_some_and(|key| quotes(&reason, key, KEY_FRAGMENT_CHARS))
                || quotes(&reason, &request.text(), QUOTATION_CHARS);
            if leaks {
                " (its reason quotes the request, and is left out)".to_owned()
            } else {
                format!(": {reason}")
            }
        }
        None => String::new(),
    };
    match error {
        Error::WebStream { error: cause, .. } => match cause.downcast_ref() {
            Some(inner) => describe(inner, subject, key, request),
            None => {
                let cause = because(Some(http::root_cause(&**cause)));
                ServiceError::transient(format!("the connection to {subject} failed{cause}"))
            }
        },
        Error::HttpError { status, body, headers, .. } => {
            let reason = match (status.as_u16(), key) {
                // Providers quote a part of a key that they refuse.
                (401, Some(_)) => ": check the key".to_owned(),
                (401, None) => ": it wants a key".to_owned(),
                _ => because(serde_json::from_str(body).ok().as_ref().and_then(reason_in)),
            };
            let message = format!("{subject} answered {status}{reason}");
            ServiceError::http(status.as_u16(), http::retry_after(headers), message)
        }
        Error::ChatResponse { body, .. } => ServiceError::transient(format!(
            "{subject} failed in mid-reply{}",
            because(reason_in(body))
        )),
        Error::StreamParse { .. } | Error::ChatResponseGeneration { .. } => {
            ServiceError::transient(format!("{subject} sent a reply that cannot be read"))
        }
        other => ServiceError::permanent(format!(
            "cannot call {subject}{}",
            because(Some(other.to_string()))
        )),
    }
}

/// The provider's own sentence, from wherever its protocol puts that.
fn reason_in(body: &Value) -> Option<String> {
    let places = ["/error/message", "/0/error/message", "/error", "/message", "/detail"];
    places.iter().find_map(|place| body.pointer(place)?.as_str()).map(str::to_owned)
}

/// Whether `reason` holds a run of `length` characters from `secret`.
fn quotes(reason: &str, secret: &str, length: usize) -> bool {
    if secret.chars().nth(length).is_none() {
        // Anything shorter than a fragment of a key turns up in a sentence by chance.
        return secret.len() >= KEY_FRAGMENT_CHARS && reason.contains(secret);
    }
    let reason: Vec<char> = reason.chars().collect();
    reason.windows(length).any(|run| secret.contains(&String::from_iter(run)))
}
