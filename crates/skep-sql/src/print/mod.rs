//! Plans to SQL.
//!
//! Operators are folded, bottom up, into a [`Block`](block::Block): one SELECT under construction. An operator that SQL would evaluate
//! too early in that block, or that would repeat one of its expressions, first *seals* it as a derived table.
//!
//! A block holds each plan column as an expression over [`Atom`]s, the pieces of finished text such as `t.a`, `sum(t.a)`
//! or a subquery. Every column reference is qualified and no alias hides another, so no name can be captured.

mod aggregate;
mod block;
mod coercion;
mod declaration;
mod doc;
mod expr;
mod join;
mod names;
mod opaque;
mod operator;
mod parameter;
mod question;
mod select;
mod source;
mod spelling;
mod subquery;
#[cfg(test)]
mod tests;
mod window;

use std::collections::BTreeMap;
use std::sync::Arc;

use hashbrown::HashMap;
use skep_plan::{
    ColumnId, ColumnSet, Dialect, Expr, Header, Ids, InstanceId, Operator, PhysicalPlan, Plan, Relation, Surround,
};

use block::Atom;
pub use declaration::create_table;
use doc::Doc;
use names::Names;
use spelling::Spelling;

/// Why a plan has no SQL.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum PrintError {
    /// skep does not write the SQL of the engine with this name.
    #[error("writing SQL for {0} is not supported yet")]
    Engine(String),
    /// The plan holds something that SQL cannot say.
    #[error("{0} cannot be written as SQL")]
    Inexpressible(String),
    /// The plan is not well formed.
    #[error("invalid plan: {0}")]
    Invalid(String),
}

type Result<T, E = PrintError> = std::result::Result<T, E>;

/// The chosen plan as a query for its engine, with the joins in the plan's order and on the plan's sides.
pub fn to_sql(plan: &PhysicalPlan) -> Result<String, PrintError> {
    logical_to_sql(&plan.to_logical())
}

/// A logical plan as a query for its engine, with the same columns, names, types, rows and final order. A query
/// that was read from within a statement is written within it again.
pub fn logical_to_sql(plan: &Plan) -> Result<String, PrintError> {
    let mut query = Printer::new(plan)?.query(plan.root(), plan.header(), &[])?;
    let mut sql = query.render();
    if let unread @ [_, ..] = &parameter::unread(&plan.header().parameters, &sql)[..] {
        query = Printer::new(plan)?.query(plan.root(), plan.header(), unread)?;
        sql = query.render();
    }
    Ok(match &plan.header().surround {
        None => sql,
        Some(Surround { head, tail }) if tail.is_empty() => format!("{head}\n{sql}"),
        // Without the parentheses, a join could take the ON of ON CONFLICT for its own.
        Some(Surround { head, tail }) => format!("{head} {}\n{tail}", query.enclosed().render()),
    })
}

struct Printer {
    dialect: Dialect,
    spelling: &'static dyn Spelling,
    /// The plan's columns, and then the atoms.
    ids: Ids,
    atoms: HashMap<ColumnId, Atom>,
    /// The columns that the subquery being printed takes from the queries around it.
    outer: BTreeMap<ColumnId, Expr>,
    /// The table aliases of all blocks that are still under construction.
    aliases: Names,
    /// The names of the plan's tables and CTEs.
    tables: Names,
    /// For each CTE, the producer's columns that some reader takes.
    cte_reads: HashMap<InstanceId, ColumnSet>,
    /// The CTEs that are in scope.
    ctes: HashMap<InstanceId, source::Cte>,
}

impl Printer {
    fn new(plan: &Plan) -> Result<Printer> {
        let Header { engine, ids, .. } = &**plan.header();
        let mut printer = Printer {
            dialect: engine.dialect(),
            spelling: spelling::of(engine.dialect()).ok_or_else(|| PrintError::Engine(engine.name().into()))?,
            ids: ids.clone(),
            atoms: HashMap::new(),
            outer: BTreeMap::new(),
            aliases: Names::default(),
            tables: Names::default(),
            cte_reads: HashMap::new(),
            ctes: HashMap::new(),
        };
        for operator in plan.root().descendants().map(Relation::operator) {
            if !operator.defined_columns().iter().all(|column| ids.contains(column)) {
                return Err(PrintError::Invalid("it defines a column of another plan".into()));
            }
            match operator {
                Operator::Scan(scan) => printer.tables.reserve(&scan.source.table.name),
                Operator::CteRef(reader) => {
                    let reads = printer.cte_reads.entry(reader.cte).or_default();
                    reads.extend(reader.columns.iter().map(|(_, source)| *source));
                }
                _ => {}
            }
        }
        printer.aliases = Names::for_aliases(plan.root(), ids, &printer.cte_reads);
        Ok(printer)
    }

    fn query(&mut self, root: &Relation, header: &Header, unread: &[Arc<str>]) -> Result<Doc> {
        let output: Vec<(ColumnId, Option<Arc<str>>)> =
            header.output.iter().map(|output| (output.column, Some(output.name.clone()))).collect();
        let needed = output.iter().map(|(column, _)| *column).chain(header.order.iter().map(|key| key.column));
        let block = self.relation(root, &needed.collect())?;
        let block = self.fit_for_output(block, output.iter().map(|(column, _)| *column))?;
        let mut block = self.order(block, &header.order)?;
        block.ctes.extend(self.parameter_holder(unread));
        self.select(block, &output)
    }
}
