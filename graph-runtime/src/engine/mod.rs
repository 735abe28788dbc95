//! The loop that runs a graph: run the position, merge, route, commit.

mod attempt;
mod block;
mod commands;
mod commit;
mod route;
mod task;

use std::{
    collections::HashSet,
    pin::{Pin, pin},
    sync::Arc,
    task::Poll,
};

use attempt::{Outcome, perform};
pub(crate) use commit::{Sink, summarize};
pub(crate) use task::joined;
use task::perform_owned;
use tokio::{
    sync::{mpsc, oneshot},
    task::JoinSet,
};
use tracing::Instrument;

use crate::{
    Context, Error, Graph, Status, clock, codec,
    context::{Answers, Handles, Letter, Link, Place, Visit, Waiting},
    error::Result,
    events::Activity,
    graph::{Output, UpdateOf},
    progress::{Live, Position},
    record::{Asked, Bytes, Cause, Record},
    store::Records,
};

/// A child is polled from inside its caller. Past this depth its nodes get a stack of their own.
const DEEPEST_INLINE_CALL: usize = 2;

pub(crate) type StopWhen = Box<dyn Fn() -> bool + Send + Sync>;

/// One run of one graph, which is the thread's own or a child's.
pub(crate) struct Engine<'a, G: Graph> {
    pub(crate) live: Live<G>,
    /// Absent only for calls that follow no edge and run no node.
    deps: Option<Arc<G::Deps>>,
    pub(crate) stop_when: Option<StopWhen>,
    link: Arc<Link>,
    /// Those of the last node's context, which spare the next one four atomic operations.
    spare_handles: Option<Handles<G::Deps>>,
    inbox: mpsc::UnboundedReceiver<Letter>,
    pub(crate) sink: Sink<'a>,
    /// Applied to `live`, and not stored yet.
    pending: Records,
    receipts: Vec<oneshot::Sender<()>>,
    /// The encoded update of the step being taken.
    update_bytes: Vec<u8>,
    /// An answer that its node has yet to take.
    offer: Option<Offer>,
    /// The caller wants the answer stored and nothing more.
    stop_once_answered: bool,
    /// What the caller brought is yet to be reported as stored.
    announce_acceptance: bool,
    /// A merge failed half way, so `live` no longer matches the store.
    tainted: bool,
}

struct Offer {
    task: usize,
    id: Arc<str>,
    value: Arc<[u8]>,
}

impl<'a, G: Graph> Engine<'a, G> {
    pub(crate) fn new(
        live: Live<G>,
        deps: Option<Arc<G::Deps>>,
        link: Link,
        inbox: mpsc::UnboundedReceiver<Letter>,
        sink: Sink<'a>,
    ) -> Self {
        Self {
            live,
            deps,
            stop_when: None,
            link: Arc::new(link),
            spare_handles: None,
            inbox,
            sink,
            pending: Records::default(),
            receipts: Vec::new(),
            update_bytes: Vec::new(),
            offer: None,
            stop_once_answered: false,
            announce_acceptance: true,
            tainted: false,
        }
    }

    /// Runs until the thread ends, waits or fails.
    pub(crate) async fn drive(&mut self) -> Result<()> {
        while (self.live.progress.status() == Status::Running || self.offer.is_some())
            && !self.has_stopped()
        {
            // Nodes that never wait must still let timeouts and other threads run.
            tokio::task::coop::consume_budget().await;
            if self.offer.is_none() && self.stop_when.as_ref().is_some_and(|stop| stop()) {
                break;
            }
            match &self.live.progress.position {
                Position::Node(name, _) => self.run_node(name.require()?).await?,
                Position::Block(block) => Box::pin(self.run_block(block.require()?)).await?,
                Position::Edge => {
                    let last =
                        self.live.progress.last.as_ref().map(|last| last.require()).transpose()?;
                    self.update_bytes.clear();
                    self.leave(Cause::Route, last, None).await?;
                }
                Position::End | Position::Cancelled => break,
            }
        }
        Ok(())
    }

    fn deps(&self) -> &Arc<G::Deps> {
        self.deps.as_ref().expect("a call that needs services is refused without them")
    }

    fn has_stopped(&self) -> bool {
        self.stop_once_answered && self.offer.is_none()
    }

    /// Runs a node outside any block.
    async fn run_node(&mut self, node: G) -> Result<()> {
        let handles = self.spare_handles.take().unwrap_or_else(|| self.handles());
        let cx = self.context(handles, node, 0, None);
        let state = Arc::clone(&self.live.copies.state);
        let outcome = if self.link.calls.len() <= DEEPEST_INLINE_CALL {
            let outcome = self.attend(pin!(perform(node, &state, &cx, &[]))).await?;
            // Or the merge would have to copy it.
            drop(state);
            self.spare_handles = Some(cx.into_handles());
            outcome
        } else {
            let mut task = JoinSet::new();
            task.spawn(perform_owned(node, state, cx, Vec::new()).in_current_span());
            self.attend(pin!(task.join_next())).await?.flatten().map(joined).transpose()?
        };
        let Some(outcome) = outcome else { return Ok(()) };
        self.read_inbox()?;
        self.settle_offer(0, &outcome)?;
        match outcome {
            Outcome::Produced(Output::Update(update), error) => {
                let watched = self.link.is_watched().then(|| update.clone());
                if let Err(error) = self.absorb(update, node.name()) {
                    return self.fail(Some(0), Some(node), error).await;
                }
                let routed = self.leave(Cause::Node, Some(node), error.as_deref()).await;
                if let Some(update) = watched.filter(|_| self.pending.is_empty()) {
                    self.link.report(node.index(), None, || Activity::Updated(update)).await;
                }
                routed
            }
            Outcome::Produced(Output::Item(_), _) => unreachable!("only a stage gives an item"),
            Outcome::Waiting(waiting) => {
                self.record_wait(0, &waiting)?;
                self.commit().await
            }
            Outcome::Failed(error) => self.fail(Some(0), Some(node), error).await,
        }
    }

    /// Polls the node, and stores what it asks to have stored. `None` if the run stops meanwhile.
    async fn attend<F: Future>(&mut self, mut work: Pin<&mut F>) -> Result<Option<F::Output>> {
        loop {
            let next = std::future::poll_fn(|cx| match work.as_mut().poll(cx) {
                Poll::Ready(outcome) => Poll::Ready(Ok(outcome)),
                Poll::Pending => self.inbox.poll_recv(cx).map(Err),
            });
            match next.await {
                Ok(outcome) => return Ok(Some(outcome)),
                Err(letter) => self.open(letter)?,
            }
            self.commit().await?;
            if self.has_stopped() {
                return Ok(None);
            }
        }
    }

    fn handles(&self) -> Handles<G::Deps> {
        (Arc::clone(self.deps()), Arc::clone(&self.link))
    }

    #[inline]
    fn context(
        &self,
        (deps, link): Handles<G::Deps>,
        node: G,
        task: usize,
        item: Option<usize>,
    ) -> Context<G::Deps> {
        let progress = &self.live.progress;
        let stored = progress.work.tasks().get(task);
        let journal = stored.and_then(|stored| stored.journal.as_deref());
        let stage = stored.map_or(0, |stored| stored.stage);
        let (arrival, restarts) = (progress.arrival, progress.restarts);
        let place = Place { node: node.index(), item, arrival, restarts, task, stage };
        let offer = self.offer.as_ref().filter(|offer| offer.task == task);
        let answers = match &self.sink {
            Sink::Parent { visit, .. } => visit.answers.clone(),
            Sink::Store { .. } if journal.is_none() && offer.is_none() => None,
            Sink::Store { .. } => Some(Arc::new(Answers::new(
                journal.map(|journal| journal.answers.clone()).unwrap_or_default(),
                offer.map(|offer| (Arc::clone(&offer.id), Arc::clone(&offer.value))),
            ))),
        };
        Context::new(deps, Visit::new(link, place, journal, answers))
    }

    /// Deals with an offer that its task has not taken by the time it stops.
    #[inline]
    fn settle_offer<T>(&mut self, task: usize, outcome: &Outcome<T>) -> Result<()> {
        let Some(offer) = self.offer.take_if(|offer| offer.task == task) else { return Ok(()) };
        match outcome {
            // The question stays open, and the caller gets the error.
            Outcome::Failed(_) => {
                self.announce_acceptance = false;
                Ok(())
            }
            // The node went another way this time. The answer is kept in case it comes back.
            _ => self.record(&Record::Answer {
                at: clock::now_ms(),
                id: &offer.id,
                value: Bytes(&offer.value),
            }),
        }
    }

    /// Encodes an update into `update_bytes`, and merges what a reload would read from them.
    #[inline]
    fn absorb(&mut self, mut update: UpdateOf<G>, author: &str) -> Result<()> {
        codec::round_trip_update(&mut update, &mut self.update_bytes).map_err(|error| {
            Error::unstorable(format_args!("the update from `{author}`"), error)
        })?;
        self.merge(update)
    }

    #[inline]
    fn merge(&mut self, update: UpdateOf<G>) -> Result<()> {
        self.live.copies.merge(update).inspect_err(|_| self.tainted = true)
    }

    fn record_wait(&mut self, task: usize, waiting: &Waiting) -> Result<()> {
        let before = self.live.progress.work.questions.of(task).to_vec();
        let by_id: std::collections::HashMap<_, _> =
            before.iter().map(|open| (open.id.as_str(), open)).collect();
        let (same, new): (Vec<_>, Vec<_>) = waiting
            .questions
            .iter()
            .partition(|&question| by_id.get(question.id.as_str()) == Some(&question));
        let same: HashSet<_> = same.iter().map(|question| question.id.as_str()).collect();
        let prompts: Result<Vec<_>, _> =
            new.iter().map(|question| codec::encode(&question.prompt)).collect();
        let prompts = prompts.map_err(|error| Error::unstorable("a prompt", error))?;
        let opened = new.iter().zip(&prompts).map(|(question, prompt)| Asked {
            id: &question.id,
            key: &question.key,
            node: &question.node,
            item: question.item,
            deadline: question.deadline.map(clock::millis),
            prompt: Bytes(prompt),
        });
        let closed =
            before.iter().map(|open| open.id.as_str()).filter(|id| !same.contains(id)).collect();
        self.record(&Record::Wait {
            at: clock::now_ms(),
            task,
            opened: opened.collect(),
            closed,
            deadline: waiting.deadline,
        })
    }

    /// Stores a failure, and gives it back as the run's result.
    async fn fail(&mut self, task: Option<usize>, node: Option<G>, error: Error) -> Result<()> {
        let error = self.record_failure(task, node, error)?;
        self.commit().await.and(Err(error))
    }

    /// A refused answer is the caller's failure and not the thread's: it is `Err`, and not recorded.
    fn record_failure(
        &mut self,
        task: Option<usize>,
        node: Option<G>,
        error: Error,
    ) -> Result<Error> {
        if matches!(error, Error::BadAnswer { .. }) {
            return Err(error);
        }
        tracing::warn!(%error, "failed");
        self.record(&Record::Fail {
            at: clock::now_ms(),
            task,
            node: node.map(G::name),
            error: &error.summary(),
        })?;
        Ok(error)
    }
}
