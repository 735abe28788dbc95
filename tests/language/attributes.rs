use std::time::Duration;

use graph_runtime::prelude::*;

use crate::{Log, LogUpdate, lines, nodes};

nodes!(a);

#[test]
fn times_and_counts_are_literals_or_expressions() {
    struct Settings {
        patience: Duration,
        attempts: u128,
    }

    graph! {
        enum Flow(state: Log, settings: Settings) {
            #[timeout(250ms)] #[retry(2)] a,
            #[timeout(1.5s)] #[retry(state.number)] b = a,
            #[timeout(2m)] #[retry(settings.attempts)] c = a,
            #[timeout(3h)] d = a,
            #[timeout(1d)] e = a,
            #[timeout(settings.patience * 2)] f = a,
        }

        START -> a -> b -> c -> d -> e -> f -> END;
    }

    let state = Log { number: -1, ..Log::default() };
    let settings = Settings { patience: Duration::from_millis(7), attempts: u128::MAX };
    let policies = Flow::NODES.iter().map(|node| node.policy(&state, &settings));
    let (millis, retries): (Vec<_>, Vec<_>) =
        policies.map(|policy| (policy.timeout.unwrap().as_millis(), policy.retries)).unzip();
    assert_eq!(millis, [250, 1500, 120_000, 10_800_000, 86_400_000, 14]);
    assert_eq!(retries, [2, 0, u32::MAX, 0, 0, 0]);
}

#[tokio::test]
async fn a_waiting_thread_follows_a_renamed_graph_and_node() {
    graph! {
        enum Before(state: Log) { #[pause] old = a }

        START -> old -> END;
    }
    graph! {
        #[alias("Before")]
        enum After(state: Log) { #[pause] #[alias("older", "old")] new = a }

        START -> new -> END;
    }

    let store = MemoryStore::new();
    Runner::<Before>::new((), store.clone()).thread("one").invoke(Log::update()).await.unwrap();
    let thread = Runner::<After>::new((), store).thread("one");
    assert_eq!(thread.snapshot().await.unwrap().next, Some(After::New));
    assert_eq!(thread.resume().await.unwrap().state.lines, ["a"]);
}

#[tokio::test]
async fn a_node_may_be_named_like_a_parameter() {
    nodes!(tools);

    graph! {
        enum Flow(state: Log, tools: u8) { #[max_visits(tools, else = END)] tools }

        START -> tools -> if *tools > 1 { tools } else { END };
    }

    assert_eq!(lines::<Flow>(2, Log::update()).await, ["tools", "tools"]);
}
