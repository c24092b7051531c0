//! Running rules with egg: each is an `egg::Rewrite`, under a scheduler that matches only what has changed.

use std::sync::Arc;

use egg::{EGraph, Id, PatternAst, Rewrite, RunnerLimits, RunnerResult, SearchMatches, StopReason, Subst, Symbol, Var};
use recursive::recursive;
use smallvec::SmallVec;
use tracing::span::EnteredSpan;

use super::analysis::State;
use super::fire::Match;
use super::{Class, Graph, Node, Phase};
use crate::RuleKind;
use crate::rules::{Case, Pattern, RuleSet};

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

impl Graph {
    /// The kinds of rule that run in this phase.
    fn kinds(&self) -> &'static [RuleKind] {
        match self.phase() {
            Phase::Normalize => &[RuleKind::Normalize],
            Phase::Explore => &[RuleKind::Normalize, RuleKind::Explore],
        }
    }

    fn tried_at(&self, class: Class, kind: RuleKind) -> u32 {
        self.data(class).tried_at[kind as usize].get()
    }

    fn mark_tried(&self, class: Class, kind: RuleKind, clock: u32) {
        self.data(class).tried_at[kind as usize].update(|before| before.max(clock));
    }

    /// Whether a class or one of its inputs has been touched since rules of this kind were tried on it.
    fn is_stale(&self, class: Class, kind: RuleKind) -> bool {
        let since = self.tried_at(class, kind);
        let touched = |class| self.data(class).touched_at > since;
        touched(class) || self.members(class).iter().flat_map(Node::inputs).any(touched)
    }

    fn may_match(&self, case: &Case, class: Class) -> bool {
        match case.pattern {
            // A rule that rewrites one whole plan would discard the alternatives that exploring adds.
            Pattern::Classes(_) => class == self.root() && self.kinds().last() == Some(&case.kind),
            _ => self.kinds().contains(&case.kind),
        }
    }

    /// Tries one case of a rule wherever it matches in a class, and normalizes what it adds.
    fn apply(&mut self, rules: &RuleSet, rule: usize, case: &Case, class: Class) {
        if !self.may_match(case, self.canonical(class)) {
            return;
        }
        if let Pattern::Classes(find) = case.pattern {
            for class in find(self) {
                let node = self.eldest(class).clone();
                if self.fire(rule, case, Match { node: &node, below: None }) && !case.builds_normal_forms {
                    self.settle(rules, class);
                }
            }
        } else if self.is_stale(class, case.kind) {
            let mut changed = false;
            for node in SmallVec::<[Node; 4]>::from(self.members(class)) {
                changed |= (!changed || self.is_live(&node)) && self.try_case(rule, case, &node);
            }
            if changed && !case.builds_normal_forms {
                self.settle(rules, class);
            }
        }
    }

    /// Fires a case on each of its matches at `node` that is new, or whose facts have grown.
    fn try_case(&mut self, rule: usize, case: &Case, node: &Node) -> bool {
        if !case.pattern.starts_with(node.operator().kind()) || node.normal && case.kind == RuleKind::Normalize {
            return false;
        }
        let class = Class(node.id);
        let since = self.tried_at(class, case.kind);
        let is_new = node.added_at > since
            || std::iter::once(class).chain(node.inputs()).any(|class| self.data(class).changed_at > since);
        let Pattern::Over(_, kind) = case.pattern else {
            return is_new && self.fire(rule, case, Match { node, below: None });
        };
        let fits = |below: &&Node| below.operator().kind() == kind && (is_new || below.added_at > since);
        let belows = node.inputs().take(1).flat_map(|input| self.members(input)).filter(fits);
        let mut changed = false;
        for below in belows.cloned().collect::<SmallVec<[Node; 2]>>() {
            changed |= (!changed || self.is_live(node)) && self.fire(rule, case, Match { node, below: Some(&below) });
        }
        changed
    }

    /// Normalizes a class and all that is new beneath it, so that a push-down goes all the way in one iteration.
    #[recursive]
    fn settle(&mut self, rules: &RuleSet, class: Class) {
        while self.may_go_on() {
            while self.normalize_once(rules, class) {}
            let changes = self.0.analysis.changes;
            for input in self.members(class).iter().flat_map(Node::inputs).collect::<SmallVec<[Class; 4]>>() {
                if self.is_stale(input, RuleKind::Normalize) {
                    self.settle(rules, input);
                }
            }
            if self.0.analysis.changes == changes {
                break;
            }
        }
    }

    /// Fires the first normalizing rule that changes a class, if there is one.
    fn normalize_once(&mut self, rules: &RuleSet, class: Class) -> bool {
        for node in SmallVec::<[Node; 2]>::from(self.members(class)) {
            let mut cases = rules.cases_for(RuleKind::Normalize, node.operator().kind()).iter();
            if cases.any(|(rule, case)| self.try_case(*rule, case, &node)) {
                return true;
            }
        }
        self.mark_tried(class, RuleKind::Normalize, self.0.analysis.clock);
        false
    }
}
