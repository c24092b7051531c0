//! From the text of a field to a value of its column's type.

use skep_plan::{DataType, Decimal, Float, Value};

use super::date::{self, MICROS_PER_DAY, Order};
use super::notation::{self, Misfit};
use super::number::{self, Mark};
use crate::batch::Cells;

/// Whether the text stands for NULL in a column that does not hold strings.
pub(super) fn is_missing(text: &str) -> bool {
    matches!(text, "" | "\\N" | "NULL" | "null" | "Null" | "NA" | "N/A" | "n/a" | "None" | "-")
        || matches!(text, "#N/A" | "#DIV/0!" | "#VALUE!" | "#REF!" | "#NUM!" | "#NAME?" | "#NULL!")
}

/// How a file writes strings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Strings {
    /// An empty field is NULL.
    Plain,
    /// The same, with spaces around the delimiters.
    Padded,
    /// An empty field is the empty string.
    Hive,
}

/// How to read the fields of one column.
#[derive(Clone, Debug)]
pub(super) struct Column {
    pub ty: DataType,
    pub origin: Origin,
    pub mark: Option<Mark>,
    pub order: Option<Order>,
    pub strings: Strings,
}

/// Where a column's type comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Origin {
    Declared,
    Inferred,
}

impl Column {
    /// Adds the value of a field to `cells`.
    #[inline]
    pub fn push(&self, field: &str, cells: &mut Cells) -> Result<(), Misfit> {
        if self.holds_strings() {
            match (if self.strings == Strings::Padded { field.trim() } else { field }, self.strings) {
                ("\\N", _) | ("", Strings::Plain | Strings::Padded) => cells.push_null(),
                (text, _) => cells.push_text(text.as_bytes()),
            }
        } else {
            cells.push_value(&self.value(field.trim())?);
        }
        Ok(())
    }

    fn holds_strings(&self) -> bool {
        matches!(self.ty, DataType::Text | DataType::Interval) || !self.ty.is_modelled()
    }

    /// The value of a field without padding, in a column that does not hold strings.
    pub fn value(&self, text: &str) -> Result<Value, Misfit> {
        if is_missing(text) {
            return Ok(Value::Null);
        } else if self.origin == Origin::Inferred && self.ty.is_numeric() && is_code(text) {
            return Err(Misfit::Invalid);
        }
        let float = || notation::read(self.mark, |mark| number::float(text, mark).map(Float));
        let micros = || notation::read(self.order, |order| date::micros(text, order));
        let value = match self.ty {
            DataType::Boolean => boolean(text).map(Value::Boolean),
            DataType::Real => Some(Value::float(f64::from(float()?.0 as f32))),
            DataType::Double => Some(Value::Float(float()?)),
            DataType::Timestamp => Some(Value::Timestamp(micros()?)),
            DataType::Date => {
                let midnight = Some(micros()?).filter(|micros| micros % MICROS_PER_DAY == 0);
                midnight.map(|micros| Value::Date((micros / MICROS_PER_DAY) as i32))
            }
            DataType::Decimal { precision, scale } => {
                let units = notation::read(self.mark, |mark| number::units(text, mark, scale))?;
                let fits = 10_u128.checked_pow(precision.into()).is_none_or(|limit| units.unsigned_abs() < limit);
                fits.then_some(Value::Decimal(Decimal { units, scale }))
            }
            _ => {
                let (least, greatest) = self.ty.integer_range().ok_or(Misfit::Invalid)?;
                let integer = self.integer(text)?;
                (least..=greatest).contains(&integer).then_some(Value::Integer(integer))
            }
        };
        value.ok_or(Misfit::Invalid)
    }

    fn integer(&self, text: &str) -> Result<i128, Misfit> {
        match text.parse::<i64>() {
            Ok(integer) => Ok(integer.into()),
            // Without a declared type, that `1,234` is whole in one notation does not show that it is meant so.
            Err(_) if self.origin == Origin::Inferred => {
                notation::read(self.mark, |mark| number::float(text, mark).map(|_| number::integer(text, mark)))?
                    .ok_or(Misfit::Invalid)
            }
            Err(_) => notation::read(self.mark, |mark| number::integer(text, mark)),
        }
    }

    /// Says why a field does not fit the column with this name, and what to do.
    pub fn complaint(&self, name: &str, field: &str, misfit: Misfit) -> String {
        let shown: String = field.trim().chars().take(60).collect();
        let reason = match (misfit, self.origin) {
            (Misfit::Ambiguous, _) if self.ty.is_numeric() => {
                "may have a decimal mark or a thousands separator; save the file without thousands separators, \
                 and with commas between fields and points in numbers"
                    .to_owned()
            }
            (Misfit::Ambiguous, _) => "may start with the day or with the month; write dates as YYYY-MM-DD".to_owned(),
            (Misfit::Invalid, Origin::Declared) => format!("does not fit {}, the type in the catalog", self.ty),
            (Misfit::Invalid, Origin::Inferred) => {
                format!("does not fit {}, the type of the first rows; declare the table with --catalog", self.ty)
            }
        };
        format!("{shown:?} in column {name} {reason}")
    }
}

/// Whether digits have leading zeros, as a postal code may, which a number would lose.
fn is_code(text: &str) -> bool {
    matches!(text.as_bytes(), [b'0', b'0'..=b'9', ..])
}

fn boolean(text: &str) -> Option<bool> {
    let is_any = |words: [&str; 5]| words.iter().any(|word| word.eq_ignore_ascii_case(text));
    is_any(["true", "t", "yes", "y", "1"]).then_some(true).or(is_any(["false", "f", "no", "n", "0"]).then_some(false))
}
