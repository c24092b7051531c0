//! The types of literals.

use super::{MAX_PRECISION, Variant};
use crate::value::parse;
use crate::{DataType, Decimal, Dialect, Expr, Interval, Value};

/// A number, which may end in the letters that name its type.
pub(super) fn number(variant: Variant, text: &str) -> Option<Expr> {
    let text = text.to_ascii_uppercase();
    let digits = text.trim_end_matches(|letter: char| letter.is_ascii_alphabetic());
    let integer = |ty: DataType| {
        let (value, (min, max)) = (digits.parse().ok()?, ty.integer_range()?);
        (min..=max).contains(&value).then(|| Expr::literal(Value::Integer(value), ty))
    };
    let float = |value: f64, ty| value.is_finite().then(|| Expr::literal(Value::float(value), ty));
    match &text[digits.len()..] {
        "Y" => integer(DataType::TinyInt),
        "S" => integer(DataType::SmallInt),
        "L" => integer(DataType::BigInt),
        "F" if variant.is_spark() => float(digits.parse::<f32>().ok()?.into(), DataType::Real),
        "D" => float(digits.parse().ok()?, DataType::Double),
        "BD" => decimal(variant, digits),
        "" if digits.contains('E') => float(digits.parse().ok()?, DataType::Double),
        "" => integer(DataType::Int).or_else(|| integer(DataType::BigInt)).or_else(|| decimal(variant, digits)),
        _ => None,
    }
}

/// Leading zeros do not count as digits, and nor do trailing ones in Hive.
fn decimal(variant: Variant, text: &str) -> Option<Expr> {
    let mut number = parse::decimal(text)?;
    while variant == Variant::Hive && number.scale > 0 && number.units % 10 == 0 {
        number = Decimal { units: number.units / 10, scale: number.scale - 1 };
    }
    let ty = DataType::Decimal { precision: length(number.units).max(number.scale), scale: number.scale };
    number.fits(MAX_PRECISION).then(|| Expr::literal(Value::Decimal(number), ty))
}

/// The number of digits that an integer is written with.
pub(super) fn length(integer: i128) -> u8 {
    integer.unsigned_abs().checked_ilog10().unwrap_or(0) as u8 + 1
}

/// Whether an interval's value tells which of the engine's interval types its text has: one of months, of days, or of
/// a time. A date stays a date or becomes a timestamp by that type. Zero passes for days.
pub(in crate::function) fn is_typed_by_value(dialect: Dialect, text: &str, interval: &Interval) -> bool {
    let units = || text.split_ascii_whitespace().filter_map(parse::interval_unit);
    let has_months = units().any(|unit| unit.months != 0);
    let has_time = text.contains(':') || units().any(|unit| unit.micros != 0);
    match interval {
        Interval { months: 0, .. } if dialect == Dialect::Hive => !has_months,
        Interval { months: 0, micros: 0, .. } => !has_time,
        Interval { months: 0, .. } => !has_months,
        _ => !has_time && units().all(|unit| unit.days == 0),
    }
}
