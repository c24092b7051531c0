use rstest::rstest;
use skep_check::RunError;
use skep_plan::FrameBound::{Current, Following, Preceding, Unbounded};
use skep_plan::*;

use crate::{answer, plan, rows};

#[rstest]
#[case(JoinKind::Inner, "1 10 1 5, 1 20 1 5")]
#[case(JoinKind::Left, "- 40 - -, 1 10 1 5, 1 20 1 5, 2 30 - -, 4 - - -")]
#[case(JoinKind::Single, "- 40 - -, 1 10 1 5, 1 20 1 5, 2 30 - -, 4 - - -")]
#[case(JoinKind::Right, "- - - 7, - - 3 6, 1 10 1 5, 1 20 1 5")]
#[case(JoinKind::Full, "- - - 7, - - 3 6, - 40 - -, 1 10 1 5, 1 20 1 5, 2 30 - -, 4 - - -")]
#[case(JoinKind::Semi, "1 10, 1 20")]
#[case(JoinKind::Anti, "- 40, 2 30, 4 -")]
#[case(JoinKind::RightSemi, "1 5")]
#[case(JoinKind::RightAnti, "- 7, 3 6")]
fn joins(#[case] kind: JoinKind, #[case] expected: &str) {
    assert_eq!(rows(|b| b.scan("l")?.join(kind.clone(), b.scan("r")?, col("a").eq(col("c")))), expected);
}

#[test]
fn a_mark_has_three_values() {
    let marks = rows(|b| b.scan("l")?.join(Pairing::mark("m", col("a").eq(col("c"))), b.scan("r")?, col("b").lt(35)));
    assert_eq!(marks, "- 40 0, 1 10 1, 1 20 1, 2 30 -, 4 - 0");
}

#[test]
fn a_guard_keeps_a_subquery_from_failing() {
    let unguarded = plan(|b| b.scan("r")?.apply(JoinKind::Single, |b| b.scan("l")?.filter(col("a").ge(col("c")))));
    assert_eq!(answer(&unguarded).unwrap_err(), RunError::TooManyRows);
    let guarded = rows(|b| {
        b.scan("r")?.apply_when(col("c").gt(1), JoinKind::Single, |b| b.scan("l")?.filter(col("a").ge(col("c"))))
    });
    assert_eq!(guarded, "- 7 - -, 1 5 - -, 3 6 4 -");
}

#[test]
fn a_producer_sees_the_outer_row() {
    let counted = rows(|b| {
        b.scan("r")?.apply(JoinKind::Inner, |b| {
            b.with("w", b.scan("l")?.filter(col("a").ge(col("c")))?, |b| {
                b.read("w", "p")?
                    .join(JoinKind::Inner, b.read("w", "q")?, true)?
                    .aggregate([], [Measure::new("count", [])])
            })
        })
    });
    assert_eq!(counted, "- 7 0, 1 5 16, 3 6 1");
}

#[rstest]
#[case(Measure::new("count", []), "5", "0")]
#[case(Measure::new("count", [col("a")]).distinct(), "3", "0")]
#[case(Measure::new("sum", [col("a")]).filter(col("b").gt(10)), "3", "-")]
#[case(Measure::new("avg", [col("b")]), "25", "-")]
#[case(Measure::new("max", [col("b")]), "40", "-")]
#[case(Measure::new("bool_and", [col("b").gt(10)]), "0", "-")]
#[case(Measure::new("var_pop", [col("b")]), "125", "-")]
#[case(Measure::new("stddev_samp", [col("b")]).filter(col("b").lt(35)), "10", "-")]
fn aggregates(#[case] measure: Measure, #[case] of_all: &str, #[case] of_none: &str) {
    assert_eq!(rows(|b| b.scan("l")?.aggregate([], [measure.clone()])), of_all);
    assert_eq!(rows(|b| b.scan("l")?.filter(false)?.aggregate([], [measure.clone()])), of_none);
}

#[rstest]
#[case("l", "a", "- 1 0, - 5 1, 1 2 0, 2 1 0, 4 1 0")]
#[case("e", "x", "- 0 1")]
fn rollups(#[case] table: &str, #[case] key: &str, #[case] expected: &str) {
    let grouping = || Grouping::rollup(&[key]).mask("g", &[key]);
    assert_eq!(rows(|b| b.scan(table)?.aggregate_sets([col(key)], grouping(), [Measure::new("count", [])])), expected);
}

#[rstest]
#[case(SetKind::Union, "-, 1, 2, 3, 4", "-, -, 1, 1, 1, 2, 3, 4")]
#[case(SetKind::Intersect, "-, 1", "-, 1")]
#[case(SetKind::Except, "2, 4", "1, 2, 4")]
fn set_operations(#[case] kind: SetKind, #[case] distinct: &str, #[case] all: &str) {
    assert_eq!(
        rows(|b| b.scan("l")?.project([col("a")])?.combine(kind, [b.scan("r")?.project([col("c")])?])),
        distinct
    );
    assert_eq!(rows(|b| b.scan("l")?.project([col("a")])?.combine_all(kind, [b.scan("r")?.project([col("c")])?])), all);
}

fn sum(units: FrameUnits, start: FrameBound, end: FrameBound, exclude: FrameExclusion) -> Measure {
    Measure::new("sum", [col("b")]).frame(Frame { units, start, end, exclude })
}

/// The window's order is `(1, 10), (1, 20), (2, 30), (4, NULL), (NULL, 40)`; the values are given in that order.
#[rstest]
#[case(Measure::new("row_number", []), "1 2 3 4 5")]
#[case(Measure::new("rank", []), "1 1 3 4 5")]
#[case(Measure::new("dense_rank", []), "1 1 2 3 4")]
#[case(Measure::new("percent_rank", []), "0 0 0.5 0.75 1")]
#[case(Measure::new("cume_dist", []), "0.4 0.4 0.6 0.8 1")]
#[case(Measure::new("ntile", [lit(3)]), "1 1 2 2 3")]
#[case(Measure::new("lag", [col("b"), lit(1), lit(0)]), "0 10 20 30 -")]
#[case(Measure::new("lead", [col("b")]).ignore_nulls(), "20 30 40 40 -")]
#[case(Measure::new("last_value", [col("b")]), "20 20 30 - 40")]
#[case(Measure::new("nth_value", [col("b"), lit(3)]), "- - 30 30 30")]
#[case(Measure::new("sum", [col("b")]), "30 30 60 60 100")]
#[case(sum(FrameUnits::Rows, Preceding(Expr::int(1)), Current, FrameExclusion::NoOthers), "10 30 50 30 40")]
#[case(sum(FrameUnits::Range, Preceding(Expr::int(1)), Current, FrameExclusion::NoOthers), "30 30 60 - 40")]
#[case(sum(FrameUnits::Groups, Current, Following(Expr::int(1)), FrameExclusion::Ties), "40 50 30 40 40")]
#[case(sum(FrameUnits::Rows, Unbounded, Unbounded, FrameExclusion::Group), "70 70 70 100 60")]
fn windows(#[case] measure: Measure, #[case] expected: &str) {
    let found = rows(|b| {
        let windowed = b.scan("l")?.window([], [col("a").ascending()], [measure.clone().named("w")])?;
        windowed.project([col("a").coalesce(9), col("b"), col("w")])
    });
    assert_eq!(found.split(", ").filter_map(|row| row.rsplit(' ').next()).collect::<Vec<_>>().join(" "), expected);
}
