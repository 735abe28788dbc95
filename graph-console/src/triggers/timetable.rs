//! When a timed trigger ticks.

use std::{fmt, time::Duration};

use croner::Cron;
use jiff::{SignedDuration, Timestamp, tz::TimeZone};

const SHORTEST_INTERVAL: Duration = Duration::from_millis(100);

pub(super) enum Timetable {
    /// The zone is looked up when it is needed, so that other commands do not read the database.
    Cron {
        cron: Box<Cron>,
        zone: String,
    },
    Every(SignedDuration),
}

impl Timetable {
    pub(super) fn cron(pattern: &str, zone: &str) -> Result<Self, String> {
        let cron =
            pattern.parse().map_err(|error| format!("{pattern:?} is no cron pattern: {error}"))?;
        Ok(Self::Cron { cron: Box::new(cron), zone: zone.to_owned() })
    }

    pub(super) fn every(interval: Duration) -> Result<Self, String> {
        if interval < SHORTEST_INTERVAL {
            return Err(format!("its interval must be at least {SHORTEST_INTERVAL:?}"));
        }
        Ok(Self::Every(SignedDuration::from_millis(
            interval.as_millis().try_into().unwrap_or(i64::MAX),
        )))
    }

    /// The first tick after the tick, or the start, at `last`.
    pub(super) fn next(&self, last: Timestamp) -> Result<Timestamp, String> {
        match self {
            Self::Every(interval) => last.checked_add(*interval).map_err(|error| error.to_string()),
            Self::Cron { cron, zone } => {
                let next =
                    cron.find_next_occurrence(&last.to_zoned_datetime(time_zone(zone)?), false);
                next.map(|next| next.timestamp())
                    .map_err(|_| format!("\"{cron}\" matches no time to come"))
            }
        }
    }

    /// The latest tick that has come by `now`, given that the tick `first` has.
    pub(super) fn latest(&self, first: Timestamp, now: Timestamp) -> Timestamp {
        let latest = match self {
            Self::Every(interval) => {
                let past = now.duration_since(first).as_millis() % interval.as_millis();
                Timestamp::from_millisecond(now.as_millisecond() - past as i64).ok()
            }
            Self::Cron { cron, zone } => time_zone(zone).ok().and_then(|zone| {
                let whole = Timestamp::from_second(now.as_second()).ok()?;
                Some(
                    cron.find_previous_occurrence(&whole.to_zoned_datetime(zone), true)
                        .ok()?
                        .timestamp(),
                )
            }),
        };
        latest.map_or(first, |latest| latest.max(first))
    }
}

fn time_zone(name: &str) -> Result<TimeZone, String> {
    match name {
        "local" => Ok(TimeZone::system()),
        "UTC" => Ok(TimeZone::UTC),
        _ => TimeZone::get(name).map_err(|_| format!("there is no time zone {name:?}")),
    }
}

impl fmt::Display for Timetable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Cron { cron, zone } => write!(f, "at \"{cron}\", {zone} time"),
            Self::Every(interval) => write!(f, "every {interval:#}"),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn time(text: &str) -> Timestamp {
        text.parse().unwrap()
    }

    fn ticks(timetable: &Timetable, from: &str) -> [String; 2] {
        let first = timetable.next(time(from)).unwrap();
        [first, timetable.next(first).unwrap()].map(|tick| tick.to_string())
    }

    #[test]

    fn a_daily_tick_comes_once_on_the_days_when_clocks_change() {
        let nightly = Timetable::cron("30 2 * * *", "Europe/Oslo").unwrap();
        assert_eq!(
            ticks(&nightly, "2027-03-27T12:00:00Z"),
            ["2027-03-28T01:00:00Z", "2027-03-29T00:30:00Z"]
        );
        assert_eq!(
            ticks(&nightly, "2027-10-30T12:00:00Z"),
            ["2027-10-31T00:30:00Z", "2027-11-01T01:30:00Z"]
        );
    }

    #[test]
    fn ticks_fall_on_whole_seconds() {
        let daily = Timetable::cron("0 7 * * *", "UTC").unwrap();
        assert_eq!(
            ticks(&daily, "2027-01-01T07:00:00.4Z"),
            ["2027-01-02T07:00:00Z", "2027-01-03T07:00:00Z"]
        );
    }

    #[test]
    fn of_missed_ticks_the_latest_counts() {
        let (first, now) = (time("2027-01-01T07:00:00Z"), time("2027-03-05T09:10:11.5Z"));
        let daily = Timetable::cron("0 7 * * *", "UTC").unwrap();
        assert_eq!(daily.latest(first, now), time("2027-03-05T07:00:00Z"));
        let hourly = Timetable::every(Duration::from_secs(3600)).unwrap();
        assert_eq!(hourly.latest(first, now), time("2027-03-05T09:00:00Z"));
    }

    #[test]
    fn what_cannot_tick_says_why() {
        let fault = |pattern, zone| {
            Timetable::cron(pattern, zone)
                .and_then(|table| table.next(Timestamp::now()))
                .unwrap_err()
        };
        assert!(fault("0 25 * * *", "UTC").contains("no cron pattern"));
        assert!(fault("0 0 30 2 *", "UTC").contains("no time to come"));
        assert!(fault("0 7 * * *", "Mars/Olympus").contains("Mars/Olympus"));
        assert!(Timetable::every(Duration::ZERO).is_err());
    }
}
