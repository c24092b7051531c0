//! CASE and COALESCE, which evaluate only what they reach.

use skep_plan::{DataType, Expr, Failure, ScalarOp};

use super::{Context, Simplifier, change_args, is_boolean, is_null_literal};

impl Simplifier<'_> {
    /// Simplifies the arguments of a CASE or a COALESCE.
    ///
    /// An argument that guards something that can fail is simplified without the input's facts. The expression may
    /// yet move below the filter that they come from, and must take its guard along.
    pub(super) fn simplify_branches(&self, expr: &Expr, context: Context) -> Option<Expr> {
        let args = expr.args();
        let last_failing = args.iter().rposition(|arg| arg.failure() != Failure::Never).unwrap_or(0);
        let uninformed = Simplifier::new(self.dialect, &[]);
        let guard = |at: usize| if at < last_failing { &uninformed } else { self };
        let of_results = if is_boolean(expr) { context } else { Context::Value };
        change_args(expr, |at, arg| match expr.op() {
            ScalarOp::Coalesce => guard(at).simplify(arg, Context::Value),
            _ if at % 2 == 0 && at + 1 < args.len() => guard(at).simplify(arg, Context::Predicate),
            _ => self.simplify(arg, of_results),
        })
    }

    /// Drops the arguments of a COALESCE that are NULL or out of reach.
    pub(super) fn coalesce(&self, expr: &Expr, context: Context) -> Option<Expr> {
        let args = expr.args();
        if !have_type(args.iter(), expr.ty()) {
            return None;
        }
        let mut reached = &args[..args.iter().position(|arg| self.is_never_null(arg)).map_or(args.len(), |at| at + 1)];
        if let [rest @ .., last] = reached
            && context == Context::Predicate
            && last.is_false_or_null()
        {
            reached = rest;
        }
        let mut kept = reached.iter().filter(|arg| !is_null_literal(arg));
        (kept.clone().count() < args.len()).then(|| match kept.next() {
            Some(first) => first.clone().coalesce(kept.cloned()),
            None => Expr::null(expr.ty().clone()),
        })
    }
}

/// Drops the branches of a CASE that are decided, or that give what the ELSE would.
pub(super) fn case(expr: &Expr, context: Context) -> Option<Expr> {
    let (branches, [otherwise]) = expr.args().as_chunks::<2>() else { return None };
    if !have_type(branches.iter().map(|[_, result]| result).chain([otherwise]), expr.ty()) {
        return None;
    }
    let (mut reached, otherwise) = match branches.iter().position(|[condition, _]| condition.is_true()) {
        Some(at) => (&branches[..at], &branches[at][1]),
        None => (branches, otherwise),
    };
    while let [rest @ .., [_, result]] = reached
        && result == otherwise
    {
        reached = rest;
    }
    let kept = reached.iter().filter(|[condition, _]| !condition.is_false_or_null());
    if kept.clone().count() < branches.len() {
        return Some(Expr::case(
            kept.map(|[condition, result]| (condition.clone(), result.clone())),
            otherwise.clone(),
        ));
    }
    match branches {
        [[condition, result]] if context == Context::Predicate && is_boolean(expr) => {
            to_junction(condition, result, otherwise)
        }
        _ => None,
    }
}

/// A predicate's CASE of one branch as an AND or an OR, which evaluate their operands on any row.
fn to_junction(condition: &Expr, result: &Expr, otherwise: &Expr) -> Option<Expr> {
    let needs_no_guard = |expr: &Expr| expr.failure() == Failure::Never && !expr.is_volatile();
    if otherwise.is_false_or_null() && needs_no_guard(result) {
        Some(Expr::and([condition.clone(), result.clone()]))
    } else if result.is_true() && needs_no_guard(otherwise) {
        Some(Expr::or([condition.clone(), otherwise.clone()]))
    } else {
        None
    }
}

/// Whether any of the results can stand for the whole. Where one's type is unknown, the others help to decide it.
fn have_type<'e>(mut results: impl Iterator<Item = &'e Expr>, ty: &DataType) -> bool {
    *ty != DataType::Unknown && results.all(|result| result.ty() == ty)
}
