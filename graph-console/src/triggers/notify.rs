//! Telling a URL that a thread waits for a person.

use std::{net::IpAddr, time::Duration};

use reqwest::{Client, StatusCode, Url, redirect::Policy};
use serde_json::json;

use crate::{
    failure::{Code, Outcome},
    ops::ThreadView,
    program::Program,
    terminal::note,
};

const PATIENCE: Duration = Duration::from_secs(10);

/// The URL is often the only secret that guards it, so no message repeats it.
pub(crate) struct Notifier {
    client: Client,
    url: Url,
}

impl Notifier {
    pub(crate) fn new(url: &str) -> Outcome<Self> {
        let url = Url::parse(url).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
        let url =
            url.ok_or_else(|| Code::Invalid.because("--notify takes an http:// or https:// URL"))?;
        // An error here means that the program has installed a provider already.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let mut client = Client::builder().redirect(Policy::none()).timeout(PATIENCE);
        let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
        if host == "localhost" || host.parse::<IpAddr>().is_ok_and(|ip| ip.is_loopback()) {
            client = client.no_proxy();
        }
        if url.scheme() == "http" {
            // Otherwise a machine without root certificates could build no client at all.
            client = client.tls_certs_only([]);
        }
        let client =
            client.build().map_err(|error| Code::Internal.because(anyhow::Error::new(error)))?;
        Ok(Self { client, url })
    }

    /// Fails if it is worth trying again.
    pub(super) async fn tell(&self, program: &Program, view: &ThreadView) -> Outcome<()> {
        let next = view.next.as_deref().unwrap_or_default();
        // Chat services read markup in `text`, so an id that could hold any is left out of it.
        let is_plain = view.thread.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
        let which = if is_plain { format!("thread {}", view.thread) } else { "a thread".into() };
        let body = json!({
            "text": format!("{}: {which} waits for a person at {next}", program.name),
            "graph": program.name,
            "thread": view.thread,
            "status": view.status,
            "next": view.next,
            "step": view.step,
            "questions": view.questions.iter().map(|question| &question.id).collect::<Vec<_>>(),
        });
        let failed =
            |cause: String| Code::Unavailable.because(format_args!("cannot notify: {cause}"));
        let sent = self.client.post(self.url.clone()).json(&body).send().await;
        let status = sent
            .map_err(|error| failed(format!("{:#}", anyhow::Error::new(error.without_url()))))?
            .status();
        if status.is_server_error()
            || matches!(status, StatusCode::REQUEST_TIMEOUT | StatusCode::TOO_MANY_REQUESTS)
        {
            return Err(failed(format!("the reply was {status}")));
        }
        if !status.is_success() {
            note(format_args!(
                "thread {}: the notification was refused with {status}",
                view.thread
            ));
        }
        Ok(())
    }
}
