//! Equal is not identical: `0.0 = -0.0`, and a month equals 30 days.

use recursive::recursive;
use skep_plan::{ColumnId, ColumnSet, Comparison, DataType, Expr, ScalarOp};

use super::cast::widened;
use super::is_boolean;

/// The column that a conjunct fixes, and the literal that it is identical to wherever the conjunct is TRUE.
pub(crate) fn pinned_constant(conjunct: &Expr) -> Option<(ColumnId, Expr)> {
    match conjunct.parts() {
        (ScalarOp::Compare(Comparison::Eq | Comparison::NotDistinct), [column, literal])
            if literal.as_literal().is_some() && literal.ty() == column.ty() && column.ty().equality_is_identity() =>
        {
            Some((column.as_column()?, literal.clone()))
        }
        (ScalarOp::IsNull, [column]) if column.ty().is_modelled() => {
            Some((column.as_column()?, Expr::null(column.ty().clone())))
        }
        // These are the simple forms of `c = TRUE` and `c = FALSE`.
        (ScalarOp::Column(column), _) if is_boolean(conjunct) => Some((*column, Expr::boolean(true))),
        (ScalarOp::Not, [column]) if is_boolean(column) => Some((column.as_column()?, Expr::boolean(false))),
        _ => None,
    }
}

/// Whether the predicate gives one answer for rows that differ only by equal values in these columns, so that it may
/// cross an equality, a grouping or a set operation on them.
pub(crate) fn treats_equals_alike(predicate: &Expr, columns: &ColumnSet) -> bool {
    !predicate.is_volatile() && keeps_identity(predicate, columns)
}

/// Whether equal values in the columns give identical results.
#[recursive]
fn keeps_identity(expr: &Expr, columns: &ColumnSet) -> bool {
    if !expr.columns().intersects(columns) {
        return true;
    }
    match expr.parts() {
        (ScalarOp::Column(_), _) => expr.ty().equality_is_identity(),
        (ScalarOp::IsNull | ScalarOp::IsNotNull, [operand]) => keeps_equality(operand, columns),
        // Operands of different types are compared by rules other than the column's own.
        (ScalarOp::Compare(_) | ScalarOp::In, args @ [first, ..])
            if *first.ty() != DataType::Unknown && args.iter().all(|arg| arg.ty() == first.ty()) =>
        {
            args.iter().all(|arg| keeps_equality(arg, columns))
        }
        (_, args) => args.iter().all(|arg| keeps_identity(arg, columns)),
    }
}

/// Whether equal values in the columns give equal results.
fn keeps_equality(expr: &Expr, columns: &ColumnSet) -> bool {
    widened(expr).unwrap_or(expr).as_column().is_some() || keeps_identity(expr, columns)
}
