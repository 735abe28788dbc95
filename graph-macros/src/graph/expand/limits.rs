//! `Graph::max_visits` and `Graph::policy`: the values in attributes.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::spanned::Spanned;

use super::{shape::optional, with_header};
use crate::graph::{
    resolve::Resolved,
    syntax::{Amount, Options},
};

pub(super) fn max_visits(resolved: &Resolved) -> TokenStream {
    per_node(resolved, &quote!(__rt::Option::None), |options| {
        Some(optional(Some(count(&options.limit.as_ref()?.visits))))
    })
}

pub(super) fn policy(resolved: &Resolved) -> TokenStream {
    let none = quote!(<__rt::Policy as ::core::default::Default>::default());
    per_node(resolved, &none, |Options { retry, timeout, concurrency, .. }| {
        retry.as_ref().or(timeout.as_ref()).or(concurrency.as_ref())?;
        let retries = optional(retry.as_ref().map(count));
        let timeout = optional(timeout.as_ref().map(time));
        let concurrency = optional(concurrency.as_ref().map(count));
        Some(quote!(__rt::policy(#retries, #timeout, #concurrency)))
    })
}

fn per_node(
    resolved: &Resolved,
    otherwise: &TokenStream,
    value: impl Fn(&Options) -> Option<TokenStream>,
) -> TokenStream {
    let arms = resolved.graph.nodes.iter().enumerate().filter_map(|(index, node)| {
        let value = value(&node.options)?;
        Some(quote!(#index => #value))
    });
    let value = quote!(match __rt::Graph::index(self) { #(#arms,)* _ => #otherwise });
    with_header(resolved.graph, &value)
}

fn count(amount: &Amount) -> TokenStream {
    match amount {
        Amount::Literal(count) => quote!(#count),
        Amount::Computed(expr) => quote_spanned!(expr.span()=> __rt::count(#expr)),
    }
}

fn time(amount: &Amount) -> TokenStream {
    match amount {
        Amount::Literal(nanoseconds) => quote!(__rt::Duration::from_nanos(#nanoseconds)),
        Amount::Computed(expr) => {
            let ty = quote_spanned!(expr.span()=> __rt::Duration);
            quote!({ let __time: #ty = #expr; __time })
        }
    }
}
