//! What can be wrong with a plan.

use thiserror::Error;

use crate::{DataType, TypeError};

/// Why a plan has no meaning, or could not be built.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum PlanError {
    /// An operator, or the plan's result, breaks one of the rules of a plan.
    #[error("invalid {place}: {flaw}")]
    Invalid {
        /// The operator's name, or `result`.
        place: &'static str,
        /// The rule that it breaks.
        flaw: Flaw,
    },
    /// A name stands for nothing.
    #[error("unknown {what} `{name}`{}", nearest.as_ref().map(|name| format!("; did you mean `{name}`?")).unwrap_or_default())]
    UnknownName {
        /// What it should have named, such as `table` or `column`.
        what: &'static str,
        /// The name.
        name: String,
        /// The known name that is most like it.
        nearest: Option<String>,
    },
    /// A name stands for more than one thing.
    #[error("`{name}` is ambiguous: it could be `{}`", candidates.join("` or `"))]
    AmbiguousName {
        /// The name.
        name: String,
        /// What it could stand for.
        candidates: Vec<String>,
    },
    /// The engine has no such operation on these types.
    #[error(transparent)]
    Type(#[from] TypeError),
}

/// A rule of plans that one operator breaks. Columns are given by name and number, as `age#2`.
#[derive(Clone, Debug, PartialEq, Eq, Error)]
#[non_exhaustive]
pub enum Flaw {
    /// It uses an id that the plan's [`Ids`](crate::Ids) did not hand out.
    #[error("it uses an id that belongs to another plan")]
    ForeignId,
    /// It has too many or too few of something.
    #[error("the number of {what} is {found}, but must be {expected}")]
    Count {
        /// What is counted.
        what: &'static str,
        /// The nearest number that would do.
        expected: usize,
        /// The number that it has.
        found: usize,
    },
    /// It names a column that is not to be had there.
    #[error("column `{column}` is not among {among}")]
    OutOfScope {
        /// The column.
        column: String,
        /// Where it would have to come from.
        among: &'static str,
    },
    /// A column has two definitions, and neither hides the other.
    #[error("column `{0}` is defined twice")]
    ColumnDefinedTwice(String),
    /// One use of a table, a shared sub-plan or an opaque operator stands in two places.
    #[error("the instance `{0}` stands in two places; each use needs ids of its own")]
    InstanceUsedTwice(String),
    /// Something has another type than its place calls for.
    #[error("{what} has type {found}, but must have type {expected}")]
    Type {
        /// What has the wrong type.
        what: String,
        /// The type that is called for.
        expected: DataType,
        /// The type that it has.
        found: DataType,
    },
    /// Any other rule, in words.
    #[error("{0}")]
    Other(&'static str),
}

impl Flaw {
    pub(crate) fn at(self, place: &'static str) -> PlanError {
        PlanError::Invalid { place, flaw: self }
    }
}
