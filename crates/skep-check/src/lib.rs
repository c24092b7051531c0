//! Checks that the optimizer keeps a query's answer.
//!
//! The [`Interpreter`] runs logical and physical plans on a small [`Database`], and an [`Answer`] says whether two of
//! them agree. It is naive on purpose, and shares no logic with the optimizer.

mod answer;
mod database;
mod interpreter;

pub use answer::{Answer, Mismatch};
pub use database::Database;
pub use interpreter::{Bindings, Inputs, Interpreter, Row, RunError};
