//! `Graph::run` and `Graph::fallback`: the calls of the user's functions.
//!
//! Each call is direct and carries the span of the function's name, so that rustc's errors about
//! arguments, results and `Send` land on the node.

use proc_macro2::{Ident, Span, TokenStream};
use quote::{ToTokens, format_ident, quote, quote_spanned};
use syn::ExprPath;

use crate::graph::{
    resolve::Resolved,
    syntax::{Function, Node},
};

/// How many calls one generated `async fn` holds.
///
/// Compile time grows faster than the number of awaits in a function, and a debug build gives each
/// awaited future its own stack slot. So a large graph dispatches through a tree of functions.
const FAN_OUT: usize = 8;

pub(super) fn run(resolved: &Resolved) -> TokenStream {
    let mut functions = Vec::new();
    let nodes = 0..resolved.graph.nodes.len();
    let mut calls: Vec<_> = nodes.map(|node| (node, run_node(resolved, node))).collect();
    if calls.is_empty() {
        return quote!(async move { match self {} });
    }
    loop {
        let mut callers = Vec::new();
        for group in calls.chunks(FAN_OUT) {
            let name = format_ident!("__run_{}", functions.len());
            functions.push(dispatcher(&name, group));
            if calls.len() <= FAN_OUT {
                return quote!(#(#functions)* #name(__rt::Graph::index(self), __state, __cx, __item));
            }
            callers.push((
                group[group.len() - 1].0,
                quote!(#name(__node, __state, __cx, __item).await),
            ));
        }
        calls = callers;
    }
}

/// A function that picks among `calls`, each of which serves the nodes up to its number.
fn dispatcher(name: &Ident, calls: &[(usize, TokenStream)]) -> TokenStream {
    let arms = calls.iter().enumerate().map(|(position, (last_node, call))| {
        if position + 1 == calls.len() {
            quote!({ #call })
        } else {
            quote!(if __node <= #last_node { #call } else)
        }
    });
    quote! {
        async fn #name(
            __node: ::core::primitive::usize,
            __state: &__State,
            __cx: &__rt::Context<__Deps>,
            __item: &__rt::Bytes,
        ) -> __rt::Ran<__Update> {
            #(#arms)*
        }
    }
}

fn run_node(resolved: &Resolved, index: usize) -> TokenStream {
    let Some(callee) = Callee::of(&resolved.graph.nodes[index]) else {
        return quote!(__rt::no_update());
    };
    let is_stage = resolved.model.is_stage(index);
    let seat = resolved.model.nodes[index].seat.filter(|_| is_stage);
    let forwards =
        seat.is_some_and(|seat| seat.position + 1 < resolved.model.lane(seat).nodes.len());
    let item = is_stage.then(|| quote!(__rt::decode(__item)?));
    let (bindings, call) = callee.node_call(item, forwards);
    // With the await on the same span as the call, rustc reports a wrong future once.
    if forwards {
        quote_spanned!(callee.span=> #bindings __rt::forwarded(#call.await))
    } else {
        quote_spanned!(callee.span=> #bindings __rt::updated(#call.await))
    }
}

pub(super) fn fallback(resolved: &Resolved) -> TokenStream {
    let arms = resolved.graph.nodes.iter().enumerate().filter_map(|(index, node)| {
        let callee = Callee::at(node.options.fallback.as_ref()?);
        let update = if resolved.model.is_stage(index) {
            let call = callee.fallback_call(Some(quote!(__item)));
            quote!(__rt::decode(__item).map(|__item| #call))
        } else {
            let call = callee.fallback_call(None);
            quote!(__rt::Decoded::Ok(#call))
        };
        Some(quote!(#index => __rt::Option::Some(#update)))
    });
    quote!(match __rt::Graph::index(self) { #(#arms,)* _ => __rt::Option::None })
}

/// A marker for the type of the first stage's item, inferred from a closure that is never called.
///
/// Items travel as bytes, so this is also where rustc checks that each stage takes what the one
/// before gives.
pub(super) fn pipeline(resolved: &Resolved, stages: &[usize]) -> TokenStream {
    let steps = stages.iter().enumerate().filter_map(|(position, &stage)| {
        let node = &resolved.graph.nodes[stage];
        let item = || Some(quote!(__rt::value(__kind)));
        let (bindings, call) = Callee::of(node)?.node_call(item(), position + 1 < stages.len());
        let fallback = node.options.fallback.as_ref().map(|path| {
            let call = Callee::at(path).fallback_call(item());
            quote!(let _ = #call;)
        });
        Some(quote! {
            let __next = { #bindings __rt::kind_of(#call) };
            #fallback
            let __kind = __next;
        })
    });
    quote! {
        __rt::first_item(
            |__state: &__State, __cx: &__rt::Context<__Deps>, __error: &__rt::NodeError, __kind| {
                #(#steps)*
            },
        )
    }
}

/// A function of the user's.
struct Callee {
    path: TokenStream,
    span: Span,
}

impl Callee {
    fn of(node: &Node) -> Option<Self> {
        match &node.function {
            Function::SameName => {
                Some(Self { path: node.name.to_token_stream(), span: node.name.span() })
            }
            Function::Other(path) => Some(Self::at(path)),
            Function::None => None,
        }
    }

    fn at(path: &ExprPath) -> Self {
        let last = path.path.segments.last();
        let span = last.map_or_else(Span::call_site, |segment| segment.ident.span());
        Self { path: path.to_token_stream(), span }
    }

    /// Binds each value to a name with the function's span, and calls it with those.
    fn call(&self, arguments: Vec<TokenStream>) -> (TokenStream, TokenStream) {
        let names: Vec<_> =
            (0..arguments.len()).map(|at| format_ident!("__{at}", span = self.span)).collect();
        let path = &self.path;
        (quote!(#(let #names = #arguments;)*), quote_spanned!(self.span=> #path(#(#names),*)))
    }

    /// Statements, and then the node's future. It gives an update, unless it `forwards` an item.
    fn node_call(&self, item: Option<TokenStream>, forwards: bool) -> (TokenStream, TokenStream) {
        let (bindings, call) =
            self.call([quote!(__state), quote!(__cx)].into_iter().chain(item).collect());
        let output = if forwards { quote!(_) } else { quote!(__Update) };
        (bindings, quote_spanned!(self.span=> __rt::node::<#output, _>(#call)))
    }

    fn fallback_call(&self, item: Option<TokenStream>) -> TokenStream {
        let arguments = [quote!(__state)].into_iter().chain(item).chain([quote!(__error)]);
        let (bindings, call) = self.call(arguments.collect());
        let update = format_ident!("__update", span = self.span);
        let checked = quote_spanned!(self.span=> let #update: __Update = #call;);
        quote!({ #bindings #checked #update })
    }
}
