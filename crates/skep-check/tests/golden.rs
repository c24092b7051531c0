//! Runs the golden files. `SKEP_BLESS=1` rewrites their expected plans; see `docs/testing.md`.

use std::path::{Path, PathBuf};

use rstest::rstest;
use skep::{Optimizer, RuleKind};
use skep_check::golden::{self, Case, Document, Expectation, Mode};

fn fixtures() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures")
}

#[rstest]
fn holds(
    #[base_dir = "../../fixtures"]
    #[files("**/*.golden")]
    path: PathBuf,
) {
    let mode = if std::env::var("SKEP_BLESS").is_ok_and(|value| value == "1") { Mode::Bless } else { Mode::Check };
    let failures: Vec<_> = golden::run(&path, mode).iter().map(ToString::to_string).collect();
    assert!(failures.is_empty(), "\n{}\n", failures.join("\n\n"));
}

#[test]
fn every_rule_has_its_cases() {
    let mut missing = Vec::new();
    for rule in Optimizer::new().rules() {
        let path = fixtures().join(format!("rules/{}.golden", rule.name()));
        let cases = Document::read(&path).and_then(|document| document.cases()).unwrap_or_else(|it| panic!("{it}"));
        let claims: Vec<_> = cases.iter().flat_map(Case::expectations).collect();
        let wanted: &[Expectation] = match rule.kind() {
            RuleKind::Normalize => &[Expectation::Fires, Expectation::Never],
            _ => &[Expectation::Wins, Expectation::Loses, Expectation::Never],
        };
        let absent = wanted.iter().filter(|expectation| !claims.contains(&(**expectation, rule.name())));
        missing.extend(absent.map(|expectation| format!("{} has no case for {expectation:?}", rule.name())));
    }
    assert!(missing.is_empty(), "\n{}\n", missing.join("\n"));
}

/// This is no fixture, because those also run on DuckDB, whose own decorrelation takes `-0.0` for `0.0`.
#[test]
fn a_subquery_tells_the_zeros_apart() {
    let query = "SELECT id, (SELECT max(CAST(o.f AS VARCHAR) || s) FROM i WHERE i.a <= o.a) AS v FROM o";
    let text = format!("--- include schemas/nested.schema\n--- options\nunnested\n--- query\n{query}");
    let cases = Document::parse(&text, &fixtures().join("zeros.golden")).and_then(|it| it.cases()).unwrap();
    cases[0].run().unwrap();
}

/// Five lines that the cases below go on from.
const HEAD: &str = "\
--- catalog
CREATE TABLE t (id INT PRIMARY KEY, parent INT REFERENCES t (id), s VARCHAR)
--- query
SELECT id + 0 AS n FROM t WHERE 1 = 1
--- data t
";

#[rstest]
#[case("--- querry", 6, "unknown section `querry`")]
#[case("--- query", 6, "already a section `query`, on line 3")]
#[case("=== a\n=== a", 7, "a name of its own")]
#[case("--- after\n=== a", 6, "cannot be shared")]
#[case("--- include nowhere.schema", 6, "nowhere.schema")]
#[case("--- data u", 6, "no table `u`")]
#[case("1, NULL", 6, "has 3 columns, but the row has 2")]
#[case("one, NULL, ''", 6, "one is no value of `id`")]
#[case("NULL, NULL, ''", 6, "`id` is NOT NULL")]
#[case("1, NULL, 'a, b'\n1, NULL, ''", 7, "repeats a key")]
#[case("1, 2, ''", 6, "does not exist")]
#[case("--- statistics\n{\n\"table\": {}}", 8, "did you mean `tables`?")]
#[case("--- options\ncost cpu", 7, "unknown option")]
#[case("--- options\nnever FilterMerg", 7, "FilterMerge")]
#[case("--- options\nfires JoinCommute", 7, "must fire, but does not")]
#[case("--- options\nnever FilterReduceExpressions", 7, "fires, but must not")]
#[case("--- options\nonly FilterMerge\nnever JoinCommute", 8, "is switched off")]
#[case("--- error", 3, "should be refused")]
#[case("1, 1, 'a'\n2, 1, 'b'\n=== a\n--- query\nSELECT max(id) FROM (SELECT id FROM t LIMIT 1) q", 8, "how ties fall")]
fn a_fault_is_reported_at_its_line(#[case] rest: &str, #[case] line: usize, #[case] message: &str) {
    let cases = Document::parse(&format!("{HEAD}{rest}"), Path::new("test.golden")).and_then(|it| it.cases());
    let error = cases.and_then(|cases| cases[0].run()).unwrap_err();
    assert!(error.place.line == line && error.message.contains(message), "{error}");
}

#[test]
fn blessing_adds_the_plans_and_keeps_the_rest() {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("blessing.golden");
    let written = format!("A comment.\n{HEAD}1, NULL, 'it''s'\n");
    std::fs::write(&path, &written).unwrap();
    assert!(golden::run(&path, Mode::Check)[0].message.starts_with("`before` differs"));
    assert_eq!(golden::run(&path, Mode::Bless), []);
    assert_eq!(golden::run(&path, Mode::Check), []);
    let blessed = std::fs::read_to_string(&path).unwrap();
    assert!(blessed.starts_with(&written) && blessed.contains("Rows returned: 1\n--- after\n"), "{blessed}");
}
