//! `skep optimize`: takes each query from its text to its printed plan.

use std::collections::BTreeSet;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::time::Instant;

use serde::Serialize;
use skep::sql::{self, CatalogReader, Keys, Statement};
use skep::{Catalog, JoinRows, Operator, Optimizer, PhysicalPlan, Plan, Statistics, TableInstance};

use crate::args::{CostModel, Format, OptimizeArgs};
use crate::diagnostic::{Diagnostic, warn};
use crate::output::Output;
use crate::source::{Source, is_stdin, read_catalog};
use crate::{Status, trace};

/// The result of one query.
pub struct Optimized {
    pub plan: PhysicalPlan,
    /// The plan as text for the text format, and as SQL for the others.
    pub printed: String,
    /// The `SET` statements under which the engine runs that SQL as planned.
    pub settings: Vec<&'static str>,
    pub micros: Micros,
}

/// How long each step of one query took.
#[derive(Clone, Copy, Default, Serialize)]
pub struct Micros {
    parse: u128,
    bind: u128,
    optimize: u128,
    print: u128,
}

/// All that the queries of one run share.
struct Planner<'a> {
    args: &'a OptimizeArgs,
    optimizer: Optimizer,
    catalog: Catalog,
    statistics: Statistics,
    /// The aliases of the tables in the queries so far.
    aliases: BTreeSet<Arc<str>>,
    /// Those of the tables that have no statistics.
    unmeasured: BTreeSet<Arc<str>>,
}

pub fn run(args: &OptimizeArgs) -> Status {
    let optimizer = match check_stdin(args).and_then(|()| configure(args)) {
        Ok(optimizer) => optimizer,
        Err(error) => {
            error.report();
            return Status::WrongCall;
        }
    };
    if args.trace {
        trace::install();
    }
    let mut output = Output::new(args.format);
    let written = match Planner::load(args, optimizer) {
        Ok(mut planner) => planner.plan_files(&mut output),
        Err(error) => output.refuse(&error),
    };
    output.status().after_writing(written.and_then(|()| output.flush()))
}

/// A second reader of standard input would find it empty, and succeed without a word.
fn check_stdin(args: &OptimizeArgs) -> Result<(), Diagnostic> {
    let paths = args.files.iter().chain(&args.catalog).chain(&args.stats).chain(&args.observed);
    if paths.filter(|path| is_stdin(path)).count() > 1 {
        return Err(Diagnostic::new("standard input can be read only once; name a file for the other inputs"));
    }
    Ok(())
}

fn configure(args: &OptimizeArgs) -> Result<Optimizer, Diagnostic> {
    let mut optimizer = Optimizer::new();
    if let Some(rules) = &args.only {
        optimizer = optimizer.only(rules).map_err(Diagnostic::new)?;
    }
    optimizer = optimizer.disable(&args.disable).map_err(Diagnostic::new)?;
    Ok(match (args.cost, args.cluster.cost_model()?) {
        (_, Some(_)) if !args.engine.operators().exchange => {
            return Err(Diagnostic::new(format!(
                "the engine {} runs on one machine, and takes no cluster settings",
                args.engine
            )));
        }
        (Some(CostModel::Rows), _) => optimizer.with_cost_model(JoinRows),
        (None, Some(cluster)) => optimizer.with_cost_model(cluster),
        (None, None) => optimizer,
    })
}

impl<'a> Planner<'a> {
    fn load(args: &'a OptimizeArgs, optimizer: Optimizer) -> Result<Planner<'a>, Diagnostic> {
        let keys = if args.trust_keys { Keys::All } else { Keys::Declared };
        let reader = CatalogReader::new(args.engine.dialect()).trusting(keys);
        let (catalog, mut statistics) = (read_catalog(&args.catalog, reader)?, Statistics::new());
        if let Some(path) = &args.stats {
            let source = Source::read(path)?;
            statistics =
                Statistics::from_json(&source.text).map_err(|error| Diagnostic::in_statistics(&source, &error))?;
        }
        if let Some(path) = &args.observed {
            let source = Source::read(path)?;
            statistics.add_observed_json(&source.text).map_err(|error| Diagnostic::in_statistics(&source, &error))?;
        }
        statistics.warnings(&catalog).iter().for_each(warn);
        Ok(Planner { args, optimizer, catalog, statistics, aliases: BTreeSet::new(), unmeasured: BTreeSet::new() })
    }

    fn plan_files(&mut self, output: &mut Output) -> io::Result<()> {
        self.args.files.iter().try_for_each(|path| match Source::read(path) {
            Ok(source) => self.plan_script(&source, output),
            Err(error) => output.refuse(&error),
        })?;
        if self.args.format == Format::Text || self.args.stats.is_some() {
            unmeasured_warning(&self.unmeasured).iter().for_each(warn);
        }
        // A refused query may have had the alias.
        if output.status() == Status::Success {
            self.statistics.alias_warnings(self.aliases.iter().map(|alias| &**alias)).iter().for_each(warn);
        }
        Ok(())
    }

    fn plan_script(&mut self, source: &Source, output: &mut Output) -> io::Result<()> {
        let statements: Vec<Statement> = sql::statements_in(&source.text, self.args.engine.dialect()).collect();
        let is_one_of_many = statements.len() > 1 || self.args.files.len() > 1;
        for statement in &statements {
            let origin = format_args!("{}:{}", source.name, statement.line());
            tracing::info!(target: "skep::cli", at = %origin, "query");
            match self.plan_in_isolation(source, statement) {
                Ok(optimized) => output.plan(&optimized, is_one_of_many.then_some(origin))?,
                Err(error) => output.refuse_query(&error, statement.text())?,
            }
            if self.args.trace {
                // Each result then follows its own trace.
                output.flush()?;
            }
        }
        Ok(())
    }

    /// Even a bug that one query meets does not stop the ones after it. They share nothing that planning changes.
    fn plan_in_isolation(&mut self, source: &Source, statement: &Statement) -> Result<Optimized, Diagnostic> {
        catch_unwind(AssertUnwindSafe(|| self.plan(source, statement))).unwrap_or_else(|_| {
            Err(Diagnostic::in_statement(source, statement, "internal error: this query has met a bug in skep"))
        })
    }

    fn plan(&mut self, source: &Source, statement: &Statement) -> Result<Optimized, Diagnostic> {
        let located = |error| Diagnostic::in_sql(source, &error);
        let mut micros = Micros::default();
        let query = timed(&mut micros.parse, || statement.parse(&self.args.engine)).map_err(located)?;
        let bound = timed(&mut micros.bind, || query.bind(&self.catalog)).map_err(located)?;
        for TableInstance { alias, table, .. } in tables(&bound) {
            self.aliases.insert(alias.clone());
            if self.statistics.table(table).is_none_or(|statistics| statistics.rows.is_none()) {
                self.unmeasured.insert(table.name.clone());
            }
        }
        let plan = timed(&mut micros.optimize, || self.optimizer.optimize(&bound, &self.statistics))
            .map_err(|error| Diagnostic::in_statement(source, statement, error))?;
        let printed = timed(&mut micros.print, || match self.args.format {
            Format::Text if self.args.evidence => Ok(format!("{plan:#}")),
            Format::Text => Ok(plan.to_string()),
            Format::Cbo => Ok(plan.to_logical().to_cbo()),
            Format::Sql | Format::Json => sql::to_sql(&plan),
        })
        .map_err(|error| Diagnostic::in_statement(source, statement, error))?;
        let settings = sql::settings(&plan).unwrap_or_default();
        Ok(Optimized { plan, printed, settings, micros })
    }
}

fn tables(plan: &Plan) -> impl Iterator<Item = &TableInstance> {
    plan.root().descendants().filter_map(|relation| match relation.operator() {
        Operator::Scan(scan) => Some(&*scan.source),
        _ => None,
    })
}

fn unmeasured_warning(tables: &BTreeSet<Arc<str>>) -> Option<String> {
    const MOST_NAMED: usize = 8;
    let mut names: Vec<_> = tables.iter().take(MOST_NAMED).map(|name| format!("`{name}`")).collect();
    names.extend((tables.len() > MOST_NAMED).then(|| format!("{} more", tables.len() - MOST_NAMED)));
    let names = Some(names.join(", ")).filter(|names| !names.is_empty())?;
    Some(format!("no statistics for {names}, so sizes are guessed; `skep analyze` collects them"))
}

fn timed<T>(micros: &mut u128, step: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = step();
    *micros = start.elapsed().as_micros();
    result
}
