//! Join order.

use skep_plan::{Join, JoinKind};

use super::{OrSkip, Rewritten, Rule};
use crate::egraph::{Graph, Matched, Node};
use crate::joins::{self, Orientations};

const JOIN_COMMUTE: &str = "JoinCommute";

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::explore(
            "JoinReorder",
            "Flattens a tree of joins, and puts the cheapest orders that it finds in its place.",
        )
        .at(joins::unordered_regions, join_reorder)
        .replacing()
        .in_normal_form(),
        Rule::explore(JOIN_COMMUTE, "Swaps a join's inputs, whatever their sizes: cost decides.")
            .on(join_commute)
            .in_normal_form(),
    ]
}

/// A tree of joins → the cheapest tree over the same inputs. It adds one orientation of each join; the other is
/// `JoinCommute`'s to add, so the enumerator counts on it only if that rule is on.
fn join_reorder(g: &mut Graph, top: &Node) -> Rewritten {
    let orientations = if g.query().rules.contains(JOIN_COMMUTE) { Orientations::Both } else { Orientations::Written };
    joins::reorder(g, top, orientations).or_skip("fewer than three inputs can be reordered")
}

/// `Join(kind, on, l, r)` ≡ `Join(mirrored kind, on, r, l)`. Columns have identities, so nothing else changes.
fn join_commute(g: &mut Graph, join: Matched<Join>) -> Rewritten {
    let kind = join.kind.mirrored().or_skip("this kind of join has no mirror image")?;
    let [left, right] = join.sides();
    Ok(if kind == JoinKind::Inner {
        g.add_like(join.node(), [right, left])
    } else {
        g.add(join.with_kind(kind), [right, left])
    })
}
