//! Writing the statistics file: a line for each column, so that two files can be compared.

use std::ops::Range;

use serde::Serialize;

use super::VERSION;
use super::values::{Listed, Number, Sample};
use crate::{ColumnGroup, ColumnStatistics, DataType, Datum, Notation, Statistics, TableStatistics};

/// The days of the years 1 to 9999. The reader knows a date by its four-digit year.
const FOUR_DIGIT_YEARS: Range<f64> = -719_162.0..2_932_897.0;

impl Statistics {
    /// The statistics file that [`Statistics::from_json`] reads. Observed row counts are no part of it.
    pub fn to_json(&self) -> String {
        let tables = self.tables().map(|(name, table)| (name, table_json(table)));
        format!("{{\"version\": {VERSION}, \"tables\": {}}}\n", object(tables, "\n "))
    }
}

fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("numbers, strings and lists of them have a JSON form")
}

/// An object with each entry after `line_break`.
fn object<'a>(entries: impl Iterator<Item = (&'a str, String)>, line_break: &str) -> String {
    let entries: Vec<_> = entries.map(|(name, value)| format!("{line_break}{}: {value}", json(&name))).collect();
    format!("{{{}}}", entries.join(","))
}

fn table_json(table: &TableStatistics) -> String {
    let columns = table.columns().map(|(name, column)| (name, json(&Column::of(column))));
    let fields = [
        table.rows.map(|rows| ("rows", json(&Number(rows)))),
        (!table.groups.is_empty()).then(|| ("groups", json(&table.groups.iter().map(Group::of).collect::<Vec<_>>()))),
        Some(("columns", object(columns, "\n   "))),
    ];
    object(fields.into_iter().flatten(), "\n  ")
}

#[derive(Serialize)]
struct Group<'a> {
    columns: &'a [String],
    distinct: Number,
}

impl Group<'_> {
    fn of(group: &ColumnGroup) -> Group<'_> {
        Group { columns: &group.columns, distinct: Number(group.distinct) }
    }
}

#[derive(Serialize)]
struct Column {
    #[serde(skip_serializing_if = "Option::is_none")]
    distinct: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    nulls: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    width: Option<Number>,
    #[serde(skip_serializing_if = "Option::is_none")]
    min: Option<Listed>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max: Option<Listed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    histogram: Vec<Listed>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    common: Vec<(Listed, Number)>,
    #[serde(skip_serializing_if = "Option::is_none")]
    sample: Option<Sample>,
}

impl Column {
    fn of(column: &ColumnStatistics) -> Column {
        let bound = |place: f64| bound(place, column.notation);
        let common = column.common.counts().iter().map(|(value, rows)| (Listed(value.clone()), Number(*rows)));
        Column {
            distinct: column.distinct.map(Number),
            nulls: column.nulls.map(Number),
            width: column.width.map(Number),
            min: column.min.map(bound),
            max: column.max.map(bound),
            histogram: column.histogram.iter().copied().map(bound).collect(),
            common: common.collect(),
            sample: column.sample.as_ref().map(Sample::from),
        }
    }
}

fn bound(place: f64, notation: Notation) -> Listed {
    let ty = if place.fract() == 0.0 { DataType::Date } else { DataType::Timestamp };
    let number = Datum::number(place);
    let date = number.to_value(&ty).filter(|_| notation == Notation::Date && FOUR_DIGIT_YEARS.contains(&place));
    Listed(date.map_or(number, |date| Datum::Text(date.to_string().into())))
}
