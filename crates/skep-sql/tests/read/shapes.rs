//! The operators that each construct becomes, on which the rules rely.

use rstest::rstest;
use skep_plan::{Catalog, DataType, Engine, Function, Operator, Relation, Volatility};

use crate::plan;

/// The operators from the top down. Several inputs are in parentheses.
fn shape(relation: &Relation) -> String {
    let name = match relation.operator() {
        Operator::Scan(scan) => scan.source.alias.to_string(),
        Operator::Join(join) => format!("{:?}", join.kind),
        Operator::Apply(apply) if apply.join.kind.mark().is_some() => "ApplyMark".into(),
        Operator::Apply(apply) => format!("Apply{:?}", apply.join.kind),
        Operator::SetOp(set) => format!("{:?}{}", set.kind, if set.all { "All" } else { "" }),
        Operator::Sort(sort) => format!("Sort{}", sort.keys.len()),
        other => format!("{:?}", other.kind()),
    };
    match &relation.inputs().iter().map(shape).collect::<Vec<_>>()[..] {
        [] => name,
        [input] => format!("{name} {input}"),
        inputs => format!("{name}({})", inputs.join(", ")),
    }
}

#[rstest]
#[case("SELECT 1", "Project Values")]
#[case("SELECT b.id FROM item a JOIN BY (TYPE right_semi) item b ON a.id = b.id", "Project RightSemi(a, b)")]
#[case("SELECT id FROM item a JOIN BY (TYPE right_anti) item b USING (id)", "Project RightAnti(a, b)")]
#[case("VALUES (1, 'a'), (2.5, NULL)", "Values")]
#[case("SELECT * FROM (SELECT * FROM item)", "Project Project item")]
#[case("SELECT 1 FROM item a, item b, shop WHERE a.id = b.id", "Project Filter Inner(Inner(a, b), shop)")]
#[case("SELECT 1 FROM item a JOIN item b LEFT JOIN shop ON TRUE ON TRUE", "Project Inner(a, Left(b, shop))")]
#[case("SELECT * FROM item ANTI JOIN shop USING (shop)", "Project Anti(item, shop)")]
#[case("SELECT * FROM item FULL JOIN shop USING (shop)", "Project Project Full(item, shop)")]
#[case("SELECT * FROM item, (SELECT id + 1)", "Project ApplyInner(item, Project Values)")]
#[case("SELECT * FROM cheap a, cheap b", "Project Inner(Project Filter item, Project Filter item)")]
#[case("SELECT sum(price + 1) FROM item GROUP BY id % 2 HAVING count(*) > 1", "Project Filter Aggregate item")]
#[case("SELECT 1 FROM item HAVING TRUE", "Project Aggregate item")]
#[case("SELECT DISTINCT price + 1 FROM item ORDER BY price + 1", "Aggregate Project item")]
#[case("SELECT rank() OVER (ORDER BY id), sum(price) OVER (ORDER BY id) FROM item", "Project Window item")]
#[case("SELECT rank() OVER (ORDER BY -id), count(*) OVER () FROM item", "Project Window Window Project item")]
#[case("SELECT id FROM item QUALIFY rank() OVER (ORDER BY id) = 1", "Project Filter Window item")]
#[case("SELECT sum(sum(price)) OVER () FROM item GROUP BY shop", "Project Window Aggregate item")]
#[case("SELECT id FROM item ORDER BY price", "Project item")]
#[case("SELECT id FROM item ORDER BY price, price DESC LIMIT 3", "Sort1 Project item")]
#[case(
    "SELECT id FROM (SELECT * FROM item ORDER BY price) WHERE id > 1 LIMIT 3",
    "Sort1 Project Filter Sort1 Project item"
)]
#[case(
    "SELECT DISTINCT id FROM (SELECT * FROM item ORDER BY price) LIMIT 3",
    "Sort0 Aggregate Project Sort1 Project item"
)]
#[case("VALUES (1) UNION ALL VALUES (2) UNION ALL VALUES (3)", "UnionAll(Values, Values, Values)")]
#[case("VALUES (1) UNION VALUES (2) INTERSECT VALUES (3)", "Union(Values, Intersect(Values, Values))")]
#[case("VALUES (1) EXCEPT VALUES (2) EXCEPT VALUES (3e0)", "Except(Project Except(Values, Values), Values)")]
#[case("WITH c AS (VALUES (1)) SELECT * FROM c, c d", "With(Values, Project Inner(CteRef, CteRef))")]
#[case("WITH c AS (VALUES (1)), d AS (SELECT * FROM c) SELECT 1", "Project Values")]
#[case("WITH item AS (SELECT id FROM item) SELECT * FROM item", "With(Project item, Project CteRef)")]
#[case(
    "SELECT 1 FROM item WHERE id IN (FROM north.depot) AND id > 1",
    "Project Filter ApplyMark(Filter item, Project depot)"
)]
#[case(
    "SELECT sum((SELECT id)) + (SELECT 1) FROM item",
    "Project ApplySingle(Aggregate ApplySingle(item, Project Values), Project Values)"
)]
#[case("SELECT (SELECT id), count(*) FROM item GROUP BY 1", "Project Aggregate ApplySingle(item, Project Values)")]
#[case("SELECT (SELECT shop) FROM item GROUP BY ROLLUP (shop)", "Project ApplySingle(Aggregate item, Project Values)")]
#[case(
    "SELECT 1 FROM item LEFT JOIN shop ON id = (SELECT id)",
    "Project Left(ApplySingle(item, Project Values), shop)"
)]
fn operators(#[case] query: &str, #[case] expected: &str) {
    assert_eq!(shape(plan(query).root()), expected);
}

#[rstest]
#[case("SELECT id FROM item ORDER BY price DESC", &["Price"])]
#[case("SELECT id + 1 FROM (SELECT * FROM item ORDER BY label) WHERE id > 1", &["label"])]
#[case("WITH c AS (SELECT id FROM item ORDER BY sold, id) SELECT id FROM c", &["sold", "id"])]
#[case("SELECT id FROM (SELECT * FROM item ORDER BY label), shop", &[])]
#[case("SELECT id FROM (SELECT * FROM item ORDER BY label) GROUP BY id", &[])]
fn order_of_the_result(#[case] query: &str, #[case] expected: &[&str]) {
    let header = plan(query).header().clone();
    assert_eq!(header.order.iter().map(|key| &**header.ids.name(key.column)).collect::<Vec<_>>(), expected);
    assert!(header.order.iter().all(|key| !key.nulls_first));
}

#[rstest]
#[case("SELECT id > ALL (SELECT x FROM north.depot) AS r FROM item", "any id <= x")]
#[case("SELECT CASE WHEN id > 1 THEN (SELECT 1) END FROM item", "when id > 1")]
#[case("SELECT CASE WHEN id > 1 THEN 0 ELSE (SELECT 1) END FROM item", "when (id > 1) IS DISTINCT FROM TRUE")]
#[case("SELECT coalesce(shop, (SELECT 1)) FROM item", "when shop IS NULL")]
#[case("SELECT 1 FROM item WHERE CAST(id AS INT) = 1 + 1", "CAST(id AS INTEGER) = 1 + 1")]
#[case("SELECT 1 FROM item GROUP BY id, ROLLUP (shop)", "sets [id, shop], [id]")]
#[case("SELECT 1 FROM item GROUP BY CUBE (id, shop)", "sets [id, shop], [id], [shop], []")]
#[case("SELECT row_number() OVER () AS n FROM (FROM item ORDER BY label)", "[row_number() AS n] order by [label]")]
fn details(#[case] query: &str, #[case] expected: &str) {
    let text = plan(query).to_string().replace("item.", "").replace("depot.", "");
    assert!(text.contains(expected), "{text}");
}

#[test]
fn a_bare_column_keeps_its_id_once() {
    let plan = plan("SELECT id AS a, id AS b FROM item GROUP BY id");
    let scanned = plan.root().descendants().last().unwrap().columns().first().unwrap();
    let [a, b] = &plan.header().output[..] else { panic!("{plan}") };
    assert_eq!(a.column, scanned);
    assert_ne!(b.column, scanned);
    assert_eq!(&**plan.header().ids.name(b.column), "b");
}

#[test]
fn each_call_of_a_declared_volatile_function_is_its_own() {
    let mut catalog = Catalog::new();
    catalog.add_function(Function::new("Draw", DataType::Int).with_volatility(Volatility::Volatile));
    let plan = skep_sql::plan("SELECT draw(1), DRAW(1)", &catalog, Engine::DuckDb).unwrap();
    let Operator::Project(project) = plan.root().operator() else { panic!("{plan}") };
    assert_eq!(*project.computed()[0].expr.ty(), DataType::Int);
    assert_ne!(project.computed()[0].expr, project.computed()[1].expr);
}

#[rstest]
#[case("((SELECT 1) UNION (SELECT 2))", "(SELECT 1 UNION SELECT 2)")]
#[case("((((SELECT (1)) EXCEPT SELECT 2) INTERSECT SELECT 3)) + 1", "((SELECT 1 EXCEPT SELECT 2) INTERSECT SELECT 3)")]
#[case("((SELECT id FROM item) LIMIT 1)", "(SELECT id FROM item LIMIT 1)")]
#[case("1 < ALL ( (SELECT 1) UNION (SELECT 2))", "1 < ALL (SELECT 1 UNION SELECT 2)")]
#[case("((SELECT 1) + (SELECT 2))", "(SELECT 1) + (SELECT 2)")]
fn a_scalar_subquery_may_start_with_a_parenthesis(#[case] value: &str, #[case] plainer: &str) {
    let [found, expected] = [value, plainer].map(|value| shape(plan(&format!("SELECT {value}")).root()));
    assert_eq!(found, expected);
}
