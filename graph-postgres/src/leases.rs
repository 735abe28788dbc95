//! The claims that this store holds in the database: taken, renewed and given up.

use std::{
    collections::HashMap,
    hash::{BuildHasher, RandomState},
    sync::{
        Arc, Mutex, MutexGuard, PoisonError,
        atomic::{AtomicI64, Ordering::Relaxed},
    },
    time::Duration,
};

use graph_runtime::store::{Claim, Head, StoreResult};
use tokio::{
    sync::{Mutex as Turn, SetOnce},
    task::JoinSet,
    time::{sleep, timeout},
};

use crate::{bigint, database::Database, decode_head};

/// Also how soon a writer learns that it has been fenced.
const RENEWAL_PERIOD: Duration = Duration::from_millis(500);
/// Short enough to try again, on a new connection, before the claims expire.
const RENEWAL_REPLY_LIMIT: Duration = Duration::from_millis(1500);
/// By then the claim has expired anyway.
const RELEASE_PATIENCE: Duration = Duration::from_secs(4);
/// No epoch is zero.
const NOT_HELD: i64 = 0;

pub(crate) struct Leases {
    pub(crate) database: Database,
    /// Tells this store from every other that uses the database.
    owner: i64,
    open: Mutex<HashMap<i64, Arc<Lease>>>,
}

/// One writer's claim, from before it is asked for until it is given up.
pub(crate) struct Lease {
    /// Orders the writers of this process, without a round trip.
    pub(crate) claim: Claim,
    pub(crate) lost: SetOnce<()>,
    /// Held for the length of each request, so that they reach the database in order.
    pub(crate) turn: Turn<Progress>,
    epoch: AtomicI64,
}

#[derive(Default)]
pub(crate) struct Progress {
    /// How many writes have been sent.
    pub(crate) writes: i64,
    may_be_held: bool,
}

/// What the database said to a claim.
pub(crate) enum Answer {
    Granted { epoch: i64, head: Option<Head> },
    Held { winding_down: bool },
}

impl Lease {
    pub(crate) fn id(&self) -> &[u8] {
        self.claim.thread().as_bytes()
    }

    fn ticket(&self) -> i64 {
        bigint(self.claim.epoch())
    }
}

impl Leases {
    pub(crate) fn new(database: Database) -> Self {
        let owner = RandomState::new().hash_one(std::process::id()).cast_signed();
        Self { database, owner, open: Mutex::default() }
    }

    /// A lease that must be [released](Self::release), whether or not it is granted.
    pub(crate) fn open(&self, claim: Claim) -> Arc<Lease> {
        let (lost, turn, epoch) = (SetOnce::new(), Turn::default(), NOT_HELD.into());
        let lease = Arc::new(Lease { claim, lost, turn, epoch });
        self.table().insert(lease.ticket(), Arc::clone(&lease));
        lease
    }

    pub(crate) fn is_open(&self, lease: &Lease) -> bool {
        self.table().contains_key(&lease.ticket())
    }

    /// Asks for the claim once. The SQL function explains `manner`.
    pub(crate) async fn ask(&self, lease: &Lease, manner: &str) -> StoreResult<Answer> {
        let mut turn = lease.turn.lock().await;
        turn.may_be_held = true;
        let sql = "SELECT * FROM graph_claim($1, $2, $3, $4)";
        let rows =
            self.database.query(sql, &[&lease.id(), &self.owner, &lease.ticket(), &manner]).await?;
        let Some(epoch) = rows[0].get("new_epoch") else {
            turn.may_be_held = false;
            return Ok(Answer::Held { winding_down: rows[0].get("is_leaving") });
        };
        lease.epoch.store(epoch, Relaxed);
        let head = rows[0].get::<_, Option<&str>>("found_head").map(decode_head).transpose()?;
        Ok(Answer::Granted { epoch, head })
    }

    /// Has other processes wait for the claim. If this fails they are refused, which is safe.
    pub(crate) async fn wind_down(&self, lease: &Lease) {
        let sql = "UPDATE graph_threads SET winding_down = true WHERE id = $1 AND epoch = $2";
        let epoch = lease.epoch.load(Relaxed);
        let _ = self.database.try_query(sql, &[&lease.id(), &epoch], RELEASE_PATIENCE).await;
    }

    /// Gives the claim up, after the request on its way. If that fails, the claim expires.
    pub(crate) async fn release(&self, lease: &Lease) {
        let mut turn = lease.turn.lock().await;
        lease.epoch.store(NOT_HELD, Relaxed);
        if std::mem::take(&mut turn.may_be_held) {
            let (sql, id, ticket) =
                ("SELECT graph_release($1, $2, $3)", lease.id(), lease.ticket());
            let _ =
                timeout(RELEASE_PATIENCE, self.database.query(sql, &[&id, &self.owner, &ticket]))
                    .await;
        }
        self.table().remove(&lease.ticket());
        lease.claim.release().await;
    }

    pub(crate) async fn release_all(self: Arc<Self>) {
        let mut releases = JoinSet::new();
        for lease in self.all() {
            let leases = Arc::clone(&self);
            releases.spawn(async move { leases.release(&lease).await });
        }
        let _ = timeout(RELEASE_PATIENCE, releases.join_all()).await;
    }

    /// Renews every claim for ever, over a connection that no write keeps busy.
    pub(crate) async fn keep_alive(self: Arc<Self>, database: Database) {
        loop {
            sleep(RENEWAL_PERIOD).await;
            let held = self.all().into_iter().map(|lease| (lease.epoch.load(Relaxed), lease));
            let held: HashMap<_, _> = held.filter(|(epoch, _)| *epoch != NOT_HELD).collect();
            if held.is_empty() {
                continue;
            }
            let (epochs, ids): (Vec<i64>, Vec<&[u8]>) =
                held.iter().map(|(epoch, lease)| (*epoch, lease.id())).unzip();
            let sql = "SELECT graph_renew($1, $2)";
            match database.try_query(sql, &[&ids, &epochs], RENEWAL_REPLY_LIMIT).await {
                Ok(lost) => lost.iter().for_each(|row| _ = held[&row.get(0)].lost.set(())),
                Err(failure) => {
                    tracing::warn!(error = %database.error(failure), "claims were not renewed");
                }
            }
        }
    }

    fn all(&self) -> Vec<Arc<Lease>> {
        self.table().values().cloned().collect()
    }

    fn table(&self) -> MutexGuard<'_, HashMap<i64, Arc<Lease>>> {
        self.open.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
