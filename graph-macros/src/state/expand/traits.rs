//! The traits of the user's struct.

use proc_macro2::TokenStream;
use quote::quote;

use super::Expansion;
use crate::state::model::name_of;

pub(super) fn expand(cx: &Expansion) -> TokenStream {
    [standard(cx), serde(cx), state(cx)].into_iter().collect()
}

fn standard(cx: &Expansion) -> TokenStream {
    let (ident, fields) = (&cx.state.ident, &cx.state.fields);
    let idents: Vec<_> = fields.iter().map(|field| &field.ident).collect();

    let impl_clone = cx.implement(quote!(::core::clone::Clone), ident);
    let copies = fields.iter().map(|field| cx.copy(field));
    let clone = cx.body(quote!(Self { #(#idents: #copies(&self.#idents)),* }));

    let impl_default = cx.implement(quote!(::core::default::Default), ident);
    let firsts = fields.iter().map(|field| cx.first_value(field));
    let default = cx.body(quote!(Self { #(#idents: #firsts),* }));

    let impl_debug = cx.implement(quote!(::core::fmt::Debug), ident);
    let (name, names) = (name_of(ident), idents.iter().copied().map(name_of));
    let debugs = fields.iter().map(|field| cx.debug(field));
    let debug = cx.body(quote! {
        let __fields = &mut __f.debug_struct(#name);
        #(__fields.field(#names, #debugs(&self.#idents));)*
        __fields.finish()
    });

    quote! {
        #impl_clone { fn clone(&self) -> Self { #clone } }
        #impl_default { fn default() -> Self { #default } }
        #impl_debug {
            fn fmt(&self, __f: &mut ::core::fmt::Formatter<'_>) -> ::core::fmt::Result { #debug }
        }
    }
}

fn serde(cx: &Expansion) -> TokenStream {
    let (support, value) = (&cx.support, cx.ty(&cx.value));
    let names = cx.state.fields.iter().map(|field| &field.name);
    serde_impls(
        cx,
        &cx.state.ident,
        quote!(#support::serialize_state::<#value, __S>(self, __to)),
        quote!(#support::deserialize_state::<#value, __D>(&[#(#names),*], __from)),
    )
}

/// `Serialize` and `Deserialize`, from bodies that use `__to` and `__from`.
pub(super) fn serde_impls(
    cx: &Expansion,
    ident: &syn::Ident,
    serialize: TokenStream,
    deserialize: TokenStream,
) -> TokenStream {
    let (support, ty) = (&cx.support, cx.ty(ident));
    let impl_serialize = cx.implement(quote!(#support::Serialize), ident);
    let mut generics = cx.generics.clone();
    generics.params.insert(0, syn::parse_quote!('__de));
    let (parameters, _, bounds) = generics.split_for_impl();
    quote! {
        #impl_serialize {
            fn serialize<__S: #support::Serializer>(&self, __to: __S)
                -> ::core::result::Result<__S::Ok, __S::Error> { #serialize }
        }
        #[automatically_derived]
        impl #parameters #support::Deserialize<'__de> for #ty #bounds {
            fn deserialize<__D: #support::Deserializer<'__de>>(__from: __D)
                -> ::core::result::Result<Self, __D::Error> { #deserialize }
        }
    }
}

fn state(cx: &Expansion) -> TokenStream {
    let (runtime, support) = (&cx.state.options.runtime, &cx.support);
    let (update, value, variants) = (cx.ty(&cx.update), cx.ty(&cx.value), &cx.value);
    let impl_state = cx.implement_shared(quote!(#runtime::State), &cx.state.ident);
    let merged = quote!(::core::result::Result<(), #runtime::MergeError>);
    let resets = cx.fields().filter(|(.., field)| field.reset).map(|(_, variant, field)| {
        let first = cx.first_value(field);
        quote!(.__with(#support::Write::Set(#variants::#variant(#first))))
    });
    let resets = cx.body(quote!(Self::update() #(#resets)*));
    quote! {
        #impl_state {
            type Update = #update;

            const FIELDS: &'static [#runtime::state::Field] = <#value as #support::Schema>::FIELDS;

            fn merge(&mut self, __update: #update) -> #merged {
                __update.__writes.merge(self, &mut ::core::default::Default::default())
            }

            fn merge_indexed(&mut self, __update: #update, __indexes: &mut #support::Indexes) -> #merged {
                __update.__writes.merge(self, __indexes)
            }

            fn resets() -> #update { #resets }

            fn serialize_as_update<__S: #support::Serializer>(&self, __to: __S)
                -> ::core::result::Result<__S::Ok, __S::Error>
            {
                #support::serialize_as_update::<#value, __S>(self, __to)
            }

            fn rewind(&mut self, __base: &Self, __update: &#update) {
                __update.__writes.rewind(self, __base);
            }
        }
    }
}
