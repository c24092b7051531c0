//! A uniform sample: each row has a random rank, and those with the least are kept.

use crate::batch::Cells;
use crate::convert::Kind;
use crate::dataset::Column;

/// Strings are cut to this many bytes.
pub(super) const LONGEST_SAMPLED: usize = skep_plan::SampledColumn::MAX_TEXT_BYTES;

/// Histograms and common values come from this many rows, which are more than the file keeps.
const MOST_ROWS: usize = 1 << 15;

/// The sample has this many rows however wide the table is.
const FEWEST_ROWS: usize = 64;

/// About the memory that a sampled number or time takes.
const BYTES_A_NUMBER: usize = 16;

/// About the memory that any other sampled value takes.
const BYTES_A_STRING: usize = 128;

/// Rows are gathered up to this many times the sample's size, so that sorting them is rare.
const SLACK: usize = 2;

/// About the memory that the rows of a wide table may take.
const MOST_BYTES: usize = 32 << 20;

pub(super) struct Sample {
    size: usize,
    /// No row with a higher rank can be among the first `size`.
    threshold: u64,
    ranks: Vec<u64>,
    columns: Vec<Cells>,
}

impl Sample {
    pub fn new(columns: &[Column]) -> Sample {
        let bytes = |column: &Column| match column.kind() {
            Kind::Number | Kind::Time => BYTES_A_NUMBER,
            _ => BYTES_A_STRING,
        };
        let size = (MOST_BYTES / columns.iter().map(bytes).sum::<usize>().max(1)).clamp(FEWEST_ROWS, MOST_ROWS);
        Sample { size, threshold: u64::MAX, ranks: Vec::new(), columns: vec![Cells::default(); columns.len()] }
    }

    pub fn add(&mut self, batch: &[&Cells], ranks: &[u64]) {
        let rows: Vec<_> = (0..ranks.len()).filter(|&row| ranks[row] <= self.threshold).collect();
        self.ranks.extend(rows.iter().map(|&row| ranks[row]));
        for (sampled, cells) in self.columns.iter_mut().zip(batch) {
            rows.iter().for_each(|&row| sampled.push_row_of(cells, row, LONGEST_SAMPLED));
        }
        if self.ranks.len() >= SLACK * self.size {
            self.trim();
            self.threshold = self.ranks[self.size - 1];
        }
    }

    /// Keeps the first `size` rows, in order of rank.
    fn trim(&mut self) {
        let mut order: Vec<_> = self.ranks.iter().copied().zip(0..).collect();
        order.sort_unstable();
        order.truncate(self.size);
        self.ranks = order.iter().map(|&(rank, _)| rank).collect();
        for cells in &mut self.columns {
            let all = std::mem::take(cells);
            order.iter().for_each(|&(_, row)| cells.push_row_of(&all, row, LONGEST_SAMPLED));
        }
    }

    /// The columns, with their rows in order of rank, so that the first so many are a uniform sample too.
    pub fn finish(mut self) -> Vec<Cells> {
        self.trim();
        self.columns
    }
}
