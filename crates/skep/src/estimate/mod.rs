//! Estimates of rows and widths.
//!
//! They are no part of the e-graph's analysis, since merging estimates makes them depend on the order in which rules
//! fire. Each class is estimated once, from its oldest member, and clamped by its facts.

mod column;
mod join;
mod matches;
mod observed;
mod operator;
mod selectivity;

use std::cell::RefCell;
use std::rc::Rc;

pub(crate) use column::ColumnEstimate;
pub(crate) use join::{End, JoinSizes, agreement};
use observed::{Observed, Relations};
use recursive::recursive;
use skep_plan::{ColumnId, ColumnSet, Rows, Statistics};

use crate::Size;
use crate::egraph::{Class, Graph};

/// What is expected of one class.
#[derive(Clone, Debug, Default)]
pub(crate) struct Estimate {
    pub(crate) rows: f64,
    /// In order of id.
    columns: Vec<(ColumnId, ColumnEstimate)>,
    /// The tables of which it is the filtered join, if observed row counts name them all.
    relations: Option<Relations>,
}

impl Estimate {
    fn new(rows: f64, columns: impl IntoIterator<Item = (ColumnId, ColumnEstimate)>) -> Estimate {
        let mut columns: Vec<_> = columns.into_iter().collect();
        columns.sort_unstable_by_key(|(column, _)| *column);
        Estimate { rows, columns, relations: None }
    }

    /// `None` for an outer column.
    pub(crate) fn column(&self, column: ColumnId) -> Option<&ColumnEstimate> {
        self.columns.binary_search_by_key(&column, |(column, _)| *column).ok().map(|position| &self.columns[position].1)
    }

    /// The combinations of values that its columns have.
    pub(crate) fn combinations(&self) -> f64 {
        operator::groups(self.columns.iter().map(|(_, column)| column), self.rows)
    }

    /// The combinations of values that these columns have; at least one.
    pub(crate) fn groups(&self, columns: &ColumnSet) -> f64 {
        operator::groups(columns.iter().filter_map(|column| self.column(column)), self.rows).max(1.0)
    }

    /// The same with so many rows, and with just these columns. Those that it lacks hold aggregates.
    pub(crate) fn reshaped(&self, g: &Graph, rows: f64, columns: &ColumnSet) -> Estimate {
        let column =
            |id| self.column(id).cloned().unwrap_or_else(|| ColumnEstimate::with_distinct(rows, g.ids().ty(id)));
        Estimate::new(rows, columns.iter().map(|id| (id, column(id))))
    }

    pub(crate) fn size(&self) -> Size {
        Size::new(self.rows, self.columns.iter().map(|(_, column)| column.width).sum())
    }

    /// The size of these columns alone.
    pub(crate) fn size_of(&self, columns: &ColumnSet) -> Size {
        let widths =
            self.columns.iter().filter(|(column, _)| columns.contains(*column)).map(|(_, column)| column.width);
        Size::new(self.rows, widths.sum())
    }
}

#[derive(Clone, Default)]
enum Slot {
    #[default]
    Unknown,
    InProgress,
    Known(Rc<Estimate>),
}

/// Estimates classes on demand, and remembers the results.
pub(crate) struct Estimator {
    statistics: Statistics,
    observed: Observed,
    /// By each class's lasting index.
    slots: RefCell<Vec<Slot>>,
}

impl Estimator {
    pub(crate) fn new(statistics: Statistics) -> Estimator {
        Estimator { statistics, observed: Observed::default(), slots: RefCell::default() }
    }
}

impl Graph {
    /// The rows that a class is expected to have.
    pub fn estimated_rows(&self, class: Class) -> Rows {
        Rows::new(self.estimate(class).rows)
    }

    /// Forgets the estimates of an earlier graph, and matches observed row counts to this one, which is normalized.
    pub(crate) fn reset_estimates(&mut self) {
        let observed = Observed::new(self, self.query().estimator.statistics.observations());
        let estimator = &mut self.query_mut().estimator;
        estimator.observed = observed;
        estimator.slots.get_mut().clear();
    }

    #[recursive]
    pub(crate) fn estimate(&self, class: Class) -> Rc<Estimate> {
        if let Slot::Known(estimate) = self.slot(class) {
            return estimate;
        }
        let is_reentered = matches!(self.slot(class), Slot::InProgress);
        self.set_slot(class, Slot::InProgress);
        let avoids_cycles =
            |node: &&crate::Node| node.inputs().all(|input| !matches!(self.slot(input), Slot::InProgress));
        let member = self.members(class).iter().filter(avoids_cycles).min_by_key(|node| node.seniority());
        let estimate = match member.filter(|_| !is_reentered) {
            Some(node) => operator::estimate(self, node),
            None => operator::unknown(self, self.columns(class)),
        };
        self.record_estimate(class, estimate)
    }

    /// The estimate of a class without the rows whose `key` is not in a column of `filter`. They are then the same values
    /// and not a random part of the domain, so joining that column again loses nothing more.
    pub(crate) fn estimate_reduced(
        &self,
        class: Class,
        key: ColumnId,
        filter: &Estimate,
        column: ColumnId,
    ) -> Estimate {
        let mut estimate = Estimate::clone(&self.estimate(class));
        let own = estimate.columns.iter_mut().find(|(id, _)| *id == key);
        if let Some(((_, key), filter)) = own.zip(filter.column(column)) {
            let share = filter.share_of(key);
            key.narrow(share);
            estimate.rows *= share;
        }
        estimate
    }

    /// Takes `estimate` for a class, within what its facts allow, unless it already has one.
    pub(crate) fn record_estimate(&self, class: Class, mut estimate: Estimate) -> Rc<Estimate> {
        if let Slot::Known(known) = self.slot(class) {
            return known;
        }
        let observed = self.query().estimator.observed.rows_of_class(self.lasting_index(class));
        let most = self.facts(class).max_rows().map_or(f64::MAX, |rows| rows as f64);
        // Below one row, a plan on top would look free however bad it is.
        estimate.rows = Rows::new(observed.unwrap_or(estimate.rows)).get().max(1.0).min(most);
        estimate.columns.iter_mut().for_each(|(_, column)| column.fit(estimate.rows));
        let estimate = Rc::new(estimate);
        self.set_slot(class, Slot::Known(estimate.clone()));
        estimate
    }

    fn slot(&self, class: Class) -> Slot {
        self.query().estimator.slots.borrow().get(self.lasting_index(class)).cloned().unwrap_or_default()
    }

    fn set_slot(&self, class: Class, slot: Slot) {
        let mut slots = self.query().estimator.slots.borrow_mut();
        if slots.len() < self.index_bound() {
            slots.resize(self.index_bound(), Slot::Unknown);
        }
        slots[self.lasting_index(class)] = slot;
    }
}
