//! No error shows a password.

use tokio::net::TcpListener;

use crate::server::{at_port, connect, refusal, setting};

async fn assert_refused(url: &str, cause: &str) {
    let said = refusal(url).await;
    assert!(said.contains(cause) && !said.contains("hunter2"), "{url}: {said}");
}

/// None of these names a host that could be reached.
#[tokio::test]
async fn a_mistyped_url_is_refused_without_its_password() {
    for (url, cause) in [
        ("host= password=hunter2", "must start with postgres://"),
        ("postgres://me:hunter2@/db", "names no host"),
        ("postgres://me:hunter2/db", "port"),
        ("postgres://me:a@hunter2@/db", "write @ as %40"),
        ("postgres://me:1/hunter2@/db", "/ as %2F"),
        ("postgres://me:1?hunter2@/db", "? as %3F"),
        ("postgres:///db?password=a&hunter2=b", "write & as %26"),
        ("postgres:///db?password=a&hunter2", "write & as %26"),
        ("postgres:///db&password=hunter2", "begin with ?"),
        ("postgres:///db;Password=hunter2", "begin with ?"),
        ("postgres:///db?user=me?password=hunter2", "begin with ?"),
        ("postgres://me:hunter2@/db?sslmod=require", "sslmod"),
        ("postgres://me:hunter2@/db?pool_size=0", "pool_size"),
    ] {
        assert_refused(url, cause).await;
    }
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn a_failed_connection_is_reported_without_its_password() {
    let place = format!("127.0.0.1:{}/postgres", setting("POSTGRES_PORT"));
    let url = format!("postgres://graph:hunter2@{place}");
    assert_refused(&url, &format!("at {place}: password authentication failed")).await;
    let in_query = format!("postgres://{place}?user=graph&password=hunter2");
    assert_refused(&in_query, "password authentication failed").await;

    // One listener hangs up, and then says nothing.
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = at_port(&url, listener.local_addr().unwrap().port());
    let hang_up = async { drop(listener.accept().await) };
    tokio::join!(assert_refused(&url, "cannot use PostgreSQL at 127.0.0.1:"), hang_up);
    assert_refused(&(url + "?connect_timeout=1"), "did not answer in time").await;
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn debug_shows_only_the_place() {
    let store = connect(&setting("POSTGRES_URL")).await;
    let place = format!("127.0.0.1:{}/postgres", setting("POSTGRES_PORT"));
    assert_eq!(format!("{store:?}"), format!("PostgresStore({place:?})"));
}
