//! Changing the code under a stored thread: each change works, or is named.

use graph_runtime::prelude::*;

use crate::support::*;

/// One version of a program whose graph is `Flow`, with `wait` as a node that writes nothing.
macro_rules! version {
    ($name:ident, $(#[$option:meta])* { $($field:tt)* }) => {
        mod $name {
            use super::*;

            $(#[$option])*
            pub(super) struct Doc { $($field)* }

            graph! {
                pub(super) enum Flow(state: Doc, probe: Probe) { #[pause] wait = _ }
                START -> wait -> END;
            }
        }
    };
}

version!(first, #[state] { pub(super) title: String, #[reducer(sum)] pub(super) total: u32 });
version!(grown, #[state] {
    #[default(7)] pub(super) added: u8,
    #[reducer(sum)] pub(super) total: u64,
    #[serde(alias = "title")] pub(super) heading: String,
});
version!(redefaulted, #[state] {
    pub(super) title: String,
    #[reducer(sum)] #[default(100)] pub(super) total: u32,
});
version!(removed, #[state] { #[reducer(sum)] total: u32 });
version!(retired, #[state(retired(title))] { #[reducer(sum)] pub(super) total: u32 });
version!(retyped, #[state] { title: bool, #[reducer(sum)] total: u32 });
version!(rereduced, #[state] { title: String, #[reducer(max)] #[default(0)] pub(super) total: u32 });

async fn stored() -> Bench {
    let bench = Bench::new();
    let input = first::Doc::update().title("old").total(2).total(3);
    bench.thread::<first::Flow>().invoke(input).await.unwrap();
    bench
}

#[tokio::test]
async fn added_reordered_widened_and_aliased_fields_work() {
    let state = stored().await.thread::<grown::Flow>().resume().await.unwrap().into_state();
    assert_eq!((state.added, state.total, state.heading.as_str()), (7, 5, "old"));
}

#[tokio::test]
async fn a_changed_default_does_not_change_a_stored_thread() {
    let snapshot = stored().await.thread::<redefaulted::Flow>().snapshot().await.unwrap();
    assert_eq!((snapshot.state.total, snapshot.state.title.as_str()), (5, "old"));
}

#[tokio::test]
async fn a_removed_field_is_named_until_it_is_retired() {
    let bench = stored().await;
    refused(bench.thread::<removed::Flow>().snapshot().await, &["`title`", "retired"]);
    assert_eq!(bench.thread::<retired::Flow>().resume().await.unwrap().state.total, 5);
}

#[tokio::test]
async fn a_retyped_field_is_named_and_the_thread_is_unharmed() {
    let bench = stored().await;
    refused(bench.thread::<retyped::Flow>().resume().await, &["code has changed", "`title`"]);
    assert_eq!(bench.thread::<first::Flow>().resume().await.unwrap().state.total, 5);
}

#[tokio::test]
async fn a_changed_reducer_is_named_and_pruning_under_the_old_code_migrates() {
    let bench = stored().await;
    refused(bench.thread::<rereduced::Flow>().snapshot().await, &["`total`", "sum"]);
    bench.thread::<first::Flow>().prune(0).await.unwrap();
    assert_eq!(bench.thread::<rereduced::Flow>().resume().await.unwrap().state.total, 5);
}

/// One version of a graph called `Flow`.
macro_rules! flow {
    ($name:ident, { $($node:tt)* } $($edge:tt)*) => {
        mod $name {
            use super::*;

            graph! { pub(super) enum Flow(state: Log, probe: Probe) { $($node)* } $($edge)* }
        }
    };
}

flow!(original, { a, #[pause] b } START -> a -> b -> END;);
flow!(renamed, { a, #[pause] c } START -> a -> c -> END;);
flow!(aliased, { d, #[pause] #[alias("b")] c, e } START -> e -> c -> d -> END;);

#[tokio::test]
async fn a_renamed_node_is_named_and_continues_with_an_alias() {
    let bench = Bench::new();
    bench.thread::<original::Flow>().invoke(Log::update()).await.unwrap();
    let thread = bench.thread::<renamed::Flow>();
    for result in [thread.snapshot().await, thread.resume().await, thread.recover().await] {
        refused(result, &["`b`", "#[alias(\"b\")]"]);
    }
    let thread = bench.thread::<aliased::Flow>();
    assert_eq!(thread.resume().await.unwrap().state.log, ["a", "c", "d"]);
    let gone = &thread.history().await.unwrap()[1];
    assert_eq!((gone.node, gone.node_name.as_deref()), (None, Some("a")));
}

#[tokio::test]
async fn a_thread_at_a_removed_node_can_be_cancelled() {
    let bench = Bench::new();
    bench.thread::<original::Flow>().invoke(Log::update()).await.unwrap();
    assert_eq!(bench.thread::<renamed::Flow>().cancel().await.unwrap().state.log, ["a"]);
}

flow!(unguarded, { a, b } START -> a -> b -> END;);
flow!(guarded, { a, #[pause] review, #[approved_by(review)] b } START -> a -> review -> b -> END;);

#[tokio::test]
async fn a_pause_or_approval_added_later_holds_threads_that_had_passed_its_place() {
    let failed_at_b = async || {
        let bench = Bench::new();
        bench.probe.plan("b", [Trouble::Fail]);
        refused(bench.thread::<unguarded::Flow>().invoke(Log::update()).await, &["b broke"]);
        bench
    };
    let held = failed_at_b().await.thread::<original::Flow>().recover().await.unwrap();
    assert_eq!((held.status, held.next), (Status::Paused, Some(original::Flow::B)));
    let held = failed_at_b().await.thread::<guarded::Flow>().recover().await.unwrap();
    assert_eq!((held.status, held.next), (Status::Paused, Some(guarded::Flow::Review)));
}

flow!(pair, { a, b } START -> [a, b] -> END;);
flow!(trio, { a, b, c } START -> [a, c, b] -> END;);

#[tokio::test]
async fn a_changed_block_is_named_and_restart_step_enters_the_new_one() {
    let bench = Bench::new();
    bench.probe.plan("b", [Trouble::Fail]);
    refused(bench.thread::<pair::Flow>().invoke(Log::update()).await, &["b broke"]);
    let thread = bench.thread::<trio::Flow>();
    refused(thread.recover().await, &["block `a`", "[a, b]", "`restart_step`"]);
    thread.restart_step().await.unwrap();
    assert_eq!(thread.recover().await.unwrap().state.log, ["a", "c", "b"]);
}

async fn text_step(_: &Log, cx: &Cx) -> Wrote {
    cx.step("value", async { Ok("text".to_owned()) }).await?;
    Err(NodeError::msg("stop here"))
}

async fn number_step(_: &Log, cx: &Cx) -> Wrote {
    Ok(entry(cx.step("value", async { Ok(1_u8) }).await.unwrap_or(0)))
}

flow!(text_value, { a = text_step } START -> a -> END;);
flow!(number_value, { a = number_step } START -> a -> END;);

#[tokio::test]
async fn a_retyped_step_value_is_named_and_cannot_be_swallowed() {
    let bench = Bench::new();
    refused(bench.thread::<text_value::Flow>().invoke(Log::update()).await, &["stop here"]);
    let thread = bench.thread::<number_value::Flow>();
    refused(thread.recover().await, &["\"value\"", "`restart_step`"]);
    thread.restart_step().await.unwrap();
    assert_eq!(thread.recover().await.unwrap().state.log, ["1"]);
}

graph! {
    #[alias("Line")]
    enum Successor(state: Log, probe: Probe) { d }
    START -> d -> END;
}

#[tokio::test]
async fn the_wrong_graph_is_refused_unless_it_has_the_old_name_as_an_alias() {
    let bench = Bench::new();
    bench.thread::<Line>().invoke(Log::update()).await.unwrap();
    let (wrong, words) = (bench.thread::<Reviewed>(), ["`Line`", "`Reviewed`"]);
    refused(wrong.snapshot().await, &words);
    refused(wrong.invoke(Log::update()).await, &words);
    refused(wrong.delete().await, &words);
    let done = bench.thread::<Successor>().invoke(Log::update()).await.unwrap();
    assert_eq!(done.state.log, ["a", "b", "c", "d"]);
}
