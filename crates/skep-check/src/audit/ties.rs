//! Whether a difference between two results comes of nothing but the way that ties fell.

use skep::exploration::NodeId;
use skep::{Operator, Sort};

use super::bag;
use super::evaluate::{Evaluator, Stop};
use crate::interpreter::order::{Cut, compare, sorted};
use crate::{Bindings, Row};

/// How many ways of settling a plan's ties are tried.
const MAX_WAYS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verdict {
    Allowed,
    Forbidden,
    Undecided,
}

/// Whether `node` could have given `found`, had the ties in it and beneath it fallen otherwise.
pub(super) fn allows(evaluator: &Evaluator, node: NodeId, outer: &Row, found: &[Row]) -> Verdict {
    at_limit(evaluator, node, outer, found).unwrap_or_else(|| by_trial(evaluator, node, outer, found))
}

fn by_trial(evaluator: &Evaluator, node: NodeId, outer: &Row, found: &[Row]) -> Verdict {
    let trial = Evaluator::new(evaluator.memo, Some(evaluator));
    for _ in 0..MAX_WAYS {
        match &trial.node(node, outer).rows {
            Ok(rows) if bag::equal(rows, found) => return Verdict::Allowed,
            Ok(_) if !trial.advance() => return Verdict::Forbidden,
            Ok(_) => {}
            // Where a plan may fail, a rewrite that removes the error may give anything.
            Err(Stop::Error(_) | Stop::NotRun) => break,
        }
    }
    Verdict::Undecided
}

/// Decides without trials, if the one choice is at a limit with only projections above it: by the count, the sort keys
/// where they are returned, and containment.
fn at_limit(evaluator: &Evaluator, top: NodeId, outer: &Row, found: &[Row]) -> Option<Verdict> {
    let (memo, mut node, mut projections) = (evaluator.memo, top, Vec::new());
    while let Operator::Project(_) = memo.runnable(node) {
        projections.push(node);
        node = memo.eldest(memo.node(node).inputs[0]);
    }
    let Operator::Sort(sort) = memo.runnable(node) else { return None };
    let input = evaluator.class(memo.node(node).inputs[0], outer);
    let cut = Cut::new(sort, input.rows.as_ref().ok().filter(|_| !input.is_open)?.to_vec());
    let bindings = Bindings { outer: outer.clone(), ..Bindings::default() };
    let project = |rows: Vec<Row>| {
        projections.iter().rev().try_fold(rows, |rows, projection| {
            memo.interpreter().operator(memo.runnable(*projection), &|_, _| Ok(rows.clone()), &bindings).ok()
        })
    };
    let fits = found.len() == cut.kept().len()
        && bag::contains(found, &project(cut.certain())?)
        && bag::contains(&project(cut.possible())?, found)
        && (node != top || has_same_keys(sort, cut.kept(), found));
    Some(if fits { Verdict::Allowed } else { Verdict::Forbidden })
}

fn has_same_keys(sort: &Sort, kept: &[Row], found: &[Row]) -> bool {
    kept.iter().zip(sorted(&sort.keys, found.to_vec())).all(|(a, b)| compare(&sort.keys, a, &b).is_eq())
}
