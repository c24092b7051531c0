//! The data that plans run on.

use std::collections::BTreeMap;

use skep_plan::{Table, Value};

/// The rows of some tables. A table that was given none is empty.
#[derive(Clone, Debug, Default)]
pub struct Database {
    tables: BTreeMap<Vec<String>, Vec<Vec<Value>>>,
}

impl Database {
    /// A database whose tables are all empty.
    pub fn new() -> Database {
        Database::default()
    }

    /// Adds rows to a table. Each has a value of the right type for each of the table's columns, in order.
    pub fn insert(&mut self, table: &Table, rows: impl IntoIterator<Item = Vec<Value>>) {
        self.tables.entry(path(table)).or_default().extend(rows);
    }

    /// The rows of a table.
    pub fn rows(&self, table: &Table) -> &[Vec<Value>] {
        self.tables.get(&path(table)).map_or(&[], Vec::as_slice)
    }

    /// The same database, less one row.
    pub(crate) fn without(&self, table: &Table, row: usize) -> Database {
        let mut smaller = self.clone();
        smaller.tables.entry(path(table)).or_default().remove(row);
        smaller
    }
}

fn path(table: &Table) -> Vec<String> {
    table.path().map(|name| name.to_lowercase()).collect()
}
