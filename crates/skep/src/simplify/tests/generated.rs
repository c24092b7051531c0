//! Random expressions over few columns and values, so that their parts often meet.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;

use super::*;
use crate::simplify::{factor_or, implied_on, is_never_null, is_null_when_padded, rejects_padding};

fn literal() -> impl Strategy<Value = Expr> {
    prop_oneof![12 => (1..5).prop_map(Expr::int), 1 => Just(null())]
}

fn number() -> impl Strategy<Value = Expr> {
    let compound = vec![
        call("+", a(), b()),
        call("-", 5, a()),
        call("*", a(), 2),
        a().coalesce([b()]),
        when(p(), a(), 2),
        a().cast(DataType::BigInt).cast(DataType::Int),
    ];
    prop_oneof![6 => Just(a()), 2 => Just(b()), 1 => select(compound)]
}

fn condition() -> impl Strategy<Value = Expr> {
    use Comparison::{Distinct, Eq, Ge, Gt, Le, Lt, Ne, NotDistinct};
    let comparison = || select(vec![Eq, Ne, Lt, Le, Gt, Ge, NotDistinct, Distinct]);
    let constant = || select(vec![yes(), no(), Expr::null(DataType::Boolean)]);
    let leaf = prop_oneof![
        8 => (comparison(), number(), literal()).prop_map(|(op, left, right)| Expr::compare(op, left, right)),
        2 => (comparison(), number(), number()).prop_map(|(op, left, right)| Expr::compare(op, left, right)),
        3 => (number(), prop::collection::vec(literal(), 1..4)).prop_map(|(operand, items)| operand.in_list(items)),
        2 => number().prop_map(Expr::is_null),
        2 => Just(p()),
        1 => constant(),
    ];
    leaf.prop_recursive(3, 16, 3, move |inner| {
        let several = || prop::collection::vec(inner.clone(), 2..4);
        prop_oneof![
            4 => several().prop_map(Expr::and),
            4 => several().prop_map(Expr::or),
            3 => inner.clone().prop_map(|operand| !operand),
            1 => (comparison(), inner.clone(), constant()).prop_map(|(op, left, right)| Expr::compare(op, left, right)),
            1 => (inner.clone(), inner.clone(), inner.clone()).prop_map(|(test, then, other)| when(test, then, other)),
            1 => (inner.clone(), inner.clone()).prop_map(|(first, second)| first.coalesce([second])),
        ]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn simplifying_keeps_meaning(given in condition(), expr in condition()) {
        for given in [yes(), checked_predicate(&yes(), &given), given] {
            checked_value(&given, &expr);
            checked_predicate(&given, &expr);
        }
    }

    #[test]
    fn claims_about_predicates_hold(expr in condition()) {
        let chosen = set(&[a(), p()]);
        let (factored, implied) = (factor_or(&expr), implied_on(&expr, &chosen));
        for row in rows(expr.columns()) {
            let nulls: ColumnSet = row.iter().filter(|(_, value)| value.is_null()).map(|(column, _)| *column).collect();
            let is_null = evaluate(&expr, &row) == Some(Value::Null);
            assert_eq!(evaluate(&factored, &row), evaluate(&expr, &row));
            assert!(is_null || !is_null_when_padded(&expr, &nulls));
            assert!(!is_null || !is_never_null(&expr, &(expr.columns() - &nulls)));
            if passes(&expr, &row) {
                assert!(!rejected_nulls(&expr).intersects(&nulls) && !rejects_padding(&expr, &nulls));
                assert!(implied.as_ref().is_none_or(|implied| passes(implied, &row)));
            }
        }
    }
}
