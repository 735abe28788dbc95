//! The macro answers any input with code or an error, and its output grows in step with the input.

use proc_macro2::{Group, TokenStream, TokenTree};
use quote::{format_ident, quote};

use super::{attribute, derive};

fn sample() -> TokenStream {
    quote! {
        #[__state(crate = ::a::b, retired(old, "older"))]
        #[derive(Clone, PartialEq)]
        #[serde(rename_all = "camelCase", deny_unknown_fields)]
        pub struct Sample<'a, T: Ord = u8, const N: usize = 1> where T: Copy {
            /// Docs.
            #[serde(rename = "é", alias = "", with = "a::b")] pub r#type: String,
            #[reducer(upsert)] #[former_reducer(append)] pub(crate) __: Vec<Self>,
            #[reducer(with = Self::join::<T>)] #[reset] #[default([1; N])] ünï: &'a [T],
            #[reducer(min)] #[serde(default, skip)] lowest: Option<f32>,
        }
    }
}

fn all_tokens(tokens: TokenStream) -> Vec<TokenTree> {
    let with_contents = |token: TokenTree| match &token {
        TokenTree::Group(group) => [all_tokens(group.stream()), vec![token]].concat(),
        _ => vec![token],
    };
    tokens.into_iter().flat_map(with_contents).collect()
}

/// Drops, doubles or replaces a few tokens, at any depth.
fn mangle(tokens: TokenStream, spares: &[TokenTree], rng: &mut fastrand::Rng) -> TokenStream {
    let mangle_one = |token: TokenTree| match (rng.u32(..250), token) {
        (0, _) => vec![],
        (1, token) => vec![token.clone(), token],
        (2 | 3, _) => vec![spares[rng.usize(..spares.len())].clone()],
        (_, TokenTree::Group(group)) => {
            vec![Group::new(group.delimiter(), mangle(group.stream(), spares, rng)).into()]
        }
        (_, token) => vec![token],
    };
    tokens.into_iter().flat_map(mangle_one).collect()
}

#[test]
fn mangled_input_never_panics() {
    let mut rng = fastrand::Rng::with_seed(7);
    let spares = all_tokens(quote!(_ self crate super enum fn 1.5 b"x" 'c' "a b" () {} [] !));
    let spares = [all_tokens(sample()), spares].concat();
    let mut expanded = 0;
    for _ in 0..1500 {
        let item = mangle(sample(), &spares, &mut rng);
        let options = mangle(quote!(crate = a::b, retired(c, "d")), &spares, &mut rng);
        assert!(!attribute(options, item.clone()).is_empty(), "{item}");
        let output = derive(item.clone());
        assert!(!output.is_empty(), "{item}");
        expanded += usize::from(output.into_iter().any(|token| token.to_string() == "impl"));
    }
    assert!((150..1400).contains(&expanded), "{expanded} inputs got past the parser");
}

#[test]
fn output_is_linear_in_the_number_of_fields() {
    let size = |fields: usize| {
        let names = (0..fields).map(|number| format_ident!("field_{number}"));
        all_tokens(derive(quote!(struct Wide { #(#[reducer(append)] #names: Vec<u8>),* }))).len()
    };
    assert_eq!(size(200) - size(100), 10 * (size(20) - size(10)));
}
