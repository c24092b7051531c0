//! Aggregates, whose keys and arguments are positions, and windows, which are part of a projection.

use super::node::{Field, Node};
use super::{Layout, commas, direction};
use crate::text::label;
use crate::{Aggregate, AggregateCall, ColumnId, Expr, Relation, SortKey, Window, WindowCall};

impl Layout<'_> {
    pub(super) fn aggregate(&mut self, aggregate: &Aggregate, input: &Relation) -> Node {
        let input = self.relation(input);
        let (input, positions) = self.operands(aggregate, input);
        let (key_positions, mut operands) =
            (&positions[..aggregate.keys.len()], positions[aggregate.keys.len()..].iter());
        // The keys come out in the order of their positions.
        let mut keys: Vec<(usize, ColumnId)> =
            key_positions.iter().copied().zip(aggregate.keys.iter().map(|key| key.column)).collect();
        keys.sort_unstable();
        let group = |has: &dyn Fn(ColumnId) -> bool| {
            format!("{{{}}}", commas(keys.iter().filter(|(_, key)| has(*key)).map(|(at, _)| at)))
        };
        let mut terms = vec![format!("group=[{}]", group(&|_| true))];
        if let Some(grouping) = &aggregate.sets {
            terms.push(format!(
                "groups=[[{}]]",
                commas(grouping.sets.iter().map(|set| group(&|key| set.contains(key))))
            ));
        }
        let calls = aggregate.calls.iter().map(|call| aggregate_call(call, &mut operands));
        let masks = aggregate.masks().iter().map(|mask| {
            let position = |key: &ColumnId| keys.iter().find(|(_, other)| other == key).map(|(at, _)| format!("${at}"));
            format!("grouping({})", commas(mask.keys.iter().filter_map(position)))
        });
        terms.extend(calls.chain(masks).enumerate().map(|(at, call)| format!("agg#{at}=[{call}]")));
        let results =
            aggregate.calls.iter().map(|call| call.column).chain(aggregate.masks().iter().map(|mask| mask.column));
        let fields = self.fields(keys.iter().map(|(_, key)| *key).chain(results));
        Node::new(format!("HiveAggregate({})", commas(terms)), fields, [input])
    }

    /// An input that has a column for each key, and for each call's arguments, filter and order; and their positions.
    fn operands(&self, aggregate: &Aggregate, input: Node) -> (Node, Vec<usize>) {
        let mut operands: Vec<Expr> = aggregate.keys.iter().map(|key| key.expr.clone()).collect();
        for call in &aggregate.calls {
            operands.extend(call.exprs().cloned().chain(call.order.iter().map(|key| self.header.ids.expr(key.column))));
        }
        let keys = &operands[..aggregate.keys.len()];
        let repeats_key = keys.iter().enumerate().any(|(at, key)| keys[..at].contains(key));
        let bare = operands.iter().map(|operand| Field::position(&input.fields, operand.as_column()?)).collect();
        if let (Some(positions), false) = (bare, repeats_key) {
            return (input, positions);
        }
        let column = |(at, operand): (usize, &Expr)| {
            (Field { id: None, name: format!("$f{at}").into() }, self.expr(operand, &input.fields))
        };
        let columns = operands.iter().enumerate().map(column).collect();
        (input.extend(Vec::new(), columns), (0..operands.len()).collect())
    }

    pub(super) fn window(&mut self, window: &Window, relation: &Relation) -> Node {
        let input = self.relation(relation);
        let calls = window.calls.iter().map(|call| (self.field(call.column), self.over(window, call, &input.fields)));
        let calls = calls.collect();
        let node = input.extend(self.fields(relation.columns().iter()), calls);
        let Some((limit, rank)) = window.limit.zip(window.ranking()) else { return node };
        let label = format!("HiveFilter(condition=[<=({}, {limit})])", self.column(rank.column, &node.fields));
        node.under(label)
    }

    fn over(&self, window: &Window, call: &WindowCall, input: &[Field]) -> String {
        let key = |key: &SortKey| {
            let direction = if key.descending { " DESC" } else { "" };
            format!(
                "{}{direction} NULLS {}",
                self.column(key.column, input),
                if key.nulls_first { "FIRST" } else { "LAST" }
            )
        };
        let partition = commas(window.partition.iter().map(|column| self.column(column, input)));
        let frame = label::frame(&call.frame, &|offset| self.expr(offset, &[]));
        let clauses = [("PARTITION BY ", partition), ("ORDER BY ", commas(window.order.iter().map(key))), ("", frame)];
        let clauses = clauses.iter().filter(|(_, text)| !text.is_empty()).map(|(words, text)| format!("{words}{text}"));
        let distinct = if call.distinct { "DISTINCT " } else { "" };
        let filter =
            call.filter.as_ref().map(|filter| format!(" FILTER {}", self.expr(filter, input))).unwrap_or_default();
        let nulls = if call.ignore_nulls { " IGNORE NULLS" } else { "" };
        let (name, args) = (call.function.name(), self.exprs(&call.args, input));
        format!("{name}({distinct}{args}){filter}{nulls} OVER ({})", clauses.collect::<Vec<_>>().join(" "))
    }
}

/// The call takes its positions from `operands`, in the order that [`Layout::operands`] has them.
fn aggregate_call<'a>(call: &AggregateCall, operands: &mut impl Iterator<Item = &'a usize>) -> String {
    let distinct = if call.distinct { "DISTINCT " } else { "" };
    let args = commas(operands.take(call.args.len()).map(|at| format!("${at}")));
    let filter: String = operands.take(call.filter.iter().len()).map(|at| format!(" FILTER ${at}")).collect();
    let order = commas(call.order.iter().zip(operands).map(|(key, at)| format!("{at} {}", direction(key))));
    let order = if order.is_empty() { order } else { format!(" WITHIN GROUP ([{order}])") };
    format!("{}({distinct}{args}){order}{filter}", call.function.name())
}
