//! The catalog in which one statement is bound.
//!
//! Each table is entered under the name by which the statement calls it, so that it is printed under that name too.
//! What the name means is then the engine's to say, after any `USE` and for any value of a variable.

use std::sync::Arc;

use skep_plan::{Catalog, Operator, Plan, Statistics, Table, TableStatistics, View};

use super::mask::Masked;
use super::tables::{Tables, full_name, is_temporary};
use super::words::Words;
use crate::path::{Entry, Path};

pub(super) struct Scope {
    pub catalog: Catalog,
    pub statistics: Statistics,
    /// The names of the tables that the statement may read, in lower case, unless it may read any through a view.
    readable: Option<Vec<String>>,
}

/// A name in a statement, and what it means.
struct Mention<'a> {
    written: Path,
    entry: Entry<'a>,
    /// Whether it may mean another table in another run, which need not have the same constraints.
    is_open: bool,
}

impl Tables {
    pub fn scope(&self, words: &Words, masked: &Masked) -> Result<Scope, String> {
        let starts = words.positions().filter(|at| ["from", "join", ",", "(", "table"].contains(&words.before(*at)));
        let mentions: Vec<Mention> = starts.filter_map(|at| self.mention(words.name(at)?, masked)).collect();
        let has_view = mentions.iter().any(|mention| matches!(mention.entry, Entry::View(_)));
        let readable = (!has_view).then(|| mentions.iter().map(|mention| mention.written.to_string()).collect());
        let mut scope = Scope { catalog: self.editor.catalog.clone(), statistics: self.statistics.clone(), readable };
        if mentions.iter().all(|mention| !mention.is_open && mention.is_declared_name()) {
            return Ok(scope);
        }
        for mention in &mentions {
            if has_view && self.editor.catalog.tables_named(&mention.written.name).len() > 1 {
                return Err(format!("`{}` may be another table within a view", mention.written));
            }
            scope.enter(mention, &mentions, &self.statistics);
        }
        let is_displaced =
            |it: &&Mention| it.written.declared(&scope.catalog).is_none_or(|entry| entry.schema() != it.written.schema);
        match mentions.iter().find(is_displaced) {
            Some(mention) => Err(format!("`{}` is named both with and without its database", mention.written.name)),
            None => Ok(scope),
        }
    }

    fn mention(&self, written: Path, masked: &Masked) -> Option<Mention<'_>> {
        let real = |part: &Arc<str>| masked.name(part).map_or_else(|| part.clone(), Arc::from);
        let meant = Path { schema: written.schema.iter().map(real).collect(), name: real(&written.name), ..written };
        let entry = self.resolve(&meant)?;
        let is_relative = written.schema.is_empty() && !is_temporary(entry.schema());
        let is_open = masked.shows_in(&written.to_string()) || self.is_database_open && is_relative;
        Some(Mention { written, entry, is_open })
    }
}

impl Mention<'_> {
    fn is_declared_name(&self) -> bool {
        let declared = Path { schema: self.entry.schema().to_vec(), name: self.entry.name().clone(), ..self.written };
        declared.to_string().eq_ignore_ascii_case(&self.written.to_string())
    }
}

impl Scope {
    fn enter(&mut self, mention: &Mention, all: &[Mention], statistics: &Statistics) {
        let Path { schema, name, .. } = mention.written.clone();
        if let Some(other) = mention.written.declared(&self.catalog).map(|entry| entry.schema().to_vec()) {
            self.catalog.remove(&other, &name);
        }
        match mention.entry {
            Entry::View(view) => {
                let mut view = View::clone(view);
                (view.schema, view.name) = (schema, name);
                self.catalog.add_view(view);
            }
            Entry::Table(declared) => {
                let mut table = Table::clone(declared);
                (table.schema, table.name) = (schema, name);
                restate_constraints(&mut table, mention, all);
                let figures = statistics.table(declared).map(|it| TableStatistics::clone(it));
                self.statistics.set_table(&full_name(&table), figures.unwrap_or_default());
                self.catalog.add_table(table);
            }
        }
    }

    /// Refuses a plan in which a name was taken to abbreviate that of a table in another database.
    pub fn check(&self, plan: &Plan) -> Result<(), String> {
        let Some(readable) = &self.readable else { return Ok(()) };
        plan.root().descendants().try_for_each(|relation| match relation.operator() {
            Operator::Scan(scan) if !readable.contains(&full_name(&scan.source.table).to_ascii_lowercase()) => {
                Err(format!("unknown table `{}` in the current database", scan.source.table.name))
            }
            _ => Ok(()),
        })
    }
}

/// Keeps the constraints that hold in every run, and has foreign keys use the statement's names.
fn restate_constraints(table: &mut Table, mention: &Mention, all: &[Mention]) {
    if mention.is_open {
        (table.keys, table.primary_key, table.foreign_keys) = (Vec::new(), None, Vec::new());
        table.columns.iter_mut().for_each(|column| column.not_null = false);
    }
    table.foreign_keys.retain_mut(|key| {
        let is_parent = |it: &&Mention| matches!(it.entry, Entry::Table(table) if table.path().eq(&key.parent));
        let parent = all.iter().filter(|it| !it.is_open).find(is_parent).map(|it| &it.written);
        parent.map(|path| key.parent = path.schema.iter().chain([&path.name]).cloned().collect()).is_some()
    });
}
