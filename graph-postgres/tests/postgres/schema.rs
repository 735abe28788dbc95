//! How the tables come to be.

use graph_postgres::PostgresStore;
use graph_runtime::store::StoreError;

use crate::{
    counter::{Probe, goal},
    server::{Process, client, connect, empty_schema, refusal, say, setting, wait_for},
};

#[tokio::test]
#[ignore = "started by the other tests"]
async fn as_a_process() {
    let runner = Probe::idle().runner(connect(&setting("STORE_URL")).await);
    runner.thread(std::process::id().to_string()).invoke(goal(2)).await.unwrap();
    say("done");
}

#[tokio::test(flavor = "multi_thread")]
#[ignore = "run by .ci/postgres"]
async fn processes_that_start_at_once_share_one_schema() {
    const PROCESSES: i64 = 6;
    let url = empty_schema().await;
    let (database, watcher) = (client(&url).await, client(&url).await);
    // An unfinished table of the same name holds them all up, after each has found no schema.
    database.batch_execute("BEGIN; CREATE TABLE graph_schema ()").await.unwrap();
    let processes = Vec::from_iter((0..PROCESSES).map(|_| Process::start("schema", &url)));
    let count = async |sql| watcher.query_one(sql, &[]).await.unwrap().get::<_, i64>(0);
    let waiting = "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock'";
    wait_for("all to wait", async || count(waiting).await == PROCESSES).await;
    database.batch_execute("ROLLBACK").await.unwrap();

    for mut process in processes {
        assert_eq!(process.hear(), "done");
    }
    assert_eq!(count("SELECT count(*) FROM graph_schema").await, 1);
    assert_eq!(count("SELECT count(*) FROM graph_threads WHERE status = 'done'").await, PROCESSES);
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn a_newer_schema_is_refused() {
    let url = empty_schema().await;
    connect(&url).await;
    client(&url).await.batch_execute("INSERT INTO graph_schema VALUES (99)").await.unwrap();
    let error = PostgresStore::connect(&url).await.unwrap_err();
    assert!(matches!(error, StoreError::NewerFormat { found: 99, supported: 1, .. }), "{error}");
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn another_programs_table_is_named_and_nothing_is_created() {
    let url = empty_schema().await;
    let database = client(&url).await;
    database.batch_execute("CREATE TABLE graph_values (mine text)").await.unwrap();
    assert!(refusal(&url).await.contains("\"graph_values\" already exists"));
    let relations = "SELECT FROM pg_class WHERE relname LIKE 'graph%'
        AND relnamespace = current_schema()::regnamespace";
    assert_eq!(database.query(relations, &[]).await.unwrap().len(), 1);
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn once_it_exists_the_rights_to_read_and_write_are_enough() {
    let url = empty_schema().await;
    let (database, schema) = (client(&url).await, url.rsplit("%3D").next().unwrap());
    let role = format!("CREATE ROLE {schema}; GRANT USAGE ON SCHEMA {schema} TO {schema}");
    database.batch_execute(&role).await.unwrap();
    let limited = format!("{url}%20-crole%3D{schema}");
    assert!(refusal(&limited).await.contains("permission denied"));

    connect(&url).await;
    let rights = format!(
        "GRANT SELECT, INSERT, UPDATE, DELETE ON ALL TABLES IN SCHEMA {schema} TO {schema};
        GRANT USAGE ON SEQUENCE graph_epochs TO {schema}"
    );
    database.batch_execute(&rights).await.unwrap();
    let thread = Probe::idle().runner(connect(&limited).await).thread("t");
    assert_eq!(thread.invoke(goal(2)).await.unwrap().state.numbers, [0, 1]);
    thread.delete().await.unwrap();
}
