//! The places where SQL leaves a result open, and a way to go through all that they allow.

use std::cell::{Cell, RefCell};

/// Settles open choices. Left alone it takes the first option of each.
#[derive(Debug, Default)]
pub(crate) struct Chooser {
    /// The choices of the present run, in order.
    script: RefCell<Vec<Choice>>,
    made: Cell<usize>,
}

#[derive(Clone, Copy, Debug)]
struct Choice {
    taken: usize,
    options: usize,
}

impl Chooser {
    /// How many choices between two or more options the present run has made.
    pub fn made(&self) -> usize {
        self.made.get()
    }

    /// A number below `options`.
    pub fn choose(&self, options: usize) -> usize {
        if options < 2 {
            return 0;
        }
        let (at, mut script) = (self.made.replace(self.made() + 1), self.script.borrow_mut());
        if at == script.len() {
            script.push(Choice { taken: 0, options });
        }
        script[at].taken.min(options - 1)
    }

    /// `first`, or one of the `others` that could stand for it, as `-0.0` can for the group of `0.0`.
    pub fn stand_in<'a, T: PartialEq + Clone>(&self, first: &'a T, others: impl Iterator<Item = &'a T>) -> T {
        let mut distinct = vec![first];
        for other in others {
            if !distinct.contains(&other) {
                distinct.push(other);
            }
        }
        distinct[self.choose(distinct.len())].clone()
    }

    /// Puts items in some order.
    pub fn permute<T>(&self, items: &mut [T]) {
        for at in 0..items.len() {
            items.swap(at, at + self.choose(items.len() - at));
        }
    }

    /// Some `count` of the items.
    pub fn subset<T: Clone>(&self, items: &[T], count: usize) -> Vec<T> {
        let mut kept = Vec::new();
        for (at, item) in items.iter().enumerate() {
            let wanted = count - kept.len();
            if wanted > 0 && (wanted == items.len() - at || self.choose(2) == 0) {
                kept.push(item.clone());
            }
        }
        kept
    }

    /// Prepares another run that settles the choices in a new way, unless every way has been tried.
    pub fn advance(&self) -> bool {
        let mut script = self.script.borrow_mut();
        script.truncate(self.made.replace(0));
        while let Some(Choice { taken, options }) = script.pop() {
            if taken + 1 < options {
                script.push(Choice { taken: taken + 1, options });
                return true;
            }
        }
        false
    }
}
