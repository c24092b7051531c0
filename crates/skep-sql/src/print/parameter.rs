//! Parameters that the optimizer made needless. An engine rejects a value for one that the query does not name.

use std::sync::Arc;

use super::Printer;
use super::doc::{Doc, text};
use crate::parse::{DuckDb, parameters, tokens};

/// Those of the `declared` parameters that `sql` does not name.
pub(super) fn unread(declared: &[Arc<str>], sql: &str) -> Vec<Arc<str>> {
    if declared.is_empty() {
        return Vec::new();
    }
    let read = parameters(&tokens(sql, &DuckDb).unwrap_or_default());
    declared.iter().filter(|name| read.binary_search(name).is_err()).cloned().collect()
}

impl Printer {
    /// A CTE that names these parameters, and that nothing reads.
    pub(super) fn parameter_holder(&mut self, unread: &[Arc<str>]) -> Option<Doc> {
        if unread.is_empty() {
            return None;
        }
        let names: Vec<_> = unread.iter().map(|name| format!("${name}")).collect();
        Some(text![format!("{} AS (SELECT {})", self.tables.claim("unused_parameters"), names.join(", "))])
    }
}
