//! What is known of an operator's input rows, and the expressions that it decides.

use std::cmp::Ordering;

use skep_plan::{ColumnId, ColumnSet, Comparison, Expr, ScalarOp};

use super::range::{Restriction, Test};
use super::{Simplifier, are_modelled, is_boolean, nulls, sorted};

/// What holds of every row of a relation.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct RowFacts {
    /// The columns that are never NULL.
    pub not_null: ColumnSet,
    /// Columns, each with the literal that it is identical to.
    pub constants: Vec<(ColumnId, Expr)>,
    /// Conjuncts that are TRUE, sorted.
    pub predicates: Vec<Expr>,
}

impl<'a> Simplifier<'a> {
    /// The literal that a bare column is identical to.
    pub(super) fn constant(&self, column: &Expr) -> Option<Expr> {
        let id = column.as_column()?;
        let (_, literal) = self.known.iter().flat_map(|facts| &facts.constants).find(|(other, _)| *other == id)?;
        (literal.ty() == column.ty()).then(|| literal.clone())
    }

    pub(super) fn is_never_null(&self, expr: &Expr) -> bool {
        nulls::is_never_null_if(expr, &|column| self.known.iter().any(|facts| facts.not_null.contains(column)))
    }

    /// TRUE or FALSE, if the known predicates leave the expression no other value, not even NULL.
    pub(super) fn decide(&self, expr: &Expr) -> Option<Expr> {
        if !is_boolean(expr) || expr.is_volatile() || self.known.iter().all(|facts| facts.predicates.is_empty()) {
            return None;
        }
        let listed = self.known.iter().find_map(|facts| look_up(&facts.predicates, expr));
        listed.or_else(|| self.decide_by_range(expr)).map(Expr::boolean)
    }

    /// What the known comparisons with literals allow an operand to be. If there are any, it is not NULL.
    pub(super) fn restriction<'e>(&self, operand: &Expr) -> Restriction<'e>
    where
        'a: 'e,
    {
        let nearby = self.known.iter().flat_map(|facts| sorted::neighbours(&facts.predicates, operand));
        let tests = nearby.filter_map(|predicate| Test::of(predicate, self.dialect));
        Restriction::default().with(tests.filter(|test| test.operand == operand).map(|test| test.shape))
    }

    fn decide_by_range(&self, expr: &Expr) -> Option<bool> {
        if let (ScalarOp::IsNull | ScalarOp::IsNotNull, [operand]) = expr.parts() {
            return self.restriction(operand).restricts().then(|| *expr.op() == ScalarOp::IsNotNull);
        }
        let test = Test::of(expr, self.dialect)?;
        let known = self.restriction(test.operand);
        if !known.restricts() {
            None
        } else if known.clone().with([test.shape.negated()]).is_empty() {
            Some(true)
        } else {
            known.with([test.shape]).is_empty().then_some(false)
        }
    }
}

/// The value of an expression that is among the predicates, or whose negation is.
fn look_up(predicates: &[Expr], expr: &Expr) -> Option<bool> {
    if sorted::contains(predicates, expr) {
        Some(true)
    } else if sorted::contains_negation(predicates, expr) {
        Some(false)
    } else {
        decide_by_order(predicates, expr)
    }
}

/// Decides a comparison from others of the same operands: `a < b` makes `a <> b` TRUE and `a = b` FALSE.
fn decide_by_order(predicates: &[Expr], expr: &Expr) -> Option<bool> {
    let (ScalarOp::Compare(asked), operands @ [_, right]) = expr.parts() else { return None };
    if right.as_literal().is_some() || !are_modelled(operands) {
        return None;
    }
    sorted::comparisons(predicates, expr).find_map(|known| follows(known, *asked))
}

/// The value of `a asked b`, if `a known b` being TRUE settles it.
fn follows(known: Comparison, asked: Comparison) -> Option<bool> {
    let orders = [Ordering::Less, Ordering::Equal, Ordering::Greater];
    let mut answers = orders.into_iter().filter(|order| known.holds(*order)).map(|order| asked.holds(order));
    let first = answers.next()?;
    answers.all(|answer| answer == first).then_some(first)
}
