//! A tree of joins, flattened.
//!
//! Inner joins dissolve into leaves and predicates. So does the preserved side of a left, semi, anti or mark join, whose
//! other side becomes an attached leaf: it may join, on its own condition, any set that has the leaves which it reads.

use hashbrown::HashMap;
use skep_plan::{ColumnId, ColumnSet, Expr, Join, JoinKind, Operator, Side};
use smallvec::SmallVec;

use super::leaf_set::set_of;
use crate::egraph::{Class, Graph, Node};
use crate::estimate::{Estimate, JoinSizes};

/// An estimate flattens no more than this many joins, so that estimating each join of a long chain stays linear.
const MAX_JOINS_ESTIMATED_AS_ONE: usize = 32;

/// Columns that inner joins equate, each with its leaf, in order of leaf. They span at least two leaves.
pub(crate) type EqualColumns = SmallVec<[(usize, ColumnId); 2]>;

pub(crate) struct Region {
    /// The largest first, so that nothing but a tie depends on the order in which they were written.
    pub(crate) leaves: Vec<Leaf>,
    pub(crate) equal_columns: Vec<EqualColumns>,
    /// The inner joins' other conjuncts.
    pub(crate) predicates: Vec<Predicate>,
    pub(crate) output: ColumnSet,
    leaf_of: HashMap<ColumnId, usize>,
    edge_of: HashMap<ColumnId, usize>,
}

pub(crate) struct Leaf {
    pub(crate) class: Class,
    /// Its place from left to right, as written.
    pub(crate) position: usize,
    pub(crate) attachment: Option<Attachment>,
}

/// How a leaf joins as the right side of a join that is not inner.
pub(crate) struct Attachment {
    pub(crate) kind: JoinKind,
    pub(crate) condition: Expr,
    /// The columns that the condition and a mark's test read.
    pub(crate) reads: ColumnSet,
    /// The other leaves that they come from; at least one.
    pub(crate) requires: SmallVec<[usize; 2]>,
}

pub(crate) struct Predicate {
    pub(crate) expr: Expr,
    /// The leaves that it reads; at least one.
    pub(crate) leaves: SmallVec<[usize; 2]>,
}

/// How a node dissolves into a region.
enum Part<'g> {
    Inner(&'g Join),
    /// A join, and the side that attaches to the other.
    Attached(&'g Join, Side),
    /// A filter between two joins.
    Filter(&'g Expr),
}

/// Reordering shows a condition new rows, so one that is volatile or may fail stays where it is. So does the one-row
/// check of a single join.
fn part<'g>(g: &'g Graph, node: &'g Node) -> Option<Part<'g>> {
    match node.operator() {
        Operator::Join(join) if join.exprs().all(Expr::is_movable) => match join.kind {
            JoinKind::Inner => Some(Part::Inner(join)),
            JoinKind::Left | JoinKind::Semi | JoinKind::Anti | JoinKind::Mark { .. } => {
                Some(Part::Attached(join, Side::Right))
            }
            JoinKind::Right | JoinKind::RightSemi | JoinKind::RightAnti => Some(Part::Attached(join, Side::Left)),
            _ => None,
        },
        Operator::Filter(filter) if filter.predicate.is_movable() => {
            let below = g.eldest(node.input(0));
            let is_above_join = matches!(below.operator(), Operator::Join(_)) && part(g, below).is_some();
            is_above_join.then_some(Part::Filter(&filter.predicate))
        }
        _ => None,
    }
}

/// The leaves and conjuncts of a tree of joins, as written.
#[derive(Default)]
struct Flattened {
    leaves: Vec<Leaf>,
    conjuncts: Vec<Expr>,
    /// The nodes that were dissolved.
    within: Vec<Node>,
}

impl Flattened {
    fn of(g: &Graph, top: &Node, most_joins: usize) -> Option<Flattened> {
        enum Pending<'g> {
            Node(&'g Node),
            Attached(Class, Attachment),
        }
        if let Part::Filter(_) = part(g, top)? {
            return None;
        }
        let (mut flat, mut pending) = (Flattened::default(), vec![Pending::Node(top)]);
        while let Some(next) = pending.pop() {
            let position = flat.leaves.len();
            let node = match next {
                Pending::Node(node) => node,
                Pending::Attached(class, attachment) => {
                    flat.leaves.push(Leaf { class, position, attachment: Some(attachment) });
                    continue;
                }
            };
            let class = g.canonical(node.class());
            // Without columns a class can be in a tree twice, and in a cycle any class can.
            let dissolves = flat.within.len() < most_joins && !flat.within.contains(node);
            let below = |position| Pending::Node(g.eldest(node.input(position)));
            match part(g, node).filter(|_| dissolves) {
                None => {
                    flat.leaves.push(Leaf { class, position, attachment: None });
                    continue;
                }
                Some(Part::Inner(join)) => {
                    flat.conjuncts.extend_from_slice(join.condition.conjuncts());
                    pending.extend([below(1), below(0)]);
                }
                Some(Part::Filter(predicate)) => {
                    flat.conjuncts.extend_from_slice(predicate.conjuncts());
                    pending.push(below(0));
                }
                Some(Part::Attached(join, side)) => {
                    let kind = if side == Side::Left { join.kind.mirrored()? } else { join.kind.clone() };
                    let reads = join.exprs().fold(ColumnSet::new(), |reads, expr| &reads | expr.columns());
                    let attachment =
                        Attachment { kind, condition: join.condition.clone(), reads, requires: SmallVec::new() };
                    pending
                        .extend([Pending::Attached(node.input(side.index()), attachment), below(side.other().index())]);
                }
            }
            flat.within.push(node.clone());
        }
        Some(flat)
    }
}

/// The nodes that the region at `top` dissolves.
pub(super) fn dissolved(g: &Graph, top: &Node) -> Vec<Node> {
    Flattened::of(g, top, usize::MAX).map(|flat| flat.within).unwrap_or_default()
}

impl Region {
    /// The region whose top is this join, if it can be reordered.
    pub(super) fn of(g: &Graph, top: &Node) -> Option<Region> {
        Flattened::of(g, top, usize::MAX).map(|flat| Region::new(g, top, flat))
    }

    /// The same, for estimating a join. A cross product needs none: its rows multiply.
    pub(crate) fn for_estimate(g: &Graph, top: &Node) -> Option<Region> {
        top.matched::<Join>().filter(|join| !join.condition.is_true())?;
        Flattened::of(g, top, MAX_JOINS_ESTIMATED_AS_ONE).map(|flat| Region::new(g, top, flat))
    }

    fn new(g: &Graph, top: &Node, Flattened { mut leaves, conjuncts, .. }: Flattened) -> Region {
        leaves.sort_by_cached_key(|leaf| (leaf.attachment.is_some(), std::cmp::Reverse(g.estimated_rows(leaf.class))));
        let mut leaf_of = HashMap::new();
        for (number, leaf) in leaves.iter().enumerate() {
            let mark = leaf.attachment.as_ref().and_then(|attachment| attachment.kind.mark());
            leaf_of.extend(g.columns(leaf.class).iter().chain(mark).map(|column| (column, number)));
        }
        let output = g.columns(top.class()).clone();
        let (equal_columns, predicates, edge_of) = Default::default();
        let mut region = Region { leaves, equal_columns, predicates, output, leaf_of, edge_of };
        for leaf in 0..region.leaves.len() {
            let requires =
                region.leaves[leaf].attachment.as_ref().map(|own| region.leaves_read(&own.reads, Some(leaf)));
            if let Some((attachment, requires)) = region.leaves[leaf].attachment.as_mut().zip(requires) {
                attachment.requires = requires;
            }
        }
        conjuncts.into_iter().for_each(|conjunct| region.add_conjunct(conjunct));
        region.close_equalities();
        region
    }

    /// The leaves that supply these columns. What reads none is tied to the largest leaf, which is never attached.
    fn leaves_read(&self, columns: &ColumnSet, except: Option<usize>) -> SmallVec<[usize; 2]> {
        let read = columns.iter().filter_map(|column| self.leaf_of(column)).filter(|leaf| Some(*leaf) != except);
        let mut leaves: SmallVec<[usize; 2]> = read.collect();
        leaves.sort_unstable();
        leaves.dedup();
        if leaves.is_empty() { smallvec::smallvec![0] } else { leaves }
    }

    fn add_conjunct(&mut self, expr: Expr) {
        let end = |column| Some((self.leaf_of(column).filter(|&leaf| self.leaves[leaf].attachment.is_none())?, column));
        // An unmodelled type's equality may not be transitive.
        let equality =
            expr.as_column_equality().filter(|_| expr.args().iter().all(|operand| operand.ty().is_modelled()));
        match equality.and_then(|(a, b)| end(a).zip(end(b))).filter(|(a, b)| a.0 != b.0) {
            Some((a, b)) => self.equate(a, b),
            None => self.predicates.push(Predicate { leaves: self.leaves_read(expr.columns(), None), expr }),
        }
    }

    fn equate(&mut self, a: (usize, ColumnId), b: (usize, ColumnId)) {
        let [first, second] = [a, b].map(|end| {
            *self.edge_of.entry(end.1).or_insert_with(|| {
                self.equal_columns.push(smallvec::smallvec![end]);
                self.equal_columns.len() - 1
            })
        });
        if first != second {
            let (kept, merged) = (first.min(second), std::mem::take(&mut self.equal_columns[first.max(second)]));
            self.edge_of.extend(merged.iter().map(|&(_, column)| (column, kept)));
            self.equal_columns[kept].extend(merged);
        }
    }

    /// Puts the sets of equal columns in an order that does not depend on how they were written.
    fn close_equalities(&mut self) {
        self.equal_columns.retain(|members| !members.is_empty());
        self.equal_columns.iter_mut().for_each(|members| members.sort_unstable());
        self.equal_columns.sort_unstable();
        for (edge, members) in self.equal_columns.iter().enumerate() {
            self.edge_of.extend(members.iter().map(|&(_, column)| (column, edge)));
        }
    }

    /// `None` for an outer column.
    pub(crate) fn leaf_of(&self, column: ColumnId) -> Option<usize> {
        self.leaf_of.get(&column).copied()
    }

    /// The position in `equal_columns` of the set that has this column.
    pub(crate) fn edge_of(&self, column: ColumnId) -> Option<usize> {
        self.edge_of.get(&column).copied()
    }

    /// The attachment of a set that is one attached leaf.
    pub(super) fn attachment(&self, set: &impl super::LeafSet) -> Option<&Attachment> {
        self.leaves[set.single()?].attachment.as_ref()
    }

    /// The estimate of the whole region.
    pub(crate) fn estimate(&self, g: &Graph) -> Estimate {
        let all = set_of(0..self.leaves.len(), self.leaves.len());
        JoinSizes::new(g, self).estimate(g, self, &all, &self.output)
    }
}
