//! The graphs that are measured. Their nodes do next to nothing, so the time is the engine's.

use std::{sync::LazyLock, time::Duration};

use graph_runtime::prelude::*;

use crate::contest::{SIZE, kib};

#[state]
pub(crate) struct Work {
    pub(crate) size: usize,
    pub(crate) count: usize,
    #[reducer(append)]
    pub(crate) items: Vec<String>,
}

type Wrote = NodeResult<WorkUpdate>;

pub(crate) static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| (0..SIZE).map(kib).collect());

async fn tick(state: &Work, _: &Context) -> Wrote {
    Ok(Work::update().count(state.count + 1))
}

graph! {
    pub(crate) enum Loop(state: Work) { #[unbounded] tick }
    START -> tick -> if state.count < state.size { tick } else { END };
}

async fn grow(state: &Work, _: &Context) -> Wrote {
    Ok(Work::update().count(state.count + 1).items(vec![TEXTS[state.count % SIZE].clone()]))
}

graph! {
    pub(crate) enum Growth(state: Work) { #[unbounded] grow }
    START -> grow -> if state.count < state.size { grow } else { END };
}

async fn nap(state: &Work, cx: &Context) -> Wrote {
    tokio::time::sleep(Duration::from_millis(10)).await;
    tick(state, cx).await
}

graph! {
    pub(crate) enum Naps(state: Work) { #[unbounded] nap }
    START -> nap -> if state.count < state.size { nap } else { END };
}

async fn task(_: &Work, _: &Context, item: usize) -> Wrote {
    Ok(Work::update().items(vec![item.to_string()]))
}

graph! {
    pub(crate) enum FanOut(state: Work) { task }
    START -> for item in 0..state.size { task } -> END;
}

/// What the `number`th shortest stage takes.
pub(crate) fn stage_time(number: usize) -> Duration {
    Duration::from_millis(50 * number as u64)
}

async fn first(_: &Work, _: &Context, item: usize) -> NodeResult<usize> {
    tokio::time::sleep(stage_time(item + 1)).await;
    Ok(item)
}

async fn second(state: &Work, cx: &Context, item: usize) -> Wrote {
    tokio::time::sleep(stage_time(state.size - item)).await;
    task(state, cx, item).await
}

graph! {
    pub(crate) enum Uneven(state: Work) { first, second }
    START -> for item in 0..state.size { first -> second } -> END;
}

async fn confirm(state: &Work, cx: &Context, item: usize) -> Wrote {
    task(state, cx, cx.ask("confirm", item).await?).await
}

graph! {
    pub(crate) enum Survey(state: Work) { confirm }
    START -> for item in 0..state.size { confirm } -> END;
}

async fn improvise(state: &Work, cx: &Context) -> Wrote {
    for number in 0..state.size {
        cx.step(number.to_string(), async { Ok(number) }).await?;
    }
    Ok(Work::update().count(state.size))
}

graph! {
    pub(crate) enum Steps(state: Work) { improvise }
    START -> improvise -> END;
}

async fn delegate(state: &Work, cx: &Context) -> Wrote {
    let child = cx.call::<Loop>("child", (), Work::update().size(state.size)).await?;
    Ok(Work::update().count(child.count))
}

graph! {
    pub(crate) enum Parent(state: Work) { delegate }
    START -> delegate -> END;
}
