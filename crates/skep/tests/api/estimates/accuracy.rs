//! Each kind of statistic mends an error that weaker ones make.

use std::collections::BTreeSet;

use rstest::rstest;
use skep::Evidence;

use super::{ROWS, Strength, plan, rows};

fn count(table: &str, passes: impl Fn(&[u64]) -> bool) -> usize {
    ROWS[table].iter().filter(|row| passes(row)).count()
}

fn pairs_on_item() -> usize {
    let mut reviews = [0; 2000];
    ROWS["review"].iter().for_each(|review| reviews[review[0] as usize] += 1);
    ROWS["sale"].iter().map(|sale| reviews[sale[1] as usize]).sum()
}

#[rstest]
#[case::common_value("SELECT 1 FROM sale WHERE item = 0", Strength::CommonValues, count("sale", |s| s[1] == 0))]
#[case::skewed_join("SELECT 1 FROM sale s JOIN review r USING (item)", Strength::CommonValues, pairs_on_item())]
#[case::column_group("SELECT class, category FROM item GROUP BY ALL", Strength::CommonValues, 50)]
#[case::correlated("SELECT 1 FROM sale WHERE price < 100 AND tax < 10", Strength::Samples, count("sale", |s| s[2] < 100))]
#[case::like("SELECT 1 FROM item WHERE name LIKE '%inless%'", Strength::Samples, 800)]
#[case::two_columns("SELECT 1 FROM sale WHERE tax > price - 20", Strength::Samples, count("sale", |s| s[3] + 20 > s[2]))]
#[case::sampled_groups("SELECT price, tax FROM sale GROUP BY ALL", Strength::Samples, 1000)]
#[case::month_of_every_year(
    "SELECT 1 FROM sale JOIN days ON day = id WHERE month = 3",
    Strength::Samples,
    count("sale", |s| s[0] / 30 % 12 == 2)
)]
#[case::popular_items(
    "SELECT 1 FROM sale JOIN item ON item = id WHERE class = 0",
    Strength::Samples,
    count("sale", |s| s[1] % 50 == 0)
)]
#[case::semi_join(
    "SELECT 1 FROM sale WHERE item IN (SELECT id FROM item WHERE class = 0)",
    Strength::Samples,
    count("sale", |s| s[1] % 50 == 0)
)]
fn it_takes_this_statistic(#[case] query: &str, #[case] strength: Strength, #[case] truth: usize) {
    let error = |strength| (rows(query, strength) / truth as f64).ln().abs().exp();
    assert!(error(strength) < 1.5, "{} in place of {truth}", rows(query, strength));
    assert!(error(Strength::Counts) > 3.0, "counts alone give {}", rows(query, Strength::Counts));
}

#[test]
fn a_year_is_carried_to_the_range_of_its_key() {
    let of_year =
        |year| rows(&format!("SELECT 1 FROM sale JOIN days ON day = id WHERE year = {year}"), Strength::Samples);
    let truth = count("sale", |sale| 1950 + sale[0] / 360 == 2001) as f64;
    assert!((0.67..1.5).contains(&(of_year(2001) / truth)), "{} in place of {truth}", of_year(2001));
    assert!(of_year(1960) < truth / 100.0, "{} in a year without sales", of_year(1960));
}

#[test]
fn a_value_that_no_sampled_row_has_is_estimated_from_the_other_figures() {
    let query = "SELECT 1 FROM days WHERE id = 77 AND month = 3 OR id = 78 OR id = 79";
    assert!((1.0..4.0).contains(&rows(query, Strength::Samples)), "{}", rows(query, Strength::Samples));
}

#[test]
fn a_sampled_row_that_meets_itself_is_not_taken_for_many() {
    let query = "SELECT 1 FROM days a JOIN days b ON a.id = b.id WHERE a.month = 3 AND b.year >= 2000";
    assert!((1000.0..2250.0).contains(&rows(query, Strength::Samples)), "{}", rows(query, Strength::Samples));
}

#[test]
fn a_key_that_others_determine_adds_no_groups() {
    let groups =
        |keys| rows(&format!("SELECT count(*) FROM sale JOIN item ON item = id GROUP BY {keys}"), Strength::Counts);
    let items: BTreeSet<u64> = ROWS["sale"].iter().map(|sale| sale[1]).collect();
    assert_eq!(groups("item, name, class"), groups("item"));
    assert!((groups("item") / items.len() as f64 - 1.0).abs() < 0.1);
}

#[rstest]
#[case(Strength::None, Evidence::GUESS)]
#[case(Strength::Counts, Evidence::COUNTS)]
#[case(Strength::CommonValues, Evidence::COMMON_VALUES)]
#[case(Strength::Samples, Evidence::SAMPLE | Evidence::COMMON_VALUES)]
fn an_estimate_names_its_evidence(#[case] strength: Strength, #[case] evidence: Evidence) {
    let root = plan("SELECT * FROM review WHERE stars > 4 AND item = 3 OR stars = 1 AND item = 1", strength);
    assert_eq!(root.evidence, evidence);
}

#[test]
fn not_in_keeps_the_sampled_rows_that_in_does_not() {
    let estimate = rows("SELECT 1 FROM item WHERE class NOT IN (1, 2, 3, 4, 5, 77)", Strength::Samples);
    assert_eq!(estimate.round() as usize, count("item", |item| !(1..=5).contains(&item[1])));
}

#[test]
fn readers_of_a_cte_have_independent_rows() {
    let query = "WITH c AS MATERIALIZED (SELECT * FROM item) SELECT 1 FROM c a, c b WHERE a.class <> b.class";
    assert_eq!(rows(query, Strength::Samples).round(), 2000.0 * 1960.0);
}

#[test]
fn truncated_timestamps_have_a_group_for_each_unit() {
    let catalog = skep::sql::catalog("CREATE TABLE event (at TIMESTAMP NOT NULL)").unwrap();
    let figures = r#"{"distinct": 90000, "min": "2024-01-01 00:00:00", "max": "2024-12-31 12:00:00"}"#;
    let json = format!(r#"{{"tables": {{"event": {{"rows": 90000, "columns": {{"at": {figures}}}}}}}}}"#);
    let groups = |rest: &str| {
        let plan = skep::sql::plan(&format!("SELECT count(*) FROM event {rest}"), &catalog, skep::Engine::DuckDb);
        skep::optimize(&plan.unwrap(), &skep::Statistics::from_json(&json).unwrap()).unwrap().root.rows.get().floor()
    };
    assert_eq!(groups("GROUP BY CAST(event.at AS DATE)"), 366.0);
    assert_eq!(groups("GROUP BY date_trunc('month', event.at)"), 13.0);
    assert_eq!(groups("WHERE event.at < '2024-01-01 06:00' GROUP BY event.at"), 61.0);
}

#[test]
fn a_test_that_is_copied_across_a_join_counts_once() {
    let estimate = rows("SELECT 1 FROM review JOIN item ON item = id WHERE id % 4 = 1", Strength::Counts);
    assert!((1900.0..2100.0).contains(&estimate), "{estimate} in place of a quarter of the reviews");
}
