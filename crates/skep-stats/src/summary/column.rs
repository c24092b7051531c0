//! The summary of one column, and the figures that follow from it.

use std::collections::BTreeMap;

use skep_plan::{ColumnStatistics, DataType, Datum, Notation, SampledColumn};

use super::profile::{BUCKETS, ColumnProfile, MOST_FREQUENT, MOST_LISTED, MOST_PARTITIONS};
use super::sample::LONGEST_SAMPLED;
use super::tally::Tally;
use crate::batch::{Cell, Cells};
use crate::convert::{Kind, print_uuid};
use crate::dataset::Column;

/// No string of more bytes is listed as a common value.
const LONGEST_LISTED: usize = LONGEST_SAMPLED / 2;

pub(super) struct ColumnSummary {
    kind: Kind,
    tally: Tally,
    /// Every value at least once, for as long as the tally is exact.
    values: Cells,
    min: f64,
    max: f64,
    bytes: u64,
}

/// A value, and the number of rows that have it among those that were looked at.
struct Seen<'a> {
    hash: u64,
    value: Cell<'a>,
    rows: f64,
}

impl ColumnSummary {
    /// Up to `limit` values are counted exactly.
    pub fn new(kind: Kind, limit: usize) -> ColumnSummary {
        let tally = Tally::new(limit);
        ColumnSummary { kind, tally, values: Cells::default(), min: f64::INFINITY, max: f64::NEG_INFINITY, bytes: 0 }
    }

    pub fn add(&mut self, cells: &Cells) {
        self.bytes += cells.bytes() as u64;
        for &place in cells.places().iter().filter(|place| place.is_finite()) {
            if place < self.min {
                self.min = place;
            }
            if place > self.max {
                self.max = place;
            }
        }
        self.tally.add(cells.hashes(), |row| self.values.push_row_of(cells, row, LONGEST_LISTED + 1));
        if !self.tally.is_exact() {
            self.values = Cells::default();
        }
    }

    pub fn merge(&mut self, other: ColumnSummary) {
        (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        self.bytes += other.bytes;
        self.tally.merge(other.tally);
        if self.tally.is_exact() {
            (0..other.values.len()).for_each(|row| self.values.push_row_of(&other.values, row, usize::MAX));
        }
    }

    /// `sample` is the column's part of a uniform sample of the table's `rows`.
    pub fn finish(self, column: &Column, rows: u64, sample: &Cells) -> ColumnProfile {
        let present = self.tally.total() as f64;
        let mut figures = ColumnStatistics::default();
        figures.nulls = Some(rows as f64 - present);
        if present > 0.0 && (self.kind == Kind::Text || self.bytes > 0) {
            figures.width = Some((self.bytes as f64 / present * 100.0).round() / 100.0);
        }
        let mut profile = ColumnProfile::new(column, figures);
        let is_uuid = matches!(&column.ty, DataType::Opaque(name) if name.eq_ignore_ascii_case("UUID"));
        // Of a list, a map or a struct no more is read than whether it is NULL.
        if self.kind == Kind::Opaque && present > 0.0 && self.bytes == 0 && self.min > self.max {
            return profile;
        }
        let distinct = self.distinct(&column.ty);
        profile.figures.distinct = Some(distinct);
        if self.kind == Kind::Opaque && !is_uuid {
            return profile;
        }
        let seen = self.seen(sample);
        let scale = if self.tally.is_exact() { 1.0 } else { rows as f64 / sample.len() as f64 };
        if is_uuid {
            // Common values show a skewed key. A sample of UUIDs would take the room of many other columns.
            profile.frequent = self.frequent(&seen, distinct, scale, listed_uuid);
            return profile;
        }
        profile.figures.notation = if self.kind == Kind::Time { Notation::Date } else { Notation::Number };
        let sampled = (0..sample.len().min(SampledColumn::MAX_ROWS)).map(|row| datum(sample.get(row)));
        profile.sample = Some(sampled.collect());

        profile.frequent = self.frequent(&seen, distinct, scale, listed);
        if self.tally.is_exact() && seen.len() <= if column.is_partition_key { MOST_PARTITIONS } else { MOST_LISTED } {
            profile.complete = seen.iter().map(|seen| Some((listed(seen.value)?, seen.rows))).collect();
        }
        if self.min <= self.max {
            (profile.figures.min, profile.figures.max) = (Some(self.min), Some(self.max));
            profile.bounds = self.bounds(&seen);
        }
        profile
    }

    fn distinct(&self, ty: &DataType) -> f64 {
        // Beyond 2^53 the bounds are rounded, and their difference says nothing.
        let is_whole = (ty.is_integer() || *ty == DataType::Date) && self.min.abs().max(self.max.abs()) < 9e15;
        let range = if is_whole && !self.tally.is_exact() { self.max - self.min + 1.0 } else { f64::INFINITY };
        self.tally.distinct().min(range)
    }

    /// Each value with its rows, in order of hash: those of the table if they are known, or else those of the sample.
    fn seen<'a>(&'a self, sample: &'a Cells) -> Vec<Seen<'a>> {
        let cells = if self.tally.is_exact() { &self.values } else { sample };
        let mut rows: Vec<_> =
            cells.hashes().iter().copied().zip(0..).filter(|&(hash, _)| hash != Cells::NULL).collect();
        rows.sort_unstable();
        let seen = |run: &[(u64, usize)]| {
            let (hash, row) = run[0];
            let rows = if self.tally.is_exact() { self.tally.count(hash) } else { run.len() as f64 };
            Seen { hash, value: cells.get(row), rows }
        };
        rows.chunk_by(|a, b| a.0 == b.0).map(seen).collect()
    }

    /// The values that are commoner than chance makes any in a uniform column, commonest first. Each row that was seen
    /// stands for `scale` of the table's.
    fn frequent(&self, seen: &[Seen], distinct: f64, scale: f64, list: fn(Cell) -> Option<Datum>) -> Vec<(Datum, f64)> {
        let mean = seen.iter().map(|seen| seen.rows).sum::<f64>() / distinct;
        // Bernstein's inequality, at a chance of e^-5 for all the values together.
        let surprise = f64::from((distinct as u64).max(1).ilog2()) * std::f64::consts::LN_2 + 5.0;
        let by_chance = mean + surprise / 3.0 + (surprise * surprise / 9.0 + 2.0 * mean * surprise).sqrt();
        let mut counts = BTreeMap::new();
        for seen in seen.iter().filter(|seen| seen.rows > by_chance.max(1.25 * mean)) {
            // The sketch is the more precise, and the sample guards against its collisions.
            let (sampled, error) = (seen.rows * scale, 3.0 * (seen.rows * scale * (scale - 1.0)).sqrt());
            let counted = self.tally.count(seen.hash).min(self.tally.total() as f64);
            let rows = if (counted - sampled).abs() <= error { counted } else { sampled.round() };
            if let Some(value) = list(seen.value) {
                *counts.entry(value).or_default() += rows;
            }
        }
        let mut counts: Vec<(Datum, f64)> = counts.into_iter().collect();
        counts.sort_by(|a, b| b.1.total_cmp(&a.1));
        counts.truncate(MOST_FREQUENT);
        counts
    }

    /// The bounds of buckets that hold equally many rows.
    fn bounds(&self, seen: &[Seen]) -> Vec<f64> {
        let mut places: Vec<_> =
            seen.iter().filter_map(|seen| Some((datum(seen.value)?.place()?, seen.rows))).collect();
        places.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        let mut rows = 0.0;
        for (_, so_far) in &mut places {
            rows += *so_far;
            *so_far = rows;
        }
        let buckets = BUCKETS.min(1 << (rows as u64).max(1).ilog2());
        let bound = |bucket| places[places.partition_point(|place| place.1 < rows * bucket as f64 / buckets as f64)].0;
        [self.min].into_iter().chain((1..buckets).map(bound)).chain([self.max]).collect()
    }
}

/// `None` for NULL, and for NaN and the infinities, which have no place on the number line.
fn datum(value: Cell) -> Option<Datum> {
    match value {
        Cell::Null => None,
        Cell::Number(place) => place.is_finite().then(|| Datum::number(place)),
        Cell::Text(bytes) => {
            let text = String::from_utf8_lossy(bytes);
            // The cut may have gone through a character.
            let is_cut = bytes.len() == LONGEST_SAMPLED;
            Some(Datum::Text(text.strip_suffix(char::REPLACEMENT_CHARACTER).filter(|_| is_cut).unwrap_or(&text).into()))
        }
    }
}

/// A UUID as a query spells it, whether a file has its 16 bytes or its text.
fn listed_uuid(value: Cell) -> Option<Datum> {
    match value {
        Cell::Text(bytes) if bytes.len() == 16 => Some(Datum::Text(print_uuid(bytes).into())),
        Cell::Text(text) => listed(Cell::Text(&text.to_ascii_lowercase())),
        Cell::Null | Cell::Number(_) => None,
    }
}

/// The value, if a list of common values can hold it.
fn listed(value: Cell) -> Option<Datum> {
    if matches!(value, Cell::Text(text) if text.len() > LONGEST_LISTED) { None } else { datum(value) }
}
