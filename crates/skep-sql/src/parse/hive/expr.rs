//! The expressions that `sqlparser` would misread, and those that hold a query.

use sqlparser::ast::{self, BinaryOperator, DataType, Expr, Ident, InTarget, ObjectName, UnaryOperator, Value};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::{Grammar, Parsed, is_any, opens_query, parenthesized, sees, takes, unsupported};

/// Binds more tightly than any operator between two operands.
const SIGN: u8 = 45;

const UNITS: [&str; 9] = ["YEAR", "MONTH", "WEEK", "DAY", "HOUR", "MINUTE", "SECOND", "MILLISECOND", "MICROSECOND"];

impl Grammar {
    /// The precedence of the next token, on the parser's scale: `*` has 40, `+` 30, `&` 23 and `|` 21.
    pub(super) fn precedence(&self, parser: &Parser) -> Option<u8> {
        let next = parser.peek_token_ref();
        Some(match next.token {
            Token::StringConcat if self.is_spark => 30,
            Token::StringConcat | Token::ShiftLeft | Token::ShiftRight | Token::CustomBinaryOperator(_) => 25,
            Token::Caret if !self.is_spark => 42,
            // Other dialects have these operators. Here they are aliases or mistakes.
            Token::Tilde | Token::Arrow => 0,
            _ if is_any(next, "XOR MATCH GLOB MEMBER OVERLAPS OPERATOR") => 0,
            _ => return None,
        })
    }

    pub(super) fn prefix(&self, parser: &mut Parser) -> Parsed<Option<Expr>> {
        let op = match parser.peek_token_ref().token {
            Token::Minus => UnaryOperator::Minus,
            Token::Plus => UnaryOperator::Plus,
            Token::Tilde => UnaryOperator::BitwiseNot,
            Token::Char('?' | ':') => return unsupported(parser, "a parameter marker"),
            _ => return self.operand(parser),
        };
        parser.advance_token();
        Ok(Some(Expr::UnaryOp { op, expr: Box::new(parser.parse_subexpr(SIGN)?) }))
    }

    fn operand(&self, parser: &mut Parser) -> Parsed<Option<Expr>> {
        let negated = sees(parser, "NOT EXISTS");
        if (negated || sees(parser, "EXISTS")) && opens_query(parser, 1 + usize::from(negated)) {
            takes(parser, if negated { "NOT EXISTS" } else { "EXISTS" });
            return Ok(Some(Expr::Exists { subquery: self.subquery(parser)?, negated }));
        }
        if opens_query(parser, 0) {
            return self.subquery(parser).map(Expr::Subquery).map(Some);
        }
        let [first, second] = [0, 1].map(|ahead| parser.peek_nth_token_ref(ahead));
        let starts_count = is_literal(second) || matches!(second.token, Token::Minus | Token::Plus | Token::LParen);
        // To Spark, the unit in `30 days` is an alias.
        let is_bare_interval = !self.is_spark && is_literal(first) && unit(second).is_some();
        if is_bare_interval || starts_count && takes(parser, "INTERVAL") {
            return interval(parser).map(Some);
        }
        Ok(None)
    }

    pub(super) fn infix(&self, parser: &mut Parser, left: &Expr, precedence: u8) -> Parsed<Option<Expr>> {
        let negated = sees(parser, "NOT IN");
        if (negated || sees(parser, "IN")) && opens_query(parser, 1 + usize::from(negated)) {
            takes(parser, if negated { "NOT IN" } else { "IN" });
            let target = InTarget::Subquery(self.subquery(parser)?);
            return Ok(Some(Expr::In { expr: Box::new(left.clone()), target, negated, global: false }));
        }
        if takes(parser, "DIV") {
            let (left, right) = (Box::new(left.clone()), Box::new(parser.parse_subexpr(precedence)?));
            return Ok(Some(Expr::BinaryOp { left, op: BinaryOperator::MyIntegerDivide, right }));
        }
        Ok(None)
    }
}

/// What follows INTERVAL. Several counts, each with its unit, become one string.
fn interval(parser: &mut Parser) -> Parsed<Expr> {
    let at = parser.peek_token_ref().span;
    let mut parts = Vec::new();
    while let Some(part) = counted_unit(parser) {
        parts.push(part);
    }
    let (value, mut leading_field, mut last_field);
    if parts.is_empty() {
        let is_computed = parser.peek_token_ref().token == Token::LParen;
        value =
            if is_computed { parenthesized(parser, |it| it.parse_expr())? } else { Expr::Value(parser.parse_value()?) };
        (leading_field, last_field) = (None, None);
        if unit(parser.peek_token_ref()).is_some() {
            leading_field = Some(parser.parse_date_time_field()?);
            last_field = takes(parser, "TO").then(|| parser.parse_date_time_field()).transpose()?;
        }
    } else {
        value = Expr::Value(Value::SingleQuotedString(parts.join(" ")).with_span(at));
        (leading_field, last_field) = (None, None);
    }
    let (value, leading_precision, fractional_seconds_precision) = (Box::new(value), None, None);
    Ok(Expr::Interval(ast::Interval {
        value,
        leading_field,
        leading_precision,
        last_field,
        fractional_seconds_precision,
    }))
}

/// Takes `[sign] count unit`, unless TO follows.
fn counted_unit(parser: &mut Parser) -> Option<String> {
    let sign = &parser.peek_token_ref().token;
    let (is_negative, signs) = (*sign == Token::Minus, usize::from(matches!(sign, Token::Minus | Token::Plus)));
    let [count, name, next] = [0, 1, 2].map(|ahead| parser.peek_nth_token_ref(signs + ahead));
    let (Token::Number(count, _) | Token::SingleQuotedString(count)) = &count.token else { return None };
    let unit = unit(name).filter(|_| !is_any(next, "TO"))?;
    let part = format!("{}{} {}", if is_negative { "-" } else { "" }, count.trim(), unit.to_lowercase());
    (0..signs + 2).for_each(|_| parser.advance_token());
    Some(part)
}

fn is_literal(token: &TokenWithSpan) -> bool {
    matches!(token.token, Token::Number(..) | Token::SingleQuotedString(_))
}

/// The unit of time that a word is, in the singular.
fn unit(token: &TokenWithSpan) -> Option<&'static str> {
    let Token::Word(word) = &token.token else { return None };
    let singular = word.value.strip_suffix(['s', 'S']).unwrap_or(&word.value);
    UNITS.into_iter().find(|unit| word.quote_style.is_none() && unit.eq_ignore_ascii_case(singular))
}

/// `ARRAY<..>`, `MAP<..>` or `STRUCT<..>`, as a type that is known only by its text.
pub(super) fn complex_type(parser: &mut Parser) -> Parsed<Option<DataType>> {
    if !is_any(parser.peek_token_ref(), "ARRAY MAP STRUCT") || parser.peek_nth_token_ref(1).token != Token::Lt {
        return Ok(None);
    }
    let start = parser.index();
    let (mut text, mut depth) = (parser.next_token().to_string().to_uppercase(), 0);
    while depth > 0 || !text.ends_with('>') {
        let next = parser.next_token();
        depth += match &next.token {
            Token::Lt => 1,
            Token::Gt | Token::ShiftRight | Token::CustomBinaryOperator(_) => -(next.to_string().len() as isize),
            Token::Word(_) | Token::Number(..) | Token::Comma | Token::Char(':') | Token::LParen | Token::RParen => 0,
            // The parser tries a type at the start of every expression, and this may be a comparison.
            _ => return parser.expected_ref("a type", parser.token_at(start)),
        };
        if matches!(next.token, Token::Word(_)) && !text.ends_with(['<', ',', ':']) {
            text.push(' ');
        }
        text += &super::spelled(&[next.token]);
    }
    Ok(Some(DataType::Custom(ObjectName::from(Ident::new(text)), Vec::new())))
}
