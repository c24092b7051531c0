//! The conversions that Hive and Spark make unasked.

use super::{MAX_PRECISION, Variant, literal};
use crate::DataType::{self, *};
use crate::Value;
use crate::function::row::Kind;
use crate::function::semantics::{Meeting, Operand};

/// The digits before and after the point.
pub(super) type Digits = (u8, u8);

/// The digits of the decimal that an exact type converts to.
pub(super) fn digits(variant: Variant, ty: &DataType) -> Option<Digits> {
    Some(match *ty {
        TinyInt => (3, 0),
        SmallInt => (5, 0),
        Int => (10, 0),
        BigInt if variant.is_spark() => (20, 0),
        BigInt => (19, 0),
        Decimal { precision, scale } if scale <= precision && precision <= MAX_PRECISION => (precision - scale, scale),
        _ => return None,
    })
}

/// The same for the operand of an operator, where an integer literal has only the digits that it is written with.
pub(super) fn decimal_digits(variant: Variant, operand: Operand) -> Option<Digits> {
    match operand.literal {
        Some(Value::Integer(value)) if variant == Variant::Hive || *operand.ty != TinyInt => {
            Some((literal::length(*value), 0))
        }
        _ => digits(variant, operand.ty),
    }
}

/// A decimal with this scale and, as far as there is room, so many digits before the point.
pub(super) fn decimal((whole, scale): Digits) -> DataType {
    Decimal { precision: (whole + scale).clamp(1, MAX_PRECISION), scale: scale.min(MAX_PRECISION) }
}

/// A type's place in the chain along which numbers widen.
fn numeric_rank(ty: &DataType) -> Option<u32> {
    Some(match ty {
        TinyInt => 0,
        SmallInt => 1,
        Int => 2,
        BigInt => 3,
        Decimal { .. } => 4,
        Real => 5,
        Double => 6,
        _ => return None,
    })
}

/// The cost of passing an argument. A conversion that is listed here is left unwritten, so every function must make it.
///
/// Hive's functions refuse text and dates, or convert them in ways that no cast
/// reproduces, so only Spark's conversions of those are spelled out.
pub(super) fn implicit_cost(variant: Variant, arg: &DataType, parameter: Kind) -> Option<u32> {
    let Some(ty) = parameter.ty() else {
        return (parameter == Kind::Any || matches!(arg, Date | Timestamp | Text)).then_some(1);
    };
    match (arg, &ty, numeric_rank(arg).zip(numeric_rank(&ty))) {
        _ if *arg == ty => Some(0),
        (Null, ..) => Some(10),
        (_, _, Some((from, to))) if from < to => Some(10 + to - from),
        _ if parameter == Kind::AsText && (arg.is_integer() || *arg == Date) => Some(50),
        _ if variant == Variant::Hive => None,
        (Date, Timestamp, _) | (Timestamp, Date, _) => Some(10),
        (Text, Double | Date, _) => Some(20),
        (Text, Timestamp, _) => Some(30),
        _ if parameter == Kind::AsText => Some(50),
        _ => None,
    }
}

/// The type in which two operands of different types meet.
pub(super) fn combine(variant: Variant, meeting: Meeting, left: Operand, right: Operand) -> Option<DataType> {
    match (left.ty, right.ty) {
        (Text, other) | (other, Text) => with_text(variant, meeting, other),
        (Date, Timestamp) | (Timestamp, Date) => Some(Timestamp),
        (a, b) if a.is_exact() && b.is_exact() && !(a.is_integer() && b.is_integer()) => {
            let is_operator = matches!(meeting, Meeting::Equality | Meeting::Order);
            let of = |operand: Operand| decimal_digits(variant, if is_operator { operand } else { operand.ty.into() });
            let (left, right) = (of(left)?, of(right)?);
            // Past 38 digits, the fraction gives way.
            let whole = left.0.max(right.0);
            Some(decimal((whole, left.1.max(right.1).min(MAX_PRECISION - whole))))
        }
        (a, b) => wider_number(variant, a, b),
    }
}

/// The type in which two numbers meet, unless that is a decimal.
pub(super) fn wider_number(variant: Variant, a: &DataType, b: &DataType) -> Option<DataType> {
    let (narrow, wide) = if numeric_rank(a)? <= numeric_rank(b)? { (a, b) } else { (b, a) };
    Some(match (variant, narrow, wide) {
        (_, Real, Real) => Real,
        (Variant::Ansi, _, Real) | (Variant::Legacy, Decimal { .. }, Real) => Double,
        _ => wide.clone(),
    })
}

/// The type in which text meets another type.
pub(super) fn with_text(variant: Variant, meeting: Meeting, other: &DataType) -> Option<DataType> {
    let is_comparison = match meeting {
        Meeting::Equality | Meeting::Order => true,
        Meeting::Membership => variant == Variant::Hive,
        Meeting::Alternatives | Meeting::SetOperation => false,
    };
    match (variant, other) {
        (_, Interval) | (Variant::Hive, Boolean) => None,
        (Variant::Ansi, _) if other.is_integer() => Some(BigInt),
        (Variant::Ansi, _) if other.is_numeric() => Some(Double),
        (Variant::Ansi, _) => Some(other.clone()),
        _ if !is_comparison => (*other != Boolean).then_some(Text),
        (Variant::Legacy, Decimal { .. }) => Some(Double),
        (Variant::Hive, _) if other.is_numeric() => Some(Double),
        _ => Some(other.clone()),
    }
}
