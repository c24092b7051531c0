//! Errors that a rewrite may bring in, and those that it may not.

use skep::{Apply, Expr, Filter, Graph, Matched, OrSkip, Project, Rule, ScalarOp};

use crate::{audited, builtin, caught};

fn merging_all_filters() -> Rule {
    Rule::normalize("FilterMerge", "").over(|g: &mut Graph, upper: Matched<Filter>, lower: Matched<Filter>| {
        Ok(g.filter([upper.predicate.clone(), lower.predicate.clone()], lower.input()))
    })
}

#[test]
fn a_partial_expression_may_not_see_new_rows() {
    let query = "SELECT id FROM (SELECT * FROM t WHERE b > 0) q WHERE CAST(s AS INT) > 7";
    caught(merging_all_filters(), query, "sees new rows");
}

#[test]
fn an_overflow_may_appear() {
    audited(&merging_all_filters(), "SELECT id FROM (SELECT * FROM t WHERE a > 0) q WHERE b + b > 7").unwrap();
}

#[test]
fn a_partial_expression_may_see_the_rows_of_its_own_block() {
    let query = "SELECT u.id FROM t JOIN u ON u.t_id = t.id WHERE CAST(t.s AS INT) > 0";
    audited(&builtin("FilterJoinWithinBlock"), query).unwrap();
}

#[test]
fn an_overflow_may_not_leave_its_case() {
    let rule = Rule::normalize("Hoist", "").on(|g: &mut Graph, project: Matched<Project>| {
        let is_case = |definition: &&skep::Definition| *definition.expr.op() == ScalarOp::Case;
        let case = project.computed().iter().find(is_case).or_skip("there is no CASE")?;
        let (branch, input) = (case.expr.args()[1].clone(), g.columns(project.input()).clone());
        branch.as_column().is_none().or_skip("it is a column")?;
        let column = g.derived_column("branch", &branch, &input, branch.ty().clone());
        let below =
            g.project(Project::new(input, [skep::Definition { column, expr: branch.clone() }]), project.input());
        let read = |expr: &Expr| expr.map_args(|arg| if *arg == branch { g.column(column) } else { arg.clone() });
        let above = project.node().operator().map_exprs(read);
        Ok(g.add(above, [below]))
    });
    caught(rule, "SELECT CASE WHEN b < 100 THEN b + b END FROM t", "has left its CASE");
}

#[test]
fn a_one_row_check_may_not_see_new_rows() {
    let rule = Rule::explore("FilterLate", "").over(|g: &mut Graph, apply: Matched<Apply>, filter: Matched<Filter>| {
        filter.predicate.columns().is_subset(&apply.join.output).or_skip("a column is gone")?;
        let applied = g.add_like(apply.node(), [filter.input(), apply.sides()[1]]);
        Ok(g.add_like(filter.node(), [applied]))
    });
    caught(rule, "SELECT id, (SELECT u.a FROM u WHERE u.t_id = t.id) FROM t WHERE id > 1", "a one-row check");
}

#[test]
fn a_subquery_may_run_although_no_row_needs_it() {
    let query = "SELECT (SELECT max(CAST(s AS INT)) FROM t) FROM u WHERE id > 9";
    audited(&builtin("SubQueryRemove"), query).unwrap();
}

#[test]
fn a_subquery_may_not_leave_its_case() {
    let rule = Rule::normalize("SubQueryRemove", "").on(|g: &mut Graph, apply: Matched<Apply>| {
        let condition = Expr::and([apply.guard.clone(), apply.join.condition.clone()]);
        Ok(g.add(apply.join.with_condition(condition), apply.sides()))
    });
    caught(rule, "SELECT CASE WHEN id > 9 THEN (SELECT max(CAST(s AS INT)) FROM t) END FROM u", "has left its CASE");
}

#[test]
fn one_conjunct_need_not_shield_another() {
    let query = "SELECT id FROM t WHERE b IS NOT DISTINCT FROM 10 AND CAST(s AS INT) > 0";
    audited(&builtin("FilterReduceExpressions"), query).unwrap();
}
