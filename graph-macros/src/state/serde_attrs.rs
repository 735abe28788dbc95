//! Reads `#[serde(..)]`. A field is stored apart from its struct, so serde's derive cannot do it.

use syn::{Attribute, ExprPath, LitStr, Meta, Token, parse_quote_spanned, punctuated::Punctuated};

use super::model::{Field, string_literal};
use crate::{
    errors::{Errors, error},
    suggest::did_you_mean,
    text,
};

/// Turns a snake_case name into another case.
type Case = fn(&str) -> String;

const CASES: [(&str, Case); 8] = [
    ("lowercase", str::to_owned),
    ("UPPERCASE", str::to_ascii_uppercase),
    ("PascalCase", pascal_case),
    ("camelCase", |name| recase_first(&pascal_case(name), char::to_ascii_lowercase)),
    ("snake_case", str::to_owned),
    ("SCREAMING_SNAKE_CASE", str::to_ascii_uppercase),
    ("kebab-case", |name| name.replace('_', "-")),
    ("SCREAMING-KEBAB-CASE", |name| name.to_ascii_uppercase().replace('_', "-")),
];

fn pascal_case(name: &str) -> String {
    name.split('_').map(|word| recase_first(word, char::to_ascii_uppercase)).collect()
}

fn recase_first(word: &str, recase: fn(&char) -> char) -> String {
    word.chars().take(1).map(|first| recase(&first)).chain(word.chars().skip(1)).collect()
}

/// The attributes on the struct.
#[derive(Default)]
pub(super) struct Container {
    rename_all: Option<Case>,
    pub(super) deny_unknown_fields: bool,
}

impl Container {
    pub(super) fn parse(attrs: &[Attribute], errors: &mut Errors) -> Self {
        let mut container = Self::default();
        for_each(attrs, errors, |key, meta| {
            match key {
                "rename_all" => container.rename_all = Some(case(&string(meta)?)?),
                "deny_unknown_fields" => container.deny_unknown_fields = true,
                "default" => bare_default(meta)?,
                // The struct's name is not stored, and the runtime brings its own serde.
                "rename" | "crate" => {}
                _ => return Err(unsupported(key, meta, &["rename_all", "deny_unknown_fields"])),
            }
            Ok(())
        });
        container
    }

    pub(super) fn renamed(&self, name: LitStr) -> LitStr {
        match self.rename_all {
            Some(case) => LitStr::new(&case(&name.value()), name.span()),
            None => name,
        }
    }
}

/// Records the attributes on a field.
pub(super) fn apply(attrs: &[Attribute], field: &mut Field, errors: &mut Errors) {
    for_each(attrs, errors, |key, meta| {
        match key {
            "rename" => field.name = string(meta)?,
            "alias" => field.aliases.push(string(meta)?),
            "default" => bare_default(meta)?,
            "serialize_with" => field.serialize_with = Some(string(meta)?.parse()?),
            "deserialize_with" => field.deserialize_with = Some(string(meta)?.parse()?),
            "with" => {
                let text = string(meta)?;
                let (module, span): (ExprPath, _) = (text.parse()?, text.span());
                field.serialize_with = Some(parse_quote_spanned!(span=> #module::serialize));
                field.deserialize_with = Some(parse_quote_spanned!(span=> #module::deserialize));
            }
            "skip" | "skip_serializing" | "skip_deserializing" | "skip_serializing_if" => {
                let message =
                    format!("`{key}` would lose `{}` when a thread is loaded", field.ident);
                let help = "remove it; what must not be stored belongs in the graph's services";
                return Err(error(meta, message, help));
            }
            "flatten" => {
                let message =
                    format!("`flatten` would lose the name that `{}` is stored under", field.ident);
                return Err(error(
                    meta,
                    message,
                    "remove it, or move the inner fields into the state",
                ));
            }
            _ => {
                let known = ["rename", "alias", "with", "serialize_with", "deserialize_with"];
                return Err(unsupported(key, meta, &known));
            }
        }
        Ok(())
    });
}

fn for_each(
    attrs: &[Attribute],
    errors: &mut Errors,
    mut read: impl FnMut(&str, &Meta) -> syn::Result<()>,
) {
    for attr in attrs.iter().filter(|attr| attr.path().is_ident("serde")) {
        let metas = attr.parse_args_with(Punctuated::<Meta, Token![,]>::parse_terminated);
        for meta in errors.ok(metas).into_iter().flatten() {
            errors.ok(read(&text::source(meta.path()), &meta));
        }
    }
}

fn string(meta: &Meta) -> syn::Result<LitStr> {
    if let Meta::NameValue(pair) = meta
        && let Some(text) = string_literal(&pair.value)
    {
        return Ok(text.clone());
    }
    let key = text::source(meta.path());
    let help = format!("write `{key} = \"..\"`; a state must read back what it wrote");
    Err(error(meta, format!("`{key}` takes one string in a state"), help))
}

fn case(name: &LitStr) -> syn::Result<Case> {
    let written = name.value();
    let found = CASES.into_iter().find(|(name, _)| *name == written);
    found.map(|(_, case)| case).ok_or_else(|| {
        let help = did_you_mean(&written, &CASES.map(|(name, _)| name), "cases");
        error(name, format!("serde has no case `{written}`"), help)
    })
}

/// A missing field always gets its first value, so a bare `default` asks for nothing new.
fn bare_default(meta: &Meta) -> syn::Result<()> {
    let help = "put `#[default(value)]` on the field; it also fills a field that is missing";
    let message = "serde's `default = ..` would be a second first value";
    meta.require_path_only().map(drop).map_err(|_| error(meta, message, help))
}

fn unsupported(key: &str, meta: &Meta, known: &[&str]) -> syn::Error {
    let help = did_you_mean(key, known, "serde attributes that work here");
    error(meta.path(), format!("a state does not take serde's `{key}` here"), help)
}
