//! Running rules with egg: each is an `egg::Rewrite`, under a scheduler that matches only what has changed.

use std::sync::Arc;

use egg::{EGraph, Id, PatternAst, Rewrite, RunnerLimits, RunnerResult, SearchMatches, StopReason, Subst, Symbol, Var};
use tracing::span::EnteredSpan;

use super::analysis::State;
use super::{Class, Graph, Node};
use crate::rules::{Case, RuleSet};

/// A rule set as egg's rewrites.
#[derive(Clone)]
pub(crate) struct Rewrites {
    pub(crate) rules: Arc<RuleSet>,
    pub(super) rewrites: Arc<[Rewrite<Node, State>]>,
}

impl Rewrites {
    pub(crate) fn new(rules: RuleSet) -> Rewrites {
        let rewrite = |rule: usize| {
            Rewrite::new(rules.name(rule), Adapter { rule }, Adapter { rule }).expect("an adapter has no variables")
        };
        Rewrites { rewrites: (0..rules.len()).map(rewrite).collect(), rules: Arc::new(rules) }
    }
}

/// One rule, as egg's searcher and applier. A match is a class; the applier finds the nodes, which may have changed.
struct Adapter {
    rule: usize,
}

impl egg::Searcher<Node, State> for Adapter {
    fn search_eclass_with_limit(
        &self,
        egraph: &EGraph<Node, State>,
        id: Id,
        _: usize,
    ) -> Option<SearchMatches<'_, Node>> {
        let graph = Graph::of(egraph);
        let mut cases = graph.query().rules.cases_of(self.rule).iter();
        cases.any(|case| graph.may_match(case, Class(id))).then(|| class_match(Class(id)))
    }

    fn vars(&self) -> Vec<Var> {
        Vec::new()
    }
}

impl egg::Applier<Node, State> for Adapter {
    fn apply_matches(
        &self,
        egraph: &mut EGraph<Node, State>,
        matches: &[SearchMatches<Node>],
        name: Symbol,
    ) -> Vec<Id> {
        matches.iter().flat_map(|found| self.apply_one(egraph, found.eclass, &Subst::default(), None, name)).collect()
    }

    fn apply_one(
        &self,
        egraph: &mut EGraph<Node, State>,
        id: Id,
        _: &Subst,
        _: Option<&PatternAst<Node>>,
        _: Symbol,
    ) -> Vec<Id> {
        let graph = Graph::of_mut(egraph);
        let (rules, changes) = (graph.query().rules.clone(), graph.0.analysis.changes);
        for case in rules.cases_of(self.rule) {
            graph.apply(&rules, self.rule, case, Class(id));
        }
        if graph.0.analysis.changes == changes { Vec::new() } else { vec![id] }
    }
}

fn class_match<'a>(class: Class) -> SearchMatches<'a, Node> {
    SearchMatches { eclass: class.0, substs: Vec::new(), ast: None }
}

/// Finds all rules' matches in one pass over the reachable classes, dispatching by operator.
#[derive(Default)]
pub(super) struct Scheduler {
    /// The classes that the last iteration was given, and the clock at that time.
    offered: (Vec<Class>, u32),
    /// The firings that had changed the graph by then.
    changes: Option<u32>,
    iteration: Option<EnteredSpan>,
}

impl egg::RewriteScheduler<Node, State> for Scheduler {
    fn search_rewrites<'a>(
        &mut self,
        number: usize,
        egraph: &EGraph<Node, State>,
        rewrites: &[&'a Rewrite<Node, State>],
        _: &RunnerLimits,
    ) -> RunnerResult<Vec<Vec<SearchMatches<'a, Node>>>> {
        let graph = Graph::of(egraph);
        if !graph.may_go_on() {
            return Err(StopReason::Other("no fuel".into()));
        }
        // egg would go on as long as nodes are added, and a rule may add some before a guard stops it.
        if self.changes.replace(egraph.analysis.changes) == Some(egraph.analysis.changes) {
            return Err(StopReason::Saturated);
        }
        egraph.analysis.iteration.set(number);
        self.iteration = None;
        self.iteration = Some(tracing::debug_span!(target: "skep::rules", "iteration", number).entered());
        let (offered, offered_at) = &self.offered;
        for &class in offered {
            graph.kinds().iter().for_each(|&kind| graph.mark_tried(class, kind, *offered_at));
        }
        self.offered = (graph.reachable(), egraph.analysis.clock);

        let rules = &graph.query().rules;
        let mut matches: Vec<Vec<SearchMatches<Node>>> = rewrites.iter().map(|_| Vec::new()).collect();
        let mut offer = |rule: usize, case: &Case, class: Class| {
            if matches[rule].last().is_none_or(|last| last.eclass != class.0) && graph.may_match(case, class) {
                matches[rule].push(class_match(class));
            }
        };
        for &class in &self.offered.0 {
            for &kind in graph.kinds().iter().filter(|&&kind| graph.is_stale(class, kind)) {
                let cases = graph.members(class).iter().flat_map(|node| rules.cases_for(kind, node.operator().kind()));
                cases.for_each(|(rule, case)| offer(*rule, case, class));
            }
        }
        rules.whole_plan_cases().for_each(|(rule, case)| offer(rule, case, graph.root()));
        Ok(matches)
    }
}
