use rstest::rstest;
use skep_check::{Answer, Mismatch};
use skep_plan::*;

use crate::{answer, plan};

fn listed(values: impl IntoIterator<Item = impl Into<Formula>> + Clone) -> Answer {
    answer(&plan(|b| b.values(&["b"], values.clone().into_iter().map(|value| [lit(value)])))).unwrap()
}

fn ordered(offset: u64, fetch: u64) -> Answer {
    let limited =
        plan(|b| b.scan("l")?.order_by([col("a").ascending()])?.limit(offset, Some(fetch))?.project([col("b")]));
    answer(&limited).unwrap()
}

#[rstest]
#[case::either_order_of_a_tie(0, &[20, 10, 30], true)]
#[case::out_of_order(0, &[10, 30, 20], false)]
#[case::one_tied_row(0, &[10], true)]
#[case::the_other_tied_row(0, &[20], true)]
#[case::not_tied(0, &[30], false)]
#[case::tie_at_the_offset(1, &[10, 30], true)]
#[case::tied_row_twice(0, &[10, 10], false)]
fn ties_may_fall_either_way(#[case] offset: u64, #[case] rows: &[i32], #[case] is_right: bool) {
    let right = ordered(offset, rows.len() as u64);
    assert!(right.is_determined());
    assert_eq!(right.admits(&listed(rows.to_vec())).is_ok(), is_right);
}

#[test]
fn a_tie_under_an_inner_limit_leaves_the_answer_open() {
    let inner = plan(|b| b.scan("l")?.order_by([col("a").ascending()])?.limit(0, Some(1))?.filter(col("b").gt(15)));
    assert!(!answer(&inner).unwrap().is_determined());
}

#[test]
fn results_are_bags() {
    assert_eq!(listed([1, 1, 2]).admits(&listed([2, 1, 1])), Ok(()));
    assert_eq!(listed([1, 1, 2]).admits(&listed([1, 2, 2])), Err(Mismatch::Unexpected(vec![Value::Integer(2)])));
    assert_eq!(listed([1, 1]).admits(&listed([1])), Err(Mismatch::Count { expected: 2, found: 1 }));
    assert!(matches!(listed([1]).admits(&listed([1_i64])), Err(Mismatch::Columns { .. })));
}

#[test]
fn floats_have_a_tolerance() {
    assert_eq!(listed([0.1 + 0.2, f64::NAN]).admits(&listed([f64::NAN, 0.3])), Ok(()));
    assert!(listed([0.3]).admits(&listed([0.3001])).is_err());
    assert!(listed([f64::INFINITY]).admits(&listed([1e300])).is_err());
}
