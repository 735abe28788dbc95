//! Events, as `text/event-stream`.

use std::{convert::Infallible, sync::Arc};

use axum::{
    extract::State,
    http::HeaderMap,
    response::{
        IntoResponse, Response, Sse,
        sse::{self, KeepAlive},
    },
};
use futures::{Stream, StreamExt, stream};
use serde::Serialize;
use serde_json::json;
use tokio::sync::mpsc;

use super::{
    Api,
    extract::{Name, Query},
    guard,
    routes::After,
};
use crate::{
    failure::{Code, Outcome},
    ops::{Event, Row, Service},
    to_json,
};

fn event(name: &str, data: impl Serialize) -> sse::Event {
    sse::Event::default().event(name).data(to_json(data).to_string())
}

fn respond(
    api: &Api,
    events: impl Stream<Item = sse::Event> + Send + 'static,
) -> Outcome<Response> {
    // An open stream would hold up the server's end.
    let events = events.take_until(api.service.host()?.stop.clone().cancelled_owned());
    Ok(Sse::new(events.map(Ok::<_, Infallible>)).keep_alive(KeepAlive::default()).into_response())
}

pub(super) async fn one_thread(
    State(api): State<Api>,
    Name(thread): Name,
    Query(After { after }): Query<After>,
    headers: HeaderMap,
) -> Outcome<Response> {
    api.service.show(&thread).await?;
    let last_seen = guard::text(&headers, "last-event-id").map(str::parse).transpose();
    let last_seen =
        last_seen.map_err(|_| Code::Invalid.because("`Last-Event-ID` must be a step's number"))?;
    let (service, after) = (Arc::clone(&api.service), last_seen.or(after).unwrap_or(0));
    let (sender, mut receiver) = mpsc::channel(16);
    let watching = tokio::spawn(async move {
        tokio::select! {
            ended = service.watch(&thread, after, Some(&sender), |_| false) => match ended.err()? {
                gone if gone.code == Code::NotFound => Some(event("deleted", json!({ "thread": thread }))),
                failure => Some(event("failure", failure)),
            },
            () = sender.closed() => None,
        }
    });
    let events =
        stream::poll_fn(move |cx| receiver.poll_recv(cx)).filter_map(async |news| match news {
            Event::Step(step) => Some(event("step", &step).id(step.step.to_string())),
            Event::Thread(view) => Some(event("thread", view)),
            Event::Activity(activity) => Some(event("activity", activity)),
            Event::Stalled(failure) => Some(event("stalled", failure)),
            Event::Accepted => None,
        });
    respond(&api, events.chain(stream::once(watching).filter_map(async |last| last.ok()?)))
}

pub(super) async fn all_threads(State(api): State<Api>) -> Outcome<Response> {
    // `None` says that anything may have changed, which is also so for a client that has just come.
    let changes = stream::iter([None]).chain(api.service.changes()?.flat_map(|batch| {
        stream::iter(
            batch.map_or_else(|| vec![None], |threads| threads.into_iter().map(Some).collect()),
        )
    }));
    let service = Arc::clone(&api.service);
    respond(&api, changes.then(move |thread| news_of(Arc::clone(&service), thread)))
}

async fn news_of(service: Arc<Service>, thread: Option<Arc<str>>) -> sse::Event {
    if let Some(thread) = thread {
        match service.head(&thread).await {
            Ok(Some(info)) => return event("changed", Row::from(info)),
            Ok(None) => return event("deleted", json!({ "thread": thread })),
            Err(_) => {}
        }
    }
    event("refresh", json!({}))
}
