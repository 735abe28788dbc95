//! Server-sent events.

use reqwest::{Method, RequestBuilder, Response};
use serde_json::{Value, json};

use crate::support::{Server, create, desk, send};

struct Stream {
    response: Response,
    unread: String,
    /// The id of each event so far that had one.
    ids: Vec<u64>,
}

impl Stream {
    async fn open(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        assert_eq!(response.headers()["content-type"], "text/event-stream");
        Self { response, unread: String::new(), ids: Vec::new() }
    }

    /// Reads up to the first event of this name whose data is as wanted.
    async fn until(&mut self, name: &str, holds: impl Fn(&Value) -> bool) {
        loop {
            while let Some(end) = self.unread.find("\n\n") {
                let event: String = self.unread.drain(..end + 2).collect();
                let field = |key| event.lines().find_map(|line| line.strip_prefix(key));
                self.ids.extend(field("id: ").map(|id| id.parse::<u64>().unwrap()));
                if field("event: ") == Some(name)
                    && holds(&serde_json::from_str(field("data: ").unwrap()).unwrap())
                {
                    return;
                }
            }
            let chunk = self.response.chunk().await.unwrap().expect("the stream stays open");
            self.unread += str::from_utf8(&chunk).unwrap();
        }
    }
}

#[tokio::test]
async fn a_reader_gets_each_step_once_across_a_reconnection_and_a_restart() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    server.invoke("t", json!({ "gated": true })).await;
    let mut stream = Stream::open(server.request(Method::GET, "threads/t/events")).await;
    stream.until("thread", |view| view["next"] == "write").await;
    create(&cli, "gate");
    stream.until("thread", |view| view["status"] == "paused").await;
    assert_eq!(stream.ids, [1, 2, 3]);

    drop(server);
    cli.json(&["edit", "t", "--set", "draft=x"]);
    let server = Server::start(&cli, &[]);
    let mut stream =
        Stream::open(server.request(Method::GET, "threads/t/events").header("last-event-id", "3"))
            .await;
    stream.until("thread", |_| true).await;
    server.post("threads/t/reject", json!({})).await;
    stream
        .until("activity", |activity| activity["kind"] == "emitted" && activity["node"] == "gather")
        .await;
    stream.until("thread", |view| view["step"] == 8).await;
    assert_eq!(stream.ids, [4, 5, 6, 7, 8]);

    send(server.request(Method::DELETE, "threads/t")).await;
    stream.until("deleted", |_| true).await;
    assert_eq!(send(server.request(Method::GET, "threads/t/events")).await.0, 404);
}

#[tokio::test]
async fn one_stream_tells_of_all_threads() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    let mut stream = Stream::open(server.request(Method::GET, "events")).await;
    stream.until("refresh", |_| true).await;
    cli.json(&["run", "x", "--thread", "t"]);
    stream.until("changed", |row| row["thread"] == "t" && row["status"] == "paused").await;
    cli.json(&["delete", "t"]);
    stream.until("deleted", |gone| gone["thread"] == "t").await;
}
