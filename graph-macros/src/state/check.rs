//! The rules that need more than one attribute to judge. rustc checks the types.

use std::collections::HashMap;

use syn::ext::IdentExt;

use super::model::{Reducer, Setter, State};
use crate::errors::Errors;

/// Methods of every update, which a setter of the same name would hide.
const RESERVED: [&str; 4] = ["then", "is_empty", "clone", "default"];

pub(super) fn state(state: &State, errors: &mut Errors) {
    borrows_nothing(state, errors);
    extremes_have_a_start(state, errors);
    setters_are_distinct(state, errors);
    stored_names_are_distinct(state, errors);
}

fn borrows_nothing(state: &State, errors: &mut Errors) {
    if let Some(lifetime) = state.generics.lifetimes().next() {
        let help = "a state outlives the process, so it owns its data: use `String` for `&str`";
        errors.add(lifetime, "a state cannot have a lifetime", help);
    }
}

fn extremes_have_a_start(state: &State, errors: &mut Errors) {
    for field in state.fields.iter().filter(|f| f.default.is_none() && !f.type_is("Option")) {
        if let Some((Reducer::Min | Reducer::Max, word)) = &field.reducer {
            let message = format!("`{word}` needs a value to start from");
            let help = format!(
                "make `{}` an `Option`, or add `#[default(value)]`; otherwise the type's default, \
                 such as 0, could beat every write",
                field.ident
            );
            errors.add(word, message, help);
        }
    }
}

fn setters_are_distinct(state: &State, errors: &mut Errors) {
    let generated: HashMap<_, _> = (state.fields.iter())
        .flat_map(|field| field.setters().into_iter().map(move |setter| (setter, field)))
        .filter(|((setter, _), _)| *setter != Setter::Write)
        .map(|((_, method), field)| (method.to_string(), &field.ident))
        .collect();
    for field in &state.fields {
        let name = field.ident.unraw().to_string();
        let owner = match generated.get(&name) {
            Some(other) => format!("is generated for `{other}`"),
            None if RESERVED.contains(&name.as_str()) => "every update has".into(),
            None => continue,
        };
        let message = format!("this field's setter clashes with the method `{name}` that {owner}");
        let help =
            format!("rename the field; `#[serde(rename = \"{name}\")]` keeps its stored name");
        errors.add(&field.ident, message, help);
    }
}

fn stored_names_are_distinct(state: &State, errors: &mut Errors) {
    let mut owners = HashMap::new();
    for field in &state.fields {
        for name in [&field.name].into_iter().chain(&field.aliases) {
            let owner = *owners.entry(name.value()).or_insert(&field.ident);
            // rustc reports a field that is declared twice.
            if *owner != field.ident {
                let message = format!(
                    "`{owner}` and `{}` are both stored as `{}`",
                    field.ident,
                    name.value()
                );
                errors.add(name, message, "give each field its own `rename` and `alias` names");
            }
        }
    }
    for name in &state.options.retired {
        if let Some(owner) = owners.get(&name.value()) {
            let message =
                format!("`{}` is retired, but `{owner}` is stored under it", name.value());
            let help = "give the field another name, or it would read the retired field's writes";
            errors.add(name, message, help);
        }
    }
}
