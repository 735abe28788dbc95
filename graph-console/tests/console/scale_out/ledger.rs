//! What the nodes say that they did, held against what the database has.

use std::{
    collections::{BTreeMap, HashSet},
    fs,
};

use serde::Deserialize;
use serde_json::json;

use super::cluster::{Cluster, shell};
use crate::support::Server;

/// The start or the end of an attempt at a node.
#[derive(Debug, Clone, Deserialize)]
pub(super) struct Entry {
    pub(super) thread: String,
    pub(super) node: String,
    pub(super) pid: u32,
    pub(super) receipt: String,
    seen: Vec<String>,
    pub(super) ms: i64,
    pub(super) is_end: bool,
}

/// In the order in which they were written.
pub(super) fn entries(cluster: &Cluster) -> Vec<Entry> {
    let log = fs::read_to_string(cluster.cli.path().join("attempts")).unwrap_or_default();
    let whole = log.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole.map(|line| serde_json::from_str(line).unwrap()).collect()
}

/// The attempts that the process has begun and not ended.
pub(super) fn open_in(entries: &[Entry], pid: u32) -> Vec<&Entry> {
    let own = entries.iter().filter(|entry| entry.pid == pid);
    let ended: HashSet<_> = own.clone().filter(|it| it.is_end).map(|it| &it.receipt).collect();
    own.filter(|entry| !ended.contains(&entry.receipt)).collect()
}

/// What the thread with this number adds up.
pub(super) fn numbers(thread: u64) -> [u64; 3] {
    [thread, thread + 1000, thread + 2000]
}

/// Checks the threads with these numbers, and gives how many attempts at their nodes were in vain.
pub(super) async fn audit(
    cluster: &Cluster,
    server: &Server,
    threads: std::ops::Range<u64>,
) -> usize {
    let entries = entries(cluster);
    let query = "SELECT encode(bytes, 'escape') FROM graph_records";
    let records = shell(&format!("POSTGRES_URL={} postgres_sql \"{query}\"", cluster.url));
    let stored: HashSet<_> = records
        .split('<')
        .filter_map(|rest| Some(format!("<{}>", rest.split_once('>')?.0)))
        .collect();
    let mut in_vain = 0;
    for number in threads {
        let (thread, numbers) = (number.to_string(), numbers(number));
        let view = server.get(&format!("threads/{thread}")).await;
        let squares = numbers.map(|number| number * number);
        assert_eq!(view["status"], "done", "{view}");
        assert_eq!(view["state"]["squares"], json!(squares), "{view}");
        assert_eq!(view["state"]["sum"], squares.iter().sum::<u64>(), "{view}");

        let starts = entries.iter().filter(|entry| entry.thread == thread && !entry.is_end);
        // Of the attempts at a node, this keeps the last.
        let last: BTreeMap<_, _> = starts.clone().map(|it| (&*it.node, &it.receipt)).collect();
        let stages = numbers.iter().flat_map(|it| [format!("fetch{it}"), format!("square{it}")]);
        let nodes =
            ["plan".into()].into_iter().chain(stages).chain(["add", "publish"].map(String::from));
        let kept: Vec<_> = nodes.map(|node| last[&*node]).collect();
        assert_eq!(view["state"]["receipts"], json!(kept), "each node counts once, as it last ran");
        for start in starts {
            let is_kept = kept.contains(&&start.receipt);
            assert_eq!(
                stored.contains(&start.receipt),
                is_kept,
                "stored, and run again: {start:?}"
            );
            assert!(start.seen.iter().all(|seen| kept.contains(&seen)), "lost a step: {start:?}");
            in_vain += usize::from(!is_kept);
        }
    }
    in_vain
}
