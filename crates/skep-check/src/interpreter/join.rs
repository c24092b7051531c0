//! Joins and subqueries, by nested loops.

use skep_plan::{Apply, Expr, Join, JoinKind, Value};

use super::{Bindings, Inputs, Interpreter, Result, Row, RunError};

impl Interpreter<'_> {
    pub(super) fn join(&self, join: &Join, left: &[Row], right: &[Row], outer: &Row) -> Result<Vec<Row>> {
        let mut result = Vec::new();
        let mut is_matched = vec![false; right.len()];
        for row in left {
            let mut matches = Vec::new();
            for (other, is_matched) in right.iter().zip(&mut is_matched) {
                if self.holds(&join.condition, &[row, other, outer])? {
                    matches.push(row.clone().into_iter().chain(other.clone()).collect());
                    *is_matched = true;
                }
            }
            result.extend(self.left_row(&join.kind, row, matches, outer)?);
        }
        for (row, is_matched) in right.iter().zip(is_matched) {
            match (&join.kind, is_matched) {
                (JoinKind::Right | JoinKind::Full | JoinKind::RightAnti, false) | (JoinKind::RightSemi, true) => {
                    result.push(row.clone());
                }
                _ => {}
            }
        }
        let padded =
            |row: &Row| join.output.iter().map(|id| (id, row.get(&id).cloned().unwrap_or(Value::Null))).collect();
        Ok(result.iter().map(padded).collect())
    }

    /// What a left row becomes, given the pairs in which it matches.
    fn left_row(&self, kind: &JoinKind, row: &Row, matches: Vec<Row>, outer: &Row) -> Result<Vec<Row>> {
        Ok(match (kind, matches.len()) {
            (JoinKind::Single, 2..) => return Err(RunError::TooManyRows),
            (JoinKind::Left | JoinKind::Full | JoinKind::Single | JoinKind::Anti, 0) => vec![row.clone()],
            (JoinKind::Inner | JoinKind::Left | JoinKind::Right | JoinKind::Full | JoinKind::Single, _) => matches,
            (JoinKind::Semi, 1..) => vec![row.clone()],
            (JoinKind::Semi | JoinKind::Anti | JoinKind::RightSemi | JoinKind::RightAnti, _) => Vec::new(),
            (JoinKind::Mark { column, test }, _) => {
                let mut marked = row.clone();
                marked.insert(*column, self.any(test, &matches, outer)?);
                vec![marked]
            }
            (other, _) => return Err(RunError::Unsupported(format!("a {} join", other.name()))),
        })
    }

    fn any(&self, test: &Expr, pairs: &[Row], outer: &Row) -> Result<Value> {
        let results = pairs.iter().map(|pair| self.value(test, &[pair, outer])).collect::<Result<Vec<_>>>()?;
        let found = [Value::Boolean(true), Value::Null].into_iter().find(|value| results.contains(value));
        Ok(found.unwrap_or(Value::Boolean(false)))
    }

    pub(super) fn apply(&self, apply: &Apply, inputs: Inputs<'_>, bindings: &Bindings) -> Result<Vec<Row>> {
        let mut result = Vec::new();
        for row in inputs(0, bindings)? {
            let mut inner = bindings.clone();
            inner.outer.extend(row.clone());
            let subquery = if self.holds(&apply.guard, &[&inner.outer])? { inputs(1, &inner)? } else { Vec::new() };
            result.extend(self.join(&apply.join, &[row], &subquery, &bindings.outer)?);
        }
        Ok(result)
    }
}
