//! Testing a predicate on a column's listed values, which are in ascending order.

use std::cmp::Ordering;
use std::mem::discriminant;
use std::ops::Range;

use fixedbitset::FixedBitSet;
use skep_plan::{Datum, Dialect, EvalError, Expr, ScalarOp, Value};

/// Whether a row passes, given the value of the predicate. One on which it fails is not returned.
pub(super) fn passes(outcome: Result<Value, EvalError>) -> Option<bool> {
    (outcome != Err(EvalError::NotKnown)).then(|| outcome == Ok(Value::Boolean(true)))
}

/// The positions of the values that pass a predicate on one column, with NULL after the last. `None` if skep cannot tell.
pub(super) fn passing<T>(
    predicate: &Expr,
    items: &[T],
    value: fn(&T) -> &Datum,
    dialect: Dialect,
) -> Option<FixedBitSet> {
    let (mut passing, null) = (FixedBitSet::with_capacity(items.len() + 1), items.len());
    let equal_to = |constant: &Expr| -> Option<Range<usize>> {
        let constant = Datum::of(constant.as_literal()?)?;
        let start = items.partition_point(|item| *value(item) < constant);
        let is_comparable = items.first().is_none_or(|item| discriminant(value(item)) == discriminant(&constant));
        is_comparable.then(|| start..start + usize::from(items.get(start).is_some_and(|it| *value(it) == constant)))
    };
    let is_column = |operand: &Expr| operand.as_widened_column().is_some();
    let is_null = |item: &Expr| item.as_literal().is_some_and(Value::is_null);
    let is_literal_list = |args: &[Expr]| match args {
        [operand, list @ ..] => is_column(operand) && list.iter().all(|it| is_null(it) || equal_to(it).is_some()),
        [] => false,
    };
    match predicate.parts() {
        (ScalarOp::IsNull, [operand]) if is_column(operand) => passing.insert(null),
        (ScalarOp::IsNotNull, [operand]) if is_column(operand) => passing.insert_range(..null),
        (ScalarOp::In, [operand, list @ ..]) if is_column(operand) => {
            for item in list.iter().filter(|item| !is_null(item)) {
                passing.insert_range(equal_to(item)?);
            }
        }
        // Evaluating it on each value would read the whole list each time.
        (ScalarOp::Not, [test]) if *test.op() == ScalarOp::In && is_literal_list(test.args()) => {
            // With a NULL in the list, NOT IN is never true.
            if !test.args().iter().any(is_null) {
                passing = self::passing(test, items, value, dialect)?;
                passing.toggle_range(..null);
            }
        }
        (ScalarOp::Compare(comparison), [operand, constant]) if is_column(operand) && !comparison.is_null_safe() => {
            let equal = equal_to(constant)?;
            passing.set_range(..equal.start, comparison.holds(Ordering::Less));
            passing.set_range(equal.end..null, comparison.holds(Ordering::Greater));
            passing.set_range(equal, comparison.holds(Ordering::Equal));
        }
        _ => {
            let ty = predicate.descendants().find(|part| part.as_column().is_some())?.ty();
            let whole = |item| Some(value(item)).filter(|value| !value.may_be_cut());
            let values = items.iter().map(|item| whole(item)?.to_value(ty)).chain([Some(Value::Null)]);
            for (position, value) in values.enumerate() {
                passing.set(position, passes(predicate.evaluate(dialect, &|_| value.clone()))?);
            }
        }
    }
    Some(passing)
}

/// The positions of the values that two lists share.
pub(super) fn shared<'a, T>(
    lists: [&'a [T]; 2],
    value: fn(&T) -> &Datum,
) -> impl Iterator<Item = (usize, usize)> + use<'a, T> {
    let (mut a, mut b) = (0, 0);
    std::iter::from_fn(move || {
        loop {
            let order = value(lists[0].get(a)?).cmp(value(lists[1].get(b)?));
            (a, b) = (a + usize::from(order.is_le()), b + usize::from(order.is_ge()));
            if order.is_eq() {
                return Some((a - 1, b - 1));
            }
        }
    })
}
