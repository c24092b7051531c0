//! Sets of a region's leaves: a machine word in the DP, and any size elsewhere.

use fixedbitset::FixedBitSet;

pub(crate) trait LeafSet {
    fn has(&self, leaf: usize) -> bool;

    /// The leaves, in ascending order.
    fn leaves(&self) -> impl Iterator<Item = usize>;

    fn has_all(&self, leaves: &[usize]) -> bool {
        leaves.iter().all(|&leaf| self.has(leaf))
    }

    /// The leaf, if there is exactly one.
    fn single(&self) -> Option<usize> {
        let mut leaves = self.leaves();
        leaves.next().filter(|_| leaves.next().is_none())
    }
}

impl LeafSet for u64 {
    #[inline]
    fn has(&self, leaf: usize) -> bool {
        self >> leaf & 1 == 1
    }

    #[inline]
    fn leaves(&self) -> impl Iterator<Item = usize> {
        let mut rest = *self;
        std::iter::from_fn(move || {
            let leaf = (rest != 0).then(|| rest.trailing_zeros() as usize)?;
            rest &= rest - 1;
            Some(leaf)
        })
    }
}

impl LeafSet for FixedBitSet {
    #[inline]
    fn has(&self, leaf: usize) -> bool {
        self.contains(leaf)
    }

    fn leaves(&self) -> impl Iterator<Item = usize> {
        self.ones()
    }
}

/// The set of these leaves, out of `count`.
pub(crate) fn set_of(leaves: impl IntoIterator<Item = usize>, count: usize) -> FixedBitSet {
    let mut set = FixedBitSet::with_capacity(count);
    set.extend(leaves);
    set
}
