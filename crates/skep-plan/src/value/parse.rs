//! Values from text, in the plain forms only. `None` says nothing of what an engine makes of the text.

use std::ops::RangeInclusive;

use jiff::civil::Date;

use super::calendar::{MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::{Decimal, Interval};

/// `[sign] digits [. digits]`, with the scale that it is written in.
pub(crate) fn decimal(text: &str) -> Option<Decimal> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if !is_digits(whole) || !is_digits(fraction) {
        return None;
    }
    let sign = if text.starts_with('-') { "-" } else { "" };
    let units = format!("{sign}{whole}{fraction}").parse().ok()?;
    Some(Decimal { units, scale: u8::try_from(fraction.len()).ok().filter(|scale| *scale <= 38)? })
}

/// `YYYY-M-D [HH:MM[:SS[.F]]]` as the date, or the reason why there is no such day, and the microseconds since midnight.
pub(crate) fn date_time(text: &str) -> Option<(Result<Date, jiff::Error>, i64)> {
    let (date, time) = match text.split_once([' ', 'T']) {
        Some((date, time)) if time.len() == "HH:MM".len() => (date, time_of_day(&format!("{time}:00"))?),
        Some((date, time)) => (date, time_of_day(time)?),
        None => (text, 0),
    };
    let [year, month, day] = three(date, '-')?;
    let year = field(year, 4..=4).filter(|year| *year >= 1)?;
    Some((Date::new(year as i16, field(month, 1..=2)? as i8, field(day, 1..=2)? as i8), time))
}

fn time_of_day(text: &str) -> Option<i64> {
    let (time, fraction) = text.split_once('.').unwrap_or((text, "0"));
    let [hour, minute, second] = three(time, ':')?.map(|part| field(part, 2..=2));
    let (hour, minute, second) = (hour?, minute?, second?);
    let micros = field(fraction, 1..=6)? * 10_i64.pow(6 - fraction.len() as u32);
    (hour < 24 && minute < 60 && second < 60)
        .then_some(hour * MICROS_PER_HOUR + minute * MICROS_PER_MINUTE + second * MICROS_PER_SECOND + micros)
}

/// Whole numbers with their units, like `1 year -2 days`, and perhaps a final `HH:MM:SS`.
pub(crate) fn interval(text: &str) -> Option<Interval> {
    let mut words = text.split_ascii_whitespace().peekable();
    words.peek()?;
    let mut total = Interval::default();
    while let Some(word) = words.next() {
        let part = match words.next() {
            Some(unit) if !word.starts_with('+') => interval_unit(unit)?.times(word.parse().ok()?)?,
            Some(_) => return None,
            None => Interval { micros: time_of_day(word)?, ..Interval::default() },
        };
        total = total.plus(part)?;
    }
    Some(total)
}

/// The length of a unit of time, named in the singular or the plural.
pub(crate) fn interval_unit(name: &str) -> Option<Interval> {
    let (months, days, micros) = match name.to_ascii_lowercase().as_str() {
        "millennium" | "millennia" => (12_000, 0, 0),
        "century" | "centuries" => (1200, 0, 0),
        "decade" | "decades" => (120, 0, 0),
        "year" | "years" => (12, 0, 0),
        "quarter" | "quarters" => (3, 0, 0),
        "month" | "months" | "mon" | "mons" => (1, 0, 0),
        "week" | "weeks" => (0, 7, 0),
        "day" | "days" => (0, 1, 0),
        "hour" | "hours" => (0, 0, MICROS_PER_HOUR),
        "minute" | "minutes" | "min" | "mins" => (0, 0, MICROS_PER_MINUTE),
        "second" | "seconds" | "sec" | "secs" => (0, 0, MICROS_PER_SECOND),
        "millisecond" | "milliseconds" => (0, 0, 1000),
        "microsecond" | "microseconds" => (0, 0, 1),
        _ => return None,
    };
    Some(Interval { months, days, micros })
}

fn three(text: &str, separator: char) -> Option<[&str; 3]> {
    let (first, rest) = text.split_once(separator)?;
    let (second, third) = rest.split_once(separator)?;
    Some([first, second, third])
}

fn field(text: &str, digits: RangeInclusive<usize>) -> Option<i64> {
    if digits.contains(&text.len()) && is_digits(text) { text.parse().ok() } else { None }
}

fn is_digits(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_digit())
}
