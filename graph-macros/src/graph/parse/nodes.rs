//! The list of nodes.

use proc_macro2::{Group, Ident, TokenStream};
use syn::{
    Attribute, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
};

use super::{attributes, tokens};
use crate::{
    errors::{Errors, error},
    graph::syntax::{END, Function, Graph, Node, START, plain},
};

const FORMS: &str = "a node is `name`, `name = path::to::function` or `name = _`";

pub(super) fn parse(list: &Group, graph: &mut Graph, errors: &mut Errors) {
    // The comma in `call::<A, B>` does not end a node.
    let (mut open_angles, mut previous) = (0_usize, ' ');
    let ends_node = |punct| {
        match (std::mem::replace(&mut previous, punct), punct) {
            (':', '<') => open_angles += 1,
            (_, '<') if open_angles > 0 => open_angles += 1,
            (_, '>') => open_angles = open_angles.saturating_sub(1),
            _ => {}
        }
        punct == ',' && open_angles == 0
    };
    for piece in tokens::split(list.stream(), ends_node) {
        let parser = |input: ParseStream| node(input, &piece, graph, errors);
        if let Err(error) = parser.parse2(piece.clone()) {
            errors.push(tokens::with_help(error, FORMS));
            graph.lacks_nodes = true;
        }
    }
}

fn node(
    input: ParseStream,
    piece: &TokenStream,
    graph: &mut Graph,
    errors: &mut Errors,
) -> syn::Result<()> {
    let attrs = tokens::expect_with(input, Attribute::parse_outer, piece, "an attribute", FORMS)?;
    let is_keyword = !input.peek(syn::Ident);
    let name = tokens::name(input, piece, FORMS)?;
    let variant = variant(&name)?;
    if is_keyword {
        let help = format!("choose another name, or write `r#{name}`");
        errors.add(&name, format!("`{name}` is a keyword"), help);
    }
    let (options, understood) = attributes::of_node(attrs, graph, errors);
    graph.lacks_edges |= !understood;
    // The variant is kept whatever follows, so that code which names it stays clean.
    let (function, outcome) = match function(input, &name) {
        Ok(function) => (function, Ok(())),
        Err(error) => (Function::SameName, Err(error)),
    };
    graph.nodes.push(Node { name, variant, function, options });
    outcome
}

/// What follows a node's name, up to and with its comma.
fn function(input: ParseStream, name: &Ident) -> syn::Result<Function> {
    if input.peek(Token![->]) {
        let help = "close the list of nodes with `}`, and write the edges after it";
        return Err(error(input.parse::<Token![->]>()?, "an edge among the nodes", help));
    }
    let function = match input.parse::<Option<Token![=]>>()? {
        None => Function::SameName,
        Some(_) if input.parse::<Option<Token![_]>>()?.is_some() => Function::None,
        Some(equals) => Function::Other(tokens::expect(input, equals, "a function", FORMS)?),
    };
    if input.peek(Ident::peek_any) || input.peek(Token![#]) {
        return Err(error(
            name,
            format!("expected `,` after `{name}`"),
            "nodes are separated by `,`",
        ));
    }
    if !input.is_empty() {
        tokens::expect::<Token![,]>(input, name, "`,`", FORMS)?;
    }
    Ok(function)
}

/// `human_review` gives `HumanReview`.
fn variant(name: &Ident) -> syn::Result<Ident> {
    let text = plain(name);
    if text == START || text == END {
        let help = "remove it from this list; edges can use it as it is";
        return Err(error(name, format!("`{text}` is part of every graph"), help));
    }
    let mut variant = String::new();
    for word in text.split('_') {
        let mut letters = word.chars();
        variant.extend(letters.next().into_iter().flat_map(char::to_uppercase).chain(letters));
    }
    let is_reserved = ["self", "super", "crate"].contains(&text.as_str()) || variant == "Self";
    if is_reserved || !variant.starts_with(char::is_alphabetic) {
        let help = "choose another name; `name = function` keeps the function's own";
        return Err(error(name, format!("`{text}` cannot name a variant of the enum"), help));
    }
    Ok(Ident::new(&variant, name.span()))
}
