//! Feeds both macros their own examples with tokens dropped, doubled, swapped and replaced, as an
//! editor does at every keystroke. Neither may panic or hang.

use fastrand::Rng;
use proc_macro2::{Group, TokenStream, TokenTree};
use quote::quote;

const ROUNDS: u64 = 2000;
const STRAYS: &str = r#"-> => , ; # = _ : :: . ? & < > | 'a if else match for in enum struct pub self
    Self crate r#fn return START END per a b é _1 0 1e999s 99999999999999999999 10s "a" "" () [] {}"#;

fn mangle(tokens: TokenStream, rng: &mut Rng, strays: &[TokenTree]) -> TokenStream {
    let mut tokens: Vec<_> = tokens.into_iter().collect();
    let stray = strays[rng.usize(..strays.len())].clone();
    let Some(at) = rng.choice(0..tokens.len()) else { return stray.into() };
    let groups = (0..tokens.len()).filter(|&at| matches!(tokens[at], TokenTree::Group(_)));
    if let Some(at) = rng.choice(groups.collect::<Vec<_>>()).filter(|_| rng.u8(..3) > 0)
        && let TokenTree::Group(group) = &tokens[at]
    {
        tokens[at] = Group::new(group.delimiter(), mangle(group.stream(), rng, strays)).into();
        return tokens.into_iter().collect();
    }
    let other = rng.usize(..tokens.len());
    match rng.u8(..6) {
        0 => drop(tokens.remove(at)),
        1 => tokens.insert(at, stray),
        2 => tokens[at] = stray,
        3 => tokens[at] = tokens[other].clone(),
        4 => tokens.swap(at, other),
        _ => tokens.truncate(at),
    }
    tokens.into_iter().collect()
}

fn variants(example: &TokenStream) -> impl Iterator<Item = TokenStream> {
    let strays: Vec<_> = STRAYS.parse::<TokenStream>().unwrap().into_iter().collect();
    (0..ROUNDS).map(move |seed| {
        let mut rng = Rng::with_seed(seed);
        (0..rng.u8(1..=3)).fold(example.clone(), |tokens, _| mangle(tokens, &mut rng, &strays))
    })
}

/// The messages of the `compile_error!`s in `output`, which must be valid Rust.
fn messages(input: &TokenStream, output: TokenStream) -> Vec<String> {
    let file: syn::File = syn::parse2(output).unwrap_or_else(|error| panic!("{error}: {input}"));
    assert!(!file.items.is_empty(), "no output for: {input}");
    let macros = file.items.into_iter().filter_map(|item| match item {
        syn::Item::Macro(item) => item.mac.parse_body::<syn::LitStr>().ok(),
        _ => None,
    });
    macros.map(|message| message.value()).collect()
}

fn expand_graph(input: &TokenStream) -> Vec<String> {
    messages(input, crate::graph::expand(quote!(runtime; #input)))
}

#[test]
fn a_mangled_graph_gives_valid_code_and_errors_with_help() {
    let example = quote! {
        #[alias("Old")]
        pub enum G(state: S, tools: T) {
            #[max_visits(3, per = b, else = END)] #[retry(2)] #[timeout(10s)] a,
            #[pause] #[alias("old")] b = _,
            #[approved_by(b)] #[requires(a)] c = site::upload::<A, B>,
            #[fallback(skip)] #[concurrency(tools.width)] d, e, f, g,
        }
        START -> a -> match state.x { Some(n) if n > 1 => b, _ => { a } };
        b -> if state.ok { c } else if state.no { END } else { a };
        c -> for item in &state.list { d -> e } -> [f, if state.ok { g }] -> END;
    };
    assert_eq!(expand_graph(&example), [""; 0]);
    for input in variants(&example) {
        for message in expand_graph(&input) {
            assert!(message.contains("\n\nhelp: "), "{message}: {input}");
        }
    }
}

#[test]
fn a_mangled_state_gives_some_output() {
    let example = quote! {
        #[derive(PartialEq)]
        pub struct S {
            #[serde(rename = "b", alias = "c")] pub a: String,
            #[reducer(append)] #[reset] r#type: Vec<u8>,
            #[reducer(max)] #[default(3)] most: u8,
            #[cfg(test)] #[reducer(with = path::join)] joined: Option<String>,
        }
    };
    for (item, options) in variants(&example).zip(variants(&quote!(crate = engine))) {
        assert!(!crate::state::attribute(TokenStream::new(), item.clone()).is_empty(), "{item}");
        assert!(!crate::state::attribute(options, example.clone()).is_empty());
        crate::state::derive(item);
    }
}

#[test]
fn deep_nesting_is_refused_and_long_graphs_are_not() {
    let graph = |nodes: &str, edges: &str| {
        expand_graph(&format!("enum G(s: S) {{ {nodes} }} START -> {edges};").parse().unwrap())
    };
    let nested = format!("{}END{}", "if c { ".repeat(200), " } else { END }".repeat(200));
    assert!(graph("", &nested)[0].starts_with("brackets are nested more than 64 deep"));

    let names: Vec<_> = (0..5000).map(|node| format!("n{node}")).collect();
    let refused = graph(&names.join(", "), &(names.join(" -> ") + " -> if c { END } else { n0 }"));
    assert!(refused[0].contains("n7 -> (4986 more) -> n4994"), "{refused:?}");
}
