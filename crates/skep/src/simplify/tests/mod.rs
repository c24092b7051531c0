//! Every case is also evaluated, before and after, on all rows over a small domain with NULLs.

mod generated;
mod predicates;
mod rewrites;
mod solving;

use std::sync::LazyLock;

use skep_plan::{ColumnId, ColumnSet, Comparison, DataType, Decimal, Dialect, Expr, Ids, ScalarOp, Value};

use super::{RowFacts, Simplifier, pinned_constant, rejected_nulls};

const DIALECT: Dialect = Dialect::DuckDb;

static COLUMNS: LazyLock<[Expr; 8]> = LazyLock::new(|| {
    use DataType::{Boolean, Date, Double, Int, Text};
    let money = DataType::Decimal { precision: 10, scale: 2 };
    let mut ids = Ids::default();
    [("a", Int), ("b", Int), ("p", Boolean), ("q", Boolean), ("f", Double), ("s", Text), ("d", Date), ("m", money)]
        .map(|(name, ty)| Expr::column(ids.column(name, ty.clone()), ty))
});

macro_rules! shorthands {
    ($($column:ident = $at:literal),*; $($name:ident = $comparison:ident),*) => {
        $(fn $column() -> Expr { COLUMNS[$at].clone() })*
        $(fn $name(left: impl Operand, right: impl Operand) -> Expr {
            Expr::compare(Comparison::$comparison, left.expr(), right.expr())
        })*
    };
}

shorthands!(a = 0, b = 1, p = 2, q = 3, f = 4, s = 5, d = 6, m = 7;
    eq = Eq, ne = Ne, lt = Lt, le = Le, gt = Gt, ge = Ge, same = NotDistinct, distinct = Distinct);

trait Operand {
    fn expr(self) -> Expr;
}

impl Operand for Expr {
    fn expr(self) -> Expr {
        self
    }
}

impl Operand for i32 {
    fn expr(self) -> Expr {
        Expr::int(self)
    }
}

impl Operand for f64 {
    fn expr(self) -> Expr {
        Expr::literal(Value::float(self), DataType::Double)
    }
}

fn yes() -> Expr {
    Expr::boolean(true)
}

fn no() -> Expr {
    Expr::boolean(false)
}

fn null() -> Expr {
    Expr::null(DataType::Int)
}

fn and<const N: usize>(operands: [Expr; N]) -> Expr {
    Expr::and(operands)
}

fn or<const N: usize>(operands: [Expr; N]) -> Expr {
    Expr::or(operands)
}

fn among<const N: usize>(operand: Expr, items: [i32; N]) -> Expr {
    operand.in_list(items.map(Expr::int))
}

fn when(condition: Expr, result: impl Operand, otherwise: impl Operand) -> Expr {
    Expr::case([(condition, result.expr())], otherwise.expr())
}

fn call(name: &str, left: impl Operand, right: impl Operand) -> Expr {
    DIALECT.call(name, vec![left.expr(), right.expr()], &mut Ids::default()).unwrap()
}

/// A volatile number; always the same call.
fn random() -> Expr {
    DIALECT.call("random", vec![], &mut Ids::default()).unwrap()
}

/// An integer that fails on most rows.
fn parsed() -> Expr {
    s().cast(DataType::Int)
}

fn set(columns: &[Expr]) -> ColumnSet {
    columns.iter().filter_map(Expr::as_column).collect()
}

/// The facts of a filter's output.
fn facts(predicate: &Expr) -> RowFacts {
    RowFacts {
        not_null: rejected_nulls(predicate),
        constants: predicate.conjuncts().iter().filter_map(pinned_constant).collect(),
        predicates: predicate.conjuncts().to_vec(),
    }
}

type Row = Vec<(ColumnId, Value)>;

/// Every combination of values for these columns.
fn rows(columns: &ColumnSet) -> Vec<Row> {
    columns.iter().fold(vec![Row::new()], |rows, column| {
        let mut domain: Vec<Value> = match COLUMNS[column.index()].ty() {
            DataType::Int => (0..=5).map(Value::Integer).collect(),
            DataType::Boolean => vec![Value::Boolean(false), Value::Boolean(true)],
            DataType::Double => [-0.0, 0.0, 1.0, f64::INFINITY, f64::NAN].map(Value::float).into(),
            // Each side of the first and the last day of 2020.
            DataType::Date => [18_260, 18_261, 18_262, 18_627, 18_628].map(Value::Date).into(),
            DataType::Decimal { scale, .. } => [-300, -150, -67, -66, -13, -12, 0, 50, 87, 88, 100, 112, 113, 200]
                .map(|units| Value::Decimal(Decimal { units, scale: *scale }))
                .into(),
            _ => vec![Value::Text("1".into()), Value::Text("x".into())],
        };
        domain.push(Value::Null);
        let extend = |row: &Row, value: &Value| [&row[..], &[(column, value.clone())]].concat();
        rows.iter().flat_map(|row| domain.iter().map(|value| extend(row, value))).collect()
    })
}

/// The expression's value, unless it fails.
fn evaluate(expr: &Expr, row: &Row) -> Option<Value> {
    expr.evaluate(DIALECT, &|column| row.iter().find(|(other, _)| *other == column).map(|(_, value)| value.clone()))
        .ok()
}

fn passes(predicate: &Expr, row: &Row) -> bool {
    evaluate(predicate, row) == Some(Value::Boolean(true))
}

/// The expression as a value, over rows that have passed `given`.
#[track_caller]
fn checked_value(given: &Expr, before: &Expr) -> Expr {
    let known = [&facts(given)];
    let simplifier = Simplifier::new(DIALECT, &known);
    let after = simplifier.value(before);
    assert_eq!(after.ty(), before.ty(), "{before:?} changes type");
    assert_eq!(simplifier.value(&after), after, "{before:?} given {given:?} is not simplified in one go");
    for row in rows(&(before.columns() | given.columns())).iter().filter(|row| passes(given, row)) {
        if let Some(value) = evaluate(before, row) {
            assert_eq!(evaluate(&after, row), Some(value), "{before:?} given {given:?} became {after:?}; on {row:?}");
        }
    }
    after
}

/// The expression as a predicate, over rows that have passed `given`.
#[track_caller]
fn checked_predicate(given: &Expr, before: &Expr) -> Expr {
    let known = [&facts(given)];
    let simplifier = Simplifier::new(DIALECT, &known);
    let after = simplifier.predicate(before);
    assert_ne!(after.as_literal(), Some(&Value::Null));
    assert_eq!(simplifier.predicate(&after), after, "{before:?} given {given:?} is not simplified in one go");
    assert_eq!(simplifier.implies(before), after.is_true());
    for row in rows(&(before.columns() | given.columns())).iter().filter(|row| passes(given, row)) {
        if evaluate(before, row).is_some() {
            assert_eq!(
                passes(&after, row),
                passes(before, row),
                "{before:?} given {given:?} became {after:?}; {row:?}"
            );
        }
    }
    after
}
