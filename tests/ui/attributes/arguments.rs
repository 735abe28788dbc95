use graph_runtime::prelude::*;

#[state]
struct Doc {
    ok: bool,
    pages: Vec<String>,
}

graph! {
    enum Flow(state: Doc) {
        #[retry]
        a,
        #[pause(true)]
        b,
        #[max_visits(per = a)]
        c,
        #[max_visits(3, otherwise = a)]
        d,
        #[alias(old)]
        e,
    }

    START -> a -> b -> c -> d -> e -> END;
}

fn main() {}
