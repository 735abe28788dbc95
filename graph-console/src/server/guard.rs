//! Who may call the API.
//!
//! The token travels only in a header that a script must set, never in a cookie. So a browser adds
//! nothing to another site's request that would let it in, and no CORS header lets it read a reply.

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, header},
    middleware::Next,
    response::{IntoResponse, Response},
};

use super::Api;
use crate::{
    failure::{Code, Outcome},
    is_same_secret,
};

pub(super) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    headers.get(name)?.to_str().ok()
}

pub(super) fn check_token(api: &Api, headers: &HeaderMap) -> Outcome<()> {
    match text(headers, "authorization").and_then(|value| value.split_once(' ')) {
        Some((scheme, token))
            if scheme.eq_ignore_ascii_case("bearer")
                && is_same_secret(token.trim(), &api.token) =>
        {
            check_origin(headers)
        }
        _ => {
            Err(Code::Unauthorized
                .because("send the server's token as `Authorization: Bearer TOKEN`"))
        }
    }
}

/// Even a page that has learned the token is refused, unless this server gave that page.
fn check_origin(headers: &HeaderMap) -> Outcome<()> {
    let is_foreign = match (text(headers, "sec-fetch-site"), text(headers, "origin")) {
        // The browser's own verdict holds behind a proxy that rewrites `Host`, too.
        (Some(site), _) => !matches!(site, "same-origin" | "none"),
        (None, Some(origin)) => {
            origin.split_once("://").map(|(_, host)| host) != text(headers, "host")
        }
        (None, None) => false,
    };
    if is_foreign {
        Err(Code::Forbidden.because("another site's page may not call this API"))
    } else {
        Ok(())
    }
}

pub(super) async fn require_token(
    State(api): State<Api>,
    request: Request,
    next: Next,
) -> Response {
    match check_token(&api, request.headers()) {
        Ok(()) => next.run(request).await,
        Err(failure) => failure.into_response(),
    }
}

/// Keeps every reply out of caches and of other sites' frames. A handler may set its own values.
pub(super) async fn protect(request: Request, next: Next) -> Response {
    let mut response = next.run(request).await;
    for (name, value) in [
        (header::CACHE_CONTROL, "no-store"),
        (header::CONTENT_SECURITY_POLICY, "default-src 'none'; frame-ancestors 'none'"),
        (header::REFERRER_POLICY, "no-referrer"),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::X_FRAME_OPTIONS, "DENY"),
    ] {
        response.headers_mut().entry(name).or_insert(HeaderValue::from_static(value));
    }
    response
}
