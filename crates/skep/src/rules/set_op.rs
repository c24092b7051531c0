//! Rules that start from a set operation.

use skep_plan::{ColumnId, Definition, SetKind, SetOp};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::explore("UnionPullUpConstants", "Supplies above a union the constants on which all its branches agree.")
            .on(union_pull_up_constants),
    ]
}

/// The operation on only the positions whose column passes `keeps`.
pub(super) fn with_positions(set: &SetOp, keeps: impl Fn(ColumnId) -> bool) -> SetOp {
    let select =
        |row: &[ColumnId]| row.iter().zip(&set.columns).filter(|(_, own)| keeps(**own)).map(|(c, _)| *c).collect();
    let branches = set.branches.iter().map(|branch| select(branch)).collect();
    SetOp { kind: set.kind, all: set.all, columns: select(&set.columns), branches }
}

/// `Union(x, y)`, where each has the constant `k` at one position → `Project(k, Union(x, y without it))`.
///
/// A distinct union without columns still has at most one row.
fn union_pull_up_constants(g: &mut Graph, union: Matched<SetOp>) -> Rewritten {
    (union.kind == SetKind::Union).or_skip("it is not a UNION")?;
    let facts = g.shared_facts(union.class());
    let in_every_branch = |position: usize, literal| {
        let mut branches =
            union.branches.iter().zip(union.inputs()).map(|(branch, input)| (branch[position], g.facts(input)));
        branches.all(|(column, input)| input.is_empty() || input.constant(column) == Some(literal))
    };
    let constant = |(position, &column): (usize, &ColumnId)| {
        let literal = facts.constant(column).filter(|literal| in_every_branch(position, literal))?;
        Some(Definition { column, expr: literal.clone() })
    };
    let constants: Vec<Definition> = union.columns.iter().enumerate().filter_map(constant).collect();
    (!constants.is_empty()).or_skip("the branches agree on no constant")?;
    let narrow = with_positions(&union, |column| constants.iter().all(|constant| constant.column != column));
    let narrow = g.add(narrow, union.inputs());
    Ok(g.supply(facts.columns(), constants, narrow))
}
