//! FROM clauses. A comma is a join like any other, and a LATERAL VIEW is a CROSS APPLY or an OUTER APPLY.

use recursive::recursive;
use sqlparser::ast::{
    Expr, Ident, Join, JoinConstraint, JoinOperator, TableAlias, TableAliasColumnDef, TableFactor, TableFunctionArgs,
    TableWithJoins, Value,
};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::Token;

use super::{
    Grammar, Parsed, alias, is_any, name, names, opens_query, parenthesized, sees, spelled, takes, unsupported,
};

type JoinOf = fn(JoinConstraint) -> JoinOperator;

const JOINS: [(&str, JoinOf); 13] = [
    ("JOIN", JoinOperator::Inner),
    ("INNER JOIN", JoinOperator::Inner),
    ("CROSS JOIN", JoinOperator::CrossJoin),
    ("LEFT JOIN", JoinOperator::Left),
    ("LEFT OUTER JOIN", JoinOperator::Left),
    ("RIGHT JOIN", JoinOperator::Right),
    ("RIGHT OUTER JOIN", JoinOperator::Right),
    ("FULL JOIN", JoinOperator::FullOuter),
    ("FULL OUTER JOIN", JoinOperator::FullOuter),
    ("SEMI JOIN", JoinOperator::Semi),
    ("LEFT SEMI JOIN", JoinOperator::Semi),
    ("ANTI JOIN", JoinOperator::Anti),
    ("LEFT ANTI JOIN", JoinOperator::Anti),
];

impl Grammar {
    #[recursive]
    pub(super) fn tables(&self, parser: &mut Parser) -> Parsed<TableWithJoins> {
        let (relation, mut joins) = (self.table(parser)?, Vec::new());
        loop {
            joins.extend(lateral_views(parser)?);
            match self.join(parser)? {
                Some(join) => joins.push(join),
                None if is_any(parser.peek_token_ref(), "PIVOT UNPIVOT") => {
                    return unsupported(parser, &parser.peek_token_ref().to_string().to_uppercase());
                }
                None => return Ok(TableWithJoins { relation, joins }),
            }
        }
    }

    fn join(&self, parser: &mut Parser) -> Parsed<Option<Join>> {
        let is_natural = takes(parser, "NATURAL");
        let join_of = match JOINS.iter().find(|(words, _)| takes(parser, words)) {
            Some((_, join_of)) => *join_of,
            None if is_natural => return parser.expected_ref("JOIN", parser.peek_token_ref()),
            None if parser.consume_token(&Token::Comma) => JoinOperator::CrossJoin,
            None => return Ok(None),
        };
        let mut relation = self.table(parser)?;
        // Hive's views belong to the table before them, and Spark's to the whole join.
        if !self.is_spark && sees(parser, "LATERAL VIEW") {
            let table_with_joins = Box::new(TableWithJoins { relation, joins: lateral_views(parser)? });
            relation = TableFactor::NestedJoin { table_with_joins, alias: None };
        }
        Ok(Some(Join { relation, global: false, join_operator: join_of(parser.parse_join_constraint(is_natural)?) }))
    }

    fn table(&self, parser: &mut Parser) -> Parsed<TableFactor> {
        let lateral = takes(parser, "LATERAL");
        if sees(parser, "VALUES") {
            self.inline_table(parser)
        } else if opens_query(parser, 0) {
            let subquery = self.subquery(parser)?;
            Ok(TableFactor::Derived { lateral, subquery, alias: table_alias(parser)?, sample: None })
        } else if parser.peek_token_ref().token == Token::LParen {
            let table_with_joins = Box::new(self.nested(|| parenthesized(parser, |parser| self.tables(parser)))?);
            Ok(TableFactor::NestedJoin { table_with_joins, alias: table_alias(parser)? })
        } else {
            named_table(parser)
        }
    }
}

/// A table or a table function.
fn named_table(parser: &mut Parser) -> Parsed<TableFactor> {
    if !matches!(parser.peek_token_ref().token, Token::Word(_)) {
        return parser.expected_ref("a table", parser.peek_token_ref());
    }
    let name = parser.parse_object_name(false)?;
    let args = parser.consume_token(&Token::LParen).then(|| parser.parse_optional_args()).transpose()?;
    if ["VERSION AS OF", "TIMESTAMP AS OF", "FOR"].iter().any(|words| sees(parser, words)) {
        return unsupported(parser, "reading a table's earlier version");
    }
    let sample = sees(parser, "TABLESAMPLE").then(|| sample(parser)).transpose()?;
    Ok(TableFactor::Table {
        name,
        args: args.map(|args| TableFunctionArgs { args, settings: None }),
        alias: table_alias(parser)?,
        with_hints: Vec::from_iter(sample),
        version: None,
        with_ordinality: false,
        partitions: Vec::new(),
        json_path: None,
        sample: None,
        index_directives: Vec::new(),
        inheritance: None,
    })
}

/// `TABLESAMPLE (..) [REPEATABLE (seed)]`, which travels as text in the place of a table hint.
fn sample(parser: &mut Parser) -> Parsed<Expr> {
    let (start, mut depth) = (parser.index(), 0);
    parser.advance_token();
    while depth > 0 || parser.peek_token_ref().token == Token::LParen || takes(parser, "REPEATABLE") {
        match parser.next_token().token {
            Token::LParen => depth += 1,
            Token::RParen => depth -= 1,
            Token::EOF => return parser.expected_ref(")", parser.peek_token_ref()),
            _ => {}
        }
    }
    let tokens: Vec<_> = (start..parser.index()).map(|at| parser.token_at(at).token.clone()).collect();
    Ok(Expr::value(Value::Placeholder(spelled(&tokens))))
}

/// Any number of `LATERAL VIEW [OUTER] generator(..) table [[AS] column, ..]`.
fn lateral_views(parser: &mut Parser) -> Parsed<Vec<Join>> {
    let mut views = Vec::new();
    while takes(parser, "LATERAL VIEW") {
        let join_operator = if takes(parser, "OUTER") { JoinOperator::OuterApply } else { JoinOperator::CrossApply };
        let generator = parser.parse_object_name(false)?;
        parser.expect_token(&Token::LParen)?;
        let (args, table) = (parser.parse_optional_args()?, name(parser)?);
        let mut columns = Vec::from_iter(alias(parser)?);
        while !columns.is_empty() && parser.consume_token(&Token::Comma) {
            columns.push(name(parser)?);
        }
        let alias = Some(with_columns(table, columns));
        let relation = TableFactor::Function { lateral: true, name: generator, args, with_ordinality: false, alias };
        views.push(Join { relation, global: false, join_operator });
    }
    Ok(views)
}

/// `[AS] name [(column, ..)]`, if it comes next.
pub(super) fn table_alias(parser: &mut Parser) -> Parsed<Option<TableAlias>> {
    if sees(parser, "TABLESAMPLE") {
        return unsupported(parser, "TABLESAMPLE of anything but a table");
    }
    let Some(name) = alias(parser)? else { return Ok(None) };
    let columns = if parser.peek_token_ref().token == Token::LParen { names(parser)? } else { Vec::new() };
    Ok(Some(with_columns(name, columns)))
}

pub(super) fn with_columns(name: Ident, columns: Vec<Ident>) -> TableAlias {
    let columns = columns.into_iter().map(|name| TableAliasColumnDef { name, data_type: None }).collect();
    TableAlias { explicit: true, name, columns, at: None }
}
