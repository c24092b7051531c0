//! Correlated subqueries become joins.
//!
//! Where a subquery's correlation can be pulled to its top it is a plain join, which takes part in join ordering. Any
//! other is evaluated for all outer rows at once, over the set of values that they give it.

mod domain;
mod pull_up;
mod push;

use skep_plan::{
    Apply, ColumnId, ColumnSet, Comparison, Expr, Operator, Sort, Value, Window, WindowCall, WindowFunction,
};

use super::Rule;
use crate::egraph::{Class, Graph, Node};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize(
            "CorrelationPullUp",
            "Makes a plain join of a subquery whose correlation can be lifted into a join condition.",
        )
        .at(innermost_first, pull_up::correlation_pull_up),
        Rule::normalize(
            "RelDecorrelator",
            "Evaluates any other subquery once, for the set of outer values that reach it.",
        )
        .at(outermost, domain::decorrelate),
    ]
}

/// An inner subquery that has become a join no longer stands in an outer one's way.
fn innermost_first(g: &Graph) -> Vec<Node> {
    let nodes = g.reachable().into_iter().rev().map(|class| g.eldest(class));
    nodes.filter(|node| node.matched::<Apply>().is_some()).cloned().collect()
}

/// Top down, each inner subquery gets the values that really reach it, and not a product of two domains (Neumann, 2025).
fn outermost(g: &Graph) -> Vec<Node> {
    let (mut found, mut pending) = (Vec::new(), vec![g.root()]);
    let mut seen = vec![false; g.index_bound()];
    while let Some(class) = pending.pop() {
        if std::mem::replace(&mut seen[g.canonical(class).index()], true) {
            continue;
        }
        let node = g.eldest(class);
        let is_apply = matches!(node.operator(), Operator::Apply(_));
        found.extend(is_apply.then(|| node.clone()));
        let stays = is_apply && domain::can_unnest(g, node).is_err();
        pending.extend(node.inputs().take(if is_apply && !stays { 1 } else { usize::MAX }));
    }
    found.reverse();
    found
}

/// A sort's limit, applied within each partition of `input`.
fn limit_each(g: &mut Graph, sort: &Sort, partition: ColumnSet, input: Class) -> Class {
    let columns = g.columns(input).clone();
    let ty = g.dialect().rank_type();
    let place: ColumnId = g.ids_mut().column("place", ty.clone());
    let calls = vec![WindowCall::new(place, WindowFunction::RowNumber, [])];
    let numbered = g.add(Window { partition, order: sort.keys.clone(), calls, limit: None }, [input]);
    let bound = |comparison, rows: u64| {
        let rows = ty.integer_range().map_or(rows.into(), |(_, max)| max.min(rows.into()));
        Expr::compare(comparison, g.column(place), Expr::literal(Value::Integer(rows), ty.clone()))
    };
    let last = sort.fetch.map(|fetch| sort.offset.saturating_add(fetch));
    let bounds: Vec<Expr> = match last {
        Some(last) if sort.fetch == Some(1) => vec![bound(Comparison::Eq, last)],
        _ => last
            .map(|last| bound(Comparison::Le, last))
            .into_iter()
            .chain((sort.offset > 0).then(|| bound(Comparison::Gt, sort.offset)))
            .collect(),
    };
    let limited = g.filter(bounds, numbered);
    g.keep(&columns, limited)
}
