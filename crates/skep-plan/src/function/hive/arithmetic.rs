//! The arithmetic operators: their types, and what they do where there is no result.
//!
//! An integer that meets a decimal is converted to a decimal of its own digits, not to the result's type, so that the
//! call has the same type when it is printed and read back.

use super::coercion::{Digits, decimal, decimal_digits, digits, wider_number, with_text};
use super::{MAX_PRECISION, Variant};
use crate::DataType::{self, *};
use crate::function::row::{Kind, Row};
use crate::function::semantics::{Meeting, Typed};
use crate::{Expr, Failure, Nulls, Value};

/// The fewest digits after the point that a result is cut down to, and that a quotient has.
const MIN_SCALE: u8 = 6;

/// A binary operator on numbers.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    /// `DIV`.
    DivideWhole,
    Remainder,
}

impl Operator {
    /// Gives a row the overloads of this operator, its failures and its NULLs.
    pub fn define(self, variant: Variant, row: Row) -> Row {
        let row = row.takes_with(&[Kind::Any, Kind::Any], move |args| self.typed(variant, args));
        match variant {
            Variant::Ansi => row.fails(move |args, returns| self.failure(variant, args, returns)),
            _ => row.nulls_by(move |args, returns| match self.failure(variant, args, returns) {
                Failure::Never => Nulls::Propagates,
                Failure::Overflow if returns.is_integer() => Nulls::Propagates,
                _ => Nulls::Strict,
            }),
        }
    }

    fn typed(self, variant: Variant, args: &[Expr]) -> Option<Typed> {
        let [left, right] = args else { return None };
        let convert = |arg: &Expr, ty: &DataType| variant.dialect().coerce(arg.clone(), ty);
        let ty = match (left.ty(), right.ty()) {
            (Date | Timestamp | Interval, _) | (_, Date | Timestamp | Interval) => {
                return Some((args.to_vec(), self.temporal(variant, left, right)?));
            }
            (Null, ty) | (ty, Null) if variant.is_spark() && (ty.is_integer() || ty.is_float()) => ty.clone(),
            (Text, ty) | (ty, Text) if variant == Variant::Ansi && ty.is_numeric() => {
                with_text(variant, Meeting::Order, ty)?
            }
            (Text, ty) | (ty, Text) if variant != Variant::Ansi && (ty.is_numeric() || *ty == Text) => Double,
            (a, b) => wider_number(variant, a, b)?,
        };
        let (operands, returns) = match (self, ty) {
            (Operator::DivideWhole, ty) if ty.is_integer() => (BigInt, BigInt),
            (Operator::DivideWhole, _) => return None,
            (_, Decimal { .. }) => {
                let (a, b) = (decimal_digits(variant, left.into())?, decimal_digits(variant, right.into())?);
                return Some((
                    vec![convert(left, &decimal(a)), convert(right, &decimal(b))],
                    fitted(self.digits(a, b)),
                ));
            }
            // Text is read as an integer before it is divided.
            (Operator::Divide, ty) if args.iter().any(|arg| *arg.ty() == Text) => {
                return Some((args.iter().map(|arg| convert(&convert(arg, &ty), &Double)).collect(), Double));
            }
            (Operator::Divide, _) => (Double, Double),
            (_, ty) => (ty.clone(), ty),
        };
        Some((vec![convert(left, &operands), convert(right, &operands)], returns))
    }

    /// The digits of a decimal result, before they are cut down to 38.
    fn digits(self, (a_whole, a_scale): Digits, (b_whole, b_scale): Digits) -> Digits {
        match self {
            Operator::Add | Operator::Subtract => (a_whole.max(b_whole) + 1, a_scale.max(b_scale)),
            Operator::Multiply => (a_whole + b_whole + 1, a_scale + b_scale),
            Operator::Divide | Operator::DivideWhole => {
                (a_whole + b_scale, MIN_SCALE.max(a_scale + b_whole + b_scale + 1))
            }
            Operator::Remainder => (a_whole.min(b_whole), a_scale.max(b_scale)),
        }
    }

    /// The engines have several interval types, and only a literal shows which one it has.
    fn temporal(self, variant: Variant, left: &Expr, right: &Expr) -> Option<DataType> {
        let (moment, step) = match (self, left.ty()) {
            (Operator::Add | Operator::Subtract, Date | Timestamp) => (left.ty(), right),
            (Operator::Add, _) => (right.ty(), left),
            _ => return None,
        };
        match (moment, step.ty(), step.as_literal()) {
            (Date, TinyInt | SmallInt | Int, _) if variant.is_spark() => Some(Date),
            (Date, _, Some(Value::Interval(span))) => {
                let is_of_days = variant.is_spark() && span.micros == 0;
                Some(if span.months != 0 || is_of_days { Date } else { Timestamp })
            }
            (Timestamp, Interval, _) => Some(Timestamp),
            _ => None,
        }
    }

    /// How the operator fails in ANSI mode.
    fn failure(self, variant: Variant, args: &[Expr], returns: &DataType) -> Failure {
        let [left, right] = args else { return Failure::Partial };
        let divides = matches!(self, Operator::Divide | Operator::DivideWhole | Operator::Remainder);
        let divisor = right.as_literal().and_then(Value::magnitude);
        let has_room = |(whole, _): Digits| {
            let operands = digits(variant, left.ty()).zip(digits(variant, right.ty()));
            operands.is_some_and(|(a, b)| self.digits(a, b).0 <= whole)
        };
        match returns {
            _ if divides && divisor.is_none_or(|divisor| divisor == 0.0) => Failure::Partial,
            Real | Double => Failure::Never,
            Decimal { .. } if digits(variant, returns).is_some_and(has_room) => Failure::Never,
            _ if returns.is_integer() && divides && divisor != Some(-1.0) => Failure::Never,
            _ => Failure::Overflow,
        }
    }
}

/// Past 38 digits the fraction gives way, but keeps six.
fn fitted((whole, scale): Digits) -> DataType {
    decimal((whole, scale.min(MAX_PRECISION.saturating_sub(whole).max(MIN_SCALE))))
}
