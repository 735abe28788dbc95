//! Reads the struct and its fields' attributes.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{ToTokens, quote};
use syn::{
    Attribute, Data, DeriveInput, Expr, Fields, Ident, LitStr, Meta, Token, ext::IdentExt,
    parse::ParseStream, parse_quote, spanned::Spanned,
};

use super::{
    model::{Field, Reducer, State, name_of},
    options::Options,
    serde_attrs::{self, Container},
};
use crate::{
    errors::{Errors, error},
    suggest::{closest, did_you_mean},
    text,
};

const FIELD_ATTRIBUTES: [&str; 4] = ["reducer", "former_reducer", "default", "reset"];
const REDUCER_HELP: &str = "write one of `append`, `sum`, `min`, `max`, `union`, `merge`, \
                            `upsert` or `with = function`, as in `#[reducer(append)]`";

pub(super) fn not_a_struct(tokens: impl ToTokens) -> syn::Error {
    let help = "write `struct Name { field: Type }`; updates and checkpoints go by field names";
    error(tokens, "a state must be a struct with named fields", help)
}

pub(super) fn state(item: TokenStream, errors: &mut Errors) -> Option<State> {
    let written: DeriveInput = errors.ok(syn::parse2(item.clone()))?;
    let input: DeriveInput = errors.ok(syn::parse2(spell_out_self(item, &written)))?;
    let options = input.attrs.iter().find(|attr| attr.path().is_ident("__state"));
    let options = options.and_then(|attr| attr.parse_args().ok()).unwrap_or_default();
    let options = Options::parse(options, errors);
    for attr in &input.attrs {
        if let Some(name) = field_attribute(attr) {
            let message = format!("`#[{name}]` belongs on a field");
            errors.add(attr, message, "move it to each field that it is meant for");
        }
    }
    let container = Container::parse(&input.attrs, errors);
    let fields = named_fields(input.data, &input.ident, errors);
    Some(State {
        fields: fields.into_iter().filter_map(|item| field(item, &container, errors)).collect(),
        options,
        vis: input.vis,
        ident: input.ident,
        generics: input.generics,
        deny_unknown_fields: container.deny_unknown_fields,
    })
}

/// The fields' types and paths are copied into other types, where `Self` would mean those.
fn spell_out_self(tokens: TokenStream, input: &DeriveInput) -> TokenStream {
    let spell_out = |token| match token {
        TokenTree::Ident(word) if word == "Self" => {
            let mut name = input.ident.clone();
            name.set_span(word.span());
            let (_, arguments, _) = input.generics.split_for_impl();
            let arguments = arguments.as_turbofish();
            quote!(#name #arguments)
        }
        TokenTree::Group(old) => {
            let mut new = Group::new(old.delimiter(), spell_out_self(old.stream(), input));
            new.set_span(old.span());
            new.into_token_stream()
        }
        other => other.into(),
    };
    tokens.into_iter().map(spell_out).collect()
}

fn named_fields(data: Data, name: &Ident, errors: &mut Errors) -> Vec<syn::Field> {
    errors.push(match data {
        Data::Struct(data) => match data.fields {
            Fields::Named(fields) => return fields.named.into_iter().collect(),
            Fields::Unnamed(fields) => not_a_struct(fields),
            Fields::Unit => not_a_struct(name),
        },
        Data::Enum(data) => not_a_struct(data.enum_token),
        Data::Union(data) => not_a_struct(data.union_token),
    });
    Vec::new()
}

fn field_attribute(attr: &Attribute) -> Option<&'static str> {
    FIELD_ATTRIBUTES.into_iter().find(|name| attr.path().is_ident(name))
}

fn field(input: syn::Field, container: &Container, errors: &mut Errors) -> Option<Field> {
    let ident = input.ident?;
    let mut field = Field {
        name: container.renamed(name_of(&ident)),
        ident,
        vis: input.vis,
        ty: input.ty,
        docs: text::docs(&input.attrs),
        aliases: Vec::new(),
        serialize_with: None,
        deserialize_with: None,
        reducer: None,
        former_reducers: Vec::new(),
        default: None,
        reset: false,
    };
    let mut seen = Vec::new();
    for attr in &input.attrs {
        let Some(name) = field_attribute(attr) else { continue };
        if seen.contains(&name) && name != "former_reducer" {
            let message = format!("`{}` has more than one `#[{name}]`", field.ident);
            errors.add(attr, message, "keep one of them");
            continue;
        }
        seen.push(name);
        match name {
            "reducer" => {
                let invalid = || (Reducer::Invalid, Ident::new(name, attr.span()));
                field.reducer = Some(errors.ok(reducer(attr)).unwrap_or_else(invalid));
            }
            "former_reducer" => field.former_reducers.extend(errors.ok(reducer(attr))),
            "default" => field.default = Some(errors.ok(default(attr)).unwrap_or(parse_quote!(()))),
            _ => field.reset = errors.ok(reset(attr)).is_some(),
        }
    }
    serde_attrs::apply(&input.attrs, &mut field, errors);
    Some(field)
}

fn reducer(attr: &Attribute) -> syn::Result<(Reducer, Ident)> {
    match &attr.meta {
        Meta::List(list) if !list.tokens.is_empty() => {
            list.parse_args_with(|input: ParseStream| {
                let reducer = one_reducer(input)?;
                input.parse::<Option<Token![,]>>()?;
                let extra: TokenStream = input.parse()?;
                if extra.is_empty() {
                    return Ok(reducer);
                }
                let help = "keep one, or combine them in your own `with = function`";
                Err(error(extra, "a field has only one reducer", help))
            })
        }
        Meta::NameValue(_) => Err(error(attr, "the reducer goes in parentheses", REDUCER_HELP)),
        _ => Err(error(attr, "the reducer's name is missing", REDUCER_HELP)),
    }
}

fn one_reducer(input: ParseStream) -> syn::Result<(Reducer, Ident)> {
    let names = Reducer::BUILT_IN.map(|(name, _)| name);
    if let Ok(quoted) = input.fork().parse::<LitStr>() {
        let help = match closest(&quoted.value(), &names) {
            Some(name) => format!("write `#[reducer({name})]`"),
            None => REDUCER_HELP.into(),
        };
        return Err(error(quoted, "a reducer's name takes no quotes", help));
    }
    let all: TokenStream = input.fork().parse()?;
    let word = input.call(Ident::parse_any);
    let word = word.map_err(|_| error(&all, "expected the name of a reducer", REDUCER_HELP))?;
    if word == "with" {
        let help = "write `with = name`, without quotes, for a `fn name(current: &mut T, new: T)`";
        let function = input.parse::<Token![=]>().and_then(|_| input.parse());
        let function = function.map_err(|_| error(all, "`with` takes a function's path", help))?;
        return Ok((Reducer::With(function), word));
    }
    if let Some((_, reducer)) = Reducer::BUILT_IN.into_iter().find(|(name, _)| word == name) {
        return Ok((reducer, word));
    }
    let written = text::source(&all);
    let mut help = did_you_mean(&written, &names, "reducers");
    if closest(&written, &names).is_none() {
        help += &format!("; for a function of your own, write `with = {written}`");
    }
    Err(error(all, format!("there is no reducer `{written}`"), help))
}

fn default(attr: &Attribute) -> syn::Result<Expr> {
    let help = "write `#[default(value)]`; without it, a field starts from its type's `Default`";
    attr.parse_args().map_err(|_| error(attr, "`#[default]` takes one expression", help))
}

fn reset(attr: &Attribute) -> syn::Result<()> {
    let help = "write `#[reset]`, and give the value to go back to in `#[default(value)]`";
    let bare = attr.meta.require_path_only();
    bare.map(drop).map_err(|_| error(attr, "`#[reset]` takes no arguments", help))
}
