//! Statements that take the rows of a query: INSERT, CREATE TABLE .. AS and CREATE VIEW.
//!
//! Only the query is parsed. The text around it is the engine's to judge.

use sqlparser::keywords::Keyword::{self, *};
use sqlparser::tokenizer::{Span, Token, TokenWithSpan};

use crate::error::{Fault, Outcome};

/// Where a statement's query is, and what the statement makes of it.
pub(crate) struct Placement {
    /// What the statement says before its query, or between the query's WITH or FROM and the rest.
    pub head: Span,
    /// The first token after it, if there is one.
    pub tail: Option<Span>,
    /// The position from which the query's own names for its columns matter, if they do.
    pub named_from: Option<usize>,
}

/// Takes out the tokens that make a statement of the query, if it is of such a kind, and gives the placement so far.
pub(super) fn take_head(tokens: &mut Vec<TokenWithSpan>) -> Outcome<Option<Placement>> {
    // Hive writes a query's WITH, and may write its FROM, before INSERT.
    let is_insert = |position: &usize| {
        keyword(&tokens[*position]) == INSERT
            && tokens.get(position + 1).is_some_and(|next| [INTO, OVERWRITE].contains(&keyword(next)))
    };
    let first = if starts_query(tokens) { outermost(tokens).find(is_insert).unwrap_or(0) } else { 0 };
    let Some((length, named_from)) = head(&tokens[first..]) else { return Ok(None) };
    // Each such value is converted to its column's type on its own, which no query does.
    if let (INSERT, Some(word)) = (keyword(&tokens[first]), first_word(&tokens[first + length..]))
        && keyword(word) == VALUES
    {
        return Err(Fault::unsupported("INSERT .. VALUES", word.span));
    }
    let head = Span::union_iter(tokens.drain(first..first + length).map(|token| token.span));
    Ok(Some(Placement { head, tail: None, named_from }))
}

/// The number of tokens before the query, and the position from which its names for its columns matter.
fn head(tokens: &[TokenWithSpan]) -> Option<(usize, Option<usize>)> {
    let is_modifier = |word: &Keyword| [OR, REPLACE, GLOBAL, TEMP, TEMPORARY, EXTERNAL].contains(word);
    let mut words = tokens.iter().map(keyword).filter(|word| !is_modifier(word));
    let mut starts = outermost(tokens).filter(|position| starts_query(&tokens[*position..]));
    match (words.next()?, words.next()?) {
        (INSERT, _) => starts.next().map(|start| {
            let by_name = tokens[..start].windows(2).any(|pair| [keyword(&pair[0]), keyword(&pair[1])] == [BY, NAME]);
            // The files of a directory may hold the columns' names.
            let to_files = tokens[..start].iter().take(4).any(|token| keyword(token) == DIRECTORY);
            (start, (by_name || to_files).then_some(0))
        }),
        (CREATE, TABLE | VIEW) => {
            let start = starts.find(|start| keyword(&tokens[start - 1]) == AS)?;
            Some((start, Some(listed_columns(&tokens[..start]))))
        }
        _ => None,
    }
}

/// Whether this token can begin what follows a statement's query.
pub(super) fn starts_tail(token: &TokenWithSpan) -> bool {
    [ON, RETURNING, WITH].contains(&keyword(token))
}

fn starts_query(tokens: &[TokenWithSpan]) -> bool {
    let is_clause = tokens.get(1).is_some_and(|next| keyword(next) == SERDEPROPERTIES);
    !is_clause && first_word(tokens).is_some_and(|first| [SELECT, WITH, FROM, VALUES].contains(&keyword(first)))
}

fn first_word(tokens: &[TokenWithSpan]) -> Option<&TokenWithSpan> {
    tokens.iter().find(|token| token.token != Token::LParen)
}

/// The length of the list of names that follows the name of what a head creates.
fn listed_columns(head: &[TokenWithSpan]) -> usize {
    let Some(open) = head.iter().position(|token| token.token == Token::LParen) else { return 0 };
    let follows_name = matches!(&head[..open], [.., before, _]
        if before.token == Token::Period || [TABLE, VIEW, EXISTS].contains(&keyword(before)));
    let list = depths(&head[open..]).skip(1).take_while(|(_, depth)| *depth > 0);
    let commas = list.filter(|(position, depth)| *depth == 1 && head[open + position].token == Token::Comma);
    if follows_name { 1 + commas.count() } else { 0 }
}

/// The positions outside all parentheses.
fn outermost(tokens: &[TokenWithSpan]) -> impl Iterator<Item = usize> {
    depths(tokens).filter(|(_, depth)| *depth == 0).map(|(position, _)| position)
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
