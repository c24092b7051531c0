//! Rules that start from an aggregate.

use skep_plan::{Aggregate, AggregateCall, Definition, Project, SortKey};

use super::inline::{Repetition, repetition};
use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize("AggregateProjectMerge", "Lets an aggregate read the input of the projection beneath it.")
            .over(aggregate_project_merge),
    ]
}

/// `Aggregate(keys, calls, Project(e, x))` → `Aggregate(keys[e], calls[e], x)`.
///
/// Each key keeps its own column, so grouping sets and `GROUPING(..)` stay as they are, even where two keys come to
/// read one column. Only under a plain GROUP BY do such keys merge, beneath a projection that restores them.
fn aggregate_project_merge(g: &mut Graph, aggregate: Matched<Aggregate>, project: Matched<Project>) -> Rewritten {
    project.computed().iter().all(|definition| !definition.expr.is_volatile()).or_skip("the projection is volatile")?;
    let readers =
        aggregate.keys.iter().map(|key| &key.expr).chain(aggregate.calls.iter().flat_map(AggregateCall::exprs));
    (repetition(&project, readers)? == Repetition::Cheap).or_skip("merging would repeat an expensive call")?;
    let mut merged = aggregate.map_exprs(|expr| project.inline(expr));
    for key in merged.calls.iter_mut().flat_map(|call| &mut call.order) {
        let source =
            project.inline(&g.column(key.column)).as_column().or_skip("a call is ordered by a computed column")?;
        *key = SortKey::on(*key, source);
    }
    let repeats = if merged.sets.is_none() { take_repeated_keys(g, &mut merged) } else { Vec::new() };
    let columns = g.columns(aggregate.class()).clone();
    let grouped = g.add(merged, [project.input()]);
    Ok(g.supply(&columns, repeats, grouped))
}

/// Removes each key that has the expression of an earlier one, and defines it as a copy of that one.
fn take_repeated_keys(g: &Graph, aggregate: &mut Aggregate) -> Vec<Definition> {
    let mut repeats = Vec::new();
    for key in std::mem::take(&mut aggregate.keys) {
        match aggregate.keys.iter().find(|earlier| earlier.expr == key.expr) {
            Some(earlier) => repeats.push(Definition { column: key.column, expr: g.column(earlier.column) }),
            None => aggregate.keys.push(key),
        }
    }
    repeats
}
