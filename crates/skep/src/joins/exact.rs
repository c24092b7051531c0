//! The cheapest bushy order without needless cross products, by dynamic programming over connected sets.
//!
//! The enumeration is DPccp (Moerkotte and Neumann, 2006): it meets each pair of a connected set and a connected
//! complement once, and only after every way of making either.

use hashbrown::HashMap;

use super::costing::{Joined, Operand, Pricer};
use super::{LeafSet, Step};
use crate::cost::ROUNDING;

/// The sets that the enumeration may visit before it gives up. 17 densely joined tables take a third of this.
const MAX_VISITS: u64 = 1_000_000;

/// So many visits take about as long as one try of a rule.
const VISITS_PER_FUEL: u64 = 64;

/// A leaf with more neighbours than this is in too many connected sets for the enumeration to be worth starting.
const MAX_NEIGHBOURS: u32 = 17;

/// Which splits the caller wants.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Kept {
    /// Those of the best plan.
    Best,
    /// Every valid one.
    EverySplit,
}

#[derive(Clone, Copy)]
struct Best {
    operand: Operand,
    cost: f64,
    /// One half of the best split; zero for a leaf.
    half: u64,
}

struct Table<'a> {
    pricer: &'a Pricer<'a>,
    best: HashMap<u64, Best>,
    /// The cost of a known plan. A set that costs more is no part of the best one.
    bound: f64,
    visits_left: u64,
    /// Every valid split, if they are all wanted.
    splits: Option<Vec<(u64, u64)>>,
}

/// The budget of visits is spent.
struct TooLarge;

/// Splits, each after those of its halves, unless the region is too large or the `fuel` runs out.
/// A plan that is `known` prunes the enumeration.
pub(super) fn splits(
    pricer: &Pricer<'_>,
    known: Option<&[Step]>,
    kept: Kept,
    fuel: &mut u64,
) -> Option<Vec<(u64, u64)>> {
    if pricer.neighbours.iter().any(|neighbours| neighbours.count_ones() > MAX_NEIGHBOURS) {
        return None;
    }
    let allowed = MAX_VISITS.min(fuel.saturating_mul(VISITS_PER_FUEL));
    let count = pricer.region.leaves.len();
    let leaf = |leaf: usize| (1 << leaf, Best { operand: pricer.operand(1 << leaf), cost: 0.0, half: 0 });
    let mut table = Table {
        best: (0..count).map(leaf).collect(),
        bound: known.map_or(f64::MAX, |steps| cost_of(pricer, steps) * ROUNDING),
        visits_left: allowed,
        splits: (kept == Kept::EverySplit).then(Vec::new),
        pricer,
    };
    let outcome = (0..count).rev().map(|leaf| 1u64 << leaf).try_for_each(|first| {
        table.join_with_complements(first)?;
        table.grow(first, first | (first - 1), &mut Table::join_with_complements)
    });
    *fuel -= (allowed - table.visits_left) / VISITS_PER_FUEL;
    outcome.ok()?;
    let all = (1 << count) - 1;
    table.best.get(&all).filter(|best| best.half != 0)?;
    let mut splits = table.splits.take().unwrap_or_else(|| table.best_splits(all));
    splits.sort_by_key(|(left, right)| (left | right).count_ones());
    Some(splits)
}

fn cost_of(pricer: &Pricer<'_>, steps: &[Step]) -> f64 {
    let mask = |set: &fixedbitset::FixedBitSet| set.ones().fold(0u64, |mask, leaf| mask | 1 << leaf);
    let cost = |(left, right): (u64, u64)| {
        let [a, b, output] = [left, right, left | right].map(|set| pricer.operand(set));
        pricer.region.link(&left, &right).map_or(f64::MAX, |link| pricer.join(link, &a, &b, output.size).cost)
    };
    steps.iter().map(|step| cost((mask(&step.left), mask(&step.right)))).sum()
}

/// The non-empty subsets of a set, each after its own subsets.
fn subsets(set: u64) -> impl Iterator<Item = u64> {
    let next = move |subset: &u64| Some(subset.wrapping_sub(set) & set).filter(|&next| next != 0);
    std::iter::successors(next(&0), next)
}

impl Table<'_> {
    /// Visits each connected set that extends `set` with leaves that are not `excluded`.
    fn grow(
        &mut self,
        set: u64,
        excluded: u64,
        visit: &mut impl FnMut(&mut Self, u64) -> Result<(), TooLarge>,
    ) -> Result<(), TooLarge> {
        let next = self.pricer.neighbours_of(set) & !excluded;
        for more in subsets(next) {
            self.visits_left = self.visits_left.checked_sub(1).ok_or(TooLarge)?;
            visit(self, set | more)?;
        }
        for more in subsets(next) {
            if self.pricer.neighbours_of(more) & !(excluded | next) != 0 {
                self.grow(set | more, excluded | next, visit)?;
            }
        }
        Ok(())
    }

    /// Joins a set with each connected set next to it whose leaves all come after its first.
    fn join_with_complements(&mut self, set: u64) -> Result<(), TooLarge> {
        let Some(&left) = self.best.get(&set).filter(|best| best.cost <= self.bound) else { return Ok(()) };
        let excluded = set | (set ^ (set - 1));
        let next = self.pricer.neighbours_of(set) & !excluded;
        for first in next.leaves().map(|leaf| 1u64 << leaf) {
            self.join(&left, first);
            self.grow(first, excluded | next & (first | (first - 1)), &mut |table, right| {
                table.join(&left, right);
                Ok(())
            })?;
        }
        Ok(())
    }

    #[inline]
    fn join(&mut self, left: &Best, right: u64) {
        let Some(&right) = self.best.get(&right) else { return };
        let (pricer, halves, inputs) = (self.pricer, (left.operand.set, right.operand.set), left.cost + right.cost);
        if inputs > self.bound {
            return;
        }
        let Some(link) = pricer.region.link(&halves.0, &halves.1) else { return };
        self.splits.iter_mut().for_each(|splits| splits.push(halves));
        let set = halves.0 | halves.1;
        let best =
            self.best.entry(set).or_insert_with(|| Best { operand: pricer.operand(set), cost: f64::INFINITY, half: 0 });
        if inputs < best.cost {
            let Joined { cost, hashed } = pricer.join(link, &left.operand, &right.operand, best.operand.size);
            if inputs + cost < best.cost {
                (best.cost, best.half, best.operand.hashed) = (inputs + cost, halves.0, hashed);
            }
        }
    }

    fn best_splits(&self, all: u64) -> Vec<(u64, u64)> {
        let (mut splits, mut pending) = (Vec::new(), vec![all]);
        while let Some(set) = pending.pop() {
            if let Some(&Best { half: half @ 1.., .. }) = self.best.get(&set) {
                splits.push((half, set ^ half));
                pending.extend([half, set ^ half]);
            }
        }
        splits
    }
}
