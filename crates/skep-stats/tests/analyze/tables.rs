//! What is kept of a table as a whole: groups of columns, sampled rows, and no more than there is room for.

use skep_plan::{DataType, SampledColumn, Table};
use skep_stats::{Analysis, Analyzer, Samples};

use crate::folder::{Field, Folder, column, common, integers, sampled, strings, table};

const BYTES_A_TABLE: usize = 256 << 10;

fn groups(analysis: &Analysis, name: &str) -> Vec<String> {
    table(analysis, name).groups.iter().map(|group| format!("{} {}", group.columns.join("+"), group.distinct)).collect()
}

fn prose(name: &str, rows: i64) -> Field {
    strings(name, (0..rows).map(|row| format!("{row:100}")))
}

fn sales_and_returns() -> Folder {
    let fields = |prefix: &str, own: &str| {
        let name = |name: &str| format!("{prefix}_{name}");
        [
            integers(&name("item"), [Some(1), Some(2), Some(2), None]),
            integers(&name("ticket"), [2, 1, 1, 1]),
            integers(&name(own), [1, 2, 3, 4]),
        ]
    };
    Folder::new().parquet("sales.parquet", &fields("s", "price")).parquet("returns.parquet", &fields("r", "reason"))
}

#[test]
fn columns_that_two_tables_share_are_counted_together() {
    let found = sales_and_returns().analyze();
    assert_eq!([groups(&found, "sales"), groups(&found, "returns")], [["s_item+s_ticket 2"], ["r_item+r_ticket 2"]]);
}

#[test]
fn keys_and_their_parts_are_counted_together() {
    let columns = |table: Table, names: [&str; 3]| names.iter().fold(table, |t, &name| t.column(name, DataType::Int));
    let sales = columns(Table::new("sales"), ["s_item", "s_ticket", "s_price"]).key([0, 1, 2]);
    let found = sales_and_returns().analyze_as([sales]).unwrap();
    let expected = ["s_item+s_ticket+s_price 3", "s_item+s_ticket 2", "s_item+s_price 3", "s_ticket+s_price 4"];
    assert_eq!(groups(&found, "sales"), expected);
}

#[test]
fn samples_are_uniform_aligned_and_independent() {
    let fields = || [integers("id", 0..100_000), integers("twice", (0..100_000).map(|row| 2 * row))];
    let found = Folder::new().parquet("t/0", &fields()).parquet("u/0", &fields()).analyze();
    let (ids, others) = (sampled(&found, "t.id"), sampled(&found, "u.id"));
    assert_eq!(ids.len(), SampledColumn::MAX_ROWS);
    assert_eq!(sampled(&found, "t.twice"), ids.iter().map(|id| 2.0 * id).collect::<Vec<_>>());
    for prefix in [&ids[..500], &ids] {
        let mean = prefix.iter().sum::<f64>() / prefix.len() as f64;
        assert!((mean - 50_000.0).abs() < 4000.0, "{mean}");
    }
    let shared = ids.iter().filter(|id| others.contains(id)).count();
    assert!((120..220).contains(&shared), "{shared} rows are in both, where chance gives 168");
}

#[test]
fn tables_share_the_room_and_a_small_one_is_sampled_whole() {
    let fields = |rows| [integers("id", 0..rows), prose("text", rows)];
    let folder = Folder::new().parquet("large/0", &fields(9000)).parquet("small/0", &fields(3000));
    let found = folder.analyze();
    let bytes = found.statistics.to_json().len();
    assert!((2 * BYTES_A_TABLE * 9 / 10..=2 * BYTES_A_TABLE).contains(&bytes), "{bytes}");
    assert_eq!(sampled(&found, "small.id").len(), 3000);
    assert!(sampled(&found, "large.id").len() > 1000);
}

#[test]
fn a_wide_table_gives_up_detail_to_keep_to_the_size() {
    let fields: Vec<_> = (0..1000).map(|n| integers(&format!("c{n}"), (0..300).map(|row| row * 1001 + n))).collect();
    let found = Folder::new().parquet("t.parquet", &fields).analyze();
    assert!(found.statistics.to_json().len() <= BYTES_A_TABLE);
    let last = column(&found, "t.c999");
    assert_eq!(last.distinct, Some(300.0));
    assert!((3..65).contains(&last.histogram.len()) && last.histogram.last() == last.max.as_ref());
}

#[test]
fn without_samples_only_common_strings_remain() {
    let folder = Folder::new().parquet("t.parquet", &[prose("text", 300), strings("flag", vec!["y"; 300])]);
    let mut analyzer = Analyzer::new();
    analyzer.samples = Samples::Omit;
    let found = folder.analyze_with(&analyzer).unwrap();
    let file = found.statistics.to_json();
    assert!(!file.contains("sample") && !file.contains(&" ".repeat(90)), "{file}");
    assert_eq!(common(&found, "t.flag"), "y:300");
}
