//! Seeded generators of schemas, data, statistics and queries. `docs/fuzzing.md` says how to extend them.
//!
//! They write SQL, so that a case is a golden file as it stands, and a real engine can run it.

mod call;
mod choices;
mod from;
mod idioms;
mod joins;
mod query;
mod scalar;
mod schema;
mod scope;
mod types;

use std::fmt;

use choices::{Built, Choices};
use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{RngAlgorithm, TestRng};
use schema::Table;
use scope::{Scope, Tally};
use types::Type;

/// A query with its tables. It displays as a golden file.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Case {
    /// The DDL.
    pub catalog: String,
    /// A statistics file, which does not describe the data.
    pub statistics: String,
    /// Each table's name and rows. A value is `NULL`, or text to cast, which may be in single quotes.
    pub data: Vec<(String, Vec<Vec<&'static str>>)>,
    /// The query.
    pub query: String,
    /// What it is meant to test.
    pub purpose: Purpose,
    /// Decides how the checks vary the optimizer.
    pub seed: u64,
}

/// What a case is meant to test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Purpose {
    /// The rules and the search, on any query.
    Plan,
    /// The simplifier, on a deep expression over one table, as a value or as a filter.
    Scalar,
    /// The join enumerator, on inner joins of empty tables.
    JoinOrder,
}

/// Cases of every purpose.
pub fn cases() -> impl Strategy<Value = Case> {
    Built(any)
}

/// The case with this number under this seed, whichever cases came before it.
pub fn case(seed: u64, number: u64) -> Case {
    shrinkable(seed, number).current()
}

/// The same case, with its simpler forms.
pub(crate) fn shrinkable(seed: u64, number: u64) -> impl ValueTree<Value = Case> {
    Built(any).tree(random(seed, number))
}

/// One of a seed's streams of random numbers.
pub(crate) fn random(seed: u64, stream: u64) -> TestRng {
    TestRng::from_seed(RngAlgorithm::ChaCha, &[seed, stream, 0, 0].map(u64::to_le_bytes).concat())
}

fn any(choices: &Choices) -> Case {
    choices.weighted::<fn(&Choices) -> Case>(&[(84, plan), (15, scalar), (1, joins::case)])(choices)
}

fn plan(choices: &Choices) -> Case {
    let tables = choices.part(|| schema::tables(choices, 3, 5));
    let tally = Tally::new(5);
    let query = choices.part(|| Scope::new(choices, &tally, &tables, 3).statement());
    Case::new(choices, tables, query, Purpose::Plan)
}

fn scalar(choices: &Choices) -> Case {
    let tables = choices.part(|| schema::tables(choices, 1, 12));
    let tally = Tally::new(0);
    let scope = Scope::new(choices, &tally, &tables, 0);
    let table = scope.aliased(&scope.sources[0]);
    let scope = scope.over(&table.columns);
    let ty = if choices.chance(30) { scope.ty() } else { Type::Bool };
    let value = scope.expr(ty, 4);
    // A filter gives the simplifier facts about the rows that the value is computed for.
    let filter = choices.maybe(30, || format!(" WHERE {}", scope.predicate())).unwrap_or_default();
    let query = match ty {
        Type::Bool if choices.chance(40) => format!("SELECT * FROM {} WHERE {value}", table.sql),
        _ => format!("SELECT *, {value} AS v FROM {}{filter}", table.sql),
    };
    Case::new(choices, tables, query, Purpose::Scalar)
}

impl Case {
    fn new(choices: &Choices, tables: Vec<Table>, query: String, purpose: Purpose) -> Case {
        Case {
            catalog: tables.iter().map(Table::ddl).collect::<Vec<_>>().join("\n"),
            statistics: choices.part(|| schema::statistics(choices, &tables)),
            data: tables.into_iter().map(|table| (table.name, table.rows)).collect(),
            query,
            purpose,
            seed: choices.part(|| choices.below(1 << 30)) as u64,
        }
    }
}

impl fmt::Display for Case {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        writeln!(f, "--- catalog\n{}\n--- statistics\n{}", self.catalog, self.statistics)?;
        for (table, rows) in self.data.iter().filter(|(_, rows)| !rows.is_empty()) {
            writeln!(f, "--- data {table}")?;
            rows.iter().try_for_each(|row| writeln!(f, "{}", row.join(", ")))?;
        }
        writeln!(f, "--- query\n{}", self.query)
    }
}
