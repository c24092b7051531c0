//! The source of every random decision, and the `proptest` strategy that shrinks them.
//!
//! Decisions are recorded as a tree with the shape of what they built, and zero always means the simplest thing. So a
//! generator needs no shrinker of its own, and whatever a shrunk tree gives is as well formed as the original.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::fmt::Debug;

use proptest::prelude::Rng;
use proptest::strategy::{NewTree, Strategy, ValueTree};
use proptest::test_runner::{TestRng, TestRunner};

/// The decisions for one part of a value, and those for its parts.
#[derive(Clone, Debug, Default, PartialEq)]
struct Tape {
    values: VecDeque<usize>,
    parts: VecDeque<Tape>,
}

/// Makes decisions: at random, or as a tape says and by zeros where it ends.
pub(crate) struct Choices {
    random: RefCell<Option<TestRng>>,
    /// For each unfinished part, the decisions to replay and those made.
    open: RefCell<Vec<(Tape, Tape)>>,
}

impl Choices {
    fn run<T>(build: fn(&Choices) -> T, given: Tape, random: Option<TestRng>) -> (T, Tape) {
        let choices = Choices { random: random.into(), open: vec![(given, Tape::default())].into() };
        let value = build(&choices);
        (value, choices.open.take().pop().unwrap_or_default().1)
    }

    /// A number below `bound`, which `place` derives from a random one.
    fn decide(&self, bound: usize, place: impl FnOnce(usize) -> usize) -> usize {
        let mut open = self.open.borrow_mut();
        let Some((given, made)) = open.last_mut() else { return 0 };
        let value = match &mut *self.random.borrow_mut() {
            Some(random) => place(random.next_u32() as usize),
            None => given.values.pop_front().unwrap_or(0) % bound,
        };
        made.values.push_back(value);
        value
    }

    /// A number below `bound`, which is not zero.
    pub fn below(&self, bound: usize) -> usize {
        self.decide(bound, |random| random % bound)
    }

    /// True so many times in a hundred.
    pub fn chance(&self, percent: usize) -> bool {
        self.decide(2, |random| usize::from(random % 100 < percent)) == 1
    }

    /// One of the items, of which there is at least one.
    pub fn pick<'a, T>(&self, items: &'a [T]) -> &'a T {
        &items[self.below(items.len())]
    }

    /// One of the items, if there are any.
    pub fn any<T>(&self, items: impl IntoIterator<Item = T>) -> Option<T> {
        let items: Vec<T> = items.into_iter().collect();
        let at = self.below(items.len().max(1));
        items.into_iter().nth(at)
    }

    /// One of the items, each as often as its weight says.
    pub fn weighted<T: Copy>(&self, items: &[(usize, T)]) -> T {
        let place = |random: usize| {
            let ticket = random % items.iter().map(|(weight, _)| weight).sum::<usize>();
            let totals = items.iter().scan(0, |total, (weight, _)| {
                *total += weight;
                Some(*total)
            });
            totals.take_while(|total| *total <= ticket).count()
        };
        items[self.decide(items.len(), place)].1
    }

    /// Builds something that shrinking may empty, or replace by one of its own parts, without disturbing the rest.
    pub fn part<T>(&self, build: impl FnOnce() -> T) -> T {
        let given = self.open.borrow_mut().last_mut().and_then(|(given, _)| given.parts.pop_front());
        self.open.borrow_mut().push((given.unwrap_or_default(), Tape::default()));
        let value = build();
        let mut open = self.open.borrow_mut();
        if let (Some((_, part)), Some((_, whole))) = (open.pop(), open.last_mut()) {
            whole.parts.push_back(part);
        }
        value
    }

    /// A part that is there so many times in a hundred.
    pub fn maybe<T>(&self, percent: usize, build: impl FnOnce() -> T) -> Option<T> {
        self.part(|| self.chance(percent).then(build))
    }

    /// Between `least` and `most` parts; each optional one is there so many times in a hundred.
    pub fn several<T>(&self, [least, most]: [usize; 2], percent: usize, mut build: impl FnMut() -> T) -> Vec<T> {
        (0..most).filter_map(|at| self.part(|| (self.chance(percent) || at < least).then(&mut build))).collect()
    }
}

impl Tape {
    /// Simpler tapes, the boldest first.
    fn simpler(&self) -> Vec<Tape> {
        let mut found = Vec::new();
        if !self.is_zero() {
            let within = self.parts.iter().flat_map(|part| part.parts.iter().chain([part]));
            let deeper = within.flat_map(|part| part.parts.iter().chain([part]));
            found.push(Tape::default());
            found.extend(deeper.filter(|part| !part.parts.is_empty() && !part.is_zero()).cloned());
        }
        for (at, &value) in self.values.iter().enumerate() {
            for smaller in [0, value / 2].into_iter().take(value.min(2)) {
                let mut tape = self.clone();
                tape.values[at] = smaller;
                found.push(tape);
            }
        }
        found
    }

    fn is_zero(&self) -> bool {
        self.values.iter().all(|value| *value == 0) && self.parts.iter().all(Tape::is_zero)
    }

    /// What shrinking lowers, so that it ends.
    fn weight(&self) -> usize {
        let own = self.values.iter().map(|value| 64 + (usize::BITS - value.leading_zeros()) as usize);
        own.chain(self.parts.iter().map(Tape::weight)).sum()
    }

    /// The part at this place in a walk that takes parents first.
    fn part_mut(&mut self, place: &mut usize) -> Option<&mut Tape> {
        let Some(rest) = place.checked_sub(1) else { return Some(self) };
        *place = rest;
        self.parts.iter_mut().find_map(|part| part.part_mut(place))
    }
}

/// The strategy for what a function builds from its choices.
#[derive(Debug)]
pub(crate) struct Built<T>(pub fn(&Choices) -> T);

impl<T: Clone + Debug> Strategy for Built<T> {
    type Tree = Shrinking<T>;
    type Value = T;

    fn new_tree(&self, runner: &mut TestRunner) -> NewTree<Self> {
        Ok(self.tree(runner.new_rng()))
    }
}

impl<T> Built<T> {
    pub fn tree(&self, random: TestRng) -> Shrinking<T> {
        let failing = Choices::run(self.0, Tape::default(), Some(random));
        Shrinking { build: self.0, failing, trying: None, place: 0, edits: None, has_shrunk: false }
    }
}

/// Tries simpler forms of each part in turn, until a whole pass finds none that still fails.
pub(crate) struct Shrinking<T> {
    build: fn(&Choices) -> T,
    failing: (T, Tape),
    trying: Option<(T, Tape)>,
    place: usize,
    /// What remains to be tried at `place`.
    edits: Option<std::vec::IntoIter<Tape>>,
    has_shrunk: bool,
}

impl<T> Shrinking<T> {
    fn try_next(&mut self) -> bool {
        loop {
            let mut tape = self.failing.1.clone();
            let Some(part) = tape.part_mut(&mut self.place.clone()) else {
                if !std::mem::take(&mut self.has_shrunk) {
                    return false;
                }
                self.place = 0;
                continue;
            };
            let Some(edit) = self.edits.get_or_insert_with(|| part.simpler().into_iter()).next() else {
                (self.place, self.edits) = (self.place + 1, None);
                continue;
            };
            *part = edit;
            let candidate = Choices::run(self.build, tape, None);
            if candidate.1.weight() < self.failing.1.weight() {
                self.trying = Some(candidate);
                return true;
            }
        }
    }
}

impl<T: Clone + Debug> ValueTree for Shrinking<T> {
    type Value = T;

    fn current(&self) -> T {
        self.trying.as_ref().unwrap_or(&self.failing).0.clone()
    }

    fn simplify(&mut self) -> bool {
        if let Some(failing) = self.trying.take() {
            (self.failing, self.edits, self.has_shrunk) = (failing, None, true);
        }
        self.try_next()
    }

    fn complicate(&mut self) -> bool {
        self.trying.take().is_some() && self.try_next()
    }
}
