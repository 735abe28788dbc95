//! Tavily's search API.

use reqwest::{Client, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::{Value, json};

use super::{Page, Service, shorten, unexpected};
use crate::{ServiceError, search::Found};

pub(super) const URL: &str = "https://api.tavily.com";
const MAX_QUERY_CHARS: usize = 400;

pub(super) struct Tavily {
    key: String,
}

#[derive(Deserialize)]
struct Reply {
    results: Vec<Page>,
}

impl Tavily {
    pub(super) fn new(key: &str) -> Result<Self, ServiceError> {
        let key = key.trim();
        if key.is_empty() || !key.bytes().all(|byte| byte.is_ascii_graphic()) {
            return Err(ServiceError::permanent("the Tavily key must be one word of ASCII"));
        }
        Ok(Self { key: key.to_owned() })
    }
}

impl Service for Tavily {
    fn name(&self) -> &'static str {
        "Tavily"
    }

    fn request(
        &self,
        http: &Client,
        base: &Url,
        query: &str,
        limit: usize,
    ) -> Option<RequestBuilder> {
        let query = shorten(query, MAX_QUERY_CHARS);
        let request = http.post(format!("{base}search")).bearer_auth(&self.key);
        (!query.is_empty()).then(|| request.json(&json!({ "query": query, "max_results": limit })))
    }

    fn read(&self, reply: Value) -> Result<Found, ServiceError> {
        let reply: Reply =
            serde_json::from_value(reply).map_err(|error| unexpected(self.name(), &error))?;
        let hits = reply.results.into_iter().filter_map(Page::hit).collect();
        Ok(Found { hits, warnings: Vec::new() })
    }

    fn cause(&self, _: u16, reply: &Value) -> Option<String> {
        let detail = &reply["detail"];
        // A server may quote the key that it refuses.
        Some(detail["error"].as_str().or(detail.as_str())?.replace(&self.key, "[key]"))
    }
}
