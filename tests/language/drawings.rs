use graph_runtime::prelude::*;

use crate::{Log, LogUpdate};

async fn item(_: &Log, _: &Context, _: String) -> NodeResult<LogUpdate> {
    Ok(Log::update())
}

graph! {
    enum Flow(state: Log) {
        #[max_visits(3, else = END)]
        end = _,
        graph = _,
        node = _,
        item,
        #[pause]
        human_review = _,
    }

    START -> end -> [graph, if state.flag { node }] -> for word in &state.words { item } -> human_review;
    human_review -> if state.number < 8 { end } else { END };
}

#[test]
fn mermaid_shows_blocks_pauses_conditions_and_limits() {
    let expected = r#"flowchart TD
    START([START])
    n0["end"]
    n1["graph"]
    n2["node"]
    n3["item"]
    n4{{"human_review"}}
    END([END])
    subgraph block0 ["at once"]
        n1
        n2
    end
    subgraph block1 ["for each item"]
        n3
    end
    START --> n0
    n0 --> n1
    n0 -->|"state.flag"| n2
    n1 -->|"for word in #38;state.words"| n3
    n2 -->|"for word in #38;state.words"| n3
    n3 --> n4
    n4 -->|"state.number #60; 8"| n0
    n4 -->|"else"| END
    n0 -.->|"past its limit"| END
"#;
    assert_eq!(Flow::mermaid(), expected);
}

#[test]
fn dot_shows_the_same() {
    let expected = r#"digraph "Flow" {
    START [shape=oval];
    n0 [label="end", shape=box];
    n1 [label="graph", shape=box];
    n2 [label="node", shape=box];
    n3 [label="item", shape=box];
    n4 [label="human_review", shape=hexagon];
    END [shape=oval];
    subgraph cluster_0 { label="at once"; n1; n2; }
    subgraph cluster_1 { label="for each item"; n3; }
    START -> n0;
    n0 -> n1;
    n0 -> n2 [label="state.flag"];
    n1 -> n3 [label="for word in &amp;state.words"];
    n2 -> n3 [label="for word in &amp;state.words"];
    n3 -> n4;
    n4 -> n0 [label="state.number < 8"];
    n4 -> END [label="else"];
    n0 -> END [label="past its limit", style=dashed];
}
"#;
    assert_eq!(Flow::dot(), expected);
}

#[test]
fn conditions_stay_text() {
    graph! {
        enum Odd(state: Log) { #[pause] _wait_ = _ }

        START -> match state.words.concat().as_str() {
            "<b>\"%%;" | "direction LR" => if state.flag { _wait_ } else { END },
            _ => END,
        };
        _wait_ -> END;
    }

    let pattern = "#34;#60;b#62;#92;#34;#37;#37;#59;#34; #124; #34;direction#32;LR#34;";
    let expected = format!(
        r##"stateDiagram-v2
    state "#95;wait#95; (pause)" as n0
    [*] --> n0: {pattern}, state.flag
    [*] --> [*]: {pattern}, else
    [*] --> [*]: #95;
    n0 --> [*]
"##
    );
    assert_eq!(Odd::SHAPE.state_diagram(), expected);
    assert!(Odd::mermaid().contains(&format!("START -->|\"{pattern}, state.flag\"| n0\n")));
    assert!(Odd::dot().contains(r#"[label="\"<b>\\\"%%;\" | \"direction LR\", state.flag"];"#));
}
