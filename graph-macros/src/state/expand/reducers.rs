//! The calls to each field's reducer.

use proc_macro2::TokenStream;
use quote::{quote, quote_spanned};
use syn::Ident;

use super::{
    Expansion, generated,
    schema::{by_position, by_variant},
};
use crate::state::model::{Field, Reducer};

pub(super) fn expand(cx: &Expansion) -> TokenStream {
    let support = &cx.support;
    let reduce = by_variant(cx, quote!(__value), |_, _, field| reduce(cx, field));
    let rewind = by_variant(cx, quote!(ref __value), |_, _, field| {
        rewind(cx, field).map_or(quote!(false), |rewind| quote!({ #rewind; true }))
    });
    let remove = by_position(cx, |_, field| {
        let Some((Reducer::Upsert, word)) = &field.reducer else { return None };
        let (list, ident, id) = (cx.through(field, "Upsert"), &field.ident, id_of_item(word));
        Some(quote!(#list::remove(&mut __state.#ident, __id, #id)))
    });
    quote! {
        fn reduce(self, __state: &mut Self::State, __lookup: #support::Lookup<'_>) -> #support::Reduced {
            match self #reduce
        }

        fn remove(
            __state: &mut Self::State, __field: ::core::primitive::usize, __id: &#support::Id,
        ) -> #support::Reduced { #remove }

        fn rewind(&self, __state: &mut Self::State, __base: &Self::State) -> ::core::primitive::bool {
            match *self #rewind
        }
    }
}

fn reduce(cx: &Expansion, field: &Field) -> TokenStream {
    let (support, ident, ty) = (&cx.support, &field.ident, &field.ty);
    let Some((reducer, word)) = &field.reducer else { return quote!(#support::no_such_field()) };
    let call = |name, method: TokenStream, more: TokenStream| {
        let reducer = cx.through(field, name);
        quote!(#reducer::#method(&mut __state.#ident, __value, #more))
    };
    let extreme = |wanted: TokenStream| {
        let is_absent =
            quote!({ use #support::NeverAbsent as _; #support::Presence::<#ty>::is_absent });
        call("Extreme", quote!(keep), quote!(::core::cmp::Ordering::#wanted, #is_absent))
    };
    let (id, digest) = (id_of_item(word), digest(cx));
    match reducer {
        Reducer::Append => call("Append", quote!(append), quote!()),
        Reducer::Sum => call("Sum", quote!(add), quote!()),
        Reducer::Min => extreme(quote!(Less)),
        Reducer::Max => extreme(quote!(Greater)),
        Reducer::Union => call("Union", quote!(union), quote!(#digest, __lookup)),
        Reducer::Merge => call("Merge", quote!(merge), quote!()),
        Reducer::Upsert => call("Upsert", quote!(upsert), quote!(#id, #digest, __lookup)),
        // The coercion reports a wrong signature on the function's name, beside the right one.
        Reducer::With(function) => quote!({
            let __reducer: fn(&mut #ty, #ty) = #function;
            __reducer(&mut __state.#ident, __value);
            ::core::result::Result::Ok(())
        }),
        Reducer::Invalid => quote!(#support::no_such_field()),
    }
}

/// `None` where there is no cheaper way than to copy the field.
fn rewind(cx: &Expansion, field: &Field) -> Option<TokenStream> {
    let (reducer, word) = field.reducer.as_ref()?;
    let (ident, id, digest) = (&field.ident, id_of_item(word), digest(cx));
    let (name, more) = match reducer {
        Reducer::Append => ("Append", quote!()),
        Reducer::Union => ("Union", quote!(__value)),
        Reducer::Merge => ("Merge", quote!(__value)),
        Reducer::Upsert => ("Upsert", quote!(__value, #id, #digest)),
        _ => return None,
    };
    let reducer = cx.through(field, name);
    Some(quote!(#reducer::rewind(&mut __state.#ident, &__base.#ident, #more)))
}

/// An item without an `id` is reported on the word `upsert`.
fn id_of_item(word: &Ident) -> TokenStream {
    quote_spanned!(generated(word.span())=> |__item| &__item.id)
}

fn digest(cx: &Expansion) -> TokenStream {
    let support = &cx.support;
    quote!(|__key, __hasher| { use #support::Unhashed as _; #support::Key(__key).digest(__hasher) })
}
