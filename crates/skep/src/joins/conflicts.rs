//! Which orders of outer, semi, anti and mark joins give the same rows: the conflict detector CD-C (Moerkotte, Fender
//! and Eich, 2013).
//!
//! Each such join gets the leaves that it needs on either side, and a rule for each join beneath it with which it cannot
//! trade places. Inner joins need none of their own, since they only ever join sets whose padding is complete.

use std::ops::Range;

use skep_plan::{ColumnSet, Expr, JoinKind};

use super::LeafSet;
use super::flatten::Written;
use super::region::{Leaves, Region, sorted_set};
use crate::simplify;

/// A join that is not inner. It is kept with the first leaf of its right side.
pub(crate) struct Attachment {
    pub(crate) kind: JoinKind,
    pub(crate) condition: Expr,
    /// The columns that the condition and a mark's test read.
    pub(crate) reads: ColumnSet,
    /// The leaves that its left input must have; at least one.
    pub(crate) left: Leaves,
    /// The same for its right input.
    pub(crate) right: Leaves,
    conflicts: Vec<Conflict>,
}

/// If a join's inputs have any of some leaves, they must have all of some others.
struct Conflict {
    any: Leaves,
    all: Leaves,
}

impl Attachment {
    /// Whether the join has been made within a valid set.
    pub(crate) fn is_within(&self, set: &impl LeafSet) -> bool {
        set.has_all(&self.right) && set.has_all(&self.left)
    }

    /// Whether the join may have these inputs.
    pub(super) fn admits<S: LeafSet>(&self, left: &S, right: &S) -> bool {
        let has = |&leaf: &usize| left.has(leaf) || right.has(leaf);
        left.has_all(&self.left)
            && right.has_all(&self.right)
            && self.conflicts.iter().all(|conflict| !conflict.any.iter().any(has) || conflict.all.iter().all(has))
    }
}

struct Detector<'a> {
    region: &'a Region,
    /// The leaf at each written position.
    numbers: &'a [usize],
}

/// The attachment for a join, given a region that has those of the joins beneath it.
pub(super) fn detect(region: &Region, numbers: &[usize], join: &Written, earlier: &[Written]) -> Attachment {
    let detector = Detector { region, numbers };
    let reads = join
        .kind
        .test()
        .map_or_else(|| join.condition.columns().clone(), |test| test.columns() | join.condition.columns());
    let read: Leaves = reads.iter().filter_map(|column| region.leaf_of(column)).collect();
    let mut needed: Leaves = read.iter().copied().chain([numbers[join.right.start]]).collect();
    if !read.iter().any(|&leaf| join.left.contains(&region.leaves[leaf].position)) {
        needed.push(numbers[join.left.start]);
    }
    let mut conflicts: Vec<Conflict> =
        earlier.iter().flat_map(|lower| detector.conflicts(join, lower)).flatten().collect();
    // A rule that always applies is only more leaves that are needed, and one that is always met is none.
    while let Some(position) =
        conflicts.iter().position(|conflict| conflict.any.iter().any(|leaf| needed.contains(leaf)))
    {
        needed.extend(conflicts.swap_remove(position).all);
    }
    conflicts.retain(|conflict| !conflict.all.iter().all(|leaf| needed.contains(leaf)));
    let on = |side: &Range<usize>| {
        sorted_set(needed.iter().copied().filter(|&leaf| side.contains(&region.leaves[leaf].position)))
    };
    Attachment {
        kind: join.kind.clone(),
        condition: join.condition.clone(),
        reads,
        left: on(&join.left),
        right: on(&join.right),
        conflicts,
    }
}

impl Detector<'_> {
    /// The rules that keep `upper` from moving beneath `lower` onto either of its inputs, where it must not.
    fn conflicts(&self, upper: &Written, lower: &Written) -> [Option<Conflict>; 2] {
        let (onto_left, onto_right) = if upper.left.contains(&lower.left.start) {
            (self.left_exchange(lower, upper, &lower.left), self.associate(lower, upper, &lower.right))
        } else if upper.right.contains(&lower.left.start) {
            (self.associate(upper, lower, &lower.left), self.right_exchange(upper, lower, &lower.right))
        } else {
            return [None, None];
        };
        let Some(made) = &self.region.leaves[self.numbers[lower.right.start]].attachment else { return [None, None] };
        let conflict = |side: &Range<usize>, other: &Leaves| Conflict {
            any: self.numbers[side.clone()].into(),
            all: other.clone(),
        };
        [
            (!onto_left).then(|| conflict(&lower.left, &made.right)),
            (!onto_right).then(|| conflict(&lower.right, &made.left)),
        ]
    }

    /// Whether `(e1 a e2) b e3 = e1 a (e2 b e3)`.
    fn associate(&self, a: &Written, b: &Written, e2: &Range<usize>) -> bool {
        match (&a.kind, &b.kind) {
            (JoinKind::Left | JoinKind::Full, JoinKind::Left) => self.rejects(b, e2),
            (JoinKind::Full, JoinKind::Full) => self.rejects(a, e2) && self.rejects(b, e2),
            _ => false,
        }
    }

    /// Whether `(e1 a e2) b e3 = (e1 b e3) a e2`.
    fn left_exchange(&self, a: &Written, b: &Written, e1: &Range<usize>) -> bool {
        match (&a.kind, &b.kind) {
            (JoinKind::Full, JoinKind::Full) => self.rejects(a, e1) && self.rejects(b, e1),
            (JoinKind::Left, JoinKind::Full) => self.rejects(a, e1),
            (JoinKind::Full, JoinKind::Left) => self.rejects(b, e1),
            (JoinKind::Full, _) | (_, JoinKind::Full) => false,
            _ => true,
        }
    }

    /// Whether `e1 a (e2 b e3) = e2 b (e1 a e3)`.
    fn right_exchange(&self, a: &Written, b: &Written, e3: &Range<usize>) -> bool {
        a.kind == JoinKind::Full && b.kind == JoinKind::Full && self.rejects(a, e3) && self.rejects(b, e3)
    }

    /// Whether a join matches no row in which these leaves are padded.
    fn rejects(&self, join: &Written, leaves: &Range<usize>) -> bool {
        let is_padded = |&column: &_| {
            self.region.leaf_of(column).is_some_and(|leaf| leaves.contains(&self.region.leaves[leaf].position))
        };
        simplify::rejects_padding(&join.condition, &join.condition.columns().iter().filter(is_padded).collect())
    }
}
