//! One conversation, job or request on its way through a graph.

mod cache;
mod claim;
mod history;
mod past;
mod run;
mod snapshot;

use std::sync::Arc;

pub(crate) use cache::Cache;
pub(crate) use claim::{check_id, read_log};
pub use history::{Step, StepKind};
use run::Command;
pub use run::Run;
use serde::Serialize;
pub use snapshot::Snapshot;

use crate::{Graph, Runner, error::Result, graph::UpdateOf, lock, store::ClaimMode};

/// A handle to one thread. It is cheap to clone, and holds no claim between calls.
///
/// A thread has one writer: a call that would change it while a run is active is refused with
/// [`Error::Busy`](crate::Error::Busy). A refused call changes nothing.
pub struct Thread<G: Graph> {
    runner: Runner<G>,
    id: Arc<str>,
    seen_step: Option<u64>,
}

impl<G: Graph> Thread<G> {
    pub(crate) fn new(runner: Runner<G>, id: Arc<str>) -> Self {
        Self { runner, id, seen_step: None }
    }

    /// The thread's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// A handle whose calls use these services, such as one user's token, and not the runner's.
    #[must_use]
    pub fn with_deps(&self, deps: G::Deps) -> Self {
        self.with_shared_deps(Arc::new(deps))
    }

    /// Like [`with_deps`](Self::with_deps), for services that several threads use.
    #[must_use]
    pub fn with_shared_deps(&self, deps: Arc<G::Deps>) -> Self {
        let mut thread = self.clone();
        thread.runner.deps = Some(deps);
        thread
    }

    /// A handle whose changes are refused unless the thread is still at this [`Snapshot::step`],
    /// so that nobody approves a draft they have not seen. A thread that does not exist is at step 0.
    #[must_use]
    pub fn at_step(&self, step: u64) -> Self {
        Self { seen_step: Some(step), ..self.clone() }
    }

    /// Merges `input` and runs from `START`. On a finished or cancelled thread this is the next
    /// turn, which keeps the state except for its `#[reset]` fields. An unfinished one refuses.
    pub fn invoke(&self, input: UpdateOf<G>) -> Run<G> {
        Run::new(self, Command::Invoke(input))
    }

    /// Passes the `#[pause]` that the thread waits at, and runs on.
    pub fn resume(&self) -> Run<G> {
        self.resume_with(Default::default())
    }

    /// Commits `update` and the passing of the pause together, and runs on.
    pub fn resume_with(&self, update: UpdateOf<G>) -> Run<G> {
        Run::new(self, Command::Resume(update))
    }

    /// Goes on after a crash, a failure or a deadline. It never passes a pause, and with nothing
    /// to do it changes nothing, so it is safe to call on any thread.
    pub fn recover(&self) -> Run<G> {
        Run::new(self, Command::Recover)
    }

    /// Answers one of [`Snapshot::questions`], and runs what waited for it.
    ///
    /// Only the node knows the type that it asked for, so it runs up to its `ask` before the
    /// answer is accepted or refused.
    pub fn answer(&self, question: &str, answer: impl Serialize) -> Run<G> {
        Run::new(self, Command::Answer(question.to_owned(), serde_json::to_value(answer)))
    }

    /// Merges `update` through the reducers, and runs nothing.
    ///
    /// The position, open questions and stored work stay, with one exception: between a pause and
    /// the end of the node that it approves, the thread goes back to the pause.
    pub fn update(&self, update: UpdateOf<G>) -> Run<G> {
        Run::new(self, Command::Edit(update))
    }

    /// Forgets the values, answers, items and results stored for the current position. It runs
    /// nothing: `recover` then starts the position afresh.
    pub fn restart_step(&self) -> Run<G> {
        Run::new(self, Command::Restart)
    }

    /// Stops any run and gives up the position. The state stays, and `invoke` starts a new turn.
    pub fn cancel(&self) -> Run<G> {
        Run::new(self, Command::Cancel)
    }

    /// Stops any run and removes the thread with its whole history. An unknown one is left at that.
    pub async fn delete(&self) -> Result<()> {
        let (claim, head) = self.claim(ClaimMode::TakeOver).await?;
        lock(&self.runner.cache).take(&self.id);
        let deleted =
            async { if head.is_some() { Ok(claim.writer().delete().await?) } else { Ok(()) } };
        let deleted = deleted.await;
        claim.release(deleted).await
    }
}

impl<G: Graph> Clone for Thread<G> {
    fn clone(&self) -> Self {
        Self { runner: self.runner.clone(), id: Arc::clone(&self.id), seen_step: self.seen_step }
    }
}

impl<G: Graph> std::fmt::Debug for Thread<G> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Thread").field(&self.id).finish()
    }
}
