//! What starts threads when no person does.
//!
//! A trigger gives its thread an id that follows from the occasion, and starts it only if there is
//! no such thread. So firing again, after a crash or from a second process, starts nothing new.

mod clock;
mod notify;
mod rule;
mod settle;
mod timetable;

use std::sync::Arc;

pub(crate) use clock::keep_time;
#[cfg(feature = "temporal")]
pub(crate) use clock::tick_if_due;
pub(crate) use notify::Notifier;
use ring::{digest, hmac};
use rule::Kind;
pub(crate) use rule::Rule;
pub use rule::Trigger;
use serde::Serialize;
use serde_json::Value;
pub(crate) use settle::{settle, watch};

use crate::{
    failure::{Code, Outcome},
    ops::{Change, Order, Service, new_thread_id},
    terminal,
};

#[derive(Serialize)]
pub(crate) struct Fired {
    /// Absent if the trigger chose to start nothing.
    thread: Option<String>,
    pub(crate) started: bool,
}

/// Starts `thread` with the trigger's input for `payload`, unless it exists.
async fn fire(
    service: &Arc<Service>,
    rule: &Rule,
    thread: String,
    payload: Value,
) -> Outcome<Fired> {
    if service.head(&thread).await?.is_some() {
        return Ok(Fired { thread: Some(thread), started: false });
    }
    let Some(input) = rule.input(payload)? else {
        return Ok(Fired { thread: None, started: false });
    };
    let order = Order { step: Some(0), ..Order::new(&thread, Change::Invoke(input)) };
    let started = match service.change(order, None).await {
        Err(failure) if failure.code == Code::Stale => false,
        outcome => outcome.map(|_| true)?,
    };
    if started {
        terminal::note(format_args!("trigger {}: started thread {thread}", rule.name));
    }
    Ok(Fired { thread: Some(thread), started })
}

/// The id of the thread for an occasion that is named by any bytes.
fn thread_for(rule: &Rule, occasion: &[u8]) -> String {
    format!(
        "{}-{}",
        rule.name,
        hex::encode(&digest::digest(&digest::SHA256, occasion).as_ref()[..10])
    )
}

/// Takes a webhook's delivery, or fires a timed trigger ahead of its time.
pub(crate) async fn deliver(
    service: &Arc<Service>,
    rule: &Rule,
    delivery: Option<&[u8]>,
    payload: Value,
) -> Outcome<Fired> {
    let thread = delivery
        .map_or_else(|| format!("{}-{}", rule.name, new_thread_id()), |id| thread_for(rule, id));
    match rule.kind {
        Kind::Webhook { .. } | Kind::Time(_) => fire(service, rule, thread, payload).await,
        Kind::After(_) | Kind::Until { .. } => Err(Code::Conflict
            .because(format_args!("the trigger {:?} fires only when a thread ends", rule.name))),
    }
}

/// Checks a signature of the form `sha256=HEX`.
pub(crate) fn verify(secret: &str, body: &[u8], signature: &str) -> Outcome<()> {
    let tag =
        signature.strip_prefix("sha256=").and_then(|tag| hex::decode(tag).ok()).unwrap_or_default();
    hmac::verify(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body, &tag)
        .map_err(|_| Code::Unauthorized.because("the signature does not match the body"))
}
