//! Constant folding, and NULL through strict operators.

use skep_plan::{Expr, Failure, ScalarOp, Volatility};

use super::nulls::strict_args;
use super::{Simplifier, are_modelled, is_null_literal};

impl Simplifier<'_> {
    /// The literal that an operator must give. A call that fails, or that skep cannot evaluate, stays for the engine.
    pub(super) fn fold(&self, expr: &Expr) -> Option<Expr> {
        if !expr.ty().is_modelled() {
            return None;
        }
        if strict_args(expr).iter().any(is_null_literal) {
            return Some(Expr::null(expr.ty().clone()));
        }
        if !is_over_literals(expr) || expr.volatility() != Volatility::Immutable || !are_modelled(expr.args()) {
            return None;
        }
        let value = expr.evaluate(self.dialect, &|_| None).ok()?;
        Some(Expr::literal(value, expr.ty().clone()))
    }
}

/// Whether simplifying has turned an operator on columns into one on literals that did not fold and may fail.
///
/// An engine may evaluate that while it plans, and raise an error that no row would have reached: `10 % b` must not
/// become `10 % 0`. A conversion to a type that skep has no model of is among these.
pub(super) fn might_fail_when_planned(original: &Expr, rebuilt: &Expr) -> bool {
    matches!(rebuilt.op(), ScalarOp::Cast | ScalarOp::Call { .. })
        && !original.columns().is_empty()
        && rebuilt.failure() != Failure::Never
        && is_over_literals(rebuilt)
}

fn is_over_literals(expr: &Expr) -> bool {
    expr.args().iter().all(|arg| arg.as_literal().is_some())
}
