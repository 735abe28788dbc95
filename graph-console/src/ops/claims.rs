//! Keeping every other process from a thread for a moment.

use std::{
    sync::Arc,
    time::{Duration, Instant},
};

use graph_runtime::{
    Error,
    store::{ClaimMode, Head, Store, StoreError, Writer},
};

use super::Service;
use crate::failure::Outcome;

/// Longer than a dead holder's claim lasts, so a holder that outlasts it is at work.
pub(super) const CLAIM_PATIENCE: Duration = Duration::from_secs(5);
const FIRST_PAUSE: Duration = Duration::from_millis(5);
const LONGEST_PAUSE: Duration = Duration::from_millis(200);

impl Service {
    /// Claims the thread once its holder has let go, or has stopped renewing its claim.
    pub(crate) async fn claim_when_free(
        &self,
        thread: &str,
    ) -> Outcome<(Arc<dyn Writer>, Option<Head>)> {
        let (started, mut pause) = (Instant::now(), FIRST_PAUSE);
        loop {
            match self.store.claim(thread, ClaimMode::Refuse).await {
                Err(StoreError::Busy) if started.elapsed() < CLAIM_PATIENCE => {}
                Err(StoreError::Busy) => return Err(Error::Busy(thread.to_owned()).into()),
                claimed => return Ok(claimed?),
            }
            tokio::time::sleep(pause).await;
            pause = LONGEST_PAUSE.min(pause * 2);
        }
    }

    /// What tells the store from every other. The first process to ask makes it up.
    #[cfg(feature = "temporal")]
    pub(crate) async fn identity(&self) -> Outcome<String> {
        use super::preface::IDENTITY;
        if let Some(identity) = self.store.get(IDENTITY).await? {
            return Ok(String::from_utf8_lossy(&identity).into_owned());
        }
        // A claim stores nothing, and keeps processes that start together from each making one.
        let (claim, _) = self.claim_when_free(&String::from_utf8_lossy(IDENTITY)).await?;
        let identity = self.store.get(IDENTITY).await?;
        let identity = identity.unwrap_or_else(|| crate::random_hex::<6>().into());
        self.store.set(IDENTITY, Some(&identity)).await?;
        claim.release().await;
        Ok(String::from_utf8_lossy(&identity).into_owned())
    }
}
