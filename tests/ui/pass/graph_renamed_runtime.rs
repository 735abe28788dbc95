pub extern crate graph_runtime as engine;
// From here on, the runtime's own name means another crate.
extern crate std as graph_runtime;

mod facade {
    pub use engine::{self as runtime, graph};
}

#[engine::state(crate = engine)]
struct Doc {
    ok: bool,
}

facade::graph! {
    enum Reexported(state: Doc) { wait = _ }

    START -> wait -> END;
}

engine::graph! {
    #[graph(crate = facade::runtime)]
    enum Explicit(state: Doc) { wait = _ }

    START -> wait -> END;
}

fn main() {
    assert_eq!(Reexported::mermaid(), Explicit::mermaid());
}
