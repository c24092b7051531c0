//! UNION, INTERSECT and EXCEPT.

use skep_plan::{SetKind, SetOp, Value};

use super::Row;
use super::order::{all_same, groups};

pub(super) fn combine(set: &SetOp, inputs: Vec<Vec<Row>>) -> Vec<Row> {
    let branches = set.branches.iter().zip(&inputs).map(|(columns, rows)| {
        rows.iter().map(|row| columns.iter().map(|column| row[column].clone()).collect()).collect()
    });
    let combined = branches.reduce(|left, right| combine_two(set, left, right)).unwrap_or_default();
    let combined = if set.all { combined } else { distinct(combined) };
    combined.into_iter().map(|values| set.columns.iter().copied().zip(values).collect()).collect()
}

fn combine_two(set: &SetOp, left: Vec<Vec<Value>>, mut right: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
    if set.kind == SetKind::Union {
        return [left, right].concat();
    }
    // Under ALL, a right row answers for one left row only.
    let mut has_partner = |row: &Vec<Value>| {
        let partner = right.iter().position(|other| all_same(row, other));
        if let Some(at) = partner.filter(|_| set.all) {
            right.remove(at);
        }
        partner.is_some()
    };
    left.into_iter().filter(|row| has_partner(row) == (set.kind == SetKind::Intersect)).collect()
}

pub(super) fn distinct(rows: Vec<Vec<Value>>) -> Vec<Vec<Value>> {
    groups(rows, |a, b| all_same(a, b)).into_iter().map(|mut group| group.remove(0)).collect()
}
