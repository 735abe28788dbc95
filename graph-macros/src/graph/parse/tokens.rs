//! Small parsers whose errors point at a token, never at the whole macro, and carry a help line.

use std::fmt::Display;

use proc_macro2::{Delimiter, Group, Ident, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{
    Expr, LitStr, Token,
    ext::IdentExt,
    parse::{Parse, ParseStream, Parser},
    visit_mut::{self, VisitMut},
};

use crate::errors::error;

/// "expected `what`", on the next token, or on `previous` at the end of the input.
pub(super) fn expected(
    input: ParseStream,
    previous: impl ToTokens,
    what: &str,
    help: impl Display,
) -> syn::Error {
    match input.cursor().token_tree() {
        Some((TokenTree::Group(group), _)) => error(group, format!("expected {what}"), help),
        Some((token, _)) => error(&token, format!("expected {what}, found `{token}`"), help),
        None => error(previous, format!("expected {what}"), help),
    }
}

pub(super) fn expect<T: Parse>(
    input: ParseStream,
    previous: impl ToTokens,
    what: &str,
    help: impl Display,
) -> syn::Result<T> {
    expect_with(input, T::parse, previous, what, help)
}

pub(super) fn expect_with<T>(
    input: ParseStream,
    parse: fn(ParseStream) -> syn::Result<T>,
    previous: impl ToTokens,
    what: &str,
    help: impl Display,
) -> syn::Result<T> {
    let start = input.fork();
    parse(input).map_err(|cause| {
        if input.cursor() == start.cursor() {
            expected(&start, previous, what, help)
        } else if input.is_empty() {
            error(previous, format!("expected {what} after this"), help)
        } else {
            with_help(cause, help)
        }
    })
}

/// Gives one of syn's own errors a help line. Ours have theirs.
pub(super) fn with_help(cause: syn::Error, help: impl Display) -> syn::Error {
    if cause.to_string().contains("\nhelp: ") {
        return cause;
    }
    syn::Error::new(cause.span(), format!("{cause}\n\nhelp: {help}"))
}

/// Takes the next token if it is a group with this delimiter.
pub(super) fn group(input: ParseStream, delimiter: Delimiter) -> Option<Group> {
    match input.cursor().token_tree()? {
        (TokenTree::Group(group), _) if group.delimiter() == delimiter => {
            input.parse::<TokenTree>().ok().map(|_| group)
        }
        _ => None,
    }
}

/// Parses all that `group` holds.
pub(super) fn within<T>(
    group: &Group,
    parse: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    parse.parse2(group.stream())
}

/// A node's name. Keywords pass, so that a node called `loop` is refused once, where it is declared.
pub(super) fn name(input: ParseStream, previous: impl ToTokens, help: &str) -> syn::Result<Ident> {
    if input.peek(LitStr) {
        let quoted: LitStr = input.parse()?;
        let help = format!("remove the quotes: `{}`", quoted.value().escape_debug());
        return Err(error(quoted, "a node's name is not a string", help));
    }
    if input.peek(Token![_]) {
        return Err(expected(input, previous, "a node", help));
    }
    expect_with(input, Ident::parse_any, previous, "a node", help)
}

/// Splits at each token for which `is_separator` holds, which stays at the end of its piece.
pub(super) fn split(
    tokens: TokenStream,
    mut is_separator: impl FnMut(char) -> bool,
) -> Vec<TokenStream> {
    let tokens: Vec<_> = tokens.into_iter().collect();
    tokens
        .split_inclusive(
            |token| matches!(token, TokenTree::Punct(punct) if is_separator(punct.as_char())),
        )
        .map(|piece| piece.iter().cloned().collect())
        .collect()
}

/// Puts a name after each `.` and `::` that lacks one, so that an editor can complete it.
pub(super) fn finish_paths(tokens: TokenStream) -> TokenStream {
    let (mut output, mut operator) = (Vec::new(), String::new());
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let span = token.span();
        output.push(match token {
            TokenTree::Group(group) => {
                let mut finished = Group::new(group.delimiter(), finish_paths(group.stream()));
                finished.set_span(span);
                finished.into()
            }
            other => other,
        });
        let Some(TokenTree::Punct(punct)) = output.last() else { continue };
        operator.push(punct.as_char());
        let is_joint = punct.spacing() == Spacing::Joint;
        let goes_on = match tokens.peek() {
            Some(TokenTree::Punct(next)) => ".:<".contains(next.as_char()),
            Some(TokenTree::Group(_)) | None => false,
            Some(_) => true,
        };
        if !goes_on && (operator == "." || operator == "::") {
            output.push(Ident::new("unfinished", span).into());
        }
        if !is_joint {
            operator.clear();
        }
    }
    output.into_iter().collect()
}

/// Refuses a `return` or `?` that would leave `expr`.
///
/// This is for the message. One hidden in a macro is caught by the type of the generated closure.
pub(super) fn contained(mut expr: Expr) -> syn::Result<Box<Expr>> {
    let mut exits = EarlyExit(None);
    exits.visit_expr_mut(&mut expr);
    exits.0.map_or(Ok(Box::new(expr)), Err)
}

struct EarlyExit(Option<syn::Error>);

impl VisitMut for EarlyExit {
    fn visit_expr_mut(&mut self, expr: &mut Expr) {
        let found = match expr {
            Expr::Closure(_) | Expr::Async(_) => return,
            Expr::Return(exit) => error(
                exit.return_token,
                "`return` cannot leave an expression in a graph",
                "move the code into a function, and call it here",
            ),
            Expr::Try(exit) => error(
                exit.question_token,
                "`?` cannot leave an expression in a graph",
                "do what can fail in a node, and read its result from the state",
            ),
            Expr::Await(wait) => error(
                wait.await_token,
                "an expression in a graph cannot wait",
                "await it in a node, and read its result from the state",
            ),
            _ => return visit_mut::visit_expr_mut(self, expr),
        };
        self.0.get_or_insert(found);
    }

    fn visit_item_mut(&mut self, _: &mut syn::Item) {}
}
