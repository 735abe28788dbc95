//! The runtime's values as views.

use graph_runtime::{Activity, Event, Graph, Snapshot, State, Step};
use serde::Serialize;
use serde_json::Value;

use super::Hooks;
use crate::{
    failure::{Code, Outcome},
    ops::{ActivityKind, ActivityView, AnswerView, StepView, ThreadView, views::timestamp, writes},
};

fn json(value: impl Serialize) -> Outcome<Value> {
    serde_json::to_value(value).map_err(|error| {
        Code::Internal.because(format_args!("the state cannot be shown as JSON: {error}"))
    })
}

fn name<G: Graph>(node: Option<G>) -> Option<String> {
    node.map(|node| node.name().to_owned())
}

pub(super) fn thread<G: Graph>(
    hooks: &Hooks<G>,
    id: &str,
    seen: &Snapshot<G>,
) -> Outcome<ThreadView> {
    Ok(ThreadView {
        thread: id.to_owned(),
        status: seen.status,
        next: name(seen.next),
        step: seen.step,
        state: json(&*seen.state)?,
        at_pause: seen.at_pause,
        questions: seen.questions.iter().map(|question| (&**question).into()).collect(),
        error: seen.error.clone(),
        active: false,
        last: name(seen.last),
        deadline: seen.deadline.map(timestamp),
        limit_hit: name(seen.limit_hit),
        meters: seen.meters.clone(),
        summary: hooks.summary.as_ref().map(|summary| summary(&seen.state)),
    })
}

pub(super) fn step<G: Graph>(step: Step<G>) -> Outcome<StepView> {
    Ok(StepView {
        step: step.step,
        kind: json(step.kind)?.as_str().unwrap_or_default().to_owned(),
        node: step.node_name,
        next: name(step.next),
        time: timestamp(step.time),
        duration_ms: step.duration.as_millis().try_into().unwrap_or(u64::MAX),
        update: writes::views(json(step.update)?),
        error: step.error,
        retries: step.retries,
        answers: step.answers.into_iter().map(|(key, answer)| AnswerView { key, answer }).collect(),
        meters: step.meters,
    })
}

pub(super) fn activity<G: Graph>(hooks: &Hooks<G>, event: Event<G>) -> Option<ActivityView> {
    let (node, item, calls, (kind, value)) = match event {
        Event::Node { node, item, activity } => {
            let line = |update: graph_runtime::graph::UpdateOf<G>| {
                let worded = hooks.progress.as_ref().and_then(|progress| {
                    let mut written = G::State::default();
                    written.merge(update.clone()).ok()?;
                    progress(node, &written)
                });
                worded.unwrap_or_else(|| fields_of(json(update).unwrap_or_default()))
            };
            (node.name(), item, Vec::new(), describe(activity, line)?)
        }
        Event::Child { calls, node, item, activity, .. } => {
            (node, item, calls.to_vec(), describe(activity, fields_of)?)
        }
        _ => return None,
    };
    Some(ActivityView { node: node.to_owned(), item, calls, kind, value })
}

fn describe<U>(
    activity: Activity<U>,
    line: impl FnOnce(U) -> String,
) -> Option<(ActivityKind, Value)> {
    Some(match activity {
        Activity::Started => (ActivityKind::Started, Value::Null),
        Activity::Emitted(value) => (ActivityKind::Emitted, value),
        Activity::Retrying(error) => (ActivityKind::Retrying, error.into()),
        Activity::Failed(error) => (ActivityKind::Failed, error.into()),
        Activity::Updated(update) => (ActivityKind::Finished, line(update).into()),
        Activity::Forwarded => (ActivityKind::Finished, "done".into()),
        _ => return None,
    })
}

fn fields_of(update: Value) -> String {
    let mut fields: Vec<_> = writes::views(update).into_iter().map(|write| write.field).collect();
    fields.dedup();
    if fields.is_empty() { "done".into() } else { format!("wrote {}", fields.join(", ")) }
}
