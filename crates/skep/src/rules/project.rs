//! Projections merge and vanish.

use skep_plan::{Definition, Expr, Project, SetKind, SetOp};

use super::inline::{Repetition, repetition};
use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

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
    (repetition == wanted).or_skip(match repetition {
        Repetition::Expensive => "merging repeats an expensive call, so both forms will stay",
        Repetition::Cheap => "merging is no worse, so one form is enough",
    })?;
    let inlined = upper.computed().iter().map(|old| Definition { column: old.column, expr: lower.inline(&old.expr) });
    Ok(g.project(Project::new(upper.kept().clone(), passed.chain(inlined)), lower.input()))
}
