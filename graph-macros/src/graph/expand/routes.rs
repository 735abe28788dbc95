//! `Graph::route`: the edges, as the `if`s and `match`es that the user wrote.

use proc_macro2::{Ident, TokenStream};
use quote::{format_ident, quote, quote_spanned};
use syn::spanned::Spanned;

use super::{calls, variant, with_header};
use crate::graph::{
    model::Place,
    resolve::Resolved,
    syntax::{Arm, Block, Chain, Choice, Step},
};

pub(super) fn route(resolved: &Resolved) -> TokenStream {
    let (mut arms, mut entry) = (Vec::new(), None);
    for arrow in &resolved.arrows {
        let route = step(resolved, arrow.to);
        match arrow.from.iter().flat_map(|&place| nodes_at(resolved, place)).collect::<Vec<_>>() {
            none if none.is_empty() => entry = Some(route),
            sources => arms.push(quote!(#(#sources)|* => #route)),
        }
    }
    let route = quote!(match __rt::number(__from) { #(#arms,)* _ => #entry });
    let route = with_header(resolved.graph, &route);
    // These come before the header's names, which would hide a stage that is called the same.
    let pipelines = resolved.model.blocks.iter().filter(|block| block.per_item).map(|block| {
        let stages = &block.lanes[0].nodes;
        let (name, kind) = (item_kind(stages[0]), calls::pipeline(resolved, stages));
        quote!(let #name = #kind;)
    });
    quote!(#(#pipelines)* #route)
}

fn item_kind(first_stage: usize) -> Ident {
    format_ident!("__item_of_{first_stage}")
}

/// The node at `place`, or all those of its block. `START` has none.
fn nodes_at(resolved: &Resolved, place: Place) -> Vec<usize> {
    match (place, resolved.model.block_at(place)) {
        (_, Some(block)) => block.lanes.iter().flat_map(|lane| lane.nodes.clone()).collect(),
        (Place::Node(node), None) => vec![node],
        _ => Vec::new(),
    }
}

fn step(resolved: &Resolved, step: &Step) -> TokenStream {
    let variant_of = |name| resolved.node(name).map(|node| variant(&resolved.graph.nodes[node]));
    match step {
        Step::Name(name) => match variant_of(name) {
            Some(variant) => quote!(__rt::Route::Node(#variant)),
            None => quote!(__rt::Route::End),
        },
        Step::Choice(written) => choice(written, |chain| self::step(resolved, chain.first())),
        Step::Block(written) => block(resolved, written, variant_of(written.first())),
    }
}

/// The user's `if` or `match`, with what `body` makes of each arm.
pub(super) fn choice(choice: &Choice, body: impl Fn(&Chain) -> TokenStream) -> TokenStream {
    if let Some(scrutinee) = &choice.scrutinee {
        let arms = choice.arms.iter().map(|Arm { test, chain }| {
            // rustc suggests a missing arm after the span of the last one.
            let (body, end) = (body(chain), chain.0.last().span());
            let body = quote_spanned!(end=> __rt::identity(#body));
            quote!(#test => #body)
        });
        return quote!(match #scrutinee { #(#arms,)* });
    }
    let arms = choice.arms.iter().map(|arm| (&arm.test, body(&arm.chain)));
    arms.map(|(test, route)| match test {
        Some(condition) => quote!(if #condition { #route } else),
        None => quote!({ #route }),
    })
    .collect()
}

fn block(resolved: &Resolved, block: &Block, first: Option<TokenStream>) -> TokenStream {
    let Some(items) = &block.items else {
        let runs = block.lanes.iter().map(|lane| match &lane.guard {
            // Not the bare condition, which may be an `if let`.
            Some(guard) => quote!(if #guard { true } else { false }),
            None => quote!(true),
        });
        return quote!(__rt::Route::Branches(#first, __rt::chosen(&[#(#runs),*])));
    };
    let (source, kind) = (&items.source, resolved.node(block.first()).map(item_kind));
    let items = quote_spanned!(source.span()=> __rt::items(#source, #kind));
    quote!(__rt::Route::Items(#first, #items))
}
