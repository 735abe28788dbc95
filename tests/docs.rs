//! Compiles and runs the Rust examples of the README and the manual.
#![cfg(doctest)]

macro_rules! pages {
    ($($name:ident: $path:literal,)*) => {$(
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

pages! {
    blocks: "docs/blocks.md",
    changing_code: "docs/changing-code.md",
    history: "docs/history.md",
    language: "docs/language.md",
    nodes: "docs/nodes.md",
    proofs: "docs/proofs.md",
    readme: "README.md",
    state: "docs/state.md",
    stores: "docs/stores.md",
    streams: "docs/streams.md",
    threads: "docs/threads.md",
}
