//! Moves constants across a comparison: `a + 3 < 10` is `a < 7`.
//!
//! Integers, decimals and dates are all whole numbers of some unit, so one inequality over the integers serves them
//! all, and nothing is rounded. The arithmetic goes, and with it any overflow. Floats round, and are left alone.

use std::ops::RangeInclusive;

use skep_plan::{Comparison, DataType, Decimal, Expr, Role, ScalarOp, Value};

use super::{Context, Simplifier};

/// The day numbers of the years 1 to 9999, on which engines agree.
const PORTABLE_DAYS: RangeInclusive<i32> = -719_162..=2_932_896;

/// An expression whose units are `factor` times those of `operand`, plus `offset`. The factor is not zero.
struct Linear<'e> {
    operand: &'e Expr,
    factor: i128,
    offset: i128,
}

impl Simplifier<'_> {
    /// `left op right` as a comparison of the operand of `left`, if that is arithmetic with a constant.
    pub(super) fn solve(&self, op: Comparison, left: &Expr, right: &Expr, context: Context) -> Option<Expr> {
        let linear = self.linear(left)?;
        let (floor, is_whole) = linear.inverse(right)?;
        let op = if linear.factor < 0 { op.mirrored() } else { op };
        let operand = linear.operand.clone();
        let op = match op {
            _ if is_whole => op,
            Comparison::Lt | Comparison::Le => Comparison::Le,
            Comparison::Gt | Comparison::Ge => Comparison::Gt,
            // No value of the operand gives the constant.
            _ if op.is_null_safe() || self.is_never_null(&operand) => {
                return Some(Expr::boolean(matches!(op, Comparison::Ne | Comparison::Distinct)));
            }
            _ if context == Context::Value => return None,
            Comparison::Ne => return Some(operand.is_not_null()),
            _ => return Some(Expr::boolean(false)),
        };
        let bound = literal(floor, operand.ty())?;
        Some(Expr::compare(op, operand, bound))
    }

    /// `a + 1 IN (2, 4)` is `a IN (1, 3)`.
    pub(super) fn solve_in_list(&self, tested: &Expr, items: &[Expr]) -> Option<Expr> {
        let linear = self.linear(tested)?;
        let solved = |item: &Expr| {
            let (units, is_whole) = linear.inverse(item).filter(|_| item.ty() == tested.ty())?;
            literal(units, linear.operand.ty()).filter(|_| is_whole)
        };
        Some(linear.operand.clone().in_list(items.iter().map(solved).collect::<Option<Vec<_>>>()?))
    }

    fn linear<'e>(&self, expr: &'e Expr) -> Option<Linear<'e>> {
        let (ScalarOp::Call { function, .. }, args) = expr.parts() else { return None };
        if expr.is_volatile() || !self.dialect.overflow_is_an_error() {
            return None;
        }
        let (operand, constant, operand_is_first) = match args {
            [operand] => (operand, None, true),
            [operand, constant] if constant.as_literal().is_some() => (operand, Some(constant), true),
            [constant, operand] => (operand, Some(constant), false),
            _ => return None,
        };
        // The difference of two dates is a number even if one is infinite.
        if (*operand.ty() == DataType::Date) != (*expr.ty() == DataType::Date) {
            return None;
        }
        // A result with fewer places than its operands has been rounded.
        let places = scale(expr.ty())?;
        let unit = |ty: &DataType| 10_i128.checked_pow(places.checked_sub(scale(ty)?)?.into());
        let aligned = |constant: &Expr| units(constant)?.checked_mul(unit(constant.ty())?);
        let step = unit(operand.ty())?;
        let (factor, offset) = match (function.role()?, constant) {
            (Role::Negate, None) => (-step, 0),
            (Role::Add, Some(constant)) => (step, aligned(constant)?),
            (Role::Subtract, Some(constant)) if operand_is_first => (step, aligned(constant)?.checked_neg()?),
            (Role::Subtract, Some(constant)) => (-step, aligned(constant)?),
            (Role::Multiply, Some(constant)) if scale(operand.ty())? + scale(constant.ty())? == places => {
                (units(constant)?, 0)
            }
            _ => return None,
        };
        (factor != 0).then_some(Linear { operand, factor, offset })
    }
}

impl Linear<'_> {
    /// The units of the operand that give `result`, rounded down, and whether they are whole.
    fn inverse(&self, result: &Expr) -> Option<(i128, bool)> {
        let product = units(result)?.checked_sub(self.offset)?.checked_mul(self.factor.signum())?;
        let divisor = self.factor.checked_abs()?;
        Some((product.div_euclid(divisor), product % divisor == 0))
    }
}

/// The digits after the point, for a type that counts whole units.
fn scale(ty: &DataType) -> Option<u8> {
    match ty {
        DataType::Decimal { scale, .. } => Some(*scale),
        _ => (ty.is_integer() || *ty == DataType::Date).then_some(0),
    }
}

fn units(literal: &Expr) -> Option<i128> {
    match *literal.as_literal()? {
        Value::Integer(units) => Some(units),
        Value::Decimal(decimal) => (scale(literal.ty()) == Some(decimal.scale)).then_some(decimal.units),
        Value::Date(days) => PORTABLE_DAYS.contains(&days).then_some(days.into()),
        _ => None,
    }
}

/// The literal of so many units, if the type holds it.
fn literal(units: i128, ty: &DataType) -> Option<Expr> {
    let value = match *ty {
        DataType::Date => Value::Date(i32::try_from(units).ok().filter(|days| PORTABLE_DAYS.contains(days))?),
        DataType::Decimal { precision, scale } => (units.unsigned_abs() < 10_u128.checked_pow(precision.into())?)
            .then_some(Value::Decimal(Decimal { units, scale }))?,
        _ => ty.integer_range().filter(|(min, max)| (*min..=*max).contains(&units)).map(|_| Value::Integer(units))?,
    };
    Some(Expr::literal(value, ty.clone()))
}
