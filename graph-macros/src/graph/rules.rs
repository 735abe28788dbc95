//! Where nodes and attributes may stand. The proofs rely on most of these.

use std::collections::HashSet;

use super::{
    resolve::Resolved,
    syntax::{Function, Node, plain},
};
use crate::errors::{Errors, error};

/// Records what is misplaced, and says whether the proofs can run.
pub(super) fn check(resolved: &Resolved, errors: &mut Errors) -> bool {
    let mut unsound = block_nodes_appear_once(resolved);
    for (index, node) in resolved.graph.nodes.iter().enumerate() {
        unsound.extend(blocks_neither_pause_nor_count(resolved, index, node));
        unsound.extend(limit_names_usable_nodes(resolved, index, node));
        unsound.extend(limit_or_unbounded(node));
        let others = [concurrency_is_on_a_stage, attributes_have_a_function];
        others.iter().filter_map(|rule| rule(resolved, index, node)).for_each(|e| errors.push(e));
    }
    let sound = unsound.is_empty();
    unsound.into_iter().for_each(|error| errors.push(error));
    sound
}

fn block_nodes_appear_once(resolved: &Resolved) -> Vec<syn::Error> {
    let mut in_blocks = HashSet::new();
    let members = resolved.blocks.iter().flat_map(|block| block.nodes());
    let mut repeats: Vec<_> = members.filter(|name| !in_blocks.insert(plain(name))).collect();
    repeats.extend(resolved.outside_blocks.iter().filter(|name| in_blocks.contains(&plain(name))));
    let mut reported = HashSet::new();
    repeats.retain(|name| reported.insert(plain(name)));
    let explain = |name| {
        let again = format!("{}_again = {name}", plain(name));
        error(
            name,
            format!("`{name}` is in a block, so it can appear nowhere else"),
            format!(
                "what follows a block comes after its `->`; to reuse the function, declare `{again}`"
            ),
        )
    };
    repeats.into_iter().map(explain).collect()
}

fn blocks_neither_pause_nor_count(
    resolved: &Resolved,
    index: usize,
    node: &Node,
) -> Vec<syn::Error> {
    if resolved.model.nodes[index].seat.is_none() {
        return Vec::new();
    }
    let move_it = "put it on a node before or after the block";
    [
        ("pause", "call `cx.ask(..)` in the node, or pause before or after the block"),
        ("max_visits", move_it),
        ("unbounded", move_it),
    ]
    .into_iter()
    .filter_map(|(attribute, help)| {
        let message = format!("`{}` is in a block, where `{attribute}` is not allowed", node.name);
        Some(error(node.options.find(attribute)?, message, help))
    })
    .collect()
}

fn limit_names_usable_nodes(resolved: &Resolved, index: usize, node: &Node) -> Vec<syn::Error> {
    let Some(limit) = &node.options.limit else { return Vec::new() };
    let mut errors = Vec::new();
    for (option, name) in [("per", &limit.per), ("else", &limit.otherwise)] {
        let Some((name, named)) = name.as_ref().and_then(|name| Some((name, resolved.node(name)?)))
        else {
            continue;
        };
        if resolved.model.nodes[named].seat.is_some() {
            let message = format!("`{option}` cannot name `{name}`, which is in a block");
            errors.push(error(name, message, "name a node before or after the block"));
        } else if named == index && option == "per" {
            let message = format!("`{name}` would start its own count again at every visit");
            errors.push(error(
                name,
                message,
                "name the node that begins each round, or remove `per`",
            ));
        }
    }
    errors
}

fn limit_or_unbounded(node: &Node) -> Option<syn::Error> {
    let unbounded = node.options.find("unbounded").filter(|_| node.options.has("max_visits"))?;
    let message = format!("`{}` has a limit, so it is not `unbounded`", node.name);
    Some(error(unbounded, message, "keep one of `max_visits` and `unbounded`"))
}

fn concurrency_is_on_a_stage(resolved: &Resolved, index: usize, node: &Node) -> Option<syn::Error> {
    let attr = node.options.find("concurrency").filter(|_| !resolved.model.is_stage(index))?;
    let message = format!("`{}` is not a stage of a `for` block", node.name);
    Some(error(attr, message, "`concurrency` limits the items in one stage; move or remove it"))
}

fn attributes_have_a_function(
    resolved: &Resolved,
    index: usize,
    node: &Node,
) -> Option<syn::Error> {
    let (Function::None, name) = (&node.function, &node.name) else { return None };
    if resolved.model.is_stage(index) {
        let message = format!("the stage `{name}` has no function to take its item");
        return Some(error(name, message, "remove `= _` and write the function"));
    }
    ["retry", "timeout", "fallback"].into_iter().find_map(|attribute| {
        let help = match attribute {
            "timeout" => {
                "remove it; to wait for a person for a time, call `cx.ask_within(..)` in a node"
            }
            _ => "remove it, or give the node a function",
        };
        let message = format!("`{attribute}` does nothing on `{name}`, which has no function");
        Some(error(node.options.find(attribute)?, message, help))
    })
}
