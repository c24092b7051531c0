//! Functional dependencies: what is left of a key once a join has repeated its rows.

use skep_plan::{ColumnSet, Ids};

use super::Facts;

const MAX_DEPENDENCIES: usize = 8;

/// Rows that agree on some columns, NULL with NULL, are identical in some others.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Dependency {
    /// The columns that decide.
    pub on: ColumnSet,
    /// The columns that follow.
    pub columns: ColumnSet,
}

impl Facts {
    /// The known dependencies, beside those that follow from keys, constants and equal columns.
    pub fn dependencies(&self) -> &[Dependency] {
        &self.dependencies
    }

    /// The columns that are identical in any two rows which agree on these.
    pub fn determined_by(&self, on: &ColumnSet, ids: &Ids) -> ColumnSet {
        let mut identical: ColumnSet = on.iter().filter(|&column| ids.ty(column).equality_is_identity()).collect();
        identical.extend(self.constants().iter().map(|(column, _)| *column));
        loop {
            identical = self.with_equals(&identical);
            let agreed = on | &identical;
            if self.is_unique_on(&agreed) {
                return self.columns.clone();
            }
            let mut applicable = self.dependencies.iter().filter(|known| known.on.is_subset(&agreed));
            let Some(next) = applicable.find(|known| !known.columns.is_subset(&identical)) else { return identical };
            identical |= &next.columns;
        }
    }

    /// Adds a dependency, restated in the class's own columns.
    pub(super) fn add_dependency(&mut self, on: &ColumnSet, columns: &ColumnSet) {
        let columns = &(columns & &self.columns) - on;
        if columns.is_empty() {
            return;
        }
        let Some(on) = on.iter().map(|column| self.stand_in(column)).collect::<Option<ColumnSet>>() else { return };
        if let Some(known) = self.dependencies.iter_mut().find(|known| known.on == on) {
            known.columns |= &columns;
        } else if self.dependencies.len() < MAX_DEPENDENCIES {
            self.dependencies.push(Dependency { on, columns });
        }
    }

    /// Adds that each key of a join's input determines its other columns. Padded rows agree with each other, and with no
    /// real row if the key is never NULL.
    pub(super) fn depend_on_keys(&mut self, input: &Facts, is_padded: bool) {
        for key in &input.keys {
            let is_never_null = !key.columns.is_empty() && key.columns.is_subset(input.not_null());
            if is_never_null || !is_padded && !key.except_nulls {
                self.add_dependency(&key.columns, &input.columns);
            }
        }
    }
}
