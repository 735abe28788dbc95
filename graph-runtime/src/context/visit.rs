//! One visit of one node: what it has stored, what it is doing, and whether it only waits.

use std::{
    collections::{BTreeMap, BTreeSet},
    pin::pin,
    sync::{Arc, Mutex, MutexGuard},
    task::{self, Waker},
};

use super::{Answers, Link, bell::Bell};
use crate::{
    Error, NodeError, NodeResult, Question, clock, lock, progress::Journal, record::Record,
};

/// The longest key of a step, question, sleep or call.
const MAX_KEY_BYTES: usize = 1024;

pub(crate) struct Visit {
    pub(crate) link: Arc<Link>,
    pub(crate) place: Place,
    /// Those given to the thread's own task, which this visit is or descends from.
    pub(crate) answers: Option<Arc<Answers>>,
    /// Made on first use: most nodes never touch it.
    ledger: Mutex<Option<Box<Ledger>>>,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Place {
    pub(crate) node: usize,
    pub(crate) item: Option<usize>,
    pub(crate) arrival: u64,
    pub(crate) restarts: u64,
    pub(crate) task: usize,
    pub(crate) stage: usize,
}

#[derive(Default)]
pub(super) struct Ledger {
    pub(super) journal: Journal,
    keys: BTreeSet<String>,
    /// Rises whenever a step or a wait begins, moves or ends, and numbers them.
    serial: u64,
    /// The running steps, each with the number of waits inside it.
    steps: BTreeMap<u64, (usize, Arc<Bell>)>,
    /// The steps that enclose the code being polled.
    polling: Vec<u64>,
    waits: BTreeMap<u64, Waiting>,
    fault: Option<Error>,
    pub(super) has_timeout: bool,
}

/// What a node waits for.
#[derive(Default)]
pub(crate) struct Waiting {
    pub(crate) questions: Vec<Arc<Question>>,
    pub(crate) deadline: Option<u64>,
}

/// Whether a node that is not ready should be given more time.
pub(crate) enum Stall {
    Working,
    /// It does nothing but wait, as of this serial.
    Idle(u64),
    Faulted(Error),
}

impl Visit {
    #[inline]
    pub(crate) fn new(
        link: Arc<Link>,
        place: Place,
        journal: Option<&Journal>,
        answers: Option<Arc<Answers>>,
    ) -> Self {
        let ledger = journal
            .map(|journal| Box::new(Ledger { journal: journal.clone(), ..Ledger::default() }));
        Self { link, place, answers, ledger: Mutex::new(ledger) }
    }

    pub(super) fn with<T>(&self, change: impl FnOnce(&mut Ledger) -> T) -> T {
        change(self.ledger().get_or_insert_default())
    }

    fn ledger(&self) -> MutexGuard<'_, Option<Box<Ledger>>> {
        lock(&self.ledger)
    }

    pub(super) fn node_name(&self) -> &'static str {
        self.link.shape.nodes[self.place.node].name
    }

    /// Text that only this key of this visit has, in any thread.
    pub(super) fn path(&self, key: &str) -> String {
        let Place { arrival, task, stage, .. } = self.place;
        format!("{}/{arrival}.{task}.{stage}/{}:{key}", self.link.scope, key.len())
    }

    /// Like [`path`](Self::path), but new after `restart_step`, so that no late answer to a
    /// forgotten question is taken for an answer to a new one.
    pub(super) fn fresh_path(&self, key: &str) -> String {
        format!("{}/{}", self.place.restarts, self.path(key))
    }

    pub(crate) fn note_timeout(&self) {
        self.with(|ledger| ledger.has_timeout = true);
    }

    pub(super) fn reserve(&self, key: &str) -> NodeResult<()> {
        if key.len() > MAX_KEY_BYTES {
            return Err(NodeError::fatal(format!(
                "a key takes {} bytes, past the limit of {MAX_KEY_BYTES}",
                key.len()
            )));
        }
        if self.with(|ledger| ledger.keys.insert(key.to_owned())) {
            return Ok(());
        }
        Err(NodeError::fatal(format!(
            "the key {key:?} is used twice in one run of the node; give each step, question, sleep and call its own"
        )))
    }

    /// Lets the node try a key again after its effect has failed.
    pub(super) fn unreserve(&self, key: &str) {
        self.with(|ledger| ledger.keys.remove(key));
    }

    pub(crate) fn begin_next_attempt(&self) {
        self.with(|ledger| ledger.keys.clear());
    }

    /// Returns once the record is durable. If it cannot be, the engine is stopping this node.
    pub(crate) async fn store(&self, stored: tokio::sync::oneshot::Receiver<()>) {
        if stored.await.is_err() && self.link.root.rehearsal.is_none() {
            std::future::pending().await
        }
    }

    pub(super) async fn keep(&self, key: &str, value: &[u8]) {
        self.with(|ledger| ledger.journal.keep(key, value));
        let record =
            Record::Value { task: self.place.task, key, value: crate::record::Bytes(value) };
        self.store(self.link.outbox.send(&record)).await;
    }

    /// Ends the node in a way that its code, its retries and its fallback cannot swallow.
    pub(super) async fn fault<T>(&self, error: Error) -> NodeResult<T> {
        if self.link.root.rehearsal.is_some() {
            return Err(NodeError::fatal(error));
        }
        self.with(|ledger| _ = ledger.fault.get_or_insert(error));
        std::future::pending().await
    }

    /// Runs `work`, during which the node is not suspended unless `work` itself waits.
    pub(super) async fn busy<F: Future>(&self, work: F) -> F::Output {
        let bell = Arc::<Bell>::default();
        let waker = Waker::from(Arc::clone(&bell));
        let serial = self.with(|ledger| {
            ledger.serial += 1;
            ledger.steps.insert(ledger.serial, (0, Arc::clone(&bell)));
            ledger.serial
        });
        let _running = self.on_drop(move |ledger| _ = ledger.steps.remove(&serial));
        let mut work = pin!(work);
        std::future::poll_fn(|cx| {
            let moves = bell.answer(cx.waker());
            self.with(|ledger| {
                ledger.serial += u64::from(moves);
                ledger.polling.push(serial);
            });
            let poll = work.as_mut().poll(&mut task::Context::from_waker(&waker));
            self.with(|ledger| ledger.polling.retain(|&step| step != serial));
            poll
        })
        .await
    }

    /// Returns at the deadline, if the node has not been suspended by then.
    pub(super) async fn wait(&self, waiting: Waiting) {
        let deadline = waiting.deadline;
        let (serial, enclosing) = self.with(|ledger| {
            ledger.serial += 1;
            ledger.waits.insert(ledger.serial, waiting);
            let enclosing = ledger.polling.clone();
            ledger.count_waits(&enclosing, 1);
            (ledger.serial, enclosing)
        });
        let _waiting = self.on_drop(move |ledger| {
            ledger.waits.remove(&serial);
            ledger.count_waits(&enclosing, -1);
        });
        match deadline {
            Some(deadline) => clock::reach(deadline).await,
            None => std::future::pending().await,
        }
    }

    pub(crate) fn stall(&self, supervisor: &Waker) -> Stall {
        let is_held_up =
            |(waits, bell): &(_, Arc<Bell>)| *waits > 0 || bell.is_unanswered(supervisor);
        let mut ledger = self.ledger();
        let Some(ledger) = ledger.as_mut() else { return Stall::Working };
        if let Some(error) = ledger.fault.take() {
            Stall::Faulted(error)
        } else if !ledger.waits.is_empty() && ledger.steps.values().all(is_held_up) {
            Stall::Idle(ledger.serial)
        } else {
            Stall::Working
        }
    }

    /// All that the node waits for.
    pub(crate) fn waiting(&self) -> Waiting {
        self.with(|ledger| Waiting {
            questions: ledger.waits.values().flat_map(|wait| &wait.questions).cloned().collect(),
            deadline: ledger.waits.values().filter_map(|wait| wait.deadline).min(),
        })
    }

    fn on_drop<F: FnMut(&mut Ledger)>(&self, undo: F) -> OnDrop<'_, F> {
        OnDrop(self, undo)
    }
}

impl Ledger {
    fn count_waits(&mut self, steps: &[u64], change: isize) {
        for step in steps {
            self.steps
                .entry(*step)
                .and_modify(|(waits, _)| *waits = waits.saturating_add_signed(change));
        }
    }
}

struct OnDrop<'a, F: FnMut(&mut Ledger)>(&'a Visit, F);

impl<F: FnMut(&mut Ledger)> Drop for OnDrop<'_, F> {
    fn drop(&mut self) {
        self.0.with(|ledger| {
            ledger.serial += 1;
            (self.1)(ledger);
        });
    }
}
