//! Puts the hidden derive on the user's struct.

use proc_macro2::TokenStream;
use quote::quote;
use syn::{Attribute, DeriveInput, Ident, Path, Token, parse_quote, punctuated::Punctuated};

use super::{generated, options::Options, parse::not_a_struct};
use crate::errors::Errors;

/// The traits that a state gets anyway, so that deriving one as well is harmless.
const PROVIDED: [&str; 5] = ["Clone", "Debug", "Default", "Serialize", "Deserialize"];

/// Expands `#[state(options)] item`.
pub(crate) fn attribute(options: TokenStream, item: TokenStream) -> TokenStream {
    let mut input = match syn::parse2::<DeriveInput>(item.clone()) {
        Ok(input) => input,
        Err(error) => {
            let is_other_item = syn::parse2::<syn::Item>(item.clone()).is_ok();
            let error = if is_other_item { not_a_struct(quote!(#[state])) } else { error };
            let error = error.into_compile_error();
            return quote!(#error #item);
        }
    };
    // The derive reads the options again, and reports their mistakes.
    let runtime = Options::parse(options.clone(), &mut Errors::default()).runtime;
    let provided: Vec<Path> = input.attrs.iter_mut().flat_map(take_provided_derives).collect();
    let imported = provided.iter().filter_map(Path::get_ident);
    let imported = imported.map(|name| Ident::new(&name.to_string(), generated(name.span())));
    quote! {
        #[derive(#runtime::__private::State)]
        #[__state(#options)]
        #input

        // The user's imports of these must not turn into unused ones.
        #(const _: () = { use #imported as _; };)*
    }
}

fn take_provided_derives(attr: &mut Attribute) -> Vec<Path> {
    let derives = attr.parse_args_with(Punctuated::<Path, Token![,]>::parse_terminated);
    let Some(derives) = derives.ok().filter(|_| attr.path().is_ident("derive")) else {
        return Vec::new();
    };
    let (provided, others): (Vec<_>, Vec<_>) = derives.into_iter().partition(|path| {
        path.segments.last().is_some_and(|last| PROVIDED.iter().any(|name| last.ident == name))
    });
    if !provided.is_empty() {
        *attr = parse_quote!(#[derive(#(#others),*)]);
    }
    provided
}
