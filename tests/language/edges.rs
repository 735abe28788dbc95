use graph_runtime::prelude::*;

use crate::{Log, LogUpdate, lines, nodes};

nodes!(a, b, c, d);

fn number(number: i32) -> Log {
    Log { number, ..Log::default() }
}

#[test]
fn if_and_match_choose_by_state_and_services() {
    graph! {
        enum Flow(state: Log, floor: i32) { a, b, c, d }

        START -> if state.number < *floor { END } else if state.number == 1 { a } else { b };
        a -> END;
        b -> match state.number {
            2 | 3 => c -> END,
            n if n % 2 == 0 => if n > 10 { a } else { END },
            _ => { d -> a }
        };
    }

    assert_eq!(
        [0, 1, 2].map(|n| Flow::entry(&number(n), &1)),
        [None, Some(Flow::A), Some(Flow::B)]
    );
    assert_eq!(
        [3, 4, 12, 5].map(|n| Flow::B.next(&number(n), &1)),
        [Some(Flow::C), None, Some(Flow::A), Some(Flow::D)]
    );
    assert_eq!(Flow::D.next(&number(0), &1), Some(Flow::A));
}

#[tokio::test]
async fn arms_go_on_together_unless_they_end() {
    graph! {
        enum Flow(state: Log) { a, b, c, d }

        START -> match state.number { 0 => a -> b, 1 => c, _ => END } -> d -> END;
    }

    let run = |n| lines::<Flow>((), Log::update().number(n));
    assert_eq!(run(0).await, ["a", "b", "d"]);
    assert_eq!(run(1).await, ["c", "d"]);
    assert!(run(2).await.is_empty());
}

#[tokio::test]
async fn a_limit_reads_the_header_and_takes_its_else() {
    graph! {
        enum Flow(state: Log, extra: usize) {
            #[max_visits(state.words.len() + extra, else = b)]
            a,
            b,
        }

        START -> a -> a;
        b -> END;
    }

    assert_eq!(
        lines::<Flow>(2, Log::update().words(vec![String::new()])).await,
        ["a", "a", "a", "b"]
    );
    assert_eq!(lines::<Flow>(0, Log::update()).await, ["b"]);
}
