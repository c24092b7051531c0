//! Common values and sampled rows, as the file has them.

use std::fmt;

use serde::de::{Error, Visitor};
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{CommonValues, Datum, SampledColumn};

/// The digits of a sample's codes.
const DIGITS: &[u8; 64] = b"0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";

/// The worth of each byte as a digit. That of any other makes a code too large for every dictionary.
const WORTH: [u16; 256] = {
    let (mut worth, mut digit) = ([u16::MAX; 256], 0);
    while digit < DIGITS.len() {
        worth[DIGITS[digit] as usize] = digit as u16;
        digit += 1;
    }
    worth
};

/// A number that is written without a fraction if it has none.
pub(super) struct Number(pub f64);

impl Serialize for Number {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let whole = self.0 as i64;
        if whole as f64 == self.0 { serializer.serialize_i64(whole) } else { serializer.serialize_f64(self.0) }
    }
}

/// A number or a string.
pub(super) struct Listed(pub Datum);

impl Serialize for Listed {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        match &self.0 {
            Datum::Number(place) => Number(place.0).serialize(serializer),
            Datum::Text(text) => serializer.serialize_str(text),
        }
    }
}

impl<'de> Deserialize<'de> for Listed {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Listed, D::Error> {
        deserializer.deserialize_any(ListedVisitor).map(Listed)
    }
}

struct ListedVisitor;

impl Visitor<'_> for ListedVisitor {
    type Value = Datum;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number or a string")
    }

    fn visit_bool<E>(self, value: bool) -> Result<Datum, E> {
        Ok(Datum::number(u8::from(value).into()))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Datum, E> {
        Ok(Datum::number(number))
    }

    fn visit_u64<E>(self, number: u64) -> Result<Datum, E> {
        Ok(Datum::number(number as f64))
    }

    fn visit_i64<E>(self, number: i64) -> Result<Datum, E> {
        Ok(Datum::number(number as f64))
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Datum, E> {
        Ok(Datum::Text(text.into()))
    }
}

/// `[["USA", 1800], ["Cuba", 21]]`
pub(super) fn common_values(pairs: Vec<(Listed, f64)>) -> CommonValues {
    CommonValues::new(pairs.into_iter().map(|(Listed(value), rows)| (value, rows)))
}

/// `{"values": ["a", "b"], "codes": "0120"}`, for the rows `a`, `b`, NULL and `a`.
#[derive(Serialize, Deserialize)]
pub(super) struct Sample {
    values: Vec<Listed>,
    codes: String,
}

/// The digits that each code takes, with one code for NULL.
fn digits_for(values: usize) -> usize {
    if values < DIGITS.len() { 1 } else { 2 }
}

impl From<&SampledColumn> for Sample {
    fn from(column: &SampledColumn) -> Sample {
        let digits = digits_for(column.values().len());
        let spell = |&code: &u16| (0..digits).rev().map(move |place| DIGITS[usize::from(code >> (6 * place) & 63)]);
        Sample {
            values: column.values().iter().cloned().map(Listed).collect(),
            codes: column.codes().iter().flat_map(spell).map(char::from).collect(),
        }
    }
}

impl TryFrom<Sample> for SampledColumn {
    type Error = &'static str;

    fn try_from(Sample { values, codes }: Sample) -> Result<SampledColumn, &'static str> {
        let digits = digits_for(values.len());
        if !codes.len().is_multiple_of(digits) {
            return Err("the sample's codes end in the middle of one");
        }
        let code = |digits: &[u8]| digits.iter().fold(0, |code, &digit| code << 6 | WORTH[usize::from(digit)]);
        let codes = codes.as_bytes().chunks_exact(digits).map(code).collect();
        SampledColumn::from_parts(values.into_iter().map(|Listed(value)| value).collect(), codes)
    }
}
