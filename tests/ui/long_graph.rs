//! A pass case that is too long to keep as a file.

use std::{fs, path::PathBuf};

const NODES: usize = 1000;

/// Each node's future holds 4 KiB, and the debug build gets half of a tokio thread's stack.
const PROGRAM: &str = r#"
use graph_runtime::prelude::*;

#[state]
struct Trail {
    #[reducer(append)]
    seen: Vec<usize>,
}

async fn bulky<const N: usize>(_: &Trail, _: &Context) -> NodeResult<TrailUpdate> {
    let buffer = [0_u8; 4096];
    tokio::task::yield_now().await;
    Ok(Trail::update().seen(vec![N + usize::from(buffer[N])]))
}

#[tokio::main(flavor = "current_thread")]
async fn run() {
    let thread = Runner::<Long>::new((), MemoryStore::new()).thread("one");
    let done = thread.invoke(Trail::update()).await.unwrap();
    assert_eq!(done.state.seen, Vec::from_iter(0..Long::NODES.len()));
}

fn main() {
    std::thread::Builder::new().stack_size(1 << 20).spawn(run).unwrap().join().unwrap();
}
"#;

/// Writes a program that runs a chain of a thousand nodes, and gives its path.
pub(crate) fn write() -> PathBuf {
    let nodes: String = (0..NODES).map(|at| format!("n{at} = bulky::<{at}>,\n")).collect();
    let chain: String = (0..NODES).map(|at| format!("-> n{at}\n")).collect();
    let graph = format!("graph! {{ enum Long(state: Trail) {{ {nodes} }} START {chain} -> END; }}");
    let path = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join("long_graph.rs");
    fs::write(&path, format!("{PROGRAM}{graph}")).unwrap();
    path
}
