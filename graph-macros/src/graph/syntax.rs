//! A graph as it was written.

use proc_macro2::{Group, Ident, TokenStream};
use quote::ToTokens;
use syn::{Attribute, Expr, ExprPath, LitStr, Type, Visibility, ext::IdentExt};

pub(super) const START: &str = "START";
pub(super) const END: &str = "END";

pub(super) struct Graph {
    /// The path of the runtime crate.
    pub runtime: TokenStream,
    /// The attributes that the enum keeps.
    pub attrs: Vec<Attribute>,
    pub aliases: Vec<LitStr>,
    pub vis: Visibility,
    pub name: Ident,
    pub state: Parameter,
    pub deps: Option<Parameter>,
    pub nodes: Vec<Node>,
    pub statements: Vec<Chain>,
    /// The statements that could not be parsed.
    pub unparsed: Vec<TokenStream>,
    /// Whether a mistake may have cost us a node's name.
    pub lacks_nodes: bool,
    /// Whether a mistake may have cost us an edge, or an attribute that the proofs read.
    pub lacks_edges: bool,
}

pub(super) struct Parameter {
    /// A name or `_`.
    pub name: Ident,
    pub ty: Type,
}

pub(super) struct Node {
    pub name: Ident,
    pub variant: Ident,
    pub function: Function,
    pub options: Options,
}

pub(super) enum Function {
    SameName,
    Other(ExprPath),
    /// `= _`
    None,
}

/// What a node's attributes say.
#[derive(Default)]
pub(super) struct Options {
    /// The attributes that the variant keeps.
    pub kept: Vec<Attribute>,
    /// The graph's own attributes.
    pub written: Vec<Attribute>,
    pub limit: Option<Limit>,
    pub requires: Vec<Ident>,
    pub approved_by: Option<Ident>,
    pub retry: Option<Amount>,
    pub timeout: Option<Amount>,
    pub concurrency: Option<Amount>,
    pub fallback: Option<ExprPath>,
    pub aliases: Vec<LitStr>,
}

pub(super) struct Limit {
    pub visits: Amount,
    pub per: Option<Ident>,
    pub otherwise: Option<Ident>,
}

/// A count, or a time in nanoseconds.
pub(super) enum Amount {
    Literal(u64),
    Computed(Box<Expr>),
}

/// Steps joined by `->`. Never empty.
pub(super) struct Chain(pub Vec<Step>);

pub(super) enum Step {
    /// A node, `START` or `END`.
    Name(Ident),
    Choice(Choice),
    Block(Block),
}

/// An `if` or a `match`.
pub(super) struct Choice {
    pub keyword: Ident,
    /// What a `match` looks at.
    pub scrutinee: Option<Box<Expr>>,
    pub arms: Vec<Arm>,
}

pub(super) struct Arm {
    /// A condition, or a pattern with its guard. The last `else` has none.
    pub test: Option<TokenStream>,
    pub chain: Chain,
}

/// `[..]` or `for`. It has at least one lane, and each lane at least one node.
pub(super) struct Block {
    /// The `[..]` or `{..}` around the lanes.
    pub body: Group,
    pub items: Option<Items>,
    pub lanes: Vec<Lane>,
}

/// `for pattern in source`
pub(super) struct Items {
    pub pattern: TokenStream,
    pub source: Box<Expr>,
}

pub(super) struct Lane {
    pub guard: Option<Box<Expr>>,
    pub nodes: Vec<Ident>,
}

/// A name without its `r#`.
pub(super) fn plain(name: &Ident) -> String {
    name.unraw().to_string()
}

impl Graph {
    /// Every use of a name in an edge or an attribute.
    pub(super) fn mentions(&self) -> Vec<&Ident> {
        let mut names: Vec<_> =
            self.nodes.iter().flat_map(|node| node.options.mentions()).collect();
        self.statements.iter().for_each(|chain| chain.mentions(&mut names));
        names
    }
}

impl Options {
    /// The graph attribute with this name, if the node has it.
    pub(super) fn find(&self, name: &str) -> Option<&Attribute> {
        self.written.iter().find(|attr| attr.path().is_ident(name))
    }

    pub(super) fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    fn mentions(&self) -> impl Iterator<Item = &Ident> {
        let limit = self.limit.iter().flat_map(|limit| limit.per.iter().chain(&limit.otherwise));
        limit.chain(&self.requires).chain(&self.approved_by)
    }
}

impl Chain {
    pub(super) fn first(&self) -> &Step {
        &self.0[0]
    }

    fn mentions<'a>(&'a self, names: &mut Vec<&'a Ident>) {
        for step in &self.0 {
            match step {
                Step::Name(name) => names.push(name),
                Step::Choice(choice) => {
                    choice.arms.iter().for_each(|arm| arm.chain.mentions(names))
                }
                Step::Block(block) => names.extend(block.nodes()),
            }
        }
    }
}

impl Block {
    pub(super) fn nodes(&self) -> impl Iterator<Item = &Ident> {
        self.lanes.iter().flat_map(|lane| &lane.nodes)
    }

    /// The node that the block goes by.
    pub(super) fn first(&self) -> &Ident {
        &self.lanes[0].nodes[0]
    }
}

/// What an error about the step underlines.
impl ToTokens for Step {
    fn to_tokens(&self, tokens: &mut TokenStream) {
        match self {
            Self::Name(name) => name.to_tokens(tokens),
            Self::Choice(choice) => choice.keyword.to_tokens(tokens),
            Self::Block(block) => block.body.to_tokens(tokens),
        }
    }
}
