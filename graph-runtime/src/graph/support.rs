//! What `graph!` expands to calls.

use std::marker::PhantomData;
pub use std::{
    convert::identity, future::Future, marker::Send, option::Option, string::String, time::Duration,
};

pub use graph_macros::expand_graph;
use serde::{Serialize, de::DeserializeOwned};

pub use super::{Block, Edge, Endpoint, Graph, Limit, Node, Policy, Route, Shape};
use super::{CodecError, MAX_ITEMS, Output};
pub use crate::{Context, NodeError, State};
use crate::{NodeResult, codec};

pub type Bytes = [u8];
pub type Decoded<T> = Result<T, CodecError>;
pub type Ran<U> = Decoded<NodeResult<Output<U>>>;

/// Checks a node's future where the node is named. The opaque result keeps a failed check from
/// being reported again by each future around it.
pub fn node<T, F>(future: F) -> impl Future<Output = NodeResult<T>> + Send
where
    F: Future<Output = NodeResult<T>> + Send,
{
    future
}

pub fn updated<U>(result: NodeResult<U>) -> Ran<U> {
    Ok(result.map(Output::Update))
}

pub fn no_update<U: Default>() -> Ran<U> {
    updated(Ok(U::default()))
}

pub fn forwarded<T: Serialize + DeserializeOwned, U>(result: NodeResult<T>) -> Ran<U> {
    Ok(result.and_then(|item| {
        let mut bytes = Vec::new();
        match codec::round_trip(&item, &mut bytes) {
            Ok(_) => Ok(Output::Item(bytes)),
            Err(error) => Err(NodeError::fatal(format!("its item cannot be stored: {error}"))),
        }
    }))
}

pub fn decode<T: DeserializeOwned>(item: &[u8]) -> Decoded<T> {
    codec::decode(item)
}

/// The node's index. `START` gets one that no node has.
pub fn number(node: Option<impl Graph>) -> usize {
    node.map_or(usize::MAX, Graph::index)
}

/// The positions of the lanes that run.
pub fn chosen(runs: &[bool]) -> Vec<usize> {
    (0..runs.len()).filter(|&lane| runs[lane]).collect()
}

/// What is stored just like a `T`.
#[diagnostic::on_unimplemented(
    message = "the first stage takes `{T}`, but these items are `{Self}`",
    label = "this must give `{T}` or `&{T}`"
)]
pub trait ItemFor<T>: Serialize {}

#[diagnostic::do_not_recommend]
impl<T: Serialize> ItemFor<T> for T {}
#[diagnostic::do_not_recommend]
impl<T: Serialize> ItemFor<T> for &T {}
#[diagnostic::do_not_recommend]
impl ItemFor<String> for &str {}
#[diagnostic::do_not_recommend]
impl<T: Serialize> ItemFor<Vec<T>> for &[T] {}

pub fn items<T, I>(source: I, _: PhantomData<T>) -> Decoded<Vec<Vec<u8>>>
where
    I: IntoIterator<Item: ItemFor<T>>,
{
    let too_many = || CodecError(format!("a `for` block takes at most {MAX_ITEMS} items"));
    let source = source.into_iter();
    if source.size_hint().0 > MAX_ITEMS {
        return Err(too_many());
    }
    let encode = |(at, item)| if at < MAX_ITEMS { codec::encode(&item) } else { Err(too_many()) };
    source.enumerate().map(encode).collect()
}

/// The type of item that `pipeline` begins with. It is never called.
pub fn first_item<S, D, T>(
    _pipeline: impl FnOnce(&S, &Context<D>, &NodeError, PhantomData<T>),
) -> PhantomData<T> {
    PhantomData
}

pub fn kind_of<T>(_: impl Future<Output = NodeResult<T>>) -> PhantomData<T> {
    PhantomData
}

pub fn value<T>(_: PhantomData<T>) -> T {
    unreachable!("a pipeline is only type-checked")
}

/// An integer in an attribute. A negative one counts as zero.
#[diagnostic::on_unimplemented(message = "expected an integer, found `{Self}`", label = "a count")]
pub trait Count: Copy {
    fn get(self) -> u64;
}

macro_rules! counts {
    ($($integer:ty)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Count for $integer {
            fn get(self) -> u64 {
                self.max(0).try_into().unwrap_or(u64::MAX)
            }
        }
    )*};
}
counts!(u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize);

#[diagnostic::do_not_recommend]
impl<T: Count> Count for &T {
    fn get(self) -> u64 {
        T::get(*self)
    }
}

pub fn count(count: impl Count) -> u64 {
    count.get()
}

pub fn policy(retries: Option<u64>, timeout: Option<Duration>, concurrency: Option<u64>) -> Policy {
    Policy {
        retries: retries.map_or(0, |retries| retries.try_into().unwrap_or(u32::MAX)),
        timeout,
        concurrency: concurrency.map(|items| items.try_into().unwrap_or(usize::MAX)),
    }
}

/// The only maker of a [`NoEarlyReturn`].
pub struct Seal(());

/// A value that came from the end of its expression.
pub struct NoEarlyReturn<T>(T);

impl Seal {
    pub fn close<T>(self, value: T) -> NoEarlyReturn<T> {
        NoEarlyReturn(value)
    }
}

pub fn sealed<T>(evaluate: impl FnOnce(Seal) -> NoEarlyReturn<T>) -> T {
    evaluate(Seal(())).0
}

/// The node after `from` in its lane, or else where its edge leads.
pub fn next<G: Graph>(from: Option<G>, state: &G::State, deps: &G::Deps) -> Option<G> {
    let in_lane = from.map(G::index).and_then(|node| {
        let lanes = G::SHAPE.blocks[G::SHAPE.nodes[node].block?].lanes;
        lanes.iter().flat_map(|lane| lane.windows(2)).find(|pair| pair[0] == node)
    });
    if let Some(pair) = in_lane {
        return Some(G::NODES[pair[1]]);
    }
    match G::route(from, state, deps) {
        Route::End => None,
        Route::Node(node) | Route::Branches(node, _) | Route::Items(node, _) => Some(node),
    }
}
