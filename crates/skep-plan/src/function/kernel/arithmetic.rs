//! The arithmetic operators, checked for overflow.

use super::{NOT_KNOWN, Outcome, exact, float, overflow, temporal};
use crate::{DataType, EvalError, Float, Value};

pub fn add(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(a)), Value::Float(Float(b))] => float(a + b, ty),
        [Value::Interval(a), Value::Interval(b)] => a.plus(*b).map(Value::Interval).ok_or_else(|| overflow(ty)),
        [Value::Date(date), Value::Integer(days)] | [Value::Integer(days), Value::Date(date)] => {
            temporal::add_days(*date, *days)
        }
        [moment, Value::Interval(span)] | [Value::Interval(span), moment] => temporal::add_interval(moment, *span),
        _ => aligned(args, ty, i128::checked_add),
    }
}

pub fn subtract(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(a)), Value::Float(Float(b))] => float(a - b, ty),
        [Value::Date(a), Value::Date(b)] => Ok(Value::Integer(i128::from(*a) - i128::from(*b))),
        [Value::Date(date), Value::Integer(days)] => temporal::add_days(*date, days.saturating_neg()),
        [Value::Timestamp(a), Value::Timestamp(b)] => temporal::difference(*a, *b),
        [left, Value::Interval(span)] => {
            add(&[left.clone(), Value::Interval(span.times(-1).ok_or(EvalError::NotKnown)?)], ty)
        }
        _ => aligned(args, ty, i128::checked_sub),
    }
}

pub fn negate(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(number))] => float(-number, ty),
        [Value::Interval(span)] => span.times(-1).map(Value::Interval).ok_or_else(|| overflow(ty)),
        [number] => exact(number.as_exact().ok_or(EvalError::NotKnown)?.units.checked_neg(), ty),
        _ => NOT_KNOWN,
    }
}

pub fn multiply(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(a)), Value::Float(Float(b))] => float(a * b, ty),
        [Value::Interval(span), Value::Integer(factor)] | [Value::Integer(factor), Value::Interval(span)] => {
            let product = i32::try_from(*factor).ok().and_then(|factor| span.times(factor.into()));
            product.map(Value::Interval).ok_or(EvalError::NotKnown)
        }
        [a, b] => {
            let (a, b) = a.as_exact().zip(b.as_exact()).ok_or(EvalError::NotKnown)?;
            exact(a.units.checked_mul(b.units), ty)
        }
        _ => NOT_KNOWN,
    }
}

/// IEEE division, in which a zero divisor gives infinity.
pub fn divide(args: &[Value], ty: &DataType) -> Outcome {
    let [Value::Float(Float(a)), Value::Float(Float(b))] = args else { return NOT_KNOWN };
    float(a / b, ty)
}

/// Division that truncates integers towards zero, and fails on a zero divisor.
pub fn divide_whole(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [_, divisor] if divisor.magnitude() == Some(0.0) => Err(division_by_zero()),
        [Value::Integer(a), Value::Integer(b)] => exact(a.checked_div(*b), ty),
        _ => divide(args, ty),
    }
}

/// The remainder, which has the sign of the dividend.
pub fn remainder(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(a)), Value::Float(Float(b))] => float(a % b, ty),
        [_, divisor] if divisor.magnitude() == Some(0.0) => Err(division_by_zero()),
        // Whether the least integer overflows here depends on its width.
        [Value::Integer(a), Value::Integer(-1)] if exact(a.checked_neg(), ty).is_err() => NOT_KNOWN,
        _ => aligned(args, ty, i128::checked_rem),
    }
}

fn division_by_zero() -> EvalError {
    EvalError::Failed("division by zero".into())
}

/// Applies an operation to the digits of two exact numbers, each converted to the result's type.
fn aligned(args: &[Value], ty: &DataType, operation: fn(i128, i128) -> Option<i128>) -> Outcome {
    let [a, b] = args else { return NOT_KNOWN };
    let (a, b) = a.as_exact().zip(b.as_exact()).ok_or(EvalError::NotKnown)?;
    // No decimal has 39 digits, but an engine may let a HUGEINT pass for one unchecked.
    if !(ty.is_integer() || a.fits(38) && b.fits(38)) {
        return NOT_KNOWN;
    }
    let [a, b] = [a, b].map(|number| match *ty {
        DataType::Decimal { precision, scale } => number.rescaled(scale).filter(|number| number.fits(precision)),
        _ => Some(number),
    });
    exact(a.zip(b).and_then(|(a, b)| operation(a.units, b.units)), ty)
}
