//! Running a node as a tokio task of its own.

use std::{
    pin::pin,
    sync::{Arc, Weak},
    task::Poll,
};

use tokio::task::JoinError;

use super::attempt::{Outcome, perform};
use crate::{
    Context, Error, Graph,
    error::Result,
    graph::{Output, UpdateOf},
};

/// [`perform`] on what it owns, so that it can be spawned.
pub(super) async fn perform_owned<G: Graph>(
    node: G,
    state: Arc<G::State>,
    cx: Context<G::Deps>,
    item: Vec<u8>,
) -> Outcome<Output<UpdateOf<G>>> {
    let mut work = pin!(perform(node, &state, &cx, &item));
    std::future::poll_fn(|waker| {
        // Held while users' code runs, so that the next run cannot overlap an aborted task.
        match cx.visit.link.root.writer.as_ref().map(Weak::upgrade) {
            Some(None) => Poll::Ready(Outcome::Failed(Error::Cancelled)),
            _claim => work.as_mut().poll(waker),
        }
    })
    .await
}

/// A node's own panic is its outcome, so one that gets here is the runtime's.
pub(crate) fn joined<T>(result: Result<T, JoinError>) -> Result<T> {
    result.map_err(|error| match error.try_into_panic() {
        Ok(panic) => std::panic::resume_unwind(panic),
        Err(_) => Error::Cancelled,
    })
}
