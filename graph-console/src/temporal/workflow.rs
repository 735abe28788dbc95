//! The one workflow: have a worker look at a job, wait as long as it says or for a signal, repeat.
//!
//! Temporal replays this code against the histories of workflows that are open. A change to which
//! commands it gives, or to their order, needs `WorkflowContext::patched`.
#![expect(unreachable_pub, reason = "the SDK's macros declare public items")]

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use ring::digest;
use serde::{Deserialize, Serialize};
use temporalio_common::RetryPolicy;
use temporalio_macros::{workflow, workflow_methods};
use temporalio_sdk::{
    ActivityOptions, CancellableFuture, ContinueAsNewOptions, SyncWorkflowContext, WorkflowContext,
    WorkflowResult, workflows::select,
};

use super::activity::Activities;

/// For how long a worker may say nothing before its task goes to another. It is a little less than
/// a claim lasts, so the successor is ready by then. A false alarm costs only a slot for a while.
pub(super) const SILENCE: Duration = Duration::from_secs(3);
/// Temporal wants a limit for every activity and timer. Past it, the job is looked at again.
const AGES: Duration = Duration::from_secs(365 * 24 * 60 * 60);
/// Keeps a worker whose clock is behind Temporal's from asking without a pause.
const SHORTEST_WAIT: Duration = Duration::from_millis(50);
const FIRST_RETRY: Duration = Duration::from_secs(1);
const LONGEST_RETRY: Duration = Duration::from_secs(60);
/// Every workflow task replays the whole history, so it is kept short.
const MOST_EVENTS: u32 = 100;
/// Temporal's SQL stores hold 255 characters of a workflow's id.
const LONGEST_PLAIN_ID: usize = 128;

/// With [`Next`], this is all that Temporal ever sees.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Job {
    Thread(String),
    Trigger { program: String, name: String },
}

/// When a job needs a worker again, unless a signal comes first.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Next {
    Never,
    /// In milliseconds since the Unix epoch.
    At(u64),
    /// After a pause that grows. The cause stays in the worker's log, since it may quote a state.
    Retry,
}

impl Job {
    /// No two jobs have the same.
    pub(super) fn name(&self) -> String {
        match self {
            Self::Thread(id) if id.len() <= LONGEST_PLAIN_ID && !id.contains(char::is_control) => {
                format!("thread/{id}")
            }
            Self::Thread(id) => {
                format!("digest/{}", hex::encode(digest::digest(&digest::SHA256, id.as_bytes())))
            }
            Self::Trigger { program, name } => format!("trigger/{program}/{name}"),
        }
    }
}

#[workflow]
#[derive(Default)]
pub struct Tend {
    /// Whether a signal has come since the latest activity was asked for.
    is_woken: bool,
}

#[workflow_methods]
impl Tend {
    #[run]
    pub async fn run(ctx: &mut WorkflowContext<Self>, job: Job) -> WorkflowResult<()> {
        let mut retry = FIRST_RETRY;
        while ctx.history_length() < MOST_EVENTS {
            ctx.state_mut(|tend| tend.is_woken = false);
            let next = ctx.execute_activity(Activities::look, job.clone(), patience()).await?;
            let pause = std::mem::replace(&mut retry, FIRST_RETRY);
            let wait = match next {
                _ if ctx.state(|tend| tend.is_woken) => continue,
                Next::Never => return Ok(()),
                Next::At(time) => until(time, ctx.workflow_time()),
                Next::Retry => {
                    retry = LONGEST_RETRY.min(pause * 2);
                    pause
                }
            };
            let mut timer = ctx.timer(wait);
            select! {
                _ = timer => {}
                woken = ctx.wait_condition(|tend: &Self| tend.is_woken) => {
                    woken?;
                    timer.cancel();
                }
            }
        }
        // It begins with a look, so no signal is lost.
        let options = ContinueAsNewOptions::builder().task_timeout(SILENCE).build();
        match ctx.continue_as_new(job, options)? {}
    }

    #[signal]
    pub fn wake(&mut self, _: &mut SyncWorkflowContext<Self>, _nothing: ()) {
        self.is_woken = true;
    }
}

fn until(time_ms: u64, now: Option<SystemTime>) -> Duration {
    let now = now.and_then(|now| now.duration_since(UNIX_EPOCH).ok()).unwrap_or_default();
    Duration::from_millis(time_ms).saturating_sub(now).clamp(SHORTEST_WAIT, AGES)
}

/// An activity fails only when its worker falls silent, so the next need not wait longer each time.
fn patience() -> ActivityOptions {
    let retry = RetryPolicy::builder().initial_interval(SHORTEST_WAIT).backoff_coefficient(1.0);
    ActivityOptions::with_start_to_close_timeout(AGES)
        .heartbeat_timeout(SILENCE)
        .retry_policy(retry.build())
        .build()
}
