//! The attributes of the enum and of its nodes. Those that are not ours stay on the enum.

use proc_macro2::Ident;
use quote::ToTokens;
use syn::{
    Attribute, Expr, LitStr, Meta, Path, Token,
    ext::IdentExt,
    parse::{ParseStream, Parser},
};

use super::{amount, tokens};
use crate::{
    errors::{Errors, error},
    graph::syntax::{Graph, Limit, Options},
    suggest::{closest, did_you_mean},
};

/// Each attribute of a node, and an example of it.
const OF_NODES: [(&str, &str); 10] = [
    ("pause", "#[pause]"),
    ("max_visits", "#[max_visits(3)]` or `#[max_visits(3, per = node, else = node)]"),
    ("unbounded", "#[unbounded]"),
    ("requires", "#[requires(node)]"),
    ("approved_by", "#[approved_by(node)]"),
    ("retry", "#[retry(2)]"),
    ("timeout", "#[timeout(10s)]"),
    ("fallback", "#[fallback(function)]"),
    ("concurrency", "#[concurrency(4)]"),
    ("alias", "#[alias(\"old_name\")]"),
];
const REPEATABLE: [&str; 2] = ["requires", "alias"];
/// A mistake in one of these does not keep the proofs from running.
const UNPROVED: [&str; 4] = ["retry", "timeout", "concurrency", "alias"];
const OF_RUST: [&str; 9] = [
    "doc",
    "allow",
    "expect",
    "warn",
    "deny",
    "forbid",
    "deprecated",
    "cfg_attr",
    "non_exhaustive",
];

fn name_of(attr: &Attribute) -> String {
    attr.path().get_ident().map(Ident::to_string).unwrap_or_default()
}

fn example(name: &str) -> Option<&'static str> {
    OF_NODES.iter().find(|(known, _)| *known == name).map(|(_, example)| *example)
}

/// Takes our own attributes off the enum.
pub(super) fn of_enum(graph: &mut Graph, errors: &mut Errors) {
    for attr in std::mem::take(&mut graph.attrs) {
        match name_of(&attr).as_str() {
            "alias" => {
                let help = "write `#[alias(\"OldName\")]`";
                let names = arguments(&attr, help, |input| aliases(input, &attr, help));
                graph.aliases.extend(errors.ok(names).into_iter().flatten());
            }
            "graph" => {
                let help = "write `#[graph(crate = path::to::graph_runtime)]`";
                let path = arguments(&attr, help, |input| {
                    tokens::expect::<Token![crate]>(input, &attr, "`crate`", help)?;
                    tokens::expect::<Token![=]>(input, &attr, "`=`", help)?;
                    tokens::expect_with(input, Path::parse_mod_style, &attr, "a path", help)
                });
                if let Some(path) = errors.ok(path) {
                    graph.runtime = path.into_token_stream();
                }
            }
            "cfg" => errors.add(&attr, "`cfg` would remove only the enum", "put it on `graph!`"),
            name if example(name).is_some() => {
                let message = format!("`{name}` belongs on a node, not on the graph");
                errors.add(&attr, message, "move it to each node that it is meant for");
                graph.lacks_edges |= !UNPROVED.contains(&name);
            }
            _ => graph.attrs.push(attr),
        }
    }
}

/// What the attributes say, and whether all that the proofs read was understood.
pub(super) fn of_node(
    attrs: Vec<Attribute>,
    graph: &Graph,
    errors: &mut Errors,
) -> (Options, bool) {
    let (mut options, mut understood) = (Options::default(), true);
    for attr in attrs {
        let name = name_of(&attr);
        let outcome = match example(&name) {
            Some(example) => {
                let outcome = read(&attr, &name, &format!("write `{example}`"), &mut options);
                options.written.push(attr);
                outcome
            }
            None => check_foreign(&attr, &name, graph).map(|()| options.kept.push(attr)),
        };
        understood &= errors.ok(outcome).is_some() || UNPROVED.contains(&name.as_str());
    }
    (options, understood)
}

/// Refuses what is neither Rust's attribute nor likely to be a derive's.
fn check_foreign(attr: &Attribute, name: &str, graph: &Graph) -> syn::Result<()> {
    if name == "cfg" {
        let help = "put `cfg` on two versions of the node's function, or on the whole `graph!`";
        return Err(error(attr, "a node cannot be left out with `cfg`", help));
    }
    let ours = OF_NODES.map(|(name, _)| name);
    let may_be_a_derives = closest(name, &ours).is_none()
        && graph.attrs.iter().any(|attr| !attr.path().is_ident("doc"));
    if name.is_empty() || OF_RUST.contains(&name) || may_be_a_derives {
        return Ok(());
    }
    let help = did_you_mean(name, &ours, "attributes of a node");
    Err(error(attr.path(), format!("unknown attribute `{name}`"), help))
}

fn read(attr: &Attribute, name: &str, help: &str, options: &mut Options) -> syn::Result<()> {
    if options.has(name) && !REPEATABLE.contains(&name) {
        return Err(error(attr, format!("this node already has `{name}`"), "keep one of them"));
    }
    if matches!(name, "pause" | "unbounded") {
        return match attr.meta {
            Meta::Path(_) => Ok(()),
            _ => Err(error(&attr.meta, format!("`{name}` takes no arguments"), help)),
        };
    }
    arguments(attr, help, |input| {
        let value = || tokens::expect::<Expr>(input, &attr.meta, "a value", help);
        match name {
            "max_visits" => options.limit = Some(limit(input, attr, help)?),
            "requires" => options.requires.extend(list(input, || tokens::name(input, attr, help))?),
            "approved_by" => options.approved_by = Some(tokens::name(input, attr, help)?),
            "retry" => options.retry = Some(amount::count(value()?, name, None)?),
            "timeout" => options.timeout = Some(amount::time(value()?)?),
            "concurrency" => {
                options.concurrency =
                    Some(amount::count(value()?, name, Some("no item ever runs"))?);
            }
            "fallback" => options.fallback = Some(tokens::expect(input, attr, "a function", help)?),
            _ => options.aliases.extend(aliases(input, attr, help)?),
        }
        Ok(())
    })
}

/// Parses what is between the parentheses of `attr`, to its end.
fn arguments<T>(
    attr: &Attribute,
    help: &str,
    parse: impl FnOnce(ParseStream) -> syn::Result<T>,
) -> syn::Result<T> {
    let Meta::List(list) = &attr.meta else {
        let message = format!("`{}` takes its arguments in parentheses", name_of(attr));
        return Err(error(&attr.meta, message, help));
    };
    let whole = |input: ParseStream| {
        let value = parse(input)?;
        input.parse::<Option<Token![,]>>()?;
        if input.is_empty() { Ok(value) } else { Err(tokens::expected(input, attr, "`)`", help)) }
    };
    whole.parse2(list.tokens.clone()).map_err(|cause| tokens::with_help(cause, help))
}

/// One item or more, between commas.
fn list<T>(input: ParseStream, item: impl Fn() -> syn::Result<T>) -> syn::Result<Vec<T>> {
    let mut items = vec![item()?];
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        items.push(item()?);
    }
    Ok(items)
}

fn aliases(input: ParseStream, attr: &Attribute, help: &str) -> syn::Result<Vec<LitStr>> {
    list(input, || tokens::expect(input, attr, "the old name in quotes", help))
}

fn limit(input: ParseStream, attr: &Attribute, help: &str) -> syn::Result<Limit> {
    if input.peek2(Token![=]) && !input.peek2(Token![==]) {
        return Err(tokens::expected(input, attr, "the number of visits", help));
    }
    let visits = tokens::expect(input, &attr.meta, "the number of visits", help)?;
    let visits = amount::count(visits, "max_visits", Some("the node never runs"))?;
    let mut limit = Limit { visits, per: None, otherwise: None };
    while input.parse::<Option<Token![,]>>()?.is_some() && !input.is_empty() {
        let key = tokens::expect_with(input, Ident::parse_any, attr, "`per` or `else`", help)?;
        let slot = match key.to_string().as_str() {
            "per" => &mut limit.per,
            "else" => &mut limit.otherwise,
            other => {
                let help = did_you_mean(other, &["per", "else"], "options");
                return Err(error(&key, format!("`max_visits` has no option `{other}`"), help));
            }
        };
        let equals: Token![=] = tokens::expect(input, &key, "`=`", help)?;
        if slot.replace(tokens::name(input, equals, help)?).is_some() {
            return Err(error(&key, format!("`{key}` is given twice"), "keep one of them"));
        }
    }
    Ok(limit)
}
