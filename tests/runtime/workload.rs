//! One graph that uses every durable feature, for the randomized tests and the stored fixtures.
//!
//! Each unit of work goes by its idempotency key, and tells a [`Witness`] when it starts and when
//! the runtime has acknowledged it.

use std::sync::Arc;

use graph_runtime::prelude::*;

/// Watches the work, and may make it fail.
pub(crate) trait Witness: Send + Sync {
    fn starts(&self, place: &str, unit: &str) -> NodeResult<()>;
    fn stored(&self, unit: &str);
}

type Cx = Context<Arc<dyn Witness>>;

#[state]
#[derive(PartialEq)]
pub(crate) struct Ledger {
    /// The place and key of each unit.
    #[reducer(append)]
    pub(crate) units: Vec<(String, String)>,
    pub(crate) note: Option<String>,
}

impl Ledger {
    pub(crate) fn places(&self) -> Vec<&str> {
        self.units.iter().map(|(place, _)| place.as_str()).collect()
    }
}

/// The places of one whole turn.
pub(crate) const TURN: [&str; 12] = [
    "first",
    "improvise",
    "item",
    "item",
    "item",
    "left",
    "further",
    "inner",
    "confirm",
    "review",
    "last",
    "last",
];

async fn unit(cx: &Cx, place: &str, key: &str) -> NodeResult<LedgerUpdate> {
    let key = cx.idempotency_key(key);
    cx.deps().starts(place, &key)?;
    tokio::task::yield_now().await;
    Ok(Ledger::update().units(vec![(place.into(), key)]))
}

async fn step(cx: &Cx, key: String) -> NodeResult<()> {
    let _ = cx.step(&key, unit(cx, "step", &key)).await?;
    cx.deps().stored(&cx.idempotency_key(&key));
    Ok(())
}

macro_rules! plain {
    ($($place:ident),*) => {$(
        async fn $place(_: &Ledger, cx: &Cx) -> NodeResult<LedgerUpdate> {
            unit(cx, stringify!($place), "").await
        }
    )*};
}
plain!(first, left, further, inner, review, last);

/// A shape that is only known at run time: steps in a loop, each round's at once.
async fn improvise(_: &Ledger, cx: &Cx) -> NodeResult<LedgerUpdate> {
    for round in 1..=2 {
        let steps = (0..=round).map(|number| step(cx, format!("{round}.{number}")));
        futures::future::try_join_all(steps).await?;
    }
    unit(cx, "improvise", "").await
}

async fn prepare(_: &Ledger, cx: &Cx, number: u8) -> NodeResult<String> {
    unit(cx, "prepare", "").await.map(|_| format!("{}/{number}", cx.idempotency_key("")))
}

async fn item(_: &Ledger, cx: &Cx, prepared: String) -> NodeResult<LedgerUpdate> {
    cx.deps().stored(prepared.split('/').next().unwrap());
    unit(cx, "item", "").await
}

async fn confirm(state: &Ledger, cx: &Cx) -> NodeResult<LedgerUpdate> {
    cx.deps().stored(&state.units[0].1);
    step(cx, "before".into()).await?;
    cx.ask::<bool>("confirm", "go on?").await?;
    unit(cx, "confirm", "").await
}

graph! {
    enum Child(state: Ledger, witness: Arc<dyn Witness>) { inner, confirm }
    START -> inner -> confirm -> END;
}

async fn delegate(_: &Ledger, cx: &Cx) -> NodeResult<LedgerUpdate> {
    let child = cx.call::<Child>("child", cx.shared_deps(), Ledger::update()).await?;
    Ok(Ledger::update().units(child.units))
}

graph! {
    pub(crate) enum Workload(state: Ledger, witness: Arc<dyn Witness>) {
        first, improvise, prepare, item, left, further, delegate,
        #[pause]
        review,
        #[max_visits(2, else = END)]
        last,
    }
    START -> first -> improvise -> for number in 0..3_u8 { prepare -> item }
        -> [left -> further, delegate] -> review -> last -> last;
}

/// Awaits the run, and tells the witness of each update that its stream calls stored.
pub(crate) async fn watch(
    run: Run<Workload>,
    witness: &dyn Witness,
) -> Result<Snapshot<Workload>, Error> {
    let mut events = run.stream();
    loop {
        match events.next().await.expect("a stream ends with a snapshot or an error")? {
            Event::Paused(end) | Event::Finished(end) => return Ok(end),
            Event::Node { activity: Activity::Updated(update), .. } => {
                let mut wrote = Ledger::default();
                wrote.merge(update).unwrap();
                wrote.units.iter().for_each(|(_, unit)| witness.stored(unit));
            }
            _ => {}
        }
    }
}

/// Takes a started thread to its end from wherever it is.
pub(crate) async fn finish(thread: &Thread<Workload>, witness: &dyn Witness) -> Snapshot<Workload> {
    let mut run = thread.recover();
    loop {
        let stopped = watch(run, witness).await.unwrap();
        run = match stopped.questions.first() {
            Some(question) => thread.answer(&question.id, true),
            None if stopped.at_pause => thread.resume(),
            None => return stopped,
        };
    }
}

/// Fails the work at one place, or nowhere.
pub(crate) struct FailsAt(pub(crate) &'static str);

impl Witness for FailsAt {
    fn starts(&self, place: &str, _: &str) -> NodeResult<()> {
        if place == self.0 { Err(NodeError::msg("planned failure")) } else { Ok(()) }
    }

    fn stored(&self, _: &str) {}
}

pub(crate) fn runner(store: impl Store) -> Runner<Workload> {
    Runner::<Workload>::new(Arc::new(FailsAt("")), store)
}

/// The ids that [`populate`] makes.
pub(crate) const SAMPLES: [&str; 5] = ["asking", "done", "failed", "mid-block", "paused"];

/// Stores a thread in each kind of place, and a memory.
pub(crate) async fn populate(runner: &Runner<Workload>) {
    for id in SAMPLES {
        let fails_at = match id {
            "failed" => "improvise",
            "mid-block" => "item",
            _ => "",
        };
        let thread = runner.thread(id).with_deps(Arc::new(FailsAt(fails_at)));
        let stopped = thread.invoke(Ledger::update().note(Some("Việt".into()))).await;
        match id {
            "done" => drop(finish(&thread, &FailsAt("")).await),
            "paused" => drop(thread.answer(&stopped.unwrap().questions[0].id, true).await.unwrap()),
            _ => {}
        }
    }
    runner.memory().put("facts", "answer", 42).await.unwrap();
}

/// Asserts that all that [`populate`] stored is there, and finishes it.
pub(crate) async fn assert_populated(runner: &Runner<Workload>) {
    use {Status::*, Workload::*};
    let expected = [
        (Paused, Some(Left)),
        (Done, None),
        (Failed, Some(Improvise)),
        (Failed, Some(Prepare)),
        (Paused, Some(Review)),
    ];
    for (id, expected) in SAMPLES.into_iter().zip(expected) {
        let thread = runner.thread(id);
        let found = thread.snapshot().await.unwrap();
        assert_eq!((found.status, found.next), expected, "{id}");
        assert_eq!(thread.history().await.unwrap().len() as u64, found.step, "{id}");
        // Stored work must not run again.
        let finished = if id == "failed" { "first" } else { "prepare" };
        let finished = if id == "asking" { "step" } else { finished };
        let done = finish(&thread.with_deps(Arc::new(FailsAt(finished))), &FailsAt("")).await;
        assert_eq!((done.state.places(), done.state.note.as_deref()), (TURN.into(), Some("Việt")));
    }
    assert_eq!(runner.memory().get("facts", "answer").await.unwrap(), Some(42));
}
