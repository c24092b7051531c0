//! Order and limits.

use crate::{ColumnId, ColumnSet};

/// One key of an order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct SortKey {
    /// The column.
    pub column: ColumnId,
    /// Whether greater values come first.
    pub descending: bool,
    /// Whether NULLs come first, whatever the direction.
    pub nulls_first: bool,
}

impl SortKey {
    /// Ascending, with NULLs last.
    pub fn ascending(column: ColumnId) -> SortKey {
        SortKey { column, descending: false, nulls_first: false }
    }

    /// Descending, with NULLs last.
    pub fn descending(column: ColumnId) -> SortKey {
        SortKey { descending: true, ..SortKey::ascending(column) }
    }

    /// The same direction on another column.
    pub fn on(self, column: ColumnId) -> SortKey {
        SortKey { column, ..self }
    }
}

/// Keeps the rows at some range of places in an order. Where keys tie, any of the tied rows may be kept.
///
/// In a logical plan the result is a bag like any other: only [`Header::order`](crate::Header::order) orders a query's
/// result. So a front end fuses a limit with the sort beneath it.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Sort {
    /// The order; none for a bare LIMIT.
    pub keys: Vec<SortKey>,
    /// How many rows are skipped.
    pub offset: u64,
    /// How many are then kept; `None` for all.
    pub fetch: Option<u64>,
}

impl Sort {
    /// Whether it can drop a row.
    pub fn limits(&self) -> bool {
        self.offset > 0 || self.fetch.is_some()
    }

    /// The columns of the keys.
    pub fn key_columns(&self) -> ColumnSet {
        self.keys.iter().map(|key| key.column).collect()
    }

    /// The same range in another order.
    pub fn with_keys(&self, keys: impl IntoIterator<Item = SortKey>) -> Sort {
        Sort { keys: keys.into_iter().collect(), offset: self.offset, fetch: self.fetch }
    }
}
