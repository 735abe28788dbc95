//! Waiting for people and for time.

use std::{
    task::Poll,
    time::{Duration, SystemTime},
};

use futures::StreamExt;
use graph_runtime::prelude::*;
use serde_json::json;

use crate::support::*;

fn swallow(_: &Log, _: &NodeError) -> LogUpdate {
    entry("fell back")
}

async fn how_many(_: &Log, cx: &Cx) -> Wrote {
    let number = cx.ask::<u8>("number", json!({ "ask": "how many?" })).await.unwrap_or(0);
    cx.deps().run(number).await.map(entry)
}

graph! {
    enum Asking(state: Log, probe: Probe) { #[retry(3)] #[timeout(5s)] #[fallback(swallow)] how_many }
    START -> how_many -> END;
}

#[tokio::test]
async fn a_wrong_answer_is_refused_and_changes_nothing() {
    let bench = Bench::new();
    let thread = bench.thread::<Asking>();
    let asked = thread.invoke(Log::update()).await.unwrap();
    let question = &asked.questions[0];
    assert_eq!((asked.status, question.key.as_str()), (Status::Paused, "number"));
    assert_eq!(question.prompt, json!({ "ask": "how many?" }));

    let stored = bench.sizes().await;
    refused(thread.answer(&question.id, "three").await, &["\"number\"", "u8"]);
    refused(thread.answer(&question.id, 300).await, &["\"number\""]);
    refused(thread.answer("other", 3).await, &["not open"]);
    refused(thread.resume().await, &["`answer`"]);
    assert_eq!(thread.recover().await.unwrap().questions, asked.questions);
    assert_eq!(bench.sizes().await, stored);

    assert_eq!(thread.update(entry("edit")).await.unwrap().questions, asked.questions);
    assert_eq!(thread.answer(&question.id, 3).await.unwrap().state.log, ["edit", "3"]);
    refused(thread.answer(&question.id, 3).await, &["not open"]);
    let step = thread.history().await.unwrap().pop().unwrap();
    assert_eq!(step.answers, [("number".to_owned(), json!(3))]);
}

#[tokio::test]
async fn an_accepted_answer_survives_an_interruption() {
    for deferred in [false, true] {
        let bench = Bench::new();
        let asked = bench.thread::<Asking>().invoke(Log::update()).await.unwrap();
        let answer = bench.thread::<Asking>().answer(&asked.questions[0].id, 7);
        if deferred {
            assert_eq!(answer.defer().await.unwrap().status, Status::Running);
            assert_eq!(bench.probe.count("7"), 0);
        } else {
            bench.probe.interrupt(answer, "7").await;
        }
        assert_eq!(bench.thread::<Asking>().recover().await.unwrap().state.log, ["7"]);
    }
}

#[tokio::test]
async fn a_test_context_gives_the_answers_it_was_given() {
    let cx = Context::test(Probe::default()).with_answer("number", 4);
    let _ = how_many(&Log::default(), &cx).await.unwrap();
    assert_eq!(cx.deps().runs(), ["4"]);
}

async fn interview(state: &Log, cx: &Cx) -> Wrote {
    let slow = cx.step("slow", async {
        tokio::time::sleep(Duration::from_secs(1)).await;
        cx.deps().run("slow").await
    });
    let asks = (0..state.size).map(|number| cx.ask::<usize>(number.to_string(), number));
    let (answers, _) = tokio::try_join!(futures::future::try_join_all(asks), slow)?;
    Ok(Log::update().log(answers.iter().map(ToString::to_string).collect()))
}

graph! {
    enum Interview(state: Log, probe: Probe) { interview }
    START -> interview -> END;
}

#[tokio::test(start_paused = true)]
async fn questions_of_one_node_open_together_once_its_steps_are_stored() {
    let bench = Bench::new();
    let thread = bench.thread::<Interview>();
    let asked = thread.invoke(Log::update().size(40)).await.unwrap().questions;
    assert_eq!((asked.len(), bench.probe.count("slow")), (40, 1));
    for question in asked.iter().rev() {
        thread.answer(&question.id, &question.prompt).await.unwrap();
    }
    let expected: Vec<_> = (0..40).map(|number| number.to_string()).collect();
    assert_eq!(thread.snapshot().await.unwrap().state.log, expected);
    assert_eq!(bench.probe.count("slow"), 1);
}

async fn confirm(_: &Log, cx: &Cx, item: usize) -> Wrote {
    cx.deps().run("confirm").await?;
    cx.ask::<usize>("confirm", item).await.map(entry)
}

graph! {
    enum Survey(state: Log, probe: Probe) { confirm }
    START -> for item in 0..state.size { confirm } -> END;
}

#[tokio::test]
async fn answering_many_items_runs_each_twice_and_stores_linear_bytes() {
    let bench = Bench::new();
    let thread = bench.thread::<Survey>();
    for question in thread.invoke(Log::update().size(1000)).await.unwrap().questions {
        thread.answer(&question.id, question.item).await.unwrap();
    }
    let done = bench.thread::<Survey>().snapshot().await.unwrap();
    assert_eq!((done.status, done.state.log[999].as_str()), (Status::Done, "999"));
    assert_eq!(bench.probe.count("confirm"), 2000);
    assert!(bench.sizes().await.0 < 1000 * 200);
}

async fn nap(state: &Log, cx: &Cx) -> Wrote {
    let time = Duration::from_millis(state.size as u64);
    if state.approved {
        return cx.ask_within::<u8>("soon", "?", time).await.map(|got| entry(format!("{got:?}")));
    }
    cx.sleep("nap", time).await.map(|()| entry("woke"))
}

graph! {
    enum Napping(state: Log, probe: Probe) { nap }
    START -> nap -> END;
}

const AN_HOUR: usize = 3_600_000;

#[tokio::test]
async fn a_deadline_is_stored_and_recover_does_not_pass_or_move_it() {
    let bench = Bench::new();
    let asleep = bench.thread::<Napping>().invoke(Log::update().size(AN_HOUR)).await.unwrap();
    assert!(asleep.deadline.unwrap() > SystemTime::now() + Duration::from_secs(3000));
    bench.thread::<Napping>().update(Log::update().size(0)).await.unwrap();
    let still = bench.thread::<Napping>().recover().await.unwrap();
    assert_eq!((still.status, still.deadline), (Status::Sleeping, asleep.deadline));
    assert_eq!(bench.runner::<Napping>().due().await.unwrap(), []);
}

#[tokio::test]
async fn after_its_deadline_a_thread_is_due_and_takes_no_answer() {
    for (asks, wrote) in [(false, "woke"), (true, "None")] {
        let bench = Bench::new();
        let input = Log::update().size(700).approved(asks);
        let waiting = bench.thread::<Napping>().invoke(input).await.unwrap();
        let left = waiting.deadline.unwrap().duration_since(SystemTime::now()).unwrap_or_default();
        tokio::time::sleep(left + Duration::from_millis(2)).await;
        assert_eq!(bench.runner::<Napping>().due().await.unwrap()[0].id, "t");
        assert_eq!(waiting.questions.len(), usize::from(asks));
        for question in &waiting.questions {
            refused(bench.thread::<Napping>().answer(&question.id, 1).await, &["deadline"]);
        }
        assert_eq!(bench.thread::<Napping>().recover().await.unwrap().state.log, [wrote]);
        assert_eq!(bench.runner::<Napping>().due().await.unwrap(), []);
    }
}

#[tokio::test]
async fn an_answer_in_time_ends_the_wait() {
    let thread = Bench::new().thread::<Napping>();
    let asked = thread.invoke(Log::update().size(AN_HOUR).approved(true)).await.unwrap();
    assert_eq!(asked.questions[0].deadline, asked.deadline);
    let done = thread.answer(&asked.questions[0].id, 1).await.unwrap();
    assert_eq!((done.state.log[0].as_str(), done.deadline), ("Some(1)", None));
}

graph! {
    enum NapBeside(state: Log, probe: Probe) { nap, b, a }
    START -> [nap -> b, a] -> END;
}

#[tokio::test]
async fn a_sleeping_branch_wakes_while_a_sibling_still_works() {
    let bench = Bench::new();
    bench.probe.plan("a", [Trouble::Hang]);
    let running = tokio::spawn(bench.thread::<NapBeside>().invoke(Log::update().size(30)));
    bench.probe.reached("b").await;
    bench.probe.release();
    assert_eq!(running.await.unwrap().unwrap().state.log, ["woke", "b", "a"]);
}

#[tokio::test]
async fn a_question_from_before_a_restart_takes_no_answer() {
    let bench = Bench::new();
    let thread = || bench.thread::<Asking>();
    let old = thread().invoke(Log::update()).await.unwrap().questions[0].clone();
    thread().restart_step().await.unwrap();
    thread().prune(0).await.unwrap();
    let new = thread().recover().await.unwrap().questions[0].clone();
    refused(thread().answer(&old.id, 1).await, &["not open"]);
    assert_eq!(thread().answer(&new.id, 2).await.unwrap().state.log, ["2"]);
}

async fn one_by_one(_: &Log, cx: &Cx) -> Wrote {
    let step = |number: u64| {
        cx.step(number.to_string(), async move {
            tokio::time::sleep(Duration::from_secs(number)).await;
            Ok(number)
        })
    };
    let mut results = futures::stream::iter(1..=4).map(step).buffered(3);
    let mut answers = Vec::new();
    while let Some(number) = results.next().await {
        answers.push(cx.ask(format!("keep {}?", number?), ()).await?);
    }
    Ok(Log::update().log(answers))
}

graph! {
    enum OneByOne(state: Log, probe: Probe) { one_by_one }
    START -> one_by_one -> END;
}

#[tokio::test(start_paused = true)]
async fn steps_that_a_node_has_set_aside_do_not_hold_its_question_back() {
    let thread = Bench::new().thread::<OneByOne>();
    let converse = async {
        let mut latest = thread.invoke(Log::update()).await.unwrap();
        while let Some(question) = latest.questions.first().cloned() {
            latest = thread.answer(&question.id, &question.key).await.unwrap();
        }
        latest
    };
    let done = tokio::time::timeout(Duration::from_secs(3600), converse).await.unwrap();
    assert_eq!(done.state.log, ["keep 1?", "keep 2?", "keep 3?", "keep 4?"]);
}

async fn restless(_: &Log, cx: &Cx) -> Wrote {
    let spin = cx.step("spin", async {
        for _ in 0..100 {
            std::future::poll_fn(|task| Poll::Ready(task.waker().clone())).await.wake();
            tokio::task::yield_now().await;
        }
        cx.deps().run("spun").await
    });
    tokio::try_join!(cx.ask::<String>("go?", ()), spin).map(|(answer, _)| entry(answer))
}

graph! {
    enum Restless(state: Log, probe: Probe) { restless }
    START -> restless -> END;
}

#[tokio::test]
async fn a_step_that_is_always_ready_to_go_on_is_not_taken_for_one_set_aside() {
    let bench = Bench::new();
    let asked = bench.thread::<Restless>().invoke(Log::update()).await.unwrap();
    assert_eq!((asked.status, bench.probe.count("spun")), (Status::Paused, 1));
}
