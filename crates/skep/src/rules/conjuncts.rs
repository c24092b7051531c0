//! Dividing a predicate between two places.

use skep_plan::{ColumnSet, Expr};

use crate::simplify;

/// A predicate's conjuncts, divided into those that move down and those that stay.
pub(super) struct Split {
    pub(super) moved: Vec<Expr>,
    pub(super) kept: Vec<Expr>,
}

/// Divides a predicate for a move after which it sees no row that it did not see before. `None` if nothing moves.
///
/// A volatile conjunct never moves. A partial one moves only with all the rest, which may be what shields it.
pub(super) fn split_over_same_rows(predicate: &Expr, can_move: impl Fn(&Expr) -> bool) -> Option<Split> {
    let all_move = predicate.conjuncts().iter().all(|conjunct| !conjunct.is_volatile() && can_move(conjunct));
    divide(predicate, |conjunct| all_move || conjunct.is_movable() && can_move(conjunct))
}

/// Divides a predicate for a move after which it may see other rows, so that no volatile or partial conjunct moves.
pub(super) fn split(predicate: &Expr, can_move: impl Fn(&Expr) -> bool) -> Option<Split> {
    divide(predicate, |conjunct| conjunct.is_movable() && can_move(conjunct))
}

fn divide(predicate: &Expr, moves: impl Fn(&Expr) -> bool) -> Option<Split> {
    let (moved, kept): (Vec<_>, _) = predicate.conjuncts().iter().cloned().partition(moves);
    (!moved.is_empty()).then_some(Split { moved, kept })
}

/// Whether a conjunct over `columns` is the same for all rows that are equal on `keys`.
pub(super) fn is_determined_by(conjunct: &Expr, keys: &ColumnSet, columns: &ColumnSet) -> bool {
    (conjunct.columns() & columns).is_subset(keys) && simplify::treats_equals_alike(conjunct, keys)
}
