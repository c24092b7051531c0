//! The same operator with simpler expressions, given what is known of its input. An operator's own facts are never
//! used: `age = 18` would erase itself.

use skep_plan::{Aggregate, Apply, Expr, Filter, Join, JoinKind, Project, Values, Window};

use super::empty::no_rows_of;
use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched, Node};
use crate::simplify::Simplifier;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize(
            "FilterReduceExpressions",
            "Simplifies a filter, and removes one that is always TRUE or never.",
        )
        .on(filter_reduce_expressions),
        Rule::normalize(
            "ProjectReduceExpressions",
            "Simplifies the values that a projection, list, aggregate or window computes.",
        )
        .on(|g, project: Matched<Project>| reduce_values(g, project.node()))
        .on(|g, values: Matched<Values>| reduce_values(g, values.node()))
        .on(|g, aggregate: Matched<Aggregate>| reduce_values(g, aggregate.node()))
        .on(|g, window: Matched<Window>| reduce_values(g, window.node())),
        Rule::normalize("JoinReduceExpressions", "Simplifies a join's condition.")
            .on(join_reduce_expressions)
            .on(apply_reduce_expressions),
    ]
}

const SIMPLEST: &str = "nothing simplifies";

fn filter_reduce_expressions(g: &mut Graph, filter: Matched<Filter>) -> Rewritten {
    let predicate = g.simplify_predicate(&filter.predicate, &[filter.input()]);
    if predicate.is_false_or_null() {
        return Ok(no_rows_of(g, filter.input()));
    }
    (predicate != filter.predicate || predicate.is_true()).or_skip(SIMPLEST)?;
    Ok(g.filter([predicate], filter.input()))
}

/// A bare column stays as it is even if it is a constant: whether to supply that late is for cost to decide.
fn reduce_values(g: &mut Graph, node: &Node) -> Rewritten {
    let reduced = {
        let known = g.known_of(node.inputs());
        let simplifier = Simplifier::new(g.dialect(), &known);
        let reduce = |expr: &Expr| if expr.args().is_empty() { expr.clone() } else { simplifier.value(expr) };
        let mut changes = false;
        node.operator().for_each_expr(|expr| changes = changes || reduce(expr) != *expr);
        changes.or_skip(SIMPLEST)?;
        node.operator().map_exprs(reduce)
    };
    Ok(g.add(reduced, node.inputs()))
}

fn join_reduce_expressions(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    let reduced = reduce_join(g, &join, join.node());
    (reduced != *join).or_skip(SIMPLEST)?;
    Ok(g.add(reduced, join.sides()))
}

fn apply_reduce_expressions(g: &mut Graph, apply: Matched<Apply>) -> Rewritten {
    let guard = g.simplify_predicate(&apply.guard, &[apply.input()]);
    let reduced = Apply { join: reduce_join(g, &apply.join, apply.node()), guard };
    (reduced != *apply).or_skip(SIMPLEST)?;
    Ok(g.add(reduced, apply.sides()))
}

/// An equality between two columns stays even if both are constants, since it is an edge of the join graph.
fn reduce_join(g: &Graph, join: &Join, node: &Node) -> Join {
    let known = g.known_of(node.inputs());
    let simplifier = Simplifier::new(g.dialect(), &known);
    let is_edge = |conjunct: &&Expr| conjunct.as_column_equality().is_some_and(|(a, b)| a != b);
    let conjuncts = join.condition.conjuncts();
    let mut reduced = join.clone();
    if !conjuncts.iter().all(|conjunct| is_edge(&conjunct)) {
        let rest = simplifier.predicate(&Expr::and(conjuncts.iter().filter(|conjunct| !is_edge(conjunct)).cloned()));
        let edges = conjuncts.iter().filter(is_edge).cloned();
        reduced.condition = if rest.is_false_or_null() { rest } else { Expr::and(edges.chain([rest])) };
    }
    if let JoinKind::Mark { test, .. } = &mut reduced.kind {
        *test = simplifier.value(test);
    }
    reduced
}
