//! Watching a run as it goes.

use std::{
    any::Any,
    pin::Pin,
    sync::{
        Arc, Mutex,
        atomic::{AtomicU64, Ordering},
    },
    task::{Context, Poll, ready},
};

use futures_core::{Stream, future::BoxFuture};
use serde::Serialize;
use serde_json::Value;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore, mpsc},
    task::JoinHandle,
};

use crate::{Error, Graph, Snapshot, engine::joined, error::Result, graph::UpdateOf, lock};

/// Unread events at which the run waits for its reader.
const MAX_UNREAD_EVENTS: usize = 1024;
/// Unread emitted values at which further ones are dropped: `emit` cannot wait.
const MAX_UNREAD_VALUES: usize = 65_536;

/// Something that happened in a run.
#[derive(Debug, Clone)]
#[non_exhaustive]
pub enum Event<G: Graph> {
    /// The input, approval or answer is stored. Whatever happens next, `recover` acts on it.
    Accepted {
        /// The thread's step.
        step: u64,
    },
    /// A node of this graph did something.
    Node {
        /// The node.
        node: G,
        /// Its item, in a `for` block.
        item: Option<usize>,
        /// What it did.
        activity: Activity<UpdateOf<G>>,
    },
    /// A node of a child graph did something.
    Child {
        /// The key of each `call` on the way down to it.
        calls: Arc<[String]>,
        /// The child graph's name.
        graph: &'static str,
        /// The node's name.
        node: &'static str,
        /// Its item, in a `for` block.
        item: Option<usize>,
        /// What it did, with any update as JSON.
        activity: Activity<Value>,
    },
    /// The reader fell so far behind that this many events were dropped.
    Lagged(u64),
    /// The last event of a run that leaves the thread unfinished: at a pause, a question or a deadline.
    Paused(Snapshot<G>),
    /// The last event of a run that leaves the thread finished.
    Finished(Snapshot<G>),
}

impl<G: Graph> Event<G> {
    /// The value, if this is an `emit` from any node, a child's included.
    pub fn emitted(&self) -> Option<&Value> {
        match self {
            Self::Node { activity: Activity::Emitted(value), .. }
            | Self::Child { activity: Activity::Emitted(value), .. } => Some(value),
            _ => None,
        }
    }
}

/// What a node did. `U` is its graph's update.
#[derive(Debug, Clone, PartialEq, Serialize)]
#[serde(tag = "kind", content = "value", rename_all = "snake_case")]
#[non_exhaustive]
pub enum Activity<U> {
    /// It began, or began again after a wait or a failure.
    Started,
    /// It called [`Context::emit`](crate::Context::emit).
    Emitted(Value),
    /// An attempt failed with this error, and another follows.
    Retrying(String),
    /// Its last attempt failed with this error. If it has a fallback, an update follows.
    Failed(String),
    /// It finished, and its update is stored.
    Updated(U),
    /// It finished, and the item for the next stage is stored.
    Forwarded,
}

impl<U> Activity<U> {
    pub(crate) fn map<V>(self, convert: impl FnOnce(U) -> V) -> Activity<V> {
        match self {
            Self::Started => Activity::Started,
            Self::Emitted(value) => Activity::Emitted(value),
            Self::Retrying(error) => Activity::Retrying(error),
            Self::Failed(error) => Activity::Failed(error),
            Self::Updated(update) => Activity::Updated(convert(update)),
            Self::Forwarded => Activity::Forwarded,
        }
    }
}

/// An event on its way from code that does not know the outermost graph's type.
pub(crate) enum Report {
    Accepted(u64),
    Node(usize, Option<usize>, Activity<Box<dyn Any + Send>>),
    Child {
        calls: Arc<[String]>,
        graph: &'static str,
        node: &'static str,
        item: Option<usize>,
        activity: Activity<Value>,
    },
}

/// The run's end of a stream.
pub(crate) struct Reporter {
    queue: mpsc::UnboundedSender<(Report, OwnedSemaphorePermit)>,
    event_room: Arc<Semaphore>,
    value_room: Arc<Semaphore>,
    dropped: Arc<AtomicU64>,
}

impl Reporter {
    pub(crate) async fn send(&self, report: Report) {
        if let Ok(room) = Arc::clone(&self.event_room).acquire_owned().await {
            let _ = self.queue.send((report, room));
        }
    }

    pub(crate) fn send_or_drop(&self, report: Report) {
        match Arc::clone(&self.value_room).try_acquire_owned() {
            Ok(room) => drop(self.queue.send((report, room))),
            Err(_) => drop(self.dropped.fetch_add(1, Ordering::Relaxed)),
        }
    }
}

type SharedRun<G> = Arc<Mutex<Option<BoxFuture<'static, Result<Snapshot<G>>>>>>;

/// A run as a [`Stream`] of [`Event`]s. It ends with `Paused`, `Finished` or an error.
///
/// The run starts at the first poll and goes on while the reader is busy, until 1,024 events are
/// unread. Dropping the stream stops the run and leaves the thread recoverable.
#[must_use = "a run does nothing until its stream is read"]
pub struct Events<G: Graph> {
    run: SharedRun<G>,
    phase: Phase<G>,
    queue: mpsc::UnboundedReceiver<(Report, OwnedSemaphorePermit)>,
    dropped: Arc<AtomicU64>,
}

enum Phase<G: Graph> {
    Unstarted,
    Running(JoinHandle<Result<Snapshot<G>>>),
    /// The result, until the reader has taken it.
    Ended(Option<Box<Result<Snapshot<G>>>>),
}

impl<G: Graph> Events<G> {
    pub(crate) fn new(
        run: impl FnOnce(Reporter) -> BoxFuture<'static, Result<Snapshot<G>>>,
    ) -> Self {
        let (sender, queue) = mpsc::unbounded_channel();
        let dropped = Arc::new(AtomicU64::new(0));
        let reporter = Reporter {
            queue: sender,
            event_room: Arc::new(Semaphore::new(MAX_UNREAD_EVENTS)),
            value_room: Arc::new(Semaphore::new(MAX_UNREAD_VALUES)),
            dropped: Arc::clone(&dropped),
        };
        Self {
            run: Arc::new(Mutex::new(Some(run(reporter)))),
            phase: Phase::Unstarted,
            queue,
            dropped,
        }
    }

    /// The next event, with no need for a `StreamExt` trait.
    pub async fn next(&mut self) -> Option<Result<Event<G>>> {
        std::future::poll_fn(|cx| Pin::new(&mut *self).poll_next(cx)).await
    }

    fn typed(report: Report) -> Event<G> {
        match report {
            Report::Accepted(step) => Event::Accepted { step },
            Report::Node(node, item, activity) => Event::Node {
                node: G::NODES[node],
                item,
                activity: activity.map(|update| {
                    *update.downcast().expect("the outermost graph reports its own updates")
                }),
            },
            Report::Child { calls, graph, node, item, activity } => {
                Event::Child { calls, graph, node, item, activity }
            }
        }
    }
}

impl<G: Graph> Stream for Events<G> {
    type Item = Result<Event<G>>;

    fn poll_next(self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Option<Self::Item>> {
        let this = self.get_mut();
        loop {
            if let dropped @ 1.. = this.dropped.swap(0, Ordering::Relaxed) {
                return Poll::Ready(Some(Ok(Event::Lagged(dropped))));
            }
            match &mut this.phase {
                Phase::Unstarted => {
                    let run = Arc::clone(&this.run);
                    this.phase = Phase::Running(tokio::spawn(std::future::poll_fn(move |cx| {
                        lock(&run)
                            .as_mut()
                            .map_or(Poll::Ready(Err(Error::Cancelled)), |run| run.as_mut().poll(cx))
                    })));
                }
                Phase::Running(task) => {
                    if let Poll::Ready(Some((report, _room))) = this.queue.poll_recv(cx) {
                        return Poll::Ready(Some(Ok(Self::typed(report))));
                    }
                    let result = joined(ready!(Pin::new(task).poll(cx))).flatten();
                    this.phase = Phase::Ended(Some(Box::new(result)));
                }
                Phase::Ended(result) => {
                    if let Ok((report, _room)) = this.queue.try_recv() {
                        return Poll::Ready(Some(Ok(Self::typed(report))));
                    }
                    let last = |end: Snapshot<G>| {
                        if end.status.is_finished() {
                            Event::Finished(end)
                        } else {
                            Event::Paused(end)
                        }
                    };
                    return Poll::Ready(result.take().map(|result| result.map(last)));
                }
            }
        }
    }
}

impl<G: Graph> Drop for Events<G> {
    fn drop(&mut self) {
        // Dropped here and not left to the scheduler, so that the thread is free for the next call.
        let run = lock(&self.run).take();
        drop(run);
        if let Phase::Running(task) = &self.phase {
            task.abort();
        }
    }
}
