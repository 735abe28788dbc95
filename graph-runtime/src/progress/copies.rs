//! A thread's state, and the copies of it that are reused so that no loop clones it on every lap.

use std::sync::Arc;

use crate::{
    Error, MergeError, State, Update, error::Result, node_error::catch_panic,
    state::support::Indexes,
};

/// Past this many updates, keeping them costs about as much as a clone.
const MOST_MISSED: usize = 64;

pub(crate) struct Copies<S: State> {
    pub(crate) state: Arc<S>,
    /// They hold because `state` changes only by merging.
    indexes: Indexes,
    /// A branch sees its own writes, so it needs a state of its own. A used one is rewound and
    /// kept in step with the original.
    spares: Vec<S>,
    /// The state that a caller's snapshot held on to, its indexes, and the updates that it has
    /// missed. A caller who always holds the latest snapshot has let go of this one by the next turn.
    behind: Option<(Arc<S>, Indexes, Vec<S::Update>)>,
}

impl<S: State> Copies<S> {
    pub(crate) fn new() -> Self {
        Self {
            state: Arc::default(),
            indexes: Indexes::default(),
            spares: Vec::new(),
            behind: None,
        }
    }

    /// After an error the state is half merged, and must be loaded again.
    #[inline]
    pub(crate) fn merge(&mut self, update: S::Update) -> Result<()> {
        if update.is_empty() {
            return Ok(());
        }
        self.spares
            .retain_mut(|spare| merge(spare, update.clone(), &mut Indexes::default()).is_ok());
        if Arc::strong_count(&self.state) > 1 {
            self.swap_with_behind();
        }
        self.behind.take_if(|(.., missed)| missed.len() == MOST_MISSED);
        if let Some((.., missed)) = &mut self.behind {
            missed.push(update.clone());
        }
        merge(Arc::make_mut(&mut self.state), update, &mut self.indexes)
    }

    /// Whether `update` would merge.
    pub(crate) fn try_on_copy(&self, update: S::Update) -> Result<()> {
        merge(&mut S::clone(&self.state), update, &mut Indexes::default())
    }

    fn swap_with_behind(&mut self) {
        let held = (Arc::clone(&self.state), std::mem::take(&mut self.indexes), Vec::new());
        if let Some((old, mut indexes, missed)) = self.behind.replace(held)
            && let Some(mut state) = Arc::into_inner(old)
            && missed.into_iter().all(|update| merge(&mut state, update, &mut indexes).is_ok())
        {
            (self.state, self.indexes) = (Arc::new(state), indexes);
        }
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
        merge(Arc::make_mut(&mut self.state), update, &mut Indexes::default())
    }
}

#[inline]
fn merge<S: State>(state: &mut S, update: S::Update, indexes: &mut Indexes) -> Result<()> {
    let panicked = |reason| MergeError { field: "a field with its own reducer", reason };
    catch_panic(|| state.merge_indexed(update, indexes))
        .map_err(panicked)
        .flatten()
        .map_err(Error::Merge)
}
