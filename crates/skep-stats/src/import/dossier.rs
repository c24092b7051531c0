//! All the findings, by table.

use std::collections::{BTreeMap, BTreeSet};

use super::finding::{Column, Definition, Fact, Finding, Partition, Size};
use super::name::Name;

#[derive(Debug)]
pub(super) struct Dossiers(BTreeMap<Name, Dossier>);

/// What is known of one table.
#[derive(Debug, Default)]
pub(super) struct Dossier {
    pub definition: Option<Definition>,
    pub statement: Option<String>,
    pub whole: Part,
    pub partitions: BTreeMap<Partition, Part>,
    /// For each partition column that was counted, the rows of each value.
    pub frequencies: BTreeMap<String, BTreeMap<String, f64>>,
}

/// The figures of a table, or of one partition.
#[derive(Debug, Default)]
pub(super) struct Part {
    pub size: Size,
    pub columns: BTreeMap<String, Column>,
}

impl Dossiers {
    pub fn gather(findings: Vec<Finding>, warnings: &mut Vec<String>) -> Dossiers {
        let mut databases: BTreeMap<String, BTreeSet<String>> = BTreeMap::new();
        for Finding { table, .. } in &findings {
            databases.entry(table.table.clone()).or_default().extend(table.database.clone());
        }
        let mut tables: BTreeMap<Name, Dossier> = BTreeMap::new();
        for finding in findings {
            // A bare name means the only table that has it, or else the default database's.
            let candidates = &databases[&finding.table.table];
            let database = if candidates.len() > 1 { Some("default") } else { candidates.first().map(|only| &**only) };
            tables.entry(finding.table.clone().within(database)).or_default().add(finding, warnings);
        }
        Dossiers(tables)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&Name, &Dossier)> {
        self.0.iter()
    }

    pub fn get(&self, name: &Name) -> Option<&Dossier> {
        self.0.get(name)
    }

    /// A table's name in the statistics. It is bare if it can be, so that it matches a catalog with or without databases.
    pub fn key(&self, name: &Name) -> String {
        let has_namesake = self.0.keys().any(|other| other.table == name.table && other != name);
        if has_namesake && name.qualifier().is_some() { name.to_string() } else { name.table.clone() }
    }
}

impl Dossier {
    fn add(&mut self, Finding { table, mut partition, fact, place }: Finding, warnings: &mut Vec<String>) {
        let is_whole = partition.is_empty();
        partition.sort();
        let part = if is_whole { &mut self.whole } else { self.partitions.entry(partition).or_default() };
        match fact {
            // A partition's description has no constraints, and may have the columns of an earlier day.
            Fact::Definition(_) if !is_whole && self.definition.is_some() => {}
            Fact::Definition(definition) => {
                if self.definition.as_ref().is_some_and(|earlier| earlier.columns != definition.columns) {
                    warnings.push(format!("{place}: `{table}` had other columns before; these replace them"));
                }
                self.definition = Some(definition);
            }
            Fact::Statement(statement) => self.statement = Some(statement),
            Fact::Size(size) => {
                if let Some((earlier, rows)) = part.size.rows.zip(size.rows).filter(|(earlier, rows)| earlier != rows) {
                    warnings.push(format!("{place}: `{table}` had {earlier} rows before; {rows} replaces that"));
                }
                let partitions = size.partitions.or(part.size.partitions);
                part.size = Size { partitions, ..if size.rows.is_some() { size } else { part.size } };
            }
            Fact::Column(column) => {
                let earlier = part.columns.remove(&column.name).unwrap_or_default();
                part.columns.insert(column.name.clone(), column.over(earlier));
            }
            Fact::Frequency { column, value, rows } => {
                self.frequencies.entry(column).or_default().insert(value, rows);
            }
        }
    }
}
