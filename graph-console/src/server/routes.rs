//! Each route, as the operation that it stands for. `openapi.rs` describes them.

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
    routing::{MethodRouter, get, post},
};
use graph_runtime::Status;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Map, Value, json};
use tokio_util::io::ReaderStream;

use super::{
    Api,
    extract::{self, Name, Object, Query},
    openapi, sse,
};
use crate::{
    failure::{Code, Failure, Outcome},
    ops::{Change, Order, Request, Writes, new_thread_id},
};

pub(super) const PAGE: usize = 100;
pub(super) const MAX_PAGE: usize = 1000;

type Reply = Outcome<(StatusCode, Json<Value>)>;

pub(super) fn routes() -> Router<Api> {
    Router::new()
        .route("/graph", get(graph))
        .route("/openapi.json", get(async |State(api): State<Api>| Json(openapi::describe(&api))))
        .route("/events", get(sse::all_threads))
        .route("/inbox", get(inbox))
        .route("/export", get(export))
        .route("/import", post(import))
        .route("/threads", get(threads).post(start))
        .route("/threads/{id}", get(show).delete(delete))
        .route("/threads/{id}/history", get(history))
        .route("/threads/{id}/events", get(sse::one_thread))
        .route("/threads/{id}/invoke", change(|body: Update| body.into_change(Change::Invoke)))
        .route("/threads/{id}/resume", change(|body: Update| body.into_change(Change::Resume)))
        .route("/threads/{id}/approve", change(|body: Update| body.into_change(Change::Approve)))
        .route("/threads/{id}/edit", change(|body: Update| body.into_change(Change::Edit)))
        .route("/threads/{id}/reject", change(Reject::into_change))
        .route(
            "/threads/{id}/answer",
            change(|Answer { question, answer, step }| (Change::Answer { question, answer }, step)),
        )
        .route("/threads/{id}/recover", change(|Seen { step }| (Change::Recover, step)))
        .route("/threads/{id}/cancel", change(|Seen { step }| (Change::Cancel, step)))
        .route("/threads/{id}/restart-step", change(|Seen { step }| (Change::RestartStep, step)))
        .route("/threads/{id}/fork", post(fork))
        .route("/threads/{id}/prune", post(prune))
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Seen {
    step: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Update {
    #[serde(default)]
    update: Value,
    set: Option<Map<String, Value>>,
    step: Option<u64>,
}

impl Update {
    fn into_change(self, change: impl FnOnce(Writes) -> Change) -> (Change, Option<u64>) {
        let replaced = self.set.into_iter().flatten();
        let writes =
            replaced.fold(Writes::default(), |writes, (field, value)| writes.set(&field, value));
        (change(writes.merge(self.update)), self.step)
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Reject {
    #[serde(default)]
    feedback: String,
    #[serde(default)]
    update: Value,
    set: Option<Map<String, Value>>,
    step: Option<u64>,
}

impl Reject {
    fn into_change(self) -> (Change, Option<u64>) {
        let Self { feedback, update, set, step } = self;
        Update { update, set, step }.into_change(|edits| Change::Reject { edits, feedback })
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Answer {
    question: Option<String>,
    answer: Value,
    step: Option<u64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Fork {
    step: Option<u64>,
    thread: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Prune {
    keep: u64,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wait {
    #[serde(default)]
    wait: bool,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Listing {
    status: Option<Status>,
    after: Option<String>,
    limit: Option<usize>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct After {
    pub(super) after: Option<u64>,
}

impl Api {
    async fn reply(&self, status: StatusCode, request: Request) -> Reply {
        Ok((status, Json(self.service.call(request, None).await?)))
    }

    async fn order(
        &self,
        thread: String,
        (change, step): (Change, Option<u64>),
        wait: bool,
    ) -> Reply {
        let status = if change.runs() && !wait { StatusCode::ACCEPTED } else { StatusCode::OK };
        self.reply(status, Request::Change(Order { step, wait, ..Order::new(thread, change) }))
            .await
    }

    async fn list(&self, Listing { status, after, limit }: Listing, preview: bool) -> Reply {
        let limit = match limit.unwrap_or(PAGE) {
            0 => return Err(Code::Invalid.because("`limit` must be at least 1").in_field("limit")),
            limit => limit.min(MAX_PAGE),
        };
        self.reply(StatusCode::OK, Request::Threads { status, after, limit, preview }).await
    }
}

fn change<B: DeserializeOwned + Send + 'static>(
    read: fn(B) -> (Change, Option<u64>),
) -> MethodRouter<Api> {
    post(
        move |State(api): State<Api>,
              Name(thread): Name,
              Query(Wait { wait }): Query<Wait>,
              Object(body): Object<B>| async move { api.order(thread, read(body), wait).await },
    )
}

async fn start(
    State(api): State<Api>,
    Query(Wait { wait }): Query<Wait>,
    Object(body): Object<Update>,
) -> Reply {
    api.order(new_thread_id(), body.into_change(Change::Invoke), wait).await
}

async fn graph(State(api): State<Api>) -> Outcome<Json<Value>> {
    let (host, mut graph) = (api.service.host()?, api.service.program.describe());
    let served = host.services.iter().enumerate().map(|(index, service)| {
        json!({ "name": service.program.name, "prefix": super::prefix(index, service) })
    });
    graph["graphs"] = served.collect();
    Ok(Json(graph))
}

async fn threads(State(api): State<Api>, Query(listing): Query<Listing>) -> Reply {
    api.list(listing, false).await
}

async fn inbox(State(api): State<Api>, Query(listing): Query<Listing>) -> Reply {
    api.list(Listing { status: listing.status.or(Some(Status::Paused)), ..listing }, true).await
}

async fn show(
    State(api): State<Api>,
    Name(thread): Name,
    Query(Seen { step }): Query<Seen>,
) -> Reply {
    api.reply(StatusCode::OK, Request::Show { thread, step }).await
}

async fn history(
    State(api): State<Api>,
    Name(thread): Name,
    Query(After { after }): Query<After>,
) -> Reply {
    api.reply(StatusCode::OK, Request::History { thread, after: after.unwrap_or(0) }).await
}

async fn delete(State(api): State<Api>, Name(thread): Name) -> Reply {
    api.reply(StatusCode::OK, Request::Delete { thread }).await
}

async fn fork(State(api): State<Api>, Name(thread): Name, Object(body): Object<Fork>) -> Reply {
    api.reply(StatusCode::CREATED, Request::Fork { thread, step: body.step, id: body.thread }).await
}

async fn prune(
    State(api): State<Api>,
    Name(thread): Name,
    Object(Prune { keep }): Object<Prune>,
) -> Reply {
    api.reply(StatusCode::OK, Request::Prune { thread, keep }).await
}

fn no_scratch_file(error: std::io::Error) -> Failure {
    Code::Internal.because(format_args!("cannot use a temporary file: {error}"))
}

/// By way of a file, so that a failure is a status and not a reply that is cut short.
async fn export(State(api): State<Api>) -> Outcome<impl IntoResponse> {
    let folder = tempfile::tempdir().map_err(no_scratch_file)?;
    let file = folder.path().join("export.jsonl");
    api.service.call(Request::Export { file: file.clone() }, None).await?;
    let file = tokio::fs::File::open(file).await.map_err(no_scratch_file)?;
    Ok(([(header::CONTENT_TYPE, "application/jsonl")], Body::from_stream(ReaderStream::new(file))))
}

async fn import(State(api): State<Api>, body: Body) -> Reply {
    let file = tempfile::NamedTempFile::new().map_err(no_scratch_file)?;
    tokio::fs::write(&file, extract::bytes(body).await?).await.map_err(no_scratch_file)?;
    let request = Request::Import { file: file.path().to_owned(), with_options: false };
    api.reply(StatusCode::OK, request).await
}
