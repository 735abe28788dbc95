//! The review page: its files, which hold no data and so need no token, and its Markdown route.

mod prose;

use axum::{
    Json, Router,
    http::header,
    middleware,
    routing::{get, post},
};
use serde::Deserialize;

use super::{Api, extract::Object, guard};
use crate::failure::{Code, Outcome};

/// Only the page's own files and requests, and no way for a script to turn text into markup.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; \
    connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
    require-trusted-types-for 'script'; trusted-types 'none'";

struct File {
    name: &'static str,
    media_type: &'static str,
    text: &'static str,
}

macro_rules! embed {
    ($($media_type:literal: $($name:literal)+;)+) => {
        &[$($(File {
            name: $name,
            media_type: concat!($media_type, "; charset=utf-8"),
            text: include_str!(concat!("../../page/", $name)),
        },)+)+]
    };
}

const FILES: &[File] = embed! {
    "text/html": "index.html";
    "image/svg+xml": "icon.svg";
    "text/css": "styles/base.css" "styles/frame.css" "styles/thread.css" "styles/progress.css";
    "text/javascript":
        "activity.js" "api.js" "attempt.js" "decision.js" "dialog.js" "dom.js" "field.js"
        "format.js" "graph.js" "inbox.js" "json.js" "keys.js" "layout.js" "main.js" "route.js"
        "thread.js" "timeline.js" "token.js" "unsent.js" "value.js" "watch.js";
};

pub(super) fn routes(api: Api) -> Router {
    let markdown = post(markdown).layer(middleware::from_fn_with_state(api, guard::require_token));
    FILES.iter().fold(Router::new().route("/page/markdown", markdown), |router, file| {
        let path = match file.name {
            "index.html" => "/".to_owned(),
            name => format!("/page/{name}"),
        };
        let headers =
            [(header::CONTENT_TYPE, file.media_type), (header::CONTENT_SECURITY_POLICY, POLICY)];
        router.route(&path, get(async move || (headers, file.text)))
    })
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Markdown {
    text: String,
}

async fn markdown(Object(Markdown { text }): Object<Markdown>) -> Outcome<Json<Vec<prose::Node>>> {
    let parsed = tokio::task::spawn_blocking(move || prose::parse(&text)).await;
    parsed.map_err(|error| Code::Internal.because(error))?.map(Json)
}
