//! The estimate of each operator, from those of its inputs.

use std::rc::Rc;

use skep_plan::{
    Aggregate, AggregateCall, AggregateFunction, ColumnId, ColumnSet, Definition, Expr, InstanceId, Operator, Project,
    Scan, SetKind, SetOp, Sort, Window, WindowFunction,
};
use smallvec::SmallVec;

use super::column::Origin;
use super::{ColumnEstimate, Estimate, matches};
use crate::egraph::{Graph, Node};
use crate::joins::Region;

/// The rows of a table without statistics, and of an opaque operator without inputs.
const DEFAULT_ROWS: f64 = 10_000.0;

pub(super) fn estimate(g: &Graph, node: &Node) -> Estimate {
    if let Some(region) = Region::for_estimate(g, node) {
        return region.estimate(g);
    }
    let inputs: SmallVec<[Rc<Estimate>; 2]> = node.inputs().map(|input| g.estimate(input)).collect();
    let columns = g.columns(node.class());
    match (node.operator(), &inputs[..]) {
        (Operator::Scan(scan), _) => of_scan(g, scan),
        (Operator::Values(values), _) => with_rows(g, values.rows.len() as f64, columns),
        (Operator::Filter(filter), [input]) => input.filtered(&filter.predicate),
        (Operator::Project(project), [input]) => of_project(project, input),
        (Operator::Join(join), [left, right]) => matches::of_pair(g, join, left, right),
        (Operator::Apply(apply), [left, right]) => matches::of_apply(g, &apply.join, left, right),
        (Operator::Aggregate(aggregate), [input]) => of_aggregate(g, aggregate, input, node),
        (Operator::Window(window), [input]) => of_window(g, window, input),
        (Operator::Sort(sort), [input]) => of_sort(sort, input),
        (Operator::SetOp(set), inputs) => of_set_op(g, set, inputs),
        (Operator::With(_), [_, body]) => Estimate::clone(body),
        (Operator::Recursive(_), [base, step]) => with_rows(g, base.rows + RECURSIVE_ROUNDS * step.rows, columns),
        (Operator::CteRef(reader), _) => match g.producer(reader.cte).map(|producer| g.estimate(producer)) {
            Some(producer) => {
                let read = |&(column, source): &(ColumnId, ColumnId)| (column, value_of(&g.column(source), &producer));
                Estimate::new(producer.rows, reader.columns.iter().map(read))
            }
            None => unknown(g, columns),
        },
        (_, inputs) => {
            with_rows(g, inputs.iter().map(|input| input.rows).reduce(f64::max).unwrap_or(DEFAULT_ROWS), columns)
        }
    }
}

/// How often a recursive step is taken to run. No statistic tells.
const RECURSIVE_ROUNDS: f64 = 10.0;

pub(super) fn unknown(g: &Graph, columns: &ColumnSet) -> Estimate {
    with_rows(g, DEFAULT_ROWS, columns)
}

/// So many rows, of which nothing else is known.
fn with_rows(g: &Graph, rows: f64, columns: &ColumnSet) -> Estimate {
    Estimate::new(rows, columns.iter().map(|column| (column, ColumnEstimate::with_distinct(rows, g.ids().ty(column)))))
}

fn value_of(expr: &Expr, input: &Estimate) -> ColumnEstimate {
    let estimate = ColumnEstimate::of_expr(expr, &|column| input.column(column));
    estimate.unwrap_or_else(|| ColumnEstimate::with_distinct(1.0, expr.ty()))
}

fn of_scan(g: &Graph, scan: &Scan) -> Estimate {
    let (table, estimator) = (&scan.source.table, &g.query().estimator);
    let stats = estimator.statistics.table(table);
    let rows = stats.and_then(|stats| stats.rows).filter(|rows| *rows >= 0.0).unwrap_or(DEFAULT_ROWS).clamp(1.0, 1e30);
    let column = |(position, id): (usize, ColumnId)| {
        let (column, is_key) = (&table.columns[position], table.keys.iter().any(|key| key[..] == [position]));
        let mut estimate =
            ColumnEstimate::of_table(column, is_key, rows, stats.and_then(|stats| stats.column(&column.name)));
        estimate.origin.table = Some(scan.source.id);
        (id, estimate)
    };
    Estimate {
        relations: estimator.observed.relation(scan.source.id),
        ..Estimate::new(rows, scan.positions().map(column))
    }
}

fn of_project(project: &Project, input: &Estimate) -> Estimate {
    let kept = input.columns.iter().filter(|(column, _)| project.kept().contains(*column)).cloned();
    let computed = project.computed().iter().map(|Definition { column, expr }| (*column, value_of(expr, input)));
    Estimate { relations: input.relations, ..Estimate::new(input.rows, kept.chain(computed)) }
}

fn of_aggregate(g: &Graph, aggregate: &Aggregate, input: &Estimate, node: &Node) -> Estimate {
    let mut keys: Vec<_> = aggregate.keys.iter().map(|key| (key.column, value_of(&key.expr, input))).collect();
    let groups = |set: &ColumnSet| {
        let sources =
            aggregate.keys.iter().filter(|key| set.contains(key.column)).filter_map(|key| key.expr.as_column());
        if g.facts(node.input(0)).is_unique_on(&sources.collect()) {
            return input.rows;
        }
        groups(keys.iter().filter(|(column, _)| set.contains(*column)).map(|(_, key)| key), input.rows)
    };
    let rows = match &aggregate.sets {
        Some(grouping) => grouping.sets.iter().map(groups).sum(),
        None => groups(&aggregate.key_columns()),
    };
    let result = |call: &AggregateCall| match (&call.function, call.args.first()) {
        (AggregateFunction::Min | AggregateFunction::Max, Some(arg)) => (call.column, value_of(arg, input)),
        _ => (call.column, ColumnEstimate::with_distinct(rows, g.ids().ty(call.column))),
    };
    let masks = with_rows(g, aggregate.keys.len() as f64, &aggregate.masks().iter().map(|mask| mask.column).collect());
    for (_, key) in &mut keys {
        key.origin.rows = key.origin.rows.min(rows).max(key.origin.distinct);
    }
    Estimate::new(rows, keys.into_iter().chain(aggregate.calls.iter().map(result)).chain(masks.columns))
}

/// The combinations of these keys among so many rows.
///
/// Keys that come from one table have no more combinations than it has rows.
pub(super) fn groups<'a>(keys: impl Iterator<Item = &'a ColumnEstimate>, rows: f64) -> f64 {
    let mut by_origin = SmallVec::<[(Option<InstanceId>, f64); 4]>::new();
    for key in keys {
        let values = key.distinct + f64::from(u8::from(key.nulls > 0.0));
        match by_origin.iter_mut().find(|(table, _)| table.is_some() && *table == key.origin.table) {
            Some((_, combinations)) => *combinations = (*combinations * values).min(key.origin.rows).max(*combinations),
            None => by_origin.push((key.origin.table, values)),
        }
    }
    let possible = by_origin.iter().map(|(_, combinations)| combinations).product::<f64>().min(1e100);
    // A lone key's count is already that of the values present; combinations are drawn at random.
    let expected = if by_origin.len() > 1 { -possible * libm::expm1(-rows / possible) } else { possible };
    by_origin.iter().map(|(_, combinations)| *combinations).fold(expected, f64::max).min(rows)
}

fn of_window(g: &Graph, window: &Window, input: &Estimate) -> Estimate {
    let mut added = with_rows(g, input.rows, &window.calls.iter().map(|call| call.column).collect());
    if let (Some(call), [(_, rank)]) = (window.ranking(), &mut added.columns[..]) {
        let mut last = input.rows / input.groups(&window.partition);
        if call.function == WindowFunction::DenseRank {
            last = last.min(input.groups(&window.order.iter().map(|key| key.column).collect()));
        }
        let last = last.max(1.0);
        let ranks = ColumnEstimate::with_distinct(last, g.ids().ty(call.column));
        *rank = ColumnEstimate { range: Some((1.0, last)), ..ranks };
    }
    let all = Estimate::new(input.rows, input.columns.iter().cloned().chain(added.columns));
    match window.limit_predicate(g.ids()) {
        Some(limit) => all.filtered(&limit),
        None => all,
    }
}

fn of_sort(sort: &Sort, input: &Estimate) -> Estimate {
    let rows = (input.rows - sort.offset as f64).max(0.0).min(sort.fetch.map_or(f64::MAX, |fetch| fetch as f64));
    Estimate { rows, columns: input.columns.clone(), relations: None }
}

fn of_set_op(g: &Graph, set: &SetOp, inputs: &[Rc<Estimate>]) -> Estimate {
    let all_rows: f64 = inputs.iter().map(|input| input.rows).sum();
    let column = |(position, &id): (usize, &ColumnId)| {
        let mut branches = set
            .branches
            .iter()
            .zip(inputs)
            .map(|(branch, input)| (value_of(&g.column(branch[position]), input), input.rows));
        let first = branches.next().unwrap_or_else(|| (ColumnEstimate::with_distinct(1.0, g.ids().ty(id)), 0.0));
        (id, if set.kind == SetKind::Union { branches.fold(first, united).0 } else { first.0 })
    };
    let columns: Vec<_> = set.columns.iter().enumerate().map(column).collect();
    let rows = match set.kind {
        SetKind::Union => all_rows,
        SetKind::Intersect => inputs.iter().map(|input| input.rows).fold(f64::MAX, f64::min),
        SetKind::Except => inputs.first().map_or(0.0, |first| first.rows),
    };
    let rows = if set.all { rows } else { groups(columns.iter().map(|(_, column)| column), rows) };
    Estimate::new(if set.kind == SetKind::Union { rows } else { rows / 2.0 }, columns)
}

/// The column of a union of two branches, each given with its rows. Branches mostly draw on the same values.
fn united((a, a_rows): (ColumnEstimate, f64), (b, b_rows): (ColumnEstimate, f64)) -> (ColumnEstimate, f64) {
    let rows = a_rows + b_rows;
    let mean = |x: f64, y: f64| (x * a_rows + y * b_rows) / rows.max(1.0);
    let domain = if a.domain.min(b.domain) <= 1.0 { a.domain + b.domain } else { a.domain.max(b.domain) };
    let column = ColumnEstimate {
        distinct: (a.distinct + b.distinct).min(domain),
        domain,
        nulls: mean(a.nulls, b.nulls),
        width: mean(a.width, b.width),
        range: a.range.zip(b.range).map(|(a, b)| (a.0.min(b.0), a.1.max(b.1))),
        origin: Origin {
            distinct: a.origin.distinct.max(b.origin.distinct),
            rows: a.origin.rows + b.origin.rows,
            ..a.origin
        },
        histogram: None,
        is_guess: a.is_guess && b.is_guess,
    };
    (column, rows)
}
