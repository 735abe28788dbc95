//! One call that changes a thread: claim it, load it, do the work, let go.

use std::{
    pin::{Pin, pin},
    sync::{Arc, Mutex},
    task::{Context, Poll},
};

use futures_core::future::BoxFuture;
use serde_json::Value;
use tracing::Instrument;

use super::{Snapshot, Thread};
use crate::{
    Error, Events, Graph,
    context::{Link, Outbox, Root},
    engine::{Engine, Sink, StopWhen},
    error::Result,
    events::Reporter,
    graph::UpdateOf,
    lock,
    progress::Live,
    store::{ClaimMode, Head, Writer},
};

pub(super) enum Command<G: Graph> {
    Invoke(UpdateOf<G>),
    Resume(UpdateOf<G>),
    Recover,
    Answer(String, serde_json::Result<Value>),
    Edit(UpdateOf<G>),
    Restart,
    Cancel,
}

/// A call on a thread. Await it for the [`Snapshot`] at which it stops, or [`stream`](Self::stream) it.
///
/// Dropping it stops its nodes and leaves the thread recoverable.
#[must_use = "a run does nothing until it is awaited"]
pub struct Run<G: Graph> {
    request: Option<Box<Request<G>>>,
    running: Option<BoxFuture<'static, Result<Snapshot<G>>>>,
}

struct Request<G: Graph> {
    thread: Thread<G>,
    command: Command<G>,
    deferred: bool,
    stop_when: Option<StopWhen>,
}

impl<G: Graph> Run<G> {
    pub(super) fn new(thread: &Thread<G>, command: Command<G>) -> Self {
        Self {
            request: Some(Box::new(Request {
                thread: thread.clone(),
                command,
                deferred: false,
                stop_when: None,
            })),
            running: None,
        }
    }

    /// Stores the input, approval or answer and stops there, leaving the work to a later
    /// `recover`, which may be another process's.
    pub fn defer(mut self) -> Self {
        if let Some(request) = &mut self.request {
            request.deferred = true;
        }
        self
    }

    /// Asks `should_stop` before each node or block, and returns there if it says so, leaving the
    /// thread to a later `recover`. Unlike dropping the run, this cuts no node short.
    pub fn stop_when(mut self, should_stop: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        if let Some(request) = &mut self.request {
            request.stop_when = Some(Box::new(should_stop));
        }
        self
    }

    /// The same run as a stream of events.
    ///
    /// # Panics
    ///
    /// If the run has already been polled.
    pub fn stream(self) -> Events<G> {
        let request = self.request.expect("a run is streamed before it is awaited");
        Events::new(|reporter| request.start(Some(reporter)))
    }
}

impl<G: Graph> Future for Run<G> {
    type Output = Result<Snapshot<G>>;

    fn poll(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<Self::Output> {
        if let Some(request) = self.request.take() {
            self.running = Some(request.start(None));
        }
        self.running.as_mut().expect("a run is either requested or running").as_mut().poll(cx)
    }
}

impl<G: Graph> Request<G> {
    fn start(self, reporter: Option<Reporter>) -> BoxFuture<'static, Result<Snapshot<G>>> {
        let span = tracing::info_span!("run", graph = G::SHAPE.name, thread = ?self.thread.id);
        let run = async move {
            let mode = if matches!(self.command, Command::Cancel) {
                ClaimMode::TakeOver
            } else {
                ClaimMode::Refuse
            };
            let (claim, head) = self.thread.claim(mode).await?;
            let result =
                unless_fenced(&**claim.writer(), self.carry_out(claim.writer(), head, reporter))
                    .await;
            claim.release(result).await
        };
        Box::pin(run.instrument(span))
    }

    async fn carry_out(
        self,
        writer: &Arc<dyn Writer>,
        head: Option<Head>,
        reporter: Option<Reporter>,
    ) -> Result<Snapshot<G>> {
        let Self { thread, command, deferred, stop_when } = self;
        let runs_nothing = matches!(command, Command::Edit(_) | Command::Restart | Command::Cancel);
        if thread.runner.deps.is_none() && !runs_nothing {
            return Err(Error::NoDeps);
        }
        let (live, head) = match (head, &command) {
            (Some(head), _) => (thread.take_live(&head).await?, head),
            (None, Command::Invoke(_)) => (Live::new(), Thread::<G>::new_head()),
            (None, _) => return Err(thread.unknown()),
        };
        let (outbox, inbox) = Outbox::new();
        let root = Root {
            thread: Arc::clone(&thread.id),
            store: Arc::downgrade(&thread.runner.store),
            writer: Some(Arc::downgrade(writer)),
            outbox: outbox.clone(),
            reporter,
            meters: Mutex::new(live.progress.meters.clone()),
            rehearsal: None,
        };
        let link = Link {
            root: Arc::new(root),
            outbox,
            shape: G::SHAPE,
            scope: head.nonce.to_string(),
            calls: Arc::default(),
            is_timed: false,
        };
        let is_new = head.end == 0;
        let mut engine = Engine::new(
            live,
            thread.runner.deps.clone(),
            link,
            inbox,
            Sink::Store { writer: &**writer, head },
        );
        engine.stop_when = stop_when;
        if is_new {
            engine.create()?;
        }
        let result =
            obey(&mut engine, command, deferred).await.map(|()| Snapshot::of(&engine.live));
        if engine.matches_store()
            && let Sink::Store { head, .. } = engine.sink
        {
            lock(&thread.runner.cache).put(&thread.id, head, engine.live);
        }
        result
    }
}

async fn obey<G: Graph>(
    engine: &mut Engine<'_, G>,
    command: Command<G>,
    deferred: bool,
) -> Result<()> {
    // These two are the ways out of a position that the code no longer has.
    if !matches!(command, Command::Restart | Command::Cancel) {
        engine.live.progress.check_position()?;
    }
    match command {
        Command::Edit(update) => return engine.edit(update).await,
        Command::Restart => return engine.restart().await,
        Command::Cancel => return engine.cancel().await,
        Command::Invoke(input) => engine.start(input).await?,
        Command::Resume(update) => engine.resume(update).await?,
        Command::Recover => engine.wake().await?,
        Command::Answer(id, answer) => {
            let answer = answer.map_err(|error| Error::unstorable("the answer", error))?;
            engine.offer(&id, &answer, deferred).await?;
            return engine.drive().await;
        }
    }
    if deferred { Ok(()) } else { engine.drive().await }
}

/// Drops `work` as soon as the thread is taken from its writer.
async fn unless_fenced<T>(writer: &dyn Writer, work: impl Future<Output = Result<T>>) -> Result<T> {
    let (mut work, mut fenced) = (pin!(work), None);
    std::future::poll_fn(|cx| match work.as_mut().poll(cx) {
        Poll::Pending => fenced
            .get_or_insert_with(|| writer.fenced())
            .as_mut()
            .poll(cx)
            .map(|()| Err(Error::Cancelled)),
        ready => ready,
    })
    .await
}
