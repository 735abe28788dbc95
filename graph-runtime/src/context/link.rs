//! How a node reaches the run that it is part of.

use std::{
    any::Any,
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
};

use serde::Serialize;
use serde_json::Value;
use tokio::sync::{mpsc, oneshot};

use crate::{
    Store,
    events::{Activity, Report, Reporter},
    graph::Shape,
    record::Record,
    store::Writer,
};

/// A record for the engine to store. Only the engine writes, which keeps the log in one order
/// and lets many tasks share one sync.
pub(crate) struct Letter {
    pub(crate) record: Vec<u8>,
    /// Told when the record is durable.
    pub(crate) receipt: Option<oneshot::Sender<()>>,
}

#[derive(Clone)]
pub(crate) struct Outbox(mpsc::UnboundedSender<Letter>);

impl Outbox {
    pub(crate) fn new() -> (Self, mpsc::UnboundedReceiver<Letter>) {
        let (sender, receiver) = mpsc::unbounded_channel();
        (Self(sender), receiver)
    }

    /// Hands the record over now. The future says whether it was stored.
    pub(crate) fn send(&self, record: &Record<'_>) -> oneshot::Receiver<()> {
        let (receipt, stored) = oneshot::channel();
        let _ = self.0.send(Letter { record: record.to_bytes(), receipt: Some(receipt) });
        stored
    }

    /// Hands the record over, and does not wait for it to be stored.
    pub(crate) fn post(&self, record: &Record<'_>) {
        let _ = self.0.send(Letter { record: record.to_bytes(), receipt: None });
    }
}

/// What every graph of one run shares, children included.
pub(crate) struct Root {
    pub(crate) thread: Arc<str>,
    /// Weak, like `writer`, so that an aborted task that is yet to be dropped holds nothing open.
    pub(crate) store: Weak<dyn Store>,
    pub(crate) writer: Option<Weak<dyn Writer>>,
    pub(crate) outbox: Outbox,
    pub(crate) reporter: Option<Reporter>,
    pub(crate) meters: Mutex<BTreeMap<String, u64>>,
    pub(crate) rehearsal: Option<Rehearsal>,
}

/// What stands in for the runner under [`Context::test`](crate::Context::test).
pub(crate) struct Rehearsal {
    pub(crate) _store: Arc<dyn Store>,
    /// By key.
    pub(crate) answers: Mutex<BTreeMap<String, Value>>,
    pub(crate) emitted: Mutex<Vec<Value>>,
}

/// What the nodes of one graph share: the thread's own graph, or one call of a child.
pub(crate) struct Link {
    pub(crate) root: Arc<Root>,
    pub(crate) outbox: Outbox,
    pub(crate) shape: &'static Shape,
    /// Tells this graph's ids and keys from those of any other thread or call.
    pub(crate) scope: String,
    /// The key of each `call` on the way down here.
    pub(crate) calls: Arc<[String]>,
    /// A caller has a `#[timeout]`, which waiting for a slow reader would use up.
    pub(crate) is_timed: bool,
}

impl Link {
    pub(crate) fn is_watched(&self) -> bool {
        self.root.reporter.is_some()
    }

    /// Tells whoever streams the run. `activity` is not even made if nobody does.
    pub(crate) async fn report<U>(
        &self,
        node: usize,
        item: Option<usize>,
        activity: impl FnOnce() -> Activity<U>,
    ) where
        U: Serialize + Send + 'static,
    {
        if let Some(reporter) = &self.root.reporter {
            let report = self.to_report(node, item, activity());
            if self.is_timed {
                return reporter.send_or_drop(report);
            }
            // Boxed, so that this rare path does not swell the future of every task.
            Box::pin(reporter.send(report)).await;
        }
    }

    pub(crate) fn to_report<U>(
        &self,
        node: usize,
        item: Option<usize>,
        activity: Activity<U>,
    ) -> Report
    where
        U: Serialize + Send + 'static,
    {
        if self.calls.is_empty() {
            return Report::Node(
                node,
                item,
                activity.map(|update| Box::new(update) as Box<dyn Any + Send>),
            );
        }
        Report::Child {
            calls: Arc::clone(&self.calls),
            graph: self.shape.name,
            node: self.shape.nodes[node].name,
            item,
            activity: activity.map(|update| serde_json::to_value(update).unwrap_or_default()),
        }
    }
}
