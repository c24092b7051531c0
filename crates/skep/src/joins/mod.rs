//! Join ordering: an enumerator that runs inside one rule.
//!
//! Commuting and associating joins in the e-graph takes seconds for 17 tables. So a tree of joins is flattened into a
//! [`Region`], a bit-set DP finds its cheapest order under the search's own estimates and costs, and only the winners
//! go back into the graph.

mod build;
mod costing;
mod exact;
mod greedy;
mod leaf_set;
mod region;

pub(crate) use costing::Orientations;
use costing::Pricer;
use fixedbitset::FixedBitSet;
pub(crate) use leaf_set::LeafSet;
pub(crate) use region::{Attachment, EqualColumns, Predicate, Region};
use skep_plan::Operator;

use crate::egraph::{Class, Graph, Node};
use crate::estimate::JoinSizes;

/// Below this many leaves, a greedy bound costs the DP more time than it saves.
const LEAVES_WORTH_BOUNDING: usize = 9;

/// One join of two disjoint sets of leaves. A plan is a list of these, in which a set is made before it is used; a set
/// that is made more than once gets alternatives.
struct Step {
    left: FixedBitSet,
    right: FixedBitSet,
}

/// The tops of the trees of joins that have not been ordered, innermost first.
pub(crate) fn unordered_regions(g: &Graph) -> Vec<Node> {
    let mut within_another = vec![false; g.index_bound()];
    let mut tops = Vec::new();
    for node in g.reachable().into_iter().flat_map(|class| g.members(class)) {
        if matches!(node.operator(), Operator::Join(_)) && !within_another[node.seniority()] && !g.is_ordered(node) {
            region::dissolved(g, node).iter().for_each(|inner| within_another[inner.seniority()] = true);
            tops.push(node.clone());
        }
    }
    tops.reverse();
    tops
}

/// Adds the best orders of the tree of joins at `top`, unless it has only one.
pub(crate) fn reorder(g: &mut Graph, top: &Node, orientations: Orientations) -> Option<Class> {
    region::dissolved(g, top).iter().chain([top]).for_each(|node| g.mark_ordered(node));
    let region = Region::of(g, top).filter(|region| region.leaves.len() > 2)?;
    let sizes = JoinSizes::new(g, &region);
    let mut fuel = g.query().fuel;
    let (algorithm, steps) = choose(g, &region, &sizes, orientations, &mut fuel);
    g.spend(g.query().fuel - fuel);
    tracing::debug!(target: "skep::joins", class = %g.canonical(top.class()), leaves = region.leaves.len(), algorithm, "ordered");
    build::build(g, &region, &sizes, &steps)
}

fn choose(
    g: &Graph,
    region: &Region,
    sizes: &JoinSizes,
    orientations: Orientations,
    fuel: &mut u64,
) -> (&'static str, Vec<Step>) {
    let greedy = (region.leaves.len() >= LEAVES_WORTH_BOUNDING).then(|| greedy::order(region, sizes));
    let pricer = Pricer::new(g, region, sizes, orientations);
    match pricer.and_then(|pricer| exact::order(&pricer, greedy.as_deref(), fuel)) {
        Some(steps) => ("exact", steps),
        None => ("greedy", greedy.unwrap_or_else(|| greedy::order(region, sizes))),
    }
}
