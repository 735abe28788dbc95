//! Firing a trigger over HTTP.

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    routing::post,
};

use super::{
    Api,
    extract::{self, Name},
    guard,
};
use crate::{
    failure::{Code, Outcome},
    triggers::{self, Fired},
};

/// The headers in which senders give the id that stays the same when they deliver again.
const DELIVERY_HEADERS: [&str; 4] =
    ["idempotency-key", "x-delivery-id", "webhook-id", "x-github-delivery"];

pub(super) fn routes() -> Router<Api> {
    Router::new().route("/triggers/{name}", post(fire))
}

async fn fire(
    State(api): State<Api>,
    Name(name): Name,
    headers: HeaderMap,
    body: Body,
) -> Outcome<(StatusCode, Json<Fired>)> {
    let rule = api.service.program.triggers.iter().find(|rule| rule.name == name);
    let signed =
        guard::text(&headers, "x-hub-signature-256").zip(rule.and_then(|rule| rule.secret()));
    if signed.is_none() {
        guard::check_token(&api, &headers)?;
    }
    let rule =
        rule.ok_or_else(|| Code::NotFound.because(format_args!("there is no trigger {name:?}")))?;
    let body = extract::bytes(body).await?;
    let delivery = match signed {
        // A signature covers only the body, so nothing else can tell a replay from news.
        Some((signature, secret)) => {
            Some(triggers::verify(&secret, &body, signature).map(|()| &body[..])?)
        }
        None => DELIVERY_HEADERS
            .into_iter()
            .find_map(|name| headers.get(name))
            .map(|id| id.as_bytes())
            .filter(|id| !id.is_empty()),
    };
    let fired = triggers::deliver(&api.service, rule, delivery, extract::json(&body)?).await?;
    Ok((if fired.started { StatusCode::ACCEPTED } else { StatusCode::OK }, Json(fired)))
}
