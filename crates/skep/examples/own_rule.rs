//! A rule of your own, which tells skep something that only you know.
//!
//! Here the function `pseudonym` is slow, and never gives two values the same result. So a join on pseudonyms may as
//! well compare the values. `docs/writing-a-rule.md` has the laws that a rule must keep, and an audit that checks them.

use skep::{
    Comparison, DataType, Engine, Expr, Failure, Function, Graph, Join, Matched, Nulls, Optimizer, OrSkip, Rewritten,
    Rule, ScalarOp, Statistics, Volatility,
};

/// `Join(pseudonym(a) = pseudonym(b), l, r)` → `Join(a = b, l, r)`.
fn join_on_plain_values(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    let conjuncts = join.condition.conjuncts().iter();
    let condition = Expr::and(conjuncts.map(|it| plain_equality(it).unwrap_or_else(|| it.clone())));
    (condition != join.condition).or_skip("no conjunct compares two pseudonyms")?;
    Ok(g.add(join.with_condition(condition), join.sides()))
}

fn plain_equality(conjunct: &Expr) -> Option<Expr> {
    let (ScalarOp::Compare(Comparison::Eq), [a, b]) = conjunct.parts() else { return None };
    Some(plain_text(a)?.equals(plain_text(b)?))
}

fn plain_text(expr: &Expr) -> Option<Expr> {
    let (ScalarOp::Call { function, .. }, [value]) = expr.parts() else { return None };
    (function.name() == "pseudonym" && *value.ty() == DataType::Text).then(|| value.clone())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut catalog =
        skep::sql::catalog("CREATE TABLE member (email TEXT); CREATE TABLE visit (email TEXT, day DATE)")?;
    catalog.add_function(
        Function::new("pseudonym", DataType::Text)
            .with_volatility(Volatility::Immutable)
            .with_nulls(Nulls::Propagates)
            .with_failure(Failure::Never)
            .with_cost(500.0),
    );
    let query = "SELECT day FROM visit v JOIN member m ON pseudonym(v.email) = pseudonym(m.email)";
    let plan = skep::sql::plan(query, &catalog, Engine::DuckDb)?;

    // The result is never worse, so the rule normalizes. With `Rule::explore` both joins would stay, and cost decide.
    let rule =
        Rule::normalize("JoinOnPlainValues", "Joins on values, not on their pseudonyms.").on(join_on_plain_values);
    let without = skep::optimize(&plan, &Statistics::new())?;
    let with = Optimizer::new().with_rule(rule).optimize(&plan, &Statistics::new())?;
    println!("Without the rule:\n{without}\n\nWith it:\n{with}");

    assert!(with.report.firings.contains_key("JoinOnPlainValues"));
    assert!(without.to_string().contains("pseudonym") && !with.to_string().contains("pseudonym"));
    assert!(with.root.cost < without.root.cost);
    Ok(())
}

#[test]
fn runs() {
    main().unwrap();
}
