//! Says why an update does not fit today's state.

use std::fmt::Display;

use super::Schema;
use crate::state::Field;

/// A name from outside is cut to this many characters before it is compared or shown.
const LONGEST_NAME: usize = 100;
/// Past this many, a list of names is noise.
const MOST_LISTED: usize = 12;

pub(super) fn unknown_field<V: Schema>(name: &str) -> String {
    format!("`{}` has no field `{}`{}", V::NAME, shown(name), hint(name, V::FIELDS))
}

pub(super) fn unknown_stored_field<V: Schema>(name: &str) -> String {
    let (unknown, name) = (unknown_field::<V>(name), shown(name));
    format!(
        "{unknown} If it was renamed, put `#[serde(alias = \"{name}\")]` on the new field; \
         if it was removed, write `#[state(retired({name}))]`"
    )
}

pub(super) fn changed_reducer(field: &Field, stored: &str) -> String {
    let today = field.reducer.map_or("no reducer".into(), |name| format!("the reducer `{name}`"));
    let (name, stored) = (field.name, shown(stored));
    let attribute = stored.replacen("with:", "with = ", 1);
    format!(
        "field `{name}` was written with `{stored}`, but now has {today}. To replay such writes \
         as they ran, put `#[former_reducer({attribute})]` on the field"
    )
}

pub(super) fn unfit_value(field: &Field, error: &dyn Display) -> String {
    format!("field `{}` takes `{}`: {error}", field.name, field.type_name)
}

fn shown(name: &str) -> String {
    name.chars().take(LONGEST_NAME).collect::<String>().escape_debug().to_string()
}

/// The rest of a sentence about an unknown name.
fn hint(name: &str, fields: &[Field]) -> String {
    let letters = |name: &str| -> Vec<char> {
        name.chars().take(LONGEST_NAME).flat_map(char::to_lowercase).collect()
    };
    let name = letters(name);
    let closest = fields.iter().map(|field| (edits(&name, &letters(field.name)), field.name)).min();
    match closest {
        None => ".".into(),
        Some((edits, closest)) if edits <= name.len().div_ceil(3) => {
            format!("; did you mean `{closest}`?")
        }
        Some(_) => {
            let listed: Vec<_> = fields.iter().take(MOST_LISTED).map(|field| field.name).collect();
            let more = if fields.len() > MOST_LISTED { " and more" } else { "" };
            format!("; its fields are `{}`{more}.", listed.join("`, `"))
        }
    }
}

/// Levenshtein distance.
fn edits(from: &[char], to: &[char]) -> usize {
    let mut row: Vec<usize> = (0..=to.len()).collect();
    for (done, old) in from.iter().enumerate() {
        let mut diagonal = std::mem::replace(&mut row[0], done + 1);
        for (column, new) in to.iter().enumerate() {
            let best =
                (diagonal + usize::from(old != new)).min(row[column].min(row[column + 1]) + 1);
            diagonal = std::mem::replace(&mut row[column + 1], best);
        }
    }
    row[to.len()]
}
