//! Hive's FilterSortPredicates: the order in which a chosen filter tests its conjuncts.

use skep_plan::Expr;

use crate::estimate::Estimate;

/// The conjuncts, by their cost for each row that they reject, which is the best order for independent tests.
///
/// Those that are volatile or may fail come last, in the order that they had, whatever the statistics say.
pub(super) fn in_testing_order(predicate: &Expr, input: &Estimate) -> Vec<Expr> {
    let rank = |conjunct: &Expr| match conjunct.is_movable() {
        true => conjunct.cost() / (1.0 - input.selectivity(conjunct)).max(f64::EPSILON),
        false => f64::INFINITY,
    };
    let mut ranked: Vec<_> = predicate.conjuncts().iter().map(|conjunct| (rank(conjunct), conjunct)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    ranked.into_iter().map(|(_, conjunct)| conjunct.clone()).collect()
}
