//! Rounding, and the mathematical functions whose results do not depend on a library.

use super::{NOT_KNOWN, Outcome, arithmetic, exact, float};
use crate::{DataType, Decimal, EvalError, Float, Value};

pub fn abs(args: &[Value], ty: &DataType) -> Outcome {
    match args {
        [Value::Float(Float(number))] => float(number.abs(), ty),
        [number] if number.as_exact().is_some_and(|number| number.units >= 0) => Ok(number.clone()),
        _ => arithmetic::negate(args, ty),
    }
}

pub fn sign(args: &[Value], _: &DataType) -> Outcome {
    match args {
        [Value::Integer(number)] => Ok(Value::Integer(number.signum())),
        [Value::Float(Float(number))] => Ok(Value::Integer(i128::from(*number > 0.0) - i128::from(*number < 0.0))),
        _ => NOT_KNOWN,
    }
}

/// Rounds halves away from zero.
pub fn round(args: &[Value], ty: &DataType) -> Outcome {
    to_places(args, ty, f64::round, |rest, unit| if rest.abs() >= unit / 2 { rest.signum() } else { 0 })
}

pub fn trunc(args: &[Value], ty: &DataType) -> Outcome {
    to_places(args, ty, f64::trunc, |_, _| 0)
}

pub fn floor(args: &[Value], ty: &DataType) -> Outcome {
    to_places(args, ty, f64::floor, |rest, _| rest.signum().min(0))
}

pub fn ceil(args: &[Value], ty: &DataType) -> Outcome {
    to_places(args, ty, f64::ceil, |rest, _| rest.signum().max(0))
}

/// Rounds to a number of places after the point. `carry` adjusts a truncated exact number, given the part that was
/// cut off and the size of the last place that was kept.
fn to_places(args: &[Value], ty: &DataType, whole: fn(f64) -> f64, carry: fn(i128, i128) -> i128) -> Outcome {
    let (number, places) = match args {
        [Value::Float(Float(number))] => return float(whole(*number), ty),
        [number] => (number, 0),
        [number, Value::Integer(places @ 0..=22)] => (number, *places as u8),
        _ => return NOT_KNOWN,
    };
    let power = |exponent| Decimal::power(exponent).ok_or(EvalError::NotKnown);
    if let Value::Float(Float(number)) = number {
        let factor = power(places)? as f64;
        let rounded = whole(number * factor) / factor;
        return float(if rounded.is_finite() { rounded } else { *number }, ty);
    }
    let Decimal { units, scale } = number.as_exact().ok_or(EvalError::NotKnown)?;
    let unit = power(scale.saturating_sub(places))?;
    exact(Some(units / unit + carry(units % unit, unit)), ty)
}

pub fn sqrt(args: &[Value], ty: &DataType) -> Outcome {
    let [Value::Float(Float(number))] = args else { return NOT_KNOWN };
    float(number.sqrt(), ty)
}

/// Whole powers of whole numbers, as far as a float holds them exactly.
pub fn pow(args: &[Value], ty: &DataType) -> Outcome {
    let [Value::Float(Float(base)), Value::Float(Float(exponent))] = args else { return NOT_KNOWN };
    let is_whole = base.fract() == 0.0 && exponent.fract() == 0.0 && *base != 0.0 && (0.0..64.0).contains(exponent);
    match (*base as i128).checked_pow(*exponent as u32) {
        Some(power) if is_whole && power.unsigned_abs() <= 1 << f64::MANTISSA_DIGITS => float(power as f64, ty),
        _ => NOT_KNOWN,
    }
}

pub fn pi(_: &[Value], ty: &DataType) -> Outcome {
    float(std::f64::consts::PI, ty)
}

pub fn is_nan(args: &[Value], _: &DataType) -> Outcome {
    let [Value::Float(Float(number))] = args else { return NOT_KNOWN };
    Ok(Value::Boolean(number.is_nan()))
}
