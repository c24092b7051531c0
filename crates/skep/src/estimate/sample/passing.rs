//! The sampled rows that pass a predicate.

use std::rc::Rc;

use fixedbitset::FixedBitSet;
use recursive::recursive;
use skep_plan::{ColumnId, Expr, ScalarOp, Value};
use smallvec::SmallVec;

use super::{Sampled, together};
use crate::estimate::column::Lookup;
use crate::estimate::dictionary;
use crate::estimate::table::Source;

/// The rows of the whole sample that pass a predicate, all of whose columns are sampled.
#[recursive]
pub(super) fn passing_rows(source: &Source, predicate: &Expr, columns: Lookup<'_>) -> Option<Rc<FixedBitSet>> {
    if let Some(known) = source.measurements.passing.borrow().get(predicate) {
        return known.clone();
    }
    let combined = |operands: &[Expr], combine: fn(&mut FixedBitSet, &FixedBitSet)| {
        let mut rows = FixedBitSet::clone(&*passing_rows(source, operands.first()?, columns)?);
        for operand in &operands[1..] {
            combine(&mut rows, &*passing_rows(source, operand, columns)?);
        }
        Some(rows)
    };
    let rows = match predicate.parts() {
        (ScalarOp::And, operands) => combined(operands, FixedBitSet::intersect_with),
        (ScalarOp::Or, operands) => combined(operands, FixedBitSet::union_with),
        _ => evaluate(source, predicate, &together(predicate.columns().iter().map(columns))?),
    };
    let rows = rows.map(Rc::new);
    source.measurements.passing.borrow_mut().insert(predicate.clone(), rows.clone());
    rows
}

fn rows_where(count: usize, passes: impl Fn(usize) -> bool) -> FixedBitSet {
    const BITS: usize = usize::BITS as usize;
    let block =
        |start: usize| (start..count.min(start + BITS)).rev().fold(0, |bits, row| bits << 1 | usize::from(passes(row)));
    FixedBitSet::with_capacity_and_blocks(count, (0..count).step_by(BITS).map(block))
}

/// `read` has the predicate's columns, in order of id.
fn evaluate<'a>(source: &Source, predicate: &Expr, read: &[Sampled<'a>]) -> Option<FixedBitSet> {
    if let [Sampled { column, .. }] = read {
        let passing = dictionary::passing(predicate, column.values(), |value| value, source.dialect)?;
        return Some(rows_where(source.sampled, |row| passing[usize::from(column.codes()[row])]));
    }
    let typed = |(id, sampled): (ColumnId, &Sampled<'a>)| {
        Some((id, predicate.descendants().find(|part| part.as_column() == Some(id))?.ty(), sampled.column))
    };
    let read: SmallVec<[_; 4]> = predicate.columns().iter().zip(read).map(typed).collect::<Option<_>>()?;
    let mut rows = FixedBitSet::with_capacity(source.sampled);
    for row in 0..source.sampled {
        let value = |id: ColumnId| {
            let (_, ty, column) = read.iter().find(|(other, ..)| *other == id)?;
            column.values().get(usize::from(column.codes()[row])).map_or(Some(Value::Null), |datum| datum.to_value(ty))
        };
        rows.set(row, dictionary::passes(predicate.evaluate(source.dialect, &value))?);
    }
    Some(rows)
}
