//! The figures of a column, against what the data is known to hold.

use std::num::NonZeroUsize;

use rstest::rstest;
use skep_plan::{DataType, Datum, Table};
use skep_stats::Analyzer;

use crate::folder::{Folder, Stored, column, common, integers, strings};

/// A number below `bound` that looks random.
fn scatter(row: i64, bound: u64) -> i64 {
    (xxhash_rust::xxh3::xxh3_64(&row.to_le_bytes()) % bound) as i64
}

/// A tenth of the rows have -1, a hundredth -2, and each of the others a value of its own.
fn skewed(row: i64) -> i64 {
    match row % 100 {
        0..10 => -1,
        10 => -2,
        _ => row,
    }
}

#[test]
fn a_small_column_is_known_exactly() {
    let fields = [integers("n", [Some(3), None, Some(-1), Some(3)]), strings("s", ["", "né", "né", "abcd"])];
    let found = Folder::new().parquet("t.parquet", &fields).analyze();
    let (n, s) = (column(&found, "t.n"), column(&found, "t.s"));
    assert_eq!([n.nulls, n.distinct, n.min, n.max, n.width], [Some(1.0), Some(2.0), Some(-1.0), Some(3.0), None]);
    assert_eq!([s.nulls, s.distinct, s.min, s.width], [Some(0.0), Some(3.0), None, Some(2.5)]);
    assert_eq!([common(&found, "t.n"), common(&found, "t.s")], ["-1:1 3:2", ":1 abcd:1 né:2"]);
    assert!(n.histogram.is_empty());
}

#[test]
fn a_table_without_rows_has_counts_of_zero() {
    let found = Folder::new().parquet("t.parquet", &[integers("n", 0..0)]).analyze();
    let n = column(&found, "t.n");
    assert_eq!([n.nulls, n.distinct, n.min], [Some(0.0), Some(0.0), None]);
    assert!(n.sample.is_none());
}

#[test]
fn bounds_are_finite_and_zero_has_no_sign() {
    let values = [f64::NAN, f64::INFINITY, -0.0, 0.0, 2.5, -f64::NAN].map(Some).to_vec();
    let found = Folder::new().parquet("t.parquet", &[("double x".into(), Stored::Double(values))]).analyze();
    let x = column(&found, "t.x");
    assert_eq!([x.nulls, x.distinct, x.min, x.max], [0.0, 4.0, 0.0, 2.5].map(Some));
    skep_plan::Statistics::from_json(&found.statistics.to_json()).unwrap();
}

#[rstest]
#[case(16_000, 0.0)]
#[case(17_000, 0.025)]
#[case(45_000, 0.025)]
#[case(150_000, 0.025)]
fn distinct_counts_are_exact_and_then_close(#[case] values: i64, #[case] error: f64) {
    // Too large for floats to tell apart.
    let ids = (0..2 * values).map(|row| i64::MAX - row % values);
    let found = Folder::new().parquet("t.parquet", &[integers("id", ids)]).analyze();
    let distinct = column(&found, "t.id").distinct.unwrap();
    assert!((distinct / values as f64 - 1.0).abs() <= error, "{distinct}");
}

#[test]
fn distinct_counts_keep_to_the_range_and_to_keys() {
    let dense = (1..8).map(|n| integers(&format!("c{n}"), (0..40_000).map(|row| n * 100_000 + row / 2)));
    let fields: Vec<_> = [integers("c0", (0..40_000).map(|row| row * 7))].into_iter().chain(dense).collect();
    let table = (0..8).fold(Table::new("t"), |table, n| table.column(format!("c{n}"), DataType::BigInt)).key([0]);
    let found = Folder::new().parquet("t.parquet", &fields).analyze_as([table]).unwrap();
    assert_eq!(column(&found, "t.c0").distinct, Some(40_000.0));
    assert!((1..8).all(|n| column(&found, &format!("t.c{n}")).distinct <= Some(20_000.0)));
}

#[test]
fn only_values_that_stand_out_are_common() {
    let rows = || 0..100_000;
    let fields = [
        integers("skewed", rows().map(skewed)),
        integers("few", rows().map(|row| scatter(row, 1000))),
        integers("many", rows().map(|row| scatter(row, 30_000))),
    ];
    let found = Folder::new().parquet("t.parquet", &fields).analyze();
    let listed = &column(&found, "t.skewed").common;
    assert_eq!(listed.counts().len(), 2);
    for (value, rows) in [(-1.0, 10_000.0), (-2.0, 1000.0)] {
        assert!((listed.rows_of(&Datum::number(value)).unwrap() - rows).abs() < 20.0, "{listed:?}");
    }
    assert_eq!([common(&found, "t.few"), common(&found, "t.many")], ["", ""]);
}

#[rstest]
#[case(1000)]
#[case(100_000)]
fn buckets_hold_equally_many_rows(#[case] rows: i64) {
    let found = Folder::new().parquet("t.parquet", &[integers("square", (0..rows).map(|row| row * row))]).analyze();
    let square = column(&found, "t.square");
    assert_eq!([square.histogram.first(), square.histogram.get(64)], [square.min.as_ref(), square.max.as_ref()]);
    for (bucket, bound) in square.histogram.iter().enumerate() {
        assert!((bound.sqrt() / rows as f64 - bucket as f64 / 64.0).abs() < 0.01, "{bucket}: {bound}");
    }
}

#[test]
fn long_strings_are_counted_whole_and_sampled_cut() {
    let long = |end: &str| "€".repeat(1000) + end;
    let found = Folder::new().parquet("t.parquet", &[strings("s", [long("a"), long("b")])]).analyze();
    let s = column(&found, "t.s");
    assert_eq!([s.distinct, s.width], [Some(2.0), Some(3001.0)]);
    assert_eq!(s.sample.as_ref().unwrap().values(), [Datum::Text("€".repeat(85).into())]);
    assert_eq!(common(&found, "t.s"), "");
}

#[test]
fn threads_do_not_show_in_the_file() {
    let fields = || {
        let rows = || 0..90_000;
        [
            integers("id", rows().map(skewed)),
            // No thread need see more values than are counted exactly, though the table has more.
            integers("run_id", rows().map(|row| row / 5)),
            strings("name", rows().map(|row| format!("name {}", scatter(row, 200)))),
        ]
    };
    let folder = Folder::new().parquet("t/t.parquet", &fields()).parquet("u/u.parquet", &fields());
    let [one, two, seven] = [1, 2, 7].map(|threads| {
        let mut analyzer = Analyzer::new();
        analyzer.threads = NonZeroUsize::new(threads);
        folder.analyze_with(&analyzer).unwrap().statistics.to_json()
    });
    assert!(one.contains("groups") && one == two && one == seven);
}
