//! The user's code and comments as text, for messages, drawings and descriptions.

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};
use quote::ToTokens;
use syn::{Attribute, Expr, ExprLit, Lit, Meta};

/// The doc comment among `attrs`, without the space that follows each `///`.
pub(crate) fn docs(attrs: &[Attribute]) -> String {
    let lines: Vec<String> = attrs
        .iter()
        .filter_map(|attr| match &attr.meta {
            Meta::NameValue(pair) if pair.path.is_ident("doc") => match &pair.value {
                Expr::Lit(ExprLit { lit: Lit::Str(line), .. }) => Some(line.value()),
                _ => None,
            },
            _ => None,
        })
        .collect();
    let lines: Vec<&str> =
        lines.iter().map(|line| line.strip_prefix(' ').unwrap_or(line)).collect();
    lines.join("\n").trim().to_owned()
}

/// An expression or pattern on one line, spaced as people write it.
///
/// `to_string` spaces tokens differently in each compiler version and in rust-analyzer.
pub(crate) fn source(tokens: impl ToTokens) -> String {
    render(tokens.into_token_stream(), false)
}

/// Like [`source`], for a type: `<` and `>` are always brackets.
pub(crate) fn type_source(tokens: impl ToTokens) -> String {
    render(tokens.into_token_stream(), true)
}

fn render(tokens: TokenStream, is_type: bool) -> String {
    let mut text = String::new();
    // Whether the last token ended a value, and whether it wants a space after it.
    let (mut after_value, mut spaced) = (false, false);
    let mut open_angles = 0_usize;
    let mut in_closure_head = false;
    let mut tokens = tokens.into_iter().peekable();
    while let Some(token) = tokens.next() {
        let (piece, space_before, space_after, ends_value) = match token {
            TokenTree::Group(group) => {
                let inner = render(group.stream(), is_type || open_angles > 0);
                match group.delimiter() {
                    Delimiter::Parenthesis => (format!("({inner})"), !after_value, true, true),
                    Delimiter::Bracket => (format!("[{inner}]"), !after_value, true, true),
                    Delimiter::Brace => (format!("{{ {inner} }}"), true, true, true),
                    Delimiter::None => (inner, true, true, true),
                }
            }
            TokenTree::Punct(mut punct) => {
                let is_type = is_type || open_angles > 0;
                let mut operator = punct.to_string();
                while punct.spacing() == Spacing::Joint
                    && let Some(TokenTree::Punct(next)) = tokens.peek()
                    && is_operator(&format!("{operator}{next}"), is_type)
                {
                    punct = next.clone();
                    operator.push(punct.as_char());
                    tokens.next();
                }
                let (before, after, ends_value) = match operator.as_str() {
                    "<" if is_type || text.ends_with("::") => {
                        open_angles += 1;
                        (!after_value, false, false)
                    }
                    ">" if is_type => {
                        open_angles = open_angles.saturating_sub(1);
                        (false, true, true)
                    }
                    "|" if in_closure_head || !after_value => {
                        in_closure_head = !in_closure_head;
                        (in_closure_head, !in_closure_head, false)
                    }
                    "." | "::" | ".." | "..=" => (!after_value, false, false),
                    "," | ";" | ":" => (false, true, false),
                    "?" => (false, true, true),
                    "!" if after_value => (false, false, false),
                    "'" => (true, false, false),
                    "!" | "&" | "*" | "-" if !after_value => (true, false, false),
                    _ => (true, true, false),
                };
                (operator, before, after, ends_value)
            }
            word => {
                let word = word.to_string();
                let is_keyword = ["if", "in", "match", "mut", "let", "as", "move", "dyn"]
                    .contains(&word.as_str());
                (word, true, true, !is_keyword)
            }
        };
        if spaced && space_before {
            text.push(' ');
        }
        text.push_str(&piece);
        (spaced, after_value) = (space_after, ends_value);
    }
    text
}

fn is_operator(text: &str, is_type: bool) -> bool {
    matches!(text, "::" | "->")
        || !is_type
            && ["==", "!=", "<=", ">=", "&&", "||", "..", "..=", "=>", "<<", ">>"].contains(&text)
}

#[cfg(test)]
mod tests {
    use proc_macro2::TokenStream;

    #[test]
    fn tidy_code_reads_as_it_was_written() {
        let tokens = |code: &str| code.parse::<TokenStream>().unwrap();
        for code in [
            "!state.approved && state.score >= -8",
            "Route::Review | Route::Edit { count, .. } if *count < 3",
            "state.items.iter().any(|item| matches!(item[0], 1..=3))",
            "text.parse::<Vec<u8>>()? > limit(&state, 2)",
        ] {
            assert_eq!(super::source(tokens(code)), code);
        }
        for code in ["Option<Vec<(u8, String)>>", "std::borrow::Cow<'static, [u8; 4]>"] {
            assert_eq!(super::type_source(tokens(code)), code);
        }
    }
}
