//! Tells a step that is under way from one that its node has set aside.
//!
//! A node may hold a started step and not poll it, as with a buffered stream while it asks a
//! question. Such a step is woken and never runs, so waiting for it would never end.

use std::{
    sync::{Arc, Mutex},
    task::{Wake, Waker},
};

use crate::lock;

/// The waker that one step is polled with.
#[derive(Default)]
pub(super) struct Bell(Mutex<Listeners>);

#[derive(Default)]
struct Listeners {
    rung: bool,
    poller: Option<Waker>,
    /// A combinator that is no longer polled does not pass a wake-up on.
    supervisor: Option<Waker>,
}

impl Bell {
    /// Notes that the step is being polled, and says whether it had been woken.
    pub(super) fn answer(&self, poller: &Waker) -> bool {
        let mut listeners = lock(&self.0);
        listeners.poller = Some(poller.clone());
        std::mem::take(&mut listeners.rung)
    }

    /// Whether the step was woken and not polled since. If not, `supervisor` hears when it is woken.
    pub(super) fn is_unanswered(&self, supervisor: &Waker) -> bool {
        let mut listeners = lock(&self.0);
        listeners.supervisor = Some(supervisor.clone());
        listeners.rung
    }
}

impl Wake for Bell {
    fn wake(self: Arc<Self>) {
        let rung = Listeners { rung: true, ..Listeners::default() };
        let Listeners { poller, supervisor, .. } = std::mem::replace(&mut *lock(&self.0), rung);
        poller.into_iter().chain(supervisor).for_each(Waker::wake);
    }
}
