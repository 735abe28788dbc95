//! The right to write one thread.

use std::{sync::Arc, time::Duration};

use graph_runtime::store::{
    Claim, ClaimMode, Head, Records, StoreError, StoreResult, Writer, async_trait, check_append,
};
use tokio::time::{Instant, sleep};

use crate::{
    bigint,
    database::Database,
    driver::Driver,
    leases::{Answer, Lease, Leases},
};

/// How long a fenced writer has to let go before its place is taken anyway.
const GRACE: Duration = Duration::from_secs(1);
/// How often a claim asks whether the holder has let go.
const POLL_PERIOD: Duration = Duration::from_millis(25);

pub(crate) struct PostgresWriter {
    epoch: i64,
    lease: Arc<Lease>,
    leases: Arc<Leases>,
    driver: Arc<Driver>,
}

impl PostgresWriter {
    /// Extends `claim`, which holds within this process, to all the others.
    pub(crate) async fn claim(
        driver: &Arc<Driver>,
        leases: &Arc<Leases>,
        claim: Claim,
        mode: ClaimMode,
    ) -> StoreResult<(Self, Option<Head>)> {
        // Made first, so that a caller who stops waiting leaves no claim behind.
        let (lease, leases, driver) = (leases.open(claim), Arc::clone(leases), Arc::clone(driver));
        let mut writer = Self { epoch: 0, lease, leases, driver };
        let started = Instant::now();
        loop {
            let manner = match mode {
                ClaimMode::Refuse => "respect",
                ClaimMode::TakeOver if started.elapsed() < GRACE => "fence",
                ClaimMode::TakeOver => "replace",
            };
            let (leases, lease) = writer.parts();
            match writer.driver.run(async move { leases.ask(&lease, manner).await }).await? {
                Answer::Granted { epoch, head } => {
                    writer.epoch = epoch;
                    return Ok((writer, head));
                }
                Answer::Held { winding_down: false } if mode == ClaimMode::Refuse => {
                    return Err(StoreError::Busy);
                }
                Answer::Held { .. } => sleep(POLL_PERIOD).await,
            }
        }
    }

    fn parts(&self) -> (Arc<Leases>, Arc<Lease>) {
        (Arc::clone(&self.leases), Arc::clone(&self.lease))
    }

    async fn write(&self, records: Records, head: Option<Head>) -> StoreResult<()> {
        let ((leases, lease), epoch) = (self.parts(), self.epoch);
        let write = async move { write(&leases.database, &lease, epoch, records, head).await };
        self.lease.claim.write(|| Ok(self.driver.run(write)))?.await
    }
}

/// Appends, or with no head deletes.
async fn write(
    database: &Database,
    lease: &Lease,
    epoch: i64,
    records: Records,
    head: Option<Head>,
) -> StoreResult<()> {
    let mut turn = lease.turn.lock().await;
    turn.writes += 1;
    let head = head.as_ref();
    let json = head.map(serde_json::to_string).transpose();
    let rows = database
        .query(
            "SELECT * FROM graph_write($1, $2, $3, $4, $5, $6, $7, $8, $9)",
            &[
                &lease.id(),
                &epoch,
                &turn.writes,
                &records.iter().collect::<Vec<_>>(),
                &json.map_err(|error| StoreError::Backend(error.into()))?,
                &head.map(|head| head.status.as_str()),
                &head.and_then(|head| head.due_ms).map(bigint),
                &head.map(|head| bigint(head.start)),
                &head.map(|head| bigint(head.end)),
            ],
        )
        .await?;
    match (rows[0].get("outcome"), head) {
        ("stored", _) => Ok(()),
        ("gap", Some(head)) => {
            let number = |name| rows[0].get::<_, Option<i64>>(name).map(i64::cast_unsigned);
            let stored = number("old_start").zip(number("old_end")).map(|(start, end)| start..end);
            check_append(stored, &records, head)?;
            Err(StoreError::Invalid(format!("record numbers end at {}", i64::MAX)))
        }
        _ => {
            let _ = lease.lost.set(());
            Err(StoreError::Fenced)
        }
    }
}

#[async_trait]
impl Writer for PostgresWriter {
    fn epoch(&self) -> u64 {
        self.epoch.cast_unsigned()
    }

    async fn append(&self, records: &Records, head: &Head) -> StoreResult<()> {
        self.write(records.clone(), Some(head.clone())).await
    }

    async fn delete(&self) -> StoreResult<()> {
        self.write(Records::default(), None).await
    }

    async fn fenced(&self) {
        tokio::select! { () = self.lease.claim.fenced() => {}, _ = self.lease.lost.wait() => {} }
    }

    fn wind_down(&self) {
        self.lease.claim.wind_down();
        let (leases, lease) = self.parts();
        self.driver.spawn(async move { leases.wind_down(&lease).await });
    }

    async fn release(&self) {
        let (leases, lease) = self.parts();
        lease.claim.wind_down();
        let release = async move {
            leases.release(&lease).await;
            Ok(())
        };
        let _ = self.driver.run(release).await;
    }
}

impl Drop for PostgresWriter {
    fn drop(&mut self) {
        if self.leases.is_open(&self.lease) {
            let (leases, lease) = self.parts();
            lease.claim.wind_down();
            self.driver.spawn(async move { leases.release(&lease).await });
        }
    }
}
