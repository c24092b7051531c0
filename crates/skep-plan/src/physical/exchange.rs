//! Moving rows between the workers of a cluster.

use crate::{Expr, SortKey};

/// Where an exchange sends each row.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Exchange {
    /// To the worker that the hash of these keys picks, so that rows which agree on them meet.
    Hash(Vec<Expr>),
    /// To every worker.
    Broadcast,
    /// To the worker that has its range of these keys, so that sorting on each worker sorts the whole.
    Range(Vec<SortKey>),
    /// To one worker.
    Gather,
}

impl Exchange {
    /// `hash`, `broadcast`, `range` or `gather`.
    pub fn kind(&self) -> &'static str {
        match self {
            Exchange::Hash(_) => "hash",
            Exchange::Broadcast => "broadcast",
            Exchange::Range(_) => "range",
            Exchange::Gather => "gather",
        }
    }
}
