//! A state, services and nodes that most tests share.

use std::{
    collections::{HashMap, VecDeque},
    fmt::{Debug, Display},
    sync::{Arc, Mutex},
};

use graph_runtime::prelude::*;
use tokio::sync::watch;

#[state]
#[derive(PartialEq)]
pub(crate) struct Log {
    #[reducer(append)]
    pub(crate) log: Vec<String>,
    pub(crate) text: String,
    pub(crate) size: usize,
    #[reducer(sum)]
    #[reset]
    pub(crate) count: u8,
    #[reset]
    pub(crate) approved: bool,
}

pub(crate) type Cx = Context<Probe>;
pub(crate) type Wrote = NodeResult<LogUpdate>;

pub(crate) fn entry(text: impl Display) -> LogUpdate {
    Log::update().log(vec![text.to_string()])
}

/// What a piece of work does in place of succeeding.
#[derive(Clone, Copy)]
pub(crate) enum Trouble {
    Fail,
    Fatal,
    Panic,
    /// Until [`Probe::release`].
    Hang,
}

/// Records what ran, and makes it go wrong on request.
#[derive(Clone, Default)]
pub(crate) struct Probe {
    runs: watch::Sender<Vec<String>>,
    troubles: Arc<Mutex<HashMap<String, VecDeque<Trouble>>>>,
    released: watch::Sender<bool>,
}

impl Probe {
    /// Each trouble strikes one run of `name`, in order.
    pub(crate) fn plan(&self, name: &str, troubles: impl IntoIterator<Item = Trouble>) {
        self.troubles.lock().unwrap().entry(name.into()).or_default().extend(troubles);
    }

    pub(crate) fn note(&self, name: &str) -> Option<Trouble> {
        let trouble = self.troubles.lock().unwrap().get_mut(name).and_then(VecDeque::pop_front);
        self.runs.send_modify(|runs| runs.push(name.into()));
        trouble
    }

    pub(crate) async fn run(&self, name: impl Display) -> NodeResult<String> {
        let name = name.to_string();
        match self.note(&name) {
            Some(Trouble::Fail) => return Err(NodeError::msg(format!("{name} broke"))),
            Some(Trouble::Fatal) => return Err(NodeError::fatal(format!("{name} is hopeless"))),
            Some(Trouble::Panic) => panic!("{name} blew up"),
            Some(Trouble::Hang) => drop(self.released.subscribe().wait_for(|yes| *yes).await),
            None => {}
        }
        Ok(name)
    }

    pub(crate) fn release(&self) {
        self.released.send_replace(true);
    }

    pub(crate) fn runs(&self) -> Vec<String> {
        self.runs.borrow().clone()
    }

    pub(crate) fn count(&self, name: &str) -> usize {
        self.runs.borrow().iter().filter(|run| *run == name).count()
    }

    pub(crate) async fn reached(&self, name: &str) {
        let mut runs = self.runs.subscribe();
        runs.wait_for(|runs| runs.iter().any(|run| run == name)).await.unwrap();
    }

    /// Drops `run` as soon as `name` has begun.
    pub(crate) async fn interrupt<G: Graph>(&self, run: Run<G>, name: &str) {
        self.plan(name, [Trouble::Hang]);
        tokio::select! {
            result = run => panic!("the run ended before `{name}`: {result:?}"),
            () = self.reached(name) => {}
        }
    }
}

/// Nodes that append their own name to the log.
macro_rules! nodes {
    ($($name:ident),*) => {$(
        pub(crate) async fn $name(_: &Log, cx: &Cx) -> Wrote {
            cx.deps().run(stringify!($name)).await.map(entry)
        }
    )*};
}
nodes!(a, b, c, d, e, review, publish);

graph! {
    pub(crate) enum Line(state: Log, probe: Probe) { a, b, c }
    START -> a -> b -> c -> END;
}

graph! {
    pub(crate) enum Reviewed(state: Log, probe: Probe) {
        a,
        #[pause]
        review,
        #[approved_by(review)]
        publish,
    }
    START -> a -> review -> if state.approved { publish } else { a };
    publish -> END;
}

/// A store and a probe, on which any graph can be started, as by a new process.
pub(crate) struct Bench {
    pub(crate) store: Arc<dyn Store>,
    pub(crate) probe: Probe,
}

impl Bench {
    pub(crate) fn new() -> Self {
        Self::on(MemoryStore::new())
    }

    pub(crate) fn on(store: impl Store) -> Self {
        Self { store: Arc::new(store), probe: Probe::default() }
    }

    /// A new runner, which has nothing cached.
    pub(crate) fn runner<G: Graph<Deps = Probe>>(&self) -> Runner<G> {
        Runner::new(self.probe.clone(), Arc::clone(&self.store))
    }

    pub(crate) fn thread<G: Graph<Deps = Probe>>(&self) -> Thread<G> {
        self.runner().thread("t")
    }

    /// The bytes that the thread `t` keeps, and those that loading it reads.
    pub(crate) async fn sizes(&self) -> (usize, usize) {
        let head = self.store.head("t").await.unwrap().unwrap().head;
        let from = async |start| self.store.read("t", start..head.end).await.unwrap().byte_len();
        (from(head.start).await, from(head.base).await)
    }
}

/// Asserts that `result` is an error whose message has each of `words`, and gives the error.
#[track_caller]
pub(crate) fn refused<T: Debug>(result: Result<T, Error>, words: &[&str]) -> Error {
    let error = result.expect_err("the call should fail");
    let message = error.to_string();
    for word in words {
        assert!(message.contains(word), "{word:?} is not in: {message}");
    }
    error
}

/// How many rounds a randomized test runs: `usual`, unless `GRAPH_TEST_ROUNDS` asks for more.
pub(crate) fn rounds(usual: u64) -> u64 {
    std::env::var("GRAPH_TEST_ROUNDS").map_or(usual, |rounds| rounds.parse().unwrap())
}
