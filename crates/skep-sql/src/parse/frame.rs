//! The EXCLUDE clause of a window frame, for which the parser has neither a rule nor a field.
//!
//! It travels as one more term of the window's ORDER BY: a placeholder with a space in it, which no text can spell.

use skep_plan::FrameExclusion;
use sqlparser::ast::{self, OrderByExpr};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::is_word;

const CLAUSES: [(&str, FrameExclusion); 4] = [
    ("EXCLUDE NO OTHERS", FrameExclusion::NoOthers),
    ("EXCLUDE CURRENT ROW", FrameExclusion::CurrentRow),
    ("EXCLUDE GROUP", FrameExclusion::Group),
    ("EXCLUDE TIES", FrameExclusion::Ties),
];

/// Moves the EXCLUDE clause of a window that `tokens` ends with, but for its `)`, to the end of the window's order.
pub(super) fn move_exclusion_into_order(tokens: &mut Vec<TokenWithSpan>) {
    let Some((clause, start)) = CLAUSES.iter().find_map(|(clause, _)| Some((clause, suffix(tokens, clause)?))) else {
        return;
    };
    let mut window = own_positions(&tokens[..start]);
    let Some(frame) = window.find(|&at| ["ROWS", "RANGE", "GROUPS"].iter().any(|unit| is_word(&tokens[at], unit)))
    else {
        return;
    };
    let has_order = window.any(|at| is_word(&tokens[at], "ORDER") && is_word(&tokens[at + 1], "BY"));
    drop(window);
    let mut term = if has_order { vec![Token::Comma] } else { ["ORDER", "BY"].map(Token::make_keyword).into() };
    term.push(Token::Placeholder((*clause).into()));
    let span = tokens[start].span;
    tokens.truncate(start);
    tokens.splice(frame..frame, term.into_iter().map(|token| TokenWithSpan::new(token, span)));
}

/// A window's order as it was written, and what its frame excludes.
pub(crate) fn split_exclusion(order: &[OrderByExpr]) -> (&[OrderByExpr], FrameExclusion) {
    if let [written @ .., OrderByExpr { expr: ast::Expr::Value(last), .. }] = order
        && let ast::Value::Placeholder(text) = &last.value
        && let Some((_, exclusion)) = CLAUSES.iter().find(|(clause, _)| clause == text)
    {
        return (written, *exclusion);
    }
    (order, FrameExclusion::NoOthers)
}

/// Where these words start, if the tokens end with them.
fn suffix(tokens: &[TokenWithSpan], words: &str) -> Option<usize> {
    let start = tokens.len().checked_sub(words.split(' ').count())?;
    tokens[start..].iter().zip(words.split(' ')).all(|(token, word)| is_word(token, word)).then_some(start)
}

/// The positions that are directly within the last open parenthesis, last first.
fn own_positions(tokens: &[TokenWithSpan]) -> impl Iterator<Item = usize> {
    let depths = tokens.iter().enumerate().rev().scan(0, |depth, (at, token)| {
        *depth += i32::from(token.token == Token::RParen) - i32::from(token.token == Token::LParen);
        (*depth >= 0).then_some((at, *depth))
    });
    depths.filter(|(_, depth)| *depth == 0).map(|(at, _)| at)
}
