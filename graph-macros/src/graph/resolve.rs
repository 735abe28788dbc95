//! Looks up every name, and turns the chains into the [`Model`].

use std::collections::{HashMap, HashSet};

use proc_macro2::Ident;

use super::{
    model::{self, Model, Place, Seat},
    syntax::{Block, Chain, END, Graph, Node, START, Step, plain},
};
use crate::{
    errors::Errors,
    suggest::{closest, did_you_mean},
};

/// A graph in which every name is known.
pub(super) struct Resolved<'a> {
    pub graph: &'a Graph,
    pub model: Model,
    /// Each arrow outside a block.
    pub arrows: Vec<Arrow<'a>>,
    /// For each of the model's exits, the step that it leaves.
    pub exit_sources: Vec<&'a Step>,
    /// The syntax of each of the model's blocks.
    pub blocks: Vec<&'a Block>,
    /// The names that edges use outside blocks.
    pub outside_blocks: Vec<&'a Ident>,
    places: HashMap<String, Place>,
}

/// One `->`. After a choice, it leaves the last place of every arm.
pub(super) struct Arrow<'a> {
    pub from: Vec<Place>,
    pub to: &'a Step,
}

/// `None` if a name is wrong, or if a part of the graph could not be parsed.
pub(super) fn resolve<'a>(graph: &'a Graph, errors: &mut Errors) -> Option<Resolved<'a>> {
    let (places, distinct) = declare(graph, errors);
    check_aliases(graph, &places, errors);
    if graph.lacks_nodes || !check_mentions(graph, &places, errors) {
        return None;
    }
    let mut resolved = Resolved {
        graph,
        model: Model::default(),
        arrows: Vec::new(),
        exit_sources: Vec::new(),
        blocks: Vec::new(),
        outside_blocks: Vec::new(),
        places,
    };
    let mut lowering = Lowering { resolved: &mut resolved, errors, sound: true };
    lowering.resolved.model.nodes = graph.nodes.iter().map(|node| lowering.node(node)).collect();
    graph.statements.iter().for_each(|statement| lowering.statement(statement));
    (lowering.sound && distinct && !graph.lacks_edges).then_some(resolved)
}

/// The place that each name stands for, and whether all nodes are distinct.
fn declare(graph: &Graph, errors: &mut Errors) -> (HashMap<String, Place>, bool) {
    let mut places = HashMap::from([(START.into(), Place::Start), (END.into(), Place::End)]);
    let mut variants = HashMap::new();
    for (index, Node { name, variant, .. }) in graph.nodes.iter().enumerate() {
        places.entry(plain(name)).or_insert(Place::Node(index));
        match variants.insert(variant.to_string(), name) {
            Some(earlier) if plain(earlier) == plain(name) => errors.add(
                name,
                format!("the node `{name}` is declared twice"),
                format!("remove one; to use a function twice, write `{name}_again = {name}`"),
            ),
            Some(earlier) => errors.add(
                name,
                format!("`{earlier}` and `{name}` would both be `{}::{variant}`", graph.name),
                "rename one of them",
            ),
            None => {}
        }
    }
    (places, variants.len() == graph.nodes.len())
}

fn check_aliases(graph: &Graph, places: &HashMap<String, Place>, errors: &mut Errors) {
    let mut seen = HashSet::new();
    for alias in graph.nodes.iter().flat_map(|node| &node.options.aliases) {
        let name = alias.value();
        let help = "a stored name must lead to one node; remove this alias";
        if places.contains_key(&name) {
            errors.add(alias, format!("`{name}` is still in the graph"), help);
        } else if !seen.insert(name.clone()) {
            errors.add(alias, format!("the alias {name:?} is given twice"), help);
        }
    }
}

fn check_mentions(graph: &Graph, places: &HashMap<String, Place>, errors: &mut Errors) -> bool {
    let mut known: Vec<_> = graph.nodes.iter().map(|node| plain(&node.name)).collect();
    known.extend([START.into(), END.into()]);
    let mut unknown = HashSet::new();
    for mention in graph.mentions() {
        let name = plain(mention);
        if places.contains_key(&name) || !unknown.insert(name.clone()) {
            continue;
        }
        let help = match closest(&name, &known) {
            Some(_) => did_you_mean(&name, &known, "nodes"),
            None => {
                let nodes = did_you_mean(&name, &known[..graph.nodes.len()], "nodes");
                format!("add `{mention}` to the enum; {nodes}")
            }
        };
        errors.add(mention, format!("no node `{name}` in `{}`", graph.name), help);
    }
    unknown.is_empty()
}

impl<'a> Resolved<'a> {
    pub(super) fn place(&self, name: &Ident) -> Place {
        self.places[&plain(name)]
    }

    /// The node with this name, unless it is `START` or `END`.
    pub(super) fn node(&self, name: &Ident) -> Option<usize> {
        match self.place(name) {
            Place::Node(node) => Some(node),
            Place::Start | Place::End => None,
        }
    }

    pub(super) fn name(&self, node: usize) -> &'a Ident {
        &self.graph.nodes[node].name
    }

    /// Every place where a thread may arrive when it takes `step`.
    fn arrivals(&self, step: &Step) -> Vec<Place> {
        match step {
            Step::Name(name) => vec![self.place(name)],
            Step::Block(block) => vec![self.place(block.first())],
            Step::Choice(choice) => {
                choice.arms.iter().flat_map(|arm| self.arrivals(arm.chain.first())).collect()
            }
        }
    }
}

struct Lowering<'r, 'a> {
    resolved: &'r mut Resolved<'a>,
    errors: &'r mut Errors,
    sound: bool,
}

/// A place that a chain may end at, with the step that stands for it.
type Tail<'a> = (Place, &'a Step);

impl<'a> Lowering<'_, 'a> {
    fn refuse(&mut self, tokens: impl quote::ToTokens, message: &str, help: &str) {
        self.errors.add(tokens, message, help);
        self.sound = false;
    }

    /// The node called `name`, where `START` and `END` make no sense.
    fn only_node(&mut self, name: &Ident, user: &str, help: &str) -> Option<usize> {
        let node = self.resolved.node(name);
        if node.is_none() {
            self.refuse(name, &format!("{user} takes nodes, and `{name}` is not one"), help);
        }
        node
    }

    fn target(&mut self, name: &Ident) -> Place {
        let place = self.resolved.place(name);
        if place == Place::Start {
            self.refuse(
                name,
                "nothing can lead to `START`",
                "to go round again, name the first node",
            );
        }
        place
    }

    fn node(&mut self, node: &Node) -> model::Node {
        let options = &node.options;
        let limit = options.limit.as_ref().map(|limit| model::Limit {
            per: limit.per.as_ref().and_then(|name| {
                self.only_node(name, "`per`", "remove it: every count starts again at `invoke`")
            }),
            otherwise: limit.otherwise.as_ref().map(|name| self.target(name)),
        });
        let mut guard =
            |name, user| self.only_node(name, user, "name the node that must come first");
        model::Node {
            pause: options.has("pause"),
            unbounded: options.has("unbounded"),
            has_fallback: options.has("fallback"),
            limit,
            requires: options
                .requires
                .iter()
                .filter_map(|name| guard(name, "`requires`"))
                .collect(),
            approved_by: options.approved_by.as_ref().and_then(|name| guard(name, "`approved_by`")),
            seat: None,
        }
    }

    fn statement(&mut self, chain: &'a Chain) {
        let Some((source @ Step::Name(name), rest)) = chain.0.split_first() else { return };
        self.resolved.outside_blocks.push(name);
        self.follow(vec![(self.resolved.place(name), source)], rest);
    }

    /// Adds the arrows from `tails` along `steps`, and gives the places where they end.
    fn follow(&mut self, mut tails: Vec<Tail<'a>>, steps: &'a [Step]) -> Vec<Tail<'a>> {
        for step in steps {
            // An arm that ends the thread does not go on with the others.
            let end = tails.last().map(|&(_, step)| step);
            tails.retain(|&(place, _)| place != Place::End);
            if let (Some(end), []) = (end, tails.as_slice()) {
                let help = "the thread stops there; remove what follows it";
                self.refuse(end, "nothing can follow `END`", help);
            }
            let to = self.resolved.arrivals(step);
            for &(from, source) in &tails {
                self.resolved.model.exits.push(model::Exit { from, to: to.clone() });
                self.resolved.exit_sources.push(source);
            }
            let from = tails.iter().map(|&(place, _)| place).collect();
            self.resolved.arrows.push(Arrow { from, to: step });
            tails = self.enter(step);
        }
        tails
    }

    /// Adds what `step` holds, and gives the places where it ends.
    fn enter(&mut self, step: &'a Step) -> Vec<Tail<'a>> {
        match step {
            Step::Name(name) => {
                self.resolved.outside_blocks.push(name);
                vec![(self.target(name), step)]
            }
            Step::Block(block) => {
                self.block(block);
                vec![(self.resolved.place(block.first()), step)]
            }
            Step::Choice(choice) => {
                let mut tails = Vec::new();
                for arm in &choice.arms {
                    let first = self.enter(arm.chain.first());
                    tails.extend(self.follow(first, &arm.chain.0[1..]));
                }
                tails
            }
        }
    }

    fn block(&mut self, syntax: &'a Block) {
        let block = self.resolved.blocks.len();
        let help = "a branch or an item ends after its last node; go on after the block";
        let mut lanes = Vec::new();
        for (lane, written) in syntax.lanes.iter().enumerate() {
            let nodes: Vec<_> = written
                .nodes
                .iter()
                .filter_map(|name| self.only_node(name, "a block", help))
                .collect();
            for (position, &node) in nodes.iter().enumerate() {
                self.resolved.model.nodes[node].seat.get_or_insert(Seat { block, lane, position });
            }
            lanes.push(model::Lane { guarded: written.guard.is_some(), nodes });
        }
        self.resolved.model.blocks.push(model::Block { per_item: syntax.items.is_some(), lanes });
        self.resolved.blocks.push(syntax);
    }
}
