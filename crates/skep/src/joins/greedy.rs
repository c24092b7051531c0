//! A good order for a region of any size: always make the join with the fewest rows next.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use smallvec::SmallVec;

use super::leaf_set::set_of;
use super::{Region, Step};
use crate::estimate::{End, JoinSizes, agreement};

/// Among this many parts that share a column, every pair is weighed; among more, only pairs with the smallest.
const MAX_PARTS_PAIRED: usize = 8;

/// The leaves that are joined so far, in parts. A part is known by one of its leaves, and its figures are logarithms.
struct Parts<'a> {
    region: &'a Region,
    sizes: &'a JoinSizes,
    part_of: Vec<usize>,
    leaves: Vec<FixedBitSet>,
    rows: Vec<f64>,
    /// Whether a part still has a leaf to be padded or hidden, and so can take no inner join.
    waiting: Vec<bool>,
}

/// `None` if its choices leave no valid way to make some outer join.
pub(super) fn order(region: &Region, sizes: &JoinSizes) -> Option<Vec<Step>> {
    let count = region.leaves.len();
    let mut parts = Parts {
        part_of: (0..count).collect(),
        leaves: (0..count).map(|leaf| set_of([leaf], count)).collect(),
        rows: (0..count).map(|leaf| sizes.log_rows(leaf)).collect(),
        waiting: region.leaves.iter().map(|leaf| !leaf.settled_by.is_empty()).collect(),
        region,
        sizes,
    };
    let mut selectivities = HashMap::new();
    let steps: Vec<Step> = std::iter::from_fn(|| {
        parts.find_joins(&mut selectivities);
        let rows =
            |(&(a, b), selectivity): (&(usize, usize), &f64)| (parts.rows[a] + parts.rows[b] + selectivity, a, b);
        let smallest =
            selectivities.iter().map(rows).min_by(|x, y| x.0.total_cmp(&y.0).then((x.1, x.2).cmp(&(y.1, y.2))));
        let (rows, a, b) = smallest.or_else(|| parts.smallest_product())?;
        Some(parts.join(a, b, rows))
    })
    .collect();
    (steps.len() + 1 == count).then_some(steps)
}

impl Parts<'_> {
    /// Finds each pair of parts that something joins, with its selectivity.
    fn find_joins(&self, joins: &mut HashMap<(usize, usize), f64>) {
        joins.clear();
        let mut add =
            |a: usize, b: usize, selectivity: f64| *joins.entry((a.min(b), a.max(b))).or_default() += selectivity;
        for ends in self.sizes.edges() {
            // A part takes part in an edge by its end with the smallest domain.
            let part = |end: &End| self.part_of[end.leaf];
            let mut ends: SmallVec<[&End; 4]> = ends.iter().collect();
            ends.sort_by(|a, b| {
                self.rows[part(a)]
                    .total_cmp(&self.rows[part(b)])
                    .then(part(a).cmp(&part(b)))
                    .then(a.domain.total_cmp(&b.domain))
            });
            ends.retain(|end| !self.waiting[part(end)]);
            ends.dedup_by_key(|end| part(end));
            let firsts = if ends.len() > MAX_PARTS_PAIRED { 1 } else { ends.len() };
            for (position, &a) in ends.iter().enumerate().take(firsts) {
                ends[position + 1..].iter().for_each(|&b| add(part(a), part(b), agreement([a, b].into_iter())));
            }
        }
        for (number, predicate) in self.region.predicates.iter().enumerate() {
            if let [a, b] = self.parts_of(&predicate.leaves)[..]
                && !self.waiting[a]
                && !self.waiting[b]
            {
                add(a, b, self.sizes.predicate(number));
            }
        }
        for (leaf, join) in self.region.attachments() {
            let (left, right) = (self.part_of[join.left[0]], self.part_of[leaf]);
            if left != right && self.region.link(&self.leaves[left], &self.leaves[right]).is_some() {
                add(left, right, self.sizes.attached_factor(leaf) - self.sizes.log_rows(leaf));
            }
        }
    }

    fn parts_of(&self, leaves: &[usize]) -> SmallVec<[usize; 4]> {
        let mut parts: SmallVec<[usize; 4]> = leaves.iter().map(|&leaf| self.part_of[leaf]).collect();
        parts.sort_unstable();
        parts.dedup();
        parts
    }

    /// The cross product of the two smallest parts, if there are two.
    fn smallest_product(&self) -> Option<(f64, usize, usize)> {
        let mut parts: Vec<usize> =
            (0..self.part_of.len()).filter(|&leaf| self.part_of[leaf] == leaf && !self.waiting[leaf]).collect();
        parts.sort_by(|&a, &b| self.rows[a].total_cmp(&self.rows[b]));
        let [a, b, ..] = parts[..] else { return None };
        Some((self.rows[a] + self.rows[b], a, b))
    }

    fn join(&mut self, a: usize, b: usize, rows: f64) -> Step {
        let step = Step { left: self.leaves[a].clone(), right: std::mem::take(&mut self.leaves[b]) };
        step.right.ones().for_each(|leaf| self.part_of[leaf] = a);
        self.leaves[a].union_with(&step.right);
        (self.rows[a], self.waiting[a]) = (rows.max(0.0), !self.region.is_settled(&self.leaves[a]));
        step
    }
}
