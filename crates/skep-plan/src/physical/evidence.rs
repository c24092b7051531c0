//! Where an estimate came from.

use std::fmt;

bitflags::bitflags! {
    /// What one operator's estimate of rows rests on, beside the estimates of its inputs.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Evidence: u16 {
        /// A row count known from a run.
        const OBSERVED = 1;
        /// A bound that follows from the query and the catalog's constraints.
        const BOUND = 1 << 1;
        /// Sampled rows.
        const SAMPLE = 1 << 2;
        /// Lists of common values.
        const COMMON_VALUES = 1 << 3;
        /// A histogram.
        const HISTOGRAM = 1 << 4;
        /// The distinct count of several columns together.
        const COLUMN_GROUP = 1 << 5;
        /// Counts of rows, distinct values and NULLs, and least and greatest values.
        const COUNTS = 1 << 6;
        /// A default figure, for want of statistics that tell.
        const GUESS = 1 << 7;
    }
}

/// A list such as `sample, common values`, or `inputs` for an estimate that follows from theirs.
impl fmt::Display for Evidence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names: Vec<_> = self.iter_names().map(|(name, _)| name.to_lowercase().replace('_', " ")).collect();
        if names.is_empty() { f.write_str("inputs") } else { f.write_str(&names.join(", ")) }
    }
}
