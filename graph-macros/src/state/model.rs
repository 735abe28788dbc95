//! A state, as read from the user's struct.

use quote::format_ident;
use syn::{Expr, ExprLit, ExprPath, Generics, Ident, Lit, LitStr, Type, Visibility, ext::IdentExt};

use super::options::Options;
use crate::text;

pub(super) struct State {
    pub(super) options: Options,
    pub(super) vis: Visibility,
    pub(super) ident: Ident,
    pub(super) generics: Generics,
    pub(super) deny_unknown_fields: bool,
    pub(super) fields: Vec<Field>,
}

pub(super) struct Field {
    pub(super) vis: Visibility,
    pub(super) ident: Ident,
    pub(super) ty: Type,
    pub(super) docs: String,
    /// The name in checkpoints and JSON.
    pub(super) name: LitStr,
    pub(super) aliases: Vec<LitStr>,
    pub(super) serialize_with: Option<ExprPath>,
    pub(super) deserialize_with: Option<ExprPath>,
    /// The reducer, and the word that names it.
    pub(super) reducer: Option<(Reducer, Ident)>,
    /// Reducers that only stored writes still use.
    pub(super) former_reducers: Vec<(Reducer, Ident)>,
    pub(super) default: Option<Expr>,
    pub(super) reset: bool,
}

#[derive(Clone)]
pub(super) enum Reducer {
    Append,
    Sum,
    Min,
    Max,
    Union,
    Merge,
    Upsert,
    With(ExprPath),
    /// A mistake that has been reported. The field gets every setter that it may have been meant to.
    Invalid,
}

impl Reducer {
    pub(super) const BUILT_IN: [(&str, Self); 7] = [
        ("append", Self::Append),
        ("sum", Self::Sum),
        ("min", Self::Min),
        ("max", Self::Max),
        ("union", Self::Union),
        ("merge", Self::Merge),
        ("upsert", Self::Upsert),
    ];

    /// The name in checkpoints, given the word that names the reducer in the attribute.
    pub(super) fn stored_name(&self, word: &Ident) -> String {
        match self {
            Self::With(function) => format!("with:{}", text::source(function)),
            _ => word.to_string(),
        }
    }
}

/// What a method of the update type does to its field.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Setter {
    Write,
    Replace,
    Remove,
}

impl Field {
    /// The field's methods on the update type.
    pub(super) fn setters(&self) -> Vec<(Setter, Ident)> {
        let prefixed = |prefix| format_ident!("{prefix}_{}", self.ident, span = self.ident.span());
        let mut setters = vec![(Setter::Write, self.ident.clone())];
        if let Some((reducer, _)) = &self.reducer {
            setters.push((Setter::Replace, prefixed("replace")));
            if matches!(reducer, Reducer::Upsert | Reducer::Invalid) {
                setters.push((Setter::Remove, prefixed("remove")));
            }
        }
        setters
    }

    /// Whether the type is written as `name`, with any path before it and any arguments after.
    pub(super) fn type_is(&self, name: &str) -> bool {
        let mut ty = &self.ty;
        // A type that came through `macro_rules!` is in an invisible group.
        while let Type::Group(group) = ty {
            ty = &group.elem;
        }
        matches!(ty, Type::Path(ty) if ty.path.segments.last().is_some_and(|last| last.ident == name))
    }
}

/// An identifier as text, without `r#`.
pub(super) fn name_of(ident: &Ident) -> LitStr {
    LitStr::new(&ident.unraw().to_string(), ident.span())
}

/// The literal that `expr` is, also when it came through `macro_rules!`.
pub(super) fn string_literal(expr: &Expr) -> Option<&LitStr> {
    match expr {
        Expr::Group(group) => string_literal(&group.expr),
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Some(text),
        _ => None,
    }
}
