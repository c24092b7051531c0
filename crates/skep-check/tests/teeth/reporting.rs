//! What a finding says, and the golden file that comes with it.

use skep::{Engine, Filter, Graph, Matched, Optimizer, Rule, Statistics, Value};
use skep_check::{Database, audit, audit_rule};

use crate::audited;

fn dropping_filters() -> Rule {
    Rule::normalize("DropFilter", "").on(|_: &mut Graph, filter: Matched<Filter>| Ok(filter.input()))
}

#[test]
fn a_finding_ends_with_the_smallest_golden_file_that_shows_it() {
    let query = "SELECT t.s FROM t JOIN u ON u.t_id = t.id WHERE u.a = 1";
    let finding = audited(&dropping_filters(), query).unwrap_err().to_string();
    let golden = &finding[finding.find("--- catalog").unwrap()..];
    assert!(golden.contains("--- data t\n1, 1, 10, '7', 0.0\n--- data u\n2, 1, 5\n--- options"), "{finding}");
    assert!(golden.contains("FOREIGN KEY") && golden.contains("\"distinct\":10"), "{golden}");
    assert_eq!(audit_rule(&dropping_filters(), golden).unwrap_err().rule(), Some("DropFilter"));
}

#[test]
fn a_rule_that_never_fires_has_not_been_checked() {
    let finding = audited(&dropping_filters(), "SELECT id FROM t").unwrap_err();
    assert_eq!(finding.to_string(), "DropFilter never fires on these queries");
}

fn audit_on(ddl: &str, rows: Vec<Value>, query: &str) -> Result<skep_check::Audited, skep_check::Finding> {
    let (catalog, mut database) = (skep::sql::catalog(ddl).unwrap(), Database::new());
    database.insert(&catalog.tables_named("t")[0], rows.into_iter().map(|value| vec![value]));
    audit(&Optimizer::new(), &skep::sql::plan(query, &catalog, Engine::DuckDb).unwrap(), &Statistics::new(), &database)
}

/// Rows that break a constraint make a fact false without any rule's help.
#[rstest::rstest]
#[case("CREATE TABLE t (a INT NOT NULL)", Value::Null, "is never NULL")]
#[case("CREATE TABLE t (a INT UNIQUE)", Value::Integer(1), "is a key")]
fn a_false_fact_is_found(#[case] ddl: &str, #[case] value: Value, #[case] fact: &str) {
    let finding = audit_on(ddl, vec![Value::Integer(1), value], "SELECT a FROM t").unwrap_err();
    assert!(finding.rule().is_none() && finding.to_string().contains(fact), "{finding}");
}

#[test]
fn a_result_that_is_too_large_is_counted_and_left() {
    let rows = (0..30).map(Value::Integer).collect();
    let audited = audit_on("CREATE TABLE t (a INT)", rows, "SELECT 1 FROM t a, t b, t c, t d, t e, t f").unwrap();
    assert!(audited.nodes_run > 0 && audited.nodes_not_run > 0);
}

#[test]
fn generated_queries_catch_a_rule_too() {
    let finding = skep_check::audit_rule_on_generated(&dropping_filters(), 1, 100).unwrap_err();
    assert_eq!(finding.rule(), Some("DropFilter"), "{finding}");
}
