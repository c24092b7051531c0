//! Projections merge and vanish.

use skep_plan::{ColumnId, Definition, Expr, Project, SetKind, SetOp};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

/// Inlining may grow an expression to this many operators. Past that, n levels of `x + x` would print as 2^n terms.
const MAX_INLINED_SIZE: usize = 64;

/// The work that inlining may repeat for each row and still count as no worse.
const MAX_REPEATED_COST: f64 = 4.0;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize(
            "ProjectOverIntersectRemove",
            "Drops a projection that returns an INTERSECT's columns unchanged.",
        )
        .over(project_over_intersect_remove),
        Rule::normalize("ProjectRemove", "Drops a projection that changes nothing.").on(project_remove),
        Rule::normalize(
            "ProjectMerge",
            "Makes one projection of two; keeps both forms where that repeats an expensive call.",
        )
        .over(|g, upper, lower| project_merge(g, upper, lower, Repetition::Cheap))
        .over(|g, upper, lower| project_merge(g, upper, lower, Repetition::Expensive))
        .keeping_both(),
    ]
}

/// `Project(all columns, x)` → `x`.
fn project_remove(g: &mut Graph, project: Matched<Project>) -> Rewritten {
    project.computed().is_empty().or_skip("it computes or renames a column")?;
    (project.kept() == g.columns(project.input())).or_skip("it drops a column")?;
    Ok(project.input())
}

/// `Project(all columns, Intersect(..))` → `Intersect(..)`, so that stacked INTERSECTs meet.
fn project_over_intersect_remove(g: &mut Graph, project: Matched<Project>, set: Matched<SetOp>) -> Rewritten {
    (set.kind == SetKind::Intersect).or_skip("it is not an INTERSECT")?;
    project_remove(g, project)
}

/// `Project(f, Project(e, x))` → `Project(f[e], x)`, by simultaneous substitution.
fn project_merge(g: &mut Graph, upper: Matched<Project>, lower: Matched<Project>, wanted: Repetition) -> Rewritten {
    let passed =
        upper.kept().iter().filter_map(|column| Some(Definition { column, expr: lower.definition(column)?.clone() }));
    let readers: Vec<Expr> = passed.clone().map(|definition| g.column(definition.column)).collect();
    let repetition =
        repetition(&lower, readers.iter().chain(upper.computed().iter().map(|definition| &definition.expr)))?;
    (repetition == wanted).or_skip("merging repeats an expensive call, or does not")?;
    let inlined = upper.computed().iter().map(|old| Definition { column: old.column, expr: lower.inline(&old.expr) });
    Ok(g.project(Project::new(upper.kept().clone(), passed.chain(inlined)), lower.input()))
}

/// How much work is repeated when a projection's definitions are inlined into their readers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    Cheap,
    Expensive,
}

/// What it takes to inline `project` into `readers`, unless that would copy a volatile call or grow too large.
pub(super) fn repetition<'a>(
    project: &Project,
    readers: impl Iterator<Item = &'a Expr>,
) -> Result<Repetition, super::Skip> {
    let mut uses = vec![0usize; project.computed().len()];
    let position =
        |column: ColumnId| project.computed().binary_search_by_key(&column, |definition| definition.column).ok();
    let mut largest = 0;
    for reader in readers.filter(|reader| !reader.columns().is_subset(project.kept())) {
        let mut size = reader.size();
        for used in reader.descendants().filter_map(Expr::as_column).filter_map(position) {
            let definition = &project.computed()[used].expr;
            // Beneath a CASE it would be evaluated on fewer rows.
            (!definition.is_volatile() || !is_conditional(reader))
                .or_skip("a volatile call would become conditional")?;
            uses[used] += 1;
            size += definition.size() - 1;
        }
        largest = largest.max(size);
    }
    let repeated =
        || project.computed().iter().map(|definition| &definition.expr).zip(&uses).filter(|(_, uses)| **uses > 1);
    repeated().all(|(expr, _)| !expr.is_volatile()).or_skip("a volatile call would be copied")?;
    (largest <= MAX_INLINED_SIZE || repeated().all(|(expr, _)| expr.size() == 1))
        .or_skip("the result would be too large")?;
    let cost: f64 = repeated().map(|(expr, uses)| expr.cost() * (uses - 1) as f64).sum();
    Ok(if cost <= MAX_REPEATED_COST { Repetition::Cheap } else { Repetition::Expensive })
}

fn is_conditional(expr: &Expr) -> bool {
    use skep_plan::ScalarOp::{And, Case, Coalesce, Or};
    expr.descendants().any(|part| matches!(part.op(), And | Or | Case | Coalesce))
}

/// Whether a conjunct stays small when it is restated over a projection's input.
pub(super) fn inlines_cheaply(project: &Project, conjunct: &Expr) -> bool {
    let definitions = conjunct.descendants().filter_map(|part| project.definition(part.as_column()?));
    conjunct.columns().is_subset(project.kept())
        || definitions.map(|definition| definition.size() - 1).sum::<usize>() <= MAX_INLINED_SIZE
}
