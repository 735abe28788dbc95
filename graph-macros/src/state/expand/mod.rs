//! Writes the code: the traits of the struct, the update type, and the schema that both run on.

mod reducers;
mod schema;
mod traits;
mod update;

use proc_macro2::TokenStream;
use quote::{format_ident, quote};
use syn::{Generics, Ident, parse_quote};

use super::{
    generated,
    model::{Field, State, string_literal},
};

/// If the state is not `valid`, every item is still there, but with no body that could add errors.
pub(super) fn state(state: &State, valid: bool) -> TokenStream {
    let cx = Expansion::new(state, valid);
    [traits::expand(&cx), update::expand(&cx), schema::expand(&cx)].into_iter().collect()
}

/// What every part of the output needs to know.
struct Expansion<'a> {
    state: &'a State,
    valid: bool,
    /// The runtime's module for generated code.
    support: TokenStream,
    /// The struct's generics, with the bounds that a state needs.
    generics: Generics,
    update: Ident,
    /// The enum that implements `Schema`.
    value: Ident,
}

impl<'a> Expansion<'a> {
    fn new(state: &'a State, valid: bool) -> Self {
        let runtime = &state.options.runtime;
        let support = quote!(#runtime::__private::state);
        let mut generics = state.generics.clone();
        let bounds = &mut generics.make_where_clause().predicates;
        for ident in state.generics.type_params().map(|param| &param.ident) {
            bounds.push(parse_quote!(#ident: #support::Storable));
        }
        for lifetime in state.generics.lifetimes().map(|param| &param.lifetime) {
            bounds.push(parse_quote!(#lifetime: 'static));
        }
        let span = generated(state.ident.span());
        let update = format_ident!("{}Update", state.ident, span = span);
        let value = format_ident!("__{}Value", state.ident, span = span);
        Self { state, valid, support, generics, update, value }
    }

    /// One of the three types, with its generic arguments.
    fn ty(&self, ident: &Ident) -> TokenStream {
        let (_, arguments, _) = self.generics.split_for_impl();
        quote!(#ident #arguments)
    }

    /// `impl Trait for Type where ..`, for one of the three types.
    fn implement(&self, name: TokenStream, ident: &Ident) -> TokenStream {
        let (parameters, arguments, _) = self.generics.split_for_impl();
        let bounds = self.generics.where_clause.iter().flat_map(|clause| &clause.predicates);
        quote!(#[automatically_derived] impl #parameters #name for #ident #arguments where #(#bounds,)*)
    }

    /// [`Self::implement`] for a trait that needs `Send` and `Sync`.
    ///
    /// A field that lacks them is reported on its type. Under `for<..>`, the bound keeps rustc from
    /// saying so again for each impl.
    fn implement_shared(&self, name: TokenStream, ident: &Ident) -> TokenStream {
        let (head, update) = (self.implement(name, ident), self.ty(&self.update));
        let shared = quote!(::core::marker::Send + ::core::marker::Sync);
        let state = self.ty(&self.state.ident);
        quote!(#head for<'__any> #state: #shared, for<'__any> #update: #shared)
    }

    /// A function's body that depends on the fields being right.
    fn body(&self, body: TokenStream) -> TokenStream {
        let support = &self.support;
        if self.valid { body } else { quote!(#support::no_such_field()) }
    }

    /// Each field with its position and its variant of the value enum.
    fn fields(&self) -> impl Iterator<Item = (usize, Ident, &'a Field)> {
        let fields = self.state.fields.iter().enumerate();
        fields.map(|(position, field)| (position, format_ident!("F{position}"), field))
    }

    /// `<Type as Trait>`, for a trait of the runtime. rustc reports a misfit on the field's type.
    fn through(&self, field: &Field, name: TokenStream) -> TokenStream {
        let (ty, support) = (&field.ty, &self.support);
        quote!(<#ty as #support::#name>)
    }

    /// The function that clones the field.
    fn copy(&self, field: &Field) -> TokenStream {
        self.unless_custom(field, quote!(copy), quote!(::core::clone::Clone::clone))
    }

    /// The function that makes a reference to the field fit for `&dyn Debug`.
    fn debug(&self, field: &Field) -> TokenStream {
        self.unless_custom(field, quote!(debug), quote!(::core::convert::identity))
    }

    /// A field with serde functions of its own need not be `Stored`.
    fn unless_custom(&self, field: &Field, method: TokenStream, plain: TokenStream) -> TokenStream {
        let stored = self.through(field, quote!(Stored));
        let is_custom = field.serialize_with.is_some() || field.deserialize_with.is_some();
        if is_custom { plain } else { quote!(#stored::#method) }
    }

    fn first_value(&self, field: &Field) -> TokenStream {
        match &field.default {
            Some(text) if string_literal(text).is_some() => {
                quote!(::core::convert::From::from(#text))
            }
            // With the type spelled out, a misfit reads the same at each use and is reported once.
            Some(value) => {
                let ty = &field.ty;
                quote!({ let __first: #ty = #value; __first })
            }
            None => {
                let ty = self.through(field, quote!(FirstValue));
                quote!(#ty::first())
            }
        }
    }
}
