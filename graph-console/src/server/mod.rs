//! The HTTP API.

mod extract;
mod guard;
mod hooks;
mod openapi;
mod page;
mod routes;
mod sse;

use std::sync::Arc;

use axum::{
    Json, Router,
    http::{HeaderValue, StatusCode, header},
    middleware,
    response::{IntoResponse, Response},
    serve::ListenerExt,
};
use tokio::net::TcpListener;

use crate::{
    failure::{Code, Failure},
    ops::{Host, Service},
};

/// What a handler works with.
#[derive(Clone)]
struct Api {
    service: Arc<Service>,
    token: Arc<str>,
    /// What comes before `/api`: nothing, or `/NAME` for a graph other than the program's own.
    prefix: Arc<str>,
}

/// Serves until the host stops, and then finishes the requests that it has.
pub(crate) async fn serve(listener: TcpListener, host: Arc<Host>, token: String) {
    let stopped = host.stop.clone().cancelled_owned();
    let listener = listener.tap_io(|stream| drop(stream.set_nodelay(true)));
    // It never fails: axum waits out the errors of accepting.
    let _ =
        axum::serve(listener, router(&host, &token.into())).with_graceful_shutdown(stopped).await;
}

fn router(host: &Host, token: &Arc<str>) -> Router {
    let graphs =
        host.services.iter().enumerate().fold(Router::new(), |router, (index, service)| {
            let api = Api {
                service: Arc::clone(service),
                token: Arc::clone(token),
                prefix: prefix(index, service).into(),
            };
            let router = if index == 0 { router.merge(page::routes(api.clone())) } else { router };
            let guarded = routes::routes()
                .fallback(async || {
                    Code::NotFound.because("there is no such route; /api/openapi.json lists them")
                })
                .layer(middleware::from_fn_with_state(api.clone(), guard::require_token))
                // These check the token themselves, since a signature may stand in for it.
                .merge(hooks::routes());
            router.nest(&format!("{}/api", api.prefix), guarded.with_state(api))
        });
    graphs.layer(middleware::from_fn(guard::protect))
}

fn prefix(index: usize, service: &Service) -> String {
    if index == 0 { String::new() } else { format!("/{}", service.program.name) }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        let status = match self.code {
            Code::Malformed => StatusCode::BAD_REQUEST,
            Code::Unauthorized => StatusCode::UNAUTHORIZED,
            Code::Forbidden => StatusCode::FORBIDDEN,
            Code::NotFound => StatusCode::NOT_FOUND,
            Code::Busy | Code::Stale | Code::Conflict => StatusCode::CONFLICT,
            Code::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Code::Invalid | Code::BadAnswer => StatusCode::UNPROCESSABLE_ENTITY,
            Code::Unavailable | Code::Stopping => StatusCode::SERVICE_UNAVAILABLE,
            Code::Internal => StatusCode::INTERNAL_SERVER_ERROR,
        };
        let mut response = (status, Json(self)).into_response();
        if status == StatusCode::UNAUTHORIZED {
            response
                .headers_mut()
                .insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        }
        response
    }
}
