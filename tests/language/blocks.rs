use graph_runtime::prelude::*;

use crate::{Log, LogUpdate, lines, nodes};

nodes!(a, b, c, d);

async fn measure(_: &Log, _: &Context, word: String) -> NodeResult<usize> {
    if word.is_empty() { Err(NodeError::msg("empty")) } else { Ok(word.len()) }
}

async fn note(_: &Log, _: &Context, length: usize) -> NodeResult<LogUpdate> {
    Ok(Log::update().lines(vec![length.to_string()]))
}

fn words(words: &[&str]) -> LogUpdate {
    Log::update().words(words.iter().map(|&word| word.into()).collect())
}

#[tokio::test]
async fn guards_choose_the_branches() {
    graph! {
        enum Flow(state: Log) { a, b, c, d }

        START -> [a -> b, if let Some(word) = state.words.first() && !word.is_empty() { c }] -> d;
        d -> END;
    }

    assert_eq!(lines::<Flow>((), words(&["x"])).await, ["a", "b", "c", "d"]);
    assert_eq!(lines::<Flow>((), words(&[])).await, ["a", "b", "d"]);
    let next = |node: Flow| node.next(&Log::default());
    assert_eq!([Flow::A, Flow::B, Flow::C].map(next), [Flow::B, Flow::D, Flow::D].map(Some));
}

#[tokio::test]
async fn borrowed_items_pass_each_stage_or_its_fallback() {
    fn skip(_: &Log, word: String, error: &NodeError) -> LogUpdate {
        Log::update().lines(vec![format!("{word:?} is {error}")])
    }

    graph! {
        enum Flow(state: Log) {
            #[fallback(skip)] #[concurrency(2)] #[timeout(1m)] #[retry(state.number)]
            measure,
            note,
            d,
        }

        START -> for word in &state.words { measure -> note } -> d -> END;
    }

    assert_eq!(lines::<Flow>((), words(&["abc", "", "a"])).await, ["3", "\"\" is empty", "1", "d"]);
    assert_eq!(lines::<Flow>((), words(&[])).await, ["d"]);
}

#[tokio::test]
async fn items_may_be_owned_or_string_slices_and_come_from_a_pattern() {
    graph! {
        enum Flow(state: Log) { note, measure, again = note }

        START -> match state.words.first() {
            Some(text) => for word in text.split(' ') { measure -> again } -> END,
            None => for length in 1..=2 { note } -> END,
        };
    }

    assert_eq!(lines::<Flow>((), words(&["to the point"])).await, ["2", "3", "5"]);
    assert_eq!(lines::<Flow>((), words(&[])).await, ["1", "2"]);
}

#[tokio::test]
async fn endless_items_are_refused() {
    graph! {
        enum Flow(state: Log) { note, again = note }

        // With the filter, the iterator no longer says how long it is.
        START -> match state.flag {
            true => for length in 0.. { note } -> END,
            false => for length in (0..).filter(|_| true) { again } -> END,
        };
    }

    let runner = Runner::<Flow>::new((), MemoryStore::new());
    for flag in [true, false] {
        let thread = runner.thread(flag.to_string());
        let error = thread.invoke(Log::update().flag(flag)).await.unwrap_err().to_string();
        assert!(error.contains("a `for` block takes at most 1000000 items"), "{error}");
    }
}
