//! What declared keys and foreign keys allow: joins that need not be made, and joins that can wait.

use std::sync::Arc;

use skep_plan::{
    ColumnId, ColumnSet, Definition, Expr, ForeignKey, Join, JoinKind, Operator, Scan, Side, Sort, TableInstance,
};

use super::trim::trimmed;
use super::{OrSkip, Rewritten, Rule, Skip};
use crate::egraph::{Class, Graph, Matched};

/// A column is followed down through no more than this many operators.
const MAX_DEPTH: usize = 64;

pub(super) fn rules() -> Vec<Rule> {
    vec![
        Rule::normalize(
            "JoinConstraints",
            "Removes a join that a key or foreign key makes needless, or makes an outer one inner.",
        )
        .on(|g, join| remove_unused_side(g, join, Side::Right))
        .on(|g, join| remove_unused_side(g, join, Side::Left))
        .on(|g, join| follow_foreign_key(g, join, Side::Right))
        .on(|g, join| follow_foreign_key(g, join, Side::Left)),
        Rule::explore(
            "CardinalityPreservingJoin",
            "Carries a table's key through a top-N, and joins its strings back afterwards.",
        )
        .on(join_back_late),
    ]
}

/// `LeftJoin(l, r)` → `l`, if no column of `r` is used and no row matches twice.
fn remove_unused_side(g: &mut Graph, join: Matched<Join>, side: Side) -> Rewritten {
    (join.kind.pads(side) && !join.kind.preserves(side)).or_skip("the side decides which rows are returned")?;
    (!join.output.intersects(g.columns(join.side(side)))).or_skip("a column of the side is used")?;
    g.facts(join.side(side)).is_matched_once_by(&join.condition).or_skip("a row may match twice")?;
    Ok(g.keep(&join.output, join.side(side.other())))
}

/// The table column whose values, or NULL, a column of a class holds. Columns that come from one table instance come from
/// one row of it.
fn source(g: &Graph, mut class: Class, mut column: ColumnId) -> Option<(&Arc<TableInstance>, usize)> {
    for _ in 0..MAX_DEPTH {
        let node = g.eldest(class);
        match node.operator() {
            Operator::Scan(scan) => {
                return scan.positions().find(|(_, id)| *id == column).map(|(position, _)| (&scan.source, position));
            }
            Operator::Project(project) => column = project.definition(column).map_or(Some(column), Expr::as_column)?,
            Operator::Aggregate(aggregate) if aggregate.sets.is_none() => {
                column = aggregate.key(column).filter(|key| key.ty().equality_is_identity())?.as_column()?;
            }
            Operator::Filter(_) | Operator::Join(_) | Operator::Sort(_) | Operator::Window(_) => {}
            _ => return None,
        }
        class = node.inputs().find(|&input| g.columns(input).contains(column))?;
    }
    None
}

/// For each column of a key of `parent`, the column of `child` that refers to it and that the condition equates with it.
fn reference(g: &Graph, condition: &Expr, child: Class, parent: &Scan) -> Option<Vec<(ColumnId, ColumnId)>> {
    let equalities =
        condition.conjuncts().iter().filter_map(Expr::as_column_equality).flat_map(|(a, b)| [(a, b), (b, a)]);
    let pairs = equalities.filter(|(key, own)| parent.columns.contains(*key) && g.columns(child).contains(*own));
    let pairs: Vec<_> = pairs.filter_map(|(key, own)| Some((key, own, source(g, child, own)?))).collect();
    let table = &parent.source.table;
    let covered = |instance: &TableInstance, foreign: &ForeignKey| {
        let is_parent = foreign.parent.len() == table.path().count()
            && table.path().zip(&foreign.parent).all(|(a, b)| a.eq_ignore_ascii_case(b));
        let pair = |(&position, name): (&usize, &Arc<str>)| {
            let wanted = (parent.source.columns[table.position(name)?], instance.id, position);
            pairs.iter().find(|(key, _, (from, at))| (*key, from.id, *at) == wanted).map(|&(key, own, _)| (key, own))
        };
        is_parent
            .then(|| foreign.columns.iter().zip(&foreign.parent_columns).map(pair).collect::<Option<Vec<_>>>())
            .flatten()
    };
    pairs.iter().find_map(|(.., (instance, _))| {
        instance.table.foreign_keys.iter().find_map(|foreign| covered(instance, foreign))
    })
}

/// `Join(fk = key, child, parent)` → `Filter(fk IS NOT NULL, child)`, if the parent is a whole table of which only the key
/// is read. If more is read, a left join on a foreign key that is never NULL still becomes an inner one.
fn follow_foreign_key(g: &mut Graph, join: Matched<Join>, side: Side) -> Rewritten {
    let (node, child) = (g.eldest(join.side(side)).clone(), join.side(side.other()));
    let parent = node.matched::<Scan>().or_skip("the side is not a whole table")?;
    (join.kind.returns(side.other()) && !join.kind.preserves(side) && join.kind.mark().is_none())
        .or_skip("the parent's own rows count")?;
    let pairs = reference(g, &join.condition, child, &parent).or_skip("the condition is not on a foreign key")?;
    let (keys, references): (ColumnSet, ColumnSet) = pairs.iter().copied().unzip();
    g.facts(node.class()).has_key_within(&keys, &keys).or_skip("the columns referred to are not unique")?;
    let is_pair = |conjunct: &&Expr| {
        conjunct.as_column_equality().is_some_and(|(a, b)| pairs.contains(&(a, b)) || pairs.contains(&(b, a)))
    };
    let others: Vec<&Expr> = join.condition.conjuncts().iter().filter(|conjunct| !is_pair(conjunct)).collect();
    if join.kind.preserves(side.other()) {
        (join.kind.pads(side) && others.is_empty() && references.is_subset(g.facts(child).not_null()))
            .or_skip("a row may have no parent")?;
        return Ok(g.add(join.with_kind(JoinKind::Inner), join.sides()));
    }
    let read = others.iter().fold(join.output.clone(), |read, conjunct| &read | conjunct.columns());
    (&read & &parent.columns).is_subset(&keys).or_skip("a column of the parent beside its key is used")?;
    (keys.iter().all(|key| g.ids().ty(key).equality_is_identity()) && join.condition.is_movable())
        .or_skip("the key cannot be replaced by its equal")?;
    let referring = |column| pairs.iter().find(|(key, _)| *key == column).map_or(column, |(_, own)| *own);
    let conjuncts: Vec<_> = references
        .iter()
        .map(|own| g.column(own).is_not_null())
        .chain(others.iter().map(|p| p.rename(&referring)))
        .collect();
    let copies: Vec<_> = pairs.iter().map(|&(column, own)| Definition { column, expr: g.column(own) }).collect();
    let filtered = g.filter(conjuncts, child);
    Ok(g.supply(&join.output, copies, filtered))
}

/// `Sort(x with t.key and t.strings)` → `LeftJoin(Sort(x with t.key), t)`. The strings are read for the rows that the limit
/// keeps, and no longer pass through every join and grouping beneath.
fn join_back_late(g: &mut Graph, sort: Matched<Sort>) -> Rewritten {
    sort.fetch.or_skip("it has no limit")?;
    (!g.facts(sort.input()).is_volatile()).or_skip("the input is volatile")?;
    let columns = g.columns(sort.input()).clone();
    let (table, key, late) = widest_table(g, &sort)?;
    g.first_try(sort.node()).or_skip("it has been tried")?;
    let narrow = trimmed(g, sort.input(), &(&columns - &late.iter().map(|(column, _)| *column).collect()));
    let sorted = g.add_like(sort.node(), [narrow]);

    let again = g.new_instance_of(&table);
    let read_again =
        |&(column, position): &(ColumnId, usize)| Definition { column, expr: g.column(again.columns[position]) };
    let condition =
        Expr::and(key.iter().map(read_again).map(|Definition { column, expr }| g.column(column).equals(expr)));
    let restored: Vec<_> = late.iter().map(read_again).collect();
    let read: ColumnSet = key.iter().chain(&late).map(|&(_, position)| again.columns[position]).collect();
    let wanted = restored.iter().fold(columns.clone(), |wanted, definition| &wanted | definition.expr.columns());
    let scan = g.add(Scan { source: Arc::new(again), columns: read }, []);
    let joined = g.join(JoinKind::Left, condition, &wanted, [sorted, scan]);
    Ok(g.supply(&columns, restored, joined))
}

/// Columns of a class, each with its position in one table.
type Placed = Vec<(ColumnId, usize)>;

/// The table that supplies the most strings to a sort along with a key that is never NULL: it, that key and the strings.
fn widest_table(g: &Graph, sort: &Matched<Sort>) -> Result<(Arc<TableInstance>, Placed, Placed), Skip> {
    let facts = g.facts(sort.input());
    let sourced: Vec<_> =
        facts.columns().iter().filter_map(|column| Some((column, source(g, sort.input(), column)?))).collect();
    let candidate = |instance: &Arc<TableInstance>| {
        let own = || {
            sourced
                .iter()
                .filter(|(_, (from, _))| from.id == instance.id)
                .map(|&(column, (_, position))| (column, position))
        };
        let whole_key = |key: &Vec<usize>| {
            let is_usable = |&position: &usize| {
                instance.table.columns[position].not_null && instance.table.columns[position].ty.is_modelled()
            };
            key.iter()
                .map(|&position| own().find(|(_, at)| *at == position && is_usable(at)))
                .collect::<Option<Placed>>()
        };
        let key = instance.table.keys.iter().filter(|key| !key.is_empty()).find_map(whole_key)?;
        let can_wait = |placed: &(ColumnId, usize)| {
            g.ids().ty(placed.0).fixed_width().is_none()
                && !key.contains(placed)
                && !sort.key_columns().contains(placed.0)
        };
        let late: Placed = own().filter(can_wait).collect();
        (!late.is_empty()).then(|| (instance.clone(), key, late))
    };
    sourced
        .iter()
        .filter_map(|(_, (instance, _))| candidate(instance))
        .max_by_key(|(.., late)| late.len())
        .or_skip("no table supplies both a key and a string")
}
