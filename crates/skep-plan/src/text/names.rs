//! What a printed plan calls its columns and table instances.

use std::collections::BTreeMap;

use crate::{ColumnId, ColumnSet, Ids, InstanceId, Operator};

/// Names that tell a plan's columns, and its table instances, apart.
pub(super) struct Names<'a> {
    ids: &'a Ids,
    columns: BTreeMap<ColumnId, String>,
    aliases: BTreeMap<InstanceId, String>,
    producers: BTreeMap<InstanceId, String>,
}

impl<'a> Names<'a> {
    /// Each column goes by its name and id, which needs no view of the whole plan.
    pub fn numbered(ids: &'a Ids) -> Names<'a> {
        Names { ids, columns: BTreeMap::new(), aliases: BTreeMap::new(), producers: BTreeMap::new() }
    }

    /// A column goes by its bare name if no other in these operators has it, else by its table's alias too. Those that
    /// are still alike are counted off.
    pub fn shortest(ids: &'a Ids, operators: impl Iterator<Item = &'a Operator>) -> Names<'a> {
        let (mut defined, mut aliases, mut sources) = (ColumnSet::new(), BTreeMap::new(), BTreeMap::new());
        let mut producers = BTreeMap::new();
        for operator in operators {
            defined |= &operator.defined_columns();
            match operator {
                Operator::Scan(scan) => {
                    aliases.insert(scan.source.id, quoted(&scan.source.alias));
                    sources.extend(scan.source.columns.iter().map(|column| (*column, scan.source.id)));
                }
                Operator::CteRef(reader) => {
                    aliases.insert(reader.instance, quoted(&reader.alias));
                    sources.extend(reader.columns.iter().map(|(column, _)| (*column, reader.instance)));
                }
                Operator::With(with) => drop(producers.insert(with.cte, quoted(&with.name))),
                Operator::Recursive(recursive) => drop(producers.insert(recursive.cte, quoted(&recursive.name))),
                _ => {}
            }
        }
        count_off(&mut aliases);
        count_off(&mut producers);

        let known = defined.iter().filter(|column| ids.contains(*column));
        let mut columns: BTreeMap<_, _> = known.map(|column| (column, quoted(ids.name(column)))).collect();
        for column in namesakes(&columns).into_iter().flatten() {
            if let Some(source) = sources.get(&column) {
                columns.insert(column, format!("{}.{}", aliases[source], columns[&column]));
            }
        }
        count_off(&mut columns);
        Names { ids, columns, aliases, producers }
    }

    pub fn column(&self, column: ColumnId) -> String {
        self.columns.get(&column).cloned().unwrap_or_else(|| numbered(self.ids, column))
    }

    /// The column as its own table lists it, where the alias goes without saying.
    pub fn own_column(&self, column: ColumnId) -> String {
        if self.columns.contains_key(&column) { quoted(self.ids.name(column)) } else { numbered(self.ids, column) }
    }

    pub fn producer(&self, cte: InstanceId) -> Option<&String> {
        self.producers.get(&cte)
    }

    pub fn alias(&self, instance: InstanceId, written: &str) -> String {
        self.aliases.get(&instance).cloned().unwrap_or_else(|| quoted(written))
    }
}

/// A column's name with the number of its id.
pub(crate) fn numbered(ids: &Ids, column: ColumnId) -> String {
    let name = if ids.contains(column) { quoted(ids.name(column)) } else { String::new() };
    format!("{name}#{}", column.index())
}

/// A name, in quotes if it could be taken for an expression.
pub(super) fn quoted(name: &str) -> String {
    let is_word =
        name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word { name.to_owned() } else { format!("\"{}\"", name.replace('"', "\"\"")) }
}

/// The groups of two or more keys that share a name.
fn namesakes<K: Copy>(names: &BTreeMap<K, String>) -> Vec<Vec<K>> {
    let mut groups: BTreeMap<&str, Vec<K>> = BTreeMap::new();
    for (key, name) in names {
        groups.entry(name).or_default().push(*key);
    }
    groups.into_values().filter(|group| group.len() > 1).collect()
}

fn count_off<K: Copy + Ord>(names: &mut BTreeMap<K, String>) {
    for group in namesakes(names) {
        for (key, number) in group.into_iter().zip(1..) {
            names.insert(key, format!("{}#{number}", names[&key]));
        }
    }
}
