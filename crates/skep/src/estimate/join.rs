//! The size of joins. Within a region it is a function of the set of leaves alone, so every order agrees on it.

use std::rc::Rc;

use libm::{exp2, log2};
use skep_plan::{ColumnId, ColumnSet, DataType, Evidence, JoinKind};

use super::edges::{Edges, End};
use super::matches::Matches;
use super::observed::{Observed, Relations};
use super::selectivity::Conjunction;
use super::{ColumnEstimate, Estimate, NEAR_ZERO};
use crate::egraph::Graph;
use crate::joins::{LeafSet, Predicate, Region, set_of};

/// No join is expected to have more than two to this power of rows.
const MAX_LOG_ROWS: f64 = 480.0;

/// In a larger region, following each leaf's look-ups for each of its sets would take cubic time.
const MAX_LEAVES_TRACED: usize = 32;

/// An empty leaf multiplies a join's rows by this, since zero has no logarithm.
const LEAST_FACTOR: f64 = 1e-9;

/// A column with so many distinct values for each row is taken for a key that others look up.
const NEARLY_UNIQUE: f64 = 0.95;

/// Estimates any set of a region's leaves. Its figures are logarithms, so that a thousand factors do not overflow.
pub(crate) struct JoinSizes {
    leaves: Vec<Rc<Estimate>>,
    effects: Vec<Effect>,
    edges: Edges,
    /// For each of the region's other predicates.
    predicates: Vec<Selectivity>,
    /// All that the estimate of the whole region rests on.
    beneath: Evidence,
}

#[derive(Clone, Copy)]
struct Selectivity {
    share: f64,
    evidence: Evidence,
    /// A leaf whose own filter it only repeats, on equal columns.
    repeats: Option<usize>,
}

/// What one leaf does to a join.
#[derive(Clone, Copy)]
struct Effect {
    rows: f64,
    /// What its attachment, once made, multiplies the rows by in place of that.
    attached: f64,
    /// The share of rows that its attachment pads; not a logarithm.
    padding: f64,
    evidence: Evidence,
}

impl JoinSizes {
    pub(crate) fn new(g: &Graph, region: &Region) -> JoinSizes {
        let leaves: Vec<_> = region.leaves.iter().map(|leaf| g.estimate(leaf.class)).collect();
        let own = |column| leaves[region.leaf_of(column)?].column(column);
        let effect = |leaf: usize| {
            let rows = log2(leaves[leaf].rows.max(LEAST_FACTOR));
            let Some(join) = &region.leaves[leaf].attachment else {
                return Effect { rows, attached: rows, padding: 0.0, evidence: Evidence::empty() };
            };
            let matches = Matches::new(&join.condition, &leaves[leaf], &own);
            let mut for_each = matches.rows_for_each(&join.kind);
            if join.kind == JoinKind::Full {
                for_each = for_each.max(leaves[leaf].rows / leaves[join.left[0]].rows.max(1.0));
            }
            let (attached, padding) = (log2(for_each.max(LEAST_FACTOR)), matches.padding(&join.kind));
            Effect { rows, attached, padding, evidence: matches.evidence }
        };
        let effects: Vec<_> = (0..leaves.len()).map(effect).collect();
        let share = |predicate: &Predicate| {
            let padded = |id| {
                let mut column = own(id)?.clone();
                column.pad(effects[region.leaf_of(id)?].padding);
                Some((id, column))
            };
            let read = Estimate::new(1.0, predicate.expr.columns().iter().filter_map(padded));
            let Conjunction { share, evidence, .. } = Conjunction::of(&predicate.expr, &|column| read.column(column));
            Selectivity {
                share: log2(share.max(NEAR_ZERO)),
                evidence,
                repeats: region.leaf_implying(g, &predicate.expr),
            }
        };
        let predicates = region.predicates.iter().map(share).collect();
        let beneath = leaves.iter().map(|leaf| leaf.all_evidence()).collect();
        let mut sizes = JoinSizes { edges: Edges::new(g, region, &leaves), predicates, effects, leaves, beneath };
        sizes.beneath |= sizes.evidence(g, region, &set_of(0..region.leaves.len(), region.leaves.len()));
        sizes
    }

    /// The doubt of a join's size. It is the same throughout the region, so that it weighs joins against tables, whose
    /// sizes are known, and not one join against another.
    pub(crate) fn doubt(&self, g: &Graph, set: &impl LeafSet) -> f64 {
        doubt_of_join(self.observed(&g.query().estimator.observed, set).map_or(self.beneath, |_| Evidence::OBSERVED))
    }

    /// The logarithm of a leaf's rows.
    pub(crate) fn log_rows(&self, leaf: usize) -> f64 {
        self.effects[leaf].rows
    }

    /// The logarithm of what a leaf's attachment multiplies the rows of its left side by.
    pub(crate) fn attached_factor(&self, leaf: usize) -> f64 {
        self.effects[leaf].attached
    }

    /// The logarithm of the selectivity of one of the region's predicates.
    pub(crate) fn predicate(&self, predicate: usize) -> f64 {
        self.predicates[predicate].share
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = &[End]> {
        self.edges.all_ends()
    }

    pub(crate) fn leaf(&self, leaf: usize) -> &Estimate {
        &self.leaves[leaf]
    }

    /// The rows of the join of some leaves, under every predicate among them.
    pub(crate) fn rows(&self, g: &Graph, region: &Region, set: &impl LeafSet) -> f64 {
        if let Some(rows) = self.observed(&g.query().estimator.observed, set) {
            return rows.max(1.0);
        }
        let factor = |leaf: usize| match &region.leaves[leaf].attachment {
            Some(join) if join.is_within(set) => self.effects[leaf].attached,
            _ => self.effects[leaf].rows,
        };
        let leaves: f64 = set.leaves().map(factor).sum();
        let predicates: f64 = self.applied(region, set).map(|predicate| predicate.share).sum();
        exp2((leaves + self.edges.agreement(set) + predicates).clamp(0.0, MAX_LOG_ROWS))
    }

    fn applied(&self, region: &Region, set: &impl LeafSet) -> impl Iterator<Item = Selectivity> {
        let all = region.predicates.iter().zip(&self.predicates);
        let due = all.filter(|(predicate, _)| set.has_all(&predicate.leaves)).map(|(_, selectivity)| *selectivity);
        due.filter(|selectivity| selectivity.repeats.is_none_or(|leaf| !set.has(leaf)))
    }

    fn evidence(&self, g: &Graph, region: &Region, set: &impl LeafSet) -> Evidence {
        if self.observed(&g.query().estimator.observed, set).is_some() {
            return Evidence::OBSERVED;
        }
        let attached = set.leaves().map(|leaf| self.effects[leaf].evidence);
        self.edges.evidence(set)
            | attached.chain(self.applied(region, set).map(|predicate| predicate.evidence)).collect()
    }

    fn relations(&self, set: &impl LeafSet) -> Option<Relations> {
        set.leaves().try_fold(0, |all, leaf| Some(all | self.leaves[leaf].relations?))
    }

    fn observed(&self, observed: &Observed, set: &impl LeafSet) -> Option<f64> {
        observed.rows_of(self.relations(set))
    }

    /// The rows of one leaf that are left in a join, which may repeat them.
    ///
    /// A row is lost if it finds nothing where it looks a key up, and so on from there, or if another leaf lacks its value.
    fn rows_kept(&self, g: &Graph, region: &Region, set: &impl LeafSet, leaf: usize) -> f64 {
        let distinct = |end: &End| self.leaves[end.leaf].column(end.column).map_or(1.0, |column| column.distinct);
        let partners = |leaf: usize| {
            let edges = self.edges().filter_map(move |ends| Some((ends.iter().find(|end| end.leaf == leaf)?, ends)));
            edges.flat_map(|(own, ends)| ends.iter().map(move |other| (own, other))).filter(|(_, it)| set.has(it.leaf))
        };
        let is_key = |end: &End| distinct(end) >= self.leaves[end.leaf].rows * NEARLY_UNIQUE;
        let (mut looked_up, mut pending) = (set_of([leaf], self.leaves.len()), vec![leaf]);
        while let Some(next) = pending.pop().filter(|_| self.leaves.len() <= MAX_LEAVES_TRACED) {
            pending
                .extend(partners(next).filter(|(_, it)| is_key(it) && !looked_up.put(it.leaf)).map(|(_, it)| it.leaf));
        }
        let rows = self.leaves[leaf].rows;
        let found = if looked_up.single().is_some() { rows } else { self.rows(g, region, &looked_up) };
        let is_evidence = |end: &End| self.leaves[end.leaf].column(end.column).is_some_and(|column| !column.is_guess);
        let present = partners(leaf).filter(|(_, it)| is_evidence(it)).map(|(own, it)| distinct(it) / distinct(own));
        found.min(rows * present.fold(1.0, f64::min))
    }

    /// The estimate of that join, with these of its columns.
    pub(crate) fn estimate(&self, g: &Graph, region: &Region, set: &impl LeafSet, columns: &ColumnSet) -> Estimate {
        let rows = self.rows(g, region, set);
        // Columns are in order of id, which keeps those of a leaf together.
        let mut last = None;
        let column = |id: ColumnId| {
            let found = region.leaf_of(id).and_then(|leaf| Some((leaf, self.leaves[leaf].column(id)?)));
            let Some((leaf, column)) = found else {
                return (id, ColumnEstimate::with_distinct(2.0, &DataType::Boolean));
            };
            last.take_if(|(other, _)| *other != leaf);
            let (_, kept) = *last.get_or_insert_with(|| (leaf, self.rows_kept(g, region, set, leaf).min(rows)));
            let (mut column, before) = (column.clone(), self.leaves[leaf].rows);
            column.thin(before, kept / before.max(1.0));
            if region.leaves[leaf].attachment.as_ref().is_some_and(|join| join.is_within(set)) {
                column.pad(self.effects[leaf].padding);
            }
            let equals =
                region.edge_of(id).into_iter().flat_map(|edge| self.edges.ends(edge)).filter(|end| set.has(end.leaf));
            for other in
                equals.filter(|end| end.column != id).filter_map(|end| self.leaves[end.leaf].column(end.column))
            {
                (column.distinct, column.domain) =
                    (column.distinct.min(other.distinct), column.domain.min(other.domain));
                column.nulls = 0.0;
                column.forget_frequencies();
            }
            (id, column)
        };
        let (relations, evidence) = (self.relations(set), self.evidence(g, region, set));
        let (beneath, doubt) = (self.beneath, self.doubt(g, set));
        Estimate { relations, evidence, beneath, doubt, ..Estimate::new(rows, columns.iter().map(column)) }
    }
}

/// The factor on a join's rows that a plan allows for, by all that their estimate rests on.
pub(super) fn doubt_of_join(evidence: Evidence) -> f64 {
    match evidence {
        Evidence::OBSERVED => 1.0,
        _ if evidence.contains(Evidence::SAMPLE) => 1.1,
        _ if evidence.contains(Evidence::GUESS) => 16.0,
        _ => 2.0,
    }
}
