//! All that was learned of a table, from which statistics are drawn in as much detail as there is room for.

use std::collections::BTreeMap;

use skep_plan::{ColumnGroup, ColumnStatistics, CommonValues, Datum, SampledColumn, TableStatistics};

use crate::dataset::Column;

/// A column with at most this many values has them all listed.
pub(super) const MOST_LISTED: usize = 256;

/// The same for a partition key.
pub(super) const MOST_PARTITIONS: usize = 4096;

/// The most values that any other column has listed.
pub(super) const MOST_FREQUENT: usize = 100;

/// The most buckets of a histogram.
pub(super) const BUCKETS: usize = 64;

pub(crate) struct TableProfile {
    pub name: String,
    pub rows: u64,
    pub groups: Vec<ColumnGroup>,
    pub columns: Vec<ColumnProfile>,
}

pub(crate) struct ColumnProfile {
    pub(super) name: String,
    is_partition_key: bool,
    /// The single numbers, which are always kept.
    pub(super) figures: ColumnStatistics,
    /// Every value with its rows, if they are few.
    pub(super) complete: Option<Vec<(Datum, f64)>>,
    /// The commonest first.
    pub(super) frequent: Vec<(Datum, f64)>,
    /// Of a number of buckets that is a power of two.
    pub(super) bounds: Vec<f64>,
    /// In random order.
    pub(super) sample: Option<Vec<Option<Datum>>>,
}

/// How much of a profile is kept.
#[derive(Clone, Copy)]
pub(crate) struct Detail {
    /// How often the limits on buckets and on common values are halved.
    pub halvings: u32,
    pub sampled_rows: usize,
}

impl Detail {
    /// After so many halvings no list is left.
    pub const MOST_HALVINGS: u32 = MOST_LISTED.ilog2() + 1;
}

impl TableProfile {
    /// The number of rows that its sample has.
    pub fn sampled_rows(&self) -> usize {
        self.columns.iter().find_map(|column| column.sample.as_ref()).map_or(0, Vec::len)
    }

    pub fn drop_sample(&mut self) {
        self.columns.iter_mut().for_each(|column| column.sample = None);
    }

    pub fn statistics(&self, detail: Detail) -> TableStatistics {
        let mut table = TableStatistics::with_rows(self.rows as f64);
        table.groups = self.groups.clone();
        self.columns.iter().for_each(|column| table.set_column(&column.name, column.statistics(detail)));
        table
    }
}

impl ColumnProfile {
    pub(super) fn new(column: &Column, figures: ColumnStatistics) -> ColumnProfile {
        ColumnProfile {
            name: column.name.clone(),
            is_partition_key: column.is_partition_key,
            figures,
            complete: None,
            frequent: Vec::new(),
            bounds: Vec::new(),
            sample: None,
        }
    }

    fn statistics(&self, Detail { halvings, sampled_rows }: Detail) -> ColumnStatistics {
        let mut column = self.figures.clone();
        match self.complete.as_ref().filter(|all| self.is_partition_key || all.len() <= MOST_LISTED >> halvings) {
            Some(all) => {
                // Integers too large for a float to tell apart are one value in the file.
                let mut counts = BTreeMap::new();
                all.iter().for_each(|(value, rows)| *counts.entry(value.clone()).or_default() += rows);
                column.common = CommonValues::new(counts);
            }
            None => {
                column.common = CommonValues::new(self.frequent.iter().take(MOST_FREQUENT >> halvings).cloned());
                if let buckets @ 2.. = BUCKETS >> halvings {
                    let step = (self.bounds.len() / buckets).max(1);
                    column.histogram = self.bounds.iter().step_by(step).copied().collect();
                }
            }
        }
        let sample = self.sample.as_ref().filter(|_| sampled_rows > 0);
        column.sample = sample.map(|rows| SampledColumn::new(rows.iter().take(sampled_rows).cloned()));
        column
    }
}
