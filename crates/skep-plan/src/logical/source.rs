//! Where rows come from: tables, lists and shared sub-plans.

use std::hash::{Hash, Hasher};
use std::sync::Arc;

use crate::{ColumnId, ColumnSet, Expr, InstanceId, SetKind, SetOp, Table};

/// Reads some columns of one use of a table.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Scan {
    /// The use of the table.
    pub source: Arc<TableInstance>,
    /// The columns that are read, from among the instance's.
    pub columns: ColumnSet,
}

/// One use of a table in a query. Two are equal if their ids are.
#[derive(Debug)]
pub struct TableInstance {
    /// Its identity.
    pub id: InstanceId,
    /// The table.
    pub table: Arc<Table>,
    /// The user's alias, or else the table's name.
    pub alias: Arc<str>,
    /// An id for each of the table's columns, in the table's order.
    pub columns: Vec<ColumnId>,
    /// How the user asks for it to be joined.
    pub hint: Option<JoinHint>,
}

/// A user's wish for how a table is joined on a cluster. It is followed wherever the kind of join allows.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum JoinHint {
    /// Sent to every worker, whatever its size.
    Broadcast,
    /// Shuffled, and built into a hash table.
    ShuffleHash,
    /// Shuffled, sorted and merged.
    Merge,
}

impl Scan {
    /// The columns that are read, each with its position in the table.
    pub fn positions(&self) -> impl Iterator<Item = (usize, ColumnId)> + '_ {
        self.source.columns.iter().copied().enumerate().filter(|(_, column)| self.columns.contains(*column))
    }
}

impl PartialEq for TableInstance {
    fn eq(&self, other: &TableInstance) -> bool {
        self.id == other.id
    }
}

impl Eq for TableInstance {}

impl Hash for TableInstance {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.id.hash(state);
    }
}

/// A list of rows. With none it is the empty relation; one row without columns is what a SELECT without FROM reads.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Values {
    /// The columns that it defines.
    pub columns: Vec<ColumnId>,
    /// For each row, an expression for each column. They read no columns but outer ones.
    pub rows: Vec<Vec<Expr>>,
}

/// Computes its first input once, for the [`CteRef`]s in its second input to read. It returns the second's rows.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct With {
    /// Names the producer's rows.
    pub cte: InstanceId,
    /// The user's name for them.
    pub name: Arc<str>,
}

/// A recursive CTE: the rows of its first input, the base, and of each round of its second, the step.
///
/// In the step, a [`CteRef`] reads this operator's columns, and sees the rows that the round before added. The step runs
/// at least once, and until a round adds nothing.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recursive {
    /// Names the latest rows.
    pub cte: InstanceId,
    /// The user's name for them.
    pub name: Arc<str>,
    /// Whether every row is added (`UNION ALL`), or only one that is new.
    pub all: bool,
    /// The columns that it defines.
    pub columns: Vec<ColumnId>,
    /// The base's column at each position, and the step's. They have the same type, if it is one that skep models.
    pub branches: [Vec<ColumnId>; 2],
}

impl Recursive {
    /// The union of the base with one round of the step.
    pub fn union(&self) -> SetOp {
        SetOp { kind: SetKind::Union, all: self.all, columns: self.columns.clone(), branches: self.branches.to_vec() }
    }
}

/// One reader of a [`With`]'s producer, or of the latest rows of a [`Recursive`].
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CteRef {
    /// The reader's identity.
    pub instance: InstanceId,
    /// What it reads.
    pub cte: InstanceId,
    /// The user's alias, or else the CTE's name.
    pub alias: Arc<str>,
    /// Each column that it defines, with the producer's column that it reads.
    pub columns: Vec<(ColumnId, ColumnId)>,
    /// The producer's outer columns, on which the rows depend.
    pub outer: ColumnSet,
}
