//! LIKE patterns.

use super::{NOT_KNOWN, Outcome};
use crate::{DataType, EvalError, Value};

#[derive(Clone, Copy, PartialEq)]
enum Token {
    AnyRun,
    AnyOne,
    Exactly(char),
}

pub fn like(args: &[Value], _: &DataType) -> Outcome {
    let (text, pattern, escape) = operands(args)?;
    Ok(Value::Boolean(matches(text, &tokens(pattern, escape)?)))
}

/// Known for ASCII only, since folding other letters takes the engine's Unicode tables.
pub fn ilike(args: &[Value], _: &DataType) -> Outcome {
    let (text, pattern, escape) = operands(args)?;
    if !text.is_ascii() || !pattern.is_ascii() || escape.is_some_and(char::is_alphabetic) {
        return NOT_KNOWN;
    }
    Ok(Value::Boolean(matches(&text.to_ascii_lowercase(), &tokens(&pattern.to_ascii_lowercase(), escape)?)))
}

fn operands(args: &[Value]) -> Result<(&str, &str, Option<char>), EvalError> {
    match args {
        [Value::Text(text), Value::Text(pattern)] => Ok((text, pattern, None)),
        [Value::Text(text), Value::Text(pattern), Value::Text(escape)] => match escape.as_bytes() {
            [b'%' | b'_' | 0] => Err(EvalError::NotKnown),
            [] | [_] => Ok((text, pattern, escape.chars().next())),
            _ => Err(EvalError::Failed("the escape of LIKE must be one character".into())),
        },
        _ => Err(EvalError::NotKnown),
    }
}

/// A pattern that ends with its escape fails only if matching gets that far, so its result is not known.
fn tokens(pattern: &str, escape: Option<char>) -> Result<Vec<Token>, EvalError> {
    let mut chars = pattern.chars();
    let mut tokens = Vec::with_capacity(pattern.len());
    while let Some(next) = chars.next() {
        tokens.push(match next {
            _ if Some(next) == escape => Token::Exactly(chars.next().ok_or(EvalError::NotKnown)?),
            '%' => Token::AnyRun,
            '_' => Token::AnyOne,
            _ => Token::Exactly(next),
        });
    }
    Ok(tokens)
}

/// Only the last `%` seen ever needs to take more text, so matching is quadratic at worst.
fn matches(text: &str, mut pattern: &[Token]) -> bool {
    let mut text = text.chars();
    let mut retry = None;
    loop {
        if let [Token::AnyRun, rest @ ..] = pattern {
            pattern = rest;
            retry = Some((text.clone(), rest));
            continue;
        }
        match (text.next(), pattern, &mut retry) {
            (None, _, _) => return pattern.is_empty(),
            (Some(next), [token, rest @ ..], _) if [Token::AnyOne, Token::Exactly(next)].contains(token) => {
                pattern = rest;
            }
            (_, _, Some((start, rest))) => {
                start.next();
                (text, pattern) = (start.clone(), rest);
            }
            _ => return false,
        }
    }
}
