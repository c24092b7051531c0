//! Statements that take the rows of a query: INSERT, CREATE TABLE .. AS and CREATE VIEW.
//!
//! Only the query is parsed. The text around it is the engine's to judge.

use sqlparser::keywords::Keyword::{self, *};
use sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use crate::error::{Fault, Outcome};

/// Where a statement's query is, and what the statement makes of it.
pub(crate) struct Placement {
    /// All that comes before the query.
    pub head: Span,
    /// The first token after it, if there is one.
    pub tail: Option<Span>,
    /// The position from which the query's own names for its columns matter, if they do.
    pub named_from: Option<usize>,
}

/// The number of tokens before the query and the placement so far, if the statement is of such a kind.
pub(super) fn head(tokens: &[TokenWithSpan]) -> Outcome<Option<(usize, Placement)>> {
    let mut words = tokens.iter().map(keyword).filter(|word| ![OR, REPLACE, TEMP, TEMPORARY].contains(word));
    let outermost = || depths(tokens).filter(|(_, depth)| *depth == 0).map(|(position, _)| position);
    let found = match (words.next(), words.next()) {
        (Some(INSERT), _) => outermost().find(|position| starts_query(&tokens[*position..])).map(|start| {
            let by_name = tokens[..start].windows(2).any(|pair| [keyword(&pair[0]), keyword(&pair[1])] == [BY, NAME]);
            (start, by_name.then_some(0))
        }),
        (Some(CREATE), Some(TABLE | VIEW)) => {
            let start = outermost().find(|position| keyword(&tokens[*position]) == AS);
            start.map(|start| (start + 1, Some(listed_columns(&tokens[..start]))))
        }
        _ => None,
    };
    let Some((start, named_from)) = found else { return Ok(None) };
    // Each such value is converted to its column's type on its own, which no query does.
    if let (INSERT, Some(first)) = (keyword(&tokens[0]), first_word(&tokens[start..]))
        && keyword(first) == VALUES
    {
        return Err(Fault::unsupported("INSERT .. VALUES", first.span));
    }
    Ok(Some((start, Placement { head: tokens[0].span.union(&tokens[start - 1].span), tail: None, named_from })))
}

/// Whether this token can begin what follows a statement's query.
pub(super) fn starts_tail(token: &TokenWithSpan) -> bool {
    [ON, RETURNING, WITH].contains(&keyword(token))
}

fn starts_query(tokens: &[TokenWithSpan]) -> bool {
    first_word(tokens).is_some_and(|first| [SELECT, WITH, FROM, VALUES].contains(&keyword(first)))
}

fn first_word(tokens: &[TokenWithSpan]) -> Option<&TokenWithSpan> {
    tokens.iter().find(|token| token.token != Token::LParen)
}

/// The length of the list of names with which a head ends.
fn listed_columns(head: &[TokenWithSpan]) -> usize {
    let opens = |(position, depth): &(usize, i32)| {
        matches!((&head[*position].token, depth), (Token::LParen, 0) | (Token::Comma, 1))
    };
    depths(head).filter(opens).count()
}

/// Each position, with the number of parentheses that are open before it.
fn depths(tokens: &[TokenWithSpan]) -> impl Iterator<Item = (usize, i32)> {
    tokens.iter().enumerate().scan(0, |depth, (position, token)| {
        let before = *depth;
        *depth += i32::from(token.token == Token::LParen) - i32::from(token.token == Token::RParen);
        Some((position, before))
    })
}

fn keyword(token: &TokenWithSpan) -> Keyword {
    if let Token::Word(word) = &token.token { word.keyword } else { NoKeyword }
}
