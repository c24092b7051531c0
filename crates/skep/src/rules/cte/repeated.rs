//! A sub-plan that the query spells out several times, computed once.

use recursive::recursive;
use skep_plan::Operator;

use super::share::{Likeness, Shared, group_at, read_shared, tops};
use crate::egraph::{Graph, Node, Renaming, Tree};
use crate::rules::{OrSkip, Rewritten};

const REPEATED: Likeness =
    Likeness { ignores_filters: false, qualifies: does_real_work, agree: |g, a, b| renaming(g, a, b).is_some() };

pub(super) fn repeated_sub_plans(g: &Graph) -> Vec<Node> {
    tops(g, &REPEATED)
}

fn does_real_work(tree: &Tree) -> bool {
    matches!(tree.operator(), Operator::Join(_) | Operator::Aggregate(_) | Operator::Window(_) | Operator::SetOp(_))
}

/// `top(x, x')`, where `x'` is `x` under other ids → `With(x, top(Ref, Ref))`.
pub(super) fn share_repeated(g: &mut Graph, top: &Node) -> Rewritten {
    g.first_try(top).or_skip("it has been tried")?;
    let tree = g.tree_at(top);
    let members = group_at(g, &tree, &REPEATED).or_skip("no sub-plan is repeated")?;
    let (producer, fresh) = g.duplicate(members[0]);
    let reader = |member: &&Tree| {
        let to_first = renaming(g, member, members[0])?;
        Some(g.columns(member.class).iter().map(|own| (own, fresh.column(to_first.column(own)))).collect())
    };
    let readers = members.iter().map(reader).collect::<Option<_>>().or_skip("the sub-plans differ")?;
    Ok(read_shared(g, &tree, &members, Shared { producer, readers }, "repeated"))
}

fn renaming(g: &Graph, from: &Tree, to: &Tree) -> Option<Renaming> {
    let mut renaming = Renaming::default();
    let is_same = is_renaming(from, to, &mut renaming);
    // An empty relation has no expression to show its columns' types.
    let keeps_types = renaming.columns.iter().all(|(&own, &other)| g.ids().ty(own) == g.ids().ty(other));
    (is_same && keeps_types).then_some(renaming)
}

/// Whether `a` becomes `b` under a renaming of what it defines, which is added to `renaming`.
#[recursive]
fn is_renaming(a: &Tree, b: &Tree, renaming: &mut Renaming) -> bool {
    renaming.instances.extend(a.operator().instance().zip(b.operator().instance()));
    if a.inputs.len() != b.inputs.len() || !a.inputs.iter().zip(&b.inputs).all(|(a, b)| is_renaming(a, b, renaming)) {
        return false;
    }
    match (a.operator(), b.operator()) {
        (Operator::Scan(a), Operator::Scan(b)) if a.source.table != b.source.table => return false,
        (Operator::Scan(a), Operator::Scan(b)) => {
            renaming.columns.extend(a.source.columns.iter().copied().zip(b.source.columns.iter().copied()))
        }
        (a, b) => {
            for (own, other) in a.defined_columns().iter().zip(b.defined_columns().iter()) {
                renaming.columns.entry(own).or_insert(other);
            }
        }
    }
    renaming.operator(a.operator()) == *b.operator()
}
