//! DDL to catalogs.
//!
//! The optimizer trusts a catalog's constraints, so one that might not hold is left out. That can cost a better plan,
//! but never an answer.

mod alter;
mod constraint;
mod create;
mod drop;

use constraint::Reference;
use skep_plan::{Catalog, Table};
use sqlparser::ast;
use sqlparser::dialect::{Dialect, HiveDialect, PostgreSqlDialect, SparkSqlDialect};
use sqlparser::tokenizer::Span;

use crate::error::{Error, Fault, Outcome};
use crate::parse::{DuckDb, Syntax};
use crate::path::{Entry, Path};
use crate::script::{Statement, statements};

/// Reads a catalog from `CREATE`, `ALTER` and `DROP` statements for tables, views and indexes.
///
/// - NOT NULL, primary, unique and foreign keys are kept, unless they are NOT ENFORCED, NOT VALID or DEFERRABLE. So is
///   a unique index on bare columns of all rows.
/// - A type that skep has no model of, or text with a collation, becomes [`DataType::Opaque`](skep_plan::DataType).
/// - A view's query is bound, and any error in it reported, where the view is used.
/// - Statements that cannot change what a query means (`INSERT`, `COMMENT`, `GRANT`, `CREATE SCHEMA` and the like) are
///   passed over. Any other is refused.
pub fn catalog(ddl: &str) -> Result<Catalog, Error> {
    let mut catalog = Catalog::new();
    extend_catalog(&mut catalog, ddl)?;
    Ok(catalog)
}

/// Applies more DDL to a catalog, as [`catalog`] reads it. After an error the catalog is as it was.
pub fn extend_catalog(catalog: &mut Catalog, ddl: &str) -> Result<(), Error> {
    let mut editor = Editor { catalog: catalog.clone(), references: Vec::new() };
    let mut forward = Vec::new();
    for statement in statements(ddl).filter(|statement| !is_irrelevant(statement.text())) {
        let unresolved = parse(statement.text())
            .and_then(|syntax| syntax.read(|parsed| editor.apply(parsed, &statement)))
            .and_then(|()| editor.link_references())
            .map_err(|fault| statement.locate(fault))?;
        forward.extend(unresolved.into_iter().map(|reference| (statement, reference)));
    }
    // A foreign key may name a table that is created after it.
    for (statement, reference) in forward {
        editor.link(&reference).map_err(|fault| statement.locate(fault))?;
    }
    *catalog = editor.catalog;
    Ok(())
}

/// A catalog that is being changed.
struct Editor {
    catalog: Catalog,
    /// The foreign keys of the statement at hand, which wait until its table is complete.
    references: Vec<Reference>,
}

impl Editor {
    fn apply(&mut self, parsed: &ast::Statement, written: &Statement) -> Outcome<()> {
        match parsed {
            ast::Statement::CreateTable(create) => self.create_table(create),
            ast::Statement::CreateView(create) => self.create_view(create, written),
            ast::Statement::CreateIndex(create) => self.create_index(create),
            ast::Statement::AlterTable(alter) => self.alter_table(alter),
            ast::Statement::Drop { object_type, if_exists, names, .. } => {
                names.iter().try_for_each(|name| self.drop(*object_type, &Path::of(name)?, *if_exists))
            }
            _ => {
                let words: Vec<&str> = written.text().split_whitespace().take(2).collect();
                Err(Fault::unsupported(format_args!("`{}` in a catalog", words.join(" ")), Span::empty()))
            }
        }
    }

    /// A copy of the table with this name, to change and put back.
    fn table(&self, path: &Path) -> Outcome<Table> {
        match path.find(&self.catalog)? {
            Some(Entry::Table(table)) => Ok(Table::clone(table)),
            Some(Entry::View(_)) => Err(Fault::new(format!("`{path}` is a view, not a table"), path.at)),
            None => Err(path.unknown(&self.catalog, std::iter::empty())),
        }
    }
}

/// Parses DDL in the first engine's dialect that takes it. If none does, the fault is that of the one that got furthest.
fn parse(text: &str) -> Outcome<Syntax> {
    let others: [&dyn Dialect; 3] = [&PostgreSqlDialect {}, &HiveDialect {}, &SparkSqlDialect {}];
    others.into_iter().fold(Syntax::parse(text, &DuckDb), |parsed, dialect| {
        parsed.or_else(|first| {
            Syntax::parse(text, dialect).map_err(|next| if next.at.start > first.at.start { next } else { first })
        })
    })
}

/// Whether the statement, by its first words, leaves every table's columns and constraints as they are.
fn is_irrelevant(text: &str) -> bool {
    let words: Vec<String> = text.split_whitespace().take(2).map(str::to_ascii_uppercase).collect();
    matches!(
        words.iter().map(String::as_str).collect::<Vec<_>>()[..],
        ["INSERT" | "COPY" | "ANALYZE" | "COMMENT" | "GRANT" | "REVOKE" | "BEGIN" | "COMMIT", ..]
            | ["CREATE", "SCHEMA" | "DATABASE" | "SEQUENCE" | "TYPE"]
            | ["ALTER" | "DROP", "SEQUENCE"]
    )
}

/// The position of the column with this name.
fn position(table: &Table, name: &ast::Ident) -> Outcome<usize> {
    let unknown = || Fault::unknown("column", &name.value, table.columns.iter().map(|column| &column.name), name.span);
    table.position(&name.value).ok_or_else(unknown)
}
