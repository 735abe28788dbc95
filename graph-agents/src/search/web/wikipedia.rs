//! The MediaWiki Action API, with its search and text extracts.

use reqwest::{Client, RequestBuilder, Url};
use serde::Deserialize;
use serde_json::Value;

use super::{MAX_CAUSE_CHARS, Page, Service, shorten, unexpected};
use crate::{
    ServiceError,
    search::{Found, words::keywords},
};

pub(super) const URL: &str = "https://en.wikipedia.org";
const MAX_QUERY_CHARS: usize = 300;

pub(super) struct Wikipedia;

#[derive(Deserialize)]
struct Article {
    /// Its rank, which is not its place in the reply.
    index: u32,
    title: String,
    fullurl: Option<String>,
    extract: Option<String>,
}

impl Service for Wikipedia {
    fn name(&self) -> &'static str {
        "Wikipedia"
    }

    fn request(
        &self,
        http: &Client,
        base: &Url,
        query: &str,
        limit: usize,
    ) -> Option<RequestBuilder> {
        // An article must hold every word, and punctuation and capitals would be operators.
        let words = keywords(query).into_iter().map(|word| word.text);
        let words: Vec<_> = words.filter(|word| word.starts_with(char::is_alphanumeric)).collect();
        let search = shorten(&words.join(" "), MAX_QUERY_CHARS);
        let request = http.get(format!("{base}w/api.php")).query(&[
            ("action", "query"),
            ("format", "json"),
            ("formatversion", "2"),
            ("generator", "search"),
            ("gsrsearch", &search),
            ("gsrlimit", &limit.to_string()),
            ("prop", "extracts|info"),
            ("exintro", "1"),
            ("explaintext", "1"),
            ("inprop", "url"),
        ]);
        (!search.is_empty()).then_some(request)
    }

    fn read(&self, mut reply: Value) -> Result<Found, ServiceError> {
        // Errors come with status 200 too.
        if let Some(cause) = self.cause(200, &reply) {
            let message = format!("Wikipedia refused: {}", shorten(&cause, MAX_CAUSE_CHARS));
            return Err(match reply["error"]["code"].as_str() {
                Some("ratelimited" | "maxlag" | "cirrussearch-too-busy-error") => {
                    ServiceError::transient(message)
                }
                _ => ServiceError::permanent(message),
            });
        }
        let Some(pages) = reply.pointer_mut("/query/pages") else { return Ok(Found::default()) };
        let mut articles: Vec<Article> = serde_json::from_value(pages.take())
            .map_err(|error| unexpected(self.name(), &error))?;
        articles.sort_by_key(|article| article.index);
        let hits =
            articles.into_iter().filter_map(|Article { title, fullurl, extract, .. }| {
                Page { url: fullurl, title: Some(title), content: extract }.hit()
            });
        Ok(Found { hits: hits.collect(), warnings: Vec::new() })
    }

    fn cause(&self, _: u16, reply: &Value) -> Option<String> {
        reply["error"]["info"].as_str().map(str::to_owned)
    }
}
