//! The size of joins. Within a region it is a function of the set of leaves alone, so every order agrees on it.

use std::rc::Rc;

use hashbrown::HashMap;
use libm::{exp2, log2};
use skep_plan::{ColumnId, ColumnSet, DataType, JoinKind};
use smallvec::SmallVec;

use super::matches::Matches;
use super::observed::{Observed, Relations};
use super::selectivity::selectivity;
use super::{ColumnEstimate, Estimate};
use crate::egraph::Graph;
use crate::joins::{EqualColumns, LeafSet, Predicate, Region};

/// No join is expected to have more than two to this power of rows.
const MAX_LOG_ROWS: f64 = 480.0;

/// Estimates any set of a region's leaves. Its figures are logarithms, so that a thousand factors do not overflow.
pub(crate) struct JoinSizes {
    leaves: Vec<Rc<Estimate>>,
    effects: Vec<Effect>,
    /// For each set of equal columns, one end for each leaf in it.
    edges: Vec<SmallVec<[End; 2]>>,
    /// For each leaf, the earlier leaves that it joins on several columns, best first, each with the factor by which
    /// taking those columns for independent would fall short.
    composites: Vec<SmallVec<[(usize, f64); 1]>>,
    /// The selectivity of each of the region's other predicates.
    predicates: Vec<f64>,
}

/// What one leaf does to a join.
#[derive(Clone, Copy)]
struct Effect {
    rows: f64,
    /// What its attachment, once made, multiplies the rows by in place of that.
    attached: f64,
    /// The share of rows that its attachment pads; not a logarithm.
    padding: f64,
}

/// One leaf's column in a set of equal columns.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub(crate) leaf: usize,
    column: ColumnId,
    distinct: f64,
    pub(crate) domain: f64,
    not_null: f64,
}

impl JoinSizes {
    pub(crate) fn new(g: &Graph, region: &Region) -> JoinSizes {
        let leaves: Vec<_> = region.leaves.iter().map(|leaf| g.estimate(leaf.class)).collect();
        let own = |column| leaves[region.leaf_of(column)?].column(column);
        let effect = |leaf: usize| {
            let rows = log2(leaves[leaf].rows.max(1e-9));
            let Some(join) = &region.leaves[leaf].attachment else {
                return Effect { rows, attached: rows, padding: 0.0 };
            };
            let matches = Matches::new(&join.condition, &leaves[leaf], &own);
            let mut for_each = matches.rows_for_each(&join.kind);
            if join.kind == JoinKind::Full {
                for_each = for_each.max(leaves[leaf].rows / leaves[join.left[0]].rows.max(1.0));
            }
            Effect { rows, attached: log2(for_each.max(1e-9)), padding: matches.padding(&join.kind) }
        };
        let effects: Vec<_> = (0..leaves.len()).map(effect).collect();
        let share = |predicate: &Predicate| {
            let padded = |id| {
                let mut column = own(id)?.clone();
                column.pad(effects[region.leaf_of(id)?].padding);
                Some((id, column))
            };
            let read = Estimate::new(1.0, predicate.expr.columns().iter().filter_map(padded));
            log2(selectivity(&predicate.expr, &|column| read.column(column)).max(1e-30))
        };
        let end = |&(leaf, column): &(usize, ColumnId)| {
            let estimate = leaves[leaf].column(column)?;
            let not_null = log2((1.0 - estimate.nulls).max(1e-6));
            Some(End {
                leaf,
                column,
                distinct: log2(estimate.known_distinct()),
                domain: log2(estimate.domain),
                not_null,
            })
        };
        let ends =
            |members: &EqualColumns| members.chunk_by(|a, b| a.0 == b.0).filter_map(|own| end(&own[0])).collect();
        let mut sizes = JoinSizes {
            edges: region.equal_columns.iter().map(ends).collect(),
            predicates: region.predicates.iter().map(share).collect(),
            effects,
            composites: Vec::new(),
            leaves,
        };
        sizes.composites = sizes.find_composites(g, region);
        sizes
    }

    fn find_composites(&self, g: &Graph, region: &Region) -> Vec<SmallVec<[(usize, f64); 1]>> {
        let mut edges_of = vec![SmallVec::<[(usize, ColumnId); 4]>::new(); self.leaves.len()];
        for (edge, ends) in self.edges.iter().enumerate() {
            ends.iter().for_each(|end| edges_of[end.leaf].push((edge, end.column)));
        }
        let partners = |leaf: usize| {
            let mut shared = HashMap::<usize, SmallVec<[[ColumnId; 2]; 2]>>::new();
            for &(edge, column) in edges_of[leaf].iter().filter(|_| edges_of[leaf].len() > 1) {
                for other in self.edges[edge].iter().filter(|other| other.leaf < leaf && edges_of[other.leaf].len() > 1)
                {
                    shared.entry(other.leaf).or_default().push([column, other.column]);
                }
            }
            let mut shared: Vec<_> = shared.into_iter().filter(|(_, pairs)| pairs.len() > 1).collect();
            shared.sort_unstable_by_key(|(other, pairs)| (std::cmp::Reverse(pairs.len()), *other));
            shared.iter().map(|(other, pairs)| (*other, self.correlation(g, region, [leaf, *other], pairs))).collect()
        };
        (0..self.leaves.len()).map(partners).collect()
    }

    /// By how much a join on several pairs of columns exceeds its estimate under independence.
    ///
    /// The columns have no more combinations than their relation has rows. If they are a key of one side alone, that
    /// side has every combination.
    fn correlation(&self, g: &Graph, region: &Region, leaves: [usize; 2], pairs: &[[ColumnId; 2]]) -> f64 {
        let origins = |side: usize| {
            pairs.iter().filter_map(move |pair| Some(self.leaves[leaves[side]].column(pair[side])?.origin))
        };
        let combinations = |side: usize| {
            let rows = origins(side).map(|origin| origin.rows).fold(1.0, f64::max);
            origins(side).map(|origin| log2(origin.distinct)).sum::<f64>().min(log2(rows))
        };
        let is_key = |side: usize| {
            let columns: ColumnSet = pairs.iter().map(|pair| pair[side]).collect();
            g.facts(region.leaves[leaves[side]].class).has_key_within(&columns, &columns)
        };
        let together = match (is_key(0), is_key(1)) {
            (true, false) => combinations(0),
            (false, true) => combinations(1),
            _ => combinations(0).max(combinations(1)),
        };
        let singly = origins(0).zip(origins(1)).map(|(a, b)| log2(a.distinct.max(b.distinct)));
        let independent: f64 = singly.clone().sum();
        // The columns together have at least as many values as any one of them.
        independent - singly.fold(together, f64::max)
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
        self.predicates[predicate]
    }

    pub(crate) fn edges(&self) -> impl Iterator<Item = &[End]> {
        self.edges.iter().map(|ends| &ends[..])
    }

    pub(crate) fn leaf(&self, leaf: usize) -> &Estimate {
        &self.leaves[leaf]
    }

    /// The rows of the join of some leaves, under every predicate among them.
    pub(crate) fn rows(&self, g: &Graph, region: &Region, set: &impl LeafSet) -> f64 {
        if let Some(rows) = self.observed(&g.query().estimator.observed, set) {
            return rows.max(1.0);
        }
        let correlation =
            |leaf: usize| self.composites[leaf].iter().find(|(other, _)| set.has(*other)).map_or(0.0, |(_, by)| *by);
        let factor = |leaf: usize| match &region.leaves[leaf].attachment {
            Some(join) if join.is_within(set) => self.effects[leaf].attached,
            _ => self.effects[leaf].rows + correlation(leaf),
        };
        let leaves: f64 = set.leaves().map(factor).sum();
        let edges: f64 = self.edges.iter().map(|ends| agreement(ends.iter().filter(|end| set.has(end.leaf)))).sum();
        let applied =
            region.predicates.iter().zip(&self.predicates).filter(|(predicate, _)| set.has_all(&predicate.leaves));
        exp2((leaves + edges + applied.map(|(_, selectivity)| selectivity).sum::<f64>()).clamp(0.0, MAX_LOG_ROWS))
    }

    fn relations(&self, set: &impl LeafSet) -> Option<Relations> {
        set.leaves().try_fold(0, |all, leaf| Some(all | self.leaves[leaf].relations?))
    }

    fn observed(&self, observed: &Observed, set: &impl LeafSet) -> Option<f64> {
        observed.rows_of(self.relations(set))
    }

    /// The estimate of that join, with these of its columns.
    pub(crate) fn estimate(&self, g: &Graph, region: &Region, set: &impl LeafSet, columns: &ColumnSet) -> Estimate {
        let rows = self.rows(g, region, set);
        let column = |id: ColumnId| {
            let leaf = region.leaf_of(id).map(|leaf| &self.leaves[leaf]);
            let Some((leaf, column)) = leaf.and_then(|leaf| Some((leaf, leaf.column(id)?))) else {
                return (id, ColumnEstimate::with_distinct(2.0, &DataType::Boolean));
            };
            let mut column = column.clone();
            column.thin(leaf.rows, rows / leaf.rows.max(1.0));
            let is_padded =
                |&leaf: &usize| region.leaves[leaf].attachment.as_ref().is_some_and(|join| join.is_within(set));
            column.pad(region.leaf_of(id).filter(is_padded).map_or(0.0, |leaf| self.effects[leaf].padding));
            let equals =
                region.edge_of(id).into_iter().flat_map(|edge| &self.edges[edge]).filter(|end| set.has(end.leaf));
            for other in
                equals.filter(|end| end.column != id).filter_map(|end| self.leaves[end.leaf].column(end.column))
            {
                (column.distinct, column.domain) =
                    (column.distinct.min(other.distinct), column.domain.min(other.domain));
                column.nulls = 0.0;
            }
            (id, column)
        };
        Estimate { relations: self.relations(set), ..Estimate::new(rows, columns.iter().map(column)) }
    }
}

/// The logarithm of the chance that columns all agree.
///
/// Each holds a random part of the smallest domain, unless it has more values than that: then it holds all of it.
pub(crate) fn agreement<'a>(ends: impl Iterator<Item = &'a End> + Clone) -> f64 {
    let (count, domain) = ends.clone().fold((0, f64::MAX), |(count, least), end| (count + 1, end.domain.min(least)));
    if count < 2 { 0.0 } else { domain + ends.map(|end| end.not_null - end.distinct.max(domain)).sum::<f64>() }
}
