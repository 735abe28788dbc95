//! The tables and functions, and how they come to be.

use std::time::Duration;

use graph_runtime::store::{StoreError, StoreResult};
use tokio_postgres::error::SqlState;

use crate::database::Database;

/// Each takes the schema to the next version. A released one never changes.
const MIGRATIONS: [&str; 1] = [include_str!("migrations/1.sql")];
const VERSION: u32 = MIGRATIONS.len() as u32;

const REPLY_LIMIT: Duration = Duration::from_secs(30);

/// Brings the schema up to date. One that is needs no right to create anything.
///
/// Nothing here is tried twice, so that a wrong address is reported at once.
pub(crate) async fn prepare(database: &Database) -> StoreResult<()> {
    let mut found = version(database).await?;
    if found < VERSION {
        database.try_script(&migration()).await.map_err(|failure| database.error(failure))?;
        // A newer program may have got there first.
        found = version(database).await?;
    }
    if found > VERSION {
        let store = database.name().to_owned();
        return Err(StoreError::NewerFormat { store, found, supported: VERSION });
    }
    Ok(())
}

async fn version(database: &Database) -> StoreResult<u32> {
    let sql = "SELECT coalesce(max(version), 0) FROM graph_schema";
    match database.try_query(sql, &[], REPLY_LIMIT).await {
        Ok(rows) => Ok(rows[0].get::<_, i32>(0).unsigned_abs()),
        Err(failure) if failure.code() == Some(&SqlState::UNDEFINED_TABLE) => Ok(0),
        Err(failure) => Err(database.error(failure)),
    }
}

/// Of the processes that run this at once, one does the work and the others find it done.
fn migration() -> String {
    let steps = MIGRATIONS.iter().zip(1..).map(|(sql, version)| {
        format!(
            "DO $migration$ BEGIN
                IF NOT EXISTS (SELECT FROM graph_schema WHERE version >= {version}) THEN
                    {sql}
                    INSERT INTO graph_schema VALUES ({version});
                END IF;
            END $migration$;"
        )
    });
    let start = "SELECT pg_advisory_xact_lock(1735549295, 0);
        CREATE TABLE IF NOT EXISTS graph_schema (version integer PRIMARY KEY);";
    start.to_owned() + &steps.collect::<String>()
}
