//! What follows when a run stops: another turn, another graph's thread, or a notification.
//!
//! A thread is marked before it runs and the mark goes only after all this is done, so a crash in
//! between delays it until the next start, and loses nothing.

use std::sync::Arc;

use graph_runtime::Status;
use serde::{Deserialize, Serialize};

use super::{Kind, Rule, fire, thread_for};
use crate::{
    failure::Outcome,
    ops::{Change, Host, Note, Order, Service, ThreadView},
    program::Program,
    terminal::note,
};

/// A thread's way towards its goal, as of the end at `step`.
#[derive(Serialize, Deserialize)]
struct Turns {
    step: u64,
    taken: u32,
    /// Whether a trigger gives it the next turn. If not, a next turn starts the count again.
    goes_on: bool,
}

/// Whether anything follows from the stops of this program's threads.
pub(crate) fn watch(host: &Host, program: &Program) -> bool {
    host.background.as_ref().is_some_and(|background| background.notifier.is_some())
        || program.triggers.iter().any(|rule| matches!(rule.kind, Kind::Until { .. }))
        || followers(host, program).next().is_some()
}

fn followers<'a>(
    host: &'a Host,
    program: &'a Program,
) -> impl Iterator<Item = (&'a Arc<Service>, &'a Rule)> + Send {
    let rules = host
        .services
        .iter()
        .flat_map(|service| service.program.triggers.iter().map(move |rule| (service, rule)));
    rules.filter(|(_, rule)| matches!(rule.kind, Kind::After(graph) if graph == program.shape.name))
}

/// Does what follows from the thread having stopped as `view` has it, if that is still owed.
pub(crate) async fn settle(service: Arc<Service>, view: ThreadView) -> Outcome<()> {
    let host = service.host()?;
    if view.status == Status::Running
        || service.note::<String>(Note::Unsettled, &view.thread).await?.is_none()
    {
        return Ok(());
    }
    let notifier = host.background.as_ref().and_then(|background| background.notifier.as_ref());
    match (view.status, notifier) {
        (Status::Paused, Some(notifier)) => notifier.tell(&service.program, &view).await?,
        (Status::Done, _) if pursue_goal(&service, &view).await? => return Ok(()),
        (Status::Done, _) => {
            // The nonce tells this thread from a deleted one that had its id.
            let nonce = service.head(&view.thread).await?.map_or(0, |info| info.head.nonce);
            let occasion = format!("{nonce}/{}/{}", view.step, view.thread);
            for (follower, rule) in followers(&host, &service.program).collect::<Vec<_>>() {
                fire(follower, rule, thread_for(rule, occasion.as_bytes()), view.state.clone())
                    .await?;
            }
        }
        _ => {}
    }
    service.mark_settled(&view).await
}

/// Says whether the thread has been given another turn.
async fn pursue_goal(service: &Arc<Service>, view: &ThreadView) -> Outcome<bool> {
    let mut unmet = None;
    for rule in &service.program.triggers {
        if let Kind::Until { max_turns } = rule.kind
            && let Some(input) = rule.input(view.state.clone())?
        {
            unmet = unmet.or(Some((rule, max_turns, input)));
        }
    }
    let before: Option<Turns> = service.note(Note::Goal, &view.thread).await?;
    let Some((rule, max_turns, input)) = unmet else {
        if before.is_some() {
            service.forget(Note::Goal, &view.thread).await?;
        }
        return Ok(false);
    };
    let taken = match before {
        Some(before) if before.step == view.step => before.taken,
        Some(before) if before.goes_on => before.taken + 1,
        _ => 1,
    };
    let goes_on = taken < max_turns;
    service
        .set_note(Note::Goal, &view.thread, Some(Turns { step: view.step, taken, goes_on }))
        .await?;
    if goes_on {
        let order =
            Order { step: Some(view.step), ..Order::new(&view.thread, Change::Invoke(input)) };
        service.change(order, None).await?;
    } else {
        note(format_args!(
            "trigger {}: thread {} has not met its goal in {taken} turns",
            rule.name, view.thread
        ));
    }
    Ok(goes_on)
}
