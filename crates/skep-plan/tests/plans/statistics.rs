use rstest::rstest;
use skep_plan::{ColumnStatistics, Statistics, Table};

fn column(figures: &str) -> ColumnStatistics {
    let text = format!("\u{feff}{{\"tables\": {{\"T\": {{\"columns\": {{\"A\": {figures}}}}}, \"u\": null}}}}");
    let statistics = Statistics::from_json(&text).unwrap();
    ColumnStatistics::clone(statistics.table(&Table::new("t")).unwrap().column("a").unwrap())
}

#[rstest]
#[case("-3", Some(-3.0))]
#[case(r#"" 12.50""#, Some(12.5))]
#[case("true", Some(1.0))]
#[case(r#""1970-02-01""#, Some(31.0))]
#[case(r#""1969-12-31 12:00:00""#, Some(-0.5))]
#[case(r#""1970-01-02T06:00:00Z""#, Some(1.25))]
#[case(r#""1970-13-45""#, None)]
#[case(r#""apple""#, None)]
#[case(r#""NaN""#, None)]
#[case("[1]", None)]
#[case("null", None)]
fn a_bound_is_a_place_on_the_number_line(#[case] bound: &str, #[case] place: Option<f64>) {
    assert_eq!(column(&format!(r#"{{"min": {bound}}}"#)).min, place);
}

#[test]
fn doubtful_figures_are_accepted() {
    let found = column(r#"{"distinct": -1, "nulls": null, "width": "8", "min": 9, "max": 1, "mcv": [], "mean": 4}"#);
    let figures = [found.distinct, found.nulls, found.width, found.min, found.max];
    assert_eq!(figures, [None, None, Some(8.0), Some(9.0), Some(1.0)]);
    assert_eq!(column(r#"{"histogram": [3, "1", 2]}"#).histogram, [1.0, 2.0, 3.0]);
    assert!(column(r#"{"histogram": ["1", "9", "apple"]}"#).histogram.is_empty());
}

#[rstest]
#[case("{\"tables\": {\n \"é\": {\"row\": 1}}}", "unknown field `row`; did you mean `rows`? at line 2, column 12")]
#[case(
    r#"{"tables": {"t": {"rows": "many"}}}"#,
    r#"invalid type: string "many", expected a number at line 1, column 32"#
)]
#[case(r#"{"tables": 7, "version": 2}"#, "the file has version 2, which is newer than this skep reads (version 1)")]
#[case(r#"{"version": 1,}"#, "trailing comma at line 1, column 15")]
#[case("[2]", "invalid type: sequence, expected an object with `version`")]
#[case("", "EOF while parsing a value at line 1, column 1")]
fn a_mistake_is_located(#[case] text: &str, #[case] message: &str) {
    let found = Statistics::from_json(text).unwrap_err().to_string();
    assert!(found.starts_with(message), "{found}");
}

#[test]
fn observations_are_added() {
    let mut statistics = Statistics::new();
    let text = r#"{"version": 1, "observed": [{"relations": ["mc", "ct"], "rows": 7}, {"relations": ["t"]}]}"#;
    statistics.add_observed_json(text).unwrap();
    let found: Vec<_> = statistics.observations().iter().map(|it| (it.relations.join(" "), it.rows)).collect();
    assert_eq!(found, [("mc ct".to_owned(), 7.0)]);
    assert_eq!(statistics.add_observed_json(r#"{"tables": {}}"#).unwrap_err().message, "missing field `observed`");
}
