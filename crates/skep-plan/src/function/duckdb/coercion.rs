//! The conversions that DuckDB makes unasked.

use super::{MAX_PRECISION, cast};
use crate::function::row::Kind;
use crate::function::semantics::{Meeting, Operand};
use crate::{DataType, Value};

/// The type of an integer as it is written, without a cast.
pub(super) fn bare_integer_type(value: i128) -> DataType {
    if value.unsigned_abs() <= i32::MAX as u128 {
        DataType::Int
    } else if i64::try_from(value).is_ok() {
        DataType::BigInt
    } else {
        DataType::HugeInt
    }
}

/// Whether this is a bare integer that `ty` can hold. It then takes that type, however narrow.
fn is_integer_within(operand: Operand, ty: &DataType) -> bool {
    let (Some(&Value::Integer(value)), Some((min, max))) = (operand.literal, ty.integer_range()) else { return false };
    *operand.ty == bare_integer_type(value) && (min..=max).contains(&value)
}

/// A string literal takes any type.
fn is_string(operand: Operand) -> bool {
    matches!(operand.literal, Some(Value::Text(_)))
}

/// A type's place in the chain along which numbers widen.
fn numeric_rank(ty: &DataType) -> Option<u8> {
    Some(match ty {
        DataType::TinyInt => 0,
        DataType::SmallInt => 1,
        DataType::Int => 2,
        DataType::BigInt => 3,
        DataType::HugeInt => 4,
        DataType::Decimal { .. } => 5,
        DataType::Real => 6,
        DataType::Double => 7,
        _ => return None,
    })
}

fn widens(from: &DataType, to: &DataType) -> bool {
    matches!((from, to), (DataType::Null, _) | (DataType::Date, DataType::Timestamp))
        || numeric_rank(from).zip(numeric_rank(to)).is_some_and(|(from, to)| from < to)
}

/// The cost of passing an argument. The figures are DuckDB's own, so that the same overload wins.
pub(super) fn implicit_cost(arg: Operand, parameter: Kind) -> Option<u32> {
    let widening = match parameter {
        Kind::Any | Kind::AsText => return Some(200),
        Kind::BigInt => 101,
        Kind::Int => 102,
        Kind::HugeInt => 103,
        Kind::Double => 104,
        Kind::Decimal => 105,
        Kind::Timestamp => 120,
        Kind::Text => 149,
        _ => 110,
    };
    match parameter.ty() {
        None if matches!(arg.ty, DataType::Decimal { .. }) => Some(0),
        None => (arg.ty.is_integer() || *arg.ty == DataType::Null).then_some(widening),
        Some(ty) if ty == *arg.ty => Some(0),
        Some(_) if is_string(arg) => Some(20),
        Some(ty) if is_integer_within(arg, &ty) => Some(widening - 90),
        Some(ty) => widens(arg.ty, &ty).then_some(widening),
    }
}

/// The digits before and after the point that DuckDB reckons an exact type to have.
pub(super) fn digits(ty: &DataType) -> Option<(u8, u8)> {
    Some(match *ty {
        DataType::TinyInt => (3, 0),
        DataType::SmallInt => (5, 0),
        DataType::Int => (10, 0),
        DataType::BigInt => (19, 0),
        DataType::HugeInt => (MAX_PRECISION, 0),
        DataType::Decimal { precision, scale } if scale <= precision && precision <= MAX_PRECISION => {
            (precision - scale, scale)
        }
        _ => return None,
    })
}

/// The digits before and after the point that hold the values of two exact types.
pub(super) fn joint_digits(left: &DataType, right: &DataType) -> Option<(u8, u8)> {
    digits(left).zip(digits(right)).map(|(left, right)| (left.0.max(right.0), left.1.max(right.1)))
}

/// A decimal with this scale and, as far as there is room, so many digits before the point.
pub(super) fn decimal(whole: u8, scale: u8) -> DataType {
    DataType::Decimal { precision: (whole + scale).min(MAX_PRECISION), scale }
}

/// The type in which two operands meet.
pub(super) fn combine(meeting: Meeting, left: Operand, right: Operand) -> Option<DataType> {
    let meeting = if meeting == Meeting::Membership { Meeting::Equality } else { meeting };
    let either_way = |rule: &dyn Fn(Operand, Operand) -> bool| {
        [(left, right), (right, left)].into_iter().find(|(from, to)| rule(*from, *to)).map(|(_, to)| to.ty.clone())
    };
    let takes_the_other = |from: Operand, to: Operand| {
        from.ty == to.ty || is_string(from) || is_integer_within(from, to.ty) && !is_integer_within(to, to.ty)
    };
    either_way(&takes_the_other)
        .or_else(|| combine_decimals(meeting, left.ty, right.ty))
        .or_else(|| either_way(&|from, to| widens(from.ty, to.ty)))
        .or_else(|| either_way(&|from, to| is_forced(meeting, from.ty, to.ty)))
}

fn combine_decimals(meeting: Meeting, left: &DataType, right: &DataType) -> Option<DataType> {
    let (whole, scale) = joint_digits(left, right)?;
    match (left.is_integer(), right.is_integer(), meeting) {
        (true, true, _) => None,
        // Past 38 digits, results give up their fraction, and comparisons their range.
        (false, false, Meeting::Alternatives | Meeting::SetOperation) => {
            Some(decimal(whole, scale.min(MAX_PRECISION - whole)))
        }
        _ => Some(decimal(whole, scale)),
    }
}

/// The conversions that are not implicit in a call, but are made where operands meet.
fn is_forced(meeting: Meeting, from: &DataType, to: &DataType) -> bool {
    match (meeting, from, to) {
        (_, DataType::Boolean, _) if to.is_integer() => true,
        (Meeting::Equality | Meeting::SetOperation, DataType::Boolean, _) if to.is_numeric() => true,
        (Meeting::Equality, DataType::Text, _) | (Meeting::SetOperation, _, DataType::Text) => cast::exists(from, to),
        _ => false,
    }
}
