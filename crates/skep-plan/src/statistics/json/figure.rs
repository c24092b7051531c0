//! Single figures, in the forms that other tools write them.

use std::fmt;

use jiff::Timestamp;
use jiff::civil::{DateTime, date};
use serde::de::{Deserialize, Deserializer, Error, Unexpected, Visitor};
use serde_json::Value as Json;

const SECONDS_PER_DAY: f64 = 86_400.0;

/// A number of rows, values or bytes; `None` if it is unknown.
pub(super) struct Count(pub Option<f64>);

/// A least or greatest value, or the edge of a bucket.
pub(super) struct Bound {
    /// Its place on the number line, if it has one.
    pub place: Option<f64>,
    /// What was written, unless that is null or a date.
    pub undated: Option<Json>,
}

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Count, D::Error> {
        deserializer.deserialize_any(Count(None))
    }
}

impl Visitor<'_> for Count {
    type Value = Count;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number")
    }

    fn visit_unit<E>(self) -> Result<Count, E> {
        Ok(Count(None))
    }

    fn visit_f64<E>(self, number: f64) -> Result<Count, E> {
        Ok(Count((number.is_finite() && number >= 0.0).then_some(number)))
    }

    fn visit_u64<E: Error>(self, number: u64) -> Result<Count, E> {
        self.visit_f64(number as f64)
    }

    fn visit_i64<E: Error>(self, number: i64) -> Result<Count, E> {
        self.visit_f64(number as f64)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<Count, E> {
        let number = text.trim().parse().map_err(|_| E::invalid_type(Unexpected::Str(text), &self))?;
        self.visit_f64(number)
    }
}

impl<'de> Deserialize<'de> for Bound {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Bound, D::Error> {
        let written = Json::deserialize(deserializer)?;
        if let Some(days) = written.as_str().and_then(|text| days(text.trim())) {
            return Ok(Bound { place: Some(days), undated: None });
        }
        let place = match &written {
            Json::Number(number) => number.as_f64(),
            Json::Bool(value) => Some(u8::from(*value).into()),
            Json::String(text) => text.trim().parse().ok(),
            Json::Null | Json::Array(_) | Json::Object(_) => None,
        };
        Ok(Bound { place: place.filter(|place| place.is_finite()), undated: (!written.is_null()).then_some(written) })
    }
}

/// The days from 1970-01-01 to an ISO date or timestamp.
fn days(text: &str) -> Option<f64> {
    // Most text is no date, and a parse error is costly to make.
    if text.as_bytes().get(4) != Some(&b'-') {
        return None;
    }
    let since_epoch = match text.parse::<DateTime>() {
        Ok(time) => time.duration_since(date(1970, 1, 1).into()),
        Err(_) => text.parse::<Timestamp>().ok()?.as_duration(),
    };
    Some(since_epoch.as_secs_f64() / SECONDS_PER_DAY)
}
