//! Running one node to an outcome: its attempts, their time limit, its fallback, its suspension.

use std::{
    pin::{Pin, pin},
    task::Poll,
    time::Duration,
};

use tracing::Instrument;

use crate::{
    Context, Error, Graph, NodeError, NodeResult, clock,
    context::{Place, Stall, Visit, Waiting},
    events::Activity,
    graph::{CodecError, Output, Policy, UpdateOf},
    node_error::catch_panic,
    record::Record,
};

const FIRST_BACKOFF: Duration = Duration::from_millis(100);
const LONGEST_BACKOFF: Duration = Duration::from_secs(30);

pub(super) enum Outcome<T> {
    /// With the error that a fallback stood in for.
    Produced(T, Option<String>),
    Waiting(Waiting),
    Failed(Error),
}

/// How an attempt ended, when not by the node's own result. Retries and fallbacks do not apply.
enum Halt {
    Suspended(Waiting),
    Faulted(Error),
}

pub(super) fn perform<G: Graph>(
    node: G,
    state: &G::State,
    cx: &Context<G::Deps>,
    item: &[u8],
) -> impl Future<Output = Outcome<Output<UpdateOf<G>>>> + Send {
    let span = tracing::info_span!(
        "node",
        graph = G::SHAPE.name,
        node = node.name(),
        item = cx.visit.place.item
    );
    attempts(node, state, cx, item).instrument(span)
}

async fn attempts<G: Graph>(
    node: G,
    state: &G::State,
    cx: &Context<G::Deps>,
    item: &[u8],
) -> Outcome<Output<UpdateOf<G>>> {
    let visit = &cx.visit;
    let report = |activity: fn(String) -> Activity<()>, error: Option<String>| {
        let Place { node, item, .. } = visit.place;
        visit.link.report(node, item, move || activity(error.unwrap_or_default()))
    };
    let failed =
        |error| Outcome::Failed(Error::Node { node: node.name(), item: visit.place.item, error });
    let policy = match policy_of(node, state, cx.deps()) {
        Ok(policy) => policy,
        Err(error) => return failed(error),
    };
    if visit.link.is_watched() {
        report(|_| Activity::Started, None).await;
    }
    let mut retries = 0;
    let error = loop {
        let result = {
            let call = pin!(node.run(state, cx, item));
            match policy.timeout {
                None => supervise(visit, call).await,
                Some(limit) => {
                    visit.note_timeout();
                    match Box::pin(tokio::time::timeout(limit, supervise(visit, call))).await {
                        Ok(result) => result,
                        Err(_) => Ok(Err(NodeError::timeout(limit))),
                    }
                }
            }
        };
        match result {
            Ok(Ok(output)) => return Outcome::Produced(output, None),
            Err(Halt::Suspended(waiting)) => return Outcome::Waiting(waiting),
            Err(Halt::Faulted(error)) => return Outcome::Failed(error),
            Ok(Err(error)) if error.is_from_store() => return failed(error),
            Ok(Err(error)) if error.is_fatal() || retries >= policy.retries => break error,
            Ok(Err(error)) => {
                report(Activity::Retrying, Some(error.summary())).await;
                Box::pin(back_off(visit, error, retries)).await;
                retries += 1;
            }
        }
    };
    report(Activity::Failed, Some(error.summary())).await;
    match catch_panic(|| node.fallback(state, item, &error)) {
        Ok(None) => failed(error),
        Ok(Some(Ok(update))) => Outcome::Produced(Output::Update(update), Some(error.summary())),
        Ok(Some(Err(error))) => Outcome::Failed(retyped_item(visit, error)),
        Err(panic) => failed(NodeError::fatal(format!("{error}, and its fallback {panic}"))),
    }
}

pub(super) fn policy_of<G: Graph>(node: G, state: &G::State, deps: &G::Deps) -> NodeResult<Policy> {
    catch_panic(|| node.policy(state, deps))
        .map_err(|panic| NodeError::fatal(format!("one of its attributes {panic}")))
}

async fn back_off(visit: &Visit, error: NodeError, retries: u32) {
    tracing::warn!(%error, "retrying");
    // Waiting for this record also waits for any value that a timed-out step had just sent.
    visit.store(visit.link.outbox.send(&Record::Retry { error: &error.summary() })).await;
    let longest = FIRST_BACKOFF.saturating_mul(1 << retries.min(16)).min(LONGEST_BACKOFF);
    tokio::time::sleep(longest.mul_f64(0.5 + (clock::random() % 1000) as f64 / 2000.0)).await;
    visit.begin_next_attempt();
}

/// Polls one attempt, until it returns, panics, or does nothing but wait.
async fn supervise<T>(
    visit: &Visit,
    mut call: Pin<&mut impl Future<Output = Result<NodeResult<T>, CodecError>>>,
) -> Result<NodeResult<T>, Halt> {
    let mut idle_at = None;
    loop {
        let next = std::future::poll_fn(|cx| {
            Poll::Ready(match catch_panic(|| call.as_mut().poll(cx)) {
                Ok(Poll::Ready(result)) => {
                    Ok(result.map_err(|error| Halt::Faulted(retyped_item(visit, error))))
                }
                Err(panic) => Ok(Ok(Err(panic.into()))),
                Ok(Poll::Pending) => match visit.stall(cx.waker()) {
                    Stall::Working => return Poll::Pending,
                    Stall::Faulted(error) => Ok(Err(Halt::Faulted(error))),
                    Stall::Idle(serial) => Err(serial),
                },
            })
        });
        match next.await {
            Ok(result) => return result,
            Err(serial) if idle_at == Some(serial) => return Err(Halt::Suspended(visit.waiting())),
            Err(serial) => idle_at = Some(serial),
        }
        // Combinators yield before they have polled all their futures. Idle twice is truly idle.
        tokio::task::yield_now().await;
    }
}

fn retyped_item(visit: &Visit, error: CodecError) -> Error {
    let node =
        crate::error::task_name(visit.link.shape.nodes[visit.place.node].name, visit.place.item);
    Error::Changed(format!(
        "the item stored for {node} is of another type ({error}); `restart_step` lists the items afresh"
    ))
}
