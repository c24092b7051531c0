//! The computations in which Hive and Spark part from the general kernels.

use crate::function::kernel::{NOT_KNOWN, Outcome, arithmetic, exact, like as pattern, math, temporal, text};
use crate::value::calendar;
use crate::{DataType, DatePart, Decimal, EvalError, Interval, Value};

pub fn add(args: &[Value], ty: &DataType) -> Outcome {
    binary(args, ty, arithmetic::add, |a, b| aligned(a, b, i128::checked_add))
}

pub fn subtract(args: &[Value], ty: &DataType) -> Outcome {
    binary(args, ty, arithmetic::subtract, |a, b| aligned(a, b, i128::checked_sub))
}

pub fn multiply(args: &[Value], ty: &DataType) -> Outcome {
    binary(args, ty, arithmetic::multiply, |a, b| {
        Some(Decimal { units: a.units.checked_mul(b.units)?, scale: a.scale + b.scale })
    })
}

pub fn divide(args: &[Value], ty: &DataType) -> Outcome {
    // One more digit than the result has settles how it is rounded.
    let scale = if let DataType::Decimal { scale, .. } = ty { scale + 1 } else { 0 };
    binary(args, ty, arithmetic::divide_whole, |a, b| {
        let dividend = a.units.checked_mul(Decimal::power((scale + b.scale).checked_sub(a.scale)?)?)?;
        Some(Decimal { units: dividend.checked_div(b.units)?, scale })
    })
}

pub fn remainder(args: &[Value], ty: &DataType) -> Outcome {
    binary(args, ty, arithmetic::remainder, |a, b| aligned(a, b, i128::checked_rem))
}

pub fn negate(args: &[Value], ty: &DataType) -> Outcome {
    if is_rounded_by_sign(args) { NOT_KNOWN } else { arithmetic::negate(args, ty) }
}

pub fn abs(args: &[Value], ty: &DataType) -> Outcome {
    if is_rounded_by_sign(args) { NOT_KNOWN } else { math::abs(args, ty) }
}

/// Spark rounds a decimal to 34 digits when it changes its sign.
fn is_rounded_by_sign(args: &[Value]) -> bool {
    matches!(args, [Value::Decimal(number)] if !number.fits(34))
}

/// Decimals are computed exactly and then rounded to the result's type. What a timestamp becomes depends on the
/// session's zone.
fn binary(
    args: &[Value],
    ty: &DataType,
    general: fn(&[Value], &DataType) -> Outcome,
    on_decimals: impl Fn(Decimal, Decimal) -> Option<Decimal>,
) -> Outcome {
    match (args, ty) {
        ([Value::Decimal(a), Value::Decimal(b)], DataType::Decimal { scale, .. }) => {
            let result = on_decimals(*a, *b).and_then(|result| result.rescaled(*scale));
            exact(Some(result.ok_or(EvalError::NotKnown)?.units), ty)
        }
        (_, DataType::Timestamp) => NOT_KNOWN,
        _ => general(args, ty).and_then(as_date),
    }
}

fn aligned(a: Decimal, b: Decimal, operation: fn(i128, i128) -> Option<i128>) -> Option<Decimal> {
    let scale = a.scale.max(b.scale);
    Some(Decimal { units: operation(a.rescaled(scale)?.units, b.rescaled(scale)?.units)?, scale })
}

/// The general kernels move a date by an interval to a timestamp. Hive 2 counts days before 1583 in another calendar.
fn as_date(value: Value) -> Outcome {
    const FIRST_GREGORIAN_DAY: i32 = -141_349;
    match value {
        Value::Timestamp(micros) => as_date(Value::Date(calendar::split(micros).0)),
        Value::Date(..FIRST_GREGORIAN_DAY) => NOT_KNOWN,
        other => Ok(other),
    }
}

pub fn date_add(args: &[Value], ty: &DataType) -> Outcome {
    if let [Value::Date(_), _] = args { add(args, ty) } else { NOT_KNOWN }
}

pub fn date_sub(args: &[Value], ty: &DataType) -> Outcome {
    if let [Value::Date(_), _] = args { subtract(args, ty) } else { NOT_KNOWN }
}

pub fn date_diff(args: &[Value], ty: &DataType) -> Outcome {
    if let [Value::Date(_), Value::Date(_)] = args { arithmetic::subtract(args, ty) } else { NOT_KNOWN }
}

pub fn add_months(args: &[Value], ty: &DataType) -> Outcome {
    let [date, Value::Integer(months)] = args else { return NOT_KNOWN };
    let months = i32::try_from(*months).map_err(|_| EvalError::NotKnown)?;
    add(&[date.clone(), Value::Interval(Interval { months, ..Interval::default() })], ty)
}

pub fn part(part: DatePart, args: &[Value]) -> Outcome {
    if let [Value::Date(_)] = args { temporal::part(part, args) } else { NOT_KNOWN }
}

/// Position 0 is position 1, and a negative length takes nothing.
pub fn substring(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Text(text), ..] if !text.is_ascii() => NOT_KNOWN,
        [_, _, Value::Integer(..=0)] => Ok(Value::text("")),
        [text, Value::Integer(0), length @ ..] => substring(&[&[text.clone(), Value::Integer(1)], length].concat(), ty),
        _ => text::substring(args, ty),
    }
}

/// A backslash escapes `%` and `_`. The engines differ on what else follows one, and on line breaks.
pub fn like(args: &[Value], ty: &DataType) -> Outcome {
    let [Value::Text(text), Value::Text(written)] = args else { return NOT_KNOWN };
    let is_plain = |text: &str| text.bytes().all(|byte| (b' '..=b'~').contains(&byte));
    if !is_plain(text) || !has_plain_escapes(written, '\\') {
        return NOT_KNOWN;
    }
    pattern::like(&[args, &[Value::text("\\")]].concat(), ty)
}

/// Whether a wildcard follows every escape character of a pattern.
pub fn has_plain_escapes(pattern: &str, escape: char) -> bool {
    pattern.split(escape).skip(1).all(|rest| rest.starts_with(['%', '_']))
}
