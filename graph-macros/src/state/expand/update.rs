//! The update type and its setters.

use std::collections::HashSet;

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Ident, ext::IdentExt};

use super::{Expansion, generated, traits::serde_impls};
use crate::state::model::{Field, Reducer, Setter};

pub(super) fn expand(cx: &Expansion) -> TokenStream {
    let Expansion { support, update, generics, .. } = cx;
    let (vis, ident, value) = (&cx.state.vis, &cx.state.ident, cx.ty(&cx.value));
    let (parameters, arguments, bounds) = generics.split_for_impl();
    let docs = format!("An ordered list of writes to `{ident}`. `{ident}::update()` starts one.");
    let (setters, traits) = (setters(cx), traits(cx));
    quote! {
        #[doc = #docs]
        #[must_use = "an update changes nothing until it is returned from a node or merged"]
        #vis struct #update #generics #bounds {
            __writes: #support::Writes<#value>,
        }

        impl #parameters #ident #arguments #bounds {
            /// An update with no writes yet. It has a method for each field.
            #vis fn update() -> #update #arguments {
                ::core::default::Default::default()
            }
        }

        impl #parameters #update #arguments #bounds {
            #[inline]
            fn __with(mut self, __write: #support::Write<#value>) -> Self {
                self.__writes.push(__write);
                self
            }

            #setters
        }

        #traits
    }
}

fn setters(cx: &Expansion) -> TokenStream {
    let (support, value) = (&cx.support, &cx.value);
    // A clash has been reported, and a second method of one name would be reported again.
    let mut taken = HashSet::new();
    let mut methods = TokenStream::new();
    for (position, variant, field) in cx.fields() {
        let (vis, ty) = (&field.vis, &field.ty);
        let (parameter, argument) = if field.type_is("String") {
            (quote!(value: impl ::core::convert::Into<#ty>), quote!(value.into()))
        } else {
            (quote!(value: #ty), quote!(value))
        };
        for (setter, mut method) in field.setters() {
            if !taken.insert(method.unraw()) {
                continue;
            }
            method.set_span(generated(method.span()));
            let (parameter, write) = match setter {
                Setter::Write if field.reducer.is_some() => {
                    (parameter.clone(), quote!(Reduce(#value::#variant(#argument))))
                }
                Setter::Write | Setter::Replace => {
                    (parameter.clone(), quote!(Set(#value::#variant(#argument))))
                }
                Setter::Remove => (
                    quote!(id: impl #support::Serialize),
                    quote!(Remove(#position, #support::Id::new(id))),
                ),
            };
            let docs = format!("{}\n\n{}", summary(field, setter), field.docs);
            methods.extend(quote! {
                #[doc = #docs]
                #[inline]
                #vis fn #method(self, #parameter) -> Self {
                    self.__with(#support::Write::#write)
                }
            });
        }
    }
    methods
}

fn summary(field: &Field, setter: Setter) -> String {
    let name: Ident = field.ident.unraw();
    match (setter, field.reducer.as_ref().map(|(reducer, _)| reducer)) {
        (Setter::Remove, _) => {
            format!("Removes the item with this id from `{name}`, if it is there.")
        }
        (Setter::Replace, _) => format!("Replaces `{name}`, bypassing its reducer."),
        (_, None | Some(Reducer::Invalid)) => format!("Replaces `{name}`."),
        (_, Some(Reducer::Append)) => format!("Appends to `{name}`."),
        (_, Some(Reducer::Sum)) => format!("Adds to `{name}`."),
        (_, Some(Reducer::Min)) => format!("Lowers `{name}` to this value, if it is less."),
        (_, Some(Reducer::Max)) => format!("Raises `{name}` to this value, if it is greater."),
        (_, Some(Reducer::Union)) => format!("Adds the items that `{name}` lacks."),
        (_, Some(Reducer::Merge)) => format!("Inserts these entries into `{name}`."),
        (_, Some(Reducer::Upsert)) => format!("Adds items to `{name}`, or replaces them by id."),
        (_, Some(Reducer::With(_))) => format!("Passes this value to the reducer of `{name}`."),
    }
}

fn traits(cx: &Expansion) -> TokenStream {
    let (runtime, support, update) = (&cx.state.options.runtime, &cx.support, &cx.update);
    let impl_clone = cx.implement(quote!(::core::clone::Clone), update);
    let impl_default = cx.implement(quote!(::core::default::Default), update);
    let impl_debug = cx.implement(quote!(::core::fmt::Debug), update);
    let impl_update = cx.implement_shared(quote!(#runtime::Update), update);
    let serde = serde_impls(
        cx,
        update,
        quote!(#support::Serialize::serialize(&self.__writes, __to)),
        quote!(#support::Deserialize::deserialize(__from).map(|__writes| Self { __writes })),
    );
    quote! {
        #impl_clone {
            fn clone(&self) -> Self { Self { __writes: ::core::clone::Clone::clone(&self.__writes) } }
        }
        #impl_default {
            #[inline]
            fn default() -> Self { Self { __writes: ::core::default::Default::default() } }
        }
        #impl_debug {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result {
                ::core::fmt::Debug::fmt(&self.__writes, __f)
            }
        }
        #serde
        #impl_update {
            #[inline]
            fn is_empty(&self) -> ::core::primitive::bool { self.__writes.is_empty() }

            fn then(mut self, __later: Self) -> Self {
                self.__writes.append(__later.__writes);
                self
            }

            #[inline]
            fn is_exact(&self) -> ::core::primitive::bool { self.__writes.is_exact() }

            fn replaced(&self) -> impl ::core::iter::Iterator<Item = ::core::primitive::usize> {
                self.__writes.replaced()
            }
        }
    }
}
