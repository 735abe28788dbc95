//! `graph!`: parse, resolve names, check, prove, expand.

mod expand;
mod explain;
mod model;
mod parse;
mod proof;
mod resolve;
mod rules;
mod syntax;

use proc_macro2::TokenStream;

use crate::errors::Errors;

/// Expands `path::to::runtime; <the user's tokens>`.
pub(crate) fn expand(input: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let Some(graph) = parse::graph(input, &mut errors) else {
        return errors.into_compile_errors();
    };
    let resolved = resolve::resolve(&graph, &mut errors);
    // With a part of the graph missing, the later checks would only echo that mistake.
    if let Some(resolved) = &resolved
        && rules::check(resolved, &mut errors)
    {
        for fault in proof::faults(&resolved.model) {
            errors.push(explain::fault(resolved, &fault));
        }
    }
    let mut output = expand::graph(&graph, resolved.as_ref().filter(|_| errors.is_empty()));
    output.extend(errors.into_compile_errors());
    output
}
