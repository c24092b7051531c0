//! The forms that a subquery takes within an expression.

use skep_plan::{ColumnId, ColumnSet, Comparison, Expr, ScalarOp};

/// What a subquery expression asks of its rows.
pub(super) enum Question {
    Exists,
    /// Whether some row's `items` compare so with the left row's `probes`.
    Any {
        probes: Vec<Expr>,
        comparison: Comparison,
        items: Vec<Expr>,
    },
    /// The value of this expression for the only row.
    Value(Expr),
    /// These columns of the only row.
    Row(Vec<ColumnId>),
}

impl Question {
    /// The three-valued OR of `test` over the rows of a relation with the columns `inner`. Several equalities make one
    /// row-valued IN if they read no outer column within the subquery and `allows_rows`.
    pub fn mark(test: &Expr, inner: &ColumnSet, allows_rows: bool) -> Question {
        let split = |conjunct: &Expr| match conjunct.parts() {
            (ScalarOp::Compare(comparison), [a, b]) if !comparison.is_null_safe() => {
                let is_probe = |expr: &Expr| !expr.columns().intersects(inner) && !expr.is_volatile();
                let sides = [(a, *comparison, b), (b, comparison.mirrored(), a)];
                sides.into_iter().find(|(probe, ..)| is_probe(probe)).map(|(a, op, b)| (a.clone(), op, b.clone()))
            }
            _ => None,
        };
        let pairs: Option<Vec<_>> = test.conjuncts().iter().map(split).collect();
        let fits_row = |(_, comparison, item): &(Expr, Comparison, Expr)| {
            allows_rows && *comparison == Comparison::Eq && item.columns().is_subset(inner)
        };
        match pairs.as_deref() {
            Some([]) => Question::Exists,
            Some(pairs @ [(_, comparison, _), rest @ ..]) if rest.is_empty() || pairs.iter().all(fits_row) => {
                let (probes, items) = pairs.iter().map(|(probe, _, item)| (probe.clone(), item.clone())).unzip();
                Question::Any { probes, comparison: *comparison, items }
            }
            _ => Question::Any {
                probes: vec![Expr::boolean(true)],
                comparison: Comparison::Eq,
                items: vec![test.clone()],
            },
        }
    }

    /// Whether it is more than an IN whose select list reads only the `inner` columns.
    pub fn needs_any(&self, inner: &ColumnSet) -> bool {
        let Question::Any { comparison, items, .. } = self else { return false };
        *comparison != Comparison::Eq || items.iter().any(|item| !item.columns().is_subset(inner))
    }

    /// What is evaluated outside the subquery.
    pub fn probes(&self) -> &[Expr] {
        if let Question::Any { probes, .. } = self { probes } else { &[] }
    }

    /// What is evaluated inside it, other than bare columns of its own.
    pub fn items(&self) -> &[Expr] {
        match self {
            Question::Any { items, .. } => items,
            Question::Value(item) => std::slice::from_ref(item),
            Question::Exists | Question::Row(_) => &[],
        }
    }
}
