//! Everything else that users call, at the usual size and at ten times that.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::ensure;
use graph_runtime::prelude::*;

use crate::{
    contest::peak_mib,
    graphs::{FanOut, Growth, Loop, Parent, Steps, Survey, Work},
};

/// Each operation's name and time.
#[derive(Default)]
struct Times(Vec<(&'static str, Duration)>);

impl Times {
    async fn of<T>(&mut self, name: &'static str, operation: impl Future<Output = T>) -> T {
        let start = Instant::now();
        let result = operation.await;
        self.0.push((name, start.elapsed()));
        result
    }
}

pub(crate) fn run() -> anyhow::Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let measure = |size| runtime.block_on(runtime.spawn(measure(size)));
    for items in [10_000, 100_000] {
        let run = in_memory::<FanOut>().invoke(Work::update().size(items));
        let start = Instant::now();
        ensure!(runtime.block_on(runtime.spawn(run))??.state.items.len() == items);
        println!("fan-out of {items}: {:.1?}, peak {:.0} MiB", start.elapsed(), peak_mib()?);
    }
    let best_of_three = |size| -> anyhow::Result<_> {
        let mut best = measure(size)??.0;
        for _ in 1..3 {
            best.iter_mut().zip(measure(size)??.0).for_each(|(best, next)| *best = next.min(*best));
        }
        Ok(best)
    };
    println!("\n| Operation | N = 1,000 | N = 10,000 | Growth |\n|---|--:|--:|--:|");
    for ((name, usual), (_, large)) in best_of_three(1000)?.into_iter().zip(best_of_three(10_000)?)
    {
        println!("| {name} | {usual:.1?} | {large:.1?} | {:.1}x |", large.div_duration_f64(usual));
    }
    Ok(())
}

async fn measure(size: usize) -> anyhow::Result<Times> {
    let mut times = Times::default();
    runs(&mut times, size).await?;
    long_thread(&mut times, size).await?;
    many_threads(&mut times, size).await?;
    reducers(&mut times, size).await?;
    Ok(times)
}

fn in_memory<G: Graph<Deps = ()>>() -> Thread<G> {
    Runner::new((), MemoryStore::new()).thread("thread")
}

async fn runs(times: &mut Times, size: usize) -> anyhow::Result<()> {
    let input = || Work::update().size(size);
    let chat = in_memory::<Growth>();
    let turns = async {
        let mut latest = chat.invoke(Work::update()).await?;
        while latest.state.count < size {
            latest = chat.invoke(Work::update()).await?;
        }
        anyhow::Ok(())
    };
    times.of("a chat of N turns of 1 KiB, in memory", turns).await?;

    let mut events = in_memory::<Loop>().invoke(input()).stream();
    let reading = async {
        let mut count = 0;
        while events.next().await.transpose()?.is_some() {
            count += 1;
        }
        anyhow::Ok(count)
    };
    ensure!(times.of("stream a run of N steps, in memory", reading).await? == 2 * size + 2);

    let steps = times.of("N `step`s in one node, in memory", in_memory::<Steps>().invoke(input()));
    ensure!(steps.await?.state.count == size);
    let child = times.of("a child of N steps, in memory", in_memory::<Parent>().invoke(input()));
    ensure!(child.await?.state.count == size);

    let survey = in_memory::<Survey>();
    let questions = survey.invoke(input()).await?.questions;
    let answers = async {
        for question in questions {
            survey.answer(&question.id, question.item).await?;
        }
        survey.snapshot().await
    };
    let done = times.of("answer N items' questions one by one, in memory", answers).await?;
    ensure!(done.state.items.len() == size);
    Ok(())
}

async fn long_thread(times: &mut Times, size: usize) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let open = || anyhow::Ok(Runner::<Growth>::new((), SledStore::open(folder.path())?));
    open()?.thread("thread").invoke(Work::update().size(size)).await?;
    let reopening = async {
        let thread = open()?.thread("thread");
        ensure!(thread.snapshot().await?.state.items.len() == size);
        Ok(thread)
    };
    let thread = times.of("reopen, and load a thread of N steps of 1 KiB", reopening).await?;
    ensure!(times.of("its history", thread.history()).await?.len() == size + 1);
    let middle = size as u64 / 2;
    ensure!(times.of("its state half way", thread.state_at(middle + 1)).await?.count == size / 2);
    times.of("fork it half way", thread.fork(middle, "fork")).await?;
    ensure!(times.of("prune it to 10 steps", thread.prune(10)).await? == size as u64 - 9);
    times.of("delete it", thread.delete()).await?;
    Ok(())
}

async fn many_threads(times: &mut Times, size: usize) -> anyhow::Result<()> {
    let folder = tempfile::tempdir()?;
    let open =
        |name| anyhow::Ok(Runner::<Loop>::new((), SledStore::open(folder.path().join(name))?));
    let runner = open("first")?;
    let runs = (0..size).map(|id| runner.thread(id.to_string()).invoke(Work::update().size(3)));
    futures::future::try_join_all(runs).await?;
    drop(runner);

    let runner = times.of("reopen a store of N threads", async { open("first") }).await?;
    ensure!(times.of("list them", runner.threads()).await?.len() == size);
    let paused = times.of("list the paused ones (none)", runner.threads_with(Status::Paused));
    ensure!(paused.await?.is_empty());
    let (mut export, target) = (Vec::new(), open("second")?);
    times.of("export them", runner.export(&mut export)).await?;
    ensure!(times.of("import them", target.import(&*export)).await?.threads == size as u64);
    Ok(())
}

#[derive(Debug, Clone, serde::Serialize, serde::Deserialize)]
struct Message {
    id: usize,
}

#[state]
struct Reduced {
    #[reducer(append)]
    list: Vec<usize>,
    #[reducer(sum)]
    total: usize,
    #[reducer(max)]
    most: Option<usize>,
    #[reducer(union)]
    set: BTreeSet<usize>,
    #[reducer(union)]
    distinct: Vec<usize>,
    #[reducer(merge)]
    map: BTreeMap<usize, usize>,
    #[reducer(upsert)]
    messages: Vec<Message>,
}

async fn reducers(times: &mut Times, size: usize) -> anyhow::Result<()> {
    type Write = fn(ReducedUpdate, usize) -> ReducedUpdate;
    let writes: [(_, Write); 7] = [
        ("N merges: `append`", |update, n| update.list(vec![n])),
        ("N merges: `sum`", |update, n| update.total(n)),
        ("N merges: `max`", |update, n| update.most(Some(n))),
        ("N merges: `union` into a set", |update, n| update.set(BTreeSet::from([n]))),
        ("N merges: `union` into a list", |update, n| update.distinct(vec![n])),
        ("N merges: `merge`", |update, n| update.map(BTreeMap::from([(n, n)]))),
        ("N merges: `upsert`", |update, id| update.messages(vec![Message { id }])),
    ];
    let mut state = Reduced::default();
    for (name, write) in writes {
        let merges = async { (0..size).try_for_each(|n| state.merge(write(Reduced::update(), n))) };
        times.of(name, merges).await?;
    }
    let lengths = [state.list.len(), state.set.len(), state.distinct.len(), state.map.len()];
    ensure!(lengths == [size; 4] && state.messages.len() == size && state.most == Some(size - 1));
    Ok(())
}
