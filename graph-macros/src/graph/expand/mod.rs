//! The generated code: an enum, constant tables and a few `match`es.
//!
//! Everything but the enum is in an anonymous `const`, where `__rt` is the runtime's support module.

mod calls;
mod editor;
mod limits;
mod routes;
mod shape;
mod surface;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use super::{
    resolve::Resolved,
    syntax::{Graph, Node},
};

/// Without `resolved` the graph has mistakes. All its public items are still there, with stub
/// bodies, so that the code which uses them stays free of errors.
pub(super) fn graph(graph: &Graph, resolved: Option<&Resolved>) -> TokenStream {
    let Graph { runtime, name, .. } = graph;
    let declaration = surface::declaration(graph);
    let inherent = surface::inherent_methods(graph);
    let for_editors = editor::code(graph);
    let state = &graph.state.ty;
    let deps = graph.deps.as_ref().map_or(quote!(()), |deps| {
        let ty = &deps.ty;
        quote!(#ty)
    });
    let variants = graph.nodes.iter().map(variant);
    let shape = shape::table(graph, resolved);

    let body = |generate: fn(&Resolved) -> TokenStream| {
        resolved.map_or(quote!(::core::unreachable!()), generate)
    };
    let (from_name, route) = (body(shape::from_name), body(routes::route));
    let (max_visits, policy) = (body(limits::max_visits), body(limits::policy));
    let fallback = body(calls::fallback);
    let run = resolved.map_or(quote!(async { ::core::unreachable!() }), calls::run);
    // A graph may be just `START -> END`, and an empty enum cannot be cast.
    let index = if graph.nodes.is_empty() { quote!(match self {}) } else { quote!(self as _) };
    let keeps_deprecated = graph.nodes.iter().flat_map(|node| &node.options.kept);
    let allow = keeps_deprecated
        .chain(&graph.attrs)
        .any(|attr| attr.path().is_ident("deprecated"))
        .then(|| quote!(#[allow(deprecated)]));

    quote! {
        #declaration

        #allow
        const _: () = {
            use #runtime::__private::graph as __rt;
            type __Graph = #name;
            type __State = #state;
            type __Deps = #deps;
            type __Update = <#state as __rt::State>::Update;

            #inherent
            #for_editors

            #[automatically_derived]
            impl __rt::Graph for #name {
                type State = #state;
                type Deps = #deps;

                const SHAPE: &'static __rt::Shape = &#shape;
                const NODES: &'static [Self] = &[#(#variants),*];

                fn index(self) -> ::core::primitive::usize {
                    #index
                }

                fn from_name(__name: &::core::primitive::str) -> __rt::Option<Self> {
                    #from_name
                }

                fn route(
                    __from: __rt::Option<Self>,
                    __state: &__State,
                    __deps: &__Deps,
                ) -> __rt::Route<Self> {
                    #route
                }

                fn max_visits(
                    self,
                    __state: &__State,
                    __deps: &__Deps,
                ) -> __rt::Option<::core::primitive::u64> {
                    #max_visits
                }

                fn policy(self, __state: &__State, __deps: &__Deps) -> __rt::Policy {
                    #policy
                }

                fn run(
                    self,
                    __state: &__State,
                    __cx: &__rt::Context<__Deps>,
                    __item: &__rt::Bytes,
                ) -> impl __rt::Future<Output = __rt::Ran<__Update>> + __rt::Send {
                    #run
                }

                fn fallback(
                    self,
                    __state: &__State,
                    __item: &__rt::Bytes,
                    __error: &__rt::NodeError,
                ) -> __rt::Option<__rt::Decoded<__Update>> {
                    #fallback
                }
            }
        };
    }
}

/// The node's variant. It does not carry the user's span, which editors would take for a mention.
fn variant(node: &Node) -> TokenStream {
    let mut variant = node.variant.clone();
    variant.set_span(Span::call_site());
    quote!(__Graph::#variant)
}

/// Evaluates `value`, which holds the user's expressions, with the header's names in scope.
///
/// Only `seal` can make what the closure returns, and hygiene hides it from those expressions, so
/// no `return` can pick a way that the proofs have not seen.
fn with_header(graph: &Graph, value: &TokenStream) -> TokenStream {
    let seal = Ident::new("__seal", Span::mixed_site());
    let parameters = [(Some(&graph.state), quote!(__state)), (graph.deps.as_ref(), quote!(__deps))];
    let bindings = parameters.into_iter().filter_map(|(parameter, value)| {
        let name = &parameter.filter(|parameter| parameter.name != "_")?.name;
        let mut used = name.clone();
        used.set_span(name.span().located_at(Span::call_site()));
        Some(quote!(let #name = #value; let _ = #used;))
    });
    quote! {
        #(#bindings)*
        __rt::sealed(|#seal| #seal.close(#value))
    }
}
