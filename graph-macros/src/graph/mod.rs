//! `graph!`: parse, resolve names, check, prove, expand.

mod expand;
mod explain;
mod model;
mod parse;
mod proof;
mod resolve;
mod rules;
#[cfg(test)]
mod soundness;
mod syntax;

use proc_macro2::TokenStream;

use self::{resolve::Resolved, syntax::Graph};
use crate::errors::Errors;

/// Expands `path::to::runtime; <the user's tokens>`.
pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let mut output = TokenStream::new();
    if let Some(graph) = parse::graph(input, &mut errors) {
        output = expand::graph(&graph, prove(&graph, &mut errors).as_ref());
    }
    output.extend(errors.into_compile_errors());
    output
}

/// The graph with its names looked up, if nothing is wrong with it.
///
/// Each stage needs a whole graph from the one before; it would otherwise only echo that mistake.
fn prove<'a>(graph: &'a Graph, errors: &mut Errors) -> Option<Resolved<'a>> {
    let resolved = resolve::resolve(graph, errors)?;
    if rules::check(&resolved, errors) {
        for fault in proof::faults(&resolved.model) {
            errors.push(explain::fault(&resolved, &fault));
        }
    }
    errors.is_empty().then_some(resolved)
}
