//! What rules ask about predicates.

use super::*;
use crate::simplify::{
    factor_or, implied_on, is_never_null, is_null_when_padded, rejects_padding, treats_equals_alike,
};

#[test]
fn rejected_columns() {
    let cases = [
        (gt(call("+", a(), b()), 1), set(&[a(), b()])),
        (and([p(), a().is_null()]), set(&[p()])),
        (or([eq(a(), b()), among(a(), [1, 2])]), set(&[a()])),
        (!and([p(), q()]), set(&[])),
        (!or([p(), a().is_null()]), set(&[p(), a()])),
        (same(a(), b()), set(&[])),
        (same(p(), yes()), set(&[p()])),
        (eq(a().coalesce([0.expr()]), 0), set(&[])),
        (gt(when(p(), a(), null()), 0), set(&[a(), p()])),
    ];
    for (predicate, columns) in cases {
        assert_eq!(rejected_nulls(&predicate), columns, "{predicate:?}");
    }
}

#[test]
fn padding_nulls_columns_together() {
    let padded = set(&[a(), b()]);
    assert!(rejects_padding(&or([gt(a(), 1), b().is_not_null()]), &padded));
    assert!(!rejects_padding(&or([gt(a(), 1), p()]), &padded));
    assert!(is_null_when_padded(&a().coalesce([b()]), &padded));
    assert!(!is_null_when_padded(&a().is_not_null(), &padded));
    assert!(!is_null_when_padded(&and([gt(a(), 1), p()]), &padded));
}

#[test]
fn never_null() {
    let not_null = set(&[a(), s()]);
    assert!(is_never_null(&call("+", b().coalesce([a()]), 1), &not_null));
    assert!(is_never_null(&when(p(), a(), 1), &not_null));
    assert!(!is_never_null(&when(p(), a(), b()), &not_null));
    assert!(!is_never_null(&s().try_cast(DataType::Int), &not_null));
}

#[test]
fn equal_is_not_identical() {
    let pinned = |conjunct: Expr| pinned_constant(&conjunct).map(|(_, literal)| literal);
    assert_eq!(pinned(eq(a(), 1)), Some(Expr::int(1)));
    assert_eq!(pinned(f().is_null()), Some(Expr::null(DataType::Double)));
    assert_eq!(pinned(eq(f(), 0.0)), None);
    assert_eq!(pinned(eq(a(), b())), None);

    let columns = set(&[a(), f()]);
    assert!(treats_equals_alike(&or([gt(f(), 0.0), f().is_null(), eq(a().cast(DataType::Text), s())]), &columns));
    assert!(!treats_equals_alike(&eq(f().cast(DataType::Text), s()), &columns));
}

#[test]
fn factoring() {
    let key = || eq(a(), b());
    assert_eq!(factor_or(&or([and([key(), p()]), and([key(), q()])])), and([key(), or([p(), q()])]));
    assert_eq!(factor_or(&and([q(), or([and([key(), p()]), key()])])), and([q(), key()]));
    let coin = || gt(random(), 0.5);
    for stays in [or([and([key(), p()]), q()]), or([and([coin(), p()]), and([coin(), q()])])] {
        assert_eq!(factor_or(&stays), stays);
    }
}

#[test]
fn implied_disjunctions() {
    let on = |conjunct: Expr| implied_on(&conjunct, &set(&[a(), s()]));
    let first = || and([eq(a(), 1), p()]);
    let nested = and([q(), or([eq(a(), 2), and([eq(a(), 3), p()])])]);
    assert_eq!(on(or([first(), nested])), Some(or([eq(a(), 1), eq(a(), 2), eq(a(), 3)])));
    assert_eq!(on(or([first(), q()])), None);
    assert_eq!(on(or([first(), and([eq(parsed(), 2), q()])])), None);
    assert_eq!(on(or([eq(a(), 1), gt(a(), 2)])), None);
}
