//! One pass over every class and firing.

use std::collections::BTreeSet;
use std::sync::Arc;

use skep::ColumnSet;
use skep::exploration::NodeId;

use super::blame::{Kind, Suspect};
use super::evaluate::{Evaluator, Outcome, Stop};
use super::memo::Memo;
use super::samples::samples;
use super::ties::{self, Verdict};
use super::volatile::Calls;
use super::{Finding, bag, errors, facts};
use crate::Row;

pub(super) struct Walk<'a> {
    memo: &'a Memo<'a>,
    evaluator: Evaluator<'a>,
    /// For each class, the values of outer columns that it was run for.
    samples: Vec<BTreeSet<Row>>,
    /// For each class, the oldest member that fails where another does not.
    fails_alone: Vec<Option<NodeId>>,
    gave_rows: Vec<bool>,
    /// Whether a member could not be run beside one that gave rows. In another order of rows it might have failed.
    has_unknown_member: bool,
    pub suspects: Vec<Suspect>,
    pub undecided: usize,
}

impl<'a> Walk<'a> {
    /// Checks everything, trying each correlated class on so many outer rows.
    pub fn through(memo: &'a Memo<'a>, sample_count: usize) -> Walk<'a> {
        let record = memo.record;
        let mut walk = Walk {
            memo,
            evaluator: Evaluator::new(memo, None),
            samples: vec![BTreeSet::new(); record.classes.len()],
            fails_alone: vec![None; record.classes.len()],
            gave_rows: vec![false; record.nodes.len()],
            has_unknown_member: false,
            suspects: Vec::new(),
            undecided: 0,
        };
        let outer = |class| memo.members(class).iter().fold(ColumnSet::new(), |all, it| &all | memo.outer(*it));
        let mut classes: Vec<_> = (0..record.classes.len()).map(|class| (outer(class), class)).collect();
        // Running the classes that read no outer column shows which values the others meet.
        classes.sort_by_key(|(outer, _)| !outer.is_empty());
        for (columns, class) in classes {
            let samples = samples(&columns, &walk.evaluator.outer_rows.borrow(), sample_count);
            samples.iter().for_each(|outer| walk.class(class, outer));
            walk.samples[class] = samples;
        }
        let calls = Calls::count(memo);
        (0..record.firings.len()).for_each(|at| walk.firing(at, &calls));
        if let [written, normalized] = record.roots[..] {
            walk.same_rows(Kind::Member, None, memo.eldest(written), memo.eldest(normalized), &Row::new());
        }
        walk
    }

    pub fn nodes_run(&self) -> usize {
        self.gave_rows.iter().filter(|gave_rows| **gave_rows).count()
    }

    pub fn is_too_large(&self) -> bool {
        self.evaluator.is_too_large.get()
    }

    /// Whether some class has a member that fails, or may, beside one that does not.
    pub fn explains_an_error(&self) -> bool {
        self.has_unknown_member || self.fails_alone.iter().any(Option::is_some)
    }

    fn class(&mut self, class: usize, outer: &Row) {
        let (memo, members) = (self.memo, self.memo.members(class));
        let (mut failing, mut gave_rows, mut has_unknown) = (None, false, false);
        for &member in members {
            match &self.evaluator.node(member, outer).rows {
                Ok(rows) => {
                    (gave_rows, self.gave_rows[member.0]) = (true, true);
                    if member != members[0] {
                        self.same_rows(Kind::Member, memo.maker(member), members[0], member, outer);
                    } else if memo.node(member).facts != *memo.facts(class) {
                        self.true_facts(Kind::ClassFact, member, rows, outer);
                    }
                    self.true_facts(Kind::NodeFact, member, rows, outer);
                }
                Err(Stop::Error(_)) => failing = failing.or(Some(member)),
                Err(Stop::NotRun) => has_unknown = true,
            }
        }
        if gave_rows {
            self.has_unknown_member |= has_unknown;
            self.fails_alone[class] = self.fails_alone[class].into_iter().chain(failing).min();
        }
    }

    fn firing(&mut self, at: usize, calls: &Calls) {
        let (memo, firing) = (self.memo, &self.memo.record.firings[at]);
        let (matched, Ok(result)) = (firing.matched, firing.outcome) else { return };
        let (class, blamed) = (memo.node(matched).class, Some((at, firing.rule.clone())));
        if calls.has_copy(matched, result) {
            let (before, after) = (memo.show_plan(matched), memo.show_plan(result));
            let message = format!("a volatile call is copied\n{before}becomes\n{after}");
            self.suspect(Kind::Rewrite, blamed.clone(), matched, message, &Row::new());
        }
        for outer in self.samples[class].clone() {
            self.same_rows(Kind::Rewrite, blamed.clone(), matched, result, &outer);
            if let Some(offence) = self.new_error(at, result, &outer) {
                let message = format!("{offence}\n{}", self.show_both(matched, result, &outer));
                self.suspect(Kind::Error, blamed.clone(), matched, message, &outer);
            }
        }
    }

    /// What is wrong with an error that a firing's result has and its match has not.
    fn new_error(&self, at: usize, result: NodeId, outer: &Row) -> Option<&'static str> {
        let matched = self.memo.record.firings[at].matched;
        let (before, after) = (self.evaluator.node(matched, outer), self.evaluator.node(result, outer));
        let (Ok(_), Err(Stop::Error(raised))) = (&before.rows, &after.rows) else { return None };
        let is_own = self.memo.maker(result).is_some_and(|(maker, _)| maker == at);
        // The rule may have built on a member that already failed, where the fixed result is another's.
        let beneath = self.memo.beneath(self.memo.node(matched).class);
        let is_older = |failing: &Option<NodeId>| failing.is_some_and(|failing| failing < result);
        let is_inherited = beneath.iter().zip(&self.fails_alone).any(|(reached, it)| *reached && is_older(it));
        let may_be_chance = before.is_open && after.is_open;
        errors::offence(&self.evaluator, at, raised, outer).filter(|_| is_own && !is_inherited && !may_be_chance)
    }

    fn same_rows(&mut self, kind: Kind, blamed: Option<(usize, Arc<str>)>, right: NodeId, other: NodeId, outer: &Row) {
        let (expected, found) = (self.evaluator.node(right, outer), self.evaluator.node(other, outer));
        let (Ok(expected_rows), Ok(rows)) = (&expected.rows, &found.rows) else { return };
        let verdict = match bag::equal(expected_rows, rows) {
            true => Verdict::Allowed,
            false if expected.is_open => ties::allows(&self.evaluator, right, outer, rows),
            false => Verdict::Forbidden,
        };
        self.undecided += usize::from(verdict == Verdict::Undecided);
        if verdict == Verdict::Forbidden {
            let message = format!("the rows differ\n{}", self.show_both(right, other, outer));
            self.suspect(kind, blamed, other, message, outer);
        }
    }

    fn true_facts(&mut self, kind: Kind, node: NodeId, rows: &[Row], outer: &Row) {
        let (memo, record) = (self.memo, self.memo.node(node));
        let (owner, facts) =
            if kind == Kind::NodeFact { ("node", &record.facts) } else { ("class", memo.facts(record.class)) };
        if let Some(fact) = facts::contradicted(memo, facts, rows) {
            let shown = memo.show_plan(node) + &memo.show_rows(rows);
            self.suspect(kind, None, node, format!("a {owner} has the false fact that {fact}\n{shown}"), outer);
        }
    }

    fn suspect(&mut self, kind: Kind, blamed: Option<(usize, Arc<str>)>, node: NodeId, mut text: String, outer: &Row) {
        if !outer.is_empty() {
            text += &format!("for the outer row {}", self.memo.show_row(outer));
        }
        let (class, (firing, rule)) = (self.memo.node(node).class, blamed.unzip());
        if !self.suspects.iter().any(|known| (known.class, known.kind) == (class, kind)) {
            let finding = Finding::of_rule(rule, text.trim_end().to_owned());
            self.suspects.push(Suspect { class, kind, firing, finding });
        }
    }

    fn show_both(&self, right: NodeId, other: NodeId, outer: &Row) -> String {
        let show = |node| self.memo.show_plan(node) + &self.show_outcome(&self.evaluator.node(node, outer));
        format!("{}but\n{}", show(right), show(other))
    }

    fn show_outcome(&self, outcome: &Outcome) -> String {
        match &outcome.rows {
            Ok(rows) => self.memo.show_rows(rows),
            Err(Stop::Error(raised)) => format!("  fails: {}\n", raised.error),
            Err(Stop::NotRun) => "  was not run\n".to_owned(),
        }
    }
}
