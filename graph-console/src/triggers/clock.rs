//! Firing timed triggers.

use std::{sync::Arc, time::Duration};

use graph_runtime::Status;
use jiff::Timestamp;

use serde_json::Value;
use tokio::time::sleep;

use super::{Kind, Rule, fire};
use crate::{
    failure::{Code, Outcome},
    ops::{Note, Service},
    scheduler::caught,
    terminal::note,
};

/// Ticks go by the wall clock, which may jump, so it is read at least this often.
const LONGEST_NAP: Duration = Duration::from_secs(10);

/// A trigger's latest tick, or its start if it has had none.
struct Latest {
    time: Timestamp,
    /// The latest thread that it started.
    thread: Option<String>,
}

impl Latest {
    async fn read(service: &Service, rule: &Rule) -> Outcome<Option<Self>> {
        let ticks = service.notes(Note::Ticks(&rule.name)).await?.into_iter();
        let ticks =
            ticks.filter_map(|(time, thread)| Some(Self { time: time.parse().ok()?, thread }));
        Ok(ticks.max_by_key(|tick| tick.time))
    }

    /// The time is the note's key, so that importing another store's ticks conflicts with none.
    async fn write(self, service: &Service, rule: &Rule) -> Outcome<()> {
        let ticks = Note::Ticks(&rule.name);
        service.set_note(ticks, &self.time.to_string(), Some(self.thread)).await?;
        for (key, _) in service.notes::<Option<String>>(ticks).await? {
            if key.parse().is_ok_and(|time: Timestamp| time < self.time) {
                service.forget(ticks, &key).await?;
            }
        }
        Ok(())
    }
}

/// Ticks the service's trigger at `index` for ever, if it is a timed one.
pub(crate) async fn keep_time(service: Arc<Service>, index: usize) {
    loop {
        let owner = Arc::clone(&service);
        let attempt =
            caught(async move { tick_if_due(&owner, &owner.program.triggers[index]).await });
        let nap = match attempt.await {
            Ok(Some(next)) => Timestamp::now().duration_until(next).try_into().unwrap_or_default(),
            Ok(None) => return,
            Err(failure) => {
                note(format_args!(
                    "trigger {}: {failure}; trying again",
                    service.program.triggers[index].name
                ));
                LONGEST_NAP
            }
        };
        sleep(nap.min(LONGEST_NAP)).await;
    }
}

/// Gives the time of the next tick, if the trigger is a timed one.
pub(crate) async fn tick_if_due(service: &Arc<Service>, rule: &Rule) -> Outcome<Option<Timestamp>> {
    let Kind::Time(Ok(timetable)) = &rule.kind else { return Ok(None) };
    let after = |time| timetable.next(time).map_err(|fault| Code::Invalid.because(fault));
    let now =
        Timestamp::from_millisecond(Timestamp::now().as_millisecond()).unwrap_or(Timestamp::MAX);
    let Some(latest) = Latest::read(service, rule).await? else {
        Latest { time: now, thread: None }.write(service, rule).await?;
        return after(now).map(Some);
    };
    let next = after(latest.time)?;
    if next > now {
        return Ok(Some(next));
    }
    let time = timetable.latest(next, now);
    tick(service, rule, time).await?;
    after(time).map(Some)
}

/// Starts the thread for the tick at `time`, unless the one before it is still at work.
async fn tick(service: &Arc<Service>, rule: &Rule, time: Timestamp) -> Outcome<()> {
    let latest = Latest::read(service, rule).await?;
    let mut thread = latest.and_then(|latest| latest.thread);
    let previous = match &thread {
        Some(thread) => service.head(thread).await?,
        None => None,
    };
    match previous.filter(|info| matches!(info.head.status, Status::Running | Status::Sleeping)) {
        Some(busy) => {
            note(format_args!(
                "trigger {}: skipped {time}, since thread {} is still {}",
                rule.name, busy.id, busy.head.status
            ));
        }
        None => {
            let id = format!("{}-{}", rule.name, time.strftime("%Y%m%dT%H%M%S%.fZ"));
            thread = fire(service, rule, id, Value::Null).await?.thread;
        }
    }
    Latest { time, thread }.write(service, rule).await
}
