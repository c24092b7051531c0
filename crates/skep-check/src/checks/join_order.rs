//! The join enumerator finds as cheap a plan as commuting and associating joins one at a time does.

use skep::{Engine, Expr, Graph, Join, JoinKind, JoinRows, Matched, Optimizer, OrSkip, Rewritten, Rule, Stop};

use super::Subject;
use super::variation::{agree, is_close};
use crate::Finding;
use crate::generate::Case;

pub(super) fn check(case: &Case) -> Result<(), Finding> {
    let mut enumerating = Optimizer::new().only(["FieldTrimmer", "ProjectRemove", "JoinCommute", "JoinReorder"])?;
    if case.seed.is_multiple_of(2) {
        enumerating = enumerating.with_cost_model(JoinRows);
    }
    let associate = Rule::explore("JoinAssociate", "Joins the second and third inputs first.").over(join_associate);
    let literal = enumerating.clone().disable(["JoinReorder"])?.with_rule(associate).with_budget(u64::MAX);
    agree([&enumerating, &literal], &Subject::new(case, Engine::DuckDb)?, |enumerated, literal| {
        literal.report.stop == Stop::Saturated && is_close(enumerated.root.cost, literal.root.cost)
    })
}

/// `(a ⋈ b) ⋈ c` ≡ `a ⋈ (b ⋈ c)`, for inner joins, unless that makes a cross product.
fn join_associate(g: &mut Graph, top: Matched<Join>, below: Matched<Join>) -> Rewritten {
    let ([a, b], [_, c]) = (below.sides(), top.sides());
    let conjuncts = top.condition.conjuncts().iter().chain(below.condition.conjuncts()).cloned();
    let (upper, lower): (Vec<_>, Vec<_>) = conjuncts.partition(|it| it.columns().intersects(g.columns(a)));
    (!lower.is_empty()).or_skip("nothing joins the second and third inputs")?;
    let (upper, lower) = (Expr::and(upper), Expr::and(lower));
    let right = g.join(JoinKind::Inner, lower, &(&top.output | upper.columns()), [b, c]);
    Ok(g.join(JoinKind::Inner, upper, &top.output, [a, right]))
}
