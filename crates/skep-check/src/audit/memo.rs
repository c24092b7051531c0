//! The record of an optimization, with what the audit asks of it again and again.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use recursive::recursive;
use skep::exploration::{Exploration, NodeId, NodeRecord, Origin};
use skep::{ColumnId, ColumnSet, Facts, Header, Operator, Value};

use super::volatile;
use crate::{Database, Interpreter, Row};

/// How many levels of a plan, and how many rows, a finding shows.
const SHOWN_DEPTH: usize = 6;
const SHOWN_ROWS: usize = 24;

pub(super) struct Memo<'a> {
    pub record: &'a Exploration,
    pub header: &'a Header,
    database: &'a Database,
    /// Each node's operator in a form that can be run.
    runnable: Vec<Cow<'a, Operator>>,
    /// The outer columns that each node reads, which may be more than its class depends on.
    outer: Vec<ColumnSet>,
}

impl<'a> Memo<'a> {
    pub fn new(record: &'a Exploration, header: &'a Header, database: &'a Database) -> Memo<'a> {
        let outer = |node: &NodeRecord| {
            let inputs = node.inputs.iter().map(|input| &record.classes[record.nodes[input.0].class].facts);
            node.operator.outer_columns(inputs.map(|facts| (facts.columns(), facts.outer_columns())))
        };
        let runnable = record.nodes.iter().map(|node| volatile::pinned(&node.operator)).collect();
        Memo { record, header, database, runnable, outer: record.nodes.iter().map(outer).collect() }
    }

    pub fn interpreter(&self) -> Interpreter<'a> {
        Interpreter::new(self.database, self.header)
    }

    pub fn node(&self, node: NodeId) -> &'a NodeRecord {
        &self.record.nodes[node.0]
    }

    pub fn runnable(&self, node: NodeId) -> &Operator {
        &self.runnable[node.0]
    }

    pub fn outer(&self, node: NodeId) -> &ColumnSet {
        &self.outer[node.0]
    }

    pub fn members(&self, class: usize) -> &'a [NodeId] {
        &self.record.classes[class].members
    }

    pub fn facts(&self, class: usize) -> &'a Facts {
        &self.record.classes[class].facts
    }

    /// The oldest member of a node's class. Those of its inputs are older still, so they make a finite plan.
    pub fn eldest(&self, node: NodeId) -> NodeId {
        self.members(self.node(node).class)[0]
    }

    /// The firing that added a node, and its rule.
    pub fn maker(&self, node: NodeId) -> Option<(usize, Arc<str>)> {
        let Origin::Firing(at) = self.node(node).origin else { return None };
        Some((at, self.record.firings[at].rule.clone()))
    }

    /// For each class, whether it is this one or some member of this one leads to it.
    pub fn beneath(&self, class: usize) -> Vec<bool> {
        let (mut seen, mut pending) = (vec![false; self.record.classes.len()], vec![class]);
        while let Some(class) = pending.pop() {
            if !std::mem::replace(&mut seen[class], true) {
                let members = self.members(class).iter().map(|member| self.node(*member));
                let inputs = members.flat_map(|member| member.inputs.iter().chain(&member.producer));
                pending.extend(inputs.map(|input| self.node(*input).class));
            }
        }
        seen
    }

    /// A node over the plans that give its inputs' fixed results.
    pub fn show_plan(&self, node: NodeId) -> String {
        let mut text = String::new();
        self.write_plan(&mut text, node, 1);
        text
    }

    #[recursive]
    fn write_plan(&self, text: &mut String, node: NodeId, depth: usize) {
        let NodeRecord { operator, inputs, .. } = self.node(node);
        let elided = if depth == SHOWN_DEPTH && !inputs.is_empty() { " .." } else { "" };
        let _ = writeln!(text, "{}{}{elided}", "  ".repeat(depth), operator.display(&self.header.ids));
        if depth < SHOWN_DEPTH {
            inputs.iter().for_each(|input| self.write_plan(text, self.eldest(*input), depth + 1));
        }
    }

    pub fn show_rows(&self, rows: &[Row]) -> String {
        let shown = rows.iter().take(SHOWN_ROWS).map(|row| format!("    {}\n", self.show_row(row)));
        format!("  gives {} row{}\n{}", rows.len(), if rows.len() == 1 { "" } else { "s" }, shown.collect::<String>())
    }

    pub fn show_row(&self, row: &Row) -> String {
        let cell = |(column, value): (&ColumnId, &Value)| match value {
            Value::Text(text) => format!("{} = '{text}'", self.name(*column)),
            value => format!("{} = {value}", self.name(*column)),
        };
        format!("({})", row.iter().map(cell).collect::<Vec<_>>().join(", "))
    }

    pub fn name(&self, column: ColumnId) -> String {
        format!("{}#{}", self.header.ids.name(column), column.index())
    }
}
