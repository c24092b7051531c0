//! Functions of dates, timestamps and intervals. Results are known within the years 1 to 9999.

use jiff::Span;
use jiff::civil::Date;

use super::{NOT_KNOWN, Outcome};
use crate::value::calendar::{self, MICROS_PER_DAY, MICROS_PER_HOUR, MICROS_PER_MINUTE, MICROS_PER_SECOND};
use crate::value::parse;
use crate::{DataType, DatePart, EvalError, Interval, Value};

/// The day of a date or a timestamp, and the microseconds since its midnight.
fn moment(value: &Value) -> Result<(Date, i64), EvalError> {
    let (days, time) = match *value {
        Value::Date(days) => (days, 0),
        Value::Timestamp(micros) => calendar::split(micros),
        _ => return Err(EvalError::NotKnown),
    };
    Ok((calendar::date(days).ok_or(EvalError::NotKnown)?, time))
}

fn within_range(value: Option<Value>) -> Outcome {
    value.filter(|value| moment(value).is_ok()).ok_or(EvalError::NotKnown)
}

pub fn add_days(date: i32, days: i128) -> Outcome {
    within_range(i32::try_from(days).ok().and_then(|days| date.checked_add(days)).map(Value::Date))
}

/// Months come first, and stop at the last day of a shorter month. Days and microseconds follow.
pub fn add_interval(start: &Value, span: Interval) -> Outcome {
    let (date, time) = moment(start)?;
    let date = Span::new().try_months(span.months).and_then(|months| date.checked_add(months)).ok();
    let rest = i64::from(span.days).checked_mul(MICROS_PER_DAY).and_then(|days| days.checked_add(span.micros));
    within_range(
        date.zip(rest).and_then(|(date, rest)| calendar::join(date, time).checked_add(rest)).map(Value::Timestamp),
    )
}

/// The time between two timestamps, in days and microseconds.
pub fn difference(end: i64, start: i64) -> Outcome {
    let micros = end.checked_sub(start).ok_or(EvalError::NotKnown)?;
    Ok(Value::Interval(Interval { months: 0, days: (micros / MICROS_PER_DAY) as i32, micros: micros % MICROS_PER_DAY }))
}

pub fn part(part: DatePart, args: &[Value]) -> Outcome {
    let [source] = args else { return NOT_KNOWN };
    let (date, time) = moment(source)?;
    Ok(Value::Integer(match part {
        DatePart::Year => date.year().into(),
        DatePart::Quarter => ((date.month() + 2) / 3).into(),
        DatePart::Month => date.month().into(),
        DatePart::Week => date.iso_week_date().week().into(),
        DatePart::Day => date.day().into(),
        DatePart::DayOfWeek => date.weekday().to_sunday_zero_offset().into(),
        DatePart::IsoDayOfWeek => date.weekday().to_monday_one_offset().into(),
        DatePart::DayOfYear => date.day_of_year().into(),
        DatePart::Hour => (time / MICROS_PER_HOUR).into(),
        DatePart::Minute => (time / MICROS_PER_MINUTE % 60).into(),
        DatePart::Second => (time / MICROS_PER_SECOND % 60).into(),
    }))
}

/// The start of the year, quarter, month, ISO week, day or shorter unit.
pub fn truncate(args: &[Value], _: &DataType) -> Outcome {
    let [Value::Text(unit), source] = args else { return NOT_KNOWN };
    let (date, time) = moment(source)?;
    let midnight = calendar::join(date, 0);
    within_range(Some(Value::Timestamp(match parse::interval_unit(unit).ok_or(EvalError::NotKnown)? {
        Interval { months: months @ 1..=12, .. } => {
            let month = date.month() - (date.month() - 1) % months as i8;
            calendar::join(Date::new(date.year(), month, 1).map_err(|_| EvalError::NotKnown)?, 0)
        }
        Interval { days: 7, .. } => midnight - i64::from(date.weekday().to_monday_zero_offset()) * MICROS_PER_DAY,
        Interval { days: 1, .. } => midnight,
        Interval { micros: micros @ 1.., .. } => midnight + time - time % micros,
        _ => return NOT_KNOWN,
    })))
}

pub fn last_day(args: &[Value], _: &DataType) -> Outcome {
    let [source] = args else { return NOT_KNOWN };
    Ok(Value::Date(calendar::days(moment(source)?.0.last_of_month())))
}

pub fn make_date(args: &[Value], _: &DataType) -> Outcome {
    let [Value::Integer(year @ 1..=9999), Value::Integer(month @ 0..=99), Value::Integer(day @ 0..=99)] = args else {
        return NOT_KNOWN;
    };
    let date = Date::new(*year as i16, *month as i8, *day as i8);
    date.map(|date| Value::Date(calendar::days(date)))
        .map_err(|_| EvalError::Failed(format!("there is no date {year}-{month}-{day}")))
}

/// An interval of so many of one unit.
pub fn count_of(unit: &str, args: &[Value]) -> Outcome {
    let [Value::Integer(count)] = args else { return NOT_KNOWN };
    let interval = parse::interval_unit(unit).and_then(|unit| unit.times(i64::try_from(*count).ok()?));
    interval.map(Value::Interval).ok_or(EvalError::NotKnown)
}
