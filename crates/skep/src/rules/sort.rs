//! Rules on sorts and limits.

use skep_plan::{ColumnId, ColumnSet, Definition, Expr, Project, Sort, SortKey};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize("SortRemove", "Drops a sort without a limit: only the query's final order counts.")
            .on(sort_remove),
        Rule::explore("SortLimitPullUpConstants", "Supplies constant columns above a sort, which then carries fewer.")
            .on(sort_limit_pull_up_constants),
        Rule::explore("ProjectSortTranspose", "Computes a projection before a sort, or after it.")
            .over(project_below_sort)
            .over(project_above_sort),
    ]
}

/// `Sort(keys, x)` → `x`. A class is a bag; the final order is a requirement on the search.
fn sort_remove(_: &mut Graph, sort: Matched<Sort>) -> Rewritten {
    (!sort.limits()).or_skip("the sort has a limit or an offset")?;
    Ok(sort.input())
}

/// `Sort(keys, x)`, where `c` is the constant `k` → `Project(k AS c, Sort(keys without c, x without c))`.
///
/// The offset and the limit stay even if no key does.
fn sort_limit_pull_up_constants(g: &mut Graph, sort: Matched<Sort>) -> Rewritten {
    let input = g.shared_facts(sort.input());
    (!input.constants().is_empty()).or_skip("no column is a constant")?;
    let varying = input.columns() - &input.constants().iter().map(|(column, _)| *column).collect();
    let narrow = g.keep(&varying, sort.input());
    let sorted = g.add(sort.with_keys(sort.keys.iter().copied().filter(|key| varying.contains(key.column))), [narrow]);
    let constants =
        input.constants().iter().map(|(column, literal)| Definition { column: *column, expr: literal.clone() });
    Ok(g.supply(input.columns(), constants, sorted))
}

/// `Project(e, Sort(keys, x))` → `Sort(keys, Project(e, x))`, which pays if the projection makes the rows narrower.
///
/// The expressions then run on the rows that the limit discards.
fn project_below_sort(g: &mut Graph, project: Matched<Project>, sort: Matched<Sort>) -> Rewritten {
    (project.kept() != g.columns(sort.input())).or_skip("the projection only adds columns")?;
    (!sort.limits() || project.computed().iter().all(|definition| definition.expr.is_movable()))
        .or_skip("an expression is volatile or may fail")?;
    let holder = |source: ColumnId| {
        let copy = project.computed().iter().find(|definition| definition.expr.as_widened_column() == Some(source));
        project.kept().contains(source).then_some(source).or(copy.map(|definition| definition.column))
    };
    let keys: Vec<SortKey> = (sort.keys.iter().map(|key| holder(key.column).map(|column| key.on(column))))
        .collect::<Option<_>>()
        .or_skip("the projection loses a sort key")?;
    let projected = g.add_like(project.node(), [sort.input()]);
    Ok(g.add(sort.with_keys(keys), [projected]))
}

/// `Sort(keys, Project(e, x))` → `Project(e, Sort(keys, x))`, which computes `e` for the rows that the limit keeps.
fn project_above_sort(g: &mut Graph, sort: Matched<Sort>, project: Matched<Project>) -> Rewritten {
    project.computed().iter().any(|definition| definition.expr.as_column().is_none()).or_skip("nothing is computed")?;
    project.computed().iter().all(|definition| !definition.expr.is_volatile()).or_skip("an expression is volatile")?;
    let input = g.columns(project.input());
    let source = |column| {
        project
            .definition(column)
            .map_or(Some(column), Expr::as_widened_column)
            .filter(|source| input.contains(*source))
    };
    let keys: Vec<SortKey> = (sort.keys.iter().map(|key| source(key.column).map(|column| key.on(column))))
        .collect::<Option<_>>()
        .or_skip("a sort key is computed")?;
    let read: ColumnSet = &project.node().operator().read_columns() & input;
    let narrow = g.keep(&read, project.input());
    let sorted = g.add(sort.with_keys(keys), [narrow]);
    Ok(g.add_like(project.node(), [sorted]))
}
