//! Following a column down to the table that it comes from.

use std::sync::Arc;

use skep_plan::{ColumnId, Expr, Operator, TableInstance};

use crate::egraph::{Class, Graph};

/// A column is followed down through no more than this many operators.
const MAX_DEPTH: usize = 64;

/// The table column whose values, or NULL, a column of a class holds. Columns that come from one table instance come from
/// one row of it.
pub(super) fn source(g: &Graph, mut class: Class, mut column: ColumnId) -> Option<(&Arc<TableInstance>, usize)> {
    for _ in 0..MAX_DEPTH {
        let node = g.eldest(class);
        match node.operator() {
            Operator::Scan(scan) => {
                return scan.positions().find(|(_, id)| *id == column).map(|(position, _)| (&scan.source, position));
            }
            Operator::Project(project) => column = project.definition(column).map_or(Some(column), Expr::as_column)?,
            Operator::Aggregate(aggregate) if aggregate.sets.is_none() => {
                column = aggregate.key(column).filter(|key| key.ty().equality_is_identity())?.as_column()?;
            }
            Operator::Filter(_) | Operator::Join(_) | Operator::Sort(_) | Operator::Window(_) => {}
            _ => return None,
        }
        class = node.inputs().find(|&input| g.columns(input).contains(column))?;
    }
    None
}
