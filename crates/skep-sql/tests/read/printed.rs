//! What a query's text must keep when it is read and printed, and no run on rows can show.

use rstest::rstest;

use crate::plan;

fn printed(query: &str) -> String {
    skep_sql::logical_to_sql(&plan(query)).unwrap()
}

#[rstest]
#[case("SELECT id FROM item WHERE label = ? AND id = ?", &["id = $2", "label = $1"])]
#[case("SELECT id FROM item WHERE id = $2 AND shop = ? AND label = $1", &["shop = $3"])]
#[case("SELECT id FROM item WHERE $at BETWEEN id AND shop", &["id <= $at", "shop >= $at"])]
#[case("WITH c AS (SELECT ?) SELECT ? AS x", &["unused_parameters AS (SELECT $1)", "$2 AS x"])]
fn parameters_keep_their_positions(#[case] query: &str, #[case] parts: &[&str]) {
    let sql = printed(query);
    assert!(parts.iter().all(|part| sql.contains(part)), "{sql}");
}

#[rstest]
#[case("SELECT id FROM item WHERE random() BETWEEN 0.1 AND 0.2", 1)]
#[case("SELECT id FROM item WHERE random() IN (SELECT price FROM shop)", 1)]
#[case("SELECT CASE random() WHEN 0 THEN 1 WHEN 1 THEN 2 END AS x", 2)]
fn volatile_operands_are_evaluated_as_often_as_in_duckdb(#[case] query: &str, #[case] calls: usize) {
    let sql = printed(query);
    assert_eq!(sql.matches("random()").count(), calls, "{sql}");
}

#[rstest]
#[case("COUNT(*)", "count_star()")]
#[case("SUM(DISTINCT id+1)", "sum(DISTINCT (id + 1))")]
#[case("-id <> -1", "((-(id)) != -1)")]
#[case("coalesce(label, 'x') is null", "(COALESCE(label, 'x') IS NULL)")]
fn unaliased_columns_have_duckdb_names(#[case] item: &str, #[case] name: &str) {
    assert_eq!(&*plan(&format!("SELECT {item} FROM item")).header().output[0].name, name);
}
