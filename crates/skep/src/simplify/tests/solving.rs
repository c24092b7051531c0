//! Constants that cross a comparison, and years that become ranges of dates.

use skep_plan::Comparison::{Distinct, Eq, Ge, Gt, Le, Lt, Ne, NotDistinct};

use super::*;

const COMPARISONS: [Comparison; 8] = [Eq, Ne, Lt, Le, Gt, Ge, NotDistinct, Distinct];

fn typed(text: &str, ty: &DataType) -> Expr {
    Expr::literal(DIALECT.cast_value(&Value::text(text), &DataType::Text, ty).unwrap(), ty.clone())
}

fn date(text: &str) -> Expr {
    typed(text, &DataType::Date)
}

fn unary(name: &str, operand: Expr) -> Expr {
    DIALECT.call(name, vec![operand], &mut Ids::default()).unwrap()
}

fn year() -> Expr {
    unary("year", d())
}

fn years(op: Comparison, number: i64) -> Expr {
    Expr::compare(op, year(), Expr::bigint(number))
}

#[test]
fn constants_cross_comparisons() {
    let cases = [
        (lt(call("+", a(), 3), 10), lt(a(), 7)),
        (lt(call("-", 5, a()), 2), gt(a(), 3)),
        (ge(unary("-", a()), -2), le(a(), 2)),
        (eq(call("*", a(), 2), 6), eq(a(), 3)),
        (eq(call("*", a(), 2), 5), no()),
        (ne(call("*", a(), 2), 5), a().is_not_null()),
        (lt(call("+", call("*", a(), 2), 1), 6), le(a(), 2)),
        (among(call("+", a(), 1), [2, 4]), among(a(), [1, 3])),
        (lt(call("+", d(), 1), date("2020-01-01")), lt(d(), date("2019-12-31"))),
    ];
    for (before, after) in cases {
        assert_eq!(checked_predicate(&yes(), &before), after, "{before:?}");
    }
}

#[test]
fn every_comparison_of_exact_arithmetic_is_solved_and_keeps_its_meaning() {
    let fraction = |text| typed(text, &DataType::Decimal { precision: 4, scale: 3 });
    let constants = [2.expr(), (-3).expr(), fraction("0.125"), fraction("-0.5")];
    for (name, operand) in ["+", "-", "*"].into_iter().flat_map(|name| [(name, a()), (name, m())]) {
        let both_ways = |c: &Expr| [call(name, operand.clone(), c.clone()), call(name, c.clone(), operand.clone())];
        for left in constants.iter().flat_map(both_ways) {
            for (op, bound) in COMPARISONS.into_iter().flat_map(|op| ["-3", "0", "1", "2"].map(|bound| (op, bound))) {
                let before = Expr::compare(op, left.clone(), typed(bound, left.ty()));
                checked_value(&yes(), &before);
                let after = checked_predicate(&yes(), &before);
                assert!(after.descendants().all(|part| !matches!(part.op(), ScalarOp::Call { .. })), "{after:?}");
            }
        }
    }
}

#[test]
fn what_would_overflow_round_or_lose_a_null_stays() {
    let cases = [
        lt(call("-", a(), 1), i32::MAX),
        eq(unary("-", a()), i32::MIN),
        eq(call("*", a(), 0), 0),
        eq(call("*", a(), 2), 5),
        lt(call("+", f(), 1.0), 2.0),
        lt(call("-", d(), date("2020-01-01")), Expr::bigint(3)),
        years(Eq, 2020),
    ];
    for before in cases {
        assert_eq!(checked_value(&yes(), &before), before);
    }
}

#[test]
fn years_become_dates() {
    let (from, until) = (ge(d(), date("2020-01-01")), lt(d(), date("2021-01-01")));
    let cases = [
        (years(Eq, 2020), and([from.clone(), until.clone()])),
        (and([years(Ge, 2019), years(Le, 2020)]), and([ge(d(), date("2019-01-01")), until.clone()])),
        (years(Gt, 2019), and([from, year().is_not_null()])),
        (years(Le, 2020), and([until, year().is_not_null()])),
        (years(Eq, 20_000), years(Eq, 20_000)),
    ];
    for (before, after) in cases {
        assert_eq!(checked_predicate(&yes(), &before), after, "{before:?}");
    }
    for op in COMPARISONS {
        checked_predicate(&yes(), &years(op, 2020));
        checked_predicate(&yes(), &!years(op, 2020));
    }
}

#[test]
fn a_date_that_is_not_null_may_have_no_year() {
    let after = checked_predicate(&d().is_not_null(), &years(Ge, 2020));
    assert!(after.conjuncts().contains(&year().is_not_null()), "{after:?}");
}
