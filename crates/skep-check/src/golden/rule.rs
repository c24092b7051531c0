//! The audit of one rule, for its author.

use std::path::Path;

use skep::{Optimizer, Plan, Rule, Statistics};

use super::{Case, Document, GoldenError, reproduce, shrink};
use crate::{Database, Finding, audit};

/// Audits a rule on the queries and tables in the text of a golden file, and says how often it fired.
///
/// Each query is optimized with the rule alone, and then with the rule among the built-in ones, where it takes the
/// place of any with its name. A finding ends with a golden file of the fewest rows that show it. It is also a finding
/// if the rule never fires, since then nothing has been checked.
pub fn audit_rule(rule: &Rule, cases: &str) -> Result<u64, Finding> {
    let mut firings = 0;
    for case in Document::parse(cases, Path::new("cases"))?.cases()? {
        firings += case.audit_rule(rule)?;
    }
    if firings == 0 { Err(Finding::new(format!("{} never fires on these queries", rule.name()))) } else { Ok(firings) }
}

impl Case {
    fn audit_rule(&self, rule: &Rule) -> Result<u64, Finding> {
        let plan = skep::sql::plan(&self.query.text, &self.catalog, self.options.engine.clone());
        let plan = plan.map_err(|error| self.query.place.error(error))?;
        let among_others = self.options.optimizer().map_err(|error| self.place.error(error))?.with_rule(rule.clone());
        let mut firings = 0;
        for optimizer in [among_others.clone().only([rule.name()])?, among_others] {
            let audited = audit(&optimizer, &plan, &self.statistics, &self.database)
                .map_err(|finding| smallest(finding, &optimizer, &plan, &self.statistics, &self.database))?;
            firings += audited.best.report.firings.get(rule.name()).map_or(0, |count| u64::from(*count));
        }
        Ok(firings)
    }
}

/// The finding on the fewest rows that still put the blame on its rule, with their golden file.
fn smallest(finding: Finding, optimizer: &Optimizer, plan: &Plan, statistics: &Statistics, all: &Database) -> Finding {
    let find =
        |rows: &Database| audit(optimizer, plan, statistics, rows).err().filter(|it| it.rule() == finding.rule());
    let database = shrink(plan, all, |database| find(database).is_some());
    find(&database).unwrap_or(finding).followed_by(&reproduce(optimizer, plan, statistics, &database))
}

impl From<GoldenError> for Finding {
    fn from(error: GoldenError) -> Finding {
        Finding::new(error.to_string())
    }
}
