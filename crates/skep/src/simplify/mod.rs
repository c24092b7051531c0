//! The directed simplifier of scalar expressions, and what rules ask about predicates.
//!
//! Scalars stay outside the e-graph: `age = 18` holds only under its filter, so an expression is simplified for one
//! operator, against what is known of that operator's input. Arguments are simplified first, then the operator over
//! them; whatever a rewrite returns is simplified again, so the result is a fixpoint.
//!
//! Most expressions are already simple. Every step therefore answers `None` for "unchanged", and allocates nothing.

mod arithmetic;
mod cast;
mod comparison;
mod conditional;
mod disjunction;
mod equality;
mod fold;
mod junction;
mod known;
mod negation;
mod nulls;
mod range;
mod sorted;
#[cfg(test)]
mod tests;
mod year;

pub(crate) use disjunction::{factor_or, implied_on};
pub(crate) use equality::{pinned_constant, treats_equals_alike};
pub(crate) use known::RowFacts;
pub(crate) use nulls::{is_never_null, is_null_when_padded, rejected_nulls, rejects_padding};
use recursive::recursive;
use skep_plan::{DataType, Dialect, Expr, ScalarOp, Value};

/// Simplifies the expressions of one operator.
#[derive(Clone, Copy)]
pub(crate) struct Simplifier<'a> {
    dialect: Dialect,
    known: &'a [&'a RowFacts],
}

/// How much of an expression's result its reader can see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Context {
    /// All of it.
    Value,
    /// Only whether it is TRUE.
    Predicate,
}

impl<'a> Simplifier<'a> {
    /// A simplifier for rows of which `known` holds: the facts of the operator's inputs, never its own.
    pub(crate) fn new(dialect: Dialect, known: &'a [&'a RowFacts]) -> Simplifier<'a> {
        Simplifier { dialect, known }
    }

    /// An expression of the same type, with the same value on every row.
    pub(crate) fn value(&self, expr: &Expr) -> Expr {
        self.simplified(expr.clone(), Context::Value)
    }

    /// A predicate that is TRUE on the same rows. It is never the literal NULL.
    pub(crate) fn predicate(&self, predicate: &Expr) -> Expr {
        self.simplified(predicate.clone(), Context::Predicate)
    }

    /// Whether the predicate is known to be TRUE of every row.
    pub(crate) fn implies(&self, predicate: &Expr) -> bool {
        self.predicate(predicate).is_true()
    }

    fn simplified(&self, expr: Expr, context: Context) -> Expr {
        self.simplify(&expr, context).unwrap_or(expr)
    }

    fn simplify(&self, expr: &Expr, context: Context) -> Option<Expr> {
        match expr.op() {
            ScalarOp::Literal(Value::Null) if context == Context::Predicate => Some(Expr::boolean(false)),
            ScalarOp::Literal(_) => None,
            ScalarOp::Column(_) => Some(self.simplified(self.constant(expr).or_else(|| self.decide(expr))?, context)),
            _ => self.simplify_operator(expr, context),
        }
    }

    #[recursive]
    fn simplify_operator(&self, expr: &Expr, context: Context) -> Option<Expr> {
        // A known predicate is recognised as it is written, before its arguments change.
        if let Some(decided) = self.decide(expr) {
            return Some(decided);
        }
        let again = |next: Expr| self.simplified(next.converted(expr.ty()), context);
        if let Some(dates) = self.years_as_dates(expr, context) {
            return Some(again(dates));
        }
        let Some(rebuilt) = self.simplify_args(expr, context) else {
            return self.rewrite(expr, context).map(again);
        };
        if !keeps_argument_contexts(expr, &rebuilt) {
            return Some(again(rebuilt));
        }
        match self.decide(&rebuilt).or_else(|| self.rewrite(&rebuilt, context)) {
            Some(next) => Some(again(next)),
            None if fold::might_fail_when_planned(expr, &rebuilt) => None,
            None => Some(rebuilt),
        }
    }

    fn simplify_args(&self, expr: &Expr, context: Context) -> Option<Expr> {
        match expr.op() {
            ScalarOp::And | ScalarOp::Or => change_args(expr, |_, arg| self.simplify(arg, context)),
            ScalarOp::Case | ScalarOp::Coalesce => self.simplify_branches(expr, context),
            _ => change_args(expr, |_, arg| self.simplify(arg, Context::Value)),
        }
    }

    /// One step at the top of an expression whose arguments are simple.
    fn rewrite(&self, expr: &Expr, context: Context) -> Option<Expr> {
        self.fold(expr).or_else(|| self.years_as_dates(expr, context)).or_else(|| match expr.parts() {
            (ScalarOp::Compare(comparison), [left, right]) => self.comparison(*comparison, left, right, context),
            (ScalarOp::In, [operand, items @ ..]) => self.in_list(operand, items, context),
            (ScalarOp::IsNull | ScalarOp::IsNotNull, [operand]) => self.null_test(expr, operand),
            (ScalarOp::Not, [operand]) => negation::push_not(operand, context),
            (ScalarOp::And | ScalarOp::Or, _) => self.junction(expr, context),
            (ScalarOp::Case, _) => conditional::case(expr, context),
            (ScalarOp::Coalesce, _) => self.coalesce(expr, context),
            (ScalarOp::Cast | ScalarOp::TryCast, [operand]) => cast::shorten(expr, operand),
            _ => None,
        })
    }
}

/// Whether the arguments of `rebuilt` were simplified as they would be now. A junction may have collapsed into its one
/// operand, and what a CASE or COALESCE may assume in one branch depends on the others.
fn keeps_argument_contexts(original: &Expr, rebuilt: &Expr) -> bool {
    match original.op() {
        ScalarOp::Case | ScalarOp::Coalesce => false,
        ScalarOp::And | ScalarOp::Or => rebuilt.op() == original.op(),
        _ => true,
    }
}

/// The same operator with some arguments replaced, or `None` if `change` replaces none.
fn change_args(expr: &Expr, mut change: impl FnMut(usize, &Expr) -> Option<Expr>) -> Option<Expr> {
    let (first, changed) = expr.args().iter().enumerate().find_map(|(at, arg)| Some((at, change(at, arg)?)))?;
    let mut next = 0;
    Some(expr.map_args(|arg| {
        let at = next;
        next += 1;
        let replacement = if at > first { change(at, arg) } else { (at == first).then(|| changed.clone()) };
        replacement.unwrap_or_else(|| arg.clone())
    }))
}

fn is_null_literal(expr: &Expr) -> bool {
    matches!(expr.op(), ScalarOp::Literal(Value::Null))
}

fn is_boolean(expr: &Expr) -> bool {
    *expr.ty() == DataType::Boolean
}

/// Whether skep knows how these operands compare. A struct, say, may be neither equal nor unequal to itself.
fn are_modelled(operands: &[Expr]) -> bool {
    operands.iter().all(|operand| operand.ty().is_modelled())
}
