//! Following threads as they change.
//!
//! Steps always come from the store, so none is missed, whichever process ran it. The hub only
//! says when to look, and adds what nodes do between steps.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use futures::{Stream, stream};
use graph_runtime::{Status, store::ThreadInfo};
use tokio::{
    sync::broadcast::error::{RecvError, TryRecvError},
    time::{Instant, sleep, sleep_until},
};

use super::{Event, Events, Service, ThreadView, change::send, hub::Subscription};
use crate::failure::{Failure, Outcome};

/// How often the store is asked about what other processes do.
const POLL: Duration = Duration::from_millis(500);
/// The same for a listing, which costs more to read.
const LISTING_POLL: Duration = Duration::from_secs(2);
/// The least time between two reads, so that watching a fast run does not read it at every step.
const PACE: Duration = Duration::from_millis(25);

impl Service {
    /// Reports the thread's steps after `after`, and the thread whenever it changes, until `is_over`.
    pub(crate) async fn watch(
        &self,
        thread: &str,
        mut after: u64,
        events: Option<&Events>,
        is_over: impl Fn(&ThreadView) -> bool,
    ) -> Outcome<ThreadView> {
        let (mut news, mut seen) = (self.hub.subscribe(thread), None::<ThreadInfo>);
        loop {
            let info = self.known_head(thread).await?;
            if seen.as_ref() != Some(&info) {
                let is_another =
                    seen.as_ref().is_some_and(|seen| seen.head.nonce != info.head.nonce);
                if is_another || after > info.head.step {
                    after = 0;
                }
                // Read first, so that the steps are never behind it.
                let view = self.show(thread).await?;
                for step in self.threads.history(thread, after).await? {
                    after = step.step;
                    send(events, Event::Step(Box::new(step))).await;
                }
                if is_over(&view) {
                    return Ok(view);
                }
                send(events, Event::Thread(Box::new(view))).await;
                seen = Some(info);
            }
            self.relay(&mut news, events).await?;
        }
    }

    /// Watches until nothing more will happen without a person or a deadline.
    pub(super) async fn follow(
        &self,
        thread: &str,
        mut after: u64,
        events: Option<&Events>,
    ) -> Outcome<ThreadView> {
        let scheduler = self.host()?.background.as_ref().map(|it| Arc::clone(&it.scheduler));
        let is_queued = || scheduler.as_ref().is_some_and(|it| it.has_queued(thread));
        let is_over =
            |view: &ThreadView| view.status != Status::Running || !(view.active || is_queued());
        loop {
            let view = self.watch(thread, after, events, &is_over).await?;
            if view.status != Status::Running {
                return Ok(view);
            }
            // It may be about to be queued, or have had its turn since it was read.
            let _no_handover = self.handovers.lock(thread).await;
            if !is_queued() && self.known_head(thread).await?.head.step == view.step {
                return Ok(view);
            }
            after = view.step;
        }
    }

    /// Passes on what a background run does, and gives the thread when the run stops.
    pub(super) async fn until_stopped(
        &self,
        thread: &str,
        mut news: Subscription<'_>,
        events: Option<&Events>,
    ) -> Outcome<ThreadView> {
        loop {
            if self.at_rest(thread).await?.is_none_or(|info| info.head.status != Status::Running) {
                let view = self.show(thread).await?;
                while let Ok(event) = news.events.try_recv() {
                    send(events, event).await;
                }
                return Ok(view);
            }
            if let Some(stalled) = self.relay(&mut news, events).await?
                && self.known_head(thread).await?.head.status == Status::Running
            {
                return Err(stalled);
            }
        }
    }

    /// Passes events on until it is time to look at the store. Gives the reason if the run stalled.
    async fn relay(
        &self,
        news: &mut Subscription<'_>,
        events: Option<&Events>,
    ) -> Outcome<Option<Failure>> {
        let (stop, started) = (self.host()?.stop.clone(), Instant::now());
        let (mut look_at, mut stalled) = (started + POLL, None);
        loop {
            tokio::select! {
                biased;
                () = stop.cancelled() => return Err(Failure::stopping()),
                () = sleep_until(look_at) => return Ok(stalled),
                Some(event) = news.events.recv() => {
                    if let Event::Stalled(failure) = &event {
                        stalled = Some(failure.clone());
                    }
                    send(events, event).await;
                }
                () = news.changed.notified() => look_at = started + PACE,
            }
        }
    }

    /// The threads that change from now on, in batches. `None` stands for changes that were missed,
    /// or that another process may have made.
    pub(crate) fn changes(
        &self,
    ) -> Outcome<impl Stream<Item = Option<BTreeSet<Arc<str>>>> + use<>> {
        let is_shared = self.host()?.background.as_ref().is_some_and(|it| it.shares_store);
        let elsewhere = stream::unfold(is_shared, async |is_shared| {
            sleep(LISTING_POLL).await;
            is_shared.then_some((None, is_shared))
        });
        let here = stream::unfold(self.hub.subscribe_to_all(), async |mut changed| {
            let mut batch = match changed.recv().await {
                Ok(thread) => BTreeSet::from([thread]),
                Err(RecvError::Lagged(_)) => return Some((None, changed.resubscribe())),
                Err(RecvError::Closed) => return None,
            };
            sleep(PACE).await;
            for _ in 0..changed.len() {
                match changed.try_recv() {
                    Ok(thread) => drop(batch.insert(thread)),
                    Err(TryRecvError::Lagged(_)) => return Some((None, changed.resubscribe())),
                    Err(_) => break,
                }
            }
            Some((Some(batch), changed))
        });
        Ok(stream::select(here, elsewhere))
    }
}
