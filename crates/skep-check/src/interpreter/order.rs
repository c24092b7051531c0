//! Order, equality and grouping of rows.

use std::cmp::Ordering;
use std::ops::Range;

use skep_plan::{Sort, SortKey, Value};

use super::Row;

/// Whether two values fall in one group: they are equal, or both NULL.
pub fn same(a: &Value, b: &Value) -> bool {
    a.is_null() && b.is_null() || a.compare(b) == Some(Ordering::Equal)
}

pub fn all_same(a: &[Value], b: &[Value]) -> bool {
    a.iter().zip(b).all(|(a, b)| same(a, b))
}

/// Gathers items that are alike, keeping the order in which groups and their members first come.
pub fn groups<T>(items: impl IntoIterator<Item = T>, alike: impl Fn(&T, &T) -> bool) -> Vec<Vec<T>> {
    let mut groups: Vec<Vec<T>> = Vec::new();
    for item in items {
        match groups.iter_mut().find(|group| alike(&group[0], &item)) {
            Some(group) => group.push(item),
            None => groups.push(vec![item]),
        }
    }
    groups
}

pub fn compare_values(key: &SortKey, a: &Value, b: &Value) -> Ordering {
    match a.compare(b) {
        Some(order) if key.descending => order.reverse(),
        Some(order) => order,
        None if key.nulls_first => b.is_null().cmp(&a.is_null()),
        None => a.is_null().cmp(&b.is_null()),
    }
}

pub fn compare(keys: &[SortKey], a: &Row, b: &Row) -> Ordering {
    let orders = keys.iter().map(|key| compare_values(key, &a[&key.column], &b[&key.column]));
    orders.fold(Ordering::Equal, Ordering::then)
}

pub fn sorted(keys: &[SortKey], mut rows: Vec<Row>) -> Vec<Row> {
    rows.sort_by(|a, b| compare(keys, a, b));
    rows
}

pub fn is_sorted(keys: &[SortKey], rows: &[Row]) -> bool {
    rows.is_sorted_by(|a, b| compare(keys, a, b).is_le())
}

/// The rows in an order that is neither theirs nor its reverse, so that nothing can lean on it.
pub fn scrambled(rows: Vec<Row>) -> Vec<Row> {
    let odd = rows.iter().skip(1).step_by(2).rev();
    odd.chain(rows.iter().step_by(2)).cloned().collect()
}

/// Sorted rows, and the range that a limit keeps of them.
pub struct Cut<'a> {
    keys: &'a [SortKey],
    rows: Vec<Row>,
    kept: Range<usize>,
}

impl<'a> Cut<'a> {
    pub fn new(sort: &'a Sort, rows: Vec<Row>) -> Cut<'a> {
        let place = |place: u64| place.min(rows.len() as u64) as usize;
        let kept = place(sort.offset)..place(sort.offset.saturating_add(sort.fetch.unwrap_or(u64::MAX)));
        Cut { keys: &sort.keys, rows: sorted(&sort.keys, rows), kept }
    }

    pub fn kept(&self) -> &[Row] {
        &self.rows[self.kept.clone()]
    }

    /// Each run of tied rows, with how many of them are kept.
    pub fn ties(&self) -> impl Iterator<Item = (&[Row], usize)> {
        let mut end = 0;
        self.rows.chunk_by(|a, b| compare(self.keys, a, b).is_eq()).map(move |tied| {
            let start = end;
            end += tied.len();
            (tied, end.min(self.kept.end).saturating_sub(start.max(self.kept.start)))
        })
    }

    /// The rows that some order of the ties would keep.
    pub fn possible(&self) -> Vec<Row> {
        self.rows.iter().filter(|row| self.ties_with(row, self.kept())).cloned().collect()
    }

    /// The rows that every order of the ties keeps.
    pub fn certain(&self) -> Vec<Row> {
        let (before, after) = (&self.rows[..self.kept.start], &self.rows[self.kept.end..]);
        self.kept().iter().filter(|row| !self.ties_with(row, before) && !self.ties_with(row, after)).cloned().collect()
    }

    /// Whether a dropped row could have taken the place of another that is kept.
    pub fn is_a_choice(&self) -> bool {
        let mut dropped = self.rows[..self.kept.start].iter().chain(&self.rows[self.kept.end..]);
        dropped.any(|row| self.kept().iter().any(|kept| kept != row && compare(self.keys, kept, row).is_eq()))
    }

    fn ties_with(&self, row: &Row, others: &[Row]) -> bool {
        others.iter().any(|other| compare(self.keys, row, other).is_eq())
    }
}
