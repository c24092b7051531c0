//! The tables of a session, as its statements create, fill, rename and drop them.

use std::sync::Arc;

use skep_plan::{Catalog, ColumnStatistics, Statistics, Table, TableColumn, TableStatistics};

use super::words::Words;
use crate::ddl::hive::{Command, Definition};
use crate::ddl::{CatalogReader, Editor, Keys};
use crate::error::Outcome;
use crate::path::{Entry, Path};
use crate::script::Statement;

/// The schema that holds temporary tables and views. No name in a script is qualified so.
const TEMPORARY: &str = "temporary tables";

pub(super) struct Tables {
    pub editor: Editor,
    pub statistics: Statistics,
    /// Whether `USE` has named a variable, so that an unqualified name means another table in another run.
    pub is_database_open: bool,
}

/// The table that takes a query's rows.
#[derive(Debug)]
pub(super) struct Target {
    table: Arc<Table>,
    /// The column that each of the query's fills.
    columns: Vec<Arc<str>>,
    /// The partition columns that the statement gives one value.
    fixed: Vec<Arc<str>>,
    keeps_rows: bool,
}

impl Tables {
    pub fn new(catalog: Catalog, statistics: Statistics, reader: CatalogReader) -> Tables {
        Tables { editor: Editor::new(catalog, reader), statistics, is_database_open: false }
    }

    /// What a name means now. A table that the catalog leaves unqualified is taken to be in the current database.
    pub fn resolve(&self, path: &Path) -> Option<Entry<'_>> {
        let Editor { catalog, schema: current, .. } = &self.editor;
        let within = |schema: &[Arc<str>]| Path { schema: schema.to_vec(), ..path.clone() };
        let qualified = self.editor.qualified(path.clone());
        let is_current = qualified.schema.join(".").eq_ignore_ascii_case(&current.join("."));
        let temporary = path.schema.is_empty().then(|| within(&[TEMPORARY.into()]).declared(catalog));
        let lasting = || qualified.find(catalog).ok().flatten();
        temporary.flatten().or_else(lasting).or_else(|| within(&[]).declared(catalog).filter(|_| is_current))
    }

    fn table(&self, path: &Path) -> Option<Arc<Table>> {
        if let Entry::Table(table) = self.resolve(path)? { Some(table.clone()) } else { None }
    }

    /// Follows a `USE`, and says whether it could.
    pub fn enter(&mut self, statement: &Statement, has_variable: bool) -> bool {
        self.is_database_open = has_variable;
        matches!(Command::read(statement, Keys::Declared), Ok(Some(Command::Use(_))))
            && self.editor.execute(statement).is_ok()
    }

    /// Creates a table, or a view as the table of its rows.
    pub fn create(&mut self, definition: &Definition, produced: Option<Vec<TableColumn>>) -> Outcome<Option<Target>> {
        let mut path = self.editor.qualified(definition.path.clone());
        if definition.is_temporary {
            path.schema = vec![TEMPORARY.into()];
        }
        let is_alike = |entry: &Entry| is_temporary(entry.schema()) == definition.is_temporary;
        if definition.if_not_exists && self.resolve(&definition.path).filter(is_alike).is_some() {
            return Ok(None);
        }
        // The catalog may describe what an earlier run has left.
        self.editor.remove_declared(&path)?;
        let names = produced.iter().flatten().map(|column| column.name.clone()).collect();
        self.editor.define(definition, path.clone(), produced)?;
        let Some(Entry::Table(table)) = path.declared(&self.editor.catalog) else { return Ok(None) };
        Ok(Some(Target { table: table.clone(), columns: names, fixed: Vec::new(), keeps_rows: false }))
    }

    /// Follows an ALTER. If it cannot, the table is forgotten.
    pub fn alter(&mut self, statement: &Statement, words: &Words) -> Outcome<()> {
        let Some(entry) = words.subject().and_then(|path| self.resolve(&path)) else {
            self.forget(words);
            return Ok(());
        };
        let figures = if let Entry::Table(table) = entry { self.statistics.table(table).cloned() } else { None };
        let home = entry.schema().to_vec();
        let current = std::mem::replace(&mut self.editor.schema, home);
        let altered = self.editor.execute(statement);
        let renaming = words.positions().find(|at| words.get(*at) == "to" && words.before(*at) == "rename");
        let renamed = renaming.and_then(|at| self.table(&words.name(at + 1)?));
        self.editor.schema = current;
        if let Some((table, figures)) = renamed.zip(figures) {
            self.statistics.set_table(&full_name(&table), TableStatistics::clone(&figures));
        }
        altered.map(|_| ()).inspect_err(|_| self.forget(words))
    }

    pub fn drop(&mut self, words: &Words) {
        let Some(path) = words.subject() else { return };
        let Some(entry) = self.resolve(&path) else { return };
        let path = Path { schema: entry.schema().to_vec(), ..path };
        if self.editor.remove_declared(&path).is_err() {
            self.forget(words);
        }
    }

    /// Forgets every table and view that has the name of the one that a statement is about.
    pub fn forget(&mut self, words: &Words) {
        let Some(Path { name, .. }) = words.subject() else { return };
        let catalog = &mut self.editor.catalog;
        let tables = catalog.tables_named(&name).iter().map(|table| table.schema.clone());
        let schemas: Vec<_> = tables.chain(catalog.views_named(&name).iter().map(|view| view.schema.clone())).collect();
        schemas.iter().for_each(|schema| catalog.remove(schema, &name));
    }

    /// The target of the INSERT at a position, if it is a known table.
    pub fn insertion(&self, words: &Words, insert: usize) -> Option<Target> {
        let table = self.table(&words.name_after(insert + 1)?)?;
        let head = (insert..).take_while(|at| !["select", "with", "from", ""].contains(&words.get(*at)));
        let named = head.filter(|at| words.enclosing(*at).is_some() && ["(", ","].contains(&words.before(*at)));
        let (mut fixed, mut listed) = (Vec::new(), Vec::new());
        for at in named {
            let Some(position) = table.position(words.get(at).trim_matches('`')) else { continue };
            let name = table.columns[position].name.clone();
            if words.get(at + 1) == "=" {
                fixed.push(name);
            } else if words.enclosing(at).is_some_and(|open| words.before(open) != "partition") {
                listed.push(name);
            }
        }
        let all = table.columns.iter().map(|column| column.name.clone()).filter(|name| !fixed.contains(name));
        let columns = if listed.is_empty() { all.collect() } else { listed };
        let keeps_rows = words.get(insert + 1) == "into" || !table.layout.partitioned_by.is_empty();
        Some(Target { table, columns, fixed, keeps_rows })
    }

    /// Gives a table the figures of the rows that are written to it, or adds those rows to the ones that it keeps.
    pub fn record(&mut self, target: &Target, columns: &[ColumnStatistics], rows: f64) {
        let kept = self.statistics.table(&target.table).filter(|old| target.keeps_rows && old.rows.is_some());
        let mut figures = kept.map_or_else(TableStatistics::default, |old| TableStatistics::clone(old));
        if figures.rows.is_none() {
            let mut constant = ColumnStatistics::default();
            constant.distinct = Some(1.0);
            target.fixed.iter().for_each(|name| figures.set_column(name, constant.clone()));
            target.columns.iter().zip(columns).for_each(|(name, column)| figures.set_column(name, column.clone()));
        }
        figures.rows = Some(figures.rows.unwrap_or(0.0) + rows);
        self.statistics.set_table(&full_name(&target.table), figures);
    }
}

pub(super) fn is_temporary(schema: &[Arc<str>]) -> bool {
    matches!(schema, [only] if **only == *TEMPORARY)
}

pub(super) fn full_name(table: &Table) -> String {
    table.path().cloned().collect::<Vec<_>>().join(".")
}
