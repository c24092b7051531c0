//! The values of outer columns for which a class is run.

use std::collections::BTreeSet;

use skep::{ColumnSet, Value};

use super::evaluate::restricted;
use crate::Row;

/// Up to `count` of the combinations that really occur; all NULLs; and one that occurs with each column NULL in turn.
pub(super) fn samples(columns: &ColumnSet, occurring: &BTreeSet<Row>, count: usize) -> BTreeSet<Row> {
    let mut samples = BTreeSet::from([restricted(&Row::new(), columns)]);
    if columns.is_empty() {
        return samples;
    }
    let covering = occurring.iter().filter(|row| columns.iter().all(|column| row.contains_key(&column)));
    let real: BTreeSet<Row> = covering.map(|row| restricted(row, columns)).collect();
    if let Some(last) = real.last() {
        let nulled = |column| last.clone().into_iter().chain([(column, Value::Null)]).collect();
        samples.extend(columns.iter().map(nulled));
    }
    let step = real.len().div_ceil(count).max(1);
    samples.extend(real.into_iter().rev().step_by(step));
    samples
}
