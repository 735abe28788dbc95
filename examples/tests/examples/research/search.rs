//! Where the agent searches, and searches that go wrong.

use std::{
    fs,
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    thread,
};

use serde_json::json;

use super::*;

/// A SearXNG server that gives these replies in order, and then none.
fn searxng(replies: Vec<(u16, Value)>) -> String {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    thread::spawn(move || {
        for ((status, body), stream) in replies.into_iter().zip(listener.incoming()) {
            let mut stream = stream.unwrap();
            BufReader::new(&stream).lines().find(|line| line.as_ref().unwrap().is_empty());
            write!(stream, "HTTP/1.1 {status} X\r\nconnection: close\r\n\r\n{body}").unwrap();
        }
        listener.incoming().collect::<Vec<_>>()
    });
    url
}

fn run_on(url: &str, timeout: &str) -> Value {
    let search = ["--search", "searxng", "--search-url", url, "--search-timeout", timeout];
    research().json(&[&["run", "tides"], &search[..]].concat())
}

#[test]
fn a_search_that_fails_or_finds_nothing_is_recorded_and_the_run_goes_on() {
    let page = json!({ "url": "https://example.org/tides", "title": "Tides", "content": ANSWER });
    let url = searxng(vec![
        (400, json!({ "error": "out of order" })),
        (200, json!({ "results": [] })),
        (200, json!({ "results": [page] })),
    ]);
    let paused = run_on(&url, "120");

    let failed = "the search for \"tides\" failed: SearXNG answered 400: out of order";
    assert_eq!(list(&paused, "problems"), [failed, "nothing was found for \"tides\""]);
    assert_eq!(score_and_attempts(&paused), (10, 3));
    assert!(draft(&paused).contains("1. https://example.org/tides"));
}

#[test]
fn a_search_that_hangs_is_recorded_and_the_run_goes_on() {
    let paused = run_on(&searxng(Vec::new()), "1");
    assert_eq!((&paused["status"], score_and_attempts(&paused)), (&"paused".into(), (0, 3)));
    assert!(list(&paused, "problems")[0].ends_with("did not answer within 1s"));
}

#[test]
fn a_thread_remembers_its_folder_and_outlives_it() {
    let cli = research();
    cli.json(&["run", TOPIC, "--thread", "t", "--docs", "sea"]);
    let paused = cli.json(&["reject", "t", "--feedback", "salt and magma"]);
    assert!(draft(&paused).contains("2. salt.txt") && !draft(&paused).contains("erupts"));

    fs::remove_dir_all(cli.path().join("sea")).unwrap();
    let paused = cli.json(&["reject", "t", "--feedback", "Try again."]);
    assert!(list(&paused, "problems").last().unwrap().contains("cannot search the folder"));
    assert!(draft(&paused).contains(ANSWER));
}

#[test]
fn a_file_that_cannot_be_read_is_reported_once() {
    let cli = research();
    write(&cli, "old.txt", b"mar\xe9e");
    let output = cli.command(&["run", "glaciers", "--thread", "t"]).output().unwrap();
    let report = "could not read old.txt: it is not UTF-8 text";
    assert_eq!(String::from_utf8(output.stderr).unwrap().matches(report).count(), 1);
    assert!(cli.text(&["show", "t"]).contains(report));
}
