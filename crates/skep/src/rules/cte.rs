//! Whether a CTE is computed once or in place.

use skep_plan::{Definition, InstanceId, Operator, With};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched, Tree};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize("RemoveInfrequentCte", "Inlines a CTE that is read once, and drops one that is never read.")
            .on(inline_cte),
    ]
}

fn readers(tree: &Tree, cte: InstanceId) -> usize {
    tree.descendants().filter(|tree| matches!(tree.operator(), Operator::CteRef(reader) if reader.cte == cte)).count()
}

/// `With(c, body(Ref(c)))` → `body(c)`.
///
/// Inside a subquery the producer would run again for each outer row, so there it must not be volatile.
fn inline_cte(g: &mut Graph, with: Matched<With>) -> Rewritten {
    let [producer, body] = with.sides();
    let tree = g.tree(body);
    (readers(&tree, with.cte) <= 1).or_skip("it is read more than once")?;
    let reads_in_subquery =
        |tree: &Tree| matches!(tree.operator(), Operator::Apply(_)) && readers(&tree.inputs[1], with.cte) > 0;
    (!g.facts(producer).is_volatile() || !tree.descendants().any(reads_in_subquery))
        .or_skip("it is volatile and is read in a subquery")?;
    Ok(g.rebuild(&tree, &mut |g, node, _| {
        let Operator::CteRef(reader) = node.operator() else { return None };
        (reader.cte == with.cte).then(|| {
            let columns = reader.columns.iter().map(|&(column, source)| Definition { column, expr: g.column(source) });
            g.project(skep_plan::Project::new(Default::default(), columns), producer)
        })
    }))
}
