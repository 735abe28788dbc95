//! What the model client and the web searches share of HTTP.

use std::{
    error::Error,
    net::IpAddr,
    time::{Duration, SystemTime},
};

use reqwest::{
    Client, Url,
    header::{HeaderMap, RETRY_AFTER},
    redirect::Policy,
};

use crate::ServiceError;

const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);

/// Reads a URL that paths are joined to. Errors do not quote it, since it may hold a secret.
pub(crate) fn base_url(text: &str) -> Result<Url, ServiceError> {
    let url = Url::parse(text.trim()).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let Some(mut url) = url else {
        return Err(ServiceError::permanent(
            "the base URL must be a URL that starts with http:// or https://",
        ));
    };
    if !url.username().is_empty() || url.password().is_some() || url.query().is_some() {
        return Err(ServiceError::permanent(
            "the base URL must hold no user, password or query, since it may be stored and shown",
        ));
    }
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

/// A client for the service at `base`, or at some HTTPS address if that is not known yet.
pub(crate) fn client(base: Option<&Url>) -> Result<Client, ServiceError> {
    // This fails only if the program has chosen its own provider, which then serves as well.
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // A redirect would carry headers such as `x-api-key` to another host.
    let mut builder = Client::builder().redirect(Policy::none()).connect_timeout(CONNECT_TIMEOUT);
    if base.is_some_and(is_loopback) {
        builder = builder.no_proxy();
    }
    if base.is_some_and(|url| url.scheme() == "http") {
        // Plain HTTP must work on a machine that has no root certificates.
        builder = builder.tls_certs_only([]);
    }
    builder.build().map_err(|error| {
        ServiceError::permanent(format!("cannot set up HTTP: {}", root_cause(&error)))
    })
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback())
}

/// The `Retry-After` header, which holds seconds or a date.
pub(crate) fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    Some(
        httpdate::parse_http_date(value)
            .ok()?
            .duration_since(SystemTime::now())
            .unwrap_or_default(),
    )
}

/// The innermost cause, such as "Connection refused". The outer ones quote the URL and its query.
pub(crate) fn root_cause(error: &(dyn Error + 'static)) -> String {
    std::iter::successors(Some(error), |&error| error.source()).last().unwrap_or(error).to_string()
}
