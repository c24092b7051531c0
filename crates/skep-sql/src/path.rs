//! Qualified names, and the tables and views that they stand for.

use std::fmt;
use std::sync::Arc;

use skep_plan::{Catalog, Table, View};
use sqlparser::ast::ObjectName;
use sqlparser::tokenizer::Span;

use crate::error::{Fault, Outcome};
use crate::parse::name_place;

/// The name of a table or view, as written.
#[derive(Clone, Debug)]
pub(crate) struct Path {
    pub schema: Vec<Arc<str>>,
    pub name: Arc<str>,
    pub at: Span,
}

/// What a catalog holds under a name.
#[derive(Clone, Copy)]
pub(crate) enum Entry<'a> {
    Table(&'a Arc<Table>),
    View(&'a Arc<View>),
}

impl Path {
    pub fn of(name: &ObjectName) -> Outcome<Path> {
        let at = name_place(name);
        let parts = name.0.iter().map(|part| part.as_ident().map(|part| part.value.as_str().into()));
        let mut schema: Vec<Arc<str>> = parts.collect::<Option<_>>().unwrap_or_default();
        let name = schema.pop().ok_or_else(|| Fault::unsupported("a computed name", at))?;
        Ok(Path { schema, name, at })
    }

    /// The entry that was declared under this very name.
    pub fn declared<'a>(&self, catalog: &'a Catalog) -> Option<Entry<'a>> {
        let is_same = |entry: &Entry| same_names(own_schema(entry.schema()), own_schema(&self.schema));
        self.namesakes(catalog).find(is_same)
    }

    /// The entry that the name stands for: the one declared under it, or else the only one that it abbreviates.
    pub fn find<'a>(&self, catalog: &'a Catalog) -> Outcome<Option<Entry<'a>>> {
        if let Some(entry) = self.declared(catalog) {
            return Ok(Some(entry));
        }
        let found: Vec<Entry> =
            self.namesakes(catalog).filter(|entry| abbreviates(&self.schema, entry.schema())).collect();
        if found.len() > 1 {
            let choices = found.iter().map(|entry| format!("{}.{}", entry.schema().join("."), self.name));
            return Err(Fault::ambiguous("table", &self.to_string(), choices, self.at));
        }
        Ok(found.first().copied())
    }

    /// Says that the name stands for nothing in the catalog, or among `others`.
    pub fn unknown<'a>(&self, catalog: &'a Catalog, others: impl Iterator<Item = &'a str>) -> Fault {
        let entries = catalog.tables().map(Entry::Table).chain(catalog.views().map(Entry::View));
        let spelled = |entry: Entry| match (&self.schema[..], entry.schema()) {
            ([], _) | (_, []) => entry.name().to_string(),
            (_, schema) => format!("{}.{}", schema.join("."), entry.name()),
        };
        Fault::unknown("table", &self.to_string(), others.map(str::to_owned).chain(entries.map(spelled)), self.at)
    }

    fn namesakes<'a>(&self, catalog: &'a Catalog) -> impl Iterator<Item = Entry<'a>> + use<'a> {
        let tables = catalog.tables_named(&self.name).iter().map(Entry::Table);
        tables.chain(catalog.views_named(&self.name).iter().map(Entry::View))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.schema.iter().try_for_each(|part| write!(f, "{part}."))?;
        f.write_str(&self.name)
    }
}

impl<'a> Entry<'a> {
    pub fn schema(self) -> &'a [Arc<str>] {
        match self {
            Entry::Table(table) => &table.schema,
            Entry::View(view) => &view.schema,
        }
    }

    pub fn name(self) -> &'a Arc<str> {
        match self {
            Entry::Table(table) => &table.name,
            Entry::View(view) => &view.name,
        }
    }
}

/// Whether the `written` qualifiers are the last of the `declared` ones.
pub(crate) fn abbreviates(written: &[impl AsRef<str>], declared: &[Arc<str>]) -> bool {
    let skipped = declared.len().checked_sub(written.len());
    skipped.is_some_and(|skipped| same_names(written, &declared[skipped..]))
        || declared.is_empty() && own_schema(written).is_empty()
}

/// The qualifiers, unless they only name the schema in which some engine puts an unqualified table.
fn own_schema<T: AsRef<str>>(schema: &[T]) -> &[T] {
    match schema {
        [only] if ["main", "public", "default"].iter().any(|name| only.as_ref().eq_ignore_ascii_case(name)) => &[],
        _ => schema,
    }
}

fn same_names(a: &[impl AsRef<str>], b: &[Arc<str>]) -> bool {
    a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a.as_ref().eq_ignore_ascii_case(b))
}
