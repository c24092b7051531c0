//! Telling a fault from its consequences.

use skep::exploration::Origin;

use super::Finding;
use super::memo::Memo;

/// Something wrong in one class.
pub(super) struct Suspect {
    pub class: usize,
    pub kind: Kind,
    /// The position of the firing, if one is to blame.
    pub firing: Option<usize>,
    pub finding: Finding,
}

/// What is wrong, with the most telling first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Kind {
    /// A firing's result is not its match.
    Rewrite,
    /// A firing's result raises an error that it may not.
    Error,
    /// A member differs from the oldest.
    Member,
    /// What was derived for a node is untrue.
    NodeFact,
    /// What was merged into a class is untrue.
    ClassFact,
}

/// The first firing that went wrong of itself. A false union or fact makes right rules look wrong above it, even ones
/// that fired earlier, so a suspect with another beneath it is passed over.
pub(super) fn first(memo: &Memo, suspects: &[Suspect]) -> Option<Finding> {
    let beneath: Vec<Vec<bool>> = suspects.iter().map(|suspect| memo.beneath(suspect.class)).collect();
    let is_above = |a: usize, b: usize| beneath[a][suspects[b].class] && !beneath[b][suspects[a].class];
    let lowest = (0..suspects.len()).filter(|a| !(0..suspects.len()).any(|b| is_above(*a, b)));
    let rank = |suspect: &&Suspect| (suspect.kind.max(Kind::Error), suspect.firing.unwrap_or(usize::MAX));
    // The second phase starts from copies of what the first made, facts and all.
    let first_copy = memo.record.nodes.iter().position(|node| matches!(node.origin, Origin::Copied(_)));
    let phase = |suspect: &&Suspect| first_copy.is_some_and(|first| memo.members(suspect.class)[0].0 >= first);
    lowest.map(|at| &suspects[at]).min_by_key(|it| (phase(it), rank(it))).map(|suspect| suspect.finding.clone())
}
