//! Which files make which tables, and what is said of those that do not fit.

use std::fs;
use std::io::Write;

use flate2::Compression;
use flate2::write::GzEncoder;
use rstest::rstest;
use skep_plan::{DataType, Table};

use crate::folder::{Folder, Stored, column, common, integers, strings, table};

/// Each file is `path:column`, and has one row.
#[rstest]
#[case("a.parquet:x b.parquet:y", "a=1 b=1")]
#[case("part.parquet:x", "part=1")]
#[case("Orders.snappy.parquet:x", "orders=1")]
#[case("january.parquet:x february.parquet:x", "data=2")]
#[case("part-0001-af.snappy.parquet:x", "data=1")]
#[case("a/000000_0:x a/000001_0:x b.parquet:x", "a=2 b=1")]
#[case("a/k=1/f.parquet:x a/k=2/deeper/f.parquet:x a/_temporary/f.parquet:x a/.f.parquet:x", "a=2")]
#[case("k=1/f.parquet:x k=2/f.parquet:x", "data=2")]
fn files_make_tables(#[case] files: &str, #[case] tables: &str) {
    let files = files.split(' ').map(|file| file.split_once(':').unwrap());
    let found =
        files.fold(Folder::new(), |folder, (path, name)| folder.parquet(path, &[integers(name, [1])])).analyze();
    let rows: Vec<_> =
        found.statistics.tables().map(|(name, table)| format!("{name}={}", table.rows.unwrap())).collect();
    assert_eq!(rows.join(" "), tables);
}

#[test]
fn a_gzipped_file_in_a_folder_is_a_table() {
    let folder = Folder::new().text("items.csv", "sku\n1\n");
    let mut gzip = GzEncoder::new(Vec::new(), Compression::fast());
    gzip.write_all(b"id\n7\n8\n").unwrap();
    fs::write(folder.path("orders.csv.gz"), gzip.finish().unwrap()).unwrap();
    let found = folder.analyze();
    assert_eq!(common(&found, "orders.id"), "7:1 8:1");
    assert_eq!(found.warnings, [""; 0]);
}

#[test]
fn a_folder_named_as_a_schema_holds_its_tables() {
    let folder = Folder::new().text("hr/t.csv", "n\n1\n").text("sales/t/0.csv", "n\n1\n2\n");
    let tables = ["hr", "sales"].map(|schema| {
        let mut table = Table::new("t").column("n", DataType::Int);
        table.schema = vec![schema.into()];
        table
    });
    let found = folder.analyze_as(tables.clone()).unwrap();
    assert_eq!(tables.map(|table| found.statistics.table(&table).unwrap().rows), [Some(1.0), Some(2.0)]);
    assert_eq!(found.warnings, [""; 0]);
}

#[test]
fn partition_keys_become_columns() {
    let found = Folder::new()
        .parquet("t/day=1970-01-03/city=S%C3%A3o%2FPaulo/000000_0", &[integers("n", [1, 2])])
        .parquet("t/day=1970-01-03/city=__HIVE_DEFAULT_PARTITION__/000000_0", &[integers("n", [3])])
        .text("t/day=1970-01-04/city=007/part-0.csv", "n\n4\n")
        .text("t/day=1970-01-04/city=007/000001_0", "")
        .text("t/day=1970-01-04/city=007/part-0.csv.crc", "x")
        .text("t/_SUCCESS", "x")
        .analyze();
    let types: Vec<_> = found.tables[0].columns.iter().map(|column| format!("{} {}", column.name, column.ty)).collect();
    assert_eq!(types, ["n BIGINT", "day DATE", "city VARCHAR"]);
    assert_eq!([common(&found, "t.day"), common(&found, "t.city")], ["2:3 3:1", "007:1 São/Paulo:2"]);
    assert_eq!(column(&found, "t.city").nulls, Some(1.0));
    assert_eq!(found.warnings, [""; 0]);
}

#[test]
fn every_partition_has_its_rows_listed() {
    let folder = (0..300).fold(Folder::new(), |all, k| all.parquet(&format!("t/k={k}/0"), &[integers("n", [k])]));
    let found = folder.analyze();
    assert_eq!(["t.k", "t.n"].map(|name| column(&found, name).common.counts().len()), [300, 0]);
}

#[test]
fn parts_are_matched_by_name_and_widened() {
    let found = Folder::new()
        .parquet("t/1.parquet", &[integers("n", [1, 2])])
        .parquet("t/2.parquet", &[strings("added", ["x"]), ("double N".into(), Stored::Double(vec![Some(2.0)]))])
        .analyze();
    assert_eq!(found.tables[0].columns[0].ty, DataType::Double);
    assert_eq!(common(&found, "t.n"), "1:1 2:2");
    assert_eq!(column(&found, "t.added").nulls, Some(2.0));
    assert!(found.warnings[0].ends_with("1.parquet: column `added` of `t` is missing, and counts as NULL there"));
}

#[rstest]
#[case("t/2.parquet", "binary n", "2.parquet: column `n` is BLOB here, but BIGINT in ")]
#[case("t/2.parquet", "binary other", "2.parquet: this part of `t` shares no column with ")]
#[case("T.parquet", "binary n", "is also the table `T`")]
fn files_that_do_not_belong_together_are_named(#[case] path: &str, #[case] field: &str, #[case] message: &str) {
    let folder = Folder::new().parquet("t/1.parquet", &[integers("n", [1])]);
    let error = folder.parquet(path, &[(field.into(), Stored::Bytes(vec![None]))]).analyze_as([]).unwrap_err();
    assert!(error.to_string().contains(message), "{error}");
}

#[test]
fn differences_from_the_catalog_are_warned_of() {
    let folder = Folder::new().parquet("t.parquet", &[integers("a", [1]), integers("extra", [1])]);
    let folder = folder.parquet("u.parquet", &[integers("a", [1])]).text("notes.md", "# Data");
    let found = folder.analyze_as([Table::new("t").column("a", DataType::Int).column("b", DataType::Int)]).unwrap();
    let endings = [
        "notes.md, which is neither Parquet nor CSV",
        "t.parquet: column `b` of `t` is missing, and gets no statistics",
        "t.parquet: column `extra` is not declared in `t`, and is skipped",
        "u.parquet: the catalog has no table `u`, so its columns are inferred",
    ];
    assert_eq!(found.warnings.len(), endings.len());
    found.warnings.iter().zip(endings).for_each(|(warning, ending)| assert!(warning.ends_with(ending), "{warning}"));
    assert_eq!(table(&found, "t").columns().count(), 1);
}

#[rstest]
#[case::empty(|bytes: &mut Vec<u8>| bytes.clear())]
#[case::cut(|bytes: &mut Vec<u8>| bytes.truncate(1000))]
#[case::overwritten(|bytes: &mut Vec<u8>| bytes[4..100].fill(255))]
fn a_damaged_file_is_named(#[case] damage: fn(&mut Vec<u8>)) {
    let folder = Folder::new().parquet("t/1.parquet", &[integers("n", 0..1000)]);
    let mut bytes = fs::read(folder.path("t/1.parquet")).unwrap();
    damage(&mut bytes);
    fs::write(folder.path("t/2.parquet"), bytes).unwrap();
    let error = folder.analyze_as([]).unwrap_err();
    assert_eq!(error.path, folder.path("t/2.parquet"));
    assert!(error.message.starts_with("the Parquet file is truncated or damaged"), "{error}");
}

#[test]
fn a_folder_without_data_is_refused() {
    let error = Folder::new().text("_SUCCESS", "").analyze_as([]).unwrap_err();
    assert_eq!(error.message, "there is no Parquet or CSV file in this folder");
}

#[test]
fn an_empty_file_is_a_table_only_if_it_is_declared() {
    let folder = Folder::new().text("t.csv", "");
    assert!(folder.analyze_as([]).unwrap_err().message.contains("its columns cannot be inferred"));
    let found = folder.analyze_as([Table::new("t").column("a", DataType::Int)]).unwrap();
    assert_eq!(table(&found, "t").rows, Some(0.0));
}
