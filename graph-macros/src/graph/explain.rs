//! Puts a failed proof into words, on the token that has to change.

use proc_macro2::Ident;

use super::{
    model::Place,
    proof::{Doubt, Fault, Path},
    resolve::Resolved,
    syntax::{END, START},
};
use crate::errors::error;

/// A longer path or list is shown by its two ends.
const MOST_SHOWN: usize = 16;

pub(super) fn fault(resolved: &Resolved, fault: &Fault) -> syn::Error {
    let words = Words(resolved);
    match fault {
        Fault::NoEntry => words.no_entry(),
        Fault::SecondExit { exit } => words.second_exit(*exit),
        Fault::DeadEnd(place) => words.dead_end(*place),
        Fault::Unreachable(nodes) => words.unreachable(nodes),
        Fault::ElseCycle(nodes) => words.else_cycle(nodes),
        Fault::Trapped(cycle) => words.trapped(cycle),
        Fault::Unlimited { node, cycle } => words.unlimited(*node, cycle),
        Fault::Restarted { node, per, cycle } => words.restarted(*node, *per, cycle),
        Fault::Skips { node, required, path } => words.skips(*node, *required, path),
        Fault::Unsure { node, required, doubt } => words.unsure(*node, *required, *doubt),
        Fault::NotAPause { node, approver } => words.not_a_pause(*node, *approver),
        Fault::Unapproved { node, approver, path } => words.unapproved(*node, *approver, path),
        Fault::ApprovedMidLane { node, approver, previous } => {
            words.approved_mid_lane(*node, *approver, *previous)
        }
    }
}

fn shortened(mut parts: Vec<String>, separator: &str) -> String {
    if parts.len() > MOST_SHOWN {
        let hidden = MOST_SHOWN / 2..parts.len() - MOST_SHOWN / 2 + 1;
        let note = format!("({} more)", hidden.len());
        parts.splice(hidden, [note]);
    }
    parts.join(separator)
}

struct Words<'r, 'a>(&'r Resolved<'a>);

impl Words<'_, '_> {
    fn place(&self, place: Place) -> String {
        let names = |nodes: &[usize]| {
            shortened(nodes.iter().map(|&node| self.0.name(node).to_string()).collect(), " -> ")
        };
        match (place, self.0.model.block_at(place)) {
            (Place::Start, _) => START.into(),
            (Place::End, _) => END.into(),
            (Place::Node(node), None) => self.0.name(node).to_string(),
            (_, Some(block)) => {
                let lanes = shortened(block.lanes.iter().map(|l| names(&l.nodes)).collect(), ", ");
                if block.per_item { format!("for .. {{ {lanes} }}") } else { format!("[{lanes}]") }
            }
        }
    }

    fn path(&self, path: &Path) -> String {
        let places = [path.from].into_iter().chain(path.hops.iter().map(|hop| hop.to));
        shortened(places.map(|place| self.place(place)).collect(), " -> ")
    }

    /// Explains a move of `path` that no edge shows, on a line of its own.
    fn else_note(&self, path: &Path) -> String {
        let hop = path.hops.iter().rev().find_map(|hop| Some((self.0.name(hop.past?), hop.to)));
        hop.map_or_else(String::new, |(full, to)| {
            let to = self.place(to);
            format!(
                "\nnote: past its limit `{full}` is not visited, and its `else` leads to `{to}`"
            )
        })
    }

    /// Where the attributes of `node` name `other`, among `mentions`.
    fn mention<'i>(
        &'i self,
        node: usize,
        other: usize,
        mentions: impl IntoIterator<Item = &'i Ident>,
    ) -> &'i Ident {
        let found = mentions.into_iter().find(|name| self.0.node(name) == Some(other));
        found.unwrap_or(self.0.name(node))
    }

    fn options(&self, node: usize) -> &super::syntax::Options {
        &self.0.graph.nodes[node].options
    }

    fn no_entry(&self) -> syn::Error {
        let graph = self.0.graph;
        let first = graph.nodes.first().map_or(END.into(), |node| node.name.to_string());
        let help = format!("say where a thread begins, such as `START -> {first};`");
        error(&graph.name, format!("`{}` has no edge from `START`", graph.name), help)
    }

    fn second_exit(&self, exit: usize) -> syn::Error {
        let from = self.place(self.0.model.exits[exit].from);
        error(
            self.0.exit_sources[exit],
            format!("`{from}` already has a way out"),
            format!(
                "choose with `{from} -> if .. {{ a }} else {{ b }};`, \
                 or run both with `{from} -> [a, b] -> next;`"
            ),
        )
    }

    fn dead_end(&self, place: Place) -> syn::Error {
        let Place::Node(node) = place else { return self.no_entry() };
        match (self.0.model.nodes[node].seat, self.0.name(node)) {
            (Some(seat), _) => error(
                &self.0.blocks[seat.block].body,
                "nothing follows this block",
                "add `-> END`, or the node that runs once the block is done",
            ),
            (None, name) => error(
                name,
                format!("`{name}` is a dead end: no edge leaves it"),
                format!("add `{name} -> END;`, or an edge to the next node"),
            ),
        }
    }

    fn unreachable(&self, nodes: &[usize]) -> syn::Error {
        let names =
            shortened(nodes.iter().map(|&n| format!("`{}`", self.0.name(n))).collect(), ", ");
        let led_to: std::collections::HashSet<_> =
            self.0.model.exits.iter().flat_map(|exit| &exit.to).collect();
        let root = nodes.iter().find(|&&node| !led_to.contains(&self.0.model.place_of(node)));
        let root = self.0.name(*root.unwrap_or(&nodes[0]));
        let (verb, them) = if nodes.len() == 1 { ("is", "it") } else { ("are", "them") };
        error(
            root,
            format!("{names} {verb} unreachable from `START`"),
            format!("add an edge that leads to `{root}`, or remove {them}"),
        )
    }

    fn else_cycle(&self, nodes: &[usize]) -> syn::Error {
        let names = nodes.iter().chain(&nodes[..1]).map(|&node| self.0.name(node).to_string());
        let last = nodes[nodes.len() - 1];
        let mentions = self.options(last).limit.iter().flat_map(|limit| &limit.otherwise);
        error(
            self.mention(last, nodes[0], mentions),
            format!("the `else` targets go in a circle: `{}`", shortened(names.collect(), " -> ")),
            "once every limit is used up the thread needs somewhere to go, such as `else = END`",
        )
    }

    fn trapped(&self, cycle: &Path) -> syn::Error {
        let Place::Node(node) = cycle.from else { return self.no_entry() };
        let name = self.0.name(node);
        error(
            name,
            format!("no way leads from the loop `{}` to `END`", self.path(cycle)),
            format!(
                "leave it with an `if` or a `match`, or with `#[max_visits(3, else = END)]` on \
                 `{name}`; mark `{name}` `#[unbounded]` if it is endless on purpose"
            ),
        )
    }

    fn unlimited(&self, node: usize, cycle: &Path) -> syn::Error {
        let name = self.0.name(node);
        error(
            name,
            format!("the loop `{}` has no limit", self.path(cycle)),
            format!(
                "add `#[max_visits(3)]` to `{name}`, or `#[unbounded]` if it is endless on purpose{}",
                self.else_note(cycle)
            ),
        )
    }

    fn restarted(&self, node: usize, per: usize, cycle: &Path) -> syn::Error {
        let mentions = self.options(node).limit.iter().flat_map(|limit| &limit.per);
        let (name, per_name) = (self.0.name(node), self.0.name(per));
        let remedy = match self.0.model.nodes[per].limit {
            None => {
                format!("add `#[max_visits(3)]` or `#[pause]` to `{per_name}`, or remove `per`")
            }
            Some(_) => "remove `per` from one of the limits".to_owned(),
        };
        error(
            self.mention(node, per, mentions),
            format!(
                "the loop `{}` has no limit: `{per_name}` starts the count of `{name}` again",
                self.path(cycle)
            ),
            remedy + &self.else_note(cycle),
        )
    }

    fn skips(&self, node: usize, required: usize, path: &Path) -> syn::Error {
        let (name, gate) = (self.0.name(node), self.0.name(required));
        let remedy = match path.from {
            Place::Start => format!("lead this path through `{gate}`"),
            _ => format!("each visit needs its own `{gate}`; lead the loop back through it"),
        };
        error(
            self.mention(node, required, &self.options(node).requires),
            format!("`{name}` requires `{gate}`, but `{}` skips `{gate}`", self.path(path)),
            remedy + &self.else_note(path),
        )
    }

    fn unsure(&self, node: usize, required: usize, doubt: Doubt) -> syn::Error {
        let (name, gate) = (self.0.name(node), self.0.name(required));
        let after_block = "require a node that runs before or after the block".to_owned();
        let reorder =
            format!("write `{gate} -> {name}` in one branch, or move `{name}` after the block");
        let (reason, help) = match doubt {
            Doubt::Itself => ("is the node itself", "name the node that must come first".into()),
            Doubt::Fallback => (
                "may fail and be replaced by its fallback",
                format!("remove `#[fallback]` from `{gate}`, so that its failure stops the thread"),
            ),
            Doubt::Stage => ("is a stage, and does not run when there are no items", after_block),
            Doubt::Guarded => (
                "is in a branch that its `if` may leave out",
                format!("remove the `if`, or {after_block}"),
            ),
            Doubt::Sibling => ("runs at the same time, in another branch", reorder),
            Doubt::Later => ("comes later in the branch", reorder),
        };
        let mention = self.mention(node, required, &self.options(node).requires);
        error(mention, format!("`{name}` requires `{gate}`, which {reason}"), help)
    }

    fn approval(&self, node: usize, approver: usize, but: &str, help: String) -> syn::Error {
        let (name, pause) = (self.0.name(node), self.0.name(approver));
        let mention = self.mention(node, approver, &self.options(node).approved_by);
        error(mention, format!("`{name}` must be approved by `{pause}`, but {but}"), help)
    }

    fn not_a_pause(&self, node: usize, approver: usize) -> syn::Error {
        let pause = self.0.name(approver);
        let help =
            format!("add `#[pause]` to `{pause}`; for a check by code, use `#[requires({pause})]`");
        self.approval(node, approver, "the thread does not pause there", help)
    }

    fn unapproved(&self, node: usize, approver: usize, path: &Path) -> syn::Error {
        let (name, pause, shown) = (self.0.name(node), self.0.name(approver), self.path(path));
        let (but, help) = if let Some(full) = path.hops.last().and_then(|hop| hop.past) {
            let full = self.0.name(full);
            (
                format!("`{shown}` gets there by the `else` of `{full}`"),
                format!("give `{full}` another way out, such as `else = {pause}`"),
            )
        } else if path.hops.iter().any(|hop| hop.to == Place::Node(approver)) {
            (
                format!("in `{shown}` other work comes between them"),
                format!("do that work before `{pause}`, or use `#[requires({pause})]` to allow it"),
            )
        } else {
            (
                format!("`{shown}` skips `{pause}`"),
                format!("every edge into `{name}` must come straight from `{pause}`"),
            )
        };
        self.approval(node, approver, &but, help)
    }

    fn approved_mid_lane(&self, node: usize, approver: usize, previous: usize) -> syn::Error {
        let (pause, previous) = (self.0.name(approver), self.0.name(previous));
        let help =
            format!("in a block, only a first node can be approved; use `#[requires({pause})]`");
        self.approval(node, approver, &format!("`{previous}` comes between them"), help)
    }
}
