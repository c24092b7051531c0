//! Aggregates and windows.

use super::{Draft, Field, Formula, OrderKey, Result, col};
use crate::{
    Aggregate, AggregateCall, ColumnId, DataType, Definition, Expr, Flaw, Frame, GroupingMask, GroupingSets, PlanError,
    Window, WindowCall,
};

/// A call of an aggregate or a window function.
#[derive(Clone, Debug)]
pub struct Measure {
    function: String,
    name: String,
    args: Vec<Formula>,
    distinct: bool,
    filter: Option<Formula>,
    order: Vec<OrderKey>,
    ignore_nulls: bool,
    frame: Frame,
}

/// Grouping sets over some keys, which they refer to by name.
#[derive(Clone, Debug)]
pub struct Grouping {
    sets: Vec<Vec<Formula>>,
    masks: Vec<(String, Vec<Formula>)>,
}

impl Measure {
    /// Calls one of the engine's functions; `count` without arguments is `count(*)`. Its column has the function's name.
    pub fn new(function: &str, args: impl IntoIterator<Item = Formula>) -> Measure {
        Measure {
            function: function.to_owned(),
            name: function.to_owned(),
            args: args.into_iter().collect(),
            distinct: false,
            filter: None,
            order: Vec::new(),
            ignore_nulls: false,
            frame: Frame::default(),
        }
    }

    /// Names its column.
    pub fn named(self, name: &str) -> Measure {
        Measure { name: name.to_owned(), ..self }
    }

    /// Counts equal arguments once.
    pub fn distinct(self) -> Measure {
        Measure { distinct: true, ..self }
    }

    /// Sees only the rows for which the predicate is TRUE.
    pub fn filter(self, predicate: Formula) -> Measure {
        Measure { filter: Some(predicate), ..self }
    }

    /// In an aggregate, sees its rows in this order.
    pub fn order_by(self, keys: impl IntoIterator<Item = OrderKey>) -> Measure {
        Measure { order: keys.into_iter().collect(), ..self }
    }

    /// In a window, passes over NULLs.
    pub fn ignore_nulls(self) -> Measure {
        Measure { ignore_nulls: true, ..self }
    }

    /// In a window, sees the rows of this frame.
    pub fn frame(self, frame: Frame) -> Measure {
        Measure { frame, ..self }
    }

    fn unknown(&self, what: &'static str) -> PlanError {
        PlanError::UnknownName { what, name: self.function.clone(), nearest: None }
    }
}

impl Grouping {
    /// `GROUPING SETS (..)`.
    pub fn sets(sets: &[&[&str]]) -> Grouping {
        Grouping { sets: sets.iter().map(|set| set.iter().copied().map(col).collect()).collect(), masks: Vec::new() }
    }

    /// `ROLLUP (keys)`.
    pub fn rollup(keys: &[&str]) -> Grouping {
        Grouping::sets(&(0..=keys.len()).rev().map(|length| &keys[..length]).collect::<Vec<_>>())
    }

    /// Adds `GROUPING(keys)` as a column, after those of the measures.
    pub fn mask(mut self, name: &str, keys: &[&str]) -> Grouping {
        self.masks.push((name.to_owned(), keys.iter().copied().map(col).collect()));
        self
    }
}

impl<'a> Draft<'a> {
    /// Groups by the keys, or without any makes one group of all rows. The columns are the keys, then the measures.
    pub fn aggregate(
        self,
        keys: impl IntoIterator<Item = Formula>,
        measures: impl IntoIterator<Item = Measure>,
    ) -> Result<Draft<'a>> {
        let keys = keys.into_iter().map(|key| self.builder.define(&key, &self.fields));
        let (fields, mut keys): (_, Vec<Definition>) = keys.collect::<Result<_>>()?;
        keys.sort();
        keys.dedup();
        self.group(Aggregate { keys, ..Aggregate::default() }, fields, measures, Vec::new())
    }

    /// Groups by several subsets of the keys at once.
    pub fn aggregate_sets(
        self,
        keys: impl IntoIterator<Item = Formula>,
        grouping: Grouping,
        measures: impl IntoIterator<Item = Measure>,
    ) -> Result<Draft<'a>> {
        let builder = &self.builder;
        // A key is NULL in the sets that omit it, so it is no longer its input's column.
        let key = |formula| {
            let (field, Definition { expr, .. }) = builder.define(&formula, &self.fields)?;
            let column = builder.field(&field.name, expr.ty()).column;
            Ok((Field { column, ..field }, Definition { column, expr }))
        };
        let (fields, keys): (Vec<_>, _) = keys.into_iter().map(key).collect::<Result<_>>()?;
        let find = |names| -> Result<Vec<ColumnId>> {
            Ok(builder.exprs(names, &fields)?.iter().filter_map(Expr::as_column).collect())
        };
        let sets = grouping.sets.into_iter().map(|set| Ok(find(set)?.into_iter().collect())).collect::<Result<_>>()?;
        let mask = |(name, keys): (String, _)| {
            let field = builder.field(&name, &DataType::BigInt);
            Ok((GroupingMask { column: field.column, keys: find(keys)? }, field))
        };
        let (masks, mask_fields) = grouping.masks.into_iter().map(mask).collect::<Result<_>>()?;
        let aggregate = Aggregate { keys, sets: Some(GroupingSets { sets, masks }), calls: Vec::new() };
        self.group(aggregate, fields, measures, mask_fields)
    }

    /// Removes duplicate rows.
    pub fn distinct(self) -> Result<Draft<'a>> {
        let mut keys: Vec<_> = self.fields.iter().map(|field| field.column).collect();
        keys.sort();
        keys.dedup();
        let keys = keys.into_iter().map(|column| Definition { column, expr: self.builder.ids.borrow().expr(column) });
        self.builder.draft(Aggregate { keys: keys.collect(), ..Aggregate::default() }, [self.relation], self.fields)
    }

    fn group(
        mut self,
        mut aggregate: Aggregate,
        mut fields: Vec<Field>,
        measures: impl IntoIterator<Item = Measure>,
        masks: Vec<Field>,
    ) -> Result<Draft<'a>> {
        for measure in measures {
            if measure.ignore_nulls || measure.frame != Frame::default() {
                return Err(Flaw::Other("only a window function has a frame or passes over NULLs").at("Aggregate"));
            }
            let (args, filter) = self.operands(&measure)?;
            let typed = self.builder.dialect().aggregate(&measure.function, args);
            let (function, args, ty) = typed.ok_or_else(|| measure.unknown("aggregate"))??;
            let field = self.builder.field(&measure.name, &ty);
            let (column, distinct, order) = (field.column, measure.distinct, self.sort_keys(measure.order)?);
            aggregate.calls.push(AggregateCall { column, function, args, distinct, filter, order });
            fields.push(field);
        }
        fields.extend(masks);
        self.builder.draft(aggregate, [self.relation], fields)
    }

    /// Adds a column for each measure, over the rows that agree on `partition`, taken in `order`.
    pub fn window(
        mut self,
        partition: impl IntoIterator<Item = Formula>,
        order: impl IntoIterator<Item = OrderKey>,
        measures: impl IntoIterator<Item = Measure>,
    ) -> Result<Draft<'a>> {
        let partition = partition.into_iter().map(|key| self.column_for(&key)).collect::<Result<_>>()?;
        let order = self.sort_keys(order)?;
        let (calls, fields): (_, Vec<_>) =
            measures.into_iter().map(|it| self.window_call(it)).collect::<Result<_>>()?;
        self.fields.extend(fields);
        self.stack(Window { partition, order, calls, limit: None })
    }

    fn window_call(&self, measure: Measure) -> Result<(WindowCall, Field)> {
        if !measure.order.is_empty() {
            return Err(Flaw::Other("a window function has no order but its window's").at("Window"));
        }
        let (args, filter) = self.operands(&measure)?;
        let typed = self.builder.dialect().window(&measure.function, args);
        let (function, args, ty) = typed.ok_or_else(|| measure.unknown("window function"))??;
        let Measure { name, distinct, ignore_nulls, frame, .. } = measure;
        let field = self.builder.field(&name, &ty);
        Ok((WindowCall { column: field.column, function, args, distinct, filter, ignore_nulls, frame }, field))
    }

    fn operands(&self, measure: &Measure) -> Result<(Vec<Expr>, Option<Expr>)> {
        let args = measure.args.iter().map(|arg| self.builder.expr(arg, &self.fields)).collect::<Result<_>>()?;
        Ok((args, measure.filter.as_ref().map(|filter| self.builder.condition(filter, &self.fields)).transpose()?))
    }
}
