//! The facts of set operations.

use skep_plan::{ColumnId, SetKind, SetOp};

use super::{Facts, Key};

impl Facts {
    pub(super) fn of_set_op(&mut self, set: &SetOp, inputs: &[&Facts]) {
        let branches = set.branches.iter().zip(inputs).map(|(branch, input)| self.of_branch(set, branch, input));
        let branches: Vec<Facts> = branches.collect();
        match set.kind {
            SetKind::Union => self.of_union(&branches),
            // Of equal rows the engine may return any branch's, so only what cannot tell them apart carries over.
            SetKind::Intersect => {
                for branch in &branches {
                    self.row.not_null |= branch.not_null();
                    self.bound(branch.max_rows);
                }
                self.of_common_rows(&branches);
            }
            SetKind::Except => branches.iter().take(1).for_each(|first| self.of_some_rows(first)),
        }
        if !set.all {
            self.add_key(Key { columns: self.columns.clone(), except_nulls: false });
        }
    }

    /// The facts of one branch, in the operation's own columns.
    fn of_branch(&self, set: &SetOp, branch: &[ColumnId], input: &Facts) -> Facts {
        let mut facts = Facts { columns: self.columns.clone(), ..Facts::default() };
        facts.of_renamed(&set.columns.iter().copied().zip(branch.iter().copied()).collect::<Vec<_>>(), input);
        facts.close();
        facts
    }

    fn of_union(&mut self, branches: &[Facts]) {
        self.max_rows = branches.iter().try_fold(0u64, |sum, branch| sum.checked_add(branch.max_rows?));
        self.has_row = branches.iter().any(|branch| branch.has_row);
        self.of_common_rows(branches);
    }

    /// Adds what holds of the rows of every branch. An empty branch agrees with anything.
    fn of_common_rows(&mut self, branches: &[Facts]) {
        let mut others = branches.iter().filter(|branch| !branch.is_empty());
        let Some(first) = others.next() else { return };
        self.row.not_null |= &others.clone().fold(first.not_null().clone(), |all, branch| &all & branch.not_null());
        for (column, literal) in first.constants() {
            if others.clone().all(|branch| branch.constant(*column) == Some(literal)) {
                self.add_constant(*column, literal);
            }
        }
        for predicate in first.predicates() {
            if others.clone().all(|branch| branch.predicates().contains(predicate)) {
                self.add_predicate(predicate);
            }
        }
    }
}
