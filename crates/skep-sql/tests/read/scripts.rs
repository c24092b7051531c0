//! Splitting scripts.

use rstest::rstest;
use skep_plan::{Catalog, Engine};
use skep_sql::statements;

#[rstest]
#[case("a; b ;\n\n;; c", &["a", "b", "c"])]
#[case("\u{feff}a;\r\nb\r\n", &["a", "b"])]
#[case("-- one; two\na -- it's;\n; /* x; /* y; */ z; */ ; -- end", &["a"])]
#[case("a 'x;''y' \"p;q\"; b", &["a 'x;''y' \"p;q\"", "b"])]
#[case(r"a E'x\';''\''; date'\'; c", &[r"a E'x\';''\''", r"date'\'", "c"])]
#[case("a $$x;$$ $t$ $$; $t$; b$c$; $1; $2", &["a $$x;$$ $t$ $$; $t$", "b$c$", "$1", "$2"])]
#[case("a; 'open; b", &["a", "'open; b"])]
#[case("a; /* open; b", &["a", "/* open; b"])]
fn splits(#[case] script: &str, #[case] expected: &[&str]) {
    assert_eq!(statements(script).map(|statement| statement.text()).collect::<Vec<_>>(), expected);
    assert!(statements(script).all(|statement| script[statement.span()] == *statement.text()));
}

#[test]
fn errors_are_placed_in_the_script_and_stop_nothing() {
    let script = "\u{feff}SELECT 'é'; SELECT x;\r\n-- note\nSELECT 1,\n  'é' || y; SELECT (; SELECT 2";
    let outcomes: Vec<_> = statements(script)
        .map(|statement| statement.parse(&Engine::DuckDb)?.bind(&Catalog::new()))
        .map(|outcome| outcome.err().map(|error| (error.line(), error.column(), &script[error.span()])))
        .collect();
    assert_eq!(outcomes, [None, Some((1, 20, "x")), Some((4, 10, "y")), Some((4, 21, "")), None]);
}

#[test]
fn a_long_script_on_one_line() {
    let script = "SELECT 1; ".repeat(50_000);
    let last = statements(&script).enumerate().last().unwrap();
    assert_eq!((last.0, last.1.line(), last.1.column()), (49_999, 1, 499_991));
}
