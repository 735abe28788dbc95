//! The `graph!` macro. It passes `$crate` on, so it works under any name for this crate.

/// Compiles nodes and edges into an enum that implements [`Graph`](crate::Graph).
///
/// A graph that compiles has no misspelled, unreachable or dead-end node, no loop without a
/// declared limit and no way around its approval step.
///
/// ```
/// use graph_runtime::prelude::*;
///
/// #[state]
/// struct Post {
///     text: String,
///     approved: bool,
/// }
///
/// async fn write(_: &Post, _: &Context) -> NodeResult<PostUpdate> {
///     Ok(Post::update().text("Hello").approved(false))
/// }
///
/// async fn publish(post: &Post, _: &Context) -> NodeResult<PostUpdate> {
///     println!("{}", post.text);
///     Ok(Post::update())
/// }
///
/// graph! {
///     enum Blog(state: Post) {
///         #[retry(2)] #[timeout(10s)]
///         write,
///         #[pause]
///         review = _,
///         #[approved_by(review)]
///         publish,
///     }
///
///     START -> write -> review;
///     review -> if state.approved { publish } else { write };
///     publish -> END;
/// }
///
/// assert_eq!(Blog::Review.next(&Post::default()), Some(Blog::Write));
/// ```
///
/// # Nodes
///
/// `name` calls the async function of that name, `name = path` another one, and `name = _` none.
///
/// | Attribute | Meaning |
/// |---|---|
/// | `#[pause]` | The thread stops before the node until it is resumed. |
/// | `#[max_visits(n, per = node, else = node)]` | At most `n` visits in a turn, or since the last visit of `per`. Past that the thread goes to `else`, or fails. |
/// | `#[unbounded]` | Loops through the node are endless on purpose. |
/// | `#[requires(node)]` | Every path here passes `node`. |
/// | `#[approved_by(node)]` | Every edge here comes straight from the pause `node`. |
/// | `#[retry(n)]`, `#[timeout(10s)]` | Further attempts, and a time limit for each. |
/// | `#[fallback(function)]` | Gives the update after the last failed attempt. |
/// | `#[concurrency(n)]` | How many items are in a stage at once. |
/// | `#[alias("old")]` | Threads stored under the old name continue. Also on the enum. |
///
/// # Edges
///
/// | Edge | Meaning |
/// |---|---|
/// | `a -> b -> c;` | In sequence. |
/// | `a -> if cond { b } else { END };` | One of them. |
/// | `a -> match value { Pattern => b, _ => END };` | One of them. |
/// | `a -> [b -> c, if cond { d }] -> e;` | The branches at once, then `e`. |
/// | `a -> for item in &state.list { b -> c } -> e;` | The stages for each item, then `e`. |
///
/// Expressions see the names in the header as shared references.
#[macro_export]
macro_rules! graph {
    ($($graph:tt)*) => {
        $crate::__private::graph::expand_graph! { $crate; $($graph)* }
    };
}

// By this path the prelude gets the macro without the module of the same name.
pub use graph;
