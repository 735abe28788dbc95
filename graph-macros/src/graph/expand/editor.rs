//! Code that only rust-analyzer reads. It makes each mention of a node a use of its function, so
//! that go-to-definition, rename and completion work inside the macro.

use std::collections::HashSet;

use proc_macro2::{Ident, Span, TokenStream};
use quote::quote;

use crate::graph::syntax::{END, Function, Graph, START, plain};

pub(super) fn mentions(graph: &Graph) -> TokenStream {
    let is_usable = |name: &&Ident| syn::parse2::<Ident>(quote!(#name)).is_ok();
    let mut declared = HashSet::new();
    let (mut items, mut uses, mut names) = (Vec::new(), Vec::new(), Vec::new());
    for node in graph.nodes.iter().filter(|node| is_usable(&&node.name)) {
        let name = &node.name;
        if !declared.insert(plain(name)) {
            continue;
        }
        names.push(Ident::new_raw(&plain(name), Span::call_site()));
        match node.function {
            Function::SameName => uses.push(name),
            // With no function of its name, the node's definition is its entry in the list.
            Function::Other(_) | Function::None => items.push(quote!(fn #name() {})),
        }
    }
    let mentions = graph.mentions().into_iter().filter(is_usable);
    for name in mentions.filter(|&name| name != START && name != END) {
        if declared.contains(&plain(name)) {
            uses.push(name);
        } else {
            items.push(quote!(use __Nodes::#name as _;));
        }
    }
    quote! {
        #[allow(unexpected_cfgs)]
        const _: () = {
            #[cfg(rust_analyzer)]
            #[allow(warnings)]
            fn __mentions() {
                enum __Nodes { #(#names,)* END }
                #(#items)*
                #(let _ = #uses;)*
            }
        };
    }
}
