//! Code that only rust-analyzer reads, so that go-to-definition, rename and completion work
//! inside the macro.

use std::collections::HashSet;

use proc_macro2::{Delimiter, Ident, Span, TokenStream, TokenTree};
use quote::quote;

use super::{routes, with_header};
use crate::graph::syntax::{Chain, END, Function, Graph, START, Step, plain};

/// To complete a word, rust-analyzer expands the macro with and without it and matches the results
/// by offset. So the expressions come first, and read the same whether the graph is right or not.
pub(super) fn code(graph: &Graph) -> TokenStream {
    let mentions = mentions(graph);
    let whole = graph.statements.iter().map(expressions);
    let partial = graph.unparsed.iter().cloned().map(half_typed);
    let expressions = with_header(graph, &quote!({ #(#whole)* #(#partial)* }));
    quote! {
        #[allow(unexpected_cfgs)]
        const _: () = {
            #[cfg(rust_analyzer)]
            #[allow(warnings)]
            fn __for_editors(__state: &__State, __deps: &__Deps) {
                { #expressions }
                { #mentions }
            }
        };
    }
}

/// Makes each mention of a node a use of its function, and an unknown name a path among the nodes.
fn mentions(graph: &Graph) -> TokenStream {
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
        enum __Nodes { #(#names,)* END }
        #(#items)*
        #(let _ = #uses;)*
    }
}

/// The expressions in `chain`, each within the patterns whose bindings it can see.
fn expressions(chain: &Chain) -> TokenStream {
    let steps = chain.0.iter().filter_map(|step| match step {
        Step::Name(_) => None,
        Step::Choice(choice) => Some(routes::choice(choice, expressions)),
        Step::Block(block) => {
            let source = block.items.iter().map(|items| &items.source);
            let guards = block.lanes.iter().filter_map(|lane| lane.guard.as_ref());
            Some(quote!({ #(let _ = #source;)* #(if #guards {})* }))
        }
    });
    quote!({ #(#steps;)* })
}

/// What follows each `if`, `match` and `in` of a statement that does not parse.
fn half_typed(statement: TokenStream) -> TokenStream {
    let ends_head = |token: &TokenTree| match token {
        TokenTree::Punct(punct) => punct.as_char() == ';',
        TokenTree::Group(group) => group.delimiter() == Delimiter::Brace,
        _ => false,
    };
    let (mut tokens, mut output) = (statement.into_iter().peekable(), TokenStream::new());
    while let Some(token) = tokens.next() {
        match token {
            TokenTree::Group(group) => output.extend(half_typed(group.stream())),
            TokenTree::Ident(word) if word == "if" || word == "match" || word == "in" => {
                let head = std::iter::from_fn(|| tokens.next_if(|token| !ends_head(token)));
                if let Ok(expr) = syn::parse2::<syn::Expr>(head.collect()) {
                    output.extend(if word == "if" {
                        quote!(if #expr {})
                    } else {
                        quote!(let _ = #expr;)
                    });
                }
            }
            _ => {}
        }
    }
    output
}
