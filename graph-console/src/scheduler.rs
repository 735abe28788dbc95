//! Who decides when a thread runs in the background.
//!
//! A [`Scheduler`] only chooses the time and the process. The work is three calls, each of which is
//! safe to repeat: [`Service::advance`], [`triggers::settle`] and `triggers::clock::tick`.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use graph_runtime::{Status, store::Filter};
use jiff::Timestamp;
use tokio::{
    sync::{Notify, Semaphore},
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use crate::{
    failure::{Code, Outcome},
    lock,
    ops::{Host, Service},
    options::Given,
    program::Program,
    terminal, triggers,
};

/// How often the store is asked for deadlines that have come.
const DEADLINE_POLL: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// What a server has, and a single command does not.
pub(crate) struct Background {
    pub(crate) scheduler: Arc<dyn Scheduler>,
    /// The options of new threads, by the name of their program.
    pub(crate) options: HashMap<String, Given>,
    pub(crate) notifier: Option<triggers::Notifier>,
}

impl Background {
    pub(crate) fn options_of(&self, program: &Program) -> Option<Given> {
        self.options.get(&program.name).cloned()
    }
}

#[async_trait]
pub(crate) trait Scheduler: Send + Sync {
    /// Takes charge of interrupted threads, of deadlines and of timetables, until the host stops.
    async fn start(&self, host: &Arc<Host>) -> Outcome<()>;

    /// Has the thread advanced and then settled, soon. It is called after each accepted change.
    async fn wake(&self, service: &Arc<Service>, thread: &str) -> Outcome<()>;
}

/// Runs threads in this process.
#[derive(Clone)]
pub(crate) struct Local {
    slots: Arc<Semaphore>,
    /// The threads that have a task, each with the bell that makes it go round again.
    tasks: Arc<Mutex<HashMap<String, Arc<Notify>>>>,
}

impl Local {
    pub(crate) fn new(max_runs: usize) -> Self {
        Self { slots: Arc::new(Semaphore::new(max_runs)), tasks: Arc::default() }
    }

    /// Gives the thread a task. If it has one, `again` makes that go round once more.
    fn enqueue(&self, service: &Arc<Service>, thread: &str, again: bool) -> Outcome<()> {
        let host = service.host()?;
        match lock(&self.tasks).entry(thread.to_owned()) {
            Entry::Occupied(task) if again => task.get().notify_one(),
            Entry::Occupied(_) => {}
            Entry::Vacant(place) => {
                let bell = Arc::clone(place.insert(Arc::default()));
                let (service, stop) = (Arc::clone(service), host.stop.clone());
                host.tasks.spawn(self.clone().tend(service, thread.to_owned(), bell, stop));
            }
        }
        Ok(())
    }

    async fn tend(
        self,
        service: Arc<Service>,
        thread: String,
        bell: Arc<Notify>,
        stop: CancellationToken,
    ) {
        let (mut pause, mut reported) = (FIRST_RETRY, String::new());
        while !stop.is_cancelled() {
            let Some(Ok(slot)) = stop.run_until_cancelled(self.slots.acquire()).await else {
                return;
            };
            // Boxed, so that the many threads that wait for a slot take little memory. And a task
            // of its own, so that a panic in the program's hooks counts as one failed attempt.
            let (owner, id) = (Arc::clone(&service), thread.clone());
            let advanced = caught(async move { owner.advance(&id).await }).await;
            drop(slot);
            let settled = match advanced {
                Ok(Some(view)) => caught(triggers::settle(Arc::clone(&service), view)).await,
                other => other.map(drop),
            };
            let Err(failure) = settled else {
                let mut tasks = lock(&self.tasks);
                if futures::FutureExt::now_or_never(bell.notified()).is_none() {
                    tasks.remove(&thread);
                    return;
                }
                (pause, reported) = (FIRST_RETRY, String::new());
                continue;
            };
            let is_interrupted = matches!(failure.code, Code::Busy | Code::Stale | Code::Stopping)
                || service.head(&thread).await.is_ok_and(|info| {
                    info.is_none_or(|info| info.head.status == Status::Cancelled)
                });
            if !is_interrupted && failure.error != reported {
                terminal::note(format_args!("thread {thread}: {failure}; trying again"));
                reported = failure.error;
            }
            tokio::select! {
                () = sleep(pause) => pause = LONGEST_RETRY.min(pause * 2),
                () = bell.notified() => {}
                () = stop.cancelled() => {}
            }
        }
    }

    async fn keep_deadlines(self, service: Arc<Service>) {
        loop {
            let now = Filter::DueBy(Timestamp::now().as_millisecond().unsigned_abs());
            // A store that fails now is asked again at the next round.
            let due = service.threads.page(now, None, usize::MAX).await.unwrap_or_default();
            for info in due.iter().filter(|info| !info.active && info.head.status != Status::Failed)
            {
                let _ = self.enqueue(&service, &info.id, false);
            }
            sleep(DEADLINE_POLL).await;
        }
    }
}

pub(crate) async fn caught<T: Send + 'static>(
    work: impl Future<Output = Outcome<T>> + Send + 'static,
) -> Outcome<T> {
    tokio::spawn(work).await.unwrap_or_else(|_| Err(Code::Internal.because("the program panicked")))
}

#[async_trait]
impl Scheduler for Local {
    async fn start(&self, host: &Arc<Host>) -> Outcome<()> {
        for service in &host.services {
            let running =
                service.threads.page(Filter::Status(Status::Running), None, usize::MAX).await?;
            for thread in running.into_iter().map(|info| info.id).chain(service.unsettled().await?)
            {
                self.enqueue(service, &thread, false)?;
            }
            let until_stopped = || host.stop.clone();
            let deadlines = self.clone().keep_deadlines(Arc::clone(service));
            tokio::spawn(until_stopped().run_until_cancelled_owned(deadlines));
            for index in 0..service.program.triggers.len() {
                let timetable = triggers::keep_time(Arc::clone(service), index);
                tokio::spawn(until_stopped().run_until_cancelled_owned(timetable));
            }
        }
        Ok(())
    }

    async fn wake(&self, service: &Arc<Service>, thread: &str) -> Outcome<()> {
        self.enqueue(service, thread, true)
    }
}
