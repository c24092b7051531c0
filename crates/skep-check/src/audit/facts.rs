//! Holding facts against rows.

use skep::{ColumnSet, Dependency, Facts, Key, Value};

use super::bag::agree;
use super::memo::Memo;
use crate::Row;
use crate::interpreter::order::same;

/// A fact that the rows contradict, in words.
pub(super) fn contradicted(memo: &Memo, facts: &Facts, rows: &[Row]) -> Option<String> {
    let names = |columns: &ColumnSet| columns.iter().map(|column| memo.name(column)).collect::<Vec<_>>().join(", ");
    if rows.first().is_some_and(|row| !row.keys().copied().eq(facts.columns().iter())) {
        return Some(format!("the columns are ({})", names(facts.columns())));
    }
    if let Some(bound) = facts.max_rows().filter(|bound| rows.len() as u64 > *bound) {
        return Some(format!("there are at most {bound} rows"));
    }
    if facts.has_row() && rows.is_empty() {
        return Some("there is a row".to_owned());
    }
    if let Some(key) = facts.keys().iter().find(|key| !is_key(key, rows)) {
        return Some(format!("({}) is a key", names(&key.columns)));
    }
    if let Some(broken) = facts.dependencies().iter().find(|dependency| !is_dependency(dependency, rows)) {
        return Some(format!("({}) determine ({})", names(&broken.on), names(&broken.columns)));
    }
    let interpreter = memo.interpreter();
    rows.iter().find_map(|row| {
        if let Some(column) = facts.not_null().iter().find(|column| row.get(column).is_none_or(Value::is_null)) {
            return Some(format!("{} is never NULL", memo.name(column)));
        }
        let is = |column, value: Option<&Value>| row.get(&column).zip(value).is_some_and(|(a, b)| is_identical(a, b));
        if let Some((column, literal)) = facts.constants().iter().find(|(column, it)| !is(*column, it.as_literal())) {
            return Some(format!("{} is always {}", memo.name(*column), literal.display(&|id| memo.name(id))));
        }
        let differ = |set: &&ColumnSet| set.iter().zip(set.iter().skip(1)).any(|(a, b)| !is(a, row.get(&b)));
        if let Some(set) = facts.equal_columns().iter().find(differ) {
            return Some(format!("({}) are identical", names(set)));
        }
        let failed = facts.predicates().iter().find(|it| interpreter.holds(it, &[row]) == Ok(false))?;
        Some(format!("{} is TRUE", failed.display(&|id| memo.name(id))))
    })
}

fn is_identical(a: &Value, b: &Value) -> bool {
    same(a, b) && agree(a, b)
}

fn is_key(key: &Key, rows: &[Row]) -> bool {
    let is_exempt = |row: &Row| key.except_nulls && key.columns.iter().any(|column| row[&column].is_null());
    let collide = |a: &Row, b: &Row| key.columns.iter().all(|column| same(&a[&column], &b[&column]));
    rows.iter().enumerate().all(|(at, row)| is_exempt(row) || !rows[..at].iter().any(|other| collide(row, other)))
}

fn is_dependency(dependency: &Dependency, rows: &[Row]) -> bool {
    let collide = |a: &Row, b: &Row| dependency.on.iter().all(|column| same(&a[&column], &b[&column]));
    let follow = |a: &Row, b: &Row| dependency.columns.iter().all(|column| is_identical(&a[&column], &b[&column]));
    let first_like = |at: usize| rows[..at].iter().find(|other| collide(&rows[at], other));
    rows.iter().enumerate().all(|(at, row)| first_like(at).is_none_or(|first| follow(row, first)))
}
