//! Filter pushdown, with one guard removed.

use rstest::rstest;
use skep::{Aggregate, Filter, Graph, Join, Matched, OrSkip, Rule, Side, Sort};

use crate::{DIFFER, caught};

#[test]
fn into_the_padded_side_of_an_outer_join() {
    let rule = Rule::normalize("FilterJoin", "").over(|g: &mut Graph, filter: Matched<Filter>, join: Matched<Join>| {
        filter.predicate.columns().is_subset(g.columns(join.side(Side::Right))).or_skip("it reads the left")?;
        let filtered = g.add_like(filter.node(), [join.side(Side::Right)]);
        Ok(g.add_like(join.node(), [join.side(Side::Left), filtered]))
    });
    caught(rule, "SELECT t.id FROM t LEFT JOIN u ON u.t_id = t.id WHERE u.a IS NULL", DIFFER);
}

#[test]
fn from_the_condition_into_the_preserved_side_of_an_outer_join() {
    let rule = Rule::normalize("JoinConditionPush", "").on(|g: &mut Graph, join: Matched<Join>| {
        let [left, right] = join.sides();
        let conjuncts = join.condition.conjuncts().iter().cloned();
        let (moved, kept): (Vec<_>, Vec<_>) = conjuncts.partition(|it| it.columns().is_subset(g.columns(left)));
        let filtered = g.filter(moved, left);
        Ok(g.add(join.with_condition(skep::Expr::and(kept)), [filtered, right]))
    });
    caught(rule, "SELECT t.id FROM t LEFT JOIN u ON u.t_id = t.id AND t.a = 1", DIFFER);
}

#[rstest]
#[case::a_key_that_a_grouping_set_omits("SELECT a, count(*) FROM t GROUP BY ROLLUP (a) HAVING a = 1")]
#[case::a_global_aggregate("SELECT count(*) FROM t HAVING 1 = 0")]
#[case::telling_equal_keys_apart("SELECT f, count(*) FROM t GROUP BY f HAVING CAST(f AS VARCHAR) = '0.0'")]
fn through_an_aggregate(#[case] query: &str) {
    let rewrite = |g: &mut Graph, filter: Matched<Filter>, aggregate: Matched<Aggregate>| {
        filter.predicate.columns().is_subset(&aggregate.key_columns()).or_skip("it reads more than keys")?;
        let predicate = filter.predicate.substitute(&|column| aggregate.key(column).cloned());
        let filtered = g.filter([predicate], aggregate.input());
        Ok(g.add_like(aggregate.node(), [filtered]))
    };
    caught(Rule::normalize("FilterAggregateTranspose", "").over(rewrite), query, DIFFER);
}

#[rstest]
#[case::in_a_total_order("SELECT * FROM (SELECT * FROM t ORDER BY id LIMIT 2) q WHERE id > 1")]
#[case::however_ties_fall("SELECT * FROM (SELECT * FROM t ORDER BY a LIMIT 1) q WHERE id > 2")]
#[case::only_for_some_outer_rows(
    "SELECT id FROM u WHERE EXISTS (SELECT 1 FROM (SELECT * FROM t ORDER BY id LIMIT 1) q WHERE q.id = u.id)"
)]
fn through_a_limit(#[case] query: &str) {
    let rewrite = |g: &mut Graph, filter: Matched<Filter>, sort: Matched<Sort>| {
        let filtered = g.add_like(filter.node(), [sort.input()]);
        Ok(g.add_like(sort.node(), [filtered]))
    };
    caught(Rule::normalize("FilterSortTranspose", "").over(rewrite), query, DIFFER);
}
