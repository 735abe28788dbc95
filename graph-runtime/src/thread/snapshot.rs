//! A thread at one moment.

use std::{collections::BTreeMap, sync::Arc, time::SystemTime};

use super::{Thread, read_log};
use crate::{
    Graph, Questions, Status, clock,
    error::Result,
    lock,
    progress::{Live, Name, Position},
    record::Gate,
};

/// A thread at one moment.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Snapshot<G: Graph> {
    /// The state. It is shared with the runner, so a snapshot costs the same however large it is.
    pub state: Arc<G::State>,
    /// Where the thread stands.
    pub status: Status,
    /// The node that runs next, or the first node of the block.
    pub next: Option<G>,
    /// Whether `next` is a `#[pause]` that waits for `resume`.
    pub at_pause: bool,
    /// The latest node or block to finish in this turn.
    pub last: Option<G>,
    /// The number of the latest step. Give it to [`Thread::at_step`] to act on what you saw.
    pub step: u64,
    /// The questions that wait for `answer`.
    pub questions: Questions,
    /// The earliest deadline of a `sleep` or an `ask_within`.
    pub deadline: Option<SystemTime>,
    /// The node whose `#[max_visits]` turned the thread away, until it runs again or a new turn starts.
    pub limit_hit: Option<G>,
    /// What failed, until `recover` tries again.
    pub error: Option<String>,
    /// The total of each [`Context::meter`](crate::Context::meter).
    pub meters: BTreeMap<String, u64>,
}

impl<G: Graph> Snapshot<G> {
    pub(super) fn of(live: &Live<G>) -> Self {
        let progress = &live.progress;
        Self {
            state: Arc::clone(&live.copies.state),
            status: progress.status(),
            next: progress.position.node(),
            at_pause: matches!(progress.position, Position::Node(_, Gate::Held)),
            last: progress.last.as_ref().and_then(Name::known),
            step: progress.step,
            questions: progress.work.questions.all().clone(),
            deadline: progress.work.next_deadline().map(clock::system_time),
            limit_hit: progress.limit_hit,
            error: progress.error().map(str::to_owned),
            meters: progress.meters.clone(),
        }
    }

    /// The state by value, cloned if it is still shared.
    pub fn into_state(self) -> G::State {
        Arc::unwrap_or_clone(self.state)
    }
}

impl<G: Graph> Thread<G> {
    /// The thread as last committed. It can be read while a run is active.
    pub async fn snapshot(&self) -> Result<Snapshot<G>> {
        read_log(&*self.runner.store, &self.id, |info| async move {
            Self::check_graph(&info.head)?;
            let checked =
                |live: &Live<G>| live.progress.check_position().map(|()| Snapshot::of(live));
            if let Some(snapshot) = lock(&self.runner.cache).get(&self.id, &info.head).map(checked)
            {
                return snapshot;
            }
            let live = self.load(&info.head).await?;
            let snapshot = checked(&live);
            if !info.active {
                lock(&self.runner.cache).put(&self.id, info.head, live);
            }
            snapshot
        })
        .await
    }
}
