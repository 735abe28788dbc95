//! The routes, and what they refuse.

use std::{
    fs,
    io::{BufRead, BufReader},
};

use reqwest::Method;
use serde_json::{Value, json};

use crate::support::{Process, Server, create, desk, ids, logged, send, wait_for};

#[tokio::test]
async fn a_thread_is_started_reviewed_and_published() {
    let cli = desk();
    let server = Server::start(&cli, &["--tone", "!"]);
    let (id, path) = ("a/b é?", "a%2Fb%20%C3%A9%3F");
    server.invoke(path, json!({ "topic": "owls" })).await;
    let paused = server.reaches(path, "paused").await;
    assert_eq!(paused, cli.json(&["show", id]));
    assert_eq!(paused["state"]["draft"], "On owls.!");
    let inbox = server.get("inbox").await;
    assert_eq!((ids(&inbox), &inbox["threads"][0]["preview"]["title"]), (vec![id], &json!("owls")));

    let (status, again) = server
        .post(&format!("threads/{path}/reject?wait=true"), json!({ "feedback": "More." }))
        .await;
    assert_eq!((status, &again["state"]["draft"]), (200, &json!("On owls.More.!")));
    let verdict = json!({ "update": { "approved": true, "findings": ["c"] }, "set": { "findings": ["b"], "draft": "Mine." }, "step": again["step"] });
    assert_eq!(server.post(&format!("threads/{path}/resume"), verdict).await.0, 202);
    assert_eq!(server.reaches(path, "done").await["state"]["findings"], json!(["b", "c"]));
    assert_eq!(fs::read_to_string(cli.path().join("published")).unwrap(), "Mine.");
    assert_eq!(logged(&cli, "services"), 1);
}

#[tokio::test]
async fn every_described_route_exists_and_needs_the_token() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    let api = server.get("openapi.json").await;
    for (route, methods) in api["paths"].as_object().unwrap() {
        for method in methods.as_object().unwrap().keys() {
            let (method, route) =
                (method.to_uppercase().parse::<Method>().unwrap(), route.replace(['{', '}'], ""));
            let request = || server.anonymous(method.clone(), &route);
            assert_eq!(send(request()).await.0, 401, "{route}");
            assert_eq!(send(request().bearer_auth("wrong")).await.0, 401, "{route}");
            let reply = request().bearer_auth(&server.token).send().await.unwrap();
            assert!(![401, 405, 500].contains(&reply.status().as_u16()), "{route}: {reply:?}");
            assert!(
                reply.status() != 404 || !reply.text().await.unwrap().contains("no such route"),
                "{route}"
            );
        }
    }

    let (_, thread) = server.post("threads/t/invoke?wait=true", json!({})).await;
    let keys = |object: &Value| object.as_object().unwrap().keys().cloned().collect::<Vec<_>>();
    let step = &server.get("threads/t/history").await["steps"][0];
    for (schema, object) in [
        ("Thread", &thread),
        ("State", &thread["state"]),
        ("Step", step),
        ("Row", &server.get("inbox").await["threads"][0]),
    ] {
        assert_eq!(
            keys(&api["components"]["schemas"][schema]["properties"]),
            keys(object),
            "{schema}"
        );
    }
}

#[tokio::test]
async fn the_users_own_token_is_used_and_never_shown_or_stored() {
    let cli = desk().env("GRAPH_TOKEN", "chosen");
    let server = Server::start(&cli, &[]);
    assert_eq!(server.token, "");
    assert_eq!(send(server.anonymous(Method::GET, "threads").bearer_auth("chosen")).await.0, 200);
    assert!(!fs::read_to_string(cli.store().join("holder.json")).unwrap().contains("chosen"));
    assert!(desk().env("GRAPH_TOKEN", "").fails(&["serve", "--port", "0"]).contains("GRAPH_TOKEN"));
}

#[tokio::test]
async fn another_sites_page_is_refused() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    let from = |header, value| send(server.request(Method::POST, "threads").header(header, value));
    assert_eq!(from("origin", "http://localhost:1").await.0, 403);
    assert_eq!(from("origin", "null").await.0, 403);
    assert_eq!(from("sec-fetch-site", "same-site").await.0, 403);
    assert_eq!(ids(&server.get("threads").await), [""; 0]);
    assert_eq!(from("origin", server.url.trim_end_matches('/')).await.0, 202);
}

#[tokio::test]
async fn refusals_have_their_status_name_their_field_and_change_nothing() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    server.invoke("busy", json!({ "gated": true })).await;
    let (_, before) = server.post("threads/t/invoke?wait=true", json!({})).await;
    wait_for("the run", || logged(&cli, "write busy") == 1);
    let refusals = [
        ("t/resume", json!({ "step": 2 }), 409, "stale", None),
        ("t/invoke", json!({}), 409, "conflict", None),
        ("busy/invoke", json!({}), 409, "busy", None),
        ("busy/edit", json!({ "set": { "draft": "" } }), 409, "busy", None),
        ("t/resume", json!({ "update": { "aproved": true } }), 422, "invalid", Some("aproved")),
        ("t/approve", json!({ "set": { "wanted": "x" } }), 422, "invalid", Some("wanted")),
        ("new/invoke", json!({ "update": { "topic": 1 } }), 422, "invalid", Some("topic")),
        ("t/resume", json!({ "update": 1 }), 422, "invalid", Some("update")),
        ("t/resume", json!({ "stp": 3 }), 422, "invalid", Some("stp")),
        ("t/resume", json!({ "step": "3" }), 422, "invalid", Some("step")),
        ("t/resume", json!([]), 422, "invalid", None),
        ("t/edit", json!({ "set": { "draft": "x".repeat(5 << 20) } }), 413, "too_large", None),
        ("new/resume", json!({}), 404, "not_found", None),
        ("t/fork", json!({ "step": 9 }), 404, "not_found", None),
    ];
    for (path, body, status, code, field) in refusals {
        let (given, failure) = server.post(&format!("threads/{path}"), body).await;
        assert_eq!(
            (given, failure["code"].as_str(), failure["field"].as_str()),
            (status, Some(code), field),
            "{path}: {failure}"
        );
    }
    for body in ["{".to_owned(), "[".repeat(100_000)] {
        assert_eq!(send(server.request(Method::POST, "threads/t/resume").body(body)).await.0, 400);
    }
    assert_eq!(send(server.request(Method::GET, "threads?status=late")).await.0, 422);
    assert_eq!(server.get("threads/t").await, before);
    assert_eq!(ids(&server.get("threads").await), ["busy", "t"]);
}

#[tokio::test]
async fn of_approvals_at_once_one_publishes() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    server.post("threads/t/invoke?wait=true", json!({})).await;
    let replies =
        futures::future::join_all((0..8).map(|_| server.post("threads/t/approve", json!({}))))
            .await;
    let mut statuses: Vec<_> = replies.iter().map(|(status, _)| *status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [202, 409, 409, 409, 409, 409, 409, 409]);
    server.reaches("t", "done").await;
    assert_eq!(logged(&cli, "publish t"), 1);
}

#[tokio::test]
async fn runs_past_the_limit_wait_their_turn() {
    let cli = desk();
    let server = Server::start(&cli, &["--max-runs", "2"]);
    for thread in ["a", "b", "c", "d"] {
        server.invoke(thread, json!({ "gated": true })).await;
    }
    wait_for("two runs", || logged(&cli, "write a") + logged(&cli, "write b") == 2);
    assert_eq!(server.get("threads/c").await["step"], 1);
    assert_eq!(server.post("threads/a/cancel", json!({})).await.1["status"], "cancelled");
    wait_for("the next run", || logged(&cli, "write c") == 1);
    assert_eq!(server.get("threads/d").await["step"], 1);
    create(&cli, "gate");
    server.until("inbox", |page| ids(page) == ["b", "c", "d"]).await;
    let first = server.get("threads?status=paused&limit=2").await;
    assert_eq!((ids(&first), &first["next_after"]), (vec!["b", "c"], &json!("c")));
}

#[tokio::test]
async fn a_failed_thread_shows_its_error_and_is_recovered_on_request() {
    let cli = desk();
    create(&cli, "broken");
    let server = Server::start(&cli, &[]);
    let (status, failed) = server.post("threads/t/invoke?wait=true", json!({})).await;
    assert_eq!((status, &failed["status"]), (200, &json!("failed")));
    assert_eq!(
        server.get("inbox?status=failed").await["threads"][0]["preview"]["error"],
        "the pen\nis broken"
    );
    let steps = server.get("threads/t/history?after=1").await["steps"].take();
    assert_eq!(
        (&steps[0]["meters"], &steps[1]["kind"]),
        (&json!({ "tokens": 7 }), &json!("failure"))
    );
    fs::remove_file(cli.path().join("broken")).unwrap();
    assert_eq!(server.post("threads/t/recover?wait=true", json!({})).await.1["status"], "paused");
    assert_eq!(logged(&cli, "write t"), 2);
}

#[tokio::test]
async fn a_second_graph_is_served_under_its_name() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    assert_eq!(
        server.get("graph").await["graphs"][1],
        json!({ "name": "chores", "prefix": "/chores" })
    );
    let post = async |verb: &str, body| {
        server.post(&format!("/chores/api/threads/c/{verb}?wait=true"), body).await
    };
    post("invoke", json!({})).await;
    let (status, refusal) = post("answer", json!({ "answer": 1 })).await;
    assert_eq!((status, &refusal["code"]), (422, &json!("bad_answer")));
    assert_eq!(
        post("answer", json!({ "question": "result", "answer": "swept" })).await.1["next"],
        "grade"
    );
    assert_eq!(cli.json(&["chores", "answer", "c", "9"])["status"], "done");
    assert_eq!(ids(&server.get("threads").await), [""; 0]);
}

#[tokio::test]
async fn threads_move_between_servers_that_both_keep_time() {
    let (from, to) = (desk().env("TRIGGER", "daily"), desk().env("TRIGGER", "daily"));
    let (source, target) = (Server::start(&from, &[]), Server::start(&to, &[]));
    source.post("threads/t/invoke?wait=true", json!({})).await;
    assert_eq!(source.post("threads/t/fork", json!({ "thread": "f" })).await.0, 201);
    assert_eq!(send(source.request(Method::DELETE, "threads/t")).await.0, 200);
    let export = source.request(Method::GET, "export").send().await.unwrap().bytes().await.unwrap();
    let (status, count) = send(target.request(Method::POST, "import").body(export)).await;
    assert_eq!((status, &count["threads"]), (200, &json!(1)), "{count}");
    assert_eq!(target.post("threads/f/approve?wait=true", json!({})).await.1["status"], "done");
}

#[tokio::test]
async fn an_import_over_http_sets_no_options() {
    let (from, to) = (desk(), desk());
    from.json(&["run", "x", "--thread", "t", "--tone", "!"]);
    from.json(&["export", "all.jsonl"]);
    let export = std::fs::read(from.path().join("all.jsonl")).unwrap();
    let server = Server::start(&to, &["--tone", "?"]);
    assert_eq!(send(server.request(Method::POST, "import").body(export)).await.0, 200);
    let (_, view) = server.post("threads/t/reject?wait=true", json!({})).await;
    assert_eq!(view["state"]["draft"], "On x.?");
}

#[test]
fn following_a_fork_that_nothing_runs_ends_at_once() {
    let cli = desk();
    let _server = Server::start(&cli, &[]);
    cli.json(&["run", "x", "--thread", "t"]);
    cli.json(&["fork", "t", "--step", "2", "--thread", "f"]);
    let said = Process::start(cli.command(&["follow", "f"])).finish().stdout;
    assert!(String::from_utf8(said).unwrap().contains("desk recover f"));
}

#[test]
fn by_default_it_listens_on_loopback_and_each_link_has_a_new_token() {
    let link = || {
        let cli = desk();
        let mut server = Process::start(cli.command(&["serve", "--port", "0"]));
        let line = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next();
        let line = line.unwrap().unwrap();
        assert!(line.starts_with("desk is serving at http://127.0.0.1:"), "{line}");
        line.split_once("/#token=").unwrap().1.to_owned()
    };
    let (first, second) = (link(), link());
    assert!(first.len() == 48 && first != second, "{first} {second}");
}

#[tokio::test]
async fn a_thread_is_edited_pruned_and_restarted() {
    let cli = desk();
    let server = Server::start(&cli, &[]);
    server.post("threads/t/invoke?wait=true", json!({})).await;
    let (status, edited) = server.post("threads/t/edit", json!({ "set": { "draft": "x" } })).await;
    assert_eq!((status, &edited["state"]["draft"]), (200, &json!("x")));
    assert_eq!(server.get("threads/t?step=3").await["state"]["draft"], "On .");
    assert_eq!(server.post("threads/t/prune", json!({ "keep": 1 })).await.1["pruned"], 3);

    let chores =
        async |verb| server.post(&format!("/chores/api/threads/c/{verb}"), json!({})).await;
    let asked = chores("invoke?wait=true").await.1;
    let restarted = chores("restart-step").await.1;
    assert_eq!(
        (&asked["questions"][0]["key"], &restarted["questions"]),
        (&json!("result"), &json!([]))
    );
    assert_eq!(chores("recover?wait=true").await.1["questions"][0]["key"], "result");
}
