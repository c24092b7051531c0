//! Estimates of a small shop's data, which is skewed and correlated, under statistics of each strength.

mod accuracy;
mod hostile;
mod laws;

use std::collections::BTreeMap;
use std::sync::LazyLock;

use skep::{
    Catalog, ColumnGroup, ColumnStatistics, CommonValues, Datum, Engine, PhysicalNode, SampledColumn, Statistics,
    TableStatistics,
};

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let ddl = "CREATE TABLE days (id INT PRIMARY KEY, year INT, month INT);
               CREATE TABLE item (id INT PRIMARY KEY, class INT, category INT, name VARCHAR);
               CREATE TABLE sale (day INT, item INT, price INT, tax INT);
               CREATE TABLE review (item INT, stars INT);";
    skep::sql::catalog(ddl).unwrap()
});

#[derive(Clone, Copy, Debug, PartialEq, PartialOrd)]
enum Strength {
    None,
    Counts,
    CommonValues,
    Samples,
}

const STRENGTHS: [Strength; 4] = [Strength::None, Strength::Counts, Strength::CommonValues, Strength::Samples];

/// A number below `limit` that looks random.
fn scatter(row: u64, salt: u64, limit: u64) -> u64 {
    let mixed = (row ^ salt << 40).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    (mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) % 1_000_003 % limit
}

/// Small numbers are far commoner than large ones.
fn skewed(row: u64, salt: u64, limit: u64) -> u64 {
    (limit as f64).powf(scatter(row, salt, 10_000) as f64 / 10_000.0) as u64 - 1
}

type Rows = Vec<Vec<u64>>;

/// A century of days, of which sales have four years and a half. A class is in one category, and tax goes with price.
static ROWS: LazyLock<BTreeMap<&str, Rows>> = LazyLock::new(|| {
    let sale = |row| {
        let price = scatter(row, 3, 1000);
        vec![18_000 + scatter(row, 1, 1620), skewed(row, 2, 2000), price, price / 10]
    };
    BTreeMap::from([
        ("days", (0..36_000).map(|id| vec![id, 1950 + id / 360, 1 + id / 30 % 12]).collect()),
        ("item", (0..2000).map(|id| vec![id, id % 50, id % 10, id]).collect()),
        ("sale", (0..60_000).map(sale).collect()),
        ("review", (0..8000).map(|row| vec![skewed(row, 4, 2000), 1 + scatter(row, 5, 5)]).collect()),
    ])
});

fn datum(column: &str, value: u64) -> Datum {
    match column {
        "name" => Datum::Text(format!("{} {value}", if value % 5 < 2 { "stainless" } else { "tin" }).into()),
        _ => Datum::number(value as f64),
    }
}

fn column_statistics(name: &str, values: &[u64], sampled: &[usize], strength: Strength) -> ColumnStatistics {
    let mut counts = BTreeMap::<u64, f64>::new();
    values.iter().for_each(|value| *counts.entry(*value).or_default() += 1.0);
    let mut column = ColumnStatistics::default();
    (column.distinct, column.nulls) = (Some(counts.len() as f64), Some(0.0));
    if name != "name" {
        [column.min, column.max] = [values.iter().min(), values.iter().max()].map(|it| it.map(|it| *it as f64));
    }
    if strength >= Strength::CommonValues {
        let least = if counts.len() <= 100 { 0.0 } else { 3.0 * values.len() as f64 / counts.len() as f64 };
        let common = counts.iter().filter(|(_, rows)| **rows > least);
        column.common = CommonValues::new(common.map(|(value, rows)| (datum(name, *value), *rows)));
    }
    if strength >= Strength::Samples {
        column.sample = Some(SampledColumn::new(sampled.iter().map(|&row| Some(datum(name, values[row])))));
    }
    column
}

fn gather(strength: Strength) -> Statistics {
    let mut statistics = Statistics::new();
    for (salt, table) in (10..).zip(CATALOG.tables().filter(|_| strength > Strength::None)) {
        let rows = &ROWS[&*table.name];
        let mut sampled: Vec<usize> = (0..rows.len()).collect();
        sampled.sort_by_key(|&row| scatter(row as u64, salt, 1_000_003));
        sampled.truncate(2000);
        let mut figures = TableStatistics::with_rows(rows.len() as f64);
        for (position, column) in table.columns.iter().enumerate() {
            let values: Vec<u64> = rows.iter().map(|row| row[position]).collect();
            figures.set_column(&column.name, column_statistics(&column.name, &values, &sampled, strength));
        }
        if &*table.name == "item" && strength >= Strength::CommonValues {
            figures.groups.push(ColumnGroup::new(["class", "category"], 50.0));
        }
        statistics.set_table(&table.name, figures);
    }
    statistics
}

static STATISTICS: LazyLock<[Statistics; 4]> = LazyLock::new(|| STRENGTHS.map(gather));

fn plan(query: &str, strength: Strength) -> PhysicalNode {
    let plan = skep::sql::plan(query, &CATALOG, Engine::DuckDb).unwrap();
    skep::optimize(&plan, &STATISTICS[strength as usize]).unwrap().root
}

fn rows(query: &str, strength: Strength) -> f64 {
    plan(query, strength).rows.get()
}
