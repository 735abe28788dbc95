//! Search through a web service: what Wikipedia, SearXNG and Tavily have in common.

mod searxng;
mod tavily;
mod wikipedia;

use std::time::Duration;

use graph_runtime::NodeResult;
use reqwest::{Client, RequestBuilder, Url, header::USER_AGENT};
use serde::Deserialize;
use serde_json::Value;
use tokio::sync::Semaphore;

use super::{Found, Hit, Search, one_line};
use crate::{ServiceError, http, service::DEFAULT_RETRIES};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
/// The most that Wikipedia allows, and polite to the others.
const REQUESTS_AT_ONCE: usize = 3;
/// The most that Wikipedia and Tavily give.
const MAX_HITS: usize = 20;
const MAX_REPLY_MIB: usize = 4;
const MAX_TEXT_CHARS: usize = 2000;
const MAX_CAUSE_CHARS: usize = 200;
const PROGRAM: &str = concat!(env!("CARGO_PKG_NAME"), "/", env!("CARGO_PKG_VERSION"));

/// One service's protocol.
trait Service: Send + Sync {
    fn name(&self) -> &'static str;

    /// `None` if nothing in the query can be searched for.
    fn request(
        &self,
        http: &Client,
        base: &Url,
        query: &str,
        limit: usize,
    ) -> Option<RequestBuilder>;

    fn read(&self, reply: Value) -> Result<Found, ServiceError>;

    /// Why the request was refused, from the status and the reply, which is null unless it is JSON.
    fn cause(&self, status: u16, reply: &Value) -> Option<String>;
}

/// Searches Wikipedia, a SearXNG server or Tavily, for up to 20 hits.
///
/// A 429, a 5xx or a lost connection is tried again, as `Retry-After` says. At most three requests
/// are under way at once.
pub struct WebSearch {
    service: Box<dyn Service>,
    base: Url,
    client: Client,
    agent: String,
    timeout: Duration,
    turns: Semaphore,
}

impl WebSearch {
    /// Searches the introductions of a Wikipedia at `url`, by default the English one.
    ///
    /// Wikimedia asks every program for a `contact`, an email address or URL, which is sent in the
    /// `User-Agent` header.
    pub fn wikipedia(url: Option<&str>, contact: &str) -> Result<Self, ServiceError> {
        let search = Self::new(wikipedia::Wikipedia, url.unwrap_or(wikipedia::URL))?;
        Ok(Self { agent: format!("{PROGRAM} ({})", one_line(contact)), ..search })
    }

    /// Searches through the SearXNG server at `url`, which must have its JSON format enabled.
    pub fn searxng(url: &str) -> Result<Self, ServiceError> {
        Self::new(searxng::Searxng, url)
    }

    /// Searches through Tavily, or through a proxy for it at `url`.
    pub fn tavily(url: Option<&str>, key: &str) -> Result<Self, ServiceError> {
        Self::new(tavily::Tavily::new(key)?, url.unwrap_or(tavily::URL))
    }

    fn new(service: impl Service + 'static, url: &str) -> Result<Self, ServiceError> {
        let base = http::base_url(url)?;
        Ok(Self {
            service: Box::new(service),
            client: http::client(Some(&base))?,
            base,
            agent: PROGRAM.to_owned(),
            timeout: DEFAULT_TIMEOUT,
            turns: Semaphore::new(REQUESTS_AT_ONCE),
        })
    }

    /// Limits each search, its retries included. The default is 30 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    async fn ask(&self, query: &str, limit: usize) -> NodeResult<Found> {
        let mut failures = 0;
        while let Some(request) = self.service.request(&self.client, &self.base, query, limit) {
            match self.send(request).await.and_then(|reply| self.service.read(reply)) {
                Ok(found) => return Ok(found),
                Err(error) => error.wait_or_give_up(failures, DEFAULT_RETRIES).await?,
            }
            failures += 1;
        }
        Ok(Found::default())
    }

    async fn send(&self, request: RequestBuilder) -> Result<Value, ServiceError> {
        let name = self.service.name();
        let lost = |error: reqwest::Error| {
            ServiceError::transient(format!("cannot reach {name}: {}", http::root_cause(&error)))
        };
        let mut response = request.header(USER_AGENT, &self.agent).send().await.map_err(lost)?;
        let mut body = Vec::new();
        while let Some(chunk) = response.chunk().await.map_err(lost)? {
            body.extend_from_slice(&chunk);
            if body.len() > MAX_REPLY_MIB << 20 {
                let message = format!("{name}'s reply is over {MAX_REPLY_MIB} MiB");
                return Err(ServiceError::permanent(message));
            }
        }
        let (status, reply) = (response.status(), serde_json::from_slice(&body));
        if status.is_success() {
            return reply.map_err(|error| unexpected(name, &error));
        }
        let cause = self.service.cause(status.as_u16(), &reply.unwrap_or_default());
        let cause = cause.as_deref().or(status.canonical_reason()).unwrap_or("no reason given");
        let (status, cause) = (status.as_u16(), shorten(cause, MAX_CAUSE_CHARS));
        let message = format!("{name} answered {status}: {cause}");
        Err(ServiceError::http(status, http::retry_after(response.headers()), message))
    }
}

#[async_trait::async_trait]
impl Search for WebSearch {
    async fn search(&self, query: &str, limit: usize) -> NodeResult<Found> {
        let (limit, _turn) = (limit.min(MAX_HITS), self.turns.acquire().await?);
        let late = |_| format!("{} did not answer within {:?}", self.service.name(), self.timeout);
        let mut found =
            tokio::time::timeout(self.timeout, self.ask(query, limit)).await.map_err(late)??;
        found.hits.retain(|hit| !hit.text.is_empty());
        found.hits.truncate(limit);
        Ok(found)
    }
}

/// A result, as SearXNG and Tavily both give it.
#[derive(Deserialize)]
struct Page {
    url: Option<String>,
    title: Option<String>,
    content: Option<String>,
}

impl Page {
    fn hit(self) -> Option<Hit> {
        Some(Hit {
            source: one_line(&self.url?),
            title: one_line(&self.title.unwrap_or_default()),
            text: shorten(&self.content?, MAX_TEXT_CHARS),
        })
    }
}

/// `text` on one line of at most `chars` characters, cut between words if it can be.
fn shorten(text: &str, chars: usize) -> String {
    let mut text = one_line(text);
    if let Some((end, _)) = text.char_indices().nth(chars) {
        text.truncate(text[..end].rfind(' ').unwrap_or(end));
    }
    text
}

/// serde's own message is left out, since it quotes the reply.
fn unexpected(service: &str, error: &serde_json::Error) -> ServiceError {
    let what = if error.is_data() { "not a list of results" } else { "not JSON" };
    ServiceError::permanent(format!("{service}'s reply is {what}: check its URL"))
}
