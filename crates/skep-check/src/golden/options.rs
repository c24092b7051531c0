//! The `options` section: how to optimize, and what is expected of the rules.

use skep::{Dialect, Engine, JoinRows, Optimizer, PhysicalOperators};

use super::{Place, Result, Section};

/// What a case claims of a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Expectation {
    /// `fires`: it changes the e-graph.
    Fires,
    /// `never`: it is on, and does not.
    Never,
    /// `wins`: it fires, and without it the plan would cost more.
    Wins,
    /// `loses`: it is on, and without it the plan would be the same. A rule that costs its own alternatives may lose
    /// without firing; for any other, say `fires` too.
    Loses,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Options {
    pub engine: Engine,
    pub expectations: Vec<(Place, Expectation, String)>,
    pub omits_plans: bool,
    pub reads_printed: bool,
    pub audits_only: bool,
    pub is_unnested: bool,
    only: Option<Vec<String>>,
    disabled: Vec<String>,
    costs_rows: bool,
}

impl Options {
    /// Adds a section's options to those so far. A later `only` or engine replaces an earlier one.
    pub fn extend(&mut self, section: &Section) -> Result<()> {
        for (place, line) in section.entries() {
            let (word, rest) = line.split_once(' ').unwrap_or((line, ""));
            let rules = rest.split([',', ' ']).filter(|name| !name.is_empty()).map(str::to_owned);
            let expect = |expectation| rules.clone().map(|rule| (place.clone(), expectation, rule)).collect::<Vec<_>>();
            match (word, rest.trim()) {
                ("only", _) => self.only = Some(rules.collect()),
                ("unnested", "") => self.is_unnested = true,
                (_, "") => return Err(place.error(format!("`{word}` is no option on its own"))),
                ("disable", _) => self.disabled.extend(rules),
                ("fires", _) => self.expectations.extend(expect(Expectation::Fires)),
                ("never", _) => self.expectations.extend(expect(Expectation::Never)),
                ("wins", _) => self.expectations.extend(expect(Expectation::Wins)),
                ("loses", _) => self.expectations.extend(expect(Expectation::Loses)),
                ("read", "printed") => self.reads_printed = true,
                ("plans", "omitted") => self.omits_plans = true,
                ("audit", "only") => self.audits_only = true,
                ("cost", "rows") => self.costs_rows = true,
                ("operators", "all") => self.engine = Engine::custom("all", Dialect::DuckDb, PhysicalOperators::ALL),
                ("engine", name) => {
                    let preset = Engine::PRESETS.into_iter().find(|engine| engine.name() == name);
                    self.engine = preset.ok_or_else(|| place.error(format!("unknown engine `{name}`")))?;
                }
                _ => {
                    let known = "fires, never, wins, loses, only, disable, cost rows, plans omitted, read printed, audit only, \
                        unnested, operators all and engine";
                    return Err(place.error(format!("unknown option `{line}`; the options are {known}")));
                }
            }
        }
        Ok(())
    }

    pub fn enables(&self, rule: &str) -> bool {
        let lists = |names: &Vec<String>| names.iter().any(|name| name == rule);
        self.only.as_ref().is_none_or(lists) && !lists(&self.disabled)
    }

    pub fn optimizer(&self) -> std::result::Result<Optimizer, skep::Error> {
        let mut optimizer = Optimizer::new();
        if self.costs_rows {
            optimizer = optimizer.with_cost_model(JoinRows);
        }
        if let Some(only) = &self.only {
            optimizer = optimizer.only(only)?;
        }
        optimizer.disable(&self.disabled)
    }
}
