//! The users of a cluster: they start threads at a steady pace, and approve each at its pause.

use std::{
    cell::Cell,
    collections::HashMap,
    time::{Duration, Instant},
};

use futures::{StreamExt, future::join_all, stream};
use reqwest::Method;
use serde_json::{Value, json};

use super::ledger::numbers;
use crate::support::{PATIENCE, Server, send};

pub(super) const THREADS: u64 = 200;

pub(super) struct Load<'a> {
    pub(super) servers: &'a [Server; 2],
    /// How many threads have begun and are not done, at most.
    pub(super) at_once: usize,
    /// How long each node waits.
    pub(super) wait_ms: u64,
    /// Whether each approval goes to both servers at once.
    pub(super) approves_twice: bool,
    /// Whether a server may say that it cannot reach a service.
    pub(super) expects_outages: bool,
    pub(super) done: Cell<u64>,
}

impl<'a> Load<'a> {
    pub(super) fn on(servers: &'a [Server; 2]) -> Self {
        let done = Cell::new(0);
        Self {
            servers,
            at_once: 24,
            wait_ms: 500,
            approves_twice: false,
            expects_outages: false,
            done,
        }
    }

    /// Returns when every thread is done. What a server has acknowledged is never sent again.
    pub(super) async fn run(&self) {
        // The latest step that a server has acknowledged or shown, by thread.
        let mut known = HashMap::<u64, u64>::new();
        let mut progressed = Instant::now();
        while self.done.get() < THREADS {
            tokio::time::sleep(Duration::from_millis(200)).await;
            assert!(progressed.elapsed() < PATIENCE, "stuck at {} threads", self.done.get());
            let Some(rows) = self.list().await else { continue };
            for (thread, known) in &known {
                let step = rows.get(thread).map(step);
                assert!(step >= Some(*known), "thread {thread} went back from {known} to {step:?}");
            }
            known.extend(rows.iter().map(|(thread, row)| (*thread, step(row))));
            let with =
                |status: &'static str| rows.iter().filter(move |(_, row)| row["status"] == status);
            let done = with("done").count();
            if self.done.replace(done as u64) < done as u64 {
                progressed = Instant::now();
            }

            let room = (self.at_once + done).saturating_sub(rows.len());
            let new = (0..THREADS).filter(|thread| !rows.contains_key(thread)).take(room);
            let approvals = with("paused").map(|(thread, row)| (*thread, Some(step(row))));
            let replies = stream::iter(approvals.chain(new.map(|thread| (thread, None))))
                .map(async |(thread, pause)| Some((thread, self.take_on(thread, pause).await?)))
                .buffer_unordered(8);
            known.extend(replies.collect::<Vec<_>>().await.into_iter().flatten());
        }
    }

    /// Waits until this many threads are done.
    pub(super) async fn reaches(&self, done: u64) {
        while self.done.get() < done {
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    }

    async fn list(&self) -> Option<HashMap<u64, Value>> {
        let server = &self.servers[fastrand::usize(..2)];
        let (status, page) = send(server.request(Method::GET, "threads?limit=1000")).await;
        assert!(status == 200 || self.is_outage(status), "{status}: {page}");
        let rows = page["threads"].as_array()?.iter();
        let numbered =
            rows.filter_map(|row| Some((row["thread"].as_str()?.parse().ok()?, row.clone())));
        Some(numbered.filter(|(thread, _)| *thread < THREADS).collect())
    }

    /// Starts the thread or approves it at the step `pause`, and gives the step acknowledged.
    async fn take_on(&self, thread: u64, pause: Option<u64>) -> Option<u64> {
        let (verb, body) = match pause {
            Some(_) => ("approve", json!({})),
            None => ("invoke", json!({ "update": input(thread, self.wait_ms) })),
        };
        let is_twice = pause.is_some() && self.approves_twice;
        let servers =
            if is_twice { &self.servers[..] } else { &self.servers[fastrand::usize(..2)..][..1] };
        let path = format!("threads/{thread}/{verb}");
        let mut replies = join_all(servers.iter().map(|it| it.post(&path, body.clone()))).await;
        replies.sort_by_key(|(status, _)| *status);
        let statuses: Vec<_> = replies.iter().map(|(status, _)| *status).collect();
        match statuses[..] {
            [202] | [202, 409] => Some(step(&replies[0].1)),
            // A server that stalls for as long as a claim lasts loses it, and stores nothing.
            [409, ..] if replies.iter().any(|(_, it)| it.to_string().contains("taken over")) => {
                None
            }
            // After an outage, a claim that could not be given up keeps the thread busy for a while.
            [status] if self.is_outage(status) || (status == 409 && self.expects_outages) => None,
            _ => panic!("{path}: {replies:?}"),
        }
    }

    fn is_outage(&self, status: u16) -> bool {
        self.expects_outages && status >= 500
    }
}

pub(super) fn input(thread: u64, wait_ms: u64) -> Value {
    json!({ "numbers": numbers(thread), "wait_ms": wait_ms })
}

fn step(thread: &Value) -> u64 {
    thread["step"].as_u64().unwrap()
}
