//! Moves NOT down to the leaves, where comparisons and null tests take it in.

use recursive::recursive;
use skep_plan::{Expr, ScalarOp};

use super::{Context, are_modelled, is_boolean, is_null_literal};

/// A simpler form of `NOT operand`.
pub(super) fn push_not(operand: &Expr, context: Context) -> Option<Expr> {
    // With a NULL in its list, an IN is never FALSE.
    if context == Context::Predicate && *operand.op() == ScalarOp::In && operand.args().iter().any(is_null_literal) {
        return Some(Expr::boolean(false));
    }
    negation(operand)
}

/// The negation of an expression, if it can be had without a NOT at the top.
#[recursive]
fn negation(expr: &Expr) -> Option<Expr> {
    let negate = |operand: &Expr| negation(operand).unwrap_or_else(|| !operand.clone());
    match expr.parts() {
        (ScalarOp::Not, [operand]) if is_boolean(operand) => Some(operand.clone()),
        (ScalarOp::And, operands) => Some(Expr::or(operands.iter().map(negate))),
        (ScalarOp::Or, operands) => Some(Expr::and(operands.iter().map(negate))),
        (_, operands) if !are_modelled(operands) => None,
        (ScalarOp::Compare(comparison), [left, right]) => {
            Some(Expr::compare(comparison.negated(), left.clone(), right.clone()))
        }
        (ScalarOp::IsNull, [operand]) => Some(operand.clone().is_not_null()),
        (ScalarOp::IsNotNull, [operand]) => Some(operand.clone().is_null()),
        _ => None,
    }
}
