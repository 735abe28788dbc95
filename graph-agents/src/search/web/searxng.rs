//! SearXNG's search API.

use reqwest::{Client, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::Value;

use super::{MAX_CAUSE_CHARS, Page, Service, shorten, unexpected};
use crate::{ServiceError, search::Found};

const MAX_QUERY_CHARS: usize = 400;

pub(super) struct Searxng;

#[derive(Deserialize)]
struct Reply {
    results: Vec<Page>,
    /// Each is an engine's name and what went wrong.
    #[serde(default)]
    unresponsive_engines: Vec<Vec<String>>,
}

impl Service for Searxng {
    fn name(&self) -> &'static str {
        "SearXNG"
    }

    fn request(&self, http: &Client, base: &Url, query: &str, _: usize) -> Option<RequestBuilder> {
        // At the start of a word these choose an engine, a language, a timeout or a redirect.
        let words = query.split(|c: char| c.is_whitespace() || c.is_control());
        let words: Vec<_> = words.map(|word| word.trim_start_matches(['!', ':', '<'])).collect();
        let query = shorten(&words.join(" "), MAX_QUERY_CHARS);
        let request =
            http.get(format!("{base}search")).query(&[("q", &*query), ("format", "json")]);
        (!query.is_empty()).then_some(request)
    }

    fn read(&self, reply: Value) -> Result<Found, ServiceError> {
        let reply: Reply =
            serde_json::from_value(reply).map_err(|error| unexpected(self.name(), &error))?;
        let warnings = reply.unresponsive_engines.iter().map(|engine| {
            shorten(&format!("SearXNG had no answer from {}", engine.join(": ")), MAX_CAUSE_CHARS)
        });
        let hits = reply.results.into_iter().filter_map(Page::hit).collect();
        Ok(Found { hits, warnings: warnings.collect() })
    }

    fn cause(&self, status: u16, reply: &Value) -> Option<String> {
        let hint = (status == 403).then_some("add json to search.formats in its settings.yml");
        reply["error"].as_str().or(hint).map(str::to_owned)
    }
}
