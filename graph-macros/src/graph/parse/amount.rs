//! Counts and times in attributes: a literal, checked here, or an expression.

use syn::{Expr, ExprLit, ExprUnary, Lit, UnOp};

use super::tokens::contained;
use crate::{errors::error, graph::syntax::Amount};

/// Each unit of time, in nanoseconds.
const UNITS: [(&str, f64); 5] = [("ms", 1e6), ("s", 1e9), ("m", 6e10), ("h", 36e11), ("d", 864e11)];
const TIMES: &str = "write `500ms`, `10s`, `5m`, `2h`, `1d` or an expression of type `Duration`";

/// The literal in `expr` and whether it is negated.
fn literal(expr: &Expr) -> Option<(&Lit, bool)> {
    match expr {
        Expr::Lit(ExprLit { lit, .. }) => Some((lit, false)),
        Expr::Group(group) => literal(&group.expr),
        Expr::Unary(ExprUnary { op: UnOp::Neg(_), expr, .. }) => Some((literal(expr)?.0, true)),
        _ => None,
    }
}

/// The number in `#[attribute(..)]`. With `if_zero`, zero is refused with that consequence.
pub(super) fn count(expr: Expr, attribute: &str, if_zero: Option<&str>) -> syn::Result<Amount> {
    let count = match literal(&expr) {
        None => return contained(expr).map(Amount::Computed),
        Some((Lit::Int(count), false)) if is_integer_suffix(count.suffix()) => {
            count.base10_parse().ok()
        }
        Some(_) => None,
    };
    match (count, if_zero) {
        (None, _) => Err(error(
            expr,
            format!("`{attribute}` takes a whole number"),
            format!("write `#[{attribute}(3)]`, or an expression of any integer type"),
        )),
        (Some(0), Some(consequence)) => {
            Err(error(expr, format!("with `{attribute}(0)` {consequence}"), "give at least 1"))
        }
        (Some(count), _) => Ok(Amount::Literal(count)),
    }
}

fn is_integer_suffix(suffix: &str) -> bool {
    ["", "8", "16", "32", "64", "128", "size"].contains(&suffix.trim_start_matches(['u', 'i']))
}

pub(super) fn time(expr: Expr) -> syn::Result<Amount> {
    let refuse = |message: &str| Err(error(&expr, message, TIMES));
    let (digits, unit) = match literal(&expr) {
        None => return contained(expr).map(Amount::Computed),
        Some((_, true)) => return refuse("a timeout cannot be negative"),
        Some((Lit::Int(number), _)) => (number.base10_digits(), number.suffix()),
        Some((Lit::Float(number), _)) => (number.base10_digits(), number.suffix()),
        Some(_) => return refuse("a time is a number and a unit, without quotes"),
    };
    let Some((_, scale)) = UNITS.iter().find(|(name, _)| *name == unit) else {
        return match unit {
            "" => refuse(&format!("`{digits}` has no unit of time")),
            _ => refuse(&format!("`{unit}` is not a unit of time")),
        };
    };
    match digits.parse().map(|number: f64| (number * scale).round()) {
        Ok(0.0) => refuse("with a timeout of zero every attempt fails"),
        Ok(nanoseconds) if nanoseconds < u64::MAX as f64 => Ok(Amount::Literal(nanoseconds as u64)),
        _ => Err(error(&expr, "this timeout is over 500 years", "remove the attribute")),
    }
}
