//! The enum and its own methods.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, Path, Token, punctuated::Punctuated};

use crate::graph::syntax::{Graph, plain};

pub(super) fn declaration(graph: &Graph) -> TokenStream {
    let Graph { attrs, vis, name, .. } = graph;
    let derives = missing_derives(attrs);
    let docs = default_docs(attrs, &format!("The nodes of the `{}` graph.", plain(name)));
    let mut seen = HashSet::new();
    let distinct = graph.nodes.iter().filter(|node| seen.insert(node.variant.to_string()));
    let variants = distinct.map(|node| {
        let (attrs, variant) = (&node.options.kept, &node.variant);
        let docs = default_docs(attrs, &format!("The `{}` node.", plain(&node.name)));
        quote!(#docs #(#attrs)* #variant)
    });
    quote! {
        #[derive(#(#derives),*)]
        #docs
        #(#attrs)*
        #vis enum #name { #(#variants),* }
    }
}

fn default_docs(attrs: &[Attribute], text: &str) -> Option<TokenStream> {
    (!attrs.iter().any(|attr| attr.path().is_ident("doc"))).then(|| quote!(#[doc = #text]))
}

/// The traits that every graph has, but for those that the user derives.
fn missing_derives(attrs: &[Attribute]) -> Vec<TokenStream> {
    let written: Vec<String> = attrs
        .iter()
        .filter(|attr| attr.path().is_ident("derive"))
        .filter_map(|attr| {
            attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated).ok()
        })
        .flatten()
        .filter_map(|path| Some(path.segments.last()?.ident.to_string()))
        .collect();
    [
        ("Clone", quote!(::core::clone::Clone)),
        ("Copy", quote!(::core::marker::Copy)),
        ("Debug", quote!(::core::fmt::Debug)),
        ("PartialEq", quote!(::core::cmp::PartialEq)),
        ("Eq", quote!(::core::cmp::Eq)),
        ("Hash", quote!(::core::hash::Hash)),
    ]
    .into_iter()
    .filter(|(name, _)| !written.iter().any(|derived| derived == name))
    .map(|(_, path)| path)
    .collect()
}

pub(super) fn inherent_methods(graph: &Graph) -> TokenStream {
    let Graph { vis, name, .. } = graph;
    let state = &graph.state.ty;
    let (parameters, arguments) = match graph.deps.as_ref().map(|deps| &deps.ty) {
        Some(deps) => (quote!(__state: &#state, __deps: &#deps), quote!(__state, __deps)),
        None => (quote!(__state: &#state), quote!(__state, &())),
    };
    quote! {
        // Counts as a use. `allow(dead_code)` would clash with a user's `forbid`.
        let _ = (__Graph::mermaid, __Graph::dot, __Graph::entry, __Graph::next);

        impl #name {
            /// The graph as a Mermaid flowchart.
            #[must_use]
            #vis fn mermaid() -> __rt::String {
                <Self as __rt::Graph>::SHAPE.mermaid()
            }

            /// The graph in Graphviz's DOT language.
            #[must_use]
            #vis fn dot() -> __rt::String {
                <Self as __rt::Graph>::SHAPE.dot()
            }

            /// Where `START` leads for this state. See [`Self::next`].
            #[must_use]
            #vis fn entry(#parameters) -> __rt::Option<Self> {
                __rt::next(__rt::Option::None, #arguments)
            }

            /// Where this node's edge leads for this state, leaving visit limits aside.
            ///
            /// `None` is `END`, and a block goes by its first node.
            #[must_use]
            #vis fn next(self, #parameters) -> __rt::Option<Self> {
                __rt::next(__rt::Option::Some(self), #arguments)
            }
        }
    }
}
