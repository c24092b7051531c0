//! A volatile call is never copied, merged, or moved across a change in row count.

use std::collections::BTreeSet;

use rstest::rstest;
use skep::{Engine, Graph, Matched, OrSkip, Plan, Project, Rule, Statistics, Value};
use skep_check::{Bindings, Database, Interpreter, audit};

use crate::{DIFFER, caught};

#[test]
fn two_calls_that_look_alike_may_not_become_one() {
    let rule = Rule::normalize("ShareCalls", "").on(|g: &mut Graph, project: Matched<Project>| {
        let [first, second] = project.computed() else { return Err(skep::Skip("there are not two calls")) };
        first.expr.is_volatile().or_skip("it is no call")?;
        let once = g.project(Project::new(Default::default(), [first.clone()]), project.input());
        let copy = skep::Definition { column: second.column, expr: g.column(first.column) };
        Ok(g.supply(&g.columns(project.class()).clone(), [copy], once))
    });
    caught(rule, "SELECT random(), random() FROM t", DIFFER);
}

/// For each operator with a volatile call, the number of rows, or of pairs of rows, that reach it.
fn evaluations(plan: &Plan, database: &Database) -> BTreeSet<usize> {
    let (interpreter, mut counts) = (Interpreter::new(database, plan.header()), BTreeSet::new());
    for relation in plan.root().descendants() {
        let rows = |input| interpreter.relation(input, &Bindings::default()).unwrap().len();
        relation.operator().for_each_expr(|expr| {
            counts.extend(expr.is_volatile().then(|| relation.inputs().iter().map(rows).product::<usize>()));
        });
    }
    counts
}

#[rstest]
#[case("SELECT x.a FROM t x JOIN t y ON x.a = y.a WHERE random() < 0.5")]
#[case("SELECT x.a FROM t x JOIN t y ON x.a + random() < 2 WHERE y.b = 1")]
#[case("SELECT x.a FROM t x LEFT JOIN t y ON y.b + random() < 2")]
#[case("SELECT r FROM (SELECT a, random() AS r FROM t) q WHERE a = 1")]
#[case("SELECT r FROM (SELECT a, random() AS r FROM t) q JOIN t ON t.a = q.a AND t.b = 1")]
#[case("SELECT a FROM (SELECT a, b FROM t WHERE random() < 0.5) q WHERE b = 1")]
#[case("SELECT a FROM t GROUP BY a HAVING a + random() < 2")]
#[case("SELECT a FROM (SELECT a FROM t UNION SELECT b FROM t) q WHERE a + random() < 2")]
#[case("SELECT a, random() FROM (SELECT a, b FROM t ORDER BY a LIMIT 2) q")]
#[case("SELECT a, r FROM (SELECT a, random() AS r FROM t) q ORDER BY a LIMIT 2")]
#[case("WITH c AS (SELECT random() AS r FROM t) SELECT x.r, y.r FROM c x, c y")]
fn a_call_is_evaluated_on_as_many_rows_as_before(#[case] query: &str) {
    let catalog = skep::sql::catalog("CREATE TABLE t (a INT, b INT)").unwrap();
    let mut database = Database::new();
    let rows = [[1, 1], [1, 2], [2, 1], [3, 4], [3, 5]].map(|row| row.map(Value::Integer).to_vec());
    database.insert(&catalog.tables_named("t")[0], rows);
    let plan = skep::sql::plan(query, &catalog, Engine::DuckDb).unwrap();
    let audited = audit(&skep::Optimizer::new(), &plan, &Statistics::new(), &database).unwrap();
    assert_eq!(audited.nodes_not_run, 0);
    let before = evaluations(&plan, &database);
    assert!(!before.is_empty());
    assert_eq!(evaluations(&audited.best.to_logical(), &database), before, "{}", audited.best);
}
