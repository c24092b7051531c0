//! Window functions, each computed anew for each row.

use std::cmp::Ordering;

use skep_plan::{
    AggregateCall, Expr, Frame, FrameBound, FrameExclusion, FrameUnits, Ids, SortKey, Value, Window, WindowCall,
    WindowFunction as Function,
};

use super::order::{compare, compare_values, groups, same};
use super::{Interpreter, Result, Row, RunError};

/// One row, in its sorted partition.
#[derive(Clone, Copy)]
struct Place<'a> {
    rows: &'a [Row],
    /// For each row, the number of its group of peers, from 0.
    peers: &'a [usize],
    order: &'a [SortKey],
    at: usize,
}

impl Interpreter<'_> {
    pub(super) fn window(&self, window: &Window, mut result: Vec<Row>, outer: &Row) -> Result<Vec<Row>> {
        let alike = |a: &usize, b: &usize| window.partition.iter().all(|id| same(&result[*a][&id], &result[*b][&id]));
        for mut members in groups(0..result.len(), alike) {
            members.sort_by(|a, b| compare(&window.order, &result[*a], &result[*b]));
            if window.calls.iter().any(tells_peers_apart) {
                let are_peers = |a: &usize, b: &usize| compare(&window.order, &result[*a], &result[*b]).is_eq();
                for peers in members.chunk_by_mut(are_peers) {
                    if peers.iter().any(|peer| result[*peer] != result[peers[0]]) {
                        self.note_choice();
                        self.chooser.permute(peers);
                    }
                }
            }
            let rows: Vec<Row> = members.iter().map(|member| result[*member].clone()).collect();
            let runs = rows.chunk_by(|a, b| compare(&window.order, a, b).is_eq());
            let peers: Vec<usize> = runs.enumerate().flat_map(|(number, run)| vec![number; run.len()]).collect();
            for (at, member) in members.into_iter().enumerate() {
                let place = Place { rows: &rows, peers: &peers, order: &window.order, at };
                for call in &window.calls {
                    result[member].insert(call.column, self.window_call(call, place, outer)?);
                }
            }
        }
        if let Some((limit, call)) = window.limit.zip(window.calls.first()) {
            result.retain(|row| matches!(row[&call.column], Value::Integer(rank) if rank <= limit.into()));
        }
        Ok(result)
    }

    fn window_call(&self, call: &WindowCall, place: Place<'_>, outer: &Row) -> Result<Value> {
        let Place { rows, peers, at, .. } = place;
        let before = peers.iter().filter(|group| **group < peers[at]).count();
        let through = peers.iter().filter(|group| **group <= peers[at]).count();
        let argument = |index: usize| call.args.get(index).map(|arg| self.value(arg, &[&rows[at], outer])).transpose();
        let framed = || self.candidates(call, self.frame(&call.frame, place)?.iter(), outer);
        let whole = |number: usize| Value::Integer(number as i128);
        Ok(match &call.function {
            Function::RowNumber => whole(at + 1),
            Function::Rank => whole(before + 1),
            Function::DenseRank => whole(peers[at] + 1),
            Function::PercentRank => Value::float(before as f64 / (rows.len() - 1).max(1) as f64),
            Function::CumeDist => Value::float(through as f64 / rows.len() as f64),
            Function::Ntile => match argument(0)? {
                Some(Value::Integer(tiles @ 1..)) => {
                    whole(tile(at, rows.len(), tiles.min(rows.len() as i128) as usize))
                }
                Some(Value::Null) => Value::Null,
                _ => return Err(RunError::Scalar("the argument of ntile must be greater than zero".to_owned())),
            },
            Function::Lag | Function::Lead => match argument(1)?.unwrap_or(Value::Integer(1)) {
                Value::Integer(steps) => {
                    self.shifted(call, place, steps, outer)?.or(argument(2)?).unwrap_or(Value::Null)
                }
                _ => Value::Null,
            },
            Function::FirstValue => nth(framed()?, 1).unwrap_or(Value::Null),
            Function::LastValue => framed()?.pop().unwrap_or(Value::Null),
            Function::NthValue => match argument(1)? {
                Some(Value::Integer(n @ 1..)) => nth(framed()?, n.unsigned_abs()).unwrap_or(Value::Null),
                _ => Value::Null,
            },
            Function::Aggregate(function) => {
                let plain = AggregateCall::new(call.column, function.clone(), call.args.clone());
                let aggregate = AggregateCall { distinct: call.distinct, filter: call.filter.clone(), ..plain };
                self.aggregate_call(&aggregate, &self.frame(&call.frame, place)?, outer)?
            }
            other => return Err(RunError::Unsupported(format!("the window function `{}`", other.name()))),
        })
    }

    /// The value that `lag` or `lead` finds so many steps away, if the partition reaches that far.
    fn shifted(&self, call: &WindowCall, place: Place<'_>, steps: i128, outer: &Row) -> Result<Option<Value>> {
        let Place { rows, at, .. } = place;
        let values = if steps == 0 {
            return self.value(&call.args[0], &[&rows[at], outer]).map(Some);
        } else if (steps > 0) == (call.function == Function::Lead) {
            self.candidates(call, rows[at + 1..].iter(), outer)?
        } else {
            self.candidates(call, rows[..at].iter().rev(), outer)?
        };
        Ok(nth(values, steps.unsigned_abs()))
    }

    /// The values that a function can pick from these rows.
    fn candidates<'r>(
        &self,
        call: &WindowCall,
        rows: impl Iterator<Item = &'r Row>,
        outer: &Row,
    ) -> Result<Vec<Value>> {
        let mut values = rows.map(|row| self.value(&call.args[0], &[row, outer])).collect::<Result<Vec<_>>>()?;
        values.retain(|value| !(call.ignore_nulls && value.is_null()));
        Ok(values)
    }

    fn frame(&self, frame: &Frame, place: Place<'_>) -> Result<Vec<Row>> {
        let mut framed = Vec::new();
        for (other, row) in place.rows.iter().enumerate() {
            let (is_self, is_peer) = (other == place.at, place.peers[other] == place.peers[place.at]);
            let is_excluded = match frame.exclude {
                FrameExclusion::NoOthers => false,
                FrameExclusion::CurrentRow => is_self,
                FrameExclusion::Group => is_peer,
                FrameExclusion::Ties => is_peer && !is_self,
            };
            let side = |bound| self.side(frame.units, bound, place, other);
            if !is_excluded && side(&frame.start)?.is_ge() && side(&frame.end)?.is_le() {
                framed.push(row.clone());
            }
        }
        Ok(framed)
    }

    /// Whether the row at `other` comes before, at or after a bound of this row's frame.
    fn side(&self, units: FrameUnits, bound: &FrameBound, place: Place<'_>, other: usize) -> Result<Ordering> {
        let position = |at: usize| (if units == FrameUnits::Rows { at } else { place.peers[at] }) as i128;
        let distance = position(other) - position(place.at);
        let (offset, is_following) = match bound {
            FrameBound::Unbounded => return Ok(Ordering::Equal),
            FrameBound::Current => return Ok(distance.cmp(&0)),
            FrameBound::Preceding(offset) => (offset, false),
            FrameBound::Following(offset) => (offset, true),
        };
        if units == FrameUnits::Range {
            return self.side_in_range(offset, is_following, place, other);
        }
        match self.value(offset, &[])? {
            Value::Integer(offset @ 0..) => Ok(distance.cmp(&if is_following { offset } else { -offset })),
            _ => Err(RunError::Scalar("the offset of a frame must be a whole number".to_owned())),
        }
    }

    fn side_in_range(&self, offset: &Expr, is_following: bool, place: Place<'_>, other: usize) -> Result<Ordering> {
        let (key, dialect) = (&place.order[0], self.header.engine.dialect());
        let column = self.header.ids.expr(key.column);
        let operator = if is_following == key.descending { "-" } else { "+" };
        let bound = dialect.call(operator, vec![column.clone(), offset.clone()], &mut Ids::default());
        let bound = bound.map_err(|error| RunError::Unsupported(format!("this RANGE frame: {error}")))?;
        let value = self.value(&column.converted(bound.ty()), &[&place.rows[other]])?;
        Ok(compare_values(key, &value, &self.value(&bound, &[&place.rows[place.at]])?))
    }
}

/// Counts from 1.
fn nth(values: Vec<Value>, n: u128) -> Option<Value> {
    values.into_iter().zip(1..).find(|(_, place)| *place == n).map(|(value, _)| value)
}

/// Dealing the rows out in turn gives each tile its size, with the larger tiles first.
fn tile(at: usize, rows: usize, tiles: usize) -> usize {
    let mut dealt: Vec<usize> = (0..rows).map(|row| row % tiles + 1).collect();
    dealt.sort_unstable();
    dealt[at]
}

fn tells_peers_apart(call: &WindowCall) -> bool {
    let is_whole = call.frame.start == FrameBound::Unbounded && call.frame.end == FrameBound::Unbounded;
    match call.function {
        Function::Rank | Function::DenseRank | Function::PercentRank | Function::CumeDist => false,
        Function::Aggregate(_) => call.frame.units == FrameUnits::Rows && !is_whole,
        _ => true,
    }
}
