//! Small random graphs, and their source text.

use std::ops::Range;

use fastrand::Rng;

/// A node outside any block, or `END`.
pub(super) type Target = Option<usize>;

pub(super) struct Sketch {
    /// The nodes outside blocks come first.
    pub nodes: Vec<Node>,
    pub entry: Vec<Way>,
    /// What each node outside a block chooses among.
    pub exits: Vec<Vec<Way>>,
}

#[derive(Default)]
pub(super) struct Node {
    pub pause: bool,
    pub unbounded: bool,
    pub fallback: bool,
    pub limit: Option<Limit>,
    pub requires: Option<usize>,
    pub approved_by: Option<usize>,
}

pub(super) struct Limit {
    pub visits: u8,
    pub per: Option<usize>,
    pub otherwise: Option<Target>,
}

/// Through a block, unless there are no lanes, to a target.
pub(super) struct Way {
    pub lanes: Vec<Lane>,
    pub to: Target,
}

pub(super) struct Lane {
    pub kind: Kind,
    pub nodes: Range<usize>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Kind {
    Always,
    Guarded,
    PerItem,
}

fn one_in(rng: &mut Rng, times: u8) -> bool {
    rng.u8(..times) == 0
}

fn target(rng: &mut Rng, outer: usize) -> Target {
    Some(rng.usize(..=outer)).filter(|&node| node < outer)
}

impl Sketch {
    pub(super) fn random(rng: &mut Rng) -> Self {
        let outer = rng.usize(1..=4);
        let mut count = outer;
        // Most ways lead onwards, or few graphs would get past reachability.
        let mut ways = |rng: &mut Rng, onwards: usize| -> Vec<Way> {
            let choices = if one_in(rng, 50) { 0 } else { rng.usize(1..=2) };
            let way = |choice| {
                let goes_on = choice == 0 && !one_in(rng, 8);
                let to =
                    if goes_on { Some(onwards).filter(|&n| n < outer) } else { target(rng, outer) };
                Way { lanes: random_lanes(rng, &mut count), to }
            };
            (0..choices).map(way).collect()
        };
        let entry = ways(rng, 0);
        let exits = (0..outer).map(|node| ways(rng, node + 1)).collect();
        let mut nodes: Vec<_> = (0..count)
            .map(|node| if node < outer { random_node(rng, outer) } else { Node::default() })
            .collect();
        nodes[rng.usize(..count)].fallback = one_in(rng, 4);
        if rng.bool() {
            nodes[rng.usize(..count)].requires = Some(rng.usize(..count));
        }
        if one_in(rng, 4) {
            let approver = rng.usize(..outer);
            nodes[approver].pause |= !one_in(rng, 8);
            nodes[rng.usize(..count)].approved_by = Some(approver);
        }
        Self { nodes, entry, exits }
    }

    /// Whether the proofs should refuse this graph only if a run can go wrong.
    ///
    /// They do not count visits, and they trust no guarded branch or stage even within its own lane.
    pub(super) fn is_proved_exactly(&self) -> bool {
        let lanes =
            || self.entry.iter().chain(self.exits.iter().flatten()).flat_map(|way| &way.lanes);
        let is_optional =
            |node| lanes().any(|lane| lane.kind != Kind::Always && lane.nodes.contains(&node));
        self.nodes
            .iter()
            .all(|node| node.limit.is_none() && !node.requires.is_some_and(is_optional))
    }

    pub(super) fn source(&self) -> String {
        let nodes = self.nodes.iter().enumerate();
        let nodes: String =
            nodes.map(|(at, node)| format!("{} n{at},\n", node.attributes())).collect();
        let exits = self.exits.iter().enumerate().map(|(node, ways)| (name(Some(node)), ways));
        let edges: String = [("START".to_owned(), &self.entry)]
            .into_iter()
            .chain(exits)
            .map(|(from, ways)| match ways.as_slice() {
                [] => String::new(),
                [only] => format!("{from} -> {};\n", only.source()),
                [a, b, ..] => {
                    format!("{from} -> if c {{ {} }} else {{ {} }};\n", a.source(), b.source())
                }
            })
            .collect();
        format!("runtime; enum G(s: S) {{\n{nodes}}}\n{edges}")
    }
}

fn random_lanes(rng: &mut Rng, count: &mut usize) -> Vec<Lane> {
    let kinds: &[Kind] = match rng.u8(..24) {
        0 => &[Kind::PerItem],
        1 => &[Kind::Always, Kind::Always],
        2 => &[Kind::Guarded, Kind::Always],
        _ => &[],
    };
    let lane = |&kind| {
        let first = *count;
        *count += rng.usize(1..=2);
        Lane { kind, nodes: first..*count }
    };
    kinds.iter().map(lane).collect()
}

fn random_node(rng: &mut Rng, outer: usize) -> Node {
    let limit = one_in(rng, 3).then(|| Limit {
        visits: rng.u8(1..=2),
        per: rng.bool().then(|| rng.usize(..outer)),
        otherwise: rng.bool().then(|| target(rng, outer)),
    });
    let unbounded = limit.is_none() && one_in(rng, 10);
    Node { pause: one_in(rng, 6), unbounded, limit, ..Node::default() }
}

fn name(target: Target) -> String {
    target.map_or("END".into(), |node| format!("n{node}"))
}

impl Node {
    fn attributes(&self) -> String {
        let limit = self.limit.as_ref().map(|Limit { visits, per, otherwise }| {
            let per = per.map_or(String::new(), |node| format!(", per = n{node}"));
            let otherwise = otherwise.map_or(String::new(), |to| format!(", else = {}", name(to)));
            format!("max_visits({visits}{per}{otherwise})")
        });
        let attributes = [
            self.pause.then(|| "pause".into()),
            self.unbounded.then(|| "unbounded".into()),
            self.fallback.then(|| "fallback(f)".into()),
            limit,
            self.requires.map(|node| format!("requires(n{node})")),
            self.approved_by.map(|node| format!("approved_by(n{node})")),
        ];
        attributes.into_iter().flatten().map(|attribute| format!("#[{attribute}]")).collect()
    }
}

impl Way {
    fn source(&self) -> String {
        let lanes = self.lanes.iter().map(|lane| {
            let chain = lane.nodes.clone().map(Some).map(name).collect::<Vec<_>>().join(" -> ");
            match lane.kind {
                Kind::Always => chain,
                Kind::Guarded => format!("if c {{ {chain} }}"),
                Kind::PerItem => format!("for item in items {{ {chain} }}"),
            }
        });
        let (lanes, to) = (lanes.collect::<Vec<_>>().join(", "), name(self.to));
        match self.lanes.first().map(|lane| lane.kind) {
            None => to,
            Some(Kind::PerItem) => format!("{lanes} -> {to}"),
            Some(_) => format!("[{lanes}] -> {to}"),
        }
    }
}
