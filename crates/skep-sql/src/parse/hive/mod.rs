//! HiveQL, and Spark SQL, which grew from it.
//!
//! `sqlparser` misreads or rejects much of both, so it parses only their expressions. The tokens and the clauses of a
//! query are read here, into its syntax trees.

mod expr;
mod from;
mod lexer;
mod query;
mod string;

use std::any::TypeId;
use std::cell::Cell;

pub(crate) use lexer::{spelled, tokens};
use sqlparser::ast::{DataType, Expr, Ident, Statement};
use sqlparser::dialect::{DatabricksDialect, Dialect, Precedence};
use sqlparser::parser::{Parser, ParserError};
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::is_word;
use crate::limits;

type Parsed<T> = Result<T, ParserError>;

/// The grammar of either language.
#[derive(Debug)]
pub(crate) struct Grammar {
    is_spark: bool,
    /// The queries and joins that are open, which the parser's own count does not see.
    depth: Cell<usize>,
}

/// The words that are never taken for an alias without AS, since they go on with the query.
const CLAUSE_WORDS: &str = "ANTI CLUSTER CROSS DISTRIBUTE EXCEPT FETCH FROM FULL GROUP HAVING INNER INSERT INTERSECT \
    INTO JOIN LATERAL LEFT LIMIT MINUS NATURAL OFFSET ON ORDER PIVOT QUALIFY RIGHT SELECT SEMI SORT TABLESAMPLE UNION \
    UNPIVOT USING WHERE WINDOW WITH";

impl Grammar {
    pub fn new(dialect: skep_plan::Dialect) -> Grammar {
        Grammar { is_spark: dialect != skep_plan::Dialect::Hive, depth: Cell::new(0) }
    }

    fn nested<T>(&self, work: impl FnOnce() -> Parsed<T>) -> Parsed<T> {
        if self.depth.get() == limits::DEPTH {
            return Err(ParserError::RecursionLimitExceeded);
        }
        self.depth.set(self.depth.get() + 1);
        let result = work();
        self.depth.set(self.depth.get() - 1);
        result
    }
}

impl Dialect for Grammar {
    // The parser asks for this to read `array(..)` and `exists(..)` as calls.
    fn dialect(&self) -> TypeId {
        TypeId::of::<DatabricksDialect>()
    }

    fn is_identifier_start(&self, ch: char) -> bool {
        lexer::is_word_part(ch)
    }

    fn is_identifier_part(&self, ch: char) -> bool {
        lexer::is_word_part(ch)
    }

    fn prec_value(&self, precedence: Precedence) -> u8 {
        match precedence {
            Precedence::Between | Precedence::Like if self.is_spark => DatabricksDialect.prec_value(Precedence::Is),
            Precedence::Like => DatabricksDialect.prec_value(Precedence::Eq),
            other => DatabricksDialect.prec_value(other),
        }
    }

    fn get_next_precedence(&self, parser: &Parser) -> Option<Parsed<u8>> {
        self.precedence(parser).map(Ok)
    }

    fn parse_statement(&self, parser: &mut Parser) -> Option<Parsed<Statement>> {
        let is_query = starts_query(parser.peek_token_ref()) || parser.peek_token_ref().token == Token::LParen;
        is_query.then(|| self.query(parser).map(Statement::Query))
    }

    fn parse_prefix(&self, parser: &mut Parser) -> Option<Parsed<Expr>> {
        self.prefix(parser).transpose()
    }

    fn parse_infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Option<Parsed<Expr>> {
        self.infix(parser, left, precedence).transpose()
    }

    fn parse_data_type(&self, parser: &mut Parser) -> Option<Parsed<DataType>> {
        expr::complex_type(parser).transpose()
    }

    fn supports_lambda_functions(&self) -> bool {
        self.is_spark
    }

    fn supports_order_by_all(&self) -> bool {
        self.is_spark
    }

    enable! {
        supports_bitwise_shift_operators,
        supports_comma_separated_trim,
        supports_filter_during_aggregation,
        supports_group_by_expr,
        supports_group_by_with_modifier,
        supports_select_wildcard_except,
        supports_window_clause_named_window_reference,
        supports_window_function_null_treatment_arg,
    }
}

fn is_any(token: &TokenWithSpan, words: &str) -> bool {
    matches!(token.token, Token::Word(_)) && words.split(' ').any(|word| is_word(token, word))
}

fn starts_query(token: &TokenWithSpan) -> bool {
    is_any(token, "SELECT WITH VALUES FROM")
}

/// Whether these words come next.
fn sees(parser: &Parser, words: &str) -> bool {
    words.split(' ').enumerate().all(|(ahead, word)| is_word(parser.peek_nth_token_ref(ahead), word))
}

/// Takes these words, if they come next.
fn takes(parser: &mut Parser, words: &str) -> bool {
    let found = sees(parser, words);
    if found {
        words.split(' ').for_each(|_| parser.advance_token());
    }
    found
}

/// Whether the token so far ahead is a parenthesis around a query, and not around a join or an expression.
fn opens_query(parser: &Parser, ahead: usize) -> bool {
    let mut tokens = (parser.index() + ahead..).map(|at| parser.token_at(at)).take_while(|it| it.token != Token::EOF);
    let opened = tokens.clone().take_while(|it| it.token == Token::LParen).count();
    if opened == 0 || !tokens.nth(opened).is_some_and(starts_query) {
        return false;
    }
    let mut depth = opened;
    let mut closes_inner = |it: &&TokenWithSpan| {
        depth = depth + usize::from(it.token == Token::LParen) - usize::from(it.token == Token::RParen);
        depth == 1
    };
    let goes_on = |next| is_any(next, "UNION INTERSECT EXCEPT MINUS ORDER SORT DISTRIBUTE CLUSTER LIMIT OFFSET");
    opened == 1 || tokens.find(&mut closes_inner).and_then(|_| tokens.next()).is_some_and(goes_on)
}

fn parenthesized<T>(parser: &mut Parser, inner: impl FnOnce(&mut Parser) -> Parsed<T>) -> Parsed<T> {
    parser.expect_token(&Token::LParen)?;
    let parsed = inner(parser)?;
    parser.expect_token(&Token::RParen)?;
    Ok(parsed)
}

/// A name, which unlike the parser's own is never a string.
fn name(parser: &mut Parser) -> Parsed<Ident> {
    match parser.peek_token_ref().token {
        Token::Word(_) => parser.parse_identifier(),
        _ => parser.expected_ref("a name", parser.peek_token_ref()),
    }
}

fn names(parser: &mut Parser) -> Parsed<Vec<Ident>> {
    parenthesized(parser, |parser| parser.parse_comma_separated(name))
}

/// `[AS] name`, if it comes next.
fn alias(parser: &mut Parser) -> Parsed<Option<Ident>> {
    let next = parser.peek_token_ref();
    let is_bare = matches!(next.token, Token::Word(_)) && !is_any(next, CLAUSE_WORDS);
    (takes(parser, "AS") || is_bare).then(|| name(parser)).transpose()
}

/// Refuses the construct that starts with the next token.
fn unsupported<T>(parser: &Parser, construct: &str) -> Parsed<T> {
    Err(ParserError::ParserError(format!("{construct}{}{}", super::UNSUPPORTED, parser.peek_token_ref().span.start)))
}
