//! Writing a plan and its data as a golden file, so that a finding is already a test.

use std::sync::Arc;

use serde_json::{Map, Value as Json, json};
use skep::{
    ColumnStatistics, Engine, ForeignKey, Operator, Optimizer, PhysicalOperators, Plan, Statistics, Table, Value,
};

use super::data::has_partner;
use crate::Database;

/// The text of a golden file that optimizes and runs this plan again.
///
/// It has the tables that the plan reads, with their constraints, statistics and rows, and it switches off the built-in
/// rules that `optimizer` lacks. A caller's own rules, cost model and budget have no place in a file.
pub fn reproduce(optimizer: &Optimizer, plan: &Plan, statistics: &Statistics, database: &Database) -> String {
    let tables = tables(plan);
    let mut lines = vec!["--- catalog".to_owned()];
    lines.extend(tables.iter().map(|table| create_table(table, &tables)));
    let known = tables.iter().filter_map(|table| Some((table.name.to_string(), figures(table, statistics)?)));
    lines.extend(["--- statistics".to_owned(), json!({"tables": known.collect::<Map<_, _>>()}).to_string()]);
    for table in tables.iter().filter(|table| !database.rows(table).is_empty()) {
        lines.push(format!("--- data {}", table.name));
        lines.extend(database.rows(table).iter().map(|row| list(row.iter().map(field))));
    }
    lines.push("--- options".to_owned());
    lines.extend(options(optimizer, &plan.header().engine));
    let query = skep::sql::logical_to_sql(plan).unwrap_or_else(|error| format!("/* {error}\n{plan} */"));
    lines.extend(["--- query".to_owned(), query.trim_end().to_owned()]);
    lines.join("\n") + "\n"
}

/// The rows of the tables that `plan` reads, less as many as can go while `still_fails` holds. Foreign keys stay true.
pub fn shrink(plan: &Plan, database: &Database, still_fails: impl Fn(&Database) -> bool) -> Database {
    let (tables, mut least) = (tables(plan), database.clone());
    let mut has_shrunk = true;
    while std::mem::take(&mut has_shrunk) {
        for table in &tables {
            for at in (0..least.rows(table).len()).rev() {
                let smaller = least.without(table, at);
                if has_every_parent(&tables, &smaller) && still_fails(&smaller) {
                    (least, has_shrunk) = (smaller, true);
                }
            }
        }
    }
    least
}

/// The tables that a plan reads, parents first.
fn tables(plan: &Plan) -> Vec<Arc<Table>> {
    let (mut pending, mut ordered) = (Vec::new(), Vec::new());
    for relation in plan.root().descendants() {
        if let Operator::Scan(scan) = relation.operator()
            && !pending.contains(&scan.source.table)
        {
            pending.push(scan.source.table.clone());
        }
    }
    while !pending.is_empty() {
        let waits = |table: &Arc<Table>| references(table, &pending).any(|(_, parent)| parent != table);
        ordered.push(pending.remove(pending.iter().position(|table| !waits(table)).unwrap_or(0)));
    }
    ordered
}

/// A table's foreign keys to any of these tables, each with its parent.
fn references<'a>(
    table: &'a Table,
    tables: &'a [Arc<Table>],
) -> impl Iterator<Item = (&'a ForeignKey, &'a Arc<Table>)> {
    table.foreign_keys.iter().filter_map(|key| Some((key, tables.iter().find(|it| it.path().eq(&key.parent))?)))
}

fn has_every_parent(tables: &[Arc<Table>], database: &Database) -> bool {
    tables.iter().all(|table| {
        references(table, tables).all(|(key, parent)| {
            let theirs: Vec<usize> = key.parent_columns.iter().filter_map(|name| parent.position(name)).collect();
            let is_orphan =
                |row: &Vec<_>| has_partner(row, &key.columns, database.rows(parent), &theirs) == Some(false);
            !database.rows(table).iter().any(is_orphan)
        })
    })
}

fn create_table(table: &Table, tables: &[Arc<Table>]) -> String {
    let names = |positions: &[usize]| list(positions.iter().map(|at| quoted(&table.columns[*at].name)));
    let path = |table: &Table| table.path().map(quoted).collect::<Vec<_>>().join(".");
    let columns = table.columns.iter().map(|column| {
        format!("{} {}{}", quoted(&column.name), column.ty, if column.not_null { " NOT NULL" } else { "" })
    });
    let keys = table.keys.iter().map(|key| format!("UNIQUE ({})", names(key)));
    let foreign_keys = references(table, tables).map(|(key, parent)| {
        let theirs = list(key.parent_columns.iter().map(quoted));
        format!("FOREIGN KEY ({}) REFERENCES {} ({theirs})", names(&key.columns), path(parent))
    });
    format!("CREATE TABLE {} ({});", path(table), list(columns.chain(keys).chain(foreign_keys)))
}

fn figures(table: &Table, statistics: &Statistics) -> Option<Json> {
    let known = statistics.table(table)?;
    let of_column = |ColumnStatistics { distinct, nulls, min, max, width, histogram, .. }: &ColumnStatistics| {
        let figures = [("distinct", distinct), ("nulls", nulls), ("min", min), ("max", max), ("width", width)];
        let figures = figures.into_iter().filter_map(|(name, figure)| Some((name, json!((*figure)?))));
        figures.chain((!histogram.is_empty()).then(|| ("histogram", json!(histogram)))).collect::<Json>()
    };
    let columns = table.columns.iter().filter_map(|it| Some((it.name.to_string(), of_column(known.column(&it.name)?))));
    Some(json!({"rows": known.rows, "columns": columns.collect::<Map<_, _>>()}))
}

fn options(optimizer: &Optimizer, engine: &Engine) -> Vec<String> {
    let mut options = vec!["audit only".to_owned()];
    match engine {
        Engine::DuckDb => {}
        Engine::Custom(_) if engine.operators() == PhysicalOperators::ALL => options.push("operators all".to_owned()),
        engine => options.push(format!("engine {}", engine.name())),
    }
    let builtin = Optimizer::new();
    let off = builtin.rules().map(|rule| rule.name()).filter(|name| optimizer.rules().all(|it| it.name() != *name));
    let off = list(off.map(str::to_owned));
    options.extend((!off.is_empty()).then(|| format!("disable {off}")));
    options
}

fn field(value: &Value) -> String {
    if let Value::Text(text) = value { format!("'{}'", text.replace('\'', "''")) } else { value.to_string() }
}

fn quoted(name: &Arc<str>) -> String {
    format!("\"{}\"", name.replace('"', "\"\""))
}

fn list(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}
