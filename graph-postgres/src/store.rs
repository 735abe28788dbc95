//! The store, and everything that needs no claim.

use std::{fmt, ops::Range, sync::Arc};

use graph_runtime::store::{
    ClaimMode, Claims, Filter, Head, Records, Store, StoreError, StoreResult, ThreadInfo, Writer,
    async_trait,
};
use tokio_postgres::{Row, types::ToSql};

use crate::{
    bigint, database::Database, decode_head, driver::Driver, leases::Leases, schema,
    settings::Settings, writer::PostgresWriter,
};

/// How much of a shared key its index holds.
const INDEXED_KEY_BYTES: usize = 500;

/// Keeps threads in PostgreSQL. A write that has returned is committed there.
///
/// Clones share their connections. Dropping the last of them, and of its writers, gives up every
/// claim before returning.
#[derive(Clone)]
pub struct PostgresStore {
    claims: Claims,
    leases: Arc<Leases>,
    driver: Arc<Driver>,
}

type Value = Box<dyn ToSql + Send + Sync>;

macro_rules! values {
    ($($value:expr),*) => { vec![$(Box::new($value) as Value),*] };
}

/// A query for what [`info`] reads.
macro_rules! select_threads {
    ($rest:literal) => {
        concat!("SELECT id, head::text, graph_is_held(expires) ", $rest)
    };
}

impl PostgresStore {
    /// Connects to the database at `url`, and creates or updates the store's tables in it.
    ///
    /// The URL is libpq's, as in `postgres://user:password@host:5432/database?sslmode=verify-full`.
    /// `pool_size=N` sets how many connections reads and writes share, 10 by default.
    ///
    /// # Errors
    ///
    /// [`StoreError::Invalid`] for the URL, [`StoreError::Backend`] if the server cannot be reached
    /// or refuses, and [`StoreError::NewerFormat`]. No error holds the password.
    pub async fn connect(url: impl AsRef<str>) -> StoreResult<Self> {
        let settings = Settings::parse(url.as_ref())?;
        let database = Database::new(&settings, settings.pool_size)?;
        let leases = Arc::new(Leases::new(database.clone()));
        let renewals = Arc::clone(&leases).keep_alive(Database::new(&settings, 1)?);
        let driver = Driver::start(renewals, Arc::clone(&leases).release_all())
            .map_err(|error| StoreError::Backend(error.into()))?;
        driver.run(async move { schema::prepare(&database).await }).await?;
        Ok(Self { claims: Claims::default(), leases, driver: Arc::new(driver) })
    }

    async fn query(&self, sql: &'static str, values: Vec<Value>) -> StoreResult<Vec<Row>> {
        let leases = Arc::clone(&self.leases);
        let query = async move {
            let values: Vec<_> = values.iter().map(|value| &**value as _).collect();
            leases.database.query(sql, &values).await
        };
        self.driver.run(query).await
    }
}

fn info(row: &Row) -> StoreResult<ThreadInfo> {
    let id = String::from_utf8(row.get(0)).map_err(|error| StoreError::Backend(error.into()))?;
    Ok(ThreadInfo { id, head: decode_head(row.get(1))?, active: row.get(2) })
}

impl fmt::Debug for PostgresStore {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("PostgresStore").field(&self.leases.database.name()).finish()
    }
}

#[async_trait]
impl Store for PostgresStore {
    async fn claim(
        &self,
        thread: &str,
        mode: ClaimMode,
    ) -> StoreResult<(Arc<dyn Writer>, Option<Head>)> {
        let claim = self.claims.claim(thread, mode).await?;
        let (writer, head) = PostgresWriter::claim(&self.driver, &self.leases, claim, mode).await?;
        Ok((Arc::new(writer), head))
    }

    async fn head(&self, thread: &str) -> StoreResult<Option<ThreadInfo>> {
        let sql = select_threads!("FROM graph_threads WHERE id = $1 AND head IS NOT NULL");
        self.query(sql, values![Vec::from(thread)]).await?.first().map(info).transpose()
    }

    async fn read(&self, thread: &str, records: Range<u64>) -> StoreResult<Records> {
        if records.is_empty() {
            return Ok(Records::default());
        }
        let sql = "SELECT bytes FROM graph_records
            WHERE thread = $1 AND number >= $2 AND number < $3 ORDER BY number";
        let values = values![Vec::from(thread), bigint(records.start), bigint(records.end)];
        let rows = self.query(sql, values).await?;
        if rows.len() as u64 != records.end - records.start {
            return Err(StoreError::Missing);
        }
        Ok(rows.iter().map(|row| row.get::<_, &[u8]>(0)).collect())
    }

    async fn list(
        &self,
        filter: Filter,
        after: Option<&str>,
        limit: usize,
    ) -> StoreResult<Vec<ThreadInfo>> {
        let mut values = values![Vec::from(after.unwrap_or_default()), bigint(limit)];
        // The filters are put so that no plan can walk all the threads in order of id.
        let sql = match filter {
            Filter::All => select_threads!(
                "FROM graph_threads WHERE id > $1 AND head IS NOT NULL ORDER BY id LIMIT $2"
            ),
            Filter::Status(status) => {
                values.push(Box::new(status.as_str()));
                select_threads!(
                    "FROM graph_threads WHERE (status, id) > ($3, $1) AND status <= $3
                    ORDER BY status, id LIMIT $2"
                )
            }
            Filter::DueBy(time) => {
                values.push(Box::new(bigint(time)));
                select_threads!(
                    "FROM (SELECT * FROM graph_threads WHERE due_ms <= $3 OFFSET 0) AS due
                    WHERE id > $1 ORDER BY id LIMIT $2"
                )
            }
        };
        self.query(sql, values).await?.iter().map(info).collect()
    }

    async fn get(&self, key: &[u8]) -> StoreResult<Option<Vec<u8>>> {
        let sql = "SELECT value FROM graph_values WHERE hash = sha256($1)";
        Ok(self.query(sql, values![key.to_vec()]).await?.first().map(|row| row.get(0)))
    }

    async fn set(&self, key: &[u8], value: Option<&[u8]>) -> StoreResult<()> {
        let (sql, values) = match value {
            Some(value) => (
                "INSERT INTO graph_values (hash, key, value) VALUES (sha256($1), $1, $2)
                ON CONFLICT (hash) DO UPDATE SET value = excluded.value",
                values![key.to_vec(), value.to_vec()],
            ),
            None => ("DELETE FROM graph_values WHERE hash = sha256($1)", values![key.to_vec()]),
        };
        self.query(sql, values).await.map(drop)
    }

    async fn scan(&self, prefix: &[u8]) -> StoreResult<Vec<(Vec<u8>, Vec<u8>)>> {
        let sql = "SELECT key, value FROM graph_values
            WHERE substr(key, 1, 500) BETWEEN substr($1::bytea, 1, 500) AND $2
                AND substr(key, 1, length($1)) = $1
            ORDER BY key";
        let mut last = prefix.to_vec();
        last.resize(INDEXED_KEY_BYTES, u8::MAX);
        let rows = self.query(sql, values![prefix.to_vec(), last]).await?;
        Ok(rows.iter().map(|row| (row.get(0), row.get(1))).collect())
    }
}
