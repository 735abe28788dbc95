//! From tokens to [`Graph`]. Parsing starts afresh at each node and each `;`.

mod amount;
mod attributes;
mod edges;
mod nodes;
mod tokens;

use proc_macro2::{Delimiter, Group, Ident, Span, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Attribute, Token, Type, Visibility,
    ext::IdentExt,
    parse::{ParseStream, Parser},
};

use super::syntax::{Graph, Parameter};
use crate::errors::{Errors, error};

const HEADER: &str = "a graph starts like `enum Flow(state: MyState) { first, second }`";
/// Keeps the recursive parsers, ours and syn's, within the stack.
const DEEPEST_NESTING: usize = 64;

/// The graph, as far as it can be read. `None` if not even its header can.
pub(super) fn graph(input: TokenStream, errors: &mut Errors) -> Option<Graph> {
    errors.ok(check_nesting(input.clone()))?;
    let (mut graph, nodes, statements) =
        errors.ok(header.parse2(input).map_err(|cause| tokens::with_help(cause, HEADER)))?;
    attributes::of_enum(&mut graph, errors);
    nodes::parse(&nodes, &mut graph, errors);
    edges::parse(statements, &mut graph, errors);
    Some(graph)
}

fn check_nesting(input: TokenStream) -> syn::Result<()> {
    let mut open = vec![input.into_iter()];
    while let Some(tokens) = open.last_mut() {
        match tokens.next() {
            Some(TokenTree::Group(group)) if open.len() > DEEPEST_NESTING => {
                let message = format!("brackets are nested more than {DEEPEST_NESTING} deep");
                return Err(error(group, message, "move the decision into a function"));
            }
            Some(TokenTree::Group(group)) => open.push(group.stream().into_iter()),
            Some(_) => {}
            None => drop(open.pop()),
        }
    }
    Ok(())
}

/// Gives a graph with no nodes or edges yet, and the tokens of both.
fn header(input: ParseStream) -> syn::Result<(Graph, Group, TokenStream)> {
    let mut runtime = TokenStream::new();
    while input.parse::<Option<Token![;]>>()?.is_none() {
        runtime.extend([input.parse::<TokenTree>()?]);
    }
    let attrs = input.call(Attribute::parse_outer)?;
    let vis: Visibility = input.parse()?;
    let keyword: Token![enum] =
        tokens::expect(input, Ident::new("graph", Span::call_site()), "`enum`", HEADER)?;
    let name: Ident = tokens::expect(input, keyword, "the graph's name", HEADER)?;
    if input.peek(Token![<]) {
        let help = "name concrete types; services can vary behind a `Box<dyn Trait>`";
        return Err(error(input.parse::<TokenTree>()?, "a graph cannot be generic", help));
    }
    let Some(list) = tokens::group(input, Delimiter::Parenthesis) else {
        let help = format!("write `{name}(state: MyState)`");
        return Err(error(&name, format!("`{name}` does not name its state"), help));
    };
    let (state, deps) = (|input: ParseStream| parameters(input, &list)).parse2(list.stream())?;
    let nodes = tokens::group(input, Delimiter::Brace)
        .ok_or_else(|| tokens::expected(input, &list, "the nodes in braces", HEADER))?;
    // Harmless, and a habit from other languages.
    input.parse::<Option<Token![;]>>()?;
    let graph = Graph {
        runtime,
        attrs,
        aliases: Vec::new(),
        vis,
        name,
        state,
        deps,
        nodes: Vec::new(),
        statements: Vec::new(),
        unparsed: Vec::new(),
        lacks_nodes: false,
        lacks_edges: false,
    };
    Ok((graph, nodes, input.parse()?))
}

fn parameters(input: ParseStream, list: &Group) -> syn::Result<(Parameter, Option<Parameter>)> {
    let state = parameter(input, list)?;
    let deps = (!input.is_empty()).then(|| parameter(input, list)).transpose()?;
    if !input.is_empty() {
        return Err(error(
            input.parse::<TokenStream>()?,
            "a graph takes its state and at most one more parameter",
            "put all the services in one struct",
        ));
    }
    if let Some(Parameter { name, .. }) = &deps
        && *name == state.name
        && name != "_"
    {
        return Err(error(name, format!("both parameters are called `{name}`"), "rename one"));
    }
    Ok((state, deps))
}

fn parameter(input: ParseStream, list: &Group) -> syn::Result<Parameter> {
    let help = "write `(state: MyState)` or `(state: MyState, tools: MyTools)`";
    let named = input.peek(syn::Ident) || input.peek(Token![_]);
    if !named || !input.peek2(Token![:]) || input.peek2(Token![::]) {
        return Err(tokens::expected(input, list, "`name: Type`", help));
    }
    let name = input.call(Ident::parse_any)?;
    let colon: Token![:] = input.parse()?;
    let ty: Type = tokens::expect(input, colon, "a type", help)?;
    if let Type::Reference(reference) = &ty
        && reference.lifetime.is_none()
    {
        let owned = crate::text::type_source(&reference.elem);
        let help = format!("write `{name}: {owned}`; expressions see it as a reference anyway");
        return Err(error(&ty, "the header names types, not references", help));
    }
    if !input.is_empty() {
        tokens::expect::<Token![,]>(input, ty.to_token_stream(), "`,`", help)?;
    }
    Ok(Parameter { name, ty })
}
