//! The `#[state]` and `graph!` macros. Use them through `graph-runtime`, which documents them.

mod errors;
mod graph;
#[cfg(test)]
mod mangled;
mod state;
mod suggest;
mod text;

use proc_macro::TokenStream;

// `graph-runtime` documents it, where the examples can compile.
#[allow(missing_docs)]
#[proc_macro_attribute]
pub fn state(options: TokenStream, item: TokenStream) -> TokenStream {
    state::attribute(options.into(), item.into()).into()
}

/// The second half of `#[state]`, which adds this derive to the struct.
#[doc(hidden)]
#[proc_macro_derive(State, attributes(__state, reducer, former_reducer, default, reset, serde))]
pub fn derive_state(item: TokenStream) -> TokenStream {
    state::derive(item.into()).into()
}

/// The body of `graph!`, which puts the runtime's path and a `;` before the user's tokens.
#[doc(hidden)]
#[proc_macro]
pub fn expand_graph(input: TokenStream) -> TokenStream {
    graph::expand(input.into()).into()
}
