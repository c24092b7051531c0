//! Recursive CTEs.

use skep_plan::{Recursive, Value};

use super::order::all_same;
use super::{Bindings, Inputs, Interpreter, Result, Row, RunError};

/// A recursion that goes past either of these is taken never to end.
const MAX_ROUNDS: usize = 1_000;
const MAX_ROWS: usize = 10_000;

impl Interpreter<'_> {
    pub(super) fn recursion(&self, recursive: &Recursive, inputs: Inputs<'_>, bindings: &Bindings) -> Result<Vec<Row>> {
        let named = |values: &Vec<Value>| recursive.columns.iter().copied().zip(values.iter().cloned()).collect();
        let (mut found, mut bindings) = (Vec::<Vec<Value>>::new(), bindings.clone());
        for round in 0..MAX_ROUNDS {
            let (input, known) = (round.min(1), found.len());
            for row in inputs(input, &bindings)? {
                let values: Vec<_> = recursive.branches[input].iter().map(|column| row[column].clone()).collect();
                match found.iter().find(|other| !recursive.all && all_same(other, &values)) {
                    // Either of two equal rows may be the one that stays.
                    Some(other) if *other != values => self.note_choice(),
                    Some(_) => {}
                    None => found.push(values),
                }
            }
            if round > 0 && found.len() == known {
                return Ok(found.iter().map(named).collect());
            }
            if found.len() > MAX_ROWS {
                break;
            }
            bindings.producers.insert(recursive.cte, found[known..].iter().map(named).collect());
        }
        Err(RunError::Unsupported(format!("`{}`, whose recursion goes on for too long", recursive.name)))
    }
}
