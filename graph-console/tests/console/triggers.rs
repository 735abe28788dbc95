//! Threads that start by time, by event and by goal, and telling someone about a pause.

use std::time::Duration;

use axum::{Json, Router, http::StatusCode, routing::post};
use reqwest::Method;
use ring::hmac;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::mpsc, time::timeout};

use crate::support::{PATIENCE, Server, create, desk, ids, logged, send};

#[tokio::test]
async fn ticks_are_skipped_while_a_thread_runs_but_not_while_it_waits_for_a_person() {
    for trigger in ["every", "cron"] {
        let cli = desk().env("TRIGGER", trigger);
        let mut server = Server::start(&cli, &[]);
        server.process.hear("skipped");
        assert_eq!(ids(&server.get("threads").await).len(), 1);
        create(&cli, "gate");
        server.until("inbox", |page| ids(page).len() >= 2).await;
    }
}

#[tokio::test]
async fn across_a_restart_ticks_neither_repeat_nor_pile_up() {
    let cli = desk().env("TRIGGER", "every");
    create(&cli, "gate");
    Server::start(&cli, &[]).until("inbox", |page| !ids(page).is_empty()).await;
    let before = ids(&cli.json(&["threads"])).len();
    let stopped = jiff::Timestamp::now();
    tokio::time::sleep(Duration::from_millis(1500)).await;
    let restarted = jiff::Timestamp::now();

    let page = Server::start(&cli, &[]).until("inbox", |page| ids(page).len() > before + 1).await;
    let time = |id: &&str| id.strip_prefix("tick-").unwrap().parse::<jiff::Timestamp>().unwrap();
    let made_up =
        ids(&page).iter().map(time).filter(|time| (stopped..restarted).contains(time)).count();
    assert!(made_up <= 1, "{page}");
    assert!(ids(&page).iter().all(|id| cli.nodes(id) == ["gather", "write"]), "{page}");
}

#[tokio::test]
async fn a_timed_trigger_waits_for_its_time_and_can_be_fired_early() {
    let cli = desk().env("TRIGGER", "daily");
    let server = Server::start(&cli, &[]);
    let (status, fired) = server.post("triggers/tick", json!({})).await;
    assert_eq!(status, 202);
    assert_eq!(ids(&server.get("threads").await), [fired["thread"].as_str().unwrap()]);
}

#[tokio::test]
async fn a_repeated_delivery_starts_nothing_new() {
    let cli = desk();
    let deliver = async |server: &Server, id: &str, body: Value| {
        send(server.request(Method::POST, "triggers/push").header("x-delivery-id", id).json(&body))
            .await
    };
    let (server, main) = (Server::start(&cli, &[]), json!({ "branch": "main" }));
    let replies =
        futures::future::join_all((0..4).map(|_| deliver(&server, "1", main.clone()))).await;
    assert_eq!(replies.iter().filter(|(status, _)| *status == 202).count(), 1, "{replies:?}");
    let thread = replies[0].1["thread"].as_str().unwrap();
    assert_eq!(server.reaches(thread, "paused").await["state"]["topic"], "main");
    cli.json(&["approve", thread]);

    drop(server);
    let server = Server::start(&cli, &[]);
    assert_eq!(
        deliver(&server, "1", main.clone()).await,
        (200, json!({ "thread": thread, "started": false }))
    );
    assert_eq!(
        deliver(&server, "2", json!({ "branch": "scratch" })).await,
        (200, json!({ "thread": null, "started": false }))
    );
    let (status, refusal) = deliver(&server, "2", json!({ "branch": 1 })).await;
    assert!(status == 422 && refusal["error"].as_str().unwrap().contains("branch"), "{refusal}");
    assert_eq!(deliver(&server, "2", main).await.0, 202);
    assert_eq!(logged(&cli, &format!("gather {thread}")), 1);
}

#[tokio::test]
async fn a_signature_opens_its_own_webhook_and_no_other() {
    let cli = desk().env("TRIGGER", "signed").env("HOOK_SECRET", "s3cret");
    let (server, body) = (Server::start(&cli, &[]), r#"{"branch":"main"}"#);
    let deliver = async |trigger: &str, secret: &str, id: &str| {
        let tag =
            hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, secret.as_bytes()), body.as_bytes());
        let request = server
            .anonymous(Method::POST, &format!("triggers/{trigger}"))
            .header("x-github-delivery", id);
        send(
            request
                .header("x-hub-signature-256", format!("sha256={}", hex::encode(tag)))
                .body(body),
        )
        .await
        .0
    };
    assert_eq!(deliver("signed", "guess", "1").await, 401);
    assert_eq!(deliver("push", "s3cret", "1").await, 401);
    assert_eq!(deliver("signed", "s3cret", "1").await, 202);
    assert_eq!(deliver("signed", "s3cret", "2").await, 200);
}

#[test]
fn a_trigger_that_cannot_fire_keeps_the_server_from_starting() {
    for (trigger, cause) in [
        ("bad-zone", "Mars/Olympus"),
        ("signed", "set HOOK_SECRET"),
        ("twice", "two triggers are called \"push\""),
    ] {
        assert!(desk().env("TRIGGER", trigger).fails(&["serve", "--port", "0"]).contains(cause));
    }
}

#[tokio::test]
async fn a_goal_is_pursued_until_it_holds_or_the_turns_run_out() {
    let cli = desk().env("TRIGGER", "until");
    // Its first turn ends while no server runs.
    cli.json(&["run", "x", "--thread", "near", "--set", "wanted=2"]);
    let mut server = Server::start(&cli, &[]);
    server.until("threads/near", |view| view["status"] == "done" && view["step"] == 6).await;
    server.invoke("far", json!({ "wanted": 100 })).await;
    server.process.hear("has not met its goal in 3 turns");
    assert_eq!((logged(&cli, "write near"), logged(&cli, "write far")), (2, 3));

    drop(server);
    let mut server = Server::start(&cli, &[]);
    server.invoke("far", json!({})).await;
    server.until("threads/far", |view| view["status"] == "done" && view["step"] == 18).await;
    server.process.hear("has not met its goal in 3 turns");
}

#[tokio::test]
async fn one_graphs_end_starts_another_which_reads_its_memory() {
    let cli = desk().env("TRIGGER", "after");
    cli.json(&["run", "owls", "--thread", "t"]);
    cli.json(&["approve", "t"]);
    let page =
        Server::start(&cli, &[]).until("/chores/api/inbox", |page| !ids(page).is_empty()).await;
    let state = cli.json(&["chores", "answer", ids(&page)[0], "done"])["state"].take();
    assert_eq!((&state["task"], &state["heard"]), (&json!("announce owls"), &json!("owls")));

    let server = Server::start(&cli, &[]);
    cli.json(&["edit", "t", "--set", "draft=x"]);
    cli.json(&["recover", "t"]);
    cli.json(&["run", "bats", "--thread", "u", "--set", "wanted=1"]);
    let has_bats = |page: &Value| page.to_string().contains("announce bats");
    assert_eq!(ids(&server.until("/chores/api/inbox", has_bats).await).len(), 2);
}

#[tokio::test]
async fn a_pause_is_told_until_the_url_takes_it_even_across_a_kill() {
    let (told, mut heard) = mpsc::unbounded_channel();
    let cli = desk();
    let is_up = cli.path().join("up");
    let receive = move |Json(body): Json<Value>| async move {
        let status = if is_up.exists() { StatusCode::OK } else { StatusCode::SERVICE_UNAVAILABLE };
        told.send((status, body)).unwrap();
        status
    };
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/hook", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, Router::new().route("/hook", post(receive))).into_future());
    let mut next = async || timeout(PATIENCE, heard.recv()).await.unwrap().unwrap();

    let server = Server::start(&cli, &["--notify", &url]);
    server.invoke("t", json!({})).await;
    assert_eq!(next().await, next().await);
    drop(server);
    let _server = Server::start(&cli, &["--notify", &url]);
    create(&cli, "up");
    let body = loop {
        if let (StatusCode::OK, body) = next().await {
            break body;
        }
    };
    assert_eq!((&body["thread"], &body["step"]), (&json!("t"), &json!(3)));
    assert_eq!(body["text"], "desk: thread t waits for a person at review");
}
