//! What `#[state(..)]` takes between its parentheses.

use proc_macro2::TokenStream;
use syn::{
    Ident, LitStr, Path, Token,
    ext::IdentExt,
    parenthesized,
    parse::{ParseStream, Parser},
    parse_quote,
};

use super::model::name_of;
use crate::{
    errors::{Errors, error},
    suggest::did_you_mean,
};

pub(super) struct Options {
    /// The path of `graph-runtime`.
    pub(super) runtime: Path,
    /// The stored names of removed fields.
    pub(super) retired: Vec<LitStr>,
}

impl Options {
    pub(super) fn parse(tokens: TokenStream, errors: &mut Errors) -> Self {
        let mut options = Self { runtime: parse_quote!(::graph_runtime), retired: Vec::new() };
        let parser = |input: ParseStream| {
            while !input.is_empty() {
                options.parse_one(input)?;
                if !input.is_empty() {
                    input.parse::<Token![,]>()?;
                }
            }
            Ok(())
        };
        errors.ok(parser.parse2(tokens));
        options
    }

    fn parse_one(&mut self, input: ParseStream) -> syn::Result<()> {
        let key = input.call(Ident::parse_any)?;
        match key.to_string().as_str() {
            "crate" => {
                let path = input.parse::<Token![=]>().and_then(|_| Path::parse_mod_style(input));
                let help = "write `crate = path::to::graph_runtime`, without quotes";
                self.runtime = path.map_err(|_| error(&key, "`crate` takes a path", help))?;
            }
            "retired" => {
                let help = "write `retired(old_field, \"other-old-field\")`";
                let names = retired_names(input);
                self.retired.extend(names.map_err(|_| error(&key, "`retired` takes names", help))?);
            }
            unknown => {
                let help = did_you_mean(unknown, &["crate", "retired"], "options");
                return Err(error(&key, format!("`#[state]` has no option `{unknown}`"), help));
            }
        }
        Ok(())
    }
}

fn retired_names(input: ParseStream) -> syn::Result<Vec<LitStr>> {
    let names;
    parenthesized!(names in input);
    let name = |input: ParseStream| {
        if input.peek(LitStr) { input.parse() } else { Ok(name_of(&input.call(Ident::parse_any)?)) }
    };
    Ok(names.parse_terminated(name, Token![,])?.into_iter().collect())
}
