//! The edges: chains of nodes, choices and blocks.

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Expr, Pat, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
    token,
};

use super::tokens::{self, contained, expect, expect_with, expected, within};
use crate::{
    errors::{Errors, error},
    graph::syntax::{Arm, Block, Chain, Choice, Graph, Items, Lane, Step},
};

const EDGE: &str = "an edge reads `from -> to;`, where `to` is a node or `END`";
const IF: &str = "write `if condition { node } else { other }`";
const MATCH: &str = "write `match value { Pattern => node, _ => END }`";
const FOR: &str = "write `for item in &state.list { stage -> next_stage }`";
const BRANCHES: &str = "write `[one -> more, other, if condition { third }]`";

pub(super) fn parse(statements: TokenStream, graph: &mut Graph, errors: &mut Errors) {
    let parse =
        |piece: &TokenStream| (|input: ParseStream| statement(input, piece)).parse2(piece.clone());
    for piece in tokens::split(statements, |punct| punct == ';') {
        let chain = parse(&piece).or_else(|error| {
            errors.push(tokens::with_help(error, EDGE));
            graph.lacks_edges = true;
            let finished = tokens::finish_paths(piece);
            parse(&finished).map_err(|_| finished)
        });
        match chain {
            Ok(chain) => graph.statements.push(chain),
            Err(tokens) => graph.unparsed.push(tokens),
        }
    }
}

fn statement(input: ParseStream, piece: &TokenStream) -> syn::Result<Chain> {
    let chain = chain(input, piece)?;
    match chain.0.as_slice() {
        [first @ (Step::Choice(_) | Step::Block(_)), ..] => Err(error(
            first,
            "an edge starts at one node or at `START`",
            "continue the edge that leads here, as in `a -> [b, c] -> d;`",
        )),
        [Step::Name(name)] => Err(expected(input, name, "`->`", EDGE)),
        _ if input.parse::<Option<Token![;]>>()?.is_some() => Ok(chain),
        [.., last] if input.is_empty() || input.peek(Ident::peek_any) => {
            Err(error(last, "expected `;` after this", "every edge ends with `;`"))
        }
        _ if input.peek(Token![,]) => Err(expected(
            input,
            piece,
            "`->` or `;`",
            "end an edge with `;`; to run nodes at once, write `a -> [b, c] -> d;`",
        )),
        _ => Err(expected(input, piece, "`->` or `;`", EDGE)),
    }
}

fn chain(input: ParseStream, previous: &dyn ToTokens) -> syn::Result<Chain> {
    let mut steps = vec![step(input, previous)?];
    while let Some(arrow) = arrow(input)? {
        steps.push(step(input, &arrow)?);
    }
    Ok(Chain(steps))
}

/// Takes a `->` that has something after it, and refuses what looks like another arrow.
fn arrow(input: ParseStream) -> syn::Result<Option<Token![->]>> {
    let (mut cursor, mut written, mut text) = (input.cursor(), TokenStream::new(), String::new());
    while let Some((punct, rest)) = cursor.punct()
        && "-=<>~|".contains(punct.as_char())
    {
        text.push(punct.as_char());
        punct.to_tokens(&mut written);
        cursor = rest;
        if punct.spacing() == Spacing::Alone {
            break;
        }
    }
    match text.as_str() {
        "" => Ok(None),
        "->" => {
            let arrow = input.parse()?;
            if input.is_empty() || input.peek(Token![;]) || input.peek(Token![,]) {
                return Err(error(
                    arrow,
                    "this arrow leads nowhere",
                    "add a node or `END` after it",
                ));
            }
            Ok(Some(arrow))
        }
        _ => Err(error(written, format!("expected `->`, found `{text}`"), EDGE)),
    }
}

fn step(input: ParseStream, previous: &dyn ToTokens) -> syn::Result<Step> {
    refuse_attribute(input)?;
    if input.peek(Token![if]) {
        if_else(input).map(Step::Choice)
    } else if input.peek(Token![match]) {
        match_arms(input).map(Step::Choice)
    } else if input.peek(Token![for]) {
        for_block(input).map(Step::Block)
    } else if let Some(body) = tokens::group(input, Delimiter::Bracket) {
        let lanes = within(&body, |input| branches(input, &body))?;
        Ok(Step::Block(Block { body, items: None, lanes }))
    } else {
        let name = tokens::name(input, previous, EDGE)?;
        if input.peek(token::Paren) || input.peek(Token![::]) || input.peek(Token![.]) {
            let help =
                "name a node from the list; to compute the way, write `match f(state) { .. }`";
            return Err(error(name, "an edge leads to a node, not to an expression", help));
        }
        Ok(Step::Name(name))
    }
}

fn refuse_attribute(input: ParseStream) -> syn::Result<()> {
    match input.call(Attribute::parse_outer)?.first() {
        None => Ok(()),
        Some(attr) if attr.path().is_ident("doc") => {
            Err(error(attr, "an edge cannot have a doc comment", "use `//`"))
        }
        Some(attr) => {
            Err(error(attr, "an edge cannot have attributes", "put it on a node in the enum"))
        }
    }
}

/// The expression after `keyword`, and the braces after that.
fn head(input: ParseStream, keyword: &dyn ToTokens, help: &str) -> syn::Result<(Box<Expr>, Group)> {
    let expr = expect_with(input, Expr::parse_without_eager_brace, keyword, "an expression", help)?;
    let body = braces(input, &expr, help)?;
    Ok((contained(expr)?, body))
}

fn braces(input: ParseStream, previous: &dyn ToTokens, help: &str) -> syn::Result<Group> {
    tokens::group(input, Delimiter::Brace).ok_or_else(|| expected(input, previous, "`{`", help))
}

/// The one chain that `body` holds.
fn enclosed(body: &Group, help: &str) -> syn::Result<Chain> {
    within(body, |input| {
        let chain = chain(input, body)?;
        input.parse::<Option<Token![;]>>()?;
        if input.is_empty() { Ok(chain) } else { Err(expected(input, body, "`->` or `}`", help)) }
    })
}

fn if_else(input: ParseStream) -> syn::Result<Choice> {
    let keyword = input.call(Ident::parse_any)?;
    let (mut arms, mut latest) = (Vec::new(), keyword.clone());
    loop {
        let (condition, body) = head(input, &latest, IF)?;
        arms.push(Arm { test: Some(condition.into_token_stream()), chain: enclosed(&body, IF)? });
        let Some(otherwise) = input.parse::<Option<Token![else]>>()? else {
            let help = "say where the thread goes otherwise, such as `else { END }`";
            return Err(error(latest, "this `if` has no `else`", help));
        };
        if !input.peek(Token![if]) {
            arms.push(Arm { test: None, chain: enclosed(&braces(input, &otherwise, IF)?, IF)? });
            return Ok(Choice { keyword, scrutinee: None, arms });
        }
        latest = input.call(Ident::parse_any)?;
    }
}

fn match_arms(input: ParseStream) -> syn::Result<Choice> {
    let keyword = input.call(Ident::parse_any)?;
    let (scrutinee, body) = head(input, &keyword, MATCH)?;
    let arms = within(&body, |input| {
        let mut arms = vec![match_arm(input, &body)?];
        while !input.is_empty() {
            arms.push(match_arm(input, &body)?);
        }
        Ok(arms)
    })?;
    Ok(Choice { keyword, scrutinee: Some(scrutinee), arms })
}

fn match_arm(input: ParseStream, body: &Group) -> syn::Result<Arm> {
    refuse_attribute(input)?;
    let pattern = expect_with(input, Pat::parse_multi_with_leading_vert, body, "a pattern", MATCH)?;
    let mut test = pattern.into_token_stream();
    if let Some(keyword) = input.parse::<Option<Token![if]>>()? {
        let guard = contained(expect(input, keyword, "a condition", MATCH)?)?;
        test.extend(quote!(#keyword #guard));
    }
    if input.peek(Token![->]) {
        return Err(error(input.parse::<Token![->]>()?, "expected `=>`, found `->`", MATCH));
    }
    let arrow: Token![=>] = expect(input, &test, "`=>`", MATCH)?;
    let braced = tokens::group(input, Delimiter::Brace);
    let chain = match &braced {
        Some(body) => enclosed(body, MATCH)?,
        None => chain(input, &arrow)?,
    };
    let ends_in_braces = braced.is_some() || matches!(chain.0.last(), Some(Step::Choice(_)));
    if input.parse::<Option<Token![,]>>()?.is_none() && !input.is_empty() && !ends_in_braces {
        return Err(expected(input, body, "`,`", "arms are separated by `,`"));
    }
    Ok(Arm { test: Some(test), chain })
}

fn for_block(input: ParseStream) -> syn::Result<Block> {
    let keyword: TokenTree = input.parse()?;
    let pattern = expect_with(input, Pat::parse_single, keyword, "a name for the item", FOR)?;
    let in_token: Token![in] = expect(input, &pattern, "`in`", FOR)?;
    let (source, body) = head(input, &in_token, FOR)?;
    let lanes = vec![Lane { guard: None, nodes: lane_nodes(enclosed(&body, FOR)?)? }];
    Ok(Block { body, items: Some(Items { pattern: pattern.into_token_stream(), source }), lanes })
}

fn branches(input: ParseStream, body: &Group) -> syn::Result<Vec<Lane>> {
    let mut lanes = Vec::new();
    loop {
        if input.is_empty() {
            return Err(error(body, "this block has no branches", BRANCHES));
        }
        lanes.push(branch(input, body)?);
        if !input.is_empty() {
            expect::<Token![,]>(input, body, "`,`", BRANCHES)?;
        }
        if input.is_empty() {
            return Ok(lanes);
        }
    }
}

fn branch(input: ParseStream, block: &Group) -> syn::Result<Lane> {
    let Some(keyword) = input.parse::<Option<Token![if]>>()? else {
        return Ok(Lane { guard: None, nodes: lane_nodes(chain(input, block)?)? });
    };
    let (guard, body) = head(input, &keyword, BRANCHES)?;
    if let Some(otherwise) = input.parse::<Option<Token![else]>>()? {
        let help = "add another branch with the opposite condition";
        return Err(error(otherwise, "a branch either runs or not, so it has no `else`", help));
    }
    Ok(Lane { guard: Some(guard), nodes: lane_nodes(enclosed(&body, BRANCHES)?)? })
}

fn lane_nodes(chain: Chain) -> syn::Result<Vec<Ident>> {
    let help = "move this part into a graph of its own, and run it from a node with `cx.call`";
    let node = |step| match step {
        Step::Name(name) => Ok(name),
        Step::Choice(_) => Err(error(step, "inside a block, nodes only follow one another", help)),
        Step::Block(_) => Err(error(step, "a block cannot hold another block", help)),
    };
    chain.0.into_iter().map(node).collect()
}
