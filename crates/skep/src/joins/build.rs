//! Adds an order of a region to the e-graph. A set's columns depend on the set alone, so its orders share a class.

use fixedbitset::FixedBitSet;
use hashbrown::HashMap;
use skep_plan::{ColumnId, ColumnSet, Expr, JoinKind};
use smallvec::SmallVec;

use super::{EqualColumns, LeafSet, Region, Step};
use crate::egraph::{Class, Graph};
use crate::estimate::JoinSizes;

/// Adds each step, and gives the class of the whole region.
pub(super) fn build(g: &mut Graph, region: &Region, sizes: &JoinSizes, steps: &[Step]) -> Option<Class> {
    let mut classes = HashMap::<FixedBitSet, Class>::new();
    let mut last = None;
    for Step { left, right } in steps {
        let halves = if goes_left(region, left, right) { [left, right] } else { [right, left] };
        let class_of = |set: &FixedBitSet| {
            set.single().map(|leaf| region.leaves[leaf].class).or_else(|| classes.get(set).copied())
        };
        let (inputs, set) = ([class_of(halves[0])?, class_of(halves[1])?], left | right);
        let joined = join(g, region, halves, &set, inputs);
        g.record_estimate(joined, sizes.estimate(g, region, &set, g.columns(joined)));
        let class = *classes.entry(set).or_insert(joined);
        g.equate(class, joined);
        last = Some(class);
    }
    last
}

/// Whether `a` is the left input of its join with `b`: an attached leaf is on the right, and the rest are as written.
pub(super) fn goes_left<S: LeafSet>(region: &Region, a: &S, b: &S) -> bool {
    let place =
        |set: &S| (region.attachment(set).is_some(), set.leaves().map(|leaf| region.leaves[leaf].position).min());
    place(a) < place(b)
}

fn join(g: &mut Graph, region: &Region, halves: [&FixedBitSet; 2], set: &FixedBitSet, inputs: [Class; 2]) -> Class {
    let is_applied_in = |half: &FixedBitSet, leaves: &[usize]| half.has_all(leaves) && half.single().is_none();
    let due = region
        .predicates
        .iter()
        .filter(|p| set.has_all(&p.leaves) && !halves.iter().any(|half| is_applied_in(half, &p.leaves)));
    let due = due.map(|predicate| predicate.expr.clone());
    let wanted = wanted_columns(region, set);
    let Some(attachment) = region.attachment(halves[1]) else {
        let equalities = region.equal_columns.iter().flat_map(|members| equalities(region, members, halves));
        let condition = Expr::and(equalities.map(|(a, b)| g.column(a).equals(g.column(b))).chain(due));
        return g.join(JoinKind::Inner, condition, &wanted, inputs);
    };
    // What reads an attached leaf must see its padding, so it comes after the join.
    let after = Expr::and(due);
    let joined = g.join(attachment.kind.clone(), attachment.condition.clone(), &(&wanted | after.columns()), inputs);
    let filtered = g.filter([after], joined);
    g.keep(&(&wanted & g.columns(filtered)), filtered)
}

/// The columns that are read outside a set, along with others that the set does not have.
fn wanted_columns(region: &Region, set: &FixedBitSet) -> ColumnSet {
    let mut wanted = region.output.clone();
    for members in region.equal_columns.iter().filter(|members| members.iter().any(|&(leaf, _)| !set.has(leaf))) {
        wanted.extend(stand_ins(region, members, set));
    }
    for predicate in region.predicates.iter().filter(|predicate| !set.has_all(&predicate.leaves)) {
        wanted |= predicate.expr.columns();
    }
    let outside = region.leaves.iter().enumerate().filter(|(leaf, _)| !set.has(*leaf));
    outside.filter_map(|(_, leaf)| leaf.attachment.as_ref()).for_each(|attachment| wanted |= &attachment.reads);
    wanted
}

/// The columns that stand for a set's part of some equal columns: one, once a join has equated them, and until then all.
fn stand_ins(region: &Region, members: &EqualColumns, set: &FixedBitSet) -> SmallVec<[ColumnId; 2]> {
    let inside = members.iter().filter(|(leaf, _)| set.has(*leaf));
    let first = inside.clone().next().map(|(leaf, _)| leaf);
    let columns = inside.clone().map(|&(_, column)| column);
    if inside.clone().all(|(leaf, _)| Some(leaf) == first) {
        return columns.collect();
    }
    columns.min_by_key(|&column| (!region.output.contains(column), column)).into_iter().collect()
}

/// The pairs that a join of two sets equates, for all of some equal columns in it to be equal.
fn equalities(
    region: &Region,
    members: &EqualColumns,
    halves: [&FixedBitSet; 2],
) -> SmallVec<[(ColumnId, ColumnId); 2]> {
    if !halves.iter().all(|half| members.iter().any(|&(leaf, _)| half.has(leaf))) {
        return SmallVec::new();
    }
    let [left, right] = halves.map(|half| stand_ins(region, members, half));
    right.iter().map(|&column| (left[0], column)).chain(left[1..].iter().map(|&column| (column, right[0]))).collect()
}
