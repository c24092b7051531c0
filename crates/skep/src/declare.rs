//! Gives calls the properties that the caller has declared for their functions.

use recursive::recursive;
use skep_plan::{Expr, Function, Relation, ScalarOp, Volatility};

#[recursive]
pub(crate) fn declare_functions(functions: &[Function], relation: &Relation) -> Relation {
    if functions.is_empty() {
        return relation.clone();
    }
    let operator = relation.operator().map_exprs(|expr| declare_calls(functions, expr));
    Relation::new(operator, relation.inputs().iter().map(|input| declare_functions(functions, input)))
}

#[recursive]
fn declare_calls(functions: &[Function], expr: &Expr) -> Expr {
    let expr = expr.map_args(|arg| declare_calls(functions, arg));
    let ScalarOp::Call { function, identity } = expr.op() else { return expr };
    let declares = |declared: &&Function| {
        let can_be_told_apart = identity.is_some() || declared.volatility() != Volatility::Volatile;
        declared.name().eq_ignore_ascii_case(function.name()) && declared.returns() == expr.ty() && can_be_told_apart
    };
    let Some(declared) = functions.iter().rfind(declares).filter(|_| !function.is_builtin()) else {
        return expr;
    };
    let identity = identity.filter(|_| declared.volatility() == Volatility::Volatile);
    Expr::call(declared.clone(), expr.args().iter().cloned(), identity)
}
