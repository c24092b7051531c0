//! Impossible statistics may give a poor plan, but always give one.

use skep::{ColumnGroup, ColumnStatistics, CommonValues, Datum, Engine, SampledColumn, Statistics, TableStatistics};

const FIGURES: [f64; 7] = [f64::NAN, f64::NEG_INFINITY, -1e300, 0.0, 50.0, f64::MAX, f64::INFINITY];

const QUERIES: [&str; 4] = [
    "SELECT a, b FROM t WHERE b = 1 AND a > 3 AND a < 40 GROUP BY ALL HAVING sum(a) > 2",
    "SELECT 1 FROM t WHERE year(d) = 2000 OR dayofweek(d) = 1 OR d + 1 > DATE '2000-01-01' OR month(s) = b",
    "SELECT 1 FROM t x JOIN t y USING (a, b) LEFT JOIN t z ON z.d = y.d WHERE x.b NOT IN (2, 3)",
    "SELECT a FROM t WHERE b = 1 AND d NOT IN (SELECT d FROM t) UNION SELECT b FROM t",
];

/// Every count is `count`, and half of the values are `value`, on the rows where `b` is 1.
fn statistics(count: f64, value: f64) -> Statistics {
    let mut table = TableStatistics::with_rows(count);
    for name in ["a", "b", "d", "s"] {
        let odd = if name == "b" { 1.0 } else { value };
        let datum = |row: u8| Some(Datum::number(if row % 2 == 1 { odd } else { row.into() }));
        let mut column = ColumnStatistics::default();
        (column.distinct, column.width, column.min, column.max) = (Some(count), Some(count), Some(0.0), Some(99.0));
        column.histogram = vec![0.0, 1.0, value];
        column.common = CommonValues::new([(Datum::number(value), count)]);
        column.sample = Some(SampledColumn::new((0..100).map(datum)));
        table.set_column(name, column);
    }
    table.groups.push(ColumnGroup::new(["a", "b"], value));
    let mut statistics = Statistics::new();
    statistics.set_table("t", table);
    statistics
}

#[test]
fn any_figures_give_a_finite_estimate() {
    let catalog = skep::sql::catalog("CREATE TABLE t (a INT, b INT, d DATE, s TIMESTAMP)").unwrap();
    let plans = QUERIES.map(|query| skep::sql::plan(query, &catalog, Engine::DuckDb).unwrap());
    for (count, value) in FIGURES.into_iter().flat_map(|count| FIGURES.map(|value| (count, value))) {
        for (query, plan) in QUERIES.iter().zip(&plans) {
            let rows = skep::optimize(plan, &statistics(count, value)).unwrap().root.rows.get();
            assert!(rows.is_finite() && rows >= 1.0, "{rows} rows for counts {count} and values {value}: {query}");
        }
    }
}
