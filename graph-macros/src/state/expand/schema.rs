//! The hidden enum of field values, and the `match`es through which the runtime reaches the fields.

use std::collections::BTreeSet;

use proc_macro2::TokenStream;
use quote::{ToTokens, quote};
use syn::{Ident, LitStr};

use super::{Expansion, reducers};
use crate::{
    state::model::{Field, name_of},
    text,
};

pub(super) fn expand(cx: &Expansion) -> TokenStream {
    let Expansion { support, value, generics, .. } = cx;
    let (state, bounds) = (cx.ty(&cx.state.ident), &generics.where_clause);
    let variants = cx.fields().map(|(_, variant, Field { ty, .. })| quote!(#variant(#ty)));
    // A state that is not a struct has no fields to use its generic parameters.
    let unused = (!cx.valid).then(|| quote!(Invalid(::core::marker::PhantomData<#state>)));
    let impl_clone = cx.implement(quote!(::core::clone::Clone), value);
    let clone = by_variant(cx, quote!(ref __value), |_, variant, field| {
        let copy = cx.copy(field);
        quote!(Self::#variant(#copy(__value)))
    });
    let impl_schema = cx.implement(quote!(#support::Schema), value);
    let items = [description(cx), serde(cx), access(cx), reducers::expand(cx)];
    quote! {
        enum #value #generics #bounds { #(#variants,)* #unused }

        #impl_clone { fn clone(&self) -> Self { match *self #clone } }

        #impl_schema {
            type State = #state;
            #(#items)*
        }
    }
}

/// The braces of a `match` on the enum, whose arms bind the value to `pattern`.
pub(super) fn by_variant(
    cx: &Expansion,
    pattern: TokenStream,
    arm: impl Fn(usize, &Ident, &Field) -> TokenStream,
) -> TokenStream {
    let support = &cx.support;
    if !cx.valid {
        return quote!({ _ => #support::no_such_field() });
    }
    let arms = cx.fields().map(|(position, variant, field)| {
        let arm = arm(position, &variant, field);
        quote!(Self::#variant(#pattern) => #arm,)
    });
    quote!({ #(#arms)* })
}

/// A `match` on the position `__field`, with an arm for each field that `arm` gives one.
pub(super) fn by_position(
    cx: &Expansion,
    arm: impl Fn(&Ident, &Field) -> Option<TokenStream>,
) -> TokenStream {
    let support = &cx.support;
    let arms = cx.fields().filter_map(|(position, variant, field)| {
        arm(&variant, field).map(|arm| quote!(#position => #arm,))
    });
    cx.body(quote!(match __field { #(#arms)* _ => #support::no_such_field() }))
}

fn description(cx: &Expansion) -> TokenStream {
    let (runtime, retired) = (&cx.state.options.runtime, &cx.state.options.retired);
    let (name, deny_unknown_fields) = (name_of(&cx.state.ident), cx.state.deny_unknown_fields);
    let fields = cx.state.fields.iter().map(|field @ Field { name, reset, docs, .. }| {
        let type_name = text::type_source(&field.ty);
        let reducer = field.reducer.as_ref().map(|(reducer, word)| reducer.stored_name(word));
        let reducer = reducer.map_or(quote!(None), |name| quote!(Some(#name)));
        quote!(#runtime::state::Field {
            name: #name,
            type_name: #type_name,
            reducer: ::core::option::Option::#reducer,
            reset: #reset,
            docs: #docs,
        })
    });
    let positions = cx.fields().map(|(position, _, field)| {
        let names: BTreeSet<_> =
            field.aliases.iter().chain([&field.name]).map(LitStr::value).collect();
        quote!(#(#names)|* => ::core::option::Option::Some(#position),)
    });
    let position =
        cx.body(quote!(match __name { #(#positions)* _ => ::core::option::Option::None }));
    quote! {
        const NAME: &'static ::core::primitive::str = #name;
        const FIELDS: &'static [#runtime::state::Field] = &[#(#fields),*];
        const RETIRED: &'static [&'static ::core::primitive::str] = &[#(#retired),*];
        const DENY_UNKNOWN_FIELDS: ::core::primitive::bool = #deny_unknown_fields;

        #[inline]
        fn position(__name: &::core::primitive::str) -> ::core::option::Option<::core::primitive::usize> {
            #position
        }
    }
}

fn serde(cx: &Expansion) -> TokenStream {
    let support = &cx.support;
    let function = |field: &Field, custom: &Option<syn::ExprPath>, method: TokenStream| {
        let stored = cx.through(field, quote!(Stored));
        custom.as_ref().map_or(quote!(#stored::#method), ToTokens::to_token_stream)
    };
    let write = |field: &Field| function(field, &field.serialize_with, quote!(write));
    let serialize = by_variant(cx, quote!(ref __value), |_, _, field| {
        let write = write(field);
        quote!(#write(__value, __to))
    });
    let serialize_field = by_position(cx, |_, field| {
        let (write, ident) = (write(field), &field.ident);
        Some(quote!(#write(&__state.#ident, __to)))
    });
    let deserialize = by_position(cx, |variant, field| {
        let read = function(field, &field.deserialize_with, quote!(read));
        Some(quote!(#read(__from).map(Self::#variant)))
    });
    let is_exact = by_variant(cx, quote!(_), |_, _, field| {
        let is_exact =
            cx.unless_custom(field, quote!(is_exact), quote!(<::core::primitive::bool>::default));
        quote!(#is_exact())
    });
    let serialized = quote!(::core::result::Result<__S::Ok, __S::Error>);
    quote! {
        #[inline]
        fn is_exact(&self) -> ::core::primitive::bool { match *self #is_exact }

        fn serialize<__S: #support::Serializer>(&self, __to: __S) -> #serialized {
            match *self #serialize
        }

        fn serialize_field<__S: #support::Serializer>(
            __state: &Self::State, __field: ::core::primitive::usize, __to: __S,
        ) -> #serialized { #serialize_field }

        fn deserialize<'__de, __D: #support::Deserializer<'__de>>(
            __field: ::core::primitive::usize, __from: __D,
        ) -> ::core::result::Result<Self, __D::Error> { #deserialize }
    }
}

fn access(cx: &Expansion) -> TokenStream {
    let field = by_variant(cx, quote!(_), |position, _, _| quote!(#position));
    let as_debug = by_variant(cx, quote!(ref __value), |_, _, field| {
        let debug = cx.debug(field);
        quote!(#debug(__value))
    });
    let set = by_variant(
        cx,
        quote!(__value),
        |_, _, Field { ident, .. }| quote!(__state.#ident = __value),
    );
    let copy_of = by_position(cx, |variant, field| {
        let (copy, ident) = (cx.copy(field), &field.ident);
        Some(quote!(Self::#variant(#copy(&__state.#ident))))
    });
    quote! {
        #[inline]
        fn field(&self) -> ::core::primitive::usize { match *self #field }

        fn as_debug(&self) -> &dyn ::core::fmt::Debug { match *self #as_debug }

        #[inline]
        fn set(self, __state: &mut Self::State) { match self #set }

        fn copy_of(__state: &Self::State, __field: ::core::primitive::usize) -> Self { #copy_of }
    }
}
