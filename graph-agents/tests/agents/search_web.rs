//! The web searches, against mocks on loopback.

use std::{
    sync::{Arc, Mutex},
    time::Duration,
};

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri},
};
use graph_agents::search::{Engine, Found, Hit, Search, SearchArgs, WebSearch};
use serde_json::{Value, json};
use tokio::net::TcpListener;

struct Mock {
    url: String,
    requests: Arc<Mutex<Vec<(String, HeaderMap, String)>>>,
}

impl Mock {
    /// Gives these replies in order, and then none.
    async fn start(replies: impl IntoIterator<Item = (u16, impl ToString)>) -> Self {
        let replies = replies.into_iter().map(|(status, body)| (status, body.to_string()));
        let replies = Arc::new(Mutex::new(replies.collect::<Vec<_>>().into_iter()));
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let mock = Self { url, requests: Arc::default() };
        let requests = Arc::clone(&mock.requests);
        let answer = move |uri: Uri, headers: HeaderMap, body: String| async move {
            requests.lock().unwrap().push((uri.to_string(), headers, body));
            let reply = replies.lock().unwrap().next();
            let Some((status, body)) = reply else { return std::future::pending().await };
            (StatusCode::from_u16(status).unwrap(), [("retry-after", "0")], body)
        };
        tokio::spawn(axum::serve(listener, Router::new().fallback(answer)).into_future());
        mock
    }

    fn requests(&self) -> Vec<(String, HeaderMap, String)> {
        self.requests.lock().unwrap().clone()
    }
}

fn results() -> Value {
    json!({ "results": [
        { "url": "https://example.org/empty", "title": "Empty", "content": null },
        { "url": "https://example.org/tide", "title": "Tide", "content": "The moon\npulls.\u{1b}" },
        { "url": "https://example.org/more", "title": "More", "content": "Past the limit." },
    ] })
}

fn tide() -> Hit {
    let source = "https://example.org/tide".into();
    Hit { source, title: "Tide".into(), text: "The moon pulls.".into() }
}

async fn failure(search: &WebSearch) -> String {
    search.search("tides", 5).await.unwrap_err().to_string()
}

#[tokio::test]
async fn wikipedia_is_sent_plain_key_words_and_read_in_rank_order() {
    let pages = json!({ "query": { "pages": [
        { "index": 2, "title": "Moon", "fullurl": "https://example.org/moon", "extract": "A rock." },
        { "index": 1, "title": "Tide", "fullurl": tide().source, "extract": tide().text },
    ] } });
    let mock = Mock::start([(200, pages), (200, json!({ "batchcomplete": true }))]).await;
    let search = WebSearch::wikipedia(Some(&mock.url), "me@example.org").unwrap();

    let hits = search.search("What causes -tides OR insource:/x/?", 5).await.unwrap().hits;
    assert_eq!((&hits[0], hits.len()), (&tide(), 2));
    let (uri, headers, _) = &mock.requests()[0];
    assert!(uri.starts_with("/w/api.php?") && uri.contains("=causes+tides+insource+x&"), "{uri}");
    assert!(headers["user-agent"].to_str().unwrap().ends_with("(me@example.org)"));

    assert_eq!(search.search("zzz", 5).await.unwrap(), Found::default());
    assert_eq!(search.search("?", 5).await.unwrap(), Found::default());
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn wikipedia_errors_come_with_status_200() {
    let error = |code| (200, json!({ "error": { "code": code, "info": "Not so." } }));
    let mock = Mock::start([error("ratelimited"), error("badvalue")]).await;
    let search = WebSearch::wikipedia(Some(&mock.url), "me@example.org").unwrap();
    assert_eq!(failure(&search).await, "Wikipedia refused: Not so.");
    assert_eq!(mock.requests().len(), 2);
}

#[tokio::test]
async fn searxng_is_sent_no_commands_and_names_its_silent_engines() {
    let mut reply = results();
    reply["unresponsive_engines"] = json!([["bing", "timeout"]]);
    let mock = Mock::start([(503, json!(null)), (200, reply)]).await;
    let search = WebSearch::searxng(&format!("{}/searx", mock.url)).unwrap();

    let found = search.search("!!g :fr <3 tides&x=1", 1).await.unwrap();
    assert_eq!(found.hits, [tide()]);
    assert_eq!(found.warnings, ["SearXNG had no answer from bing: timeout"]);
    assert_eq!(mock.requests()[1].0, "/searx/search?q=g+fr+3+tides%26x%3D1&format=json");
}

#[tokio::test]
async fn a_bad_reply_or_none_names_its_cause() {
    let large = " ".repeat(5 << 20);
    let mock = Mock::start([(403, "<html>"), (200, "<html>"), (200, "{}"), (200, &large)]).await;
    let search = WebSearch::searxng(&mock.url).unwrap();
    for cause in ["add json to search.formats", "not JSON", "not a list of results", "over 4 MiB"] {
        let error = failure(&search).await;
        assert!(error.contains(cause), "{error}");
    }
    let impatient = search.timeout(Duration::from_millis(50));
    assert_eq!(failure(&impatient).await, "SearXNG did not answer within 50ms");
}

#[tokio::test]
async fn tavily_retries_a_rate_limit_but_not_a_spent_plan_and_hides_the_key() {
    let spent = json!({ "detail": { "error": "tvly-dummy is over its limit" } });
    let mock = Mock::start([(429, json!({})), (200, results()), (432, spent)]).await;
    let search = WebSearch::tavily(Some(&mock.url), "tvly-dummy\n").unwrap();

    assert_eq!(search.search(&"tide ".repeat(100), 1).await.unwrap().hits, [tide()]);
    let (uri, headers, body) = &mock.requests()[1];
    assert_eq!(uri, "/search");
    assert_eq!(headers["authorization"], "Bearer tvly-dummy");
    let query = "tide ".repeat(80);
    assert_eq!(body.parse::<Value>().unwrap(), json!({ "query": query.trim(), "max_results": 1 }));

    assert_eq!(failure(&search).await, "Tavily answered 432: [key] is over its limit");
    assert_eq!(mock.requests().len(), 3);
}

#[tokio::test]
async fn options_choose_the_search_or_say_what_is_missing() {
    let mock = Mock::start([(200, results())]).await;
    let stored = json!({ "search": "searxng", "search_url": mock.url });
    let args: SearchArgs = serde_json::from_value(stored).unwrap();
    assert_eq!(args.open().unwrap().search("tides", 1).await.unwrap().hits, [tide()]);

    for (args, missing) in [
        (SearchArgs { search: Engine::Wikipedia, ..args.clone() }, "--contact"),
        (SearchArgs { search: Engine::Folder, ..args.clone() }, "needs --search "),
        (SearchArgs { search_url: None, ..args }, "needs --search-url"),
    ] {
        assert!(args.open().err().unwrap().to_string().contains(missing));
    }
}
