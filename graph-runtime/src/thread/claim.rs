//! Getting hold of a thread, to read it or as its only writer.

use std::sync::Arc;

use super::Thread;
use crate::{
    Error, Graph, Store, clock,
    error::Result,
    lock,
    progress::Live,
    store::{ClaimMode, Head, Records, StoreError, ThreadInfo, Writer},
};

/// A thread's writer, for the length of one call.
pub(super) struct Claim {
    writer: Arc<dyn Writer>,
    released: bool,
}

impl Claim {
    pub(super) fn writer(&self) -> &Arc<dyn Writer> {
        &self.writer
    }

    /// Passes `result` on once the next call can have the thread.
    pub(super) async fn release<T>(mut self, result: T) -> T {
        // A task that was aborted in the middle of a poll still holds the writer, and the claim with it.
        if Arc::strong_count(&self.writer) == 1 {
            self.writer.release().await;
            self.released = true;
        }
        result
    }
}

impl Drop for Claim {
    fn drop(&mut self) {
        if !self.released {
            self.writer.wind_down();
        }
    }
}

pub(crate) fn check_id(id: &str) -> Result<()> {
    crate::store::check_id(id).map_err(|_| Error::InvalidId)
}

/// Reads a thread without claiming it, again if it was pruned or replaced in the meantime.
pub(crate) async fn read_log<T, F>(
    store: &dyn Store,
    id: &str,
    read: impl Fn(ThreadInfo) -> F,
) -> Result<T>
where
    F: Future<Output = Result<T>>,
{
    check_id(id)?;
    let known = |info: Option<ThreadInfo>| info.ok_or_else(|| Error::UnknownThread(id.to_owned()));
    let mut info = known(store.head(id).await?)?;
    loop {
        let log = (info.head.nonce, info.head.start);
        let result = read(info).await;
        info = known(store.head(id).await?)?;
        if log == (info.head.nonce, info.head.start) {
            return result;
        }
    }
}

impl<G: Graph> Thread<G> {
    pub(super) async fn claim(&self, mode: ClaimMode) -> Result<(Claim, Option<Head>)> {
        check_id(&self.id)?;
        let store = &self.runner.store;
        if mode == ClaimMode::TakeOver {
            // A call that will be refused must not stop a run first.
            self.check_head(store.head(&self.id).await?.as_ref().map(|info| &info.head))?;
        }
        let (writer, head) = store.claim(&self.id, mode).await.map_err(|error| match error {
            StoreError::Busy => Error::Busy(self.id.to_string()),
            error => error.into(),
        })?;
        let claim = Claim { writer, released: false };
        match self.check_head(head.as_ref()) {
            Err(error) if mode == ClaimMode::Refuse => claim.release(Err(error)).await,
            _ => Ok((claim, head)),
        }
    }

    fn check_head(&self, head: Option<&Head>) -> Result<()> {
        head.map(Self::check_graph).transpose()?;
        let current = head.map_or(0, |head| head.step);
        match (self.seen_step, head) {
            (Some(seen), Some(_)) if seen != current => Err(Error::Stale { seen, current }),
            (Some(1..), None) => Err(self.unknown()),
            _ => Ok(()),
        }
    }

    pub(super) fn check_graph(head: &Head) -> Result<()> {
        if G::SHAPE.goes_by(&head.graph) {
            return Ok(());
        }
        Err(Error::WrongGraph { stored: head.graph.to_string(), opened: G::SHAPE.name })
    }

    pub(super) fn unknown(&self) -> Error {
        Error::UnknownThread(self.id.to_string())
    }

    /// The head of a thread with no records yet.
    pub(super) fn new_head() -> Head {
        Head {
            graph: G::SHAPE.name.into(),
            nonce: clock::random(),
            status: crate::Status::Done,
            next: None,
            step: 0,
            updated_ms: 0,
            due_ms: None,
            start: 0,
            base: 0,
            end: 0,
        }
    }

    /// The thread at `head`, from the cache if it is there.
    pub(super) async fn take_live(&self, head: &Head) -> Result<Live<G>> {
        let cached = lock(&self.runner.cache).take(&self.id);
        match cached {
            Some((cached, live)) if cached == *head => Ok(live),
            _ => self.load(head).await,
        }
    }

    pub(super) async fn load(&self, head: &Head) -> Result<Live<G>> {
        let (live, _) = Live::replay(self.read(head.base..head.end).await?.iter(), None)?;
        Ok(live)
    }

    pub(super) async fn read(&self, records: std::ops::Range<u64>) -> Result<Records> {
        Ok(self.runner.store.read(&self.id, records).await?)
    }
}
