//! The size of joins. Within a region it is a function of the set of leaves alone, so every order agrees on it.

use std::rc::Rc;

use hashbrown::HashMap;
use libm::{exp2, log2};
use skep_plan::{ColumnId, ColumnSet, Comparison, DataType, Expr, Join, JoinKind, ScalarOp, Side};
use smallvec::SmallVec;

use super::column::Lookup;
use super::observed::{Observed, Relations};
use super::selectivity::selectivity;
use super::{ColumnEstimate, Estimate};
use crate::egraph::Graph;
use crate::joins::{EqualColumns, LeafSet, Region};

/// The least share of rows that an anti join is expected to keep. Taking it for empty would hide bad plans above it.
const LEAST_UNMATCHED: f64 = 0.1;

/// Estimates any set of a region's leaves. Its figures are logarithms, so that a thousand factors do not overflow.
pub(crate) struct JoinSizes {
    leaves: Vec<Rc<Estimate>>,
    /// What each leaf multiplies a join's rows by.
    factors: Vec<f64>,
    /// For each set of equal columns, one end for each leaf in it.
    edges: Vec<SmallVec<[End; 2]>>,
    /// For each leaf, the earlier leaves that it joins on several columns, best first, each with the factor by which
    /// taking those columns for independent would fall short.
    composites: Vec<SmallVec<[(usize, f64); 1]>>,
    /// The selectivity of each of the region's other predicates.
    predicates: Vec<f64>,
}

/// One leaf's column in a set of equal columns.
#[derive(Clone, Copy)]
pub(crate) struct End {
    pub(crate) leaf: usize,
    column: ColumnId,
    pub(crate) distinct: f64,
    pub(crate) domain: f64,
    not_null: f64,
}

impl JoinSizes {
    pub(crate) fn new(g: &Graph, region: &Region) -> JoinSizes {
        let leaves: Vec<_> = region.leaves.iter().map(|leaf| g.estimate(leaf.class)).collect();
        let lookup = |column| leaves[region.leaf_of(column)?].column(column);
        let factor = |leaf: usize| match &region.leaves[leaf].attachment {
            Some(attachment) => {
                Matches::new(&attachment.condition, &leaves[leaf], &lookup).rows_for_each(&attachment.kind)
            }
            None => leaves[leaf].rows,
        };
        let end = |&(leaf, column): &(usize, ColumnId)| {
            let estimate = leaves[leaf].column(column)?;
            let not_null = log2((1.0 - estimate.nulls).max(1e-6));
            Some(End { leaf, column, distinct: log2(estimate.distinct), domain: log2(estimate.domain), not_null })
        };
        let ends =
            |members: &EqualColumns| members.chunk_by(|a, b| a.0 == b.0).filter_map(|own| end(&own[0])).collect();
        let mut sizes = JoinSizes {
            factors: (0..leaves.len()).map(factor).map(|rows| log2(rows.max(1e-9))).collect(),
            edges: region.equal_columns.iter().map(ends).collect(),
            predicates: region.predicates.iter().map(|p| log2(selectivity(&p.expr, &lookup).max(1e-30))).collect(),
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
        let origin = |side: usize, pair: &[ColumnId; 2]| {
            self.leaves[leaves[side]].column(pair[side]).map_or((1.0, 1.0), |c| c.origin)
        };
        let combinations = |side: usize| {
            let origins = pairs.iter().map(|pair| origin(side, pair));
            origins
                .clone()
                .map(|(distinct, _)| log2(distinct))
                .sum::<f64>()
                .min(log2(origins.map(|(_, rows)| rows).fold(1.0, f64::max)))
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
        let singly = pairs.iter().map(|pair| log2(origin(0, pair).0.max(origin(1, pair).0)));
        singly.clone().sum::<f64>() - singly.fold(together, f64::max)
    }

    /// The logarithm of what a leaf multiplies a join's rows by.
    pub(crate) fn factor(&self, leaf: usize) -> f64 {
        self.factors[leaf]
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

    /// The rows of the join of two or more leaves, under every predicate among them.
    pub(crate) fn rows(&self, g: &Graph, region: &Region, set: &impl LeafSet) -> f64 {
        if let Some(rows) = self.observed(&g.query().estimator.observed, set) {
            return rows.max(1.0);
        }
        let correlation =
            |leaf: usize| self.composites[leaf].iter().find(|(other, _)| set.has(*other)).map_or(0.0, |(_, by)| *by);
        let leaves: f64 = set.leaves().map(|leaf| self.factors[leaf] + correlation(leaf)).sum();
        let edges: f64 = self.edges.iter().map(|ends| agreement(ends.iter().filter(|end| set.has(end.leaf)))).sum();
        let applied =
            region.predicates.iter().zip(&self.predicates).filter(|(predicate, _)| set.has_all(&predicate.leaves));
        exp2((leaves + edges + applied.map(|(_, selectivity)| selectivity).sum::<f64>()).clamp(0.0, 480.0))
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
fn agreement<'a>(ends: impl Iterator<Item = &'a End> + Clone) -> f64 {
    let (count, domain) = ends.clone().fold((0, f64::MAX), |(count, least), end| (count + 1, end.domain.min(least)));
    if count < 2 { 0.0 } else { domain + ends.map(|end| end.not_null - end.distinct.max(domain)).sum::<f64>() }
}

/// How a row from elsewhere fares against one side of a join.
struct Matches {
    /// The rows that it matches, on average.
    count: f64,
    /// The chance that it matches any.
    chance: f64,
}

impl Matches {
    fn new<'a>(condition: &Expr, side: &'a Estimate, elsewhere: Lookup<'a>) -> Matches {
        let both = |column| side.column(column).or_else(|| elsewhere(column));
        let (mut keys, mut present, mut others) = (SmallVec::<[f64; 2]>::new(), 1.0, 1.0);
        for conjunct in condition.conjuncts() {
            let share = selectivity(conjunct, &both);
            match key_estimates(conjunct, side, elsewhere) {
                Some((own, other)) => {
                    keys.push(share);
                    present *= (share * own.distinct).min(1.0 - other.nulls);
                }
                None => others *= share,
            }
        }
        // Several keys single out no less than one row of the side, unless one alone does.
        let by_keys = keys
            .iter()
            .product::<f64>()
            .max(keys.iter().fold(present / side.rows.max(1.0), |least, key| least.min(*key)));
        let candidates = (side.rows * by_keys / present.max(1e-30)).max(1.0);
        let count = side.rows * by_keys * others;
        let passes = if others >= 1.0 { 1.0 } else { -libm::expm1(candidates * libm::log1p(-others)) };
        Matches { count, chance: (present * passes).min(count) }
    }

    /// The rows that a join of this kind returns for each row of its other side.
    fn rows_for_each(&self, kind: &JoinKind) -> f64 {
        match kind {
            JoinKind::Inner => self.count,
            JoinKind::Left | JoinKind::Right | JoinKind::Full => self.count + 1.0 - self.chance,
            JoinKind::Semi | JoinKind::RightSemi => self.chance,
            JoinKind::Anti | JoinKind::RightAnti => (1.0 - self.chance).max(LEAST_UNMATCHED),
            _ => 1.0,
        }
    }
}

/// The two operands of an equality between `side` and elsewhere, that of `side` first.
fn key_estimates<'a>(
    conjunct: &Expr,
    side: &'a Estimate,
    elsewhere: Lookup<'a>,
) -> Option<(ColumnEstimate, ColumnEstimate)> {
    let (ScalarOp::Compare(Comparison::Eq | Comparison::NotDistinct), [a, b]) = conjunct.parts() else { return None };
    let is_own = |expr: &Expr| expr.columns().iter().any(|column| side.column(column).is_some());
    let (own, other) = if is_own(a) { (a, b) } else { (b, a) };
    (is_own(own) && !is_own(other)).then_some(())?;
    ColumnEstimate::of_expr(own, &|column| side.column(column)).zip(ColumnEstimate::of_expr(other, elsewhere))
}

/// The estimate of a join that is no part of a region.
pub(super) fn of_pair(g: &Graph, join: &Join, left: &Estimate, right: &Estimate) -> Estimate {
    let against =
        |side: &Estimate, other: &Estimate| Matches::new(&join.condition, side, &|column| other.column(column));
    let from_left = || left.rows * against(right, left).rows_for_each(&join.kind);
    let rows = match join.kind {
        JoinKind::Full => from_left() + right.rows * (1.0 - against(left, right).chance),
        JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti => {
            right.rows * against(left, right).rows_for_each(&join.kind)
        }
        _ => from_left(),
    };
    let relations = left.relations.zip(right.relations).map(|(left, right)| left | right);
    let rows = g.query().estimator.observed.rows_of(relations).unwrap_or(rows);
    Estimate { relations, ..with_columns(g, join, rows, [left, right]) }
}

/// The estimate of a subquery's join, given that of one evaluation of the subquery.
pub(super) fn of_apply(g: &Graph, join: &Join, outer: &Estimate, subquery: &Estimate) -> Estimate {
    let mut matches = Matches::new(&join.condition, subquery, &|column| outer.column(column));
    // A subquery is estimated at one row or more, though it may well have none.
    matches.chance = matches.chance.min(-libm::expm1(-matches.count));
    with_columns(g, join, outer.rows * matches.rows_for_each(&join.kind), [outer, subquery])
}

fn with_columns(g: &Graph, join: &Join, rows: f64, sides: [&Estimate; 2]) -> Estimate {
    let column = |id| {
        let found =
            Side::BOTH.iter().find_map(|side| Some((sides[side.index()].rows, sides[side.index()].column(id)?)));
        let Some((before, column)) = found else { return (id, ColumnEstimate::with_distinct(rows, g.ids().ty(id))) };
        let mut column = column.clone();
        column.thin(before, rows / before.max(1.0));
        (id, column)
    };
    Estimate::new(rows, join.output.iter().map(column))
}
