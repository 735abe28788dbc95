//! What `--temporal` does for commands, servers and triggers when nothing goes wrong, or little.

use std::collections::BTreeSet;

use reqwest::Method;
use rustix::process::Signal;
use serde_json::json;

use super::cluster::{Cluster, setting, shell};
use crate::support::{Process, create, desk, ids, logged, object, stderr, wait_for};

fn status(cluster: &Cluster, thread: &str) -> String {
    cluster.cli.json(&["show", thread])["status"].as_str().unwrap().to_owned()
}

/// The ids of the workflows that Temporal has, or has had, for the thread.
fn workflows(thread: &str, query: &str) -> BTreeSet<String> {
    let listed = shell(&format!("temporal_cli workflow list -o jsonl --query '{query}'"));
    let ids = listed.split('"').filter(|text| text.ends_with(&format!("/thread/{thread}")));
    ids.map(str::to_owned).collect()
}

#[test]
fn wrong_flags_are_refused_with_their_cause() {
    let cli = desk();
    assert!(cli.fails(&["worker"]).contains("`worker` needs --temporal ADDRESS"));
    assert!(cli.fails(&["worker", "--temporal", "localhost:7233"]).contains("--store postgres://"));
    for address in ["localhost", "tcp://localhost:7233", "me:hunter2@localhost:7233", "h:1/space"] {
        let refusal = cli.fails(&["threads", "--temporal", address]);
        assert!(refusal.contains("takes HOST:PORT") && !refusal.contains("hunter2"), "{refusal}");
    }
}

#[test]
#[ignore = "needs PostgreSQL and Temporal"]
fn a_worker_runs_what_commands_store() {
    let (cluster, temporal) = (Cluster::new(&[("TRIGGER", "after")]), setting("TEMPORAL_SERVER"));
    let cli = &cluster.cli;
    // Any id will do, and a thread waits for as long as there is no worker.
    let odd = format!("a/b \n{}", "é".repeat(250));
    let mut early = Process::start(cli.command(&["run", "x", "--thread", &odd, "--json"]));
    early.hear("waiting for a worker");
    assert_eq!(logged(cli, "gather a/b "), 0);
    let _worker = cluster.workers(1, &["--max-runs", "1"]);
    let output = early.finish();
    assert_eq!(object(&output)["status"], "paused");
    assert!(stderr(&output).contains("findings append"), "{output:?}");

    // The worker's one slot is free again. It goes by the options that the thread remembers.
    let said = cli.text(&["run", "cats", "--thread", "t", "--tone", "!", "--temporal", &temporal]);
    assert!(said.contains(&format!("desk approve t --step 3 --temporal {temporal}")), "{said}");
    let again = cli.json(&["reject", "t", "--feedback", " More."]);
    assert_eq!(again["state"]["draft"], "On cats. More.!");
    assert_eq!(cli.json(&["approve", "t"])["status"], "done");
    assert_eq!(logged(cli, "publish t"), 1);

    let mut page = json!(null);
    wait_for("the trigger's thread", || {
        page = cli.json(&["chores", "threads", "--status", "paused"]);
        ids(&page).len() == 1
    });
    cli.json(&["chores", "answer", ids(&page)[0], "announced"]);
    assert_eq!(cli.json(&["chores", "answer", ids(&page)[0], "9"])["status"], "done");
}

#[test]
#[ignore = "needs PostgreSQL and Temporal"]
fn temporal_sees_only_ids_and_keeps_nothing_open_for_a_pause() {
    let cluster = Cluster::new(&[]);
    let _worker = cluster.workers(1, &[]);
    cluster.cli.json(&["run", "classified", "--thread", "discreet"]);

    let mut ended = BTreeSet::new();
    wait_for("its workflow to end", || {
        ended = workflows("discreet", "ExecutionStatus = \"Completed\"");
        !ended.is_empty()
    });
    let id = ended.first().unwrap();
    let history = shell(&format!("temporal_cli workflow show -o json --workflow-id {id}"));
    let payloads = history.split("\"data\": \"").skip(1).filter_map(|rest| rest.split('"').next());
    let decoded = payloads.map(|data| shell(&format!("base64 -d <<<'{data}'")));
    let expected = [r#"{"thread":"discreet"}"#, r#""never""#].map(String::from);
    assert_eq!(decoded.collect::<BTreeSet<_>>(), expected.into());
}

#[test]
#[ignore = "needs PostgreSQL and Temporal"]
fn two_stores_share_a_namespace_even_after_an_import() {
    let [first, second] = [(); 2].map(|()| Cluster::new(&[]));
    let _workers = [&first, &second].map(|cluster| cluster.workers(1, &[]));
    first.cli.json(&["run", "x", "--thread", "twin"]);
    let file = first.cli.path().join("export");
    first.cli.json(&["export", file.to_str().unwrap()]);
    second.cli.json(&["import", file.to_str().unwrap()]);

    for cluster in [&second, &first] {
        assert_eq!(cluster.cli.json(&["approve", "twin"])["status"], "done");
    }
    wait_for("a workflow for each store", || workflows("twin", "").len() == 2);
}

#[test]
#[ignore = "needs PostgreSQL and Temporal"]
fn deadlines_and_timetables_outlive_the_worker_that_set_them() {
    let cluster = Cluster::new(&[("TRIGGER", "cron")]);
    let cli = &cluster.cli;
    create(cli, "gate");
    let mut workers = cluster.workers(2, &[]);
    let ticks = || ids(&cli.json(&["threads"])).iter().filter(|id| id.starts_with("tick-")).count();
    wait_for("two ticks", || ticks() >= 2);

    // The second has made its own start by now, so only Temporal can bring it the thread.
    workers[1].signal(Signal::STOP);
    cli.json(&["run", "x", "--thread", "t", "--set", "nap_ms=3000"]);
    drop(workers.remove(0));
    let before = ticks();
    workers[0].signal(Signal::CONT);
    wait_for("the deadline", || status(&cluster, "t") == "paused");
    wait_for("more ticks", || ticks() >= before + 2);
}

#[test]
#[ignore = "needs PostgreSQL and Temporal"]
fn a_new_worker_adopts_interrupted_threads_and_an_old_one_finishes_its_node() {
    let cluster = Cluster::new(&[]);
    let cli = &cluster.cli;
    let alone = ["run", "x", "--thread", "t", "--set", "gated=true", "--temporal", ""];
    let run = Process::start(cli.command(&alone));
    wait_for("the run to reach its gate", || logged(cli, "write t") == 1);
    drop(run);

    let mut worker = cluster.workers(1, &[]).remove(0);
    wait_for("the worker to reach the gate", || logged(cli, "write t") == 2);
    worker.signal(Signal::TERM);
    wait_for("it to wind down", || cluster.complaints().contains("stopping once"));
    create(cli, "gate");
    assert!(worker.finish().status.success());
    assert_eq!((&*status(&cluster, "t"), logged(cli, "gather t")), ("paused", 1));
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn any_server_streams_and_cancels_any_thread() {
    let cluster = Cluster::new(&[]);
    let _worker = cluster.workers(1, &["--max-runs", "1"]);
    let [first, second] = [cluster.server(), cluster.server()];
    first.invoke("stuck", json!({ "gated": true })).await;
    wait_for("the worker to reach the gate", || logged(&cluster.cli, "write stuck") == 1);
    first.invoke("t", json!({ "topic": "cats" })).await;

    let open = async |path| second.request(Method::GET, path).send().await.unwrap();
    let streams = [
        (open("threads/t/events").await, "\"node\":\"write\"", 1),
        (open("events").await, "event: refresh", 2),
    ];
    assert_eq!(second.post("threads/stuck/cancel", json!({})).await.0, 200);
    for (mut stream, wanted, times) in streams {
        let mut heard = String::new();
        while heard.matches(wanted).count() < times {
            heard += &String::from_utf8_lossy(&stream.chunk().await.unwrap().unwrap());
        }
    }
}

#[tokio::test]
#[ignore = "needs PostgreSQL and Temporal"]
async fn without_temporal_a_change_is_refused_and_reading_works() {
    let cluster = Cluster::new(&[]);
    let (cli, server) = (&cluster.cli, cluster.server());
    cli.json(&["run", "x", "--thread", "t", "--temporal", ""]);
    let mut lost = cli.command(&["worker"]);
    lost.env("TEMPORAL_NAMESPACE", "nowhere");
    assert!(stderr(&Process::start(lost).finish()).contains("Namespace nowhere is not found"));

    shell("temporal_kill");
    let refusals = [&["approve", "t"][..], &["worker"]].map(|args| cli.command(args).output());
    let (reply, shown) =
        (server.post("threads/t/approve", json!({})).await, cli.command(&["show", "t"]).output());
    shell("temporal_resume");
    for refusal in refusals.map(|output| stderr(&output.unwrap())) {
        assert!(refusal.contains("cannot use Temporal at 127.0.0.1:"), "{refusal}");
    }
    assert_eq!(reply.0, 503, "{reply:?}");
    assert!(shown.unwrap().status.success());
    assert_eq!(status(&cluster, "t"), "paused");
}
