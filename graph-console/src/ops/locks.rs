//! A lock for each thread, which keeps a thread and the notes about it in step.

use std::{
    collections::HashMap,
    sync::{Arc, Mutex},
};

use tokio::sync::OwnedMutexGuard;

use crate::lock;

#[derive(Default)]
pub(super) struct Locks(Mutex<HashMap<String, Arc<tokio::sync::Mutex<()>>>>);

pub(crate) struct Locked<'a> {
    locks: &'a Locks,
    thread: &'a str,
    guard: Option<OwnedMutexGuard<()>>,
}

impl Locks {
    pub(super) async fn lock<'a>(&'a self, thread: &'a str) -> Locked<'a> {
        let mut locked = Locked { locks: self, thread, guard: None };
        let mutex = Arc::clone(lock(&self.0).entry(thread.to_owned()).or_default());
        locked.guard = Some(mutex.lock_owned().await);
        locked
    }
}

impl Drop for Locked<'_> {
    fn drop(&mut self) {
        let mut locks = lock(&self.locks.0);
        self.guard = None;
        if locks.get(self.thread).is_some_and(|mutex| Arc::strong_count(mutex) == 1) {
            locks.remove(self.thread);
        }
    }
}
