//! The columns that each operator returns and reads, and the expressions that it holds.

use crate::{Apply, ColumnSet, Definition, Expr, Filter, Opaque, Operator, Project, SortKey, Values, Window};

impl Operator {
    /// The columns that the operator returns, given those of its inputs.
    pub fn columns<'a>(&self, mut inputs: impl Iterator<Item = &'a ColumnSet>) -> ColumnSet {
        let mut input = |position| inputs.nth(position).cloned().unwrap_or_default();
        match self {
            Operator::Scan(scan) => scan.columns.clone(),
            Operator::Filter(_) | Operator::Sort(_) => input(0),
            Operator::With(_) => input(1),
            Operator::Join(join) | Operator::Apply(Apply { join, .. }) => join.output.clone(),
            Operator::Project(project) => project.kept() | &self.defined_columns(),
            Operator::Window(_) => &input(0) | &self.defined_columns(),
            Operator::Values(_)
            | Operator::Aggregate(_)
            | Operator::SetOp(_)
            | Operator::Recursive(_)
            | Operator::CteRef(_)
            | Operator::Opaque(_) => self.defined_columns(),
        }
    }

    /// The columns whose values the operator itself supplies.
    pub fn defined_columns(&self) -> ColumnSet {
        match self {
            Operator::Scan(scan) => scan.columns.clone(),
            Operator::Filter(_) | Operator::Sort(_) | Operator::With(_) => ColumnSet::new(),
            Operator::Join(join) | Operator::Apply(Apply { join, .. }) => join.kind.mark().into_iter().collect(),
            Operator::Project(project) => project.computed().iter().map(|definition| definition.column).collect(),
            Operator::Window(window) => window.calls.iter().map(|call| call.column).collect(),
            Operator::Aggregate(aggregate) => {
                let mut columns = aggregate.key_columns();
                columns.extend(aggregate.calls.iter().map(|call| call.column));
                columns.extend(aggregate.masks().iter().map(|mask| mask.column));
                columns
            }
            Operator::Values(Values { columns, .. }) | Operator::Opaque(Opaque { columns, .. }) => {
                columns.iter().copied().collect()
            }
            Operator::SetOp(set) => set.columns.iter().copied().collect(),
            Operator::Recursive(recursive) => recursive.columns.iter().copied().collect(),
            Operator::CteRef(reader) => reader.columns.iter().map(|(column, _)| *column).collect(),
        }
    }

    /// The columns that the operator names, whether they are its inputs' or outer ones. Only those in an expression,
    /// and a [`CteRef`](crate::CteRef)'s, may be outer.
    pub fn read_columns(&self) -> ColumnSet {
        let keys = |keys: &[SortKey]| keys.iter().map(|key| key.column).collect::<ColumnSet>();
        let mut read = match self {
            Operator::Project(project) => project.kept().clone(),
            Operator::Join(join) | Operator::Apply(Apply { join, .. }) => &join.output - &self.defined_columns(),
            Operator::Aggregate(aggregate) => {
                aggregate.calls.iter().flat_map(|call| &call.order).map(|key| key.column).collect()
            }
            Operator::Window(window) => &window.partition | &keys(&window.order),
            Operator::Sort(sort) => keys(&sort.keys),
            Operator::SetOp(set) => set.branches.iter().flatten().copied().collect(),
            Operator::Recursive(recursive) => recursive.branches.iter().flatten().copied().collect(),
            Operator::CteRef(reader) => reader.outer.clone(),
            _ => ColumnSet::new(),
        };
        self.for_each_expr(|expr| read |= expr.columns());
        read
    }

    /// The columns that the operator and its inputs take from an enclosing [`Apply`], given each input's columns and
    /// outer columns.
    pub fn outer_columns<'a>(&self, inputs: impl Iterator<Item = (&'a ColumnSet, &'a ColumnSet)>) -> ColumnSet {
        let (mut supplied, mut outer) = (ColumnSet::new(), ColumnSet::new());
        for (columns, input_outer) in inputs {
            if matches!(self, Operator::Apply(_)) {
                outer |= &(input_outer - &supplied);
            } else {
                outer |= input_outer;
            }
            supplied |= columns;
        }
        if let Operator::CteRef(reader) = self {
            outer |= &reader.outer;
        }
        self.for_each_expr(|expr| {
            if !expr.columns().is_subset(&supplied) {
                outer |= &(expr.columns() - &supplied);
            }
        });
        outer
    }

    /// Visits each expression that the operator evaluates for a row.
    pub fn for_each_expr<'a>(&'a self, mut visit: impl FnMut(&'a Expr)) {
        match self {
            Operator::Scan(_)
            | Operator::Sort(_)
            | Operator::SetOp(_)
            | Operator::With(_)
            | Operator::Recursive(_)
            | Operator::CteRef(_) => {}
            Operator::Values(values) => values.rows.iter().flatten().for_each(visit),
            Operator::Filter(filter) => visit(&filter.predicate),
            Operator::Project(project) => project.computed().iter().for_each(|definition| visit(&definition.expr)),
            Operator::Join(join) => join.exprs().for_each(visit),
            Operator::Apply(apply) => apply.join.exprs().chain([&apply.guard]).for_each(visit),
            Operator::Aggregate(aggregate) => {
                aggregate.keys.iter().for_each(|key| visit(&key.expr));
                aggregate.calls.iter().flat_map(|call| call.exprs()).for_each(visit);
            }
            Operator::Window(window) => window.calls.iter().flat_map(|call| call.exprs()).for_each(visit),
            Operator::Opaque(opaque) => opaque.arguments.iter().for_each(visit),
        }
    }

    /// Whether `test` holds of each expression that [`Operator::for_each_expr`] visits.
    pub fn all_exprs(&self, test: impl Fn(&Expr) -> bool) -> bool {
        let mut all = true;
        self.for_each_expr(|expr| all = all && test(expr));
        all
    }

    /// The same operator with `change` of each expression that [`Operator::for_each_expr`] visits.
    pub fn map_exprs(&self, mut change: impl FnMut(&Expr) -> Expr) -> Operator {
        match self {
            Operator::Scan(_)
            | Operator::Sort(_)
            | Operator::SetOp(_)
            | Operator::With(_)
            | Operator::Recursive(_)
            | Operator::CteRef(_) => self.clone(),
            Operator::Values(values) => {
                let rows = values.rows.iter().map(|row| row.iter().map(&mut change).collect()).collect();
                Values { columns: values.columns.clone(), rows }.into()
            }
            Operator::Filter(filter) => Filter { predicate: change(&filter.predicate) }.into(),
            Operator::Project(project) => {
                let redefine = |old: &Definition| Definition { column: old.column, expr: change(&old.expr) };
                Project::new(project.kept().clone(), project.computed().iter().map(redefine)).into()
            }
            Operator::Join(join) => join.map_exprs(change).into(),
            Operator::Apply(apply) => Apply { guard: change(&apply.guard), join: apply.join.map_exprs(change) }.into(),
            Operator::Aggregate(aggregate) => aggregate.map_exprs(change).into(),
            Operator::Window(window) => {
                let calls = window.calls.iter().map(|call| call.map_exprs(&mut change)).collect();
                Window { partition: window.partition.clone(), order: window.order.clone(), calls, limit: window.limit }
                    .into()
            }
            Operator::Opaque(opaque) => {
                Opaque { arguments: opaque.arguments.iter().map(change).collect(), ..opaque.clone() }.into()
            }
        }
    }
}
