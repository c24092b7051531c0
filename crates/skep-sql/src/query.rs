//! From the text of a query to its plan, at once or in steps.

use std::fmt;

use skep_plan::{Catalog, Dialect, Engine, Plan};
use sqlparser::tokenizer::Span;

use crate::bind::bind;
use crate::error::{Error, Fault};
use crate::parse::Syntax;
use crate::script::{Statement, sole_statement};

/// A parsed query, whose names are not resolved yet.
pub struct Query<'a> {
    statement: Statement<'a>,
    engine: Engine,
    syntax: Syntax,
}

/// Turns one query into a logical plan, as it is written: nothing is simplified or reordered.
///
/// A query may nest 1,000 levels deep and use 10,000 tables. A chain of AND, OR or UNION counts as one level.
///
/// ```
/// use skep_plan::Engine;
///
/// let catalog = skep_sql::catalog("CREATE TABLE tb (b0 INT, b1 INT)")?;
/// let plan = skep_sql::plan("SELECT b1 AS x FROM tb WHERE b0 > 1", &catalog, Engine::DuckDb)?;
/// assert_eq!(&*plan.header().output[0].name, "x");
///
/// let error = skep_sql::plan("SELECT b11 FROM tb", &catalog, Engine::DuckDb).unwrap_err();
/// assert_eq!(error.to_string(), "unknown column `b11`; did you mean `b1`? (line 1, column 8)");
/// # Ok::<(), skep_sql::Error>(())
/// ```
pub fn plan(query: &str, catalog: &Catalog, engine: Engine) -> Result<Plan, Error> {
    sole_statement(query)?.parse(&engine)?.bind(catalog)
}

impl<'a> Statement<'a> {
    /// Parses the statement as a query in the engine's dialect.
    pub fn parse(&self, engine: &Engine) -> Result<Query<'a>, Error> {
        let syntax = match engine.dialect() {
            Dialect::DuckDb => Syntax::parse_query(self.text()),
            _ => Err(Fault::unsupported(format_args!("reading SQL for the engine `{engine}`"), Span::empty())),
        };
        Ok(Query { statement: *self, engine: engine.clone(), syntax: syntax.map_err(|fault| self.locate(fault))? })
    }
}

impl Query<'_> {
    /// Resolves the query's names and types, and gives its logical plan.
    pub fn bind(&self, catalog: &Catalog) -> Result<Plan, Error> {
        let plan = self.syntax.read_query(|query| bind(query, &self.syntax.parameters, catalog, &self.engine));
        plan.map_err(|fault| self.statement.locate(fault))
    }
}

impl fmt::Debug for Query<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Query").field(&self.statement).finish()
    }
}
