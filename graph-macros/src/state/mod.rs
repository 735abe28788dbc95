//! `#[state]`: parse, check, expand.
//!
//! The attribute only hands the struct to a hidden derive. A derive sees the struct after `cfg`
//! and `cfg_attr` have been applied, and the struct stays as the user wrote it whatever goes wrong.

mod check;
mod expand;
mod handover;
mod model;
mod options;
mod parse;
mod serde_attrs;
#[cfg(test)]
mod tests;

pub(crate) use handover::attribute;
use proc_macro2::{Span, TokenStream};

use crate::errors::Errors;

/// Everything that a state has besides the struct itself.
pub(crate) fn derive(item: TokenStream) -> TokenStream {
    let mut errors = Errors::default();
    let generated = parse::state(item, &mut errors).map(|state| {
        check::state(&state, &mut errors);
        expand::state(&state, errors.is_empty())
    });
    let mut tokens = errors.into_compile_errors();
    tokens.extend(generated);
    tokens
}

/// Points at the user's token, but counts as generated: lints about unused or oddly named items
/// stay quiet, with no `allow` that a `forbid` would refuse.
fn generated(span: Span) -> Span {
    Span::call_site().located_at(span)
}
