//! Changing a thread, and running it.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use futures::{FutureExt, StreamExt};
use graph_runtime::{
    Status,
    store::{Head, ThreadInfo},
};

use super::{
    ActivityKind, Change, Event, Events, Host, Note, Order, Service, ThreadView,
    claims::CLAIM_PATIENCE,
    locks::Locked,
    preface::Attached,
    typed::{Manner, Report},
};
use crate::{
    failure::{Code, Failure, Outcome},
    now_ms,
    options::{Given, Options},
    triggers,
};

const FIRST_PAUSE: Duration = Duration::from_millis(2);
const LONGEST_PAUSE: Duration = Duration::from_millis(25);

/// What goes with a change, as its [preface](super::preface).
#[derive(Default)]
struct Enclosed {
    /// Whether the scheduler hears of it.
    announce: bool,
    /// The options, unless the thread remembers them as they are.
    options: Option<Options>,
    unsettled: bool,
}

/// Held until a change is stored or refused.
type Turn<'a> = Option<(Attached<'a>, Locked<'a>)>;

impl Service {
    /// Stores the change and runs the thread: here and now or, in a server, in the background.
    pub(crate) async fn change(
        self: &Arc<Self>,
        order: Order,
        events: Option<&Events>,
    ) -> Outcome<ThreadView> {
        let host = self.host()?;
        if host.stop.is_cancelled() && order.change.runs() {
            return Err(Failure::stopping());
        }
        if host.background.is_none() || !order.change.runs() {
            return self.carry_out(&host, order, false, events).await;
        }
        let thread = order.thread.clone();
        let news = order.wait.then(|| self.hub.subscribe(&thread));
        // A task of its own, so that a caller who hangs up cannot part the change from its run.
        let accepted = host.tasks.spawn(Arc::clone(self).hand_over(Arc::clone(&host), order)).await;
        let accepted = accepted.map_err(|error| Code::Internal.because(error))??;
        let Some(news) = news else { return Ok(accepted) };
        send(events, Event::Accepted).await;
        if host.has_workers() {
            // What nodes do between steps stays in the worker.
            let has_stopped = |view: &ThreadView| view.status != Status::Running;
            return self.watch(&thread, accepted.step, events, has_stopped).await;
        }
        self.until_stopped(&thread, news, events).await
    }

    async fn hand_over(self: Arc<Self>, host: Arc<Host>, order: Order) -> Outcome<ThreadView> {
        let thread = order.thread.clone();
        let _handing_over = self.handovers.lock(&thread).await;
        let view = self.carry_out(&host, order, true, None).await?;
        if let Some(background) = &host.background {
            background.scheduler.wake(&self, &view.thread).await?;
        }
        Ok(view)
    }

    /// Runs a thread for as long as it has work, and gives it as it then stands. This is what a
    /// scheduler calls. It passes no pause and retries no failure, so it is safe on any thread.
    pub(crate) async fn advance(self: &Arc<Self>, thread: &str) -> Outcome<Option<ThreadView>> {
        let (host, Some(ThreadInfo { head, .. })) = (self.host()?, self.head(thread).await?) else {
            return Ok(None);
        };
        let is_due =
            head.status != Status::Failed && head.due_ms.is_some_and(|due| due <= now_ms());
        if head.status != Status::Running && !is_due {
            return self.threads.snapshot(thread, None).await.map(Some);
        }
        let order = Order { step: Some(head.step), ..Order::new(thread, Change::Recover) };
        let advanced = self.carry_out(&host, order, false, None).await;
        match &advanced {
            Err(failure) if !matches!(failure.code, Code::Busy | Code::Stale) => {
                self.hub.publish(thread, &Event::Stalled(failure.clone()));
            }
            _ => {}
        }
        advanced.map(Some)
    }

    /// Says that triggers have seen the thread as `view` has it, unless it has moved on since.
    pub(crate) async fn mark_settled(&self, view: &ThreadView) -> Outcome<()> {
        let _locked = self.locks.lock(&view.thread).await;
        let is_same = |head: &Head| (head.step, head.status) == (view.step, view.status);
        if self.head(&view.thread).await?.is_some_and(|info| !is_same(&info.head)) {
            return Ok(());
        }
        // Under the claim, or this could remove the mark that another process has just counted on.
        let (claim, head) = self.claim_when_free(&view.thread).await?;
        if head.as_ref().is_none_or(is_same) {
            self.forget(Note::Unsettled, &view.thread).await?;
        }
        claim.release().await;
        Ok(())
    }

    async fn carry_out(
        self: &Arc<Self>,
        host: &Host,
        order: Order,
        defer: bool,
        events: Option<&Events>,
    ) -> Outcome<ThreadView> {
        let Order { thread, change, step, options, .. } = order;
        let mut manner = Manner { step, options: None, defer, stop: host.stop.clone() };
        // Nothing may keep a cancellation waiting.
        if matches!(change, Change::Cancel) {
            return self.report(&thread, change, manner, &mut None, events).await;
        }
        let locked = self.locks.lock(&thread).await;
        let before = self.at_rest(&thread).await?;
        let mut enclosed = Enclosed::default();
        if change.runs() {
            check_ready(&thread, &change, before.as_ref(), step)?;
            let given = options.or_else(|| host.background.as_ref()?.options_of(&self.program));
            let (options, is_new) = self.prove_options(&thread, given.unwrap_or_default()).await?;
            let is_idle = matches!(change, Change::Recover)
                && before.as_ref().is_some_and(|before| before.head.status.is_finished());
            // Only the workers know whether they notify.
            let is_watched = triggers::watch(host, &self.program) || (defer && host.has_workers());
            enclosed = Enclosed {
                announce: defer,
                options: is_new.then(|| options.clone()),
                unsettled: is_watched && !is_idle,
            };
            manner.options = Some(options);
        }
        let preface = Arc::clone(self).enclose(thread.clone(), enclosed).boxed().shared();
        let mut turn = Some((self.store.attach(&thread, preface.clone()), locked));
        let (before, started) = (before.map(|info| info.head), Instant::now());
        loop {
            let result =
                self.report(&thread, change.clone(), manner.clone(), &mut turn, events).await;
            let failure = match result {
                // A change that found nothing to store has its preface now.
                Ok(view) => return preface.await.map(|()| view),
                Err(failure) => preface.peek().cloned().and_then(Result::err).unwrap_or(failure),
            };
            if failure.code != Code::Busy || turn.is_none() {
                return Err(failure);
            }
            // Another process has the claim. If it only looked, the change can still be made.
            tokio::time::sleep(FIRST_PAUSE).await;
            let now = self.at_rest(&thread).await?;
            if change.runs() {
                check_ready(&thread, &change, now.as_ref(), step)?;
            }
            let now = now.map(|info| info.head);
            let is_running = now.as_ref().is_some_and(|head| head.status == Status::Running);
            if now != before || is_running || started.elapsed() > CLAIM_PATIENCE {
                return Err(failure);
            }
        }
    }

    async fn enclose(self: Arc<Self>, thread: String, enclosed: Enclosed) -> Outcome<()> {
        if let Some(background) = self.host()?.background.as_ref().filter(|_| enclosed.announce) {
            background.scheduler.announce(&self, &thread).await?;
        }
        if let Some(options) = enclosed.options {
            self.set_note(Note::Options, &thread, Some(options)).await?;
        }
        if enclosed.unsettled && self.note::<String>(Note::Unsettled, &thread).await?.is_none() {
            self.set_note(Note::Unsettled, &thread, Some(self.program.shape.name)).await?;
        }
        Ok(())
    }

    /// Makes the change and passes its reports on. The turn ends once the change is stored.
    async fn report(
        &self,
        thread: &str,
        change: Change,
        manner: Manner,
        turn: &mut Turn<'_>,
        events: Option<&Events>,
    ) -> Outcome<ThreadView> {
        let passed_on = async {
            let mut reports = self.threads.change(thread, change, manner).await?;
            while let Some(report) = reports.next().await {
                match report? {
                    Report::Accepted => {
                        *turn = None;
                        self.hub.touch(thread);
                        send(events, Event::Accepted).await;
                    }
                    Report::Activity(activity) => {
                        if matches!(activity.kind, ActivityKind::Started | ActivityKind::Finished) {
                            self.hub.touch(thread);
                        }
                        let event = Event::Activity(activity);
                        self.hub.publish(thread, &event);
                        send(events, event).await;
                    }
                    Report::Stopped(view) => return Ok(*view),
                }
            }
            Err(Code::Internal.because("the run ended without a result"))
        };
        let result = passed_on.await;
        self.hub.touch(thread);
        result
    }

    /// A run's last step can be read a moment before the run lets go. Whoever acts on that step at
    /// once should not hear that the thread is busy, even if the run's process died in that moment.
    pub(super) async fn at_rest(&self, thread: &str) -> Outcome<Option<ThreadInfo>> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            let info = self.head(thread).await?;
            let is_ending = info
                .as_ref()
                .is_some_and(|info| info.active && info.head.status != Status::Running);
            if !is_ending || started.elapsed() > CLAIM_PATIENCE {
                return Ok(info);
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// The options that the thread runs with, once they have proved to work, and whether they are
    /// new to it.
    async fn prove_options(&self, thread: &str, given: Given) -> Outcome<(Options, bool)> {
        if self.program.options.is_empty() {
            return Ok((Options::new(), false));
        }
        let remembered = self.options_of(thread).await?;
        let options = given.over(remembered.clone());
        self.threads.prepare(&options).await?;
        let is_new = remembered.as_ref() != Some(&options);
        Ok((options, is_new))
    }
}

/// Refuses what is sure to be refused, before services are built or notes written for it.
fn check_ready(
    thread: &str,
    change: &Change,
    info: Option<&ThreadInfo>,
    step: Option<u64>,
) -> Outcome<()> {
    use graph_runtime::Error;
    let is_invoke = matches!(change, Change::Invoke(_));
    let Some(ThreadInfo { head, active, .. }) = info else {
        return if is_invoke { Ok(()) } else { Err(Failure::unknown_thread(thread)) };
    };
    let passes = matches!(change, Change::Resume(_) | Change::Approve(_) | Change::Reject { .. });
    match step {
        Some(seen) if seen != head.step => Err(Failure::stale(seen, head.step)),
        _ if *active => Err(Error::Busy(thread.to_owned()).into()),
        _ if is_invoke && !head.status.is_finished() => Err(Error::Unfinished(head.status).into()),
        _ if passes && head.status != Status::Paused => Err(Failure::not_at_pause(head.status)),
        _ => Ok(()),
    }
}

/// A listener who has gone does not stop the work.
pub(super) async fn send(events: Option<&Events>, event: Event) {
    if let Some(events) = events {
        let _ = events.send(event).await;
    }
}
