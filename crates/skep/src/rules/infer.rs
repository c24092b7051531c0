//! Filters that follow from other predicates.

use skep_plan::{ColumnId, ColumnSet, Expr, Failure, Filter, Join, ScalarOp, Side};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Facts, Graph, Matched, Phase};
use crate::simplify::{self, Simplifier};

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize(
            "PreFiltering",
            "Factors out of an OR what its disjuncts share, and filters a join's inputs by what it implies.",
        )
        .on(factor_filter)
        .on(factor_join)
        .on(prefilter_join),
        Rule::normalize(
            "JoinPushTransitivePredicates",
            "Copies what is known of one side of a join across its equalities.",
        )
        .on(join_push_transitive_predicates),
        Rule::normalize("JoinAddNotNull", "Rejects, beneath a join, the padded rows that its condition would reject.")
            .on(join_add_not_null),
    ]
}

fn factored(predicate: &Expr) -> Result<Expr, super::Skip> {
    Some(simplify::factor_or(predicate)).filter(|factored| factored != predicate).or_skip("no OR has a common factor")
}

/// `(a AND b) OR (a AND c)` → `a AND (b OR c)`, so that `a` can move on its own.
fn factor_filter(g: &mut Graph, filter: Matched<Filter>) -> Rewritten {
    Ok(g.filter([factored(&filter.predicate)?], filter.input()))
}

/// The same in a join's condition, where the factor is often the join's key.
fn factor_join(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    Ok(g.add(join.with_condition(factored(&join.condition)?), join.sides()))
}

/// `Join((l1 AND r1) OR (l2 AND r2), l, r)` filters `l` by `l1 OR l2` and `r` by `r1 OR r2`. The condition stays.
fn prefilter_join(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    let disjunctions = || join.condition.conjuncts().iter().filter(|conjunct| *conjunct.op() == ScalarOp::Or);
    disjunctions().next().or_skip("the condition has no OR")?;
    filter_inputs(g, join, |own, _| disjunctions().filter_map(|or| simplify::implied_on(or, own.columns())).collect())
}

/// `Join(a = b, l, r)`, where `p(a)` holds of `l`, filters `r` by `p(b)`.
///
/// The predicate must not tell equal values apart, nor overflow on values that never join.
fn join_push_transitive_predicates(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    // `p(a)` can come back as `p(f(a))`, and so on. Among alternatives each round would be pushed into every one.
    (g.phase() == Phase::Normalize || !g.has_derived(join.node())).or_skip("it has had its inferred predicates")?;
    filter_inputs(g, join, |own, other| {
        // A side that cannot record the predicate would be given it again after every change beneath.
        if !own.has_room_for_predicates() {
            return Vec::new();
        }
        let counterparts = |column: ColumnId| {
            let is_source =
                move |end: ColumnId| end == column || other.equals_of(column).is_some_and(|set| set.contains(end));
            let equalities = join.condition.conjuncts().iter().filter_map(Expr::as_column_equality);
            let ends = equalities.flat_map(|(a, b)| [(a, b), (b, a)]);
            ends.filter(move |&(source, target)| is_source(source) && own.columns().contains(target)).map(|(_, it)| it)
        };
        let crosses = |predicate: &&Expr| {
            *predicate.op() != ScalarOp::IsNotNull
                && predicate.failure() == Failure::Never
                && predicate.columns().iter().all(|column| counterparts(column).next().is_some())
                && simplify::treats_equals_alike(predicate, predicate.columns())
        };
        // A column may be equated with several, which nothing beneath the join knows to be equal.
        let restate = |predicate: &Expr| {
            let ways = predicate.columns().iter().map(|column| counterparts(column).count()).max().unwrap_or(1);
            let restated = |way| predicate.rename(&|column| counterparts(column).take(way).last().unwrap_or(column));
            (1..=ways).map(restated).collect::<Vec<_>>()
        };
        other.predicates().iter().filter(crosses).flat_map(restate).collect()
    })
}

/// `Join(on, l, r)` filters a side by `c IS NOT NULL`, where `on` rejects NULL in `c` and an outer join below pads `c`.
///
/// The filter then meets that outer join and reduces it. On other columns it would only repeat the join's own test.
fn join_add_not_null(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    join.sides().iter().any(|&side| !g.facts(side).padded().is_empty()).or_skip("no column is padded")?;
    let rejected: ColumnSet = simplify::rejected_nulls(&join.condition);
    let tests: Vec<Expr> = rejected.iter().map(|column| g.column(column).is_not_null()).collect();
    filter_inputs(g, join, |own, _| {
        tests.iter().filter(|test| test.columns().is_subset(own.padded())).cloned().collect()
    })
}

/// Filters each input by what `infer` finds true of its matched rows, given its own facts and the other input's.
///
/// A side whose unmatched rows are returned is left alone, and so is one that is known to pass.
fn filter_inputs(g: &mut Graph, join: Matched<Join>, infer: impl Fn(&Facts, &Facts) -> Vec<Expr>) -> Rewritten {
    (!join.condition.is_volatile()).or_skip("the condition is volatile")?;
    let mut sides = join.sides();
    for side in Side::BOTH.into_iter().filter(|&side| !join.kind.preserves(side)) {
        let (own, other) = (g.facts(join.side(side)), g.facts(join.side(side.other())));
        let mut inferred = infer(own, other);
        let known = [own.row()];
        inferred.retain(|predicate| !Simplifier::new(g.dialect(), &known).implies(predicate));
        if !inferred.is_empty() {
            sides[side.index()] = g.filter(inferred, join.side(side));
        }
    }
    (sides != join.sides()).or_skip("nothing new follows for a side whose unmatched rows vanish")?;
    Ok(g.add_like(join.node(), sides))
}
