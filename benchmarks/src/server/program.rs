//! The program that is measured: this binary, started with a variable set.

use std::{process::ExitCode, sync::OnceLock};

use graph_console::Console;
use graph_runtime::prelude::*;
use tokio::sync::Barrier;

use crate::contest::kib;

pub(crate) const VARIABLE: &str = "GRAPH_BENCHMARKS_AS_PROGRAM";

pub(crate) fn main() -> ExitCode {
    Console::<Review>::new("review", async |_| Ok(Meeting::default())).main()
}

#[state]
pub(super) struct Paper {
    pub(super) topic: String,
    /// How many threads wait for each other in the first node.
    together: usize,
    asks: bool,
    /// How many drafts of 1 KiB are written before the first review.
    rounds: usize,
    #[reducer(append)]
    pub(super) drafts: Vec<String>,
    pub(super) approved: bool,
    #[reducer(append)]
    pub(super) published: Vec<String>,
}

pub(super) type Meeting = OnceLock<Barrier>;
type Wrote = NodeResult<PaperUpdate>;

async fn meet(state: &Paper, cx: &Context<Meeting>) -> Wrote {
    if state.together > 0 {
        cx.deps().get_or_init(|| Barrier::new(state.together)).wait().await;
    }
    Ok(Paper::update())
}

async fn write(state: &Paper, _: &Context<Meeting>) -> Wrote {
    Ok(Paper::update().drafts(vec![kib(state.drafts.len())]))
}

async fn confirm(_: &Paper, cx: &Context<Meeting>) -> Wrote {
    Ok(Paper::update().asks(!cx.ask::<bool>("confirm", "Is that enough?").await?))
}

async fn publish(state: &Paper, _: &Context<Meeting>) -> Wrote {
    Ok(Paper::update().published(vec![state.topic.clone()]))
}

graph! {
    pub(super) enum Review(state: Paper, meeting: Meeting) {
        meet,
        #[unbounded]
        write,
        confirm,
        #[pause]
        verdict = _,
        #[approved_by(verdict)]
        publish,
    }

    START -> meet -> write;
    write -> if state.drafts.len() < state.rounds {
        write
    } else if state.asks {
        confirm -> verdict
    } else {
        verdict
    };
    verdict -> if state.approved { publish } else { write };
    publish -> END;
}
