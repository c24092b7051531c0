//! What a piece of a query may read, and how large it may grow.

use std::cell::Cell;
use std::rc::Rc;

use super::Choices;
use super::schema::{Link, Table};
use super::types::Type;

/// Something that an expression may read.
#[derive(Clone)]
pub(super) struct Column {
    pub sql: Rc<str>,
    pub ty: Type,
    pub link: Option<Link>,
}

/// SQL with columns: a query, a table or a FROM clause.
#[derive(Clone)]
pub(super) struct Rows {
    pub sql: String,
    pub columns: Vec<Column>,
}

/// What all the scopes of one query share.
pub(super) struct Tally {
    names: Cell<usize>,
    /// How many more tables the query may read. The interpreter's time is exponential in their number.
    tables_left: Cell<usize>,
}

#[derive(Clone)]
pub(super) struct Scope<'a> {
    pub choices: &'a Choices,
    tally: &'a Tally,
    /// The tables, and then the CTEs and repeated queries.
    pub sources: Rc<[Rows]>,
    /// The tables alone.
    tables: Rc<[Rows]>,
    pub own: Rc<[Column]>,
    pub outer: Rc<[Column]>,
    /// How many more levels of query may nest.
    pub depth: usize,
}

impl Column {
    pub fn new(sql: String, ty: Type) -> Column {
        Column { sql: sql.into(), ty, link: None }
    }

    /// Whether it is a name, unlike a grouping expression or a call, which would mean something else in a subquery.
    fn is_named(&self) -> bool {
        self.sql.split_once('.').is_some_and(|(table, _)| table.starts_with('r') && !table.contains('('))
    }
}

impl Tally {
    pub fn new(tables: usize) -> Tally {
        Tally { names: Cell::new(0), tables_left: Cell::new(tables) }
    }
}

impl<'a> Scope<'a> {
    pub fn new(choices: &'a Choices, tally: &'a Tally, tables: &[Table], depth: usize) -> Scope<'a> {
        let source = |table: &Table| {
            let columns =
                table.columns.iter().map(|it| Column { sql: it.name.as_str().into(), ty: it.ty, link: it.link });
            Rows { sql: table.name.clone(), columns: columns.collect() }
        };
        let tables: Rc<[Rows]> = tables.iter().map(source).collect();
        Scope { choices, tally, sources: tables.clone(), tables, own: [].into(), outer: [].into(), depth }
    }

    /// The scope of a clause over these columns.
    pub fn over(&self, columns: &[Column]) -> Scope<'a> {
        Scope { own: columns.into(), ..self.clone() }
    }

    /// The scope of a query within this one, to which this one's columns are outer.
    pub fn inner(&self) -> Scope<'a> {
        let outer = self.own.iter().filter(|column| column.is_named()).chain(&*self.outer).cloned().collect();
        Scope { own: [].into(), outer, depth: self.depth.saturating_sub(1), ..self.clone() }
    }

    /// The scope without outer columns, and so without the CTEs and repeated queries, which may read them.
    pub fn uncorrelated(&self) -> Scope<'a> {
        Scope { sources: self.tables.clone(), outer: [].into(), ..self.clone() }
    }

    pub fn without_subqueries(&self) -> Scope<'a> {
        Scope { depth: 0, ..self.clone() }
    }

    pub fn with_source(&self, source: Rows) -> Scope<'a> {
        Scope { sources: self.sources.iter().cloned().chain([source]).collect(), ..self.clone() }
    }

    pub fn may_nest(&self) -> bool {
        self.depth > 0 && self.may_read_table()
    }

    pub fn may_read_table(&self) -> bool {
        self.tally.tables_left.get() > 0
    }

    pub fn count_table(&self) {
        self.tally.tables_left.update(|left| left.saturating_sub(1));
    }

    /// A name that the query has not used.
    pub fn name(&self, prefix: &str) -> String {
        format!("{prefix}{}", self.tally.names.replace(self.tally.names.get() + 1))
    }

    /// A column of this type, or else a constant.
    pub fn column(&self, ty: Type) -> Column {
        self.choices.part(|| {
            let is_outer = self.choices.chance(20);
            let [first, second] = if is_outer { [&self.outer, &self.own] } else { [&self.own, &self.outer] };
            let among = |columns: &[Column]| self.choices.any(columns.iter().filter(|it| it.ty == ty)).cloned();
            among(first).or_else(|| among(second)).unwrap_or_else(|| Column::new(ty.literal(self.choices), ty))
        })
    }

    /// A type, which is mostly that of some column.
    pub fn ty(&self) -> Type {
        let (own, other) = (self.choices.any(&*self.own), Type::any(self.choices));
        own.filter(|_| !self.choices.chance(10)).map_or(other, |column| column.ty)
    }
}

/// The columns' SQL, with commas between.
pub(super) fn list(columns: &[Column]) -> String {
    columns.iter().map(|column| &*column.sql).collect::<Vec<_>>().join(", ")
}
