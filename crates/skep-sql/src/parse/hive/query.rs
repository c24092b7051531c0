//! Queries, set operations and the clauses of a SELECT.

use recursive::recursive;
use sqlparser::ast::helpers::attached_token::AttachedToken;
use sqlparser::ast::{
    Cte, Expr, GroupByExpr, LimitClause, Offset, OffsetRows, OptimizerHint, OptimizerHintStyle, Query, Select,
    SelectFlavor, SelectItem, SelectItemQualifiedWildcardKind, SetExpr, SetOperator, TableFactor, TableWithJoins, With,
};
use sqlparser::parser::Parser;
use sqlparser::tokenizer::{Token, TokenWithSpan};

use super::from::{table_alias, with_columns};
use super::lexer::HINT;
use super::{Grammar, Parsed, alias, is_any, name, names, parenthesized, sees, takes, unsupported};

impl Grammar {
    #[recursive]
    pub(super) fn query(&self, parser: &mut Parser) -> Parsed<Box<Query>> {
        self.nested(|| {
            let with = sees(parser, "WITH").then(|| self.with(parser)).transpose()?;
            let body = self.set_operations(parser, 0)?;
            let order_by = parser.parse_optional_order_by()?;
            let mut query = bare_query(arranged(parser, body)?);
            (query.with, query.order_by, query.limit_clause) = (with, order_by, limit(parser)?);
            Ok(query)
        })
    }

    pub(super) fn subquery(&self, parser: &mut Parser) -> Parsed<Box<Query>> {
        parenthesized(parser, |parser| self.query(parser))
    }

    fn with(&self, parser: &mut Parser) -> Parsed<With> {
        let with_token = AttachedToken(parser.next_token());
        let recursive = takes(parser, "RECURSIVE");
        let cte_tables = parser.parse_comma_separated(|parser| {
            let (name, is_listed) = (name(parser)?, parser.peek_token_ref().token == Token::LParen);
            let columns = if is_listed && !super::opens_query(parser, 0) { names(parser)? } else { Vec::new() };
            takes(parser, "AS");
            let (alias, query) = (with_columns(name, columns), self.subquery(parser)?);
            Ok(Cte { alias, query, from: None, materialized: None, closing_paren_token: AttachedToken::empty() })
        })?;
        Ok(With { with_token, recursive, cte_tables })
    }

    /// The operations that bind more tightly than `floor`. Only in Spark does INTERSECT bind more tightly than UNION.
    fn set_operations(&self, parser: &mut Parser, floor: u8) -> Parsed<Box<SetExpr>> {
        let mut left = self.branch(parser)?;
        while let Some(op) = parser.parse_set_operator(&parser.peek_token().token) {
            let precedence = if op == SetOperator::Intersect && self.is_spark { 2 } else { 1 };
            if precedence <= floor {
                break;
            }
            parser.advance_token();
            let op = if op == SetOperator::Minus { SetOperator::Except } else { op };
            let set_quantifier = parser.parse_set_quantifier(&Some(op));
            let right = self.set_operations(parser, precedence)?;
            left = Box::new(SetExpr::SetOperation { left, op, set_quantifier, right });
        }
        Ok(left)
    }

    fn branch(&self, parser: &mut Parser) -> Parsed<Box<SetExpr>> {
        Ok(Box::new(if parser.peek_token_ref().token == Token::LParen {
            SetExpr::Query(self.subquery(parser)?)
        } else if sees(parser, "VALUES") {
            SetExpr::Select(all_of(self.inline_table(parser)?))
        } else {
            SetExpr::Select(self.select(parser)?)
        }))
    }

    /// A SELECT, whose FROM may come first.
    fn select(&self, parser: &mut Parser) -> Parsed<Box<Select>> {
        let leading = takes(parser, "FROM").then(|| self.tables(parser)).transpose()?;
        refuse_script(parser)?;
        if !sees(parser, "SELECT") {
            return parser.expected_ref("SELECT", parser.peek_token_ref());
        }
        let mut select = bare_select(parser.next_token());
        select.optimizer_hints = std::iter::from_fn(|| hint(parser)).collect();
        refuse_script(parser)?;
        select.distinct = parser.parse_all_or_distinct()?;
        select.projection = parser.parse_comma_separated(item)?;
        let trailing = (leading.is_none() && takes(parser, "FROM")).then(|| self.tables(parser)).transpose()?;
        select.from.extend(leading.or(trailing));
        select.selection = condition(parser, "WHERE")?;
        if let Some(group_by) = parser.parse_optional_group_by()? {
            select.group_by = group_by;
        }
        select.having = condition(parser, "HAVING")?;
        if takes(parser, "WINDOW") {
            select.named_window = parser.parse_comma_separated(Parser::parse_named_window)?;
        }
        select.qualify = condition(parser, "QUALIFY")?;
        Ok(select)
    }
}

/// Refuses what pipes rows through a program, and what writes them to several tables.
fn refuse_script(parser: &Parser) -> Parsed<()> {
    let ahead = || (parser.index()..).map(|at| parser.token_at(at));
    let ends_list = |it: &&TokenWithSpan| it.token == Token::EOF || is_any(it, "FROM USING");
    // Spark has functions of these names too.
    let is_piped = is_any(parser.peek_token_ref(), "TRANSFORM MAP REDUCE")
        && ahead().find(ends_list).is_some_and(|end| is_any(end, "USING"));
    match () {
        () if is_piped => unsupported(parser, "TRANSFORM .. USING"),
        () if sees(parser, "INSERT") => unsupported(parser, "INSERT after FROM"),
        () => Ok(()),
    }
}

fn hint(parser: &mut Parser) -> Option<OptimizerHint> {
    let Token::Placeholder(text) = &parser.peek_token_ref().token else { return None };
    let text = text.strip_prefix(HINT)?.to_owned();
    parser.advance_token();
    Some(OptimizerHint { prefix: String::new(), text, style: OptimizerHintStyle::MultiLine })
}

fn item(parser: &mut Parser) -> Parsed<SelectItem> {
    Ok(match parser.parse_wildcard_expr()? {
        Expr::Wildcard(star) => SelectItem::Wildcard(parser.parse_wildcard_additional_options(star.0)?),
        Expr::QualifiedWildcard(table, star) => SelectItem::QualifiedWildcard(
            SelectItemQualifiedWildcardKind::ObjectName(table),
            parser.parse_wildcard_additional_options(star.0)?,
        ),
        expr if parser.peek_nth_token_ref(1).token == Token::LParen && takes(parser, "AS") => {
            SelectItem::ExprWithAliases { expr, aliases: names(parser)? }
        }
        expr => match alias(parser)? {
            Some(alias) => SelectItem::ExprWithAlias { expr, alias },
            None => SelectItem::UnnamedExpr(expr),
        },
    })
}

fn condition(parser: &mut Parser, keyword: &str) -> Parsed<Option<Expr>> {
    takes(parser, keyword).then(|| parser.parse_expr()).transpose()
}

/// The body with any CLUSTER BY, DISTRIBUTE BY and SORT BY, for which only a SELECT has room.
fn arranged(parser: &mut Parser, body: Box<SetExpr>) -> Parsed<Box<SetExpr>> {
    if !is_any(parser.peek_token_ref(), "CLUSTER DISTRIBUTE SORT") {
        return Ok(body);
    }
    let mut select = match *body {
        SetExpr::Select(select) => select,
        _ => all_of(TableFactor::Derived { lateral: false, subquery: bare_query(body), alias: None, sample: None }),
    };
    if takes(parser, "CLUSTER BY") {
        select.cluster_by = parser.parse_comma_separated(Parser::parse_expr)?;
    }
    if takes(parser, "DISTRIBUTE BY") {
        select.distribute_by = parser.parse_comma_separated(Parser::parse_expr)?;
    }
    if takes(parser, "SORT BY") {
        select.sort_by = parser.parse_comma_separated(Parser::parse_order_by_expr)?;
    }
    Ok(Box::new(SetExpr::Select(select)))
}

/// `LIMIT [offset,] count`, or the standard's LIMIT and OFFSET.
fn limit(parser: &mut Parser) -> Parsed<Option<LimitClause>> {
    let mut limit = if takes(parser, "LIMIT") { parser.parse_limit()? } else { None };
    let offset = match limit.is_some() && parser.consume_token(&Token::Comma) {
        true => limit.replace(parser.parse_expr()?),
        false => condition(parser, "OFFSET")?,
    };
    let offset = offset.map(|value| Offset { value, rows: OffsetRows::None });
    Ok((limit.is_some() || offset.is_some()).then(|| LimitClause::LimitOffset { limit, offset, limit_by: Vec::new() }))
}

impl Grammar {
    /// `VALUES row, .. [alias]`, in which a row of one value needs no parentheses.
    pub(super) fn inline_table(&self, parser: &mut Parser) -> Parsed<TableFactor> {
        let keyword = AttachedToken(parser.next_token());
        let rows = parser.parse_comma_separated(|parser| {
            let content = match parser.parse_expr()? {
                Expr::Tuple(values) => values,
                value => vec![value],
            };
            let (opening_token, closing_token) = (keyword.clone(), AttachedToken::empty());
            Ok(sqlparser::ast::Parens { opening_token, content, closing_token })
        })?;
        let values = SetExpr::Values(sqlparser::ast::Values { explicit_row: false, value_keyword: false, rows });
        let subquery = bare_query(Box::new(values));
        Ok(TableFactor::Derived { lateral: false, subquery, alias: table_alias(parser)?, sample: None })
    }
}

/// `SELECT * FROM relation`.
fn all_of(relation: TableFactor) -> Box<Select> {
    let mut select = bare_select(TokenWithSpan::new_eof());
    select.projection.push(SelectItem::Wildcard(Default::default()));
    select.from.push(TableWithJoins { relation, joins: Vec::new() });
    select
}

fn bare_query(body: Box<SetExpr>) -> Box<Query> {
    Box::new(Query {
        with: None,
        body,
        order_by: None,
        limit_clause: None,
        fetch: None,
        locks: Vec::new(),
        for_clause: None,
        settings: None,
        format_clause: None,
        pipe_operators: Vec::new(),
    })
}

fn bare_select(keyword: TokenWithSpan) -> Box<Select> {
    Box::new(Select {
        select_token: AttachedToken(keyword),
        optimizer_hints: Vec::new(),
        distinct: None,
        select_modifiers: None,
        top: None,
        top_before_distinct: false,
        projection: Vec::new(),
        exclude: None,
        into: None,
        from: Vec::new(),
        lateral_views: Vec::new(),
        prewhere: None,
        selection: None,
        connect_by: Vec::new(),
        group_by: GroupByExpr::Expressions(Vec::new(), Vec::new()),
        cluster_by: Vec::new(),
        distribute_by: Vec::new(),
        sort_by: Vec::new(),
        having: None,
        named_window: Vec::new(),
        qualify: None,
        window_before_qualify: false,
        value_table_mode: None,
        flavor: SelectFlavor::Standard,
    })
}
