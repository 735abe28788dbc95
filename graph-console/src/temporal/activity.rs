//! What a worker does with a job.
#![expect(unreachable_pub, reason = "the SDK's macros declare public items")]

use std::{sync::Arc, time::Duration};

use graph_runtime::Status;
use temporalio_macros::activities;
use temporalio_sdk::activities::{ActivityContext, ActivityError};
use tokio::time::timeout;

use super::workflow::{Job, Next};
use crate::{
    failure::{Code, Outcome},
    now_ms,
    ops::Host,
    scheduler::{caught, is_interruption},
    terminal::note,
    triggers,
};

pub(super) const HEARTBEAT: Duration = Duration::from_millis(750);

pub struct Activities(pub(super) Arc<Host>);

#[activities]
impl Activities {
    /// It goes on even if Temporal gives it up, as after an outage. The claim says who may run a
    /// thread, and a node that is cut short would have to run again.
    #[activity]
    pub async fn look(
        self: Arc<Self>,
        ctx: ActivityContext,
        job: Job,
    ) -> Result<Next, ActivityError> {
        let (host, what) = (Arc::clone(&self.0), job.clone());
        let mut work = std::pin::pin!(caught(async move {
            match &what {
                Job::Thread(thread) => tend(&host, thread).await,
                Job::Trigger { program, name } => tick(&host, program, name).await,
            }
        }));
        let failure = loop {
            match timeout(HEARTBEAT, &mut work).await {
                Ok(Ok(next)) => return Ok(next),
                Ok(Err(failure)) => break failure,
                Err(_) => ctx.record_heartbeat(()).await?,
            }
        };
        match &job {
            // The holder may die at any time, so this pause must not grow.
            Job::Thread(_) if failure.code == Code::Busy => return Ok(Next::At(now_ms())),
            Job::Thread(thread) if is_interruption(&self.0.services[0], thread, &failure).await => {
            }
            Job::Thread(thread) => note(format_args!("thread {thread}: {failure}; trying again")),
            Job::Trigger { name, .. } => {
                note(format_args!("trigger {name}: {failure}; trying again"));
            }
        }
        Ok(Next::Retry)
    }
}

async fn tend(host: &Host, thread: &str) -> Outcome<Next> {
    // Whoever signalled may still be about to write. After this, they have or they cannot.
    let (claim, head) = host.services[0].claim_when_free(thread).await?;
    claim.release().await;
    let Some(head) = head else { return Ok(Next::Never) };
    let service = host.services.iter().find(|service| service.program.shape.goes_by(&head.graph));
    let service = service.ok_or_else(|| {
        Code::Conflict.because(format_args!("this program has no graph `{}`", head.graph))
    })?;
    if let Some(view) = service.advance(thread).await? {
        triggers::settle(Arc::clone(service), view).await?;
    }
    Ok(match service.head(thread).await?.map(|info| (info.head.status, info.head.due_ms)) {
        Some((Status::Running, _)) => Next::At(now_ms()),
        Some((Status::Paused | Status::Sleeping, Some(due))) => Next::At(due),
        _ => Next::Never,
    })
}

/// A trigger that the program no longer has is never looked at again.
async fn tick(host: &Host, program: &str, name: &str) -> Outcome<Next> {
    let service = host.services.iter().find(|service| service.program.name == program);
    let found = service.and_then(|service| {
        Some((service, service.program.triggers.iter().find(|rule| rule.name == name)?))
    });
    let Some((service, rule)) = found else { return Ok(Next::Never) };
    let next = triggers::tick_if_due(service, rule).await?;
    Ok(next.map_or(Next::Never, |time| Next::At(time.as_millisecond().unsigned_abs())))
}
