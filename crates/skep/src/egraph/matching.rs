//! Finding the matches that are new within a class, and normalizing what a firing adds.

use recursive::recursive;
use smallvec::SmallVec;

use super::fire::Match;
use super::{Class, Graph, Node, Phase};
use crate::RuleKind;
use crate::rules::{Case, Pattern, RuleSet};

impl Graph {
    /// The kinds of rule that run in this phase.
    pub(super) fn kinds(&self) -> &'static [RuleKind] {
        match self.phase() {
            Phase::Normalize => &[RuleKind::Normalize],
            Phase::Explore => &[RuleKind::Normalize, RuleKind::Explore],
        }
    }

    fn tried_at(&self, class: Class, kind: RuleKind) -> u32 {
        self.data(class).tried_at[kind as usize].get()
    }

    pub(super) fn mark_tried(&self, class: Class, kind: RuleKind, clock: u32) {
        self.data(class).tried_at[kind as usize].update(|before| before.max(clock));
    }

    /// Whether a class or one of its inputs has been touched since rules of this kind were tried on it.
    pub(super) fn is_stale(&self, class: Class, kind: RuleKind) -> bool {
        let since = self.tried_at(class, kind);
        let touched = |class| self.data(class).touched_at > since;
        touched(class) || self.members(class).iter().flat_map(Node::inputs).any(touched)
    }

    pub(super) fn may_match(&self, case: &Case, class: Class) -> bool {
        match case.pattern {
            // A rule that rewrites one whole plan would discard the alternatives that exploring adds.
            Pattern::Found(_) => class == self.root() && self.kinds().last() == Some(&case.kind),
            _ => self.kinds().contains(&case.kind),
        }
    }

    /// Tries one case of a rule wherever it matches in a class, and normalizes what it adds.
    pub(super) fn apply(&mut self, rules: &RuleSet, rule: usize, case: &Case, class: Class) {
        if !self.may_match(case, self.canonical(class)) {
            return;
        }
        if let Pattern::Found(find) = case.pattern {
            for node in find(self) {
                if self.is_live(&node)
                    && self.fire(rule, case, Match { node: &node, below: None })
                    && !case.builds_normal_forms
                {
                    self.settle(rules, node.class());
                }
            }
        } else if self.is_stale(class, case.kind) {
            let mut changed = false;
            for node in SmallVec::<[Node; 4]>::from(self.members(class)) {
                if !changed || self.is_live(&node) {
                    changed |= self.try_case(rule, case, &node);
                }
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
            // A rule may look at an input that has one form.
            let is_replaced = |input| matches!(self.members(input), [only] if only.added_at > since);
            return (is_new || node.inputs().any(is_replaced)) && self.fire(rule, case, Match { node, below: None });
        };
        if self.is_over_own_class(node) {
            return false;
        }
        let fits = |below: &&Node| {
            below.operator().kind() == kind && (is_new || below.added_at > since) && !self.is_over_own_class(below)
        };
        let belows = node.inputs().take(1).flat_map(|input| self.members(input)).filter(fits);
        let mut changed = false;
        for below in belows.cloned().collect::<SmallVec<[Node; 2]>>() {
            if changed && !self.is_live(node) {
                break;
            }
            changed |= self.fire(rule, case, Match { node, below: Some(&below) });
        }
        changed
    }

    /// Such a node does nothing, and takes no part in a pattern of two levels: whatever is moved past it or merged with
    /// it meets it again, and so on for ever.
    fn is_over_own_class(&self, node: &Node) -> bool {
        node.inputs().take(1).any(|input| self.canonical(input) == self.canonical(Class(node.id)))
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
