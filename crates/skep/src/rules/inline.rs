//! When a projection's definitions may be substituted into the expressions that read them.

use skep_plan::{ColumnId, Expr, Project};

use super::{OrSkip, Skip};

/// Inlining may grow an expression to this many operators. Past that, n levels of `x + x` would print as 2^n terms.
const MAX_INLINED_SIZE: usize = 64;

/// The work that inlining may repeat for each row and still count as no worse.
pub(super) const MAX_REPEATED_COST: f64 = 4.0;

/// How much work is repeated when a projection's definitions are inlined into their readers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Repetition {
    Cheap,
    Expensive,
}

/// What it takes to inline `project` into `readers`, unless that would copy a volatile call or grow too large.
pub(super) fn repetition<'a>(project: &Project, readers: impl Iterator<Item = &'a Expr>) -> Result<Repetition, Skip> {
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
