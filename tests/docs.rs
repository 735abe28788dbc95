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
    nodes: "docs/nodes.md",
    streams: "docs/streams.md",
    threads: "docs/threads.md",
}
