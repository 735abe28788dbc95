//! Time and chance, the two things that a run takes from outside.

use std::{
    hash::{BuildHasher, RandomState},
    time::{Duration, SystemTime, UNIX_EPOCH},
};

/// The end of the year 9999: later deadlines mean "never", and would overflow databases' types.
const LATEST_MS: u64 = 253_402_300_799_000;

#[inline]
pub(crate) fn now_ms() -> u64 {
    millis(SystemTime::now())
}

#[inline]
pub(crate) fn millis(time: SystemTime) -> u64 {
    let time = time.duration_since(UNIX_EPOCH).unwrap_or_default();
    time.as_secs() * 1000 + u64::from(time.subsec_millis())
}

/// The first millisecond at which all of `wait` has passed.
pub(crate) fn deadline_after(wait: Duration) -> u64 {
    if wait.is_zero() {
        return now_ms();
    }
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    let deadline = now.saturating_add(wait).as_nanos().div_ceil(1_000_000);
    u64::try_from(deadline).unwrap_or(u64::MAX).min(LATEST_MS)
}

/// Returns once the wall clock, which stored deadlines go by, has reached `deadline_ms`.
pub(crate) async fn reach(deadline_ms: u64) {
    while let Some(left @ 1..) = deadline_ms.checked_sub(now_ms()) {
        tokio::time::sleep(Duration::from_millis(left.min(60_000))).await;
    }
}

pub(crate) fn system_time(ms: u64) -> SystemTime {
    UNIX_EPOCH + Duration::from_millis(ms.min(LATEST_MS))
}

/// Unpredictable, because the standard library seeds its hashers from the operating system.
pub(crate) fn random() -> u64 {
    RandomState::new().hash_one(SystemTime::now())
}
