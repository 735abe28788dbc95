//! What a node can reach besides the state.

/// A node's services and its link to the run.
pub struct Context<D = ()> {
    deps: std::sync::Arc<D>,
}

impl<D> Context<D> {
    /// A context for calling a node from a test, with no runner.
    pub fn test(deps: D) -> Self {
        Self { deps: deps.into() }
    }

    /// The graph's services. They are never stored.
    pub fn deps(&self) -> &D {
        &self.deps
    }
}
