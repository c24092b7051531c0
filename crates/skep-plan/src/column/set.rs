//! A bit set of columns.

use std::fmt;
use std::ops::{BitAnd, BitOr, BitOrAssign, Sub};

use smallvec::SmallVec;

use super::ColumnId;

/// A set of columns, iterated in order of id. `|`, `&` and `-` on references are union, intersection and difference.
///
/// Sets are made for every node and expression, so the first 256 columns need no allocation; the bit-set crates
/// either always allocate or have a fixed capacity.
#[derive(Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct ColumnSet {
    /// The last word is never zero, so equal sets have equal words.
    words: SmallVec<[u64; 4]>,
}

fn place(column: ColumnId) -> (usize, u64) {
    (column.index() / 64, 1 << (column.index() % 64))
}

impl ColumnSet {
    /// The empty set.
    pub fn new() -> ColumnSet {
        ColumnSet::default()
    }

    /// The set of one column.
    pub fn of(column: ColumnId) -> ColumnSet {
        let mut set = ColumnSet::new();
        set.insert(column);
        set
    }

    /// Adds a column, and says whether it was new.
    pub fn insert(&mut self, column: ColumnId) -> bool {
        let (word, bit) = place(column);
        if word >= self.words.len() {
            self.words.resize(word + 1, 0);
        }
        let new = self.words[word] & bit == 0;
        self.words[word] |= bit;
        new
    }

    /// Takes a column out.
    pub fn remove(&mut self, column: ColumnId) {
        let (word, bit) = place(column);
        if let Some(word) = self.words.get_mut(word) {
            *word &= !bit;
            self.trim();
        }
    }

    /// Whether the column is in the set.
    #[inline]
    pub fn contains(&self, column: ColumnId) -> bool {
        let (word, bit) = place(column);
        self.words.get(word).is_some_and(|word| word & bit != 0)
    }

    /// Whether the set has no column.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.words.is_empty()
    }

    /// The number of columns.
    pub fn len(&self) -> usize {
        self.words.iter().map(|word| word.count_ones() as usize).sum()
    }

    /// Whether every column is also in `other`.
    #[inline]
    pub fn is_subset(&self, other: &ColumnSet) -> bool {
        self.words.len() <= other.words.len() && self.words.iter().zip(&other.words).all(|(a, b)| a & !b == 0)
    }

    /// Whether some column is also in `other`.
    #[inline]
    pub fn intersects(&self, other: &ColumnSet) -> bool {
        self.words.iter().zip(&other.words).any(|(a, b)| a & b != 0)
    }

    /// The column with the lowest id.
    pub fn first(&self) -> Option<ColumnId> {
        self.iter().next()
    }

    /// The set's column, if it has exactly one.
    pub fn single(&self) -> Option<ColumnId> {
        let mut columns = self.iter();
        columns.next().filter(|_| columns.next().is_none())
    }

    /// The columns, in order of id.
    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = ColumnId> + Clone + '_ {
        let (mut words, mut word, mut end) = (self.words.iter(), 0u64, 0);
        std::iter::from_fn(move || {
            while word == 0 {
                word = *words.next()?;
                end += 64;
            }
            let bit = word.trailing_zeros();
            word &= word - 1;
            Some(ColumnId(end - 64 + bit))
        })
    }

    /// This set with `combine` applied to each word that `other` has too.
    fn combined(mut self, other: &ColumnSet, combine: impl Fn(u64, u64) -> u64) -> ColumnSet {
        self.words.iter_mut().zip(&other.words).for_each(|(a, b)| *a = combine(*a, *b));
        self.trim();
        self
    }

    fn trim(&mut self) {
        while self.words.last() == Some(&0) {
            self.words.pop();
        }
    }
}

impl Clone for ColumnSet {
    // The derived clone copies word by word.
    #[inline]
    fn clone(&self) -> ColumnSet {
        ColumnSet { words: SmallVec::from_slice(&self.words) }
    }
}

impl BitOrAssign<&ColumnSet> for ColumnSet {
    #[inline]
    fn bitor_assign(&mut self, other: &ColumnSet) {
        let shared = self.words.len().min(other.words.len());
        self.words.iter_mut().zip(&other.words).for_each(|(a, b)| *a |= b);
        if shared < other.words.len() {
            self.words.extend_from_slice(&other.words[shared..]);
        }
    }
}

impl BitOr for &ColumnSet {
    type Output = ColumnSet;

    fn bitor(self, other: &ColumnSet) -> ColumnSet {
        let mut union = self.clone();
        union |= other;
        union
    }
}

impl BitAnd for &ColumnSet {
    type Output = ColumnSet;

    fn bitand(self, other: &ColumnSet) -> ColumnSet {
        let (short, long) = if self.words.len() <= other.words.len() { (self, other) } else { (other, self) };
        short.clone().combined(long, |a, b| a & b)
    }
}

impl Sub for &ColumnSet {
    type Output = ColumnSet;

    fn sub(self, other: &ColumnSet) -> ColumnSet {
        self.clone().combined(other, |a, b| a & !b)
    }
}

impl Extend<ColumnId> for ColumnSet {
    fn extend<I: IntoIterator<Item = ColumnId>>(&mut self, columns: I) {
        for column in columns {
            self.insert(column);
        }
    }
}

impl FromIterator<ColumnId> for ColumnSet {
    fn from_iter<I: IntoIterator<Item = ColumnId>>(columns: I) -> ColumnSet {
        let mut set = ColumnSet::new();
        set.extend(columns);
        set
    }
}

impl fmt::Debug for ColumnSet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.iter().map(ColumnId::index)).finish()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn set(ids: &[u32]) -> ColumnSet {
        ids.iter().map(|&id| ColumnId(id)).collect()
    }

    #[test]
    fn sets_of_different_lengths_combine() {
        let (a, b) = (set(&[1, 64, 700]), set(&[1, 63]));
        assert_eq!(&b | &a, set(&[1, 63, 64, 700]));
        assert_eq!(&a & &b, set(&[1]));
        assert_eq!(&a - &set(&[700]), set(&[1, 64]));
        assert!(a.intersects(&b) && !a.is_subset(&b) && set(&[64]).is_subset(&a));
        assert_eq!(a.iter().map(ColumnId::index).collect::<Vec<_>>(), [1, 64, 700]);
    }

    #[test]
    fn removing_the_last_column_leaves_the_empty_set() {
        let mut a = set(&[300]);
        a.remove(ColumnId(300));
        assert_eq!(a, ColumnSet::new());
    }
}
