//! Subqueries in expressions. Each becomes a column, which an `Apply` beneath the expression's operator defines.

use skep_plan::{Apply, ColumnId, ColumnSet, Comparison, DataType, Expr, Filter, Join, JoinKind, Relation};
use sqlparser::ast;
use sqlparser::tokenizer::Span;

use super::block::Clause;
use super::query::Nesting;
use super::{Binder, Rows};
use crate::error::{Fault, Outcome, refuse};
use crate::parse::body_place;

/// A subquery that waits for its outer rows.
pub(super) struct Subquery {
    pub relation: Relation,
    /// The column that stands for it.
    pub column: ColumnId,
    /// The test of a mark; `None` for a scalar subquery.
    pub test: Option<Expr>,
    pub guard: Expr,
    pub at: Span,
}

impl<'a> Binder<'a> {
    pub(super) fn scalar_subquery(&mut self, query: &'a ast::Query) -> Outcome<Expr> {
        let (relation, columns) = self.of_width(query, 1)?;
        self.defer(query, relation, columns[0], None)
    }

    pub(super) fn exists(&mut self, query: &'a ast::Query) -> Outcome<Expr> {
        let relation = self.query(query, Nesting::Inner)?.relation;
        let mark = self.ids.column("found", DataType::Boolean);
        self.defer(query, relation, mark, Some(Expr::boolean(true)))
    }

    /// `left <comparison> ANY (query)`.
    pub(super) fn any(&mut self, left: &'a ast::Expr, comparison: Comparison, query: &'a ast::Query) -> Outcome<Expr> {
        let left = self.row(left, "IN, ANY or ALL")?;
        refuse(
            &[(left.len() > 1 && comparison != Comparison::Eq, "ANY or ALL on rows, other than IN")],
            Span::empty(),
        )?;
        let (relation, columns) = self.of_width(query, left.len())?;
        let tests = left.into_iter().zip(columns).map(|(a, b)| self.dialect.compare(comparison, a, self.ids.expr(b)));
        let test = Expr::and(tests.collect::<Result<Vec<_>, _>>()?);
        let mark = self.ids.column("found", DataType::Boolean);
        self.defer(query, relation, mark, Some(test))
    }

    fn of_width(&mut self, query: &'a ast::Query, width: usize) -> Outcome<(Relation, Vec<ColumnId>)> {
        let Rows { relation, output, order: _ } = self.query(query, Nesting::Inner)?;
        if output.len() != width {
            let wanted = if width == 1 { "one column".to_owned() } else { format!("{width} columns") };
            let message = format!("this subquery must return {wanted}, not {}", output.len());
            return Err(Fault::new(message, body_place(&query.body)));
        }
        Ok((relation, output.iter().map(|named| named.column).collect()))
    }

    fn defer(&mut self, query: &ast::Query, relation: Relation, column: ColumnId, test: Option<Expr>) -> Outcome<Expr> {
        let (guard, at) = (self.guard(), body_place(&query.body));
        let unsupported = [
            (self.block.clause == Clause::Values, "a subquery in VALUES"),
            (guard.is_volatile(), "a subquery under a volatile condition"),
        ];
        refuse(&unsupported, at)?;
        self.block.subqueries.push(Subquery { relation, column, test, guard, at });
        Ok(self.ids.expr(column))
    }
}

impl Subquery {
    /// The columns that it takes from its outer rows, or from further out.
    pub fn columns_read(&self) -> ColumnSet {
        let mut read = self.relation.outer_columns() | self.guard.columns();
        if let Some(test) = &self.test {
            read |= &(test.columns() - self.relation.columns());
        }
        read
    }

    /// The rows of `input`, each with the subquery's column.
    pub fn apply_to(self, input: Relation) -> Relation {
        let Subquery { relation, column, test, guard, at: _ } = self;
        let kind = test.map_or(JoinKind::Single, |test| JoinKind::Mark { column, test });
        let join = Join::new(kind, Expr::boolean(true), input.columns(), &ColumnSet::of(column));
        Relation::new(Apply { join, guard }, [input, relation])
    }
}

/// The rows of `input`, each with the columns of the subqueries. A later one may read an earlier one's.
pub(super) fn apply_all(input: Relation, subqueries: Vec<Subquery>) -> Relation {
    subqueries.into_iter().fold(input, |input, subquery| subquery.apply_to(input))
}

/// The conjuncts that need none of the subqueries, and the others.
pub(super) fn split_on_subqueries(predicate: &Expr, subqueries: &[Subquery]) -> (Expr, Expr) {
    if subqueries.is_empty() {
        return (predicate.clone(), Expr::boolean(true));
    }
    let results: ColumnSet = subqueries.iter().map(|subquery| subquery.column).collect();
    let (rest, plain): (Vec<_>, Vec<_>) =
        predicate.conjuncts().iter().cloned().partition(|conjunct| conjunct.columns().intersects(&results));
    (Expr::and(plain), Expr::and(rest))
}

/// Filters `input`, so that the subqueries run only on rows that pass the conjuncts that need none.
pub(super) fn filter_with(input: Relation, predicate: &Expr, subqueries: Vec<Subquery>) -> Relation {
    let filter =
        |input, predicate: Expr| if predicate.is_true() { input } else { Relation::new(Filter { predicate }, [input]) };
    let (plain, rest) = split_on_subqueries(predicate, &subqueries);
    filter(apply_all(filter(input, plain), subqueries), rest)
}
