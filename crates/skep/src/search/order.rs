//! Sort orders as a physical property.

use skep_plan::{ColumnSet, SortKey};
use smallvec::SmallVec;

use crate::egraph::Facts;

/// No keys means any order.
pub(super) type Order = SmallVec<[SortKey; 2]>;

/// The shortest order that sorts a class's rows as `keys` does, in the least of each set of equal columns.
///
/// A constant decides nothing; nor does a repeated key, or any that follows a unique prefix. The order ends before the
/// first key that is not one of the class's columns.
pub(super) fn reduced(facts: &Facts, keys: &[SortKey]) -> Order {
    let (mut order, mut decided) = (Order::new(), ColumnSet::new());
    for key in keys.iter().take_while(|key| facts.columns().contains(key.column)) {
        if facts.is_unique_on(&decided) {
            break;
        }
        let column = facts.equals_of(key.column).and_then(ColumnSet::first).unwrap_or(key.column);
        if facts.constant(column).is_none() && decided.insert(column) {
            order.push(key.on(column));
        }
    }
    order
}

/// Whether a class's rows are in the `required` order, which is reduced, when they are sorted on `provided`.
pub(super) fn satisfies(facts: &Facts, provided: &[SortKey], required: &[SortKey]) -> bool {
    required.is_empty() || reduced(facts, provided).starts_with(required)
}
