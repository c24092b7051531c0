//! What a person should know of a statement's plan: what has changed, and what is likely to be slow even so.

use std::sync::Arc;

use skep_plan::{Datum, Exchange, Method, Operator, PhysicalNode, PhysicalPlan, Plan, Statistics, TableInstance};

use super::figures::Origin;

/// The share of a table's rows from which one key keeps a worker busy long after the others are done.
const HOT: f64 = 0.1;

/// A likely cause of slowness that no rewrite removes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Concern {
    /// The line of the script that names the table, counted from 1.
    pub line: usize,
    /// What is wrong.
    pub message: String,
}

/// Each use of a partitioned table that reads all of it.
pub(super) fn unpruned(plan: &PhysicalPlan) -> impl Iterator<Item = (&TableInstance, String)> {
    plan.root.descendants().filter(|node| !matches!(node.method, Method::PrunedScan(_))).filter_map(|node| {
        let source = source(&node.operator)?;
        let table = &source.table;
        let names: Vec<_> =
            table.layout.partitioned_by.iter().map(|at| format!("`{}`", table.columns[*at].name)).collect();
        let message = format!("every partition of `{}` is read: nothing restricts {}", table.name, names.join(" or "));
        (!names.is_empty()).then_some((source, message))
    })
}

/// Each input of a join that is shuffled on one column, of which a value or NULL fills many rows.
pub(super) fn skewed<'a>(
    plan: &'a PhysicalPlan,
    statistics: &'a Statistics,
) -> impl Iterator<Item = (&'a TableInstance, String)> {
    let joins = plan.root.descendants().filter(|node| matches!(node.operator, Operator::Join(_)));
    joins.flat_map(|join| &join.inputs).filter_map(|input| shuffle_key(input, statistics)).flat_map(|key| {
        let nulls = key.figures.nulls.map(|count| ("NULL".to_owned(), count));
        let commonest = key.figures.common.counts().iter().max_by(|a, b| a.1.total_cmp(&b.1));
        let counts = nulls.into_iter().chain(commonest.map(|(value, count)| (spelled(value), *count)));
        counts.filter(move |(_, count)| (HOT..=1.0).contains(&(count / key.rows))).map(move |(value, count)| {
            let (table, column, percent) = (&key.source.table.name, key.name, 100.0 * count / key.rows);
            let message = format!("the join key `{table}.{column}` is {value} in {percent:.0}% of the rows");
            (key.source, message + ", which a shuffle sends to one worker")
        })
    })
}

fn shuffle_key<'a>(input: &'a PhysicalNode, statistics: &'a Statistics) -> Option<Origin<'a>> {
    let mut auxiliary = input.descendants().take_while(|node| node.is_auxiliary());
    let keys = auxiliary
        .find_map(|node| if let Method::Exchange(Exchange::Hash(keys)) = &node.method { Some(keys) } else { None })?;
    let [key] = &keys[..] else { return None };
    Origin::of(input, key.as_widened_column()?, statistics).filter(|origin| origin.keeps_frequencies)
}

fn spelled(value: &Datum) -> String {
    match value {
        Datum::Text(text) => format!("'{text}'"),
        Datum::Number(number) => number.to_string(),
    }
}

/// For each broadcast that the user has not asked for, the aliases of its tables.
pub(super) fn broadcasts(plan: &PhysicalPlan) -> Vec<String> {
    let sent = plan.root.descendants().filter(|node| node.method == Method::Exchange(Exchange::Broadcast));
    let is_hinted =
        |node: &PhysicalNode| node.descendants().filter_map(|it| source(&it.operator)).any(|it| it.hint.is_some());
    let named = sent.filter(|node| !is_hinted(node)).map(|node| aliases(node.descendants().map(|it| &it.operator)));
    named.filter(|names| !names.is_empty()).map(|names| names.join(" with ")).collect()
}

/// How the chosen plan differs from the written one, in a few phrases.
pub(super) fn changes(written: &Plan, best: &PhysicalPlan) -> Vec<String> {
    let before = aliases(written.root().descendants().map(|relation| relation.operator()));
    let after = aliases(best.root.descendants().map(|node| &node.operator));
    let (gone, kept): (Vec<_>, Vec<_>) = before.into_iter().partition(|alias| !after.contains(alias));
    let sent = broadcasts(best);
    let saving = 100.0 * (1.0 - best.root.cost.get() / best.report.written_cost.get());
    let phrases = [
        (saving >= 1.0).then(|| format!("estimated cost down {:.0}%", saving.floor())),
        (!gone.is_empty()).then(|| format!("no longer reads {}", gone.join(", "))),
        (kept != after).then(|| format!("reads in the order {}", after.join(", "))),
        (!sent.is_empty()).then(|| format!("broadcasts {}", sent.join(", "))),
    ];
    phrases.into_iter().flatten().collect()
}

fn aliases<'a>(operators: impl Iterator<Item = &'a Operator>) -> Vec<Arc<str>> {
    operators.filter_map(source).map(|source| source.alias.clone()).collect()
}

fn source(operator: &Operator) -> Option<&TableInstance> {
    if let Operator::Scan(scan) = operator { Some(&scan.source) } else { None }
}
