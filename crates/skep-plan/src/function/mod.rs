//! What skep knows of functions. Rules ask for these properties, and never match a name.

mod aggregate;

use std::cmp::Ordering;
use std::hash::{Hash, Hasher};
use std::sync::Arc;

pub use aggregate::*;

use crate::DataType;

/// Whether a call gives the same value for the same arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Volatility {
    /// Always.
    Immutable,
    /// Within one run of a query, like `current_date`. Such a call moves freely but is not folded.
    Stable,
    /// Not even then, like `random()`. Such a call is never copied, merged, or moved across a change in row count.
    Volatile,
}

/// How an expression can raise an error. A rewrite may remove an error; this says where it might add one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Failure {
    /// It cannot fail.
    Never,
    /// Only by overflow, like `+`. It moves freely except out of a CASE, as in every engine.
    Overflow,
    /// On ordinary values, like a cast from text. It reaches new rows only within its own FROM and WHERE.
    Partial,
}

/// How a function's result depends on NULL arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Nulls {
    /// NULL exactly when some argument is.
    Propagates,
    /// NULL when some argument is, and perhaps at other times.
    Strict,
    /// Never NULL.
    Never,
    /// Nothing is known.
    Unknown,
}

/// A scalar function, as one engine has it.
#[derive(Clone, Debug)]
pub struct Function(Arc<Definition>);

#[derive(Clone, Debug)]
struct Definition {
    name: Arc<str>,
    returns: DataType,
    nulls: Nulls,
    volatility: Volatility,
    failure: Failure,
    cost: f64,
}

impl Function {
    /// A function's name, in lower case for those that are built in.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The type of its result.
    pub fn returns(&self) -> &DataType {
        &self.0.returns
    }

    /// How it treats NULL.
    pub fn nulls(&self) -> Nulls {
        self.0.nulls
    }

    /// Whether it repeats its results.
    pub fn volatility(&self) -> Volatility {
        self.0.volatility
    }

    /// How it can fail.
    pub fn failure(&self) -> Failure {
        self.0.failure
    }

    /// The work of one call, where an integer addition is 1.
    pub fn cost(&self) -> f64 {
        self.0.cost
    }

    fn identity(&self) -> impl Ord + Hash {
        (self.name(), self.returns(), self.nulls(), self.volatility(), self.failure())
    }
}

impl PartialEq for Function {
    fn eq(&self, other: &Function) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Function {}

impl PartialOrd for Function {
    fn partial_cmp(&self, other: &Function) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Ord for Function {
    fn cmp(&self, other: &Function) -> Ordering {
        self.identity().cmp(&other.identity())
    }
}

impl Hash for Function {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.identity().hash(state);
    }
}
