//! The audit catches rules that are wrong, and names them; it lets pass what SQL leaves open.

mod errors;
mod founding;
mod pushdown;
mod reporting;
mod ties;
mod volatile;

use skep::Rule;
use skep_check::{Finding, audit_rule};

const TABLES: &str = "\
--- catalog
CREATE TABLE t (id INT PRIMARY KEY, a INT, b INT, s VARCHAR, f DOUBLE);
CREATE TABLE u (id INT PRIMARY KEY, t_id INT REFERENCES t (id), a INT)
--- statistics
{\"tables\": {\"t\": {\"rows\": 1000, \"columns\": {\"a\": {\"distinct\": 10}}}, \"u\": {\"rows\": 50}}}
--- data t
1, 1, 10, '7', 0.0
2, 1, 2, '8', -0.0
3, 2, NULL, 'word', 1.5
4, NULL, 2147483647, NULL, NULL
--- data u
1, 1, 1
2, 1, 5
3, NULL, NULL
";

fn audited(rule: &Rule, query: &str) -> Result<u64, Finding> {
    audit_rule(rule, &format!("{TABLES}--- query\n{query}"))
}

fn builtin(name: &str) -> Rule {
    skep::Optimizer::new().rules().find(|rule| rule.name() == name).unwrap().clone()
}

/// Checks that the audit blames a rule for this reason, and has nothing against the built-in rules on the same query.
#[track_caller]
fn caught(rule: Rule, query: &str, reason: &str) {
    let finding = audited(&rule, query).expect_err("the audit lets the rule pass");
    assert!(finding.rule() == Some(rule.name()) && finding.to_string().contains(reason), "{finding}");
    let case = skep_check::golden::Document::parse(&format!("{TABLES}--- query\n{query}"), "teeth".as_ref());
    case.and_then(|document| document.cases()?[0].audit()).unwrap();
}

const DIFFER: &str = "the rows differ";
