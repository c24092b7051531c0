//! Values as text, in the form that DuckDB casts them to.

use std::fmt::{self, Display, Formatter};

use super::calendar::{self, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::{Decimal, Float, Interval, Value};

impl Display for Value {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self {
            Value::Null => f.write_str("NULL"),
            Value::Boolean(value) => write!(f, "{value}"),
            Value::Integer(value) => write!(f, "{value}"),
            Value::Decimal(value) => value.fmt(f),
            Value::Float(Float(value)) => write_float(f, *value),
            Value::Text(text) => f.write_str(text),
            Value::Date(days) => write_date(f, *days),
            Value::Timestamp(micros) => {
                let (days, time) = calendar::split(*micros);
                write_date(f, days)?;
                f.write_str(" ")?;
                write_time(f, time)
            }
            Value::Interval(interval) => interval.fmt(f),
        }
    }
}

impl Display for Decimal {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let scale = usize::from(self.scale);
        let digits = format!("{:01$}", self.units.unsigned_abs(), scale + 1);
        let (whole, fraction) = digits.split_at(digits.len() - scale);
        let sign = if self.units < 0 { "-" } else { "" };
        let point = if scale > 0 { "." } else { "" };
        write!(f, "{sign}{whole}{point}{fraction}")
    }
}

impl Display for Interval {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut separator = "";
        for (count, unit) in [(self.months / 12, "year"), (self.months % 12, "month"), (self.days, "day")] {
            if count != 0 {
                let plural = if count.unsigned_abs() == 1 { "" } else { "s" };
                write!(f, "{separator}{count} {unit}{plural}")?;
                separator = " ";
            }
        }
        if self.micros != 0 || separator.is_empty() {
            f.write_str(separator)?;
            write_time(f, self.micros)?;
        }
        Ok(())
    }
}

/// Shows a 32-bit float by the digits that tell it from other 32-bit floats.
pub(crate) struct RealText(pub f32);

impl Display for RealText {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write_float(f, self.0)
    }
}

fn write_float(f: &mut Formatter<'_>, value: impl Display + fmt::LowerExp) -> fmt::Result {
    let scientific = format!("{value:e}");
    let Some((digits, Ok(exponent))) = scientific.split_once('e').map(|(digits, rest)| (digits, rest.parse::<i32>()))
    else {
        return f.write_str(&scientific.to_lowercase());
    };
    if !(-4..16).contains(&exponent) {
        return write!(f, "{digits}e{exponent:+03}");
    }
    let plain = value.to_string();
    write!(f, "{plain}{}", if plain.contains('.') { "" } else { ".0" })
}

fn write_date(f: &mut Formatter<'_>, days: i32) -> fmt::Result {
    let (year, month, day) = calendar::year_month_day(days);
    let (year, era) = if year >= 1 { (year, "") } else { (1 - year, " (BC)") };
    write!(f, "{year:04}-{month:02}-{day:02}{era}")
}

fn write_time(f: &mut Formatter<'_>, micros: i64) -> fmt::Result {
    let sign = if micros < 0 { "-" } else { "" };
    let hours = (micros / MICROS_PER_HOUR).abs();
    let minutes = (micros / MICROS_PER_MINUTE % 60).abs();
    let seconds = (micros / MICROS_PER_SECOND % 60).abs();
    write!(f, "{sign}{hours:02}:{minutes:02}:{seconds:02}")?;
    match (micros % MICROS_PER_SECOND).abs() {
        0 => Ok(()),
        fraction => f.write_str(format!(".{fraction:06}").trim_end_matches('0')),
    }
}
