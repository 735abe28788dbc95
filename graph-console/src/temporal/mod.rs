//! Leaves it to Temporal when and where a thread runs.
//!
//! The store alone knows where a thread stands. Temporal is only told that there may be work, and
//! is told first: whoever changes a thread claims it, signals, and then writes. The worker that the
//! signal brings waits for the claim. By then the change is stored or never will be, so no death
//! at any point leaves a stored change without a worker.

mod activity;
mod connection;
mod worker;
mod workflow;

use std::{sync::Arc, time::Duration};

use async_trait::async_trait;
use connection::{Address, Connection};
use futures::{StreamExt, TryStreamExt, stream};
use graph_runtime::{Status, store::Filter};
use tokio::{sync::OnceCell, time::sleep};
use workflow::Job;

use crate::{
    failure::Outcome,
    ops::{Host, Service},
    scheduler::Scheduler,
    terminal::note,
};

/// How often a worker names its timed triggers to Temporal. During an upgrade, a worker of the
/// other version may have dropped one, or have gone by another timetable.
const TRIGGER_REMINDER: Duration = Duration::from_secs(60);
const ADOPTIONS_AT_ONCE: usize = 4;

#[derive(Clone)]
pub(crate) struct Temporal {
    address: Address,
    /// How many threads run here at once, if this process is a worker.
    slots: Option<usize>,
    /// Made when it is first needed, so that commands which only read work without Temporal.
    connection: Arc<OnceCell<Connection>>,
}

impl Temporal {
    pub(crate) fn new(address: &str, slots: Option<usize>) -> Outcome<Self> {
        Ok(Self { address: Address::parse(address)?, slots, connection: Arc::default() })
    }

    async fn connection(&self, host: &Host) -> Outcome<&Connection> {
        self.connection.get_or_try_init(|| Connection::open(&self.address, host)).await
    }

    async fn hand_everything_over(&self, host: &Host) -> Outcome<()> {
        for service in &host.services {
            self.adopt(service).await?;
        }
        Ok(())
    }

    async fn name_triggers(&self, host: &Host) -> Outcome<()> {
        for program in host.services.iter().map(|service| &service.program) {
            for rule in program.triggers.iter().filter(|rule| rule.is_timed()) {
                let job = Job::Trigger { program: program.name.clone(), name: rule.name.clone() };
                self.connection(host).await?.signal(job).await?;
            }
        }
        Ok(())
    }

    async fn keep_temporal_informed(self, host: Arc<Host>) {
        let report = |failure: &_| note(format_args!("{failure}; trying again in a minute"));
        let mut has_adopted = false;
        loop {
            let _ = self.name_triggers(&host).await.inspect_err(report);
            has_adopted =
                has_adopted || self.hand_everything_over(&host).await.inspect_err(report).is_ok();
            sleep(TRIGGER_REMINDER).await;
        }
    }
}

#[async_trait]
impl Scheduler for Temporal {
    fn is_remote(&self) -> bool {
        true
    }

    async fn start(&self, host: &Arc<Host>) -> Outcome<()> {
        let connection = self.connection(host).await?;
        connection.check_namespace().await?;
        if let Some(slots) = self.slots {
            worker::start(connection.clone(), host, slots).await?;
            let informing = self.clone().keep_temporal_informed(Arc::clone(host));
            tokio::spawn(host.stop.clone().run_until_cancelled_owned(informing));
        }
        Ok(())
    }

    async fn announce(&self, service: &Service, thread: &str) -> Outcome<()> {
        self.connection(&*service.host()?).await?.signal(Job::Thread(thread.to_owned())).await
    }

    async fn adopt(&self, service: &Service) -> Outcome<()> {
        let mut threads = service.unsettled().await?;
        for filter in [Filter::Status(Status::Running), Filter::DueBy(u64::MAX)] {
            let found = service.threads.page(filter, None, usize::MAX).await?;
            threads.extend(found.into_iter().map(|info| info.id));
        }
        threads.sort_unstable();
        threads.dedup();
        let connection = self.connection(&*service.host()?).await?;
        stream::iter(threads)
            .map(Ok)
            .try_for_each_concurrent(ADOPTIONS_AT_ONCE, |id| connection.ensure(Job::Thread(id)))
            .await
    }
}
