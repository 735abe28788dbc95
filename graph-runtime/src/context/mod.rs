//! What a node can reach besides the state.

mod ask;
mod bell;
mod call;
mod link;
mod rehearsal;
mod visit;

use std::sync::Arc;

pub(crate) use ask::Answers;
pub(crate) use link::{Letter, Link, Outbox, Root};
use serde::{Serialize, de::DeserializeOwned};
pub(crate) use visit::{Place, Stall, Visit, Waiting};

use crate::{
    Error, Memory, NodeError, NodeResult, codec, events::Activity, lock, progress::add_to_meter,
    record::Record,
};

/// A node's services, and its link to the run.
///
/// A node runs at least once, and from its top each time: after a retry, an answer or a crash.
/// What must not happen twice goes inside [`step`](Self::step).
///
/// Keys belong to one visit of one node, and to one item. Nothing matches by position, so steps
/// may run in any order or at once. A key used twice in one run of a node is an error.
pub struct Context<D = ()> {
    deps: Arc<D>,
    pub(crate) visit: Visit,
}

/// What every context of one run of a graph shares.
pub(crate) type Handles<D> = (Arc<D>, Arc<Link>);

impl<D> Context<D> {
    pub(crate) fn new(deps: Arc<D>, visit: Visit) -> Self {
        Self { deps, visit }
    }

    pub(crate) fn into_handles(self) -> Handles<D> {
        (self.deps, self.visit.link)
    }

    /// The graph's services. They are never stored.
    pub fn deps(&self) -> &D {
        &self.deps
    }

    /// The same services as a handle, to pass to [`call`](Self::call).
    pub fn shared_deps(&self) -> Arc<D> {
        Arc::clone(&self.deps)
    }

    /// The id of the thread that this run belongs to.
    pub fn thread_id(&self) -> &str {
        &self.visit.link.root.thread
    }

    /// Runs an effect and stores its value. Once it is stored the effect never runs again in this
    /// visit, and the value comes back instead. An error is not stored.
    ///
    /// A crash between the effect and the write runs it again: where that matters, give the other
    /// side an [`idempotency_key`](Self::idempotency_key).
    ///
    /// ```
    /// # use graph_runtime::prelude::*;
    /// # async fn charge(_key: String) -> NodeResult<u64> { Ok(7) }
    /// # async fn node(cx: &Context) -> NodeResult<()> {
    /// let receipt = cx.step("charge", charge(cx.idempotency_key("charge"))).await?;
    /// # Ok(()) }
    /// ```
    pub async fn step<T>(
        &self,
        key: impl AsRef<str>,
        effect: impl Future<Output = NodeResult<T>>,
    ) -> NodeResult<T>
    where
        T: Serialize + DeserializeOwned,
    {
        let (visit, key) = (&self.visit, key.as_ref());
        visit.reserve(key)?;
        if let Some(value) = visit.recall(key).await? {
            return Ok(value);
        }
        let run_and_keep = async {
            let mut bytes = Vec::new();
            let value = codec::round_trip(&effect.await?, &mut bytes).map_err(|error| {
                NodeError::fatal(Error::unstorable(
                    format_args!("the value of step {key:?}"),
                    error,
                ))
            })?;
            visit.keep(key, &bytes).await;
            Ok(value)
        };
        visit.busy(run_and_keep).await.inspect_err(|_| visit.unreserve(key))
    }

    /// 40 hexadecimal digits that are the same on every run of this visit, and different for
    /// another key, item, visit, fork or thread.
    pub fn idempotency_key(&self, key: impl AsRef<str>) -> String {
        digest(&self.visit.path(key.as_ref()))
    }

    /// The values that all threads of the store share.
    pub fn memory(&self) -> Memory {
        Memory::new(self.visit.link.root.store.upgrade())
    }

    /// Sends a token or a progress report, as JSON, to whoever streams the run. It is not stored,
    /// and if nobody streams the run it is not even serialized.
    pub fn emit(&self, value: impl Serialize) {
        let Visit { link, place, .. } = &self.visit;
        let json = || {
            serde_json::to_value(&value)
                .unwrap_or_else(|error| format!("cannot emit: {error}").into())
        };
        if let Some(reporter) = &link.root.reporter {
            reporter.send_or_drop(link.to_report(
                place.node,
                place.item,
                Activity::<()>::Emitted(json()),
            ));
        } else if let Some(rehearsal) = &link.root.rehearsal {
            lock(&rehearsal.emitted).push(json());
        }
    }

    /// Adds to one of the thread's meters, such as tokens or cost.
    ///
    /// The amount is stored, and shows in the step's history, whether or not the node succeeds.
    pub fn meter(&self, name: &str, amount: u64) {
        let root = &self.visit.link.root;
        add_to_meter(&mut lock(&root.meters), name, amount);
        root.outbox.post(&Record::Meter { name, amount });
    }

    /// A meter's total over the thread's whole life, its children and its running tasks included.
    pub fn metered(&self, name: &str) -> u64 {
        lock(&self.visit.link.root.meters).get(name).copied().unwrap_or(0)
    }
}

impl Visit {
    /// The value stored under `key`, if there is one.
    async fn recall<T: DeserializeOwned>(&self, key: &str) -> NodeResult<Option<T>> {
        let Some(bytes) = self.with(|ledger| ledger.journal.values.get(key).cloned()) else {
            return Ok(None);
        };
        let error = match codec::decode(&bytes) {
            Ok(value) => return Ok(Some(value)),
            Err(error) => error,
        };
        self.fault(self.retyped("value", key, error)).await
    }

    fn retyped(&self, what: &str, key: &str, reason: impl std::fmt::Display) -> Error {
        Error::Changed(format!(
            "the {what} that `{}` stored under {key:?} is of another type ({reason}); `restart_step` forgets it",
            self.node_name()
        ))
    }
}

fn digest(text: &str) -> String {
    sha1_smol::Sha1::from(text).digest().to_string()
}
