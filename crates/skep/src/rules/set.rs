//! The rules of one optimizer, indexed by the operator that they start from.

use std::sync::Arc;

use skep_plan::OperatorKind;

use super::{Case, Pattern, Rule, RuleKind};

/// Rules, each known by its position.
pub(crate) struct RuleSet {
    rules: Vec<Rule>,
    /// By rule kind, then by operator kind.
    dispatch: [Vec<Vec<(usize, Case)>>; 2],
}

impl RuleSet {
    pub(crate) fn new(rules: Vec<Rule>) -> RuleSet {
        let cases = |kind: RuleKind, operator: OperatorKind| {
            let fitting =
                numbered_cases(&rules).filter(|(_, case)| case.kind == kind && case.pattern.starts_with(operator));
            fitting.map(|(rule, case)| (rule, case.clone())).collect()
        };
        let dispatch = [RuleKind::Normalize, RuleKind::Explore]
            .map(|kind| OperatorKind::ALL.iter().map(|&operator| cases(kind, operator)).collect());
        RuleSet { rules, dispatch }
    }

    pub(crate) fn rules(&self) -> &[Rule] {
        &self.rules
    }

    pub(crate) fn len(&self) -> usize {
        self.rules.len()
    }

    pub(crate) fn name(&self, rule: usize) -> &str {
        self.rules[rule].name()
    }

    pub(crate) fn shared_name(&self, rule: usize) -> Arc<str> {
        self.rules[rule].shared_name().clone()
    }

    pub(crate) fn contains(&self, name: &str) -> bool {
        self.rules.iter().any(|rule| rule.name() == name)
    }

    pub(crate) fn cases_of(&self, rule: usize) -> &[Case] {
        &self.rules[rule].cases
    }

    /// The cases of this kind that can match a node with this operator, each with its rule.
    pub(crate) fn cases_for(&self, kind: RuleKind, operator: OperatorKind) -> &[(usize, Case)] {
        &self.dispatch[kind as usize][operator as usize]
    }

    pub(crate) fn whole_plan_cases(&self) -> impl Iterator<Item = (usize, &Case)> {
        numbered_cases(&self.rules).filter(|(_, case)| matches!(case.pattern, Pattern::Found(_)))
    }
}

fn numbered_cases(rules: &[Rule]) -> impl Iterator<Item = (usize, &Case)> {
    rules.iter().enumerate().flat_map(|(number, rule)| rule.cases.iter().map(move |case| (number, case)))
}
