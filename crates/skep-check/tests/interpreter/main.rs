//! The interpreter's own tests, on plans that no optimizer has touched.

mod answers;
mod methods;
mod operators;

use skep_check::{Answer, Database, RunError};
use skep_plan::{Catalog, DataType, Draft, Engine, Plan, PlanBuilder, PlanError, Table, Value};

/// `l(a, b)`, `r(c, d)` and the empty `e(x, y)`.
fn tables() -> (Catalog, Database) {
    let (mut catalog, mut database) = (Catalog::new(), Database::new());
    let l = vec![[Some(2), Some(30)], [Some(1), Some(10)], [None, Some(40)], [Some(1), Some(20)], [Some(4), None]];
    let r = vec![[Some(1), Some(5)], [Some(3), Some(6)], [None, Some(7)]];
    for (name, [first, second], rows) in [("l", ["a", "b"], l), ("r", ["c", "d"], r), ("e", ["x", "y"], Vec::new())] {
        let table = Table::new(name).column(first, DataType::Int).column(second, DataType::Int);
        database.insert(&table, rows.iter().map(|row| row.map(|it| it.map_or(Value::Null, Value::Integer)).to_vec()));
        catalog.add_table(table);
    }
    (catalog, database)
}

fn plan(recipe: impl for<'a> Fn(&PlanBuilder<'a>) -> Result<Draft<'a>, PlanError>) -> Plan {
    recipe(&PlanBuilder::new(&tables().0, Engine::DuckDb)).and_then(Draft::build).unwrap()
}

fn answer(plan: &Plan) -> Result<Answer, RunError> {
    Answer::of_plan(plan, &tables().1)
}

/// The rows, sorted, as `1 10, 2 -`, where a dash is NULL.
fn rows(recipe: impl for<'a> Fn(&PlanBuilder<'a>) -> Result<Draft<'a>, PlanError>) -> String {
    let word = |value: &Value| value.magnitude().map_or("-".to_owned(), |number| number.to_string());
    let answer = answer(&plan(recipe)).unwrap();
    let mut rows: Vec<_> = answer.rows().collect();
    rows.sort();
    rows.iter().map(|row| row.iter().map(word).collect::<Vec<_>>().join(" ")).collect::<Vec<_>>().join(", ")
}
