//! Statements over a pool of connections, sent again while the server is away.

use std::{error::Error, io, time::Duration};

use deadpool_postgres::{Client, Hook, HookError, Manager, Pool, PoolError, Runtime};
use graph_runtime::store::{StoreError, StoreResult};
use tokio::time::{Instant, sleep, timeout};
use tokio_postgres::{Row, error::SqlState, types::ToSql};

use crate::settings::Settings;

pub(crate) type Parameters<'a> = &'a [&'a (dyn ToSql + Sync)];

/// For how long a statement is tried again.
const PATIENCE: Duration = Duration::from_secs(30);
const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A reply that takes longer is taken for lost. It may only be slow, so the limit then grows.
const FIRST_REPLY_LIMIT: Duration = Duration::from_secs(5);

/// What the statements rely on, whatever the server's defaults. They all have an index, which a
/// plan made while the tables were small would otherwise go on ignoring.
const SESSION: &str = "
    SET default_transaction_isolation = 'read committed';
    SET enable_seqscan = off;
    SET jit = off;
    SELECT set_config('synchronous_commit', 'on', false)
    WHERE current_setting('synchronous_commit') = 'off'";

#[derive(Clone)]
pub(crate) struct Database {
    pool: Pool,
    name: String,
}

/// Why one attempt failed.
pub(crate) enum Failure {
    Postgres(tokio_postgres::Error),
    NoReply,
}

impl Database {
    /// Connections are made as they are needed, up to `size`.
    pub(crate) fn new(settings: &Settings, size: usize) -> StoreResult<Self> {
        let config = &settings.config;
        let hosts = config.get_hosts().len() as u32;
        let pool = Pool::builder(Manager::new(config.clone(), settings.tls.clone()))
            .max_size(size)
            .runtime(Runtime::Tokio1)
            .wait_timeout(Some(PATIENCE))
            // The driver's own limit does not cover the handshake.
            .create_timeout(config.get_connect_timeout().map(|each| each.saturating_mul(hosts)))
            .post_create(Hook::async_fn(|client, _| {
                Box::pin(async move {
                    let done = timeout(PATIENCE, client.batch_execute(SESSION)).await;
                    done.map_err(|_| HookError::message("no reply"))?.map_err(HookError::Backend)
                })
            }))
            .build()
            .map_err(|error| StoreError::Backend(error.into()))?;
        Ok(Self { pool, name: settings.name() })
    }

    /// Where the database is, without any secret.
    pub(crate) fn name(&self) -> &str {
        &self.name
    }

    /// Runs a statement that is safe to repeat.
    pub(crate) async fn query(&self, sql: &str, values: Parameters<'_>) -> StoreResult<Vec<Row>> {
        let (started, mut pause, mut limit) = (Instant::now(), FIRST_PAUSE, FIRST_REPLY_LIMIT);
        loop {
            let failure = match self.try_query(sql, values, limit).await {
                Ok(rows) => return Ok(rows),
                Err(failure) => failure,
            };
            if !failure.may_pass() || started.elapsed() > PATIENCE {
                return Err(self.error(failure));
            }
            if matches!(failure, Failure::NoReply) {
                limit = limit.saturating_mul(4);
            }
            if pause == FIRST_PAUSE {
                tracing::warn!(error = %self.error(failure), "trying again");
            }
            sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// Runs a statement once, in one round trip if its connection has run it before.
    pub(crate) async fn try_query(
        &self,
        sql: &str,
        values: Parameters<'_>,
        limit: Duration,
    ) -> Result<Vec<Row>, Failure> {
        let client = self.pool.get().await?;
        let query = async { client.query(&client.prepare_cached(sql).await?, values).await };
        let outcome = timeout(limit, query).await;
        self.settle(client, outcome.ok())
    }

    /// Runs several statements once, as one message and one transaction.
    pub(crate) async fn try_script(&self, sql: &str) -> Result<(), Failure> {
        let client = self.pool.get().await?;
        let outcome = timeout(PATIENCE, client.batch_execute(sql)).await;
        self.settle(client, outcome.ok())
    }

    pub(crate) fn error(&self, failure: Failure) -> StoreError {
        let cause = match &failure {
            Failure::NoReply => "it did not answer in time".to_owned(),
            Failure::Postgres(error) => match (error.as_db_error(), error.source()) {
                // Not its detail, which may quote a row.
                (Some(refusal), _) => refusal.message().to_owned(),
                (None, Some(cause)) => format!("{error}: {cause}"),
                (None, None) => error.to_string(),
            },
        };
        StoreError::Backend(format!("cannot use PostgreSQL at {}: {cause}", self.name).into())
    }

    /// Closes a connection that failed: it may be stuck, or lead to a server that is now a standby.
    fn settle<T>(
        &self,
        client: Client,
        reply: Option<Result<T, tokio_postgres::Error>>,
    ) -> Result<T, Failure> {
        if reply.is_none() {
            // A firewall or a failover silences the idle ones too, and each would cost a wait.
            drop(self.pool.retain(|_, _| false));
        }
        let outcome =
            reply.ok_or(Failure::NoReply).and_then(|reply| reply.map_err(Failure::Postgres));
        outcome.inspect_err(|_| drop(Client::take(client)))
    }
}

impl Failure {
    pub(crate) fn code(&self) -> Option<&SqlState> {
        if let Self::Postgres(error) = self { error.code() } else { None }
    }

    /// Whether a restart, a failover or the network could be the cause.
    fn may_pass(&self) -> bool {
        let Self::Postgres(error) = self else { return true };
        match error.code() {
            // Connection errors, rollbacks, and a server that is stopping or starting.
            Some(code) => {
                ["08", "40", "57P0"].iter().any(|class| code.code().starts_with(class))
                    || *code == SqlState::TOO_MANY_CONNECTIONS
            }
            // A refused certificate comes as invalid data.
            None => {
                let cause = error.source().and_then(|cause| cause.downcast_ref::<io::Error>());
                error.is_closed() || cause.is_some_and(|io| io.kind() != io::ErrorKind::InvalidData)
            }
        }
    }
}

impl From<PoolError> for Failure {
    fn from(error: PoolError) -> Self {
        match error {
            PoolError::Backend(error) | PoolError::PostCreateHook(HookError::Backend(error)) => {
                Self::Postgres(error)
            }
            _ => Self::NoReply,
        }
    }
}
