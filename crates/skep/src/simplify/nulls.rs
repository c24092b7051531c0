//! When an expression is NULL, and what NULL columns do to a predicate.

use recursive::recursive;
use skep_plan::{ColumnId, ColumnSet, Comparison, Expr, Nulls, ScalarOp, Value, is_total_cast};

use super::are_modelled;

/// Whether the expression cannot be NULL where these columns are not.
pub(crate) fn is_never_null(expr: &Expr, not_null: &ColumnSet) -> bool {
    is_never_null_if(expr, &|column| not_null.contains(column))
}

/// The columns that cannot be NULL where the predicate is TRUE.
pub(crate) fn rejected_nulls(predicate: &Expr) -> ColumnSet {
    match forces(predicate, Outcome::NotTrue, &|column| AnyOf::Columns(ColumnSet::of(column))) {
        AnyOf::Columns(columns) => columns,
        AnyOf::Always => predicate.columns().clone(),
    }
}

/// Whether the predicate is never TRUE when all the `padded` columns are NULL.
pub(crate) fn rejects_padding(predicate: &Expr, padded: &ColumnSet) -> bool {
    forces(predicate, Outcome::NotTrue, &|column| padded.contains(column))
}

/// Whether the expression is NULL whenever all the `padded` columns are.
pub(crate) fn is_null_when_padded(expr: &Expr, padded: &ColumnSet) -> bool {
    forces(expr, Outcome::Null, &|column| padded.contains(column))
}

#[recursive]
pub(super) fn is_never_null_if(expr: &Expr, not_null: &dyn Fn(ColumnId) -> bool) -> bool {
    let never_null = |arg: &Expr| is_never_null_if(arg, not_null);
    match expr.parts() {
        (ScalarOp::Column(column), _) => not_null(*column),
        (ScalarOp::Literal(value), _) => !value.is_null(),
        (ScalarOp::IsNull | ScalarOp::IsNotNull, _) => true,
        (ScalarOp::Compare(comparison), _) if comparison.is_null_safe() => true,
        (ScalarOp::Compare(_) | ScalarOp::In | ScalarOp::Not | ScalarOp::And | ScalarOp::Or, args) => {
            are_modelled(args) && args.iter().all(never_null)
        }
        (ScalarOp::Case, args) => args.iter().skip(1).step_by(2).chain(args.last()).all(never_null),
        (ScalarOp::Coalesce, args) => args.iter().any(never_null),
        // Where another engine's cast fails, Hive's gives NULL.
        (ScalarOp::Cast, [operand]) => is_total_cast(operand.ty(), expr.ty()) && never_null(operand),
        (ScalarOp::Call { function, .. }, args) => match function.nulls() {
            Nulls::Never => true,
            Nulls::Propagates => args.iter().all(never_null),
            _ => false,
        },
        _ => false,
    }
}

/// The arguments of which any one, being NULL, makes the expression NULL.
pub(super) fn strict_args(expr: &Expr) -> &[Expr] {
    match expr.parts() {
        (ScalarOp::Compare(comparison), args) if !comparison.is_null_safe() => args,
        (ScalarOp::Not | ScalarOp::Cast | ScalarOp::TryCast, args) => args,
        (ScalarOp::In, args) => &args[..1],
        (ScalarOp::Call { function, .. }, args) if matches!(function.nulls(), Nulls::Propagates | Nulls::Strict) => {
            args
        }
        _ => &[],
    }
}

/// What NULL columns may force an expression to be.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Null,
    NotTrue,
    NotFalse,
}

impl Outcome {
    fn under_not(self) -> Outcome {
        match self {
            Outcome::Null => Outcome::Null,
            Outcome::NotTrue => Outcome::NotFalse,
            Outcome::NotFalse => Outcome::NotTrue,
        }
    }

    fn includes(self, value: &Value) -> bool {
        matches!(
            (self, value),
            (_, Value::Null) | (Outcome::NotTrue, Value::Boolean(false)) | (Outcome::NotFalse, Value::Boolean(true))
        )
    }
}

/// A condition on which columns are NULL. One walk serves a given set of them (`bool`) and each alone ([`AnyOf`]).
trait Condition: Sized {
    fn constant(holds: bool) -> Self;
    fn or(self, other: Self) -> Self;
    fn and(self, other: Self) -> Self;
}

impl Condition for bool {
    fn constant(holds: bool) -> bool {
        holds
    }

    fn or(self, other: bool) -> bool {
        self || other
    }

    fn and(self, other: bool) -> bool {
        self && other
    }
}

/// Holds if any one of some columns is NULL.
enum AnyOf {
    Columns(ColumnSet),
    Always,
}

impl Condition for AnyOf {
    fn constant(holds: bool) -> AnyOf {
        if holds { AnyOf::Always } else { AnyOf::Columns(ColumnSet::new()) }
    }

    fn or(self, other: AnyOf) -> AnyOf {
        let (AnyOf::Columns(mut columns), AnyOf::Columns(others)) = (self, other) else { return AnyOf::Always };
        columns |= &others;
        AnyOf::Columns(columns)
    }

    fn and(self, other: AnyOf) -> AnyOf {
        match (self, other) {
            (AnyOf::Columns(columns), AnyOf::Columns(others)) => AnyOf::Columns(&columns & &others),
            (AnyOf::Always, condition) | (condition, AnyOf::Always) => condition,
        }
    }
}

/// A condition under which the expression is sure to have this outcome.
#[recursive]
fn forces<C: Condition>(expr: &Expr, outcome: Outcome, is_null: &dyn Fn(ColumnId) -> C) -> C {
    let of = |arg: &Expr, outcome| forces(arg, outcome, is_null);
    let any = |args: &[Expr], outcome| args.iter().map(|arg| of(arg, outcome)).fold(C::constant(false), C::or);
    match (expr.op(), expr.args(), outcome) {
        (ScalarOp::Column(column), ..) => is_null(*column),
        (ScalarOp::Literal(value), ..) => C::constant(outcome.includes(value)),
        (ScalarOp::Not, args, _) => any(args, outcome.under_not()),
        (ScalarOp::And, args, Outcome::NotTrue) | (ScalarOp::Or, args, Outcome::NotFalse) => any(args, outcome),
        (ScalarOp::And | ScalarOp::Or | ScalarOp::Coalesce, args, _) => {
            args.iter().map(|arg| of(arg, outcome)).fold(C::constant(true), C::and)
        }
        (ScalarOp::IsNotNull, args, Outcome::NotTrue) | (ScalarOp::IsNull, args, Outcome::NotFalse) => {
            any(args, Outcome::Null)
        }
        (ScalarOp::Compare(Comparison::NotDistinct), [operand, literal], Outcome::NotTrue)
        | (ScalarOp::Compare(Comparison::Distinct), [operand, literal], Outcome::NotFalse)
            if literal.as_literal().is_some_and(|value| !value.is_null()) =>
        {
            of(operand, Outcome::Null)
        }
        (ScalarOp::Case, [branches @ .., otherwise], _) => {
            let (branches, _) = branches.as_chunks::<2>();
            let each = branches.iter().map(|[when, then]| of(when, Outcome::NotTrue).or(of(then, outcome)));
            each.fold(of(otherwise, outcome), C::and)
        }
        _ => any(strict_args(expr), Outcome::Null),
    }
}
