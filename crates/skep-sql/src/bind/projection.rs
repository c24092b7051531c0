//! Building a `Project` one column at a time.

use std::sync::Arc;

use skep_plan::{ColumnId, ColumnSet, Definition, Expr, Ids, Project, Relation, SortKey};

pub(super) struct Projection {
    input: Relation,
    kept: ColumnSet,
    computed: Vec<Definition>,
}

impl Projection {
    /// Starts with no columns.
    pub fn new(input: Relation) -> Projection {
        Projection { input, kept: ColumnSet::new(), computed: Vec::new() }
    }

    /// Starts with all the input's columns.
    pub fn extending(input: Relation) -> Projection {
        Projection { kept: input.columns().clone(), input, computed: Vec::new() }
    }

    /// A column for `expr` that no earlier call gave. An input column keeps its id the first time.
    pub fn add(&mut self, expr: Expr, name: Arc<str>, ids: &mut Ids) -> ColumnId {
        if let Some(column) = self.input_column(&expr)
            && !self.kept.contains(column)
        {
            self.kept.insert(column);
            return column;
        }
        let column = ids.column(name, expr.ty().clone());
        self.computed.push(Definition { column, expr });
        column
    }

    /// A column for `expr`, which may be one that is there already.
    pub fn share(&mut self, expr: Expr, name: &str, ids: &mut Ids) -> ColumnId {
        let kept = self.input_column(&expr).filter(|column| self.kept.contains(*column));
        let computed = || self.computed.iter().find(|other| other.expr == expr).map(|other| other.column);
        kept.or_else(computed).unwrap_or_else(|| self.add(expr, name.into(), ids))
    }

    /// Columns for the keys of an order. A key that repeats an earlier one decides nothing, and is left out.
    pub fn share_order(&mut self, keys: impl IntoIterator<Item = OrderKey>, ids: &mut Ids) -> Vec<SortKey> {
        let mut seen = ColumnSet::new();
        let mut order = Vec::new();
        for key in keys {
            let key = self.share_key(key, ids);
            if seen.insert(key.column) {
                order.push(key);
            }
        }
        order
    }

    pub fn share_key(&mut self, OrderKey { expr, descending, nulls_first }: OrderKey, ids: &mut Ids) -> SortKey {
        SortKey { column: self.share(expr, "sort_key", ids), descending, nulls_first }
    }

    /// The `Project`, even if it changes nothing.
    pub fn finish(self) -> Relation {
        Relation::new(Project::new(self.kept, self.computed), [self.input])
    }

    /// The `Project` if it computes anything, and otherwise the input.
    pub fn finish_if_computing(self) -> Relation {
        if self.computed.is_empty() { self.input } else { self.finish() }
    }

    fn input_column(&self, expr: &Expr) -> Option<ColumnId> {
        expr.as_column().filter(|column| self.input.columns().contains(*column))
    }
}

/// A key of an order, before it has a column.
#[derive(Clone, PartialEq)]
pub(super) struct OrderKey {
    pub expr: Expr,
    pub descending: bool,
    pub nulls_first: bool,
}

impl OrderKey {
    /// The keys of an order that has its columns.
    pub fn all(order: &[SortKey], ids: &Ids) -> Vec<OrderKey> {
        let key =
            |&SortKey { column, descending, nulls_first }| OrderKey { expr: ids.expr(column), descending, nulls_first };
        order.iter().map(key).collect()
    }
}
