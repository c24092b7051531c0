//! One-line descriptions of what is in the graph.

use skep_plan::{ColumnId, ColumnSet, Method, SortKey};

use crate::egraph::{Class, Graph, Node};

fn listed(items: impl Iterator<Item = String>) -> String {
    items.collect::<Vec<_>>().join(", ")
}

fn names(graph: &Graph, columns: &ColumnSet) -> String {
    listed(columns.iter().map(|column| graph.ids().name(column).to_string()))
}

pub(super) fn node(graph: &Graph, node: &Node) -> String {
    let inputs = listed(node.inputs().map(|input| graph.canonical(input).to_string()));
    let operator = node.operator().display(graph.ids());
    if inputs.is_empty() { operator.to_string() } else { format!("{operator} <- {inputs}") }
}

pub(super) fn order(graph: &Graph, keys: &[SortKey]) -> String {
    let key = |key: &SortKey| format!("{}{}", graph.ids().name(key.column), if key.descending { " desc" } else { "" });
    format!("[{}]", listed(keys.iter().map(key)))
}

/// The variant's name, without its keys.
pub(super) fn method(method: &Method) -> String {
    format!("{method:?}").chars().take_while(char::is_ascii_alphabetic).collect()
}

pub(super) fn facts(graph: &Graph, class: Class) -> String {
    let facts = graph.facts(class);
    let name = |column: ColumnId| graph.ids().name(column).to_string();
    let sets = |sets: &mut dyn Iterator<Item = &ColumnSet>| listed(sets.map(|set| format!("({})", names(graph, set))));
    let constants =
        facts.constants().iter().map(|(column, value)| format!("{} is {}", name(*column), value.display(&name)));
    let dependencies =
        facts.dependencies().iter().map(|it| format!("({}) -> ({})", names(graph, &it.on), names(graph, &it.columns)));
    let parts = [
        ("columns", names(graph, facts.columns())),
        ("outer", names(graph, facts.outer_columns())),
        ("not null", names(graph, facts.not_null())),
        ("constants", listed(constants)),
        ("equal", sets(&mut facts.equal_columns().iter())),
        ("keys", sets(&mut facts.keys().iter().map(|key| &key.columns))),
        ("dependencies", listed(dependencies)),
        ("implied", listed(facts.predicates().iter().map(|predicate| predicate.display(&name).to_string()))),
        ("max rows", listed(facts.max_rows().iter().map(u64::to_string))),
    ];
    let known = parts.iter().filter(|(_, text)| !text.is_empty()).map(|(label, text)| format!("{label}: {text}"));
    known.collect::<Vec<_>>().join("; ")
}
