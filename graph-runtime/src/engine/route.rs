//! Following an edge, within the limits.

use super::Engine;
use crate::{
    Error, Graph, clock,
    error::Result,
    graph::{Endpoint, Route},
    node_error::catch_panic,
    record::{Bytes, Cause, Gate, Record, Step, Target},
};

impl<G: Graph> Engine<'_, G> {
    /// Commits `update_bytes` together with where the edge out of `from` leads.
    ///
    /// If the edge fails the update is committed all the same, so that recovery only routes again.
    pub(super) async fn leave(
        &mut self,
        cause: Cause,
        from: Option<G>,
        error: Option<&str>,
    ) -> Result<()> {
        let mut limit_hit = None;
        let failed = |reason| Error::Edge { from: from.map_or("START", G::name), reason };
        let route = catch_panic(|| self.route(from, cause == Cause::Input, &mut limit_hit))
            .map_err(failed)
            .flatten();
        let (to, failure) = match &route {
            Ok(Route::Items(_, Err(error))) => {
                (Target::Edge, Some(failed(format!("its items cannot be stored: {error}"))))
            }
            Ok(route) => (target(route), None),
            Err(_) => (Target::Edge, None),
        };
        let update = std::mem::take(&mut self.update_bytes);
        let (node, limit_hit) = (from.map(G::name), limit_hit.map(G::name));
        let step = Step {
            at: clock::now_ms(),
            cause,
            node,
            update: Bytes(&update),
            error,
            limit_hit,
            to: Some(to),
        };
        self.record(&Record::Step(step))?;
        self.update_bytes = update;
        match failure.or(route.err()) {
            None => self.commit().await,
            Some(error) => self.fail(None, from, error).await,
        }
    }

    #[inline]
    fn route(
        &self,
        from: Option<G>,
        new_turn: bool,
        limit_hit: &mut Option<G>,
    ) -> Result<Route<G>> {
        let (state, deps) = (&*self.live.copies.state, &**self.deps());
        let mut route = G::route(from, state, deps);
        // This ends, because `graph!` refuses a cycle of `else` targets.
        while let Route::Node(node) = route
            && let Some(limit) = &G::SHAPE.nodes[node.index()].limit
            && let Some(visits) = node.max_visits(state, deps)
            && visits <= if new_turn { 0 } else { self.live.progress.visits[node.index()] }
        {
            limit_hit.get_or_insert(node);
            route = match limit.otherwise {
                Some(Endpoint::Node(other)) => Route::Node(G::NODES[other]),
                Some(_) => Route::End,
                None => return Err(Error::Limit { node: node.name(), visits }),
            };
        }
        Ok(route)
    }
}

#[inline]
fn target<G: Graph>(route: &Route<G>) -> Target<'_> {
    let lanes = |first: &G| {
        let block = G::SHAPE.nodes[first.index()].block.expect("a block goes by one of its nodes");
        G::SHAPE.blocks[block]
            .lanes
            .iter()
            .map(|lane| lane.iter().map(|&node| G::SHAPE.nodes[node].name).collect())
    };
    match route {
        Route::End => Target::End,
        Route::Node(node) => Target::Node(node.name(), gate(*node)),
        Route::Branches(first, chosen) => Target::Branches(lanes(first).collect(), chosen.clone()),
        Route::Items(first, items) => Target::Items(
            lanes(first).flatten().collect(),
            items.iter().flatten().map(|item| Bytes(item)).collect(),
        ),
    }
}

fn gate<G: Graph>(node: G) -> Gate {
    if G::SHAPE.nodes[node.index()].pause { Gate::Held } else { Gate::Open }
}
