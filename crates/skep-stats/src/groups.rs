//! Which columns to count together: those that are keys, and those that a join is likely to use at once.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};

use skep_plan::Table;

use crate::dataset::Dataset;

/// The most groups of a table. Each costs about as much time as a column.
const MOST_GROUPS: usize = 32;

/// The most of those that rest on nothing but names.
const MOST_GUESSES: usize = 12;

/// Pairs and triples are drawn from at most this many columns of a key, or of those that two tables share.
const MOST_MEMBERS: usize = 6;

/// The groups of a dataset as positions in its `columns`, the surest first. `tables` are all that are known.
pub(crate) fn choose(dataset: &Dataset, tables: &[&Table]) -> Vec<Vec<usize>> {
    let table = &dataset.table;
    let own = Names::of(table);
    let (mirrored, parts) = mirrored_keys(&own, tables);
    let candidates = constraints(table).cloned().chain(mirrored).chain(parts).chain(guesses(table, &own, tables));

    let index = |position: &usize| dataset.columns.binary_search_by_key(position, |column| column.position).ok();
    let groups = candidates.filter_map(|group| group.iter().map(index).collect::<Option<BTreeSet<_>>>());
    let mut seen = BTreeSet::new();
    groups.filter(|group| group.len() > 1 && seen.insert(group.clone())).take(MOST_GROUPS).map(Vec::from_iter).collect()
}

/// The table's columns that are named like a whole key of some table, and those named like two or three columns of one.
fn mirrored_keys(own: &Names, tables: &[&Table]) -> (Vec<Vec<usize>>, Vec<Vec<usize>>) {
    let (mut whole, mut parts) = (Vec::new(), Vec::new());
    for other in tables {
        let counterparts = own.counterparts(other);
        for constraint in constraints(other) {
            let matched: Vec<_> = constraint.iter().filter_map(|&position| *counterparts.get(position)?).collect();
            parts.extend(subsets(&matched));
            if matched.len() == constraint.len() {
                whole.push(matched);
            }
        }
    }
    (whole, parts)
}

/// Pairs of columns whose names another table has too: first those that look like keys, then those that most tables have.
fn guesses(table: &Table, own: &Names, tables: &[&Table]) -> Vec<Vec<usize>> {
    let mut sharers: BTreeMap<Vec<usize>, usize> = BTreeMap::new();
    for other in tables.iter().filter(|other| **other != table) {
        let mut shared: Vec<_> =
            own.counterparts(other).into_iter().flatten().filter(|&at| can_join(table, at)).collect();
        shared.sort_by_key(|&position| (!is_key_like(table, position), position));
        for pair in subsets(&shared).into_iter().filter(|set| set.len() == 2) {
            *sharers.entry(pair).or_default() += 1;
        }
    }
    let key_like = |pair: &[usize]| pair.iter().filter(|&&position| is_key_like(table, position)).count();
    let mut pairs: Vec<_> = sharers.into_iter().collect();
    pairs.sort_by_key(|(pair, sharers)| Reverse((key_like(pair), *sharers)));
    pairs.into_iter().map(|(pair, _)| pair).take(MOST_GUESSES).collect()
}

/// The keys and foreign keys of several columns.
fn constraints(table: &Table) -> impl Iterator<Item = &Vec<usize>> {
    table.keys.iter().chain(table.foreign_keys.iter().map(|key| &key.columns)).filter(|columns| columns.len() > 1)
}

/// The sets of two and of three, each in ascending order.
fn subsets(members: &[usize]) -> Vec<Vec<usize>> {
    let mut members = members[..members.len().min(MOST_MEMBERS)].to_vec();
    members.sort_unstable();
    let subset =
        |mask: u32| members.iter().enumerate().filter(|(bit, _)| mask >> bit & 1 == 1).map(|(_, &m)| m).collect();
    (0..1_u32 << members.len()).filter(|mask| matches!(mask.count_ones(), 2 | 3)).map(subset).collect()
}

/// Measures are seldom compared for equality.
fn can_join(table: &Table, position: usize) -> bool {
    let ty = &table.columns[position].ty;
    !ty.is_float() && !matches!(ty, skep_plan::DataType::Decimal { scale: 1.., .. })
}

fn is_key_like(table: &Table, position: usize) -> bool {
    let name = table.columns[position].name.to_lowercase();
    table.keys.iter().chain(table.foreign_keys.iter().map(|key| &key.columns)).any(|key| key.contains(&position))
        || ["id", "key", "_sk", "_fk", "_no", "code", "number"].iter().any(|ending| name.ends_with(ending))
}

/// A table's columns by name, both with and without a prefix that they all have.
struct Names(BTreeMap<String, usize>);

impl Names {
    fn of(table: &Table) -> Names {
        let names = spellings(table).enumerate();
        Names(names.flat_map(|(position, names)| names.map(|name| (name, position))).collect())
    }

    /// For each column of another table, the position of the one here with its name.
    fn counterparts(&self, other: &Table) -> Vec<Option<usize>> {
        spellings(other).map(|names| names.iter().find_map(|name| self.0.get(name).copied())).collect()
    }
}

/// Each column's name, and that name without the table's prefix.
fn spellings(table: &Table) -> impl Iterator<Item = [String; 2]> {
    let names: Vec<_> = table.columns.iter().map(|column| column.name.to_lowercase()).collect();
    let prefix = names.first().and_then(|name| Some(&name[..=name.find('_')?]));
    let prefix = prefix.filter(|prefix| names.iter().all(|name| name.starts_with(prefix))).map_or(0, str::len);
    names.into_iter().map(move |name| [name.clone(), name[prefix..].to_owned()])
}
