//! Conjuncts that hide inside an OR, where no join or pushdown would find them.

use recursive::recursive;
use skep_plan::{ColumnSet, Expr, ScalarOp};

use super::{change_args, sorted};

/// `(a AND b) OR (a AND c)` → `a AND (b OR c)`, throughout the predicate's ANDs and ORs.
pub(crate) fn factor_or(predicate: &Expr) -> Expr {
    factor(predicate).unwrap_or_else(|| predicate.clone())
}

#[recursive]
fn factor(expr: &Expr) -> Option<Expr> {
    if !matches!(expr.op(), ScalarOp::And | ScalarOp::Or) {
        return None;
    }
    let inner = change_args(expr, |_, operand| factor(operand));
    pull_out_shared(inner.as_ref().unwrap_or(expr)).or(inner)
}

fn pull_out_shared(expr: &Expr) -> Option<Expr> {
    let (ScalarOp::Or, disjuncts @ [first, others @ ..]) = expr.parts() else { return None };
    let is_shared =
        |part: &&Expr| !part.is_volatile() && others.iter().all(|other| sorted::contains(other.conjuncts(), part));
    let shared: Vec<Expr> = first.conjuncts().iter().filter(is_shared).cloned().collect();
    if shared.is_empty() {
        return None;
    }
    let remainder = |disjunct: &Expr| {
        Expr::and(disjunct.conjuncts().iter().filter(|part| !sorted::contains(&shared, part)).cloned())
    };
    let rest = Expr::or(disjuncts.iter().map(remainder));
    let is_needed = !rest.disjuncts().iter().any(Expr::is_true);
    Some(Expr::and(shared.into_iter().chain(is_needed.then_some(rest))))
}

/// For an OR that also reads other columns, the weaker OR over these alone that it implies.
///
/// Every disjunct must contribute a part that may be evaluated twice, and on rows that did not reach it before.
pub(crate) fn implied_on(conjunct: &Expr, columns: &ColumnSet) -> Option<Expr> {
    let read = conjunct.columns();
    if *conjunct.op() != ScalarOp::Or || read.is_subset(columns) || !read.intersects(columns) {
        return None;
    }
    weaken(conjunct, columns).filter(|weaker| !weaker.columns().is_empty())
}

#[recursive]
fn weaken(expr: &Expr, columns: &ColumnSet) -> Option<Expr> {
    if expr.is_movable() && expr.columns().is_subset(columns) {
        return Some(expr.clone());
    }
    let parts = expr.args().iter().map(|operand| weaken(operand, columns));
    match expr.op() {
        ScalarOp::And => {
            let parts: Vec<Expr> = parts.flatten().collect();
            (!parts.is_empty()).then(|| Expr::and(parts))
        }
        ScalarOp::Or => parts.collect::<Option<Vec<Expr>>>().map(Expr::or),
        _ => None,
    }
}
