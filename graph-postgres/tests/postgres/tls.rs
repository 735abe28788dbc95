//! `sslmode`. The server's certificate is for `localhost`, and is signed by `root.crt`.

use graph_postgres::PostgresStore;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use crate::server::{at_port, client, empty_schema, refusal, setting};

/// Whether the server sees an encrypted connection, or why there is none.
async fn is_encrypted(url: &str, options: &str) -> Result<bool, String> {
    let options = options.replace("DIR", &setting("POSTGRES_DIR"));
    let name = format!("tls_{}", fastrand::u64(..));
    let store = PostgresStore::connect(format!("{url}&application_name={name}&{options}")).await;
    let _store = store.map_err(|error| error.to_string())?;
    let sql = "SELECT bool_and(ssl) FROM pg_stat_ssl JOIN pg_stat_activity USING (pid)
        WHERE application_name = $1";
    Ok(client(&setting("POSTGRES_URL")).await.query_one(sql, &[&name]).await.unwrap().get(0))
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn each_mode_checks_what_it_promises() {
    let by_number = empty_schema().await;
    let by_name = by_number.replace("@127.0.0.1", "@localhost") + "&hostaddr=127.0.0.1";
    for (url, options, expected) in [
        (&by_number, "sslmode=disable", Ok(false)),
        (&by_number, "", Ok(true)),
        (&by_number, "sslmode=require", Ok(true)),
        (&by_number, "sslmode=verify-ca&sslrootcert=DIR/root.crt", Ok(true)),
        (&by_name, "sslmode=verify-full&sslrootcert=DIR/root.crt", Ok(true)),
        (&by_name, "sslmode=require&channel_binding=require", Ok(true)),
        (&by_number, "sslmode=verify-full&sslrootcert=DIR/root.crt", Err("not valid for name")),
        (&by_name, "sslmode=verify-full&sslrootcert=DIR/stranger.crt", Err("UnknownIssuer")),
        (&by_name, "sslmode=verify-ca&sslrootcert=DIR/stranger.crt", Err("UnknownIssuer")),
        (&by_name, "sslmode=require&sslrootcert=DIR/stranger.crt", Err("UnknownIssuer")),
        (&by_name, "sslmode=verify-full", Err("UnknownIssuer")),
        (&by_name, "sslrootcert=system", Err("UnknownIssuer")),
        (&by_name, "sslmode=verify-ca", Err("needs sslrootcert")),
        (&by_name, "sslmode=verify-full&sslrootcert=DIR/absent", Err("No such file")),
        (&by_name, "sslmode=verify-full&sslrootcert=DIR/root.key", Err("holds no certificate")),
        (&by_name, "sslmode=yes", Err("sslmode takes")),
    ] {
        match (is_encrypted(url, options).await, expected) {
            (Err(error), Err(cause)) => assert!(error.contains(cause), "{options}: {error}"),
            (found, expected) => assert_eq!(found, expected.map_err(Into::into), "{options}"),
        }
    }
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn a_certificate_stands_in_for_a_password() {
    let owner = empty_schema().await;
    let role = "DROP ROLE IF EXISTS by_certificate; CREATE ROLE by_certificate LOGIN SUPERUSER";
    client(&owner).await.batch_execute(role).await.unwrap();
    let url = format!("postgres://by_certificate@{}", owner.split_once('@').unwrap().1);
    assert_eq!(is_encrypted(&url, "sslcert=DIR/client.crt&sslkey=DIR/client.key").await, Ok(true));
    assert!(is_encrypted(&url, "").await.unwrap_err().contains("certificate"));
}

#[tokio::test]
#[ignore = "run by .ci/postgres"]
async fn a_server_without_tls_hears_nothing_when_it_is_required() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = at_port(&setting("POSTGRES_URL"), listener.local_addr().unwrap().port());
    let decline = async {
        let (mut stream, mut rest) = (listener.accept().await.unwrap().0, Vec::new());
        stream.read_exact(&mut [0; 8]).await.unwrap();
        stream.write_all(b"N").await.unwrap();
        stream.read_to_end(&mut rest).await.unwrap()
    };
    let url = url + "?sslmode=require";
    let (said, heard) = tokio::join!(refusal(&url), decline);
    assert!(said.contains("does not support TLS") && heard == 0, "{said}");
}
