//! Single comparisons, IN lists and null tests.

use std::cmp::Ordering;

use skep_plan::{Comparison, Expr, ScalarOp, Value};

use super::cast::widened;
use super::{Context, Simplifier, is_boolean, is_null_literal};

impl Simplifier<'_> {
    pub(super) fn comparison(&self, op: Comparison, left: &Expr, right: &Expr, context: Context) -> Option<Expr> {
        let isolated = || self.unwrap_comparison(op, left, right).or_else(|| self.solve(op, left, right, context));
        if !left.ty().is_modelled() || left.ty() != right.ty() {
            None
        } else if left == right && !left.is_volatile() {
            self.compare_with_itself(op, left, context)
        } else if op.is_null_safe() {
            self.null_safe(op, left, right, context).or_else(isolated)
        } else {
            let with_boolean = compare_with_boolean(op, left, right).or_else(|| compare_with_boolean(op, right, left));
            with_boolean.or_else(isolated)
        }
    }

    /// `x = x` is TRUE and `x < x` is FALSE, unless `x` is NULL.
    fn compare_with_itself(&self, op: Comparison, operand: &Expr, context: Context) -> Option<Expr> {
        let holds = op.holds(Ordering::Equal);
        if op.is_null_safe() || self.is_never_null(operand) {
            return Some(Expr::boolean(holds));
        }
        (context == Context::Predicate)
            .then(|| if holds { operand.clone().is_not_null() } else { Expr::boolean(false) })
    }

    /// Turns `IS [NOT] DISTINCT FROM`, and so `IS TRUE`, into a null test or a plain comparison.
    fn null_safe(&self, op: Comparison, left: &Expr, right: &Expr, context: Context) -> Option<Expr> {
        let equal = op == Comparison::NotDistinct;
        if is_null_literal(left) || is_null_literal(right) {
            let other = if is_null_literal(left) { right } else { left }.clone();
            return Some(if equal { other.is_null() } else { other.is_not_null() });
        }
        // With one NULL operand `=` gives NULL in place of FALSE, which a predicate does not see.
        let is_plain = if equal && context == Context::Predicate {
            self.is_never_null(left) || self.is_never_null(right)
        } else {
            self.is_never_null(left) && self.is_never_null(right)
        };
        let plain = if equal { Comparison::Eq } else { Comparison::Ne };
        is_plain.then(|| Expr::compare(plain, left.clone(), right.clone()))
    }

    pub(super) fn in_list(&self, operand: &Expr, items: &[Expr], context: Context) -> Option<Expr> {
        if let [item] = items {
            return Some(operand.clone().equals(item.clone()));
        }
        if context == Context::Predicate && items.iter().any(is_null_literal) {
            return Some(operand.clone().in_list(items.iter().filter(|item| !is_null_literal(item)).cloned()));
        }
        self.unwrap_in_list(operand, items).or_else(|| self.solve_in_list(operand, items))
    }

    /// Simplifies `test`, which is `operand IS [NOT] NULL`.
    pub(super) fn null_test(&self, test: &Expr, operand: &Expr) -> Option<Expr> {
        if operand.ty().is_modelled() && self.is_never_null(operand) {
            return Some(Expr::boolean(*test.op() == ScalarOp::IsNotNull));
        }
        widened(operand).map(|narrow| test.map_args(|_| narrow.clone()))
    }
}

/// `p = TRUE` is `p`, and `p = FALSE` is `NOT p`.
fn compare_with_boolean(op: Comparison, operand: &Expr, literal: &Expr) -> Option<Expr> {
    let Some(Value::Boolean(value)) = literal.as_literal().filter(|_| is_boolean(operand)) else { return None };
    let positive = match op {
        Comparison::Eq => *value,
        Comparison::Ne => !*value,
        _ => return None,
    };
    Some(if positive { operand.clone() } else { !operand.clone() })
}
