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
    let former = former(cx);
    let reduce = by_variant(cx, quote!(__value), |_, _, field| match &field.reducer {
        Some((reducer, word)) => reduce(cx, field, reducer, word),
        None => quote!(#support::no_such_field()),
    });
    let rewind = by_variant(cx, quote!(ref __value), |_, _, field| {
        rewind(cx, field).map_or(quote!(false), |rewind| quote!({ #rewind; true }))
    });
    let remove = by_position(cx, |_, field| {
        let mut reducers = field.reducer.iter().chain(&field.former_reducers);
        let (_, word) = reducers.find(|(reducer, _)| matches!(reducer, Reducer::Upsert))?;
        let (list, ident, id) =
            (cx.through(field, quote!(Upsert<_>)), &field.ident, id_of_item(word));
        let digest = digest(cx);
        Some(quote!(#list::remove(&mut __state.#ident, __ids, #id, #digest)))
    });
    quote! {
        fn reduce(self, __state: &mut Self::State, __lookup: #support::Lookup<'_>) -> #support::Reduced {
            match self #reduce
        }

        #former

        fn remove(
            __state: &mut Self::State, __field: ::core::primitive::usize, __ids: &[#support::Id],
        ) -> #support::Reduced { #remove }

        fn rewind(&self, __state: &mut Self::State, __base: &Self::State) -> ::core::primitive::bool {
            match *self #rewind
        }
    }
}

fn former(cx: &Expansion) -> TokenStream {
    let support = &cx.support;
    let (mut names, mut arms) = (Vec::new(), Vec::new());
    for (position, variant, field) in cx.fields() {
        for (reducer, word) in &field.former_reducers {
            let (number, name) = (names.len(), reducer.stored_name(word));
            let reduce = reduce(cx, field, reducer, word);
            names.push(quote!((#position, #name)));
            arms.push(quote!((#number, Self::#variant(__value)) => #reduce,));
        }
    }
    let body = cx.body(quote!(match (__former, self) { #(#arms)* _ => #support::no_such_field() }));
    quote! {
        const FORMER_REDUCERS: &'static [(::core::primitive::usize, &'static ::core::primitive::str)] =
            &[#(#names),*];

        fn reduce_as_before(
            self, __former: ::core::primitive::usize, __state: &mut Self::State,
            __lookup: #support::Lookup<'_>,
        ) -> #support::Reduced { #body }
    }
}

fn reduce(cx: &Expansion, field: &Field, reducer: &Reducer, word: &Ident) -> TokenStream {
    let (support, ident, ty) = (&cx.support, &field.ident, &field.ty);

    let call = |name, method: TokenStream, more: TokenStream| {
        let reducer = cx.through(field, name);
        quote!(#reducer::#method(&mut __state.#ident, __value, #more))
    };
    let extreme = |wanted: TokenStream| {
        let is_absent = quote!(|__value| #support::Presence(__value).is_absent());
        call(quote!(Extreme), quote!(keep), quote!(::core::cmp::Ordering::#wanted, #is_absent))
    };
    let (id, digest) = (id_of_item(word), digest(cx));
    match reducer {
        Reducer::Append => call(quote!(Append), quote!(append), quote!()),
        Reducer::Sum => call(quote!(Sum), quote!(add), quote!()),
        Reducer::Min => extreme(quote!(Less)),
        Reducer::Max => extreme(quote!(Greater)),
        Reducer::Union => call(quote!(Union<_>), quote!(union), quote!(#digest, __lookup)),
        Reducer::Merge => call(quote!(Merge), quote!(merge), quote!()),
        Reducer::Upsert => call(quote!(Upsert<_>), quote!(upsert), quote!(#id, #digest, __lookup)),
        // The coercion reports a wrong signature on the function's name, beside the right one.
        Reducer::With(function) => {
            let signature = quote_spanned!(word.span()=> fn(&mut #ty, #ty));
            quote!({
                let __reducer: #signature = #function;
                __reducer(&mut __state.#ident, __value);
                ::core::result::Result::Ok(())
            })
        }
        Reducer::Invalid => quote!(#support::no_such_field()),
    }
}

/// `None` where there is no cheaper way than to copy the field.
fn rewind(cx: &Expansion, field: &Field) -> Option<TokenStream> {
    let (reducer, word) = field.reducer.as_ref()?;
    let (ident, id, digest) = (&field.ident, id_of_item(word), digest(cx));
    let (name, more) = match reducer {
        Reducer::Append => (quote!(Append), quote!()),
        Reducer::Union => (quote!(Union<_>), quote!(__value)),
        Reducer::Merge => (quote!(Merge), quote!(__value)),
        Reducer::Upsert => (quote!(Upsert<_>), quote!(__value, #id, #digest)),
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
    quote!(|__key, __hasher| #support::Key(__key).digest(__hasher))
}
