//! The lines of the layout, each with the columns of its rows.

use std::sync::Arc;

use recursive::recursive;

use super::commas;
use crate::ColumnId;

pub(super) struct Node {
    label: Label,
    pub fields: Vec<Field>,
    inputs: Vec<Node>,
}

enum Label {
    /// A projection, with the expression of each field.
    Project(Vec<String>),
    Other(String),
}

/// One position in a row.
#[derive(Clone)]
pub(super) struct Field {
    /// `None` if nothing above may read it.
    pub id: Option<ColumnId>,
    pub name: Arc<str>,
}

impl Field {
    pub fn position(fields: &[Field], column: ColumnId) -> Option<usize> {
        fields.iter().position(|field| field.id == Some(column))
    }
}

impl Node {
    pub fn new(label: String, fields: Vec<Field>, inputs: impl IntoIterator<Item = Node>) -> Node {
        Node { label: Label::Other(label), fields, inputs: inputs.into_iter().collect() }
    }

    /// An operator over this one that returns the same columns.
    pub fn under(self, label: String) -> Node {
        Node::new(label, self.fields.clone(), [self])
    }

    /// Some of its columns, in any order and under any names. A projection is changed in place.
    pub fn select(self, fields: Vec<Field>) -> Node {
        let Label::Project(exprs) = &self.label else { return self.extend(fields, Vec::new()) };
        let columns = self.find(fields).map(|(field, at)| (field, exprs[at].clone())).collect();
        Node::project(columns, self.inputs)
    }

    /// A projection of the `kept` columns, and then of some expressions.
    pub fn extend(self, kept: Vec<Field>, computed: Vec<(Field, String)>) -> Node {
        let columns = self.find(kept).map(|(field, at)| (field, format!("${at}"))).chain(computed).collect();
        Node::project(columns, vec![self])
    }

    fn project(mut columns: Vec<(Field, String)>, inputs: Vec<Node>) -> Node {
        // Hive's rows have at least one column.
        if columns.is_empty() {
            columns.push((Field { id: None, name: "DUMMY".into() }, "0".to_owned()));
        }
        let (fields, exprs) = columns.into_iter().unzip();
        Node { label: Label::Project(exprs), fields, inputs }
    }

    fn find(&self, wanted: Vec<Field>) -> impl Iterator<Item = (Field, usize)> {
        wanted.into_iter().filter_map(|field| Field::position(&self.fields, field.id?).map(|at| (field, at)))
    }

    #[recursive]
    pub fn write(self, text: &mut String, depth: usize) {
        let label = match self.label {
            Label::Project(exprs) => {
                let items = self.fields.iter().zip(exprs).map(|(field, expr)| format!("{}=[{expr}]", field.name));
                format!("HiveProject({})", commas(items))
            }
            Label::Other(label) => label,
        };
        *text += &format!("\n{}{}", "  ".repeat(depth), label.replace('\n', "\\n"));
        self.inputs.into_iter().for_each(|input| input.write(text, depth + 1));
    }
}
