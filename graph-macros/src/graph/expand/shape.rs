//! The graph as constant data.

use proc_macro2::TokenStream;
use quote::quote;

use super::variant;
use crate::{
    graph::{
        model::Place,
        resolve::Resolved,
        syntax::{Graph, Step, plain},
    },
    text,
};

pub(super) fn table(graph: &Graph, resolved: Option<&Resolved>) -> TokenStream {
    let (name, aliases, docs) = (plain(&graph.name), &graph.aliases, text::docs(&graph.attrs));
    let [nodes, edges, blocks] =
        [nodes, edges, blocks].map(|rows| resolved.map_or(Vec::new(), rows));
    quote! {
        __rt::Shape {
            name: #name,
            aliases: &[#(#aliases),*],
            docs: #docs,
            nodes: &[#(#nodes),*],
            edges: &[#(#edges),*],
            blocks: &[#(#blocks),*],
        }
    }
}

pub(super) fn from_name(resolved: &Resolved) -> TokenStream {
    let arms = resolved.graph.nodes.iter().map(|node| {
        let (name, aliases, variant) = (plain(&node.name), &node.options.aliases, variant(node));
        quote!(#name #(| #aliases)* => __rt::Option::Some(#variant))
    });
    quote!(match __name { #(#arms,)* _ => __rt::Option::None })
}

pub(super) fn optional(value: Option<impl quote::ToTokens>) -> TokenStream {
    value.map_or(quote!(__rt::Option::None), |value| quote!(__rt::Option::Some(#value)))
}

fn endpoint(place: Place) -> TokenStream {
    match place {
        Place::Start => quote!(__rt::Endpoint::Start),
        Place::Node(node) => quote!(__rt::Endpoint::Node(#node)),
        Place::End => quote!(__rt::Endpoint::End),
    }
}

fn nodes(resolved: &Resolved) -> Vec<TokenStream> {
    let model = &resolved.model;
    let mut restarts = vec![Vec::new(); model.nodes.len()];
    for (index, node) in model.nodes.iter().enumerate() {
        if let Some(per) = node.limit.and_then(|limit| limit.per) {
            restarts[per].push(index);
        }
    }
    let nodes = resolved.graph.nodes.iter().zip(&model.nodes).zip(restarts);
    nodes
        .map(|((written, node), restarts)| {
            let (name, docs) = (plain(&written.name), text::docs(&written.options.kept));
            let pause = node.pause;
            let limit = optional(node.limit.map(|limit| {
                let otherwise = optional(limit.otherwise.map(endpoint));
                quote!(__rt::Limit { otherwise: #otherwise })
            }));
            let approved_by = optional(node.approved_by);
            let block = optional(node.seat.map(|seat| seat.block));
            let attributes = written.options.written.iter().map(|attr| text::source(&attr.meta));
            quote! {
                __rt::Node {
                    name: #name,
                    docs: #docs,
                    pause: #pause,
                    limit: #limit,
                    restarts: &[#(#restarts),*],
                    approved_by: #approved_by,
                    block: #block,
                    attributes: &[#(#attributes),*],
                }
            }
        })
        .collect()
}

fn blocks(resolved: &Resolved) -> Vec<TokenStream> {
    let rows = resolved.model.blocks.iter().map(|block| {
        let per_item = block.per_item;
        let lanes = block.lanes.iter().map(|lane| &lane.nodes).map(|nodes| quote!(&[#(#nodes),*]));
        quote!(__rt::Block { per_item: #per_item, lanes: &[#(#lanes),*] })
    });
    rows.collect()
}

fn edges(resolved: &Resolved) -> Vec<TokenStream> {
    let mut rows = Vec::new();
    let mut add = |from, to, label: &str| {
        let (from, to) = (endpoint(from), endpoint(to));
        rows.push(quote!(__rt::Edge { from: #from, to: #to, label: #label }));
    };
    for arrow in &resolved.arrows {
        let arrivals = arrivals(resolved, arrow.to, "");
        for from in arrow.from.iter().flat_map(|&place| departures(resolved, place)) {
            arrivals.iter().for_each(|(to, label)| add(from, *to, label));
        }
    }
    for lane in resolved.model.blocks.iter().flat_map(|block| &block.lanes) {
        lane.nodes.windows(2).for_each(|pair| add(Place::Node(pair[0]), Place::Node(pair[1]), ""));
    }
    rows
}

/// The place itself, or the last node of each of its lanes.
fn departures(resolved: &Resolved, place: Place) -> Vec<Place> {
    resolved.model.block_at(place).map_or(vec![place], |block| {
        block.lanes.iter().filter_map(|lane| lane.nodes.last()).map(|&n| Place::Node(n)).collect()
    })
}

/// Each node that `step` may begin with, and the conditions on the way there, after `label`.
fn arrivals(resolved: &Resolved, step: &Step, label: &str) -> Vec<(Place, String)> {
    let and = |condition: Option<String>| match condition {
        None => label.to_owned(),
        Some(condition) if label.is_empty() => condition,
        Some(condition) => format!("{label}, {condition}"),
    };
    match step {
        Step::Name(name) => vec![(resolved.place(name), and(None))],
        Step::Choice(choice) => {
            let arms = choice.arms.iter().flat_map(|arm| {
                let test = arm.test.as_ref().map_or("else".into(), text::source);
                arrivals(resolved, arm.chain.first(), &and(Some(test)))
            });
            arms.collect()
        }
        Step::Block(block) => {
            let items = block.items.as_ref().map(|items| {
                format!("for {} in {}", text::source(&items.pattern), text::source(&items.source))
            });
            let lanes = block.lanes.iter().map(|lane| {
                let condition = items.clone().or(lane.guard.as_ref().map(text::source));
                (resolved.place(&lane.nodes[0]), and(condition))
            });
            lanes.collect()
        }
    }
}
