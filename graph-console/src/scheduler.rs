//! Who decides when a thread runs in the background.
//!
//! A [`Scheduler`] only chooses the time and the process. The work is three calls, each of which is
//! safe to repeat: [`Service::advance`], [`triggers::settle`] and `triggers::tick_if_due`.

use std::{
    collections::{HashMap, hash_map::Entry},
    sync::{Arc, Mutex},
    time::Duration,
};

use async_trait::async_trait;
use graph_runtime::{
    Status,
    store::{Filter, ThreadInfo},
};
use tokio::{
    sync::{Notify, Semaphore},
    time::sleep,
};
use tokio_util::sync::CancellationToken;

use crate::{
    failure::{Code, Failure, Outcome},
    lock, now_ms,
    ops::{Host, Service},
    options::Given,
    program::Program,
    terminal, triggers,
};

/// How often the store is asked for deadlines that have come.
const DEADLINE_POLL: Duration = Duration::from_millis(200);
const FIRST_RETRY: Duration = Duration::from_millis(50);
const LONGEST_RETRY: Duration = Duration::from_secs(60);

/// What a process has if its threads do not run inside the operations that change them.
pub(crate) struct Background {
    pub(crate) scheduler: Arc<dyn Scheduler>,
    /// The options of new threads, by the name of their program.
    pub(crate) options: HashMap<String, Given>,
    pub(crate) notifier: Option<triggers::Notifier>,
    /// Whether other processes can change the store meanwhile.
    pub(crate) shares_store: bool,
}

impl Background {
    pub(crate) fn options_of(&self, program: &Program) -> Option<Given> {
        self.options.get(&program.name).cloned()
    }
}

#[async_trait]
pub(crate) trait Scheduler: Send + Sync {
    /// Whether it gives threads to other processes.
    fn is_remote(&self) -> bool {
        false
    }

    /// Whether the thread will be advanced without a further request, as far as is known here.
    fn has_queued(&self, _thread: &str) -> bool {
        true
    }

    /// Takes charge of interrupted threads, of deadlines and of timetables, until the host stops.
    async fn start(&self, host: &Arc<Host>) -> Outcome<()>;

    /// Hears of a change under the thread's claim, before it is stored. An error refuses the change.
    async fn announce(&self, _service: &Service, _thread: &str) -> Outcome<()> {
        Ok(())
    }

    /// Hears of a change once it is stored. By now or soon, the thread is advanced and then settled.
    async fn wake(&self, _service: &Arc<Service>, _thread: &str) -> Outcome<()> {
        Ok(())
    }

    /// Hears that the store may hold threads which were never announced.
    async fn adopt(&self, _service: &Service) -> Outcome<()> {
        Ok(())
    }
}

/// The scheduler at `address`. With `slots`, this process is one of its workers.
#[cfg(feature = "temporal")]
pub(crate) fn temporal(address: &str, slots: Option<usize>) -> Outcome<Arc<dyn Scheduler>> {
    Ok(Arc::new(crate::temporal::Temporal::new(address, slots)?))
}

#[cfg(not(feature = "temporal"))]
pub(crate) fn temporal(_address: &str, _slots: Option<usize>) -> Outcome<Arc<dyn Scheduler>> {
    Err(Code::Invalid.because(
        "this program was built without Temporal; build it with graph-console's feature `temporal`",
    ))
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
            if failure.error != reported && !is_interruption(&service, &thread, &failure).await {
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
            let now = Filter::DueBy(now_ms());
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

/// Whether a run ended because of what someone else did on purpose, which is no news.
pub(crate) async fn is_interruption(service: &Service, thread: &str, failure: &Failure) -> bool {
    let is_gone =
        |info: Option<ThreadInfo>| info.is_none_or(|info| info.head.status == Status::Cancelled);
    matches!(failure.code, Code::Busy | Code::Stale | Code::Stopping)
        || service.head(thread).await.is_ok_and(is_gone)
}

pub(crate) async fn caught<T: Send + 'static>(
    work: impl Future<Output = Outcome<T>> + Send + 'static,
) -> Outcome<T> {
    tokio::spawn(work).await.unwrap_or_else(|_| Err(Code::Internal.because("the program panicked")))
}

#[async_trait]
impl Scheduler for Local {
    fn has_queued(&self, thread: &str) -> bool {
        lock(&self.tasks).contains_key(thread)
    }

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
