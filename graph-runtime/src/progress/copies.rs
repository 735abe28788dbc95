//! A thread's state, and the spare copies that its branches work on.

use std::sync::Arc;

use crate::{Error, MergeError, State, Update, error::Result, node_error::catch_panic};

/// A branch sees its own writes, so it needs a state of its own. Cloning one on every lap of a
/// loop would be quadratic; a used copy is instead rewound and kept in step with the original.
pub(crate) struct Copies<S> {
    pub(crate) state: Arc<S>,
    spares: Vec<S>,
}

impl<S: State> Copies<S> {
    pub(crate) fn new() -> Self {
        Self { state: Arc::default(), spares: Vec::new() }
    }

    /// After an error the state is half merged, and must be loaded again.
    pub(crate) fn merge(&mut self, update: S::Update) -> Result<()> {
        if update.is_empty() {
            return Ok(());
        }
        self.spares.retain_mut(|spare| merge(spare, update.clone()).is_ok());
        merge(Arc::make_mut(&mut self.state), update)
    }

    pub(crate) fn lend(&mut self) -> Private<S> {
        let copy = self.spares.pop().unwrap_or_else(|| S::clone(&self.state));
        Private { state: Arc::new(copy), updates: Vec::new() }
    }

    /// The state must not have changed since the copy was lent.
    pub(crate) fn take_back(&mut self, copy: Private<S>) {
        if let Some(mut spare) = Arc::into_inner(copy.state) {
            copy.updates.iter().for_each(|update| spare.rewind(&self.state, update));
            self.spares.push(spare);
        }
    }
}

/// The state at the fork plus one branch's writes.
pub(crate) struct Private<S: State> {
    pub(crate) state: Arc<S>,
    updates: Vec<S::Update>,
}

impl<S: State> Private<S> {
    pub(crate) fn merged(&self) -> usize {
        self.updates.len()
    }

    pub(crate) fn merge(&mut self, update: S::Update) -> Result<()> {
        self.updates.push(update.clone());
        merge(Arc::make_mut(&mut self.state), update)
    }
}

fn merge<S: State>(state: &mut S, update: S::Update) -> Result<()> {
    let panicked = |reason| MergeError { field: "a field with its own reducer", reason };
    catch_panic(|| state.merge(update)).map_err(panicked).flatten().map_err(Error::Merge)
}
