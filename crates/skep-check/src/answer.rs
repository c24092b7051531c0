//! What a query returns, and whether another plan's result is a right one too.

use std::sync::Arc;

use skep_plan::{ColumnId, DataType, Float, Header, Operator, PhysicalPlan, Plan, Relation, Value};
use thiserror::Error;

use crate::Database;
use crate::interpreter::order::{Cut, same, sorted};
use crate::interpreter::{Bindings, Interpreter, Result, Row};

/// The relative difference that adding floats in another order may make.
const TOLERANCE: f64 = 1e-9;

/// The result of a plan, with the freedom that its query leaves: any order among ties, and any of the rows that tie at
/// the edge of its final limit.
#[derive(Clone, Debug)]
pub struct Answer {
    columns: Vec<(Arc<str>, DataType)>,
    rows: Vec<Entry>,
    /// The rows that every right result has.
    certain: Vec<Entry>,
    /// The rows that a right result may have.
    possible: Vec<Entry>,
    is_determined: bool,
    /// Whether one of several equal values, like `0.0` and `-0.0`, had to stand for them all.
    has_stand_in: bool,
}

#[derive(Clone, Debug)]
struct Entry {
    values: Vec<Value>,
    sort_keys: Vec<Value>,
}

/// How a result differs from the right one.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Mismatch {
    /// The columns have other names or types.
    #[error("the columns are ({found}), not ({expected})")]
    Columns {
        /// The right names and types.
        expected: String,
        /// Those of the result.
        found: String,
    },
    /// There are too many or too few rows.
    #[error("there are {found} rows, not {expected}")]
    Count {
        /// The right number.
        expected: usize,
        /// That of the result.
        found: usize,
    },
    /// A row does not belong in the result, or not at its place.
    #[error("the row {0:?} is wrong, repeated or out of order")]
    Unexpected(Vec<Value>),
    /// A row that must be in the result is not.
    #[error("the row {0:?} is missing")]
    Missing(Vec<Value>),
}

impl Answer {
    /// Runs a logical plan.
    pub fn of_plan(plan: &Plan, database: &Database) -> Result<Answer> {
        plan.validate()?;
        let interpreter = Interpreter::new(database, plan.header());
        let rows = sorted(&plan.header().order, interpreter.relation(plan.root(), &Bindings::default())?);
        let mut answer = Answer::new(plan.header(), &rows, &interpreter);
        if !answer.is_determined
            && let Some([certain, possible]) = final_limit(plan, database)
        {
            (answer.certain, answer.possible) = (entries(plan.header(), &certain), entries(plan.header(), &possible));
            answer.is_determined = true;
        }
        Ok(answer)
    }

    /// Runs a physical plan, and takes its rows in the order in which they come.
    pub fn of_physical(plan: &PhysicalPlan, database: &Database) -> Result<Answer> {
        for node in plan.root.descendants().filter(|node| node.is_auxiliary()) {
            node.operator.validate(&plan.header.ids, &node.inputs.iter().map(|it| &it.columns).collect::<Vec<_>>())?;
        }
        plan.to_logical().validate()?;
        let interpreter = Interpreter::new(database, &plan.header);
        let rows = match plan.header.engine.operators().exchange {
            true => interpreter.distributed(&plan.root, &Bindings::default())?,
            false => interpreter.physical(&plan.root, &Bindings::default())?,
        };
        Ok(Answer::new(&plan.header, &rows, &interpreter))
    }

    fn new(header: &Header, rows: &[Row], interpreter: &Interpreter) -> Answer {
        let is_determined = interpreter.choices() == 0;
        let has_stand_in = is_determined && interpreter.chooser.made() > 0;
        let columns = header.output.iter().map(|it| (it.name.clone(), header.ids.ty(it.column).clone())).collect();
        let rows = entries(header, rows);
        Answer { columns, certain: rows.clone(), possible: rows.clone(), rows, is_determined, has_stand_in }
    }

    /// The rows, each with a value for each of the result's columns.
    pub fn rows(&self) -> impl ExactSizeIterator<Item = &[Value]> {
        self.rows.iter().map(|entry| &entry.values[..])
    }

    /// Whether [`Answer::admits`] knows every right result. It does not if ties decided an inner limit or a window
    /// function, or if `0.0` could have stood for `-0.0`, and then a mismatch proves nothing.
    pub fn is_determined(&self) -> bool {
        self.is_determined && !self.has_stand_in
    }

    /// Whether the query allows other rows than these.
    pub(crate) fn had_a_choice(&self) -> bool {
        !self.is_determined() || self.possible.len() > self.rows.len()
    }

    /// Whether ties decided an inner limit or a window function.
    pub(crate) fn depends_on_ties(&self) -> bool {
        !self.is_determined
    }

    /// Checks that `other` is a right result of the query whose logical plan gave this one.
    pub fn admits(&self, other: &Answer) -> std::result::Result<(), Mismatch> {
        if self.columns != other.columns {
            return Err(Mismatch::Columns { expected: self.heading(), found: other.heading() });
        }
        if self.rows.len() != other.rows.len() {
            return Err(Mismatch::Count { expected: self.rows.len(), found: other.rows.len() });
        }
        // Whichever way ties fall, each place has the same sort keys. So the other's own order is never consulted.
        let (mut certain, mut possible) = (self.certain.clone(), self.possible.clone());
        for (place, row) in self.rows.iter().zip(&other.rows) {
            let entry = Entry { values: row.values.clone(), sort_keys: place.sort_keys.clone() };
            take(&mut certain, &entry);
            take(&mut possible, &entry).ok_or(Mismatch::Unexpected(entry.values))?;
        }
        certain.pop().map_or(Ok(()), |missing| Err(Mismatch::Missing(missing.values)))
    }

    /// The rows, the certain rows and the possible rows, each with the first place whose sort keys it ties with.
    pub(crate) fn ranked(&self) -> [Vec<(usize, &[Value])>; 3] {
        let rank = |entry: &Entry| self.rows.iter().position(|place| place.ties(entry));
        [&self.rows, &self.certain, &self.possible]
            .map(|entries| entries.iter().filter_map(|entry| Some((rank(entry)?, &entry.values[..]))).collect())
    }

    fn heading(&self) -> String {
        self.columns.iter().map(|(name, ty)| format!("{name} {ty}")).collect::<Vec<_>>().join(", ")
    }
}

impl Entry {
    fn ties(&self, other: &Entry) -> bool {
        self.sort_keys.iter().zip(&other.sort_keys).all(|(a, b)| same(a, b) || is_close(a, b))
    }
}

fn entries(header: &Header, rows: &[Row]) -> Vec<Entry> {
    let entry = |row: &Row| {
        let value = |column: ColumnId| row[&column].clone();
        let sort_keys = header.order.iter().map(|key| value(key.column)).collect();
        Entry { values: header.output.iter().map(|output| value(output.column)).collect(), sort_keys }
    };
    rows.iter().map(entry).collect()
}

/// The certain and the possible rows of a plan whose one choice is at a limit with only projections above it.
fn final_limit(plan: &Plan, database: &Database) -> Option<[Vec<Row>; 2]> {
    let chain: Vec<&Relation> = std::iter::successors(Some(plan.root()), |it| it.inputs().first()).collect();
    let (projections, rest) =
        chain.split_at(chain.iter().position(|it| !matches!(it.operator(), Operator::Project(_)))?);
    let Operator::Sort(sort) = rest[0].operator() else { return None };
    if !sort.keys.starts_with(&plan.header().order) {
        return None;
    }
    let (interpreter, bindings) = (Interpreter::new(database, plan.header()), Bindings::default());
    let cut = Cut::new(sort, interpreter.relation(rest[1], &bindings).ok()?);
    let project = |rows: Vec<Row>| {
        let step =
            |rows: Vec<Row>, it: &&Relation| interpreter.operator(it.operator(), &|_, _| Ok(rows.clone()), &bindings);
        projections.iter().rev().try_fold(rows, step).ok()
    };
    (interpreter.chooser.made() == 0).then_some([project(cut.certain())?, project(cut.possible())?])
}

/// Removes one entry that agrees with `wanted`; an identical one if there is one.
fn take(entries: &mut Vec<Entry>, wanted: &Entry) -> Option<Entry> {
    let ties = |entry: &Entry| entry.ties(wanted);
    let agrees = |entry: &Entry| entry.values.iter().zip(&wanted.values).all(|(a, b)| a == b || is_close(a, b));
    let identical = entries.iter().position(|entry| entry.values == wanted.values && ties(entry));
    let at = identical.or_else(|| entries.iter().position(|entry| agrees(entry) && ties(entry)))?;
    Some(entries.remove(at))
}

/// Zeros of either sign are close, since which of them stands for a group or a minimum is open.
pub(crate) fn is_close(a: &Value, b: &Value) -> bool {
    let (Value::Float(Float(x)), Value::Float(Float(y))) = (a, b) else { return false };
    same(a, b) || x.is_finite() && y.is_finite() && (x - y).abs() <= TOLERANCE * x.abs().max(y.abs()).max(1.0)
}
