//! What names and operators mean, as in DuckDB.

use rstest::rstest;
use skep_plan::Operator;

use crate::plan;

#[rstest]
#[case("SELECT PRICE, (i.ID), 1 AS \"Two Words\" FROM item i", "Price INTEGER, id INTEGER, Two Words INTEGER")]
#[case("SELECT id, id FROM item", "id INTEGER, id INTEGER")]
#[case("SELECT * FROM (SELECT id, id, 1 AS id_1 FROM item)", "id INTEGER, id_1 INTEGER, id_1_1 INTEGER")]
#[case("SELECT * FROM shop s(a, b)", "a BIGINT, b VARCHAR, price INTEGER")]
#[case("SELECT * FROM cheap", "code INTEGER, Price INTEGER")]
#[case("SELECT * FROM (VALUES (1, 'a'), (2.5, NULL))", "col0 DECIMAL(11,1), col1 VARCHAR")]
#[case("SELECT id FROM item UNION SELECT shop FROM shop", "id BIGINT")]
#[case("SELECT shop FROM item LEFT JOIN shop USING (shop)", "shop INTEGER")]
#[case("SELECT shop, item.shop FROM item RIGHT JOIN shop USING (shop)", "shop BIGINT, shop INTEGER")]
#[case("SELECT * FROM cheap NATURAL JOIN shop", "code INTEGER, Price INTEGER, shop BIGINT, city VARCHAR")]
#[case("SELECT * FROM cheap SEMI JOIN shop ON code = shop", "code INTEGER, Price INTEGER")]
#[case(
    "SELECT south.depot.*, north.depot.x, main.item.id FROM north.depot, south.depot, main.item",
    "y INTEGER, x INTEGER, id INTEGER"
)]
fn result_columns(#[case] query: &str, #[case] expected: &str) {
    let header = plan(query).header().clone();
    let columns: Vec<_> = header.output.iter().map(|it| format!("{} {}", it.name, header.ids.ty(it.column))).collect();
    assert_eq!(columns.join(", "), expected);
}

#[rstest]
#[case("SELECT -id AS x, x * 2 AS y FROM item WHERE x > 1", "SELECT -id AS x, -id * 2 AS y FROM item WHERE -id > 1")]
#[case("SELECT -id AS id FROM item WHERE id > 1", "SELECT -id AS id FROM item WHERE item.id > 1")]
#[case("SELECT -id AS id FROM item ORDER BY id", "SELECT -id AS id FROM item ORDER BY 1")]
#[case("SELECT -id AS id FROM item ORDER BY id + 0", "SELECT -id AS id FROM item ORDER BY item.id + 0")]
#[case("SELECT id AS x, shop AS x FROM item ORDER BY x", "SELECT id AS x, shop AS x FROM item ORDER BY 2")]
#[case("SELECT item.shop FROM item, shop ORDER BY shop", "SELECT item.shop FROM item, shop ORDER BY 1")]
#[case("SELECT id % 2 AS k FROM item GROUP BY k", "SELECT id % 2 AS k FROM item GROUP BY 1")]
#[case("SELECT id % 2 AS id FROM item GROUP BY id", "SELECT id % 2 AS id FROM item GROUP BY item.id")]
#[case("SELECT sum(id) AS id FROM item HAVING id > 1", "SELECT sum(id) AS id FROM item HAVING sum(item.id) > 1")]
#[case(
    "SELECT -id AS id FROM item GROUP BY id HAVING id > 1",
    "SELECT -id AS id FROM item GROUP BY id HAVING item.id > 1"
)]
#[case(
    "SELECT id AS k FROM item WHERE EXISTS (SELECT 1 WHERE k > 1)",
    "SELECT id AS k FROM item WHERE EXISTS (SELECT 1 WHERE id > 1)"
)]
#[case("SELECT (SELECT price FROM shop) AS p FROM item", "SELECT (SELECT shop.price FROM shop) AS p FROM item")]
#[case(
    "FROM shop ORDER BY ALL DESC FETCH FIRST ROW ONLY",
    "SELECT * FROM shop ORDER BY 1 DESC, 2 DESC, 3 DESC LIMIT 1"
)]
#[case(
    "SELECT rank() OVER (w ORDER BY id) AS r FROM item WINDOW w AS (PARTITION BY shop)",
    "SELECT rank() OVER (PARTITION BY shop ORDER BY id) AS r FROM item"
)]
fn same_plan(#[case] query: &str, #[case] spelled_out: &str) {
    assert_eq!(plan(query).to_string(), plan(spelled_out).to_string());
}

#[rstest]
#[case("label || id + 1", "label || (id + 1)")]
#[case("2 * -id ^ 2", "2 * pow(-id, 2)")]
#[case("TRUE = id IN (1, 2)", "TRUE = (id IN (1, 2))")]
#[case("TRUE = label LIKE 'a'", "TRUE = (label LIKE 'a')")]
#[case("id ISNULL", "id IS NULL")]
#[case("id NOT BETWEEN 1 AND 1_000", "NOT (id >= 1 AND id <= 1000)")]
#[case("CASE id WHEN 1 THEN 'a' END", "CASE WHEN id = 1 THEN 'a' ELSE NULL END")]
#[case("id > 1 IS NOT FALSE", "(id > 1) IS DISTINCT FROM FALSE")]
#[case("EXTRACT(YEAR FROM sold)", "year(sold)")]
#[case("sold + INTERVAL 3 MONTH", "sold + INTERVAL '3 months'")]
#[case("SUBSTRING(label FOR 2)", "substr(label, 1, 2)")]
#[case("POSITION('a' IN label)", "strpos(label, 'a')")]
#[case("TRIM(LEADING $$'$$ FROM label)", "ltrim(label, '''')")]
fn same_expression(#[case] expr: &str, #[case] spelled_out: &str) {
    let bound = |expr| match plan(&format!("SELECT {expr} FROM item")).root().operator() {
        Operator::Project(project) => project.computed()[0].expr.clone(),
        other => panic!("{other:?}"),
    };
    assert_eq!(bound(expr), bound(spelled_out));
}
