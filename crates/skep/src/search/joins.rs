//! The ways to run a join.

use skep_plan::{ColumnSet, Comparison, Expr, Join, JoinKey, JoinKind, Method, ScalarOp, Side, SortKey};

use super::implement::Implementer;
use super::order::Order;
use crate::{Node, Work};

impl Implementer<'_, '_> {
    pub(super) fn join(&mut self, join: &Join) {
        let operators = self.g.engine().operators();
        let read = self.node.operator().read_columns();
        let (left, right, output) = (self.input(0).size_of(&read), self.input(1).size_of(&read), self.output.size());
        let columns = [0, 1].map(|side| self.g.columns(self.node.input(side)));
        let keys: Vec<JoinKey> =
            join.condition.conjuncts().iter().filter_map(|conjunct| key(conjunct, columns)).collect();
        // A plan that the caller wrote this way round still has to be run somehow.
        let has_other_form = || !self.g.members(self.node.class()).iter().all(returns_its_build_side);
        if returns_its_build_side(self.node) && (keys.is_empty() || !operators.right_semi_join) && has_other_form() {
            return;
        }
        // IN finds its matches by its test, and keeps track of NULLs on the side.
        let is_keyed = !keys.is_empty() || join.kind.test().is_some_and(|test| key(test, columns).is_some());
        let per_pair: f64 = join.exprs().map(Expr::cost).sum();
        let per_row = (per_pair - keys.len() as f64).max(0.0);

        if let Some((keys, [left_order, right_order])) = self.merge_orders(join, &keys).filter(|_| operators.merge_join)
        {
            self.offer(
                Method::MergeJoin(keys),
                Work::MergeJoin { left, right, output, per_row },
                &[&left_order, &right_order],
            );
        }
        if !self.required.is_empty() {
            return;
        }
        // An estimate of few rows is too often wrong to run a join with keys as a nested loop.
        if is_keyed && operators.hash_join {
            self.offer(Method::HashJoin(keys), Work::HashJoin { probe: left, build: right, output, per_row }, &[]);
        } else {
            self.offer(
                Method::NestedLoopJoin,
                Work::NestedLoopJoin { outer: left, inner: right, output, per_row: per_pair },
                &[],
            );
        }
    }

    /// The keys of a merge join that gives the required order, and the order that it needs of each input.
    fn merge_orders(&self, join: &Join, keys: &[JoinKey]) -> Option<(Vec<JoinKey>, [Order; 2])> {
        let columns =
            |key: &JoinKey| key.left.as_column().zip(key.right.as_column()).filter(|_| key.left.ty().is_modelled());
        let mut keys: Vec<_> = keys.iter().filter_map(|key| Some((columns(key)?, key.clone()))).collect();
        (!keys.is_empty() && join.kind.mark().is_none()).then_some(())?;
        // After an inner join the right key holds the left one's values, and may be the only one returned.
        let returned =
            |&(left, right): &_| if join.kind == JoinKind::Inner && !join.output.contains(left) { right } else { left };
        let facts = self.g.facts(self.node.class());
        let rank = |pair: &_| {
            let same = facts.with_equals(&ColumnSet::of(returned(pair)));
            self.required.iter().position(|key| same.contains(key.column)).unwrap_or(usize::MAX)
        };
        keys.sort_by_key(|(pair, _)| rank(pair));
        let provided = keys.iter().map(|(pair, _)| SortKey::ascending(returned(pair)));
        let provided: Order =
            provided.filter(|_| !join.kind.preserves(Side::Right) && join.kind.returns(Side::Left)).collect();
        self.satisfied_by(&provided).then_some(())?;
        let orders =
            keys.iter().map(|((left, right), _)| (SortKey::ascending(*left), SortKey::ascending(*right))).unzip();
        Some((keys.into_iter().map(|(_, key)| key).collect(), <[Order; 2]>::from(orders)))
    }
}

fn returns_its_build_side(node: &Node) -> bool {
    node.matched::<Join>().is_some_and(|join| !join.kind.returns(Side::Left))
}

/// The conjunct as a key, if it equates an expression of one input with one of the other.
fn key(conjunct: &Expr, [left, right]: [&ColumnSet; 2]) -> Option<JoinKey> {
    let (ScalarOp::Compare(comparison @ (Comparison::Eq | Comparison::NotDistinct)), [a, b]) = conjunct.parts() else {
        return None;
    };
    let reads_only = |expr: &Expr, own, other| expr.columns().intersects(own) && !expr.columns().intersects(other);
    let (a, b) =
        [(a, b), (b, a)].into_iter().find(|(a, b)| reads_only(a, left, right) && reads_only(b, right, left))?;
    let null_safe = *comparison == Comparison::NotDistinct;
    (!conjunct.is_volatile()).then(|| JoinKey { left: a.clone(), right: b.clone(), null_safe })
}
