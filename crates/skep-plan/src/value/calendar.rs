//! Between day numbers and the calendar.

use jiff::SignedDuration;
use jiff::civil::Date;

pub(crate) const MICROS_PER_SECOND: i64 = 1_000_000;
pub(crate) const MICROS_PER_MINUTE: i64 = 60 * MICROS_PER_SECOND;
pub(crate) const MICROS_PER_HOUR: i64 = 60 * MICROS_PER_MINUTE;
pub(crate) const MICROS_PER_DAY: i64 = 24 * MICROS_PER_HOUR;

const EPOCH: Date = Date::constant(1970, 1, 1);

/// The date of a day number, within the years 1 to 9999 on which engines agree.
pub(crate) fn date(days: i32) -> Option<Date> {
    EPOCH.checked_add(SignedDuration::from_hours(i64::from(days) * 24)).ok().filter(|date| date.year() >= 1)
}

/// The day number of a date.
pub(crate) fn days(date: Date) -> i32 {
    (date.duration_since(EPOCH).as_hours() / 24) as i32
}

/// The year, month and day of any day number. The year before 1 is 0.
pub(crate) fn year_month_day(days: i32) -> (i32, i8, i8) {
    // The calendar repeats every 400 years.
    const CYCLE: i32 = 146_097;
    let date = date(days.rem_euclid(CYCLE)).unwrap_or(EPOCH);
    (i32::from(date.year()) + days.div_euclid(CYCLE) * 400, date.month(), date.day())
}

/// A timestamp's day number, and the microseconds since that day's midnight.
pub(crate) fn split(micros: i64) -> (i32, i64) {
    (micros.div_euclid(MICROS_PER_DAY) as i32, micros.rem_euclid(MICROS_PER_DAY))
}

/// The timestamp so many microseconds after a date's midnight.
pub(crate) fn join(date: Date, micros: i64) -> i64 {
    i64::from(days(date)) * MICROS_PER_DAY + micros
}
