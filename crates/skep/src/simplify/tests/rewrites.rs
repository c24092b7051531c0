//! What expressions become, and the near misses that must stay.

use skep_plan::DataType::{BigInt, Boolean, Double, Int, SmallInt};

use super::*;

fn decimal(precision: u8, scale: u8) -> DataType {
    DataType::Decimal { precision, scale }
}

#[test]
fn values_simplify() {
    let cases = [
        (call("+", call("*", 2, 3), a()), call("+", 6, a())),
        (call("+", a(), null()), null()),
        (eq(a(), null()), Expr::null(Boolean)),
        (a().cast(Int), a()),
        (a().cast(BigInt).cast(Int), a()),
        (a().cast(BigInt).cast(decimal(30, 2)), a().cast(decimal(30, 2))),
        (a().try_cast(BigInt), a().cast(BigInt)),
        (gt(a().cast(BigInt), Expr::bigint(3)), gt(a(), 3)),
        (eq(a().cast(BigInt), b().cast(BigInt)), eq(a(), b())),
        (a().cast(BigInt).in_list([1, 2].map(Expr::bigint)), among(a(), [1, 2])),
        (a().cast(Double).is_null(), a().is_null()),
        (!and([gt(a(), 1), !p(), b().is_null()]), or([le(a(), 1), p(), b().is_not_null()])),
        (same(a(), a()), yes()),
        (distinct(a(), null()), a().is_not_null()),
        (eq(p(), yes()), p()),
        (eq(gt(a(), 1), no()), le(a(), 1)),
        (among(a(), [1]), eq(a(), 1)),
        (Expr::case([(no(), a()), (p(), b()), (yes(), 1.expr())], 2.expr()), when(p(), b(), 1)),
        (when(p(), a(), a()), a()),
        (null().coalesce([a(), 1.expr(), b()]), a().coalesce([1.expr()])),
        (and([gt(a(), 1), ge(a(), 3), ne(a(), 0)]), ge(a(), 3)),
        (and([ge(a(), 2), le(a(), 2)]), eq(a(), 2)),
        (and([among(a(), [1, 2, 3, 4]), among(a(), [2, 3, 4, 5]), ne(a(), 3)]), among(a(), [2, 4])),
        (and([ne(a(), 1), ne(a(), 2)]), !among(a(), [1, 2])),
        (or([eq(a(), 1), eq(a(), 2), p()]), or([among(a(), [1, 2]), p()])),
        (or([gt(a(), 1), eq(a(), 4)]), gt(a(), 1)),
        (or([a().is_null(), a().is_not_null()]), yes()),
        (and([p(), or([p(), q()])]), p()),
        (or([p(), and([p(), q()])]), p()),
    ];
    for (before, after) in cases {
        assert_eq!(checked_value(&yes(), &before), after, "{before:?}");
    }
}

#[test]
fn predicates_simplify_where_values_must_keep_null() {
    let cases = [
        (Expr::null(Boolean), no()),
        (eq(a(), a()), a().is_not_null()),
        (ne(a(), a()), no()),
        (and([eq(a(), 1), eq(a(), 4)]), no()),
        (and([ge(a(), 5), le(a(), 1)]), no()),
        (and([p(), !p()]), no()),
        (and([lt(a(), b()), ge(a(), b())]), no()),
        (or([gt(a(), 1), le(a(), 1)]), a().is_not_null()),
        (or([Expr::null(Boolean), p()]), p()),
        (and([a().is_not_null(), gt(a(), 1)]), gt(a(), 1)),
        (and([a().is_null(), gt(a(), b())]), no()),
        (same(p(), yes()), p()),
        (same(p(), no()), !p()),
        (a().in_list([null(), 1.expr()]), eq(a(), 1)),
        (!a().in_list([null(), 1.expr()]), no()),
        (when(p(), yes(), no()), p()),
        (when(p(), yes(), q()), or([p(), q()])),
        (p().coalesce([no()]), p()),
    ];
    for (before, after) in cases {
        assert_eq!(checked_predicate(&yes(), &before), after, "{before:?}");
        assert_eq!(checked_value(&yes(), &before), before);
    }
}

#[test]
fn the_input_decides() {
    let not_null = || and([a().is_not_null(), b().is_not_null()]);
    let cases = [
        (eq(a(), 4), gt(a(), call("+", 1, 2)), yes()),
        (eq(a(), 4), eq(a(), b()), eq(b(), 4)),
        (a().is_null(), gt(a(), b()), Expr::null(Boolean)),
        (gt(a(), 3), and([gt(a(), 1), p()]), p()),
        (gt(a(), 3), among(a(), [1, 2]), no()),
        (among(a(), [1, 5]), and([gt(a(), 1), lt(a(), 5)]), no()),
        (and([ge(a(), 1), ne(a(), 1), p(), gt(b(), 2)]), gt(a(), 1), yes()),
        (gt(call("+", a(), b()), 3), gt(call("+", a(), b()), 2), yes()),
        (gt(f(), 1.0), gt(f(), 0.0), yes()),
        (lt(a(), b()), ne(a(), b()), yes()),
        (lt(a(), b()), eq(a(), b()), no()),
        (or([p(), gt(a(), 1)]), or([p(), gt(a(), 1)]), yes()),
        (and([eq(a(), 1), lt(a(), b())]), lt(a(), b()), yes()),
        (!p(), or([p(), q()]), q()),
        (not_null(), !a().is_not_null(), no()),
        (not_null(), eq(a(), a()), yes()),
        (not_null(), distinct(a(), b()), ne(a(), b())),
        (not_null(), and([eq(a(), 1), eq(a(), 2)]), no()),
        (not_null(), when(a().is_null(), 0, b()), b()),
        (not_null(), a().coalesce([parsed()]), a()),
    ];
    for (given, before, after) in cases {
        assert_eq!(checked_value(&given, &before), after, "{before:?} given {given:?}");
    }
}

#[test]
fn near_misses_stay() {
    let cases = [
        (yes(), and([eq(a(), 2), eq(call("+", a(), b()), 2)])),
        (yes(), and([ge(a(), 1), le(a(), 4), ne(a(), 2)])),
        (yes(), or([p(), !p()])),
        (yes(), distinct(p(), yes())),
        (yes(), !when(p(), yes(), no())),
        (yes(), lt(a().cast(Double), 2.4)),
        (yes(), lt(a().cast(BigInt), Expr::bigint(1 << 40))),
        (yes(), eq(a().cast(SmallInt).cast(Int), b())),
        (yes(), eq(parsed(), 1)),
        (yes(), eq(Expr::text("x").cast(Int), a())),
        (yes(), when(p(), gt(parsed(), 0), no())),
        (yes(), when(p(), gt(call("+", a(), b()), 0), no())),
        (yes(), eq(random(), random())),
        (yes(), and([gt(random(), 0.5), lt(random(), 0.25)])),
        (gt(random(), 0.5), gt(random(), 0.5)),
        (p(), when(p(), gt(parsed(), 0), no())),
        (a().is_null(), gt(a().coalesce([parsed()]), 0)),
        (eq(s(), Expr::text("x")), eq(parsed(), a())),
        (eq(f(), 0.0), eq(f().cast(DataType::Text), s())),
        (s().is_not_null(), parsed().is_null()),
        (le(a(), b()), lt(a(), b())),
        (gt(a(), 1), gt(a(), 2)),
    ];
    for (given, expr) in cases {
        assert_eq!(checked_predicate(&given, &expr), expr, "given {given:?}");
    }
}

#[test]
fn a_join_knows_both_inputs() {
    let known = [&facts(&eq(a(), 1)), &facts(&gt(b(), 3))];
    assert!(Simplifier::new(DIALECT, &known).implies(&lt(a(), b())));
}

#[test]
fn postgres_text_has_no_known_order() {
    let between = and([gt(s(), Expr::text("a")), lt(s(), Expr::text("B"))]);
    assert_eq!(Simplifier::new(Dialect::Postgres, &[]).predicate(&between), between);
    assert_eq!(Simplifier::new(Dialect::DuckDb, &[]).predicate(&between), no());
}

#[test]
fn a_simple_expression_stays_shared() {
    let simple = and([ge(a(), 1), le(a(), 4), or([p(), among(b(), [1, 2, 3])])]);
    assert!(std::ptr::eq(Simplifier::new(DIALECT, &[]).predicate(&simple).op(), simple.op()));
}

#[test]
fn wide_junctions_merge() {
    let items = || (0..20_000).map(Expr::int);
    let simplifier = Simplifier::new(DIALECT, &[]);
    assert_eq!(simplifier.predicate(&Expr::or(items().map(|item| eq(a(), item)))), a().in_list(items()));
    let excluded = items().skip(1).map(|item| ne(a(), item));
    assert_eq!(simplifier.predicate(&Expr::and(excluded.chain([a().in_list(items())]))), eq(a(), 0));
}
