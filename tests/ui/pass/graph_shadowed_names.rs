#![allow(dead_code, non_camel_case_types)]

#[graph_runtime::state]
pub struct Doc {
    ok: bool,
}

mod hostile {
    use graph_runtime::{Context, NodeError, NodeResult};

    use super::{Doc, DocUpdate};

    struct Result;
    struct Option;
    struct Some;
    struct None;
    struct Ok;
    struct Err;
    struct Vec;
    struct String;
    struct usize;
    struct u8;
    struct u64;
    struct str;
    trait Send {}
    trait Future {}
    trait Default {}
    mod core {}
    mod std {}

    async fn state(_: &Doc, _: &Context, _: i32) -> NodeResult<DocUpdate> {
        NodeResult::Ok(Doc::update())
    }

    fn skip(_: &Doc, _: i32, _: &NodeError) -> DocUpdate {
        Doc::update()
    }

    graph_runtime::graph! {
        pub enum Flow(state: Doc) {
            #[fallback(skip)] #[retry(1)] #[timeout(1s)]
            state,
            #[max_visits(2)]
            deps = _,
            r#type = _,
        }

        START -> for n in [1, 2] { state } -> deps -> if state.ok { r#type } else { deps };
        r#type -> END;
    }
}

fn main() {
    use graph_runtime::Graph;
    use hostile::Flow;

    assert_eq!(Flow::NODES, [Flow::State, Flow::Deps, Flow::Type]);
    assert_eq!(Flow::Type.name(), "type");
}
