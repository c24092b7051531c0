//! Dates and timestamps, in ISO form and as spreadsheets write them.

use jiff::Timestamp;
use jiff::civil::{Date, DateTime, Time};
use jiff::tz::Offset;

use super::notation::Notation;

pub(super) const MICROS_PER_DAY: i64 = 86_400_000_000;
const EPOCH: DateTime = DateTime::constant(1970, 1, 1, 0, 0, 0, 0);
const NAMED_MONTHS: [&str; 6] = ["%d-%b-%Y", "%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y", "%b %d %Y"];
const CLOCKS: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S%.f %p", "%I:%M %p"];

/// What `01/02/2024` starts with.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Order {
    DayFirst,
    MonthFirst,
}

impl Notation for Order {
    const RIVALS: [Order; 2] = [Order::DayFirst, Order::MonthFirst];

    fn accepts(self, text: &str) -> bool {
        micros(text, self).is_some()
    }
}

/// The microseconds since 1970 of a date, or of a date and a time. One with an offset is taken to UTC.
pub(super) fn micros(text: &str, order: Order) -> Option<i64> {
    i64::try_from(moment(text, order)?.duration_since(EPOCH).as_micros()).ok()
}

fn moment(text: &str, order: Order) -> Option<DateTime> {
    let Some(colon) = text.find(':') else { return Some(day(text, order)?.into()) };
    let (date, time) = text.split_at(text[..colon].rfind([' ', 'T'])?);
    let date = day(date.trim_end_matches([' ', ',']), order)?;
    match CLOCKS.iter().find_map(|clock| Time::strptime(clock, &time[1..]).ok()) {
        Some(time) => Some(date.to_datetime(time)),
        None => {
            let zoned = text.replace(" UTC", "Z").replace(" +", "+").replace(" -", "-");
            Some(Offset::UTC.to_datetime(zoned.parse::<Timestamp>().ok()?))
        }
    }
}

/// A day with a year of four digits. Two would leave the century to a guess.
fn day(text: &str, order: Order) -> Option<Date> {
    if text.bytes().any(|byte| byte.is_ascii_alphabetic()) {
        let has_year = text.len() <= 20 && text.bytes().rev().take_while(u8::is_ascii_digit).count() == 4;
        return NAMED_MONTHS.iter().filter(|_| has_year).find_map(|format| Date::strptime(format, text).ok());
    }
    let Some(separator) = text.chars().find(|letter| matches!(letter, '-' | '/' | '.')) else {
        return text.parse().ok().filter(|_| text.len() == 8);
    };
    let mut parts = text.splitn(3, separator);
    let (first, second, third) = (parts.next()?, parts.next()?, parts.next()?);
    let (year, month, day) = match (first.len(), third.len()) {
        (4, 1..=2) => (first, second, third),
        // No country puts the month first in a date with points.
        (1..=2, 4) if separator == '.' || order == Order::DayFirst => (third, second, first),
        (1..=2, 4) => (third, first, second),
        _ => return None,
    };
    Date::new(year.parse().ok()?, month.parse().ok()?, day.parse().ok()?).ok()
}
