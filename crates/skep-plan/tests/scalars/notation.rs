//! A notation for test expressions: `(+ 1::TINYINT (abs ?DOUBLE))`, where `?TYPE` is a column of that type.

use std::iter::Peekable;

use skep_plan::{Comparison, DataType, Dialect, Expr, Ids, TypeError};

const DUCKDB: Dialect = Dialect::DuckDb;

pub fn bind(text: &str) -> Result<Expr, TypeError> {
    expr(&mut tokens(text).into_iter().peekable(), &mut Ids::default())
}

/// Splits at spaces and parentheses, but not within quotes.
fn tokens(text: &str) -> Vec<String> {
    let mut tokens = vec![String::new()];
    let mut is_quoted = false;
    for next in text.chars() {
        is_quoted ^= next == '\'';
        match next {
            '(' | ')' | ' ' if !is_quoted => tokens.extend([next.to_string().replace(' ', ""), String::new()]),
            _ => tokens.last_mut().unwrap().push(next),
        }
    }
    tokens.retain(|token| !token.is_empty());
    tokens
}

fn expr(tokens: &mut Peekable<impl Iterator<Item = String>>, ids: &mut Ids) -> Result<Expr, TypeError> {
    let token = tokens.next().unwrap();
    if token != "(" {
        return atom(&token, ids);
    }
    let name = tokens.next().unwrap();
    let mut args = Vec::new();
    while tokens.next_if_eq(")").is_none() {
        args.push(expr(tokens, ids)?);
    }
    let comparisons = [Comparison::Eq, Comparison::Ne, Comparison::Lt, Comparison::Gt];
    match (name.as_str(), comparisons.into_iter().find(|comparison| comparison.symbol() == name)) {
        (_, Some(comparison)) => DUCKDB.compare(comparison, args.remove(0), args.remove(0)),
        ("and", _) => Ok(Expr::and(args)),
        ("or", _) => Ok(Expr::or(args)),
        ("not", _) => Ok(!args.remove(0)),
        ("in", _) => DUCKDB.in_list(args.remove(0), args),
        _ => DUCKDB.call(&name, args, ids),
    }
}

fn atom(token: &str, ids: &mut Ids) -> Result<Expr, TypeError> {
    if let Some((inner, name)) = token.rsplit_once("::") {
        return DUCKDB.cast(atom(inner, ids)?, ty(name));
    }
    Ok(match token {
        "NULL" => Expr::null(DataType::Null),
        "TRUE" | "FALSE" => Expr::boolean(token == "TRUE"),
        _ if token.starts_with('\'') => Expr::text(token.trim_matches('\'')),
        _ if token.starts_with('?') => Expr::column(ids.column("x", ty(&token[1..])), ty(&token[1..])),
        _ => DUCKDB.number(token)?,
    })
}

/// A type by its name. `10,2` is a decimal.
pub fn ty(name: &str) -> DataType {
    use DataType::*;
    if let Some((precision, scale)) = name.split_once(',') {
        return Decimal { precision: precision.parse().unwrap(), scale: scale.parse().unwrap() };
    }
    [Null, Boolean, TinyInt, SmallInt, Int, BigInt, HugeInt, Real, Double, Text, Date, Timestamp, Interval, Unknown]
        .into_iter()
        .find(|ty| ty.to_string() == name)
        .unwrap_or_else(|| Opaque(name.into()))
}
