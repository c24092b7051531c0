//! UNION, INTERSECT and EXCEPT.

use skep_plan::{ColumnId, SetKind, SetOp, Value};

use super::order::{all_same, groups};
use super::{Interpreter, Row};

impl Interpreter<'_> {
    pub(super) fn combine(&self, set: &SetOp, inputs: Vec<Vec<Row>>) -> Vec<Row> {
        let values = |columns: &[ColumnId], row: &Row| columns.iter().map(|column| row[column].clone()).collect();
        let branch = |(columns, rows): (&Vec<_>, &Vec<Row>)| rows.iter().map(|row| values(columns, row)).collect();
        let branches: Vec<Vec<Vec<Value>>> = set.branches.iter().zip(&inputs).map(branch).collect();
        let mut rows = branches.iter().cloned().reduce(|left, right| combine_two(set, left, right)).unwrap_or_default();
        if !set.all {
            rows = groups(rows, |a, b| all_same(a, b)).into_iter().map(|mut group| group.remove(0)).collect();
        }
        if !(set.all && set.kind == SetKind::Union) {
            let sources = branches[..if set.kind == SetKind::Except { 1 } else { branches.len() }].concat();
            let stand_in = |row: &Vec<_>| self.chooser.stand_in(row, sources.iter().filter(|it| all_same(row, it)));
            rows = rows.iter().map(stand_in).collect();
        }
        rows.into_iter().map(|values| set.columns.iter().copied().zip(values).collect()).collect()
    }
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
