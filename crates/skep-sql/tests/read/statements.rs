//! Statements around a query.

use rstest::rstest;

use crate::plan;

#[rstest]
#[case("insert into shop (price) ", "")]
#[case("INSERT OR IGNORE INTO shop BY NAME ", "")]
#[case("INSERT INTO shop (price) ", " ON CONFLICT DO NOTHING RETURNING *")]
#[case("CREATE OR REPLACE TEMP TABLE copy AS ", " WITH NO DATA")]
#[case("CREATE VIEW /* AS */ v (p) AS ", "")]
fn the_text_around_a_query_is_kept(#[case] head: &str, #[case] tail: &str) {
    let printed = skep_sql::logical_to_sql(&plan(&format!("{head}SELECT price FROM shop{tail}"))).unwrap();
    let words = printed.split_whitespace().collect::<Vec<_>>().join(" ");
    let query = if tail.is_empty() { "SELECT shop.price FROM shop" } else { "(SELECT shop.price FROM shop)" };
    assert_eq!(words, format!("{head}{query}{tail}"));
}
